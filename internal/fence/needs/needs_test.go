package needs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/world"
)

// checker returns a function that judges a command in the scene. It looks in the fields of the
// grant for each part of want, which | separates. A part that starts with ! must be missing.
func checker(t *testing.T, text string) (home string, check func(command, want string)) {
	s := scene.Build(t)
	return s.Home, checkerIn(t, s, text)
}

func checkerIn(t *testing.T, s scene.Scene, text string) func(command, want string) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no fence on Windows")
	}
	p, err := policy.Compile([]policy.Source{{Layer: policy.User, Path: "pawl.toml", Text: []byte(text)}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return func(command, want string) {
		call := policy.Call{Call: policy.ShellCall(command)}
		call.Dir = s.Project
		d := p.Decide(t.Context(), call, policy.Env{World: &world.Local{HomeDir: s.Home, ProjectDir: s.Project}, Now: time.Now()})
		g := Default(p, d.Site, time.Now())
		Add(g, d.Report, d.Site, d.Verdict == hook.Ask)
		got := strings.ReplaceAll(fieldsOf(g)+"needs "+Secret(d.Report, s.Home), s.Home, "~")
		for part := range strings.SplitSeq(want, "|") {
			if text, absent := strings.CutPrefix(part, "!"); strings.Contains(got, text) == absent {
				t.Errorf("%s: want %s in %s", command, part, got)
			}
		}
	}
}

// fieldsOf lists the fields that are set.
func fieldsOf(g *fence.Grant) string {
	var set strings.Builder
	for _, field := range reflect.VisibleFields(reflect.TypeFor[fence.Grant]()) {
		if v := reflect.ValueOf(*g).FieldByIndex(field.Index); !v.IsZero() && !field.Anonymous {
			fmt.Fprintf(&set, "%s=%v ", field.Name, v)
		}
	}
	return set.String()
}

func TestEnvironments(t *testing.T) {
	home, check := checker(t, "")
	for name, text := range map[string]string{
		"/venvs/app/pyvenv.cfg":       "",
		"/venvs/app/bin/activate":     "VIRTUAL_ENV=~/venvs/app\nexport VIRTUAL_ENV\n",
		"/envs/ml/conda-meta/history": "",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(home+name), 0o755), os.WriteFile(home+name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for command, want := range map[string]string{
		"~/venvs/app/bin/pip install a":                    "Trees=[~/venvs/app/{bin,lib,",
		"source ~/venvs/app/bin/activate && pip install a": "Trees=[~/venvs/app/{bin,lib,",
		"uv pip install --python ~/venvs/app/bin/python a": "Trees=[~/venvs/app/{bin,lib,",
		"conda install --prefix ../../envs/ml a":           "Trees=[~/envs/ml/{bin,lib,",
		"~/Documents/bin/pip install a":                    "!Trees",
		"ls ~/venvs/app && tool":                           "!Trees",
	} {
		check(command, want)
	}
}

func TestGrants(t *testing.T) {
	home, check := checker(t, "")
	for _, dir := range []string{"/code/remote.git/objects", "/.acme/credentials.json"} {
		if err := os.MkdirAll(home+dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("KUBECONFIG", "/srv/cluster:"+home)
	for command, want := range map[string]string{
		"ls src 2>/dev/null | grep a; git log -1": "Mode=looking|Online|!Loans|!Changes|!Watched",
		"go version":                              "!Mode",
		"wc -c ~/.aws/credentials":                "Shows=[~/.aws/credentials]",
		"wc -c .env README.md; grep -rl a ~/code": "!Shows",
		"echo a > ~/Documents/a":                  "Changes=[~/Documents/a]|!Mode",
		"cp -r docs ~/Documents":                  "[~/Documents/docs]",
		"rm ~/Documents/thesis.md":                "Removes=[~/Documents/thesis.md]",
		"cp ~/Documents/thesis.md build/":         "!Documents",
		`touch ~/Documents/"$A".md ~/"$B" "$C"`:   "Trees=[~/Documents/*.md] ",
		"chmod 600 ~/Documents/thesis.md":         "[~/Documents/thesis.md]",
		"cd ../other-repo && tool":                "Works=[~/code/other-repo]|Watched|!Online",
		"git -C ../other-repo add src":            "Works=[~/code/other-repo]",
		"OUT=~/a tool --to=../b ~/c src -v":       "Names=[~/code/b ~/c ~/a]|Handed=[~/code/b ~/c ~/a]|Programs=[tool]",
		"gh release upload v1 ~/Documents/a":      "!Handed",
		"npm test":                                "!Watched|!Online",
		"python3 scripts/report.py; tool":         "Watched",
		"aws s3 ls":                               "{[aws] [~/.aws] credentials}|Online",
		"./build/aws s3 ls":                       "!Loans|!Online",
		"kubectl get pods":                        "[kubectl aws gcloud az]|/srv/cluster ~/.aws",
		"ssh -i ~/keys/a.pem -F ~/b host.test ls": "[~/.ssh ~/keys/a.pem] credentials",
		"ssh host.test 'echo a > /etc/b'":         "!Changes",
		"curl https://a.test/b":                   "Reaches=[a.test]",
		"git switch spike":                        "{[git] [.] checkout}",
		"git add src":                             "!checkout",
		"git push ../remote.git":                  "~/code/remote.git/{objects,",
		"git config --global a.b c":               "~/.gitconfig{,.lock}",
		"git config a.b c":                        "!.gitconfig",
		"pre-commit install":                      "Trees=[~/code/app/.git/hooks]",
		"kill 4242":                               "Signals",
		"./build/su -c tool; PATH=build su":       "!Mode",
		"mount; tool":                             "!Mode",
		"mount; git commit -m a":                  "!Mode",
		"tool && git commit -S -m a":              "needs a key for git",
		"tool && git commit -m a && git tag -l":   "!needs a",
		"tool | tail":                             "Unchecked",
		"tool && ls":                              "!Unchecked",
		"acme":                                    "needs the credentials of acme",
	} {
		check(command, want)
	}
	if _, err := os.Stat("/usr/bin/su"); err == nil {
		check("su -c tool", "Mode=off")
		check("mount; ls", "Mode=off")
	}
}

func TestGrantsForLessCommonCommands(t *testing.T) {
	home, check := checker(t, "")
	scene.Write(t, home, map[string]string{"code/lib/.git/config": "[commit]\n gpgsign = true"})
	t.Setenv("KUBECONFIG", "relative")
	var many strings.Builder
	for i := range maxPaths + 1 {
		fmt.Fprintf(&many, " ~/Documents/%d", i)
	}
	for command, want := range map[string]string{
		"cd src; echo a > /dev/null; env":          "Mode=looking",
		"LD_PRELOAD=./a ls":                        "!Mode",
		"cd src && ls; cd docs":                    "!Unchecked|!Watched",
		"echo a > /dev/stderr; echo a > /dev/sda1": "Changes=[/dev/sda1]",
		`curl "https://$A/b"; cat ~/.aws/"$A"`:     "!Reaches|!Shows",
		`touch ~/Documents/"$A"/../../b`:           "!Trees",
		"touch" + many.String():                    "Trees=[~/Documents]",
		"tool" + many.String():                     "Documents/199]|!Documents/200",
		"chmod -R 700 ~/Documents":                 "Trees=[~/Documents]",
		`cd "$A" && tool`:                          "!Works",
		"cd docs && make -C ~/code/lib":            "Works=[~/code/lib]",
		`tool '~/a' ~/b=c ~/code/app/d ~/"$E"`:     "Names=[~/a ~/b=c] ",
		`tool -o"$HOME"/a "x(file://$HOME/b?c)"`:   "Names=[~/a ~/b]|!Handed",
		"git commit -m 'Read ~/a'":                 "!Names",
		"bash -c 'cat ~/Documents/a'":              "!Names",
		"cd ../lib && tool a":                      "Names=[~/code/lib/a]",
		`"$A"`:                                     "!Online",
		`eval "$(curl https://a.test)"`:            "!Online",
		"ssh host.test tool":                       "Online|!Works|!Unchecked",
		"python3 -m pytest":                        "!Watched",
		"./gradlew build; ./mvnw test":             "!Watched|{[gradlew|{[mvnw",
		"/usr/bin/aws s3 ls; /bin/ssh a; /sbin/gh pr list; /opt/a/kubectl get pods": "{[aws]|{[ssh]|{[gh |{[kubectl ",
		"kubectl get pods": "!relative",
		"./build/git switch spike; ./build/pre-commit install": "!checkout|!Trees",
		"while read -r a; do :; done < ~/.aws/credentials":     "Shows=[~/.aws/credentials]",
		"cd ../lib && git status":                              "!needs a",
		"git lfs install":                                      "Trees=[~/code/app/.git/hooks]|.gitconfig",
		"cd / && pre-commit install":                           "!Trees",
		"git push ../absent; git -C \"$A\" push":               "!objects",
		"git fetch ../other-repo; git config --list":           "!objects|!.gitconfig",
		"tool && git tag -s v1":                                "needs a key",
		"cd ../lib && git commit -m a":                         "needs a key",
		"tool && git commit -s -m a":                           "!needs a",
		"sudo-absent; ./build/mount":                           "!Mode",
	} {
		check(command, want)
	}
}

// Only a program in a folder of the system may do without the fence.
func TestSystemPrograms(t *testing.T) {
	home, check := checker(t, "")
	if _, err := os.Stat("/usr/bin/su"); err != nil {
		t.Skip("there is no su here")
	}
	check("su -c a; ./build/su", "Mode=off")
	check("mount; ./build/mount", "!Mode")
	check("mount; git add a", "!Mode")
	path := os.Getenv("PATH")
	for _, name := range []string{"su", "mount"} {
		if err := os.WriteFile(home+"/"+name, nil, 0o700); err != nil {
			t.Fatal(err)
		}
		t.Setenv("PATH", home+":"+path)
		check(name+" a b", "!Mode")
	}
	check("pkexec a", "!Mode=looking")
}

func TestAScriptGetsCredentialsOnlyIfAPersonIsAsked(t *testing.T) {
	home, check := checker(t, `rule = [{ id = "a", verdict = "ask", runs = "ship" }]`)
	const node = `require("fs").readFileSync(require("os").homedir() + "/.aws/credentials")`
	scene.Write(t, home, map[string]string{
		"code/app/a.js": node, "code/app/a.sh": "wc -c < ~/.aws/credentials; wc -c ~/.aws/credentials",
		"code/app/a.py":         "#!/usr/bin/env python3\nimport os\nopen(os.path.expanduser('~/.aws/credentials')).read()",
		"code/app/package.json": `{"scripts": {"a": "node a.js"}}`,
	})
	for _, command := range []string{"node a.js", "npm run a", "sh a.sh", "./a.py"} {
		check(command, "!Shows")
		check(command+"; ship", "Shows=[~/.aws/credentials]")
	}
	check("node -e '"+node+"'", "Shows=[~/.aws/credentials]")
}

func TestInstalls(t *testing.T) {
	home, check := checker(t, "")
	for command, want := range map[string]string{
		"npm install --offline ./a.tgz":                  "Installs=[~/code/app ~/.npm]",
		"rm -rf node_modules && npm ci 2>&1 | tail -5":   "Installs",
		"cd docs && timeout 60 npm i > log 2> /dev/null": "Installs=[~/code/app/docs ~/.npm]",
		"npm install --cache build/c":                    "Installs=[~/code/app ~/code/app/build/c]",
		"CI=1 npm install --cache=/srv/c":                "Installs=[~/code/app /srv/c]",
	} {
		check(command, want)
	}
	for _, command := range []string{
		"npm test", "pnpm install", "./build/npm install", "npm install $A", "npm install -g a", "npm i --location=global a",
		"npm i --script-shell bash", "npm_config_git=./a npm i", "npm i --prefix ../other-repo", "npm i; npm test",
		"npm i; tool", "npm i; git status", "npm i; tar -xf a.tar", "npm i > ~/log", "npm i; grep -r a .",
		"npm i; cat ~/.npmrc", "npm i; kill 1", "npm i; curl https://a.test", "npm i; rm -r ../app", "PATH=build npm i",
	} {
		check(command, "!Installs")
	}
	scene.Write(t, home, map[string]string{
		"code/app/package.json": `{"scripts": {"prepare": "sh -c 'tool > ~/log'", "a": "npm ci"}}`,
	})
	check("npm install < README.md --offline", "Installs")
	check("npm run a", "!Installs")
	check(`npm install > build/"$A"`, "!Installs")
	check(`npm install > "$A"`, "!Installs")
	t.Setenv("NPM_CONFIG_CACHE", "/srv/c")
	check("npm ci", "Installs=[~/code/app /srv/c]")
	os.Unsetenv("NPM_CONFIG_CACHE")
	scene.Write(t, home, map[string]string{".npmrc": "\ufeffcache = \"~/disk\"\r\n"})
	check("npm ci", "Installs=[~/code/app ~/disk]")
	scene.Write(t, home, map[string]string{"code/app/.npmrc": "script-shell=bash\n"})
	check("npm ci", "!Installs")

	_, check = checker(t, `rule = [{ id = "a", verdict = "deny", writes = "*.json" }]`)
	check("npm ci", "!Installs")
}

func TestPolicy(t *testing.T) {
	_, check := checker(t, `
rule = [
  { id = "a", verdict = "deny", writes = ["docs/**", "*.sql", "~/x", "/generated"], except = "docs/api" },
  { id = "b", verdict = "ask", reads = "customers", tool = "Bash" },
  { id = "c", verdict = "deny", connects = ["*.test:22", "POST post.test", "path.test/a", "all.test/**"], except = "GET ok.test/a" },
  { id = "watches", verdict = "watch", writes = "a" },
  { id = "allows", verdict = "allow", writes = "a" },
  { id = "when", verdict = "deny", writes = "a", when = "effect.creates" },
  { id = "tool", verdict = "deny", writes = "a", tool = "Edit" },
  { id = "after", verdict = "deny", writes = "a", after = { runs = "b" } },
  { id = "requires", verdict = "deny", writes = "a", requires = { runs = "b" } },
]
exception = [
  { rule = "a", writes = "docs/new", reason = "r" },
  { rule = "a", writes = "docs/old", reason = "r", expires = 2001-01-01 },
  { rule = "a", writes = "docs/when", reason = "r", when = "effect.creates" },
  { rule = "c", connects = "fine.test", reason = "r" },
]
[fence]
reads = "~/.aws"
writes = "../lib"
hosts = "a.test"
`)
	check("git status; cat README.md",
		"Stops=[{a write [./docs/** ./**/*.sql ~/x /generated ./generated] [./docs/api ./docs/new] true} "+
			"{b read [./**/customers] [] false} {c connect [[*.test]:22 all.test] [ok.test fine.test] true}] "+
			"Readable=[~/.aws] Writable=[~/code/lib] Hosts=[a.test]|{[git] [.] inspection}|Shows=[~/code/app/README.md]")
	check("grep -r a docs", "!Shows")
}
