package guard

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/allow"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/undo"
)

// A witness is a trail that knows every result to be that of a denied call.
type witness struct{}

func (witness) Append(_ context.Context, r *audit.Record) error {
	r.Defied = r.Kind == audit.Result
	return nil
}

func TestATrailCanTellThatADeniedCallRan(t *testing.T) {
	m := newBareMachine(t, "")
	m.adjust = func(g *Guard) { g.Audit = witness{} }
	e := m.write("notes.txt", "")
	m.expect(e, hook.Pass)
	scene.Write(t, m.Project, map[string]string{"notes.txt": ""})
	m.expect(succeeded(e, `{}`), hook.Deny, "ran all the same")
}

func TestAClientThatCannotRewriteIsNeverGivenARewrite(t *testing.T) {
	m := newBareMachine(t, `rewrite = [{ id = "w", tool = "Bash", field = "command", set = "acme --safe" }]`)
	m.client.NoRewrite = true
	if a := m.send(m.shell("acme")); a.UpdatedInput != nil || !a.Verdict.Stops() {
		t.Errorf("got %+v", a)
	}
}

func TestWhatIsUploadedMayBeAList(t *testing.T) {
	m := newBareMachine(t, "")
	m.lacks(m.send(m.call("Projects", `{"local_path":["notes.txt"]}`)).Reason, "send a string")
}

// A panicking world panics when it is asked where the home is.
type panicking struct{ effect.World }

func (panicking) Home() string { panic("no home") }

func TestEvaluateAndCheckDenyWhatTheyCannotDecide(t *testing.T) {
	m := newBareMachine(t, "")
	g, e := Open(m.Layout), m.shell("rm ~/a")
	g.World = panicking{g.World}
	if d := g.Evaluate(t.Context(), &e).Decision(); d.Verdict != hook.Deny {
		t.Errorf("got %v", d.Verdict)
	}

	s := newTill(t, budget)
	s.spy("Check")
	e = s.refund(1)
	m.contains(s.guard.Check(t.Context(), &e).Reason, "the ledger is away")
}

func TestARouteThatCannotReachTheOthersAsksForNothing(t *testing.T) {
	s := newTill(t, limit+"over = \"ask\"\n")
	s.client.Unattended, s.client.Route = true, "user"
	spied := s.spy("UpdateNotes")
	if s.expect(s.refund(750), hook.Deny, "the ledger is away"); len(spied.called) != 1 {
		t.Errorf("it went through %v", spied.called)
	}
}

func TestARouteWaitsForTheOneThatIsAsking(t *testing.T) {
	g, e := New(Config{}), hook.Event{ToolUseID: "1", Client: hook.Client{Route: "user"}}
	other := e
	other.Client.Route = "project"
	leader := g.begin(&e)
	if role, err := leader.joinRoutes(t.Context()); role != leading || err != nil {
		t.Fatalf("got %v, %v", role, err)
	}
	brief, cancel := context.WithTimeout(t.Context(), 4*routePoll)
	defer cancel()
	if role, err := g.begin(&other).joinRoutes(brief); role != waiting || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("before the leader's word, got %v, %v", role, err)
	}
	if err := leader.tellRoutes(t.Context(), true); err != nil {
		t.Fatal(err)
	}
	if role, err := g.begin(&other).joinRoutes(t.Context()); role != covered || err != nil {
		t.Errorf("after it, got %v, %v", role, err)
	}
}

func TestWaitReturnsTheAnswerOnceThereIsOne(t *testing.T) {
	store := ledger.NewMemory()
	asked, _ := store.Ask(t.Context(), time.Now(), ledger.Request{Digest: "d"})
	looks := 0
	clock := func() time.Time {
		if looks++; looks == 2 {
			_, _ = store.Answer(t.Context(), time.Now(),
				ledger.Answer{Code: asked.Code, Digest: "d", By: "mia", For: time.Hour})
		}
		return time.Now()
	}
	over, cancel := context.WithCancel(t.Context())
	if a, err := Wait(over, store, clock, asked.Code); a.State != ledger.Approved || err != nil || looks != 2 {
		t.Errorf("got %v, %v after %d looks", a.State, err, looks)
	}
	cancel()
	if a, err := Wait(over, store, clock, asked.Code); a.State != ledger.Approved || err != nil {
		t.Errorf("an answer that is there was not given: %v, %v", a.State, err)
	}
	if noted(ledger.Approval{}) != "." {
		t.Error("an answer without a note has one")
	}
}

