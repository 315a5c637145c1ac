package program

import (
	"fmt"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		"rm -rf --verb -- -x":               "rm [-x] -r -f -v",
		"/usr/bin/git -C d commit -amfix f": "git [commit f] -C=d -a -m=fix",
		"tar czf out.tgz src":               "tar [src] -c -z -f=out.tgz",
		"cut -d= -f1":                       "cut [] -d== -f=1",
		"sed -i.bak p f":                    "sed [p f] -i=.bak",
		"jq --arg a b . f":                  "jq [. f] --arg=b",
		"sudo -u me rm -r x":                "sudo [rm -r x] -u=me",
		"python3.12 -c code -x":             "python [-x] -c=code",
		`C:\bin\NPM.CMD run-script a -b`:    "npm [run a] -b",
		"docker-compose -f c.yml down -v":   "docker [compose down] -f=c.yml -v",
		"terraform -chdir=d apply":          "terraform [apply] --chdir=d",
	} {
		l := Parse(strings.Fields(line))
		parts := []string{l.Name, fmt.Sprint(Texts(l.Operands))}
		for _, o := range l.Options {
			name, _, _ := strings.Cut(o.Names, "|")
			if o.Valued {
				name += "=" + o.Value.Text
			}
			parts = append(parts, name)
		}
		if got := strings.Join(parts, " "); got != want {
			t.Errorf("%s is read as %s, want %s", line, got, want)
		}
	}
}

func TestRehearses(t *testing.T) {
	for line, want := range map[string]bool{
		"acme rm --help": true, "acme rm -h": true, "acme --dry-run=client": true, "git push -n": true,
		"acme -h host rm": false, "acme --dry-run=none": false, "acme --dry-run=false": false, "git commit -n": false,
		"git commit -m --help": false, "sudo acme --help": false,
	} {
		if got := Parse(strings.Fields(line)).Rehearses(); got != want {
			t.Errorf("%s: Rehearses = %t, want %t", line, got, want)
		}
	}
}

func FuzzMatch(f *testing.F) {
	f.Add("git push * main|x --force", "git -C d push -f origin main")
	f.Add("A=1 tar 'a b' ** -f=\\*", "tar cf - a")
	f.Add("docker compose down", "docker-compose --x y down -- z")
	f.Fuzz(func(t *testing.T, pattern, line string) {
		l := Parse(strings.Split(line, " "))
		l.CutDashes()
		l.Places("wraps")
		l.AppendKeys(nil)
		l.Match(pattern, false)
		if words := []string{"acme", line}; line != "" && line[0] != '-' &&
			Parse(words).Match("acme "+Quote(line), true) != Yes {
			t.Errorf("%q does not match its quoted form %s", line, Quote(line))
		}
	})
}
