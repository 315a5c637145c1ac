package fence

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestWhatGitsSettingsSay(t *testing.T) {
	home := scratchHome(t, "app/.git/config=url = ../a.git\nurl = host.test:b\npushurl = \"file:///c\"\ngpgSign = false",
		"signed/.git/config=gpgsign = true")
	wantSame(t, []string{home + "/a.git", "/c"}, LocalRemotes(home+"/app/src"))
	wantSame(t, []bool{false, true}, []bool{SignsByDefault(home+"/app", home), SignsByDefault(home+"/signed", home)})
}

func TestForgedCheckouts(t *testing.T) {
	home := scratchHome(t, "app/.git/worktrees/w/gitdir=~/w/.git", "w/.git=gitdir: ~/other/.git/worktrees/w",
		"other/.git/worktrees/w/gitdir=~/w/.git", "store/config=worktree = ~/elsewhere", "liar/.git=gitdir: ~/store",
		"top/.git=gitdir: ~", "config=worktree = ~/top", "package.json", "plain/a", "lib/go.mod", "lib/a.go")
	planAt(t, home, Grant{}).want(Write, "!w/a !other/a")
	planAt(t, home, Grant{Project: home + "/liar"}).want(Write, "!store/a")
	planAt(t, home, Grant{Project: home + "/top"}).want(Write, "!plain/a")
	planAt(t, home, Grant{Works: []string{home + "/plain"}}).want(Write, "!plain/a")
	planAt(t, home, Grant{Handed: []string{home + "/lib/a.go", home + "/absent"}}).want(Write, "lib/a.go !lib/go.mod")
	planAt(t, home, Grant{Handed: []string{home + "/lib/go.mod"}}).want(Write, "lib/a.go")

	// A repository in the home itself is no project.
	wantSame(t, nil, WriteFile(home+"/.git/HEAD", nil))
	planAt(t, home, Grant{Project: home + "/plain"}).want(Write, "plain/a !lib/a.go")
	plan, err := NewPlan(&Job{Home: home, State: home + "/state"})
	wantSame(t, nil, err)
	wantSame(t, []string{}, plan.Projects)
	for _, dir := range []string{"/", home, "relative"} {
		t.Setenv("TMPDIR", dir)
		planAt(t, home, Grant{}).want(Write, "!/srv/a !lib/a.go")
	}
}

// softness returns whether Landlock is kept from the denying rule that has a glob.
func softness(rules []rule, globs ...string) (soft []bool) {
	for _, glob := range globs {
		soft = append(soft, rules[slices.IndexFunc(rules, func(r rule) bool { return slices.Contains(r.Paths, glob) })].Soft)
	}
	return soft
}

func TestWhatLandlockIsGiven(t *testing.T) {
	// This home does not exist, and is not a temporary one.
	plan := func(g Grant) *Plan {
		g.Project = "/pawl-absent/app"
		p, err := NewPlan(&Job{Grant: g, Home: "/pawl-absent", State: t.TempDir()})
		wantSame(t, nil, err)
		return p
	}
	globs := []string{"/data/**", "~/data", "/data/**/a", "./a", "/tmp/a", "/pawl-absent/app/a"}
	p := plan(Grant{Policy: Policy{Stops: []Stop{
		{Action: Write, Globs: globs}, {Action: Write, Globs: []string{"/b"}, Excepts: []string{"/b/**/c"}},
	}}})
	wantSame(t, []bool{false, false, true, true, true, true, true}, softness(p.Writes, append(globs, "/b")...))

	lends := func(glob string, programs ...string) bool {
		return plan(Grant{Loans: []Loan{{Kind: Credentials, Globs: []string{glob}, Programs: programs}}}).WatchReads
	}
	files := scratchHome(t, "plain/.npmrc=fund=false", "token/.npmrc=PRIVATE KEY", "key")
	wantSame(t, []bool{false, false, true, false, false, true, true}, []bool{
		p.WatchReads, lends("~/absent", "a"), lends("~/*", "a"), lends("~/*"),
		lends(files+"/plain/.npmrc", "a"), lends(files+"/token/.npmrc", "a"), lends(files+"/key", "a"),
	})
	if _, err := NewPlan(&Job{Grant: Grant{Trees: []string{"/a"}, Policy: Policy{Stops: []Stop{{Action: Write, Globs: []string{"a"}}}}}, Home: files, State: files}); err == nil {
		t.Error("a bad pattern has made a plan")
	}
}

