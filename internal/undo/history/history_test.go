package history

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/tree"
)

func TestADiffSaysWhatLinesCannotAndShowsNoSecret(t *testing.T) {
	home := filepath.FromSlash("/home/dev")
	d := Differ{Blobs: &blob.Store{Dir: t.TempDir(), Room: 1 << 30}, Home: home, Project: filepath.Join(home, "app")}
	state := func(kind tree.Kind, perm uint16, text string) tree.State {
		ref, _ := d.Blobs.Put(t.Context(), strings.NewReader(text), make([]byte, blob.ChunkSize))
		return tree.State{Kind: kind, Perm: perm, Content: ref}
	}
	file := func(text string) tree.State { return state(tree.File, 0o644, text) }
	token := func(end string) string { return "key: ghp_" + "R7vKq2LmZ9xWc4TbN8dYh3JfS6gPa1UeO5i" + end + "\n" }
	for _, c := range []struct {
		name          string
		before, after tree.State
		want          string
	}{
		{"a", tree.State{}, file("x\n"), "new file|--- /dev/null|+++ b/a|@@ -0,0 +1,1 @@|+x|"},
		{"a", file("x\n"), tree.State{Kind: tree.Dir}, "deleted file|--- a/a|+++ /dev/null|@@ -1,1 +0,0 @@|-x|"},
		{"a", file("x"), state(tree.File, 0o755, "x"), "mode changed from 0644 to 0755|"},
		{"a", file("x\n"), state(tree.Symlink, 0o777, "y"),
			"was a file, and is a symbolic link|--- a/a|+++ b/a|@@ -1,1 +1,1 @@|-x|+y|"},
		{"a", file("\x00"), file("xy"), "binary; 1 bytes before and 2 after|"},
		{"a", file("x"), tree.State{Kind: tree.File, Perm: 0o644, Unsaved: tree.TooLarge},
			"not saved, because it is too large; 1 bytes before and 0 after|"},
		{"a", file(token("A")), file(token("B")), "only a secret changed|"},
		{".env", file("export A=1\n\n"), file("aB3x=\n\n"),
			"--- a/.env|+++ b/.env|@@ -1,2 +1,2 @@|-export A=[hidden]|+[hidden]| |"},
		{".env", file(""), file(strings.Repeat("A", 65) + "=1\n"), "--- a/.env|+++ b/.env|@@ -0,0 +1,1 @@|+[hidden]|"},
		{".env.example", file(""), file("A=1\n"), "--- a/.env.example|+++ b/.env.example|@@ -0,0 +1,1 @@|+A=1|"},
	} {
		f := d.Diff(tree.Change{Path: filepath.Join(d.Project, c.name), Before: c.before, After: c.after})
		if got := strings.ReplaceAll(strings.Join(append(f.Header()[1:], f.Hunks), "|"), "\n", "|"); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
	if f := d.Diff(tree.Change{Path: filepath.Join(home, ".aws", "credentials"),
		After: file("key = old\n")}); strings.Contains(f.Hunks, "old") {
		t.Errorf("got %s", f.Hunks)
	}
}

func TestEntriesBelongToTheProjectThatTheyTouch(t *testing.T) {
	entry := func(project, path string) Entry {
		changes := []tree.Change{{Path: filepath.FromSlash(path)}}
		return Entry{Step: &undo.Step{Call: undo.Call{Project: filepath.FromSlash(project), ID: path[len(path)-1:]},
			Changes: changes}}
	}
	h := History{entry("/w/app", "/w/app/1"), entry("/w/app", "/w/lib/2"), entry("/w/app2", "/w/app2/3")}
	for project, want := range map[string]string{
		"/w/app": "12", "/w/lib": "2", "/w/app/src": "1", "/w": "123", "/x": "",
	} {
		var ids []string
		for _, e := range h.In(filepath.FromSlash(project)) {
			ids = append(ids, e.ID)
		}
		if got := strings.Join(ids, ""); got != want {
			t.Errorf("in %s: got %q, want %q", project, got, want)
		}
	}
}

func TestRefsAddUp(t *testing.T) {
	h := History{
		{Step: &undo.Step{Refs: []undo.RefChange{{Name: "refs/heads/a", Old: "1", New: "2"},
			{Name: undo.Stash, New: "5"}}}},
		{Step: &undo.Step{Refs: []undo.RefChange{{Name: "refs/heads/a", Old: "2"}, {Name: undo.Stash, Old: "5"},
			{Name: undo.Stash, Old: "4"}}}},
	}
	if got := undo.Sentence(undo.Summarize(h.Net()), "", 9); got != "deleted the branch a; dropped a stash" {
		t.Errorf("got %q", got)
	}
}

func TestAReportShowsFilesThatPeopleEditAndNamesTheRest(t *testing.T) {
	file, dir := tree.State{Kind: tree.File}, tree.State{Kind: tree.Dir}
	var changes []tree.Change
	add := func(name string, before, after tree.State) {
		changes = append(changes, tree.Change{Path: filepath.FromSlash("/p/" + name), Before: before, After: after})
	}
	for _, name := range []string{".git/config", ".git/hooks/a.sample", ".git/index", "a.sample"} {
		add(name, file, tree.State{})
	}
	add("empty", tree.State{}, dir)
	add("full", tree.State{}, dir)
	add("full/b", tree.State{}, file)
	add("private", dir, tree.State{Kind: tree.Dir, Perm: 0o700})
	add("z", file, dir)
	d := Differ{Project: filepath.FromSlash("/p")}
	r := d.Report(changes, []undo.RefChange{{Name: "refs/tags/v1", New: "1"}}, 4)
	var shown []string
	for _, f := range r.Files {
		shown = append(shown, f.Path+": "+strings.Join(f.Notes, ", "))
	}
	const want = ".git/config: deleted file|a.sample: deleted file|full/b: new file|private: mode changed from 0000 " +
		"to 0700"
	if got := strings.Join(shown, "|"); got != want || r.More != 1 {
		t.Errorf("got %s, and %d more", got, r.More)
	}
	got := filepath.ToSlash(undo.Sentence(r.Other, d.Project, 9))
	if got != "deleted .git/hooks/a.sample; changed the index; added empty; made the tag v1" {
		t.Errorf("got %s", got)
	}
}

func TestADiffOfSecretsOrOfWhatCannotBeRead(t *testing.T) {
	d := Differ{Blobs: &blob.Store{Dir: t.TempDir(), Room: 1 << 30}, Home: filepath.FromSlash("/home/dev")}
	file := func(text string) tree.State {
		ref, _ := d.Blobs.Put(t.Context(), strings.NewReader(text), make([]byte, blob.ChunkSize))
		return tree.State{Kind: tree.File, Content: ref}
	}
	for _, c := range []struct {
		path  string
		after tree.State
		want  string
	}{
		{"/p/a", tree.State{Kind: tree.File, Content: blob.Ref{Size: maxCompared + 1}}, "too large to compare"},
		{"/p/a", tree.State{Kind: tree.File, Content: blob.Ref{Size: 1}}, "missing or damaged"},
		{"/p/.env", file("abcd==\nword\ndb.pass=1"), "\n+[hidden]\n+[hidden]\n+db.pass=[hidden]\n\\ No newline"},
		{"/p/.env", file("aB3d=x\n"), "+[hidden]"},
		{"/p/secrets.yml", file("a: 1\n"), "+[hidden]"},
		{"/p/.npmrc", file("a\n"), "+[hidden]"},
		{"/home/dev/.kube/config", file("a\n"), "+[hidden]"},
		{"/home/dev/.config/gh/hosts.yml", file("a\n"), "+[hidden]"},
		{"/home/dev/.ssh/work", file("a\n"), "+[hidden]"},
	} {
		f := d.Diff(tree.Change{Path: filepath.FromSlash(c.path), After: c.after})
		if got := strings.Join(f.Notes, "") + f.Hunks; !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q", c.path, got)
		}
	}
}