func TestAnOpenerDoesNotKeepTheSecretsOfAnotherProject(t *testing.T) {
	const value = "Zq8vLm2xPw4k7Hd3"
	first, second := newBareMachine(t, ""), newBareMachine(t, "")
	scene.Write(t, second.Project, map[string]string{".env": "A_TOKEN=" + value})
	first.lacks(reopen(second.Layout, Open(first.Layout)).Redactor.Text(value), value)
}

func TestOnlyBlocksThatMatterAreOfferedForOpening(t *testing.T) {
	m := newBareMachine(t, "")
	m.fenced()
	tolerated := block(fence.Write, m.Home+"/cache")
	tolerated.Tolerated = true
	m.blocked("acme", tolerated)
	m.expect(m.shell("acme"), hook.Pass)

	m.expect(m.write("a", ""), hook.Pass)
	m.send(succeeded(m.write("a", ""), `{}`))
	lines := strings.Split(strings.TrimSpace(m.trail()), "\n")
	m.lacks(lines[len(lines)-1], `"fence"`)

	m.adjust = func(*Guard) {}
	m.send(hook.Event{Name: hook.SessionEnd})
	if blocks := fence.OpenStore(m.State(), "session").Report("acme").Blocks; len(blocks) != 1 {
		t.Errorf("a guard that fences nothing left the blocks %v", blocks)
	}
}

