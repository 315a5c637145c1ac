package needs

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"example.com/pawl/internal/effect/scene"
)

const ownPrograms = `
[[program]]
name = "vaulted"
does = "query"
credentials = ["/srv/vault", "aws"]

[[program]]
name = "peek"
does = "look"
`

func TestEachListHoldsJustWhatWasSeen(t *testing.T) {
	home, check := checker(t, ownPrograms)
	scene.Write(t, home, map[string]string{
		".plain/settings": "", ".keyed/credentials": "", ".aws/config": "", ".peek/credentials": "",
		".make/credentials": "", "code/store.git/objects/a": "", "code/other-repo/a.txt": "",
	})
	var many, mentions strings.Builder
	for i := range maxPaths + 1 {
		fmt.Fprintf(&many, " ~/.ssh/id_%d", i)
		fmt.Fprintf(&mentions, " -o%s/%d", home, i)
	}
	for command, want := range map[string]string{
		"echo a > /dev/stderr > /dev/tty; touch ~/Documents/new": "Changes=[~/Documents/new] ",
		"cp a /dev/tty; cp a /dev/zero; tee /dev/full":           "!Changes",
		"touch ~/Documents/a":                                    "Changes=[~/Documents/a] |!Removes",
		"rm -r ~/Documents":                                      "Removes=[~/Documents] |!Trees|!Changes",
		"rm ~/Documents/thesis.md; chmod 600 ~/Documents/a":      "Changes=[~/Documents/a] ",
		"curl https://a.test -o build/a":                         "Changes=[~/code/app/build/a] |!Shows",
		`wc -c ~/.ssh/"$A"`:                                      "!Shows",
		"wc -c" + many.String():                                  "id_199]|!id_200",
		"tool" + mentions.String():                               "~/199]|!~/200",
		"tool ~/a,b":                                             "Names=[~/a,b] ",
		"tool '~/a b'":                                           "Names=[~/a b] ",
		"cd ../other-repo && cat \"$A\"":                         "!Works",
		"cd ../other-repo && eval \"$A\"":                        "Works=[~/code/other-repo] ",
		"cd docs && make -C /srv/a -C b":                         "Works=[/srv/a/b] ",
		"cd docs && make -C /srv/a":                              "Works=[/srv/a] ",
		"tool ../other-repo/a.txt":                               "~/code/other-repo/a.txt]",
		"ssh host.test 'cd /srv && eval \"$A\"'":                 "!Works",
		"cd \"$A\" && tool a":                                    "!Names",
		"npm test; tool":                                         "!Watched",
		"node --test":                                            "!Watched",
		"git add src; tool":                                      "Watched",
		"ls --unheard-of":                                        "!Mode|Online",
		"gh pr list --unheard-of":                                "Online",
		`eval "$A"`:                                              "!Online|Unchecked",
		"LD_PRELOAD=./a ls":                                      "!Online",
		"cat README.md > /dev/null":                              "Mode=looking",
		"gh pr list":                                             "!Mode",
		"uname; git commit -m a":                                 "!Mode",

		"vaulted":                            "Loans=[{[vaulted aws] [/srv/vault ~/.aws] credentials}] ",
		"aws s3 ls; aws s3 ls":               "Loans=[{[aws] [~/.aws] credentials}] ",
		"aws s3 ls; vaulted":                 "{[aws] |{[vaulted aws] ",
		"ssh -i ~/a.pem h; ssh -i ~/b.pem h": "~/a.pem]|~/b.pem]",
		"tool":                               "!Loans",
		"git log; git status":                "!Loans",
		"git commit --global":                "!.gitconfig",
		"git fetch ../store.git":             "!objects",
		"git push ../store":                  "~/code/store.git/{objects",

		"keyed":                "needs the credentials of keyed",
		"plain; peek; unknown": "!needs the",
		"make":                 "needs the credentials of make",
	} {
		check(command, want)
	}
}

func TestAHomeIsNoProject(t *testing.T) {
	s := scene.Build(t)
	s.Project = s.Home
	checkerIn(t, s, "")("tool Documents/a", "Names=[~/Documents/a] ")
}

func TestASearchOpensNothingThatARuleStops(t *testing.T) {
	home, check := checker(t, `rule = [
  { id = "a", verdict = "ask", reads = "customers" },
  { id = "b", verdict = "ask", runs = "ship" },
  { id = "c", verdict = "deny", writes = "docs" },
]`)
	scene.Write(t, home, map[string]string{"code/app/customers/a": ""})
	for command, want := range map[string]string{
		"grep -r a docs; ship":                 "!Shows",
		"grep -r a customers":                  "Shows=[~/code/app/customers] ",
		"wc docs":                              "!Shows",
		"wc absent":                            "Shows=[~/code/app/absent] ",
		`wc docs/"$A"`:                         "!Shows",
		"git diff; git switch spike; git diff": "Loans=[{[git] [.] inspection} {[git] [.] checkout} {[git ssh",
	} {
		check(command, want)
	}
}

func TestOnlyAPlainInstallGoesWithoutASupervisor(t *testing.T) {
	home, check := checker(t, "")
	for _, command := range []string{
		"npm ci; npm ci", "yarn install", "npm ci; gh pr list", "npm ci; ./build/ls", "npm ci; cp -r docs build/docs",
		"npm ci; ls --unheard-of", "npm ci; echo $SECRET_TOKEN",
	} {
		check(command, "!Installs")
	}
	for _, command := range []string{"npm ci; mkdir build/a; cat README.md > build/b", "npm ci git", "npm ci --audit=false git"} {
		check(command, "Installs=[~/code/app ~/.npm] ")
	}
	check("npm ci --cache=/srv/c a", "Installs=[~/code/app /srv/c] ")
	scene.Write(t, home, map[string]string{"code/app/a.sh": "npm ci"})
	check("sh a.sh", "!Installs")
}

func TestOneSystemProgramLiftsTheFenceForAll(t *testing.T) {
	_, check := checker(t, "")
	if _, err := os.Stat("/usr/bin/mount"); err != nil {
		t.Skip("there is no mount here")
	}
	check("mount; /opt/absent/mount", "Mode=off")
	check("mount; git status", "Mode=off")
}
