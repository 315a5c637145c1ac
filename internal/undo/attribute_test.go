//go:build unix

package undo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/pawl/internal/undo/codec"
	"example.com/pawl/internal/undo/tree"
)

// version returns a file's state that stands for a digit.
func version(digit byte) (s tree.State) {
	s.Kind, s.Content.Size = tree.File, int64(digit-'0')
	return s
}

func TestOtherStepsAreTakenOutOfAChange(t *testing.T) {
	// The call saw version 1 become 4. A step is a session, two versions, and marks:
	// ? if it doubts its change, and + if it ended during this call's scan.
	for _, c := range []struct{ call, steps, want string }{
		{"", "", "14"},
		{"", "s12 s23", "34"},
		{"", "s23 s34", "12"},
		{"", "s23", "14"},
		{"", "s12? s24+", "44"},
		{"", "t12", "24"},
		{"", "t12+", "24?"},
		{"", "t12+ s23", "34?"},
		{"", "t23", "14?"},
		{"", "t34", "13?"},
		{"", "t12?", "14?"},
		{"names", "t12?", "14"},
		{"names", "t12+ t24?", "24?"},
		{"lingers", "t12?", "24"},
	} {
		scanned := time.Now()
		call := &openCall{Call: Call{Session: "s"}, lingers: c.call == "lingers"}
		if c.call == "names" {
			call.named = []Target{{Path: "/p", Recursive: true}}
		}
		steps := []*Step{{Call: Call{Session: "t"}, Ended: scanned.Add(time.Second)}}
		for text := range strings.FieldsSeq(c.steps) {
			step := &Step{Call: Call{Session: text[:1]}}
			step.Changes = []tree.Change{{Path: "/p/a", Before: version(text[1]), After: version(text[2])}}
			switch text[3:] {
			case "?":
				step.Doubtful = []string{"/p/a"}
			case "+":
				step.Ended = scanned.Add(time.Second)
			}
			steps = append(steps, step)
		}
		rest, doubtful := call.lessEnded(tree.Change{Path: "/p/a", Before: version('1'), After: version('4')}, steps,
			scanned)
		got := fmt.Sprint(rest.Before.Content.Size*10+rest.After.Content.Size) + map[bool]string{true: "?"}[doubtful]
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTheOpenCallWithTheGreaterStakeHasTheClaim(t *testing.T) {
	calls := []*openCall{
		{watches: []watch{{"/q", true}}, named: []Target{{Path: "/p"}}},
		{watches: []watch{{"/p", false}}},
		{watches: []watch{{"/", false}, {"/p", true}}},
		{targets: []snapshot{{Target: Target{Path: "/p/a"}}}},
	}
	// A row is this call, and a column the other: unclaimed, contested or theirs.
	for mine, row := range []string{"uccc", "uctc", "uucc", "uuuc"} {
		for yours, want := range row {
			if got := "uct"[calls[mine].claimOfOpen("/p/a", calls[yours:yours+1])]; got != byte(want) {
				t.Errorf("%d against %d: got %c", mine, yours, got)
			}
		}
	}
}

// plant opens a call that is as given.
func (d *desk) plant(c openCall) {
	var w codec.Writer
	if w.Frame(c.encode); c.lingers {
		w.Frame(func(w *codec.Writer) { w.Uint(lingersFrame) })
	}
	d.must(appendTo(d.openFile(c.Session, c.ID), w))
}

func TestOnlyALiveCallOfAnotherSessionCastsDoubt(t *testing.T) {
	for want, others := range map[string][]openCall{
		"changed a?": {{Call: Call{Session: "t"}, began: time.Now()}},
		"changed a": {
			{Call: Call{Session: "s"}, began: time.Now()},
			{Call: Call{Session: "t"}, began: time.Now(), lingers: true},
			{Call: Call{Session: "u"}, began: time.Now().Add(-time.Hour)},
		},
	} {
		d := newDesk(t, "a")
		for _, other := range others {
			other.watches = []watch{{d.project, true}}
			d.plant(other)
		}
		d.open(d.whole())
		d.write("a", "new")
		d.end(Ending{})
		d.recorded(want)
	}
}

func TestACallThatWasAbandonedIsClosedByTheNextSession(t *testing.T) {
	d := newDesk(t, "a")
	d.must(d.Warm(t.Context(), d.project))
	d.plant(openCall{Call: Call{Project: d.project}, began: time.Now().Add(-time.Hour),
		watches: []watch{{d.project, true}}})
	for _, onlyAbandoned := range []bool{false, true} {
		d.write("a", fmt.Sprint(onlyAbandoned))
		d.must(d.Flush(t.Context(), d.project, onlyAbandoned, d.record))
		if d.recorded("changed a?"); exists(d.openFile("", "")) == onlyAbandoned {
			t.Errorf("with %v, the call is open or closed wrongly", onlyAbandoned)
		}
	}
}

func TestWhatChangedBeforeACallReallyRanIsDoubtful(t *testing.T) {
	d := newDesk(t, "a", "dir/b")
	file, now := tree.Change{Path: d.at("a"), After: version('1')}, time.Now()
	dir := tree.Change{Path: d.at("dir"), After: tree.State{Kind: tree.Dir}}
	early, late := now.Add(-time.Hour), now.Add(time.Hour)
	if !predates(file, early, late) || predates(dir, early, late) || predates(file, late, late.Add(time.Hour)) {
		t.Error("a change was misjudged")
	}
	step := &Step{Kind: Called, Began: now, Call: Call{ID: "1"}}
	for _, other := range []*Step{
		{Kind: Unfinished, Began: early, Call: step.Call}, {Kind: Unfinished, Began: now},
		{Began: now, Call: step.Call},
	} {
		if step.Supersedes(other) {
			t.Errorf("it supersedes %+v", other)
		}
	}
}

// play makes a call that runs lines of git, or writes NAME=TEXT or removes NAME, and returns its step.
func (d *desk) play(scope Scope, script string) *Step {
	d.Helper()
	d.last = nil
	d.open(scope)
	for line := range strings.SplitSeq(script, "; ") {
		if args, isGit := strings.CutPrefix(line, "git "); isGit {
			d.git(args)
		} else if name, text, writes := strings.Cut(line, "="); writes {
			d.write(name, text)
		} else {
			d.must(os.RemoveAll(d.at(name)))
		}
	}
	d.end(Ending{})
	if d.last == nil {
		return new(Step)
	}
	return d.last
}

func TestSurprisesAreWhatACallDidNotAnnounce(t *testing.T) {
	d := newDesk(t, "a", "same", "dir/b", "tree/c", ".git/hooks/old")
	d.play(d.whole(), "git init -q --template=; git add -A; git commit -qm 1; git switch -qc spike; a=2; git commit "+
		"-qam 2")
	unseen, refs := Expectation{Unseen: true}, Expectation{Refs: true}
	checkout, both := Expectation{Refs: true, Checkout: true}, Expectation{true, true, true}
	for _, c := range []struct {
		expect       Expectation
		script, want string
	}{
		{checkout, "git switch -q main; x=1", ""},
		{both, "git switch -q spike; same=2", "same"},
		{both, "git stash -q; x=2", ""},
		{refs, "git switch -q main", "a"},
		{unseen, "git tag v1; same=3; git add same", "same refs/tags/v1"},
		{refs, "git config a.b c; .git/hooks/new=1; .git/hooks/x.sample=1; .git/hooks/old", ".git/hooks/new"},
		{unseen, "git config a.b d", ".git/config"},
		{unseen, "dir; tree; tree=1; new/d=1; x; x/e=1", "dir/b new/d tree tree/c x x/e"},
		{unseen, "git status", ""},
		{unseen, ".git", ".git"},
	} {
		s := d.play(Scope{Folders: []string{d.project}, Expect: c.expect}, c.script).Surprises
		got := s.Repositories
		for _, change := range s.Files {
			got = append(got, change.Path)
		}
		for _, ref := range s.Refs {
			got = append(got, ref.Name)
		}
		if text := strings.ReplaceAll(strings.Join(got, " "), d.project+"/", ""); text != c.want {
			t.Errorf("%s: got %q, want %q", c.script, text, c.want)
		}
	}
}

func TestChangesToARepositoryAreToldInGitsWords(t *testing.T) {
	d := newDesk(t, "a", "b")
	d.play(d.whole(), "git init -q --template=; git add a; git commit -qm 1")
	named := Scope{Folders: []string{d.project}, Targets: []Target{{Path: d.at(".git"), Recursive: true}}}
	for _, c := range []struct{ script, want string }{
		{"git add b", "changed the index"},
		{"git update-index --index-version 4", ""},
		{"git branch topic", "made the branch topic"},
		{"git stash -q", "deleted b; changed the index; made a stash"},
		{"git stash drop -q", "dropped a stash"},
		{"git pack-refs --all", "changed git's own files"},
		{"git config a.b c", "changed .git/config"},
		{".git/refs/remotes/origin/x=1", "made origin/x"},
		{".git/modules/lib/HEAD=1; .git/modules/lib/logs/HEAD=1", "made HEAD of lib"},
		{".git/refs/heads/logs/x=1; .git/logs/refs/heads/logs/x=1", "made the branch logs/x"},
		{"git read-tree --empty", "changed the index"},
		{".git/index=damaged", "changed the index"},
		{"git read-tree --empty", "changed the index"},
		{"1=1; 2=2; 3=3; 4=4", "added 1, 2, 3; and 1 more"},
	} {
		step := d.play(named, c.script)
		if got := Sentence(Summarize(step.Changes, step.Refs), d.project, 3); got != c.want ||
			len(step.Surprises.Refs) > 0 {
			t.Errorf("%s: got %q, and the surprises %v", c.script, got, step.Surprises.Refs)
		}
	}
}

func TestWhatCountsAsALoss(t *testing.T) {
	large := strings.Repeat("word ", 20_000)
	for _, c := range []struct{ before, script, want string }{
		{"a=", "a", ""},
		{"a=one two", "a; a/b=1", "deleted a"},
		{"a.db-wal=one two", "a.db-wal=", ""},
		{".git/hooks/x=one two", ".git/hooks/x=", ""},
		{"a=\x00one two", "a=\x00six ten", ""},
		{"a=1 2 3", "a=4 5 6", "overwrote a"},
		{"a=один два", "a=два,один", ""},
		{"a=один два", "a=пять три", "overwrote a"},
		{"a=" + large, "a=" + strings.ToUpper(large), ""},
		{".git/modules/m/HEAD=1", ".git/modules/m/HEAD", ""},
	} {
		d := newDesk(t)
		name, text, _ := strings.Cut(c.before, "=")
		d.write(name, text)
		if got := Sentence(d.Losses(d.play(d.whole(), c.script)), d.project, 9); got != c.want {
			t.Errorf("%.40s: got %q", c.script, got)
		}
	}

	for _, maker := range []Step{{Call: Call{Session: "t"}}, {Kind: Restored, Call: Call{Session: "s"}}} {
		d := newDesk(t, "a")
		maker.Changes = []tree.Change{{Path: filepath.Join(d.project, "a"), After: version('1')}}
		d.must(d.Append(&maker))
		step := &Step{Call: Call{Session: "s"}}
		step.Surprises.Files = []tree.Change{{Path: d.at("a"), Before: version('1')}}
		if got := Sentence(d.Losses(step), d.project, 9); got != "deleted a" {
			t.Errorf("a file that %+v made: got %q", maker.Call, got)
		}
	}
}

func TestOnlyObjectsThatHaveGoneAreNotedAsPruned(t *testing.T) {
	d := newDesk(t, ".git/objects/ab/gone", ".git/objects/ab/changed", ".git/description")
	d.play(d.whole(), ".git/objects/ab/gone; .git/objects/ab/changed=1; .git/description")
	if steps, _ := d.Steps(time.Time{}); len(steps) != 2 || steps[0].Kind != Pruned || len(steps[0].Changes) != 1 {
		t.Errorf("got %+v", steps[0])
	}
}

func TestACallThatRanOnlyAMomentAfterALongPromptDoubtsOlderChanges(t *testing.T) {
	t.Parallel()
	for took, want := range map[time.Duration]string{0: "changed a", time.Millisecond: "changed a?"} {
		d := newDesk(t, "a")
		d.open(d.whole())
		time.Sleep(20 * time.Millisecond)
		d.write("a", "new")
		if took > 0 {
			time.Sleep(endSlack + 20*time.Millisecond)
		}
		d.end(Ending{Took: took})
		d.recorded(want)
	}
}
