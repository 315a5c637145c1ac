package program

import (
	"strings"
	"testing"
)

// The lines in this file are facts about the programs' arguments, in their GNU, BSD and macOS forms.

func TestWhereAWrappedCommandStarts(t *testing.T) {
	for _, wrapper := range []string{
		"sudo -Eu bob", "sudo --preserve-env=A", "doas -n -u bob", "runuser --user bob -g staff --",
		"env --null --debug", "env -U bob", "env -P /bin -u A", "setsid -c", "time --portability --quiet",
		"xargs --max-lines", "xargs -l", "xargs -e", "xargs -L 1", "xargs -J % -R 2 -S 9", "caffeinate -i -t 5 -w 1",
		"script -m classic -o 9 log", "flock --conflict-exit-code 3 --close lock", "chroot --userspec a:b /srv",
		"strace -X raw -I 1", "npm exec -p", "npx -p tool", "npx -w app", "docker run --ulimit a=1 --pid host image",
		"docker --tlscert c exec web", "kubectl --request-timeout 5s exec --pod-running-timeout 1m web --",
	} {
		l := Parse(words(wrapper + " rm x"))
		wrapped, _ := l.Places("wraps")
		if got := strings.Join(Texts(wrapped), " "); got != "rm x" || l.HasUndeclared() {
			t.Errorf("%s runs %q (an option is undeclared: %t)", wrapper, got, l.HasUndeclared())
		}
	}
}

func TestWhichWordsAreOperands(t *testing.T) {
	for line, want := range map[string]string{
		"cp -ut dir a": "a", "cp -bS .old a b": "a b", "mv -ut dir a": "a", "shred -un 3 a": "a", "tail -fn 20 a": "a",
		"tail -b 2 a": "a", "install -S a b": "a b", "install -f uchg -B .old a b": "a b", "ln -S .old a b": "a b",
		"touch --time atime a": "a", "xxd -ps a b": "a b", "xxd -cols 8 a": "a", "base64 -i -d a": "a",
		"sort -ck 2 a":         "a",
		"diff -ux pattern a b": "a b", "ls -FI pattern a": "a", "watch -q 3 ls": "ls", "entr -n ls": "ls",
		"date -z UTC +%s": "+%s", "sed -l p a": "p a",
	} {
		if got := strings.Join(Texts(Parse(words(line)).Operands), " "); got != want {
			t.Errorf("%s has the operands %q, want %q", line, got, want)
		}
	}
}

func TestFormsThatDoMoreThanLook(t *testing.T) {
	for want, lines := range map[Reach][]string{
		Changes:  {"xxd -ps a b", "time -o log ls", "cp -d a b"},
		RunsCode: {"env -L bob ls", "brew info --github a", "podman --runtime ./x ps"},
		Acts: {
			"date -s tomorrow", "date -f %b Jan", "hostname --file=a", "ss -K", "sysctl -p", "sysctl --system",
			"journalctl --vacuum-time=1d", "journalctl --rotate", "ionice -c 3 -p 1", "taskset -p 3 1", "strace -p 1",
			"xmllint http://example.com/a", "brew info ./a.rb", "gh api --hostname example.com user",
			"gh pr list -R example.com/a/b", "kubectl get -f https://example.com/a", "kubectl get -k example.com/a",
			"kubectl get --raw /api/v1/namespaces/a/pods/b/proxy/reset", "helm show chart oci://example.com/a",
			"helm show values a --repo https://example.com", "aws ec2 describe-vpcs --endpoint https://example.com",
			"aws stepfunctions get-activity-task", "aws cloudfront get-function --name a out",
			"aws omics get-read-set out",
			"gcloud compute instances suspend list", "gcloud sql instances failover describe",
			"az vm deallocate --ids a list", "dotnet publish /t:PublishContainer",
			"dotnet publish -p:PublishProfile=Azure",
		},
	} {
		for _, line := range lines {
			if got := Parse(words(line)).Reach(); got != want {
				t.Errorf("%s: the reach is %v, want %v", line, got, want)
			}
		}
	}
}

func TestAnUnknownProgramThatSeemsOutward(t *testing.T) {
	for line, want := range map[string]Reach{
		"acme message send hi": Acts, "acme --app a ps:restart": Acts, "acme --host db1 sync": Acts,
		"acme -h db.example.com": Acts, "acme -k send": RunsCode, "acme --host 0.0.0.0": RunsCode,
		"acme -H a.c":                       RunsCode,
		"acme --server http://localhost:80": RunsCode, "acme . s3://bucket": Acts, "acme sqlite:///a.db": RunsCode,
	} {
		if got := Parse(words(line)).Reach(); got != want {
			t.Errorf("%s: the reach is %v, want %v", line, got, want)
		}
	}
}
