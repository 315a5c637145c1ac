package program

import (
	"strings"
	"testing"
)

// words splits a test's line at spaces. A $ is text that is not known, and ␣ a space within a word.
func words(line string) []string {
	fields := strings.Fields(strings.ReplaceAll(line, "$", Hole))
	for i, field := range fields {
		fields[i] = strings.ReplaceAll(field, "␣", " ")
	}
	return fields
}

func TestReach(t *testing.T) {
	for want, lines := range map[Reach][]string{
		Looks: {
			"ls -la src", "head -20 f", "/usr/bin/grep -rn x .", "rg -n --hidden x", "jq -r .a f", "sort -u f",
			"wc -l $",
			"find . -name *.go -mtime -7 -exec grep -l x {} +", "timeout 5 make", "sh -c ls", "date +%s",
			"node --version",
			"git log --oneline -5", "git -C d diff --stat HEAD", "git grep -c x", "git branch -a",
			"git branch --merged main",
			"git tag -l v*", "git stash list", "git remote -v", "git config --get a.b", "git config user.name",
			"git reflog",
			"git worktree list", "gh pr merge --help", "docker --version", "npm ls", "systemctl status x",
		},
		Queries: {
			"gh pr view 1 --json title -q .title", "gh api repos/a/b --paginate", "gh api -X GET search/issues -f q=x",
			"gh api graphql -f query={viewer{login}}", "gh run view 1 --log-failed", "git fetch origin main",
			"git ls-remote origin", "kubectl -n a get pods -o wide", "aws ec2 describe-instances --instance-ids a b",
			"gcloud compute instances list", "az vm show -n a", "docker ps -a", "curl -sSL https://example.com",
			"npm view a",
		},
		Changes: {
			"sort -o f g", "sort -o false g", "uniq a b", "xxd a b", "find . -delete", "mkdir -p a", "yq -i .a=1 f",
			"git add -A", "git commit -C HEAD", "git switch -c a", "git stash", "git branch a", "git branch -D a",
			"git tag v1", "git diff --output=f", "git diff --out=f", "git fetch origin main:main", "git pull",
			"git config user.name A", "curl -o f https://example.com", "gofmt -w a.go", "gh pr checkout 1",
		},
		RunsCode: {
			"acme sync", "./ls", "/tmp/cat f", "ls2", "go test -run Upload ./deploy", "npm test", "pnpm build:release",
			"python a.py", "bash a.sh", "bash -lc ls", "git -c core.pager=x log", "rg --pre x y", "pytest --help",
			"tar -I x -cf a b", "kubectl --kubeconfig f get pods", "cargo build --release",
		},
		Acts: {
			"git push", "git push --dry-run", "git -c a=b push", "git send-email", "git lfs push", "git stash clear",
			"git remote set-url origin x", "git config core.fsmonitor x", "git config --global user.name A",
			"git config --unset a.b", "git reflog expire --all", "git symbolic-ref HEAD x", "git $",
			"gh pr create", "gh pr comment 1 -b x", "gh pr merge -s", "gh api -X DELETE x", "gh api x -f a=b",
			"gh api -X GET -X $ x", "gh api x --input f", "gh api graphql -f query=mutation{a}",
			"gh api graphql -f query=${",
			"curl -d a x", "curl -d false x", "curl -XPUT x", "curl -T f x", "curl gopher://localhost/_x",
			"wget --post-data a x",
			"kubectl apply -f get", "kubectl delete pod get", "aws s3 rm x", "aws s3 --x describe-a rm",
			"aws s3api get-object --bucket a out", "gcloud compute instances delete list", "terraform apply",
			"docker run x", "ssh h ls", "rsync -a a h:b", "sudo ls", "kill 1", "apt-get install x", "brew install x",
			"npm publish", "npm i -g x", "pnpm publish", "pnpm add -g x", "cargo publish", "psql -c x", "date 01010000",
			"./scripts/deploy.sh", "bash scripts/release.sh", "make deploy", "npm run deploy:prod", "mvn clean deploy",
			"bazel run //app:deploy", "pipx install a", "go install example.com/a@latest",
			"git fetch https://example.com/a",
		},
	} {
		for _, line := range lines {
			l := Parse(words(line))
			if got := l.Reach(); got != want {
				t.Errorf("%s: the reach is %v, want %v", line, got, want)
			}
			if unknown := l.Undescribed(); want <= Changes && len(unknown) > 0 {
				t.Errorf("%s: %q are not described", line, unknown)
			}
		}
	}
}