func TestEntriesAreGroupedByCallTurnAndSession(t *testing.T) {
	store, start := &undo.Store{State: t.TempDir()}, time.Now().Round(0)
	add := func(kind undo.StepKind, session, id string, began int, name string) *undo.Step {
		step := &undo.Step{Kind: kind, Began: start.Add(time.Duration(began))}
		step.Call = undo.Call{Session: session, ID: id, Summary: name}
		if err := store.Append(step); err != nil {
			t.Fatal(err)
		}
		return step
	}
	add(undo.Called, "s", "0", 0, "a")
	add(undo.Prompted, "s", "", 0, "-")
	add(undo.Unfinished, "s", "1", 1, "-")
	add(undo.Called, "s", "1", 1, "b")
	add(undo.Prompted, "t", "", 0, "-")
	add(undo.Called, "t", "1", 1, "c")
	add(undo.Lingered, "s", "1", 1, "d")
	add(undo.Unfinished, "s", "1", 2, "e")
	add(undo.Called, "s", "2", 1, "f")
	add(undo.Restored, "s", "1", 1, "g")
	add(undo.Pruned, "s", "1", 1, "-")
	h, err := Load(store, time.Time{})
	names := func(h History) (all string) {
		for _, e := range h {
			all += e.Summary
		}
		return all
	}
	if err != nil || names(h) != "abcdefg" {
		t.Fatalf("got %s, %v", names(h), err)
	}
	for _, c := range []struct {
		anchor int
		span   Span
		want   string
	}{{1, Call, "bd"}, {1, Turn, "bdef"}, {1, Session, "abdef"}, {0, Turn, "a"}, {6, Session, "g"}} {
		if got := names(h.Around(h[c.anchor], c.span)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}

	// A call is undone, and then that undo is undone in its turn.
	undone := h[0].Step
	for _, want := range []bool{true, false} {
		restore := add(undo.Restored, "", "", 0, "")
		done := &undo.Step{Kind: undo.Completed, Began: restore.Ended, Undid: []time.Time{undone.Ended}}
		if err := store.Append(done); err != nil {
			t.Fatal(err)
		}
		if h, _ = Load(store, time.Time{}); h[0].Undone != want || h[1].Undone {
			t.Errorf("the first call is undone: %v", h[0].Undone)
		}
		undone = restore
	}
}

func TestRefsOfOneNameInTwoRepositoriesStayApart(t *testing.T) {
	refs := []undo.RefChange{{GitDir: "a", Name: "x", Old: "1"}, {GitDir: "b", Name: "x", New: "1"},
		{GitDir: "b", Name: "y", New: "1"}}
	if _, net := (History{{Step: &undo.Step{Refs: refs}}}).Net(); len(net) != len(refs) {
		t.Errorf("got %v", net)
	}
}