func TestWhatIsLeftOutOfAScope(t *testing.T) {
	m := newBareMachine(t, "")
	g := Open(m.Layout)
	for command, want := range map[string]int{
		"echo a > /proc/sys/vm/swappiness": 0, "echo a > /dev/sda": 0, "echo a > /srv/a": 1,
		"ssh host 'echo a > /srv/a'": 0,
	} {
		e := m.shell(command)
		e.Cwd = m.Project
		if got := g.Evaluate(t.Context(), &e).x.scope().Targets; len(got) != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
	var s scoping
	if s.add("relative"); !s.Empty() {
		t.Errorf("got %v", s.Folders)
	}
	m.expect(m.call("mcp__server__", `{}`), hook.Pass)
}

func TestWhatChangesAnExistingFile(t *testing.T) {
	dir := t.TempDir()
	scene.Write(t, dir, map[string]string{"file": ""})
	if err := os.Symlink("file", filepath.Join(dir, "link")); err != nil {
		t.Skip(err)
	}
	for _, c := range []struct {
		name string
		e    effect.Effect
		want bool
	}{
		{"file", effect.Effect{Kind: effect.Writes}, true},
		{"file", effect.Effect{Kind: effect.Deletes}, true},
		{"file", effect.Effect{Kind: effect.Reads}, false},
		{"file", effect.Effect{Kind: effect.Writes, Creates: true}, false},
		{"file", effect.Effect{Kind: effect.Writes, Place: effect.InTemp}, false},
		{"none", effect.Effect{Kind: effect.Writes}, false},
		{"link", effect.Effect{Kind: effect.Deletes, Recursive: true}, false},
		{"", effect.Effect{Kind: effect.Deletes}, false},
		{"", effect.Effect{Kind: effect.Deletes, Recursive: true}, true},
	} {
		c.e.Path = filepath.ToSlash(filepath.Join(dir, c.name))
		if changesExisting(&c.e) != c.want {
			t.Errorf("%s: want %v", &c.e, c.want)
		}
	}
}

// A gitless world is one whose git always fails.
type gitless struct{ effect.World }

func (gitless) Git(context.Context, string, ...string) (string, error) {
	return "", errors.New("no git")
}

func TestWithoutGitWhatWasNotSavedCountsAsUncommitted(t *testing.T) {
	m := newMachine(t, "packs.files = 'off'")
	scene.Write(t, m.State(), map[string]string{"undo/v1/objects": "in the way"})
	m.expect(m.shell("echo a >> README.md"), hook.Pass)
	m.adjust = func(g *Guard) { g.World = gitless{g.World} }
	m.expect(m.shell("echo a >> README.md"), hook.Ask, "undo.unsaved")
}

func TestAJobsChangesThatCannotBeNotedAreReported(t *testing.T) {
	m := newBareMachine(t, `rule = [{ id = "t", verdict = "deny", runs = "ship", after = { writes = "docs/**" } }]`)
	m.ran("acme &", nil)
	scene.Write(t, m.Project, map[string]string{"docs/a.md": "a"})
	m.adjust = func(g *Guard) { g.Ledger = &spy{Store: g.Ledger, broken: "UpdateNotes"} }
	m.contains(m.send(stop).SystemMessage, "could not note what changed in the background")
}

func TestOnlyTheTextOfASmallChangeIsJudged(t *testing.T) {
	m := newBareMachine(t, `rule = [{ id = "todo", verdict = "deny", writes = "*", when = 'added contains "TODO"' }]`)
	m.lacks(m.ran("acme", map[string]string{"large": strings.Repeat("TODO\n", 1<<18)}).SystemMessage, "todo")
	m.contains(m.ran("acme", map[string]string{"small": "TODO\n"}).SystemMessage, "todo")
}

func TestASessionStartsTheCheckpointOfARepositoryAlone(t *testing.T) {
	m := newBareMachine(t, "")
	used := func() int64 { return (&undo.Store{State: m.State()}).Used() }
	if m.send(hook.Event{Name: hook.SessionStart}); used() > 0 {
		t.Error("a plain folder was saved")
	}
	scene.Write(t, m.Project, map[string]string{".git/HEAD": "ref: refs/heads/main\n"})
	if m.send(hook.Event{Name: hook.SessionStart}); used() == 0 {
		t.Error("a repository was not saved")
	}

	t.Setenv("HOME", m.Home)
	t.Setenv("USERPROFILE", m.Home)
	objects := filepath.Join(m.State(), "undo", "v1", "objects")
	_ = os.RemoveAll(objects)
	scene.Write(t, filepath.Dir(objects), map[string]string{"objects": "in the way"})
	scene.Write(t, m.Project, map[string]string{"new": "new"})
	if Upkeep([]string{m.Project}) == 0 {
		t.Error("an upkeep that failed says nothing of it")
	}
}

func TestAGrantForARuleOpensNothingInTheFence(t *testing.T) {
	m := newBareMachine(t, `rule = [{ id = "write", verdict = "deny", runs = "acme" }]`)
	m.fenced()
	m.expect(m.shell("acme"), hook.Deny)
	m.allow(allow.Always)
	m.expect(m.shell("acme"), hook.Pass)
	if grant := m.launch("acme"); len(grant.Changes) > 0 || grant.Mode != fence.Ordinary {
		t.Errorf("got %+v", grant)
	}
}

// A forgetful notebook cannot be read.
type forgetful struct{ ledger.Store }

func (forgetful) Notes(context.Context, time.Time, string, ...string) (map[string]string, error) {
	return nil, errors.New("the ledger is away")
}

func TestARuleWhoseNotesCannotBeReadDenies(t *testing.T) {
	m := newBareMachine(t, `rule = [{ id = "t", verdict = "deny", runs = "ship", after = { writes = "docs/**" } }]`)
	m.adjust = func(g *Guard) { g.Ledger = forgetful{g.Ledger} }
	m.expect(m.shell("ship"), hook.Deny, "the ledger is away")
}

func TestUnseenCodeIsSavedForWhateverItsGap(t *testing.T) {
	m := newMachine(t, `limit = [{ id = "cap", tool = "Bash", field = "timeout", max = 5 }]`)
	other := filepath.Join(m.Home, "code", "other-repo")
	for command, want := range map[string][]string{
		"eval $A":                       {m.Project},
		"make -C ../other-repo":         {m.Project, other},
		"acme --in=../other-repo":       {m.Project, other},
		"cd ../other-repo; unzip a.zip": {other},
	} {
		e := m.call("Bash", `{"timeout":1,"command":`+quote(command)+`}`)
		e.Cwd = m.Project
		got := Open(m.Layout).Evaluate(t.Context(), &e).x.scope().Folders
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s: got %v", command, got)
		}
	}
}