func TestOptionsThatDoMoreAreUndescribed(t *testing.T) {
	for line, want := range map[string]string{
		"sort --compress-program=x f": "--compress-program", "sort $": Hole, "find . -fprintf f": "--fprintf",
		"git grep -Ovi x": "-O", "git diff --ext-diff": "--ext-diff", "git fetch --upload-pack=x": "--upload-pack",
		"git log $": Hole, "gh pr view --web": "--web", "file -C": "-C", "rm src --help": "--help",
		"curl --trace f x": "--trace", "tar --rsh-command=x -xf a": "--rsh-command", "uv run --new x y": "--new",
	} {
		if got := Parse(words(line)).Undescribed(); len(got) == 0 || got[0] != want {
			t.Errorf("%s: %q are not described, want %q", line, got, want)
		}
	}
}

func TestEqualSpellings(t *testing.T) {
	for _, c := range []struct {
		pattern, line string
		want          Match
	}{
		{"pnpm test:e2e", "pnpm run test:e2e", Yes},
		{"pnpm run test:e2e", "pnpm test:e2e", Yes},
		{"yarn run lint --fix", "yarn lint --fix", Yes},
		{"npm test", "npm run-script test", Yes},
		{"npm run start", "npm start", Yes},
		{"mise run lint", "mise lint", Yes},
		{"pnpm run publish", "pnpm publish", No},
		{"pnpm install", "pnpm run install", No},
		{"npm run publish", "npm publish", No},
		{"git add .", "git add ./", Yes},
		{"git add ./", "git add .", Yes},
		{"git add .", "git add /work/app", Yes},
		{"git add .", "git add src/..", Yes},
		{"git add .", "git add /work/apple", No},
		{"git add .", "git add ./src", No},
		{"acme src/*", "acme ./src//a", Yes},
		{"acme /work/app/src", "acme src/", Yes},
		{"acme ./*", "acme /etc", No},
		{"gh pr merge --squash", "gh pr merge 1 -s", Yes},
		{"gh pr merge -d", "gh pr merge --delete-branch", Yes},
		{"gh pr merge --squash", "gh pr merge -r", No},
		{"git commit --signoff", "git commit -sm x", Yes},
	} {
		l := Parse(words(c.line))
		l.Dir = "/work/app"
		for _, strict := range []bool{false, true} {
			if got := l.Match(c.pattern, strict); got != c.want {
				t.Errorf("%q against %q (strict: %t) is %v, want %v", c.pattern, c.line, strict, got, c.want)
			}
		}
	}
	if Parse(words("acme src/../../etc")).Match("acme src/*", true) != No {
		t.Error("src/* vouches for a path that leaves src")
	}
}

func TestAnUnknownOptionDoesNotHideTheWrappedCommand(t *testing.T) {
	for line, want := range map[string]string{
		"nice -n 1 rm x":                    "rm x",
		"nice --new=1 rm x":                 "rm x",
		"nice --new rm x":                   "rm x, x",
		"nice --new 1 -n 2 rm x":            "1 -n 2 rm x, rm x",
		"timeout -Y a -Z b 5 rm":            "-Z b 5 rm, 5 rm, rm",
		"uv run --new . alembic down":       ". alembic down, alembic down",
		"docker exec --new a web rm -rf /x": "web rm -rf /x, rm -rf /x",
	} {
		l := Parse(words(line))
		others, _ := l.OtherReadings()
		var got []string
		for _, reading := range append([]*Line{l}, others...) {
			wrapped, _ := reading.Places("wraps")
			got = append(got, strings.Join(Texts(wrapped), " "))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s may run %q, want %s", line, got, want)
		}
	}
	if _, complete := Parse(words("nice" + strings.Repeat(" -Z a", 20) + " rm")).OtherReadings(); complete {
		t.Error("the readings are not bounded")
	}
}
