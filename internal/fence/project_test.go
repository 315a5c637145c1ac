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

func TestEveryByteOfAValueIsKept(t *testing.T) {
	for _, value := range []string{"a b", `"`, `\`, `\n`, "\n", "\xff", "\x7f"} {
		for _, mode := range []Mode{Ordinary, Looking, Off} {
			job := &Job{Argv: []string{value}, Grant: Grant{Mode: mode}}
			got, err := DecodeJob(job.Encode())
			wantSame(t, []any{job, nil}, []any{got, err})
		}
	}
	for _, text := range []string{
		lastLine, firstLine + `other "a" "" "b" "c" "d"` + "\n" + lastLine,
		firstLine + "loan \"a\"\nother \"b\"\n" + lastLine, firstLine + `works "` + strings.Repeat("a", maxText) + "\"\n" + lastLine,
	} {
		_, jobErr := DecodeJob([]byte(text))
		if _, reportErr := DecodeReport([]byte(text)); jobErr == nil || reportErr == nil {
			t.Errorf("%.60q was read", text)
		}
	}
	if _, err := Receive(strings.NewReader("\x00")); err == nil {
		t.Error("a message without a header was read")
	}
}

func TestOnlyATightGrantTightensOthers(t *testing.T) {
	store := OpenStore(t.TempDir(), "s")
	wantSame(t, nil, store.Put("other", &Grant{}))
	wantSame(t, []any{false, (*Grant)(nil)}, []any{store.Tightened("c"), store.Used("c")})
	wantSame(t, nil, store.Put("other", &Grant{Mode: Tight}))
	wantSame(t, true, store.Tightened("c"))

	wantSame(t, nil, WriteFile(store.file("damaged", waiting), []byte("a")))
	wantSame(t, nil, WriteFile(store.ReportFile("damaged"), []byte(firstLine+"held \"a\"\nother \"b\"\n"+lastLine)))
	_, err := store.Take("damaged")
	wantSame(t, []any{true, Report{}}, []any{err != nil, store.Report("damaged")})
}

func TestTheScopeOfABlock(t *testing.T) {
	home := scratchHome(t, ".aws/credentials", "app/a", "lib/.env", "lib/a")
	complaints := []string{home + "/.aws/credentials", home + "/lib/.env", home + "/notes", home + "/app/a"}
	var got []string
	for _, b := range planAt(t, home, Grant{}).Diagnose(complaints, home, true) {
		got = append(got, strings.TrimPrefix(b.Scope, home)+": "+b.Why)
	}
	wantSame(t, []string{"/.aws: it holds credentials", "/lib/.env: it holds credentials", "/notes: it is outside the project"}, got)

	var r Report
	first, sealed := Block{Scope: "a", Why: "so"}, Block{Scope: "b", Why: "other", Sealed: true}
	wantSame(t, []bool{true, false, true}, []bool{r.Add(first), r.Add(first), r.Add(sealed)})

	stops := []Stop{{Action: Write, Globs: []string{"*"}}, {ID: "r", Action: Connect, Globs: []string{"a.test"}}}
	g := Grant{Mode: Tight, Policy: Policy{Stops: stops, Hosts: []string{"b.test"}}}
	stopped, _ := g.BlocksHost("a.test", "80", nil)
	_, blocked := g.BlocksHost("b.test", "80", nil)
	wantSame(t, []any{"the rule r stops that", false}, []any{stopped.Why, blocked})
}

func TestWhatIsOpenedBesideWhatIsSeen(t *testing.T) {
	home := scratchHome(t, "out/old", "notes/a", "lib/go.mod", "lib/.env", "lib/src/a", ".bashrc")
	adds := func(g Grant) (globs []string) {
		for _, r := range planAt(t, home, g).Writes {
			if r.OnlyNew {
				globs = append(globs, strings.ReplaceAll(strings.Join(r.Paths, " "), quote(home), "~"))
			}
		}
		return globs
	}
	for want, g := range map[string]Grant{
		"":            {Trees: []string{quote(home) + "/out/*.md"}},
		"~/*":         {Project: home},
		"~/out/*":     {Trees: []string{quote(home) + "/out/new/deep"}},
		"~/notes/*":   {Works: []string{home + "/notes"}},
		"/*":          {Names: []string{"/pawl-absent/a"}},
		"~/lib/src/*": {Changes: []string{home + "/lib/src"}},
	} {
		wantSame(t, []string{want}, adds(g))
	}
	planAt(t, home, Grant{Works: []string{home + "/lib/src"}}).want(Write, "lib/go.mod")
	planAt(t, home, Grant{Handed: []string{home + "/notes"}}).want(Write, "!notes/a")
	planAt(t, home, Grant{Handed: []string{home + "/lib/src"}}).want(Write, "lib/go.mod !lib/.env")
	planAt(t, home, Grant{Trees: []string{"~"}, Removes: []string{home, home + "/app"}}).want(Write, "!notes/a !app/pawl.toml")
	planAt(t, home, Grant{Trees: []string{"~/.config"}}).want(Write, "!.config/git/config")
	planAt(t, home, Grant{Changes: []string{home + "/.bashrc", home + "/out"}}).want(Write, ".bashrc out !out/old")

	for _, name := range []string{"SSH_AUTH_SOCK", "DOCKER_HOST"} {
		t.Setenv(name, "relative")
	}
	t.Setenv("TMPDIR", home)
	tight := planAt(t, home, Grant{Mode: Tight})
	tight.want(Dial, "/relative app/a")
	tight.want(Write, "!app/.npmrc !notes/a")
	_, readable := ReadSmall(os.DevNull)
	wantSame(t, []any{false, "/pawl-absent/a"}, []any{readable, resolve("/pawl-absent/a")})
}

func TestArguments(t *testing.T) {
	for _, want := range []Prefix{{Program: "p"}, {Program: "p", NoMounts: true, Quiet: true, Session: "s"}} {
		got, ok := ParseArgs("p", want.Args())
		wantSame(t, []any{want, true}, []any{got, ok})
	}
	wantSame(t, []any{[]string{Flag}, ""}, []any{Prefix{}.Args(), Prefix{}.Variables()[1].Value})
}

func TestAPathThatDoesNotExistIsResolvedAsFarAsItDoes(t *testing.T) {
	home := scratchHome(t, "disk/a")
	wantSame(t, nil, os.Symlink("disk", home+"/link"))
	wantSame(t, home+"/disk/new/deep", resolve(home+"/link/new/deep"))
}