func TestWhatIsSeenDoesNotLiftASealedRule(t *testing.T) {
	home := scratchHome(t, ".config/tool/credentials.json", ".config/other/credentials.json")
	stops := Policy{Stops: []Stop{
		{Action: Write, Globs: []string{"./sealed"}, Denies: true}, {Action: Write, Globs: []string{"./asks"}},
	}}
	g := Grant{Policy: stops, Trees: []string{quote(home) + "/app/sealed", quote(home) + "/app/asks"}, Programs: []string{"tool"}}
	p := planAt(t, home, g)
	p.want(Write, "!app/sealed/a app/asks/a")
	p.want(Read, ".config/tool/credentials.json !.config/other/credentials.json")

	named := os.Args[0]
	defer func() { os.Args[0] = named }()
	os.Args[0] = home + "/.bin/link"
	planAt(t, home, Grant{}).want(Write, "!.bin/link .bin/other")
	wantSame(t, []string{}, freshAt(home+"/.config/tool/credentials.json"))
}

func TestTheLimitsOfASurvey(t *testing.T) {
	files := []string{"Library/.env", "tmp/.env", ".aws/a/.env", "a/big.pem=" + strings.Repeat("a", 1<<20+1)}
	for i := range surveySecrets {
		files = append(files, fmt.Sprintf("b/%d.key", i))
	}
	home := scratchHome(t, files...)
	secrets := makeSurvey(home, home+"/state").secrets
	wantSame(t, []any{surveySecrets, home + "/a/big.pem"}, []any{len(secrets), secrets[0]})
}

func TestEnvironment(t *testing.T) {
	inherited := []string{"A=b", "TMUX=c", "API_TOKEN=d", "NO_PROXY=e"}
	wantSame(t, inherited, Environment(inherited, Ordinary, ""))
	wantSame(t, []string{"A=b", "NO_PROXY=localhost,127.0.0.1,::1"}, Environment(inherited, Tight, "http://p")[:2])
	for name := range strings.FieldsSeq(proxyVariables) {
		t.Setenv(name, map[string]string{"ALL_PROXY": "http://p"}[name])
	}
	wantSame(t, []string{"http://p"}, Proxies())
}

func TestReportsInWords(t *testing.T) {
	for held, want := range map[string]string{"seatbelt": "Seatbelt", "landlock+mounts": "and mounts", "landlock": "no mounts"} {
		if got := Mechanisms(held); !strings.Contains(got, want) {
			t.Errorf("%s: %s", held, got)
		}
	}
	read, write := Block{Action: Read, Scope: "/a"}, Block{Action: Write, Scope: "/a"}
	r := Report{Held: "é\t", Blocks: []Block{read, write}}
	r.Succeeded(true)
	read.Tolerated = true
	stored, err := DecodeReport(r.Encode())
	wantSame(t, []any{Report{"é\t", []Block{read, write}}, nil}, []any{stored, err})
	wantSame(t, true, strings.Contains(Note(r.Blocks), "send exactly") && strings.Contains(Note(r.Blocks[:1]), "pawl allow"))
	r.Succeeded(false)
	wantSame(t, []Block{write}, r.Blocks)
	for _, line := range []string{`tolerated "true"`, `block "read"`, "block \"a\" \"b\" \"c\" \"d\" \"e\"\nnew \"a\""} {
		if _, err := DecodeReport([]byte(firstLine + line + "\n" + lastLine)); err == nil {
			t.Errorf("%s was read", line)
		}
	}

	home := scratchHome(t)
	complaints := []string{"newuidmap: write failed", "cannot write " + home + "/notes"}
	wantSame(t, 1, len(planAt(t, home, Grant{}).Diagnose(complaints, home, false)))
	wantSame(t, 0, len(planAt(t, home, Grant{Shows: []string{"relative"}}).Diagnose(complaints, home, true)))
	g := Grant{Mode: Off}
	g.Open(Block{Action: Dial})
	wantSame(t, []any{Off, true, false}, []any{g.Mode, matchesHost("::2", "::2", "80"), matchesHost("::2", ":", "2")})
}

func TestAFileThatCannotBeWritten(t *testing.T) {
	home := scratchHome(t, "file", "folder/a")
	for _, name := range []string{"/file/a", "/folder"} {
		if err := WriteFile(home+name, []byte("a")); err == nil || !strings.Contains(err.Error(), "create "+home+name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
