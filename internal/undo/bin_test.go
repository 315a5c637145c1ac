//go:build unix

package undo

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestWhatIsInTheBinCountsAsDeleted(t *testing.T) {
	d := newDesk(t, "a", "../.notes/deep/today", "../.tool/settings", "../.tool/same", "../.named")
	scope := d.whole()
	scope.Bin, scope.Targets = filepath.Join(d.State, "bin"), []Target{{Path: d.at("../.named")}}
	d.open(scope)
	for _, name := range []string{"a", "../.notes/deep/today", "../.tool/settings", "../.tool/same", "../.named"} {
		d.must(os.MkdirAll(filepath.Dir(scope.Bin+d.at(name)), 0o700))
		d.must(os.Rename(d.at(name), scope.Bin+d.at(name)))
	}
	d.must(os.RemoveAll(d.at("../.notes")))
	d.write("../.tool/settings", "defaults")
	d.write("../.tool/same", "the text of ../.tool/same")
	d.write("a", "new")
	d.write("../.named", "new")
	for _, name := range []string{"a", "../.named"} { // what was saved before the call counts, and not the bin
		d.must(os.WriteFile(scope.Bin+d.at(name), []byte("later"), 0o644))
	}
	d.end(Ending{})

	want := map[string][2]string{
		"a":                    {"the text of a", "new"},
		"../.named":            {"the text of ../.named", "new"},
		"../.notes":            {},
		"../.notes/deep":       {},
		"../.notes/deep/today": {"the text of ../.notes/deep/today", ""},
		"../.tool/settings":    {"the text of ../.tool/settings", "defaults"},
	}
	for _, c := range d.last.Changes {
		name, _ := filepath.Rel(d.project, c.Path)
		got := [2]string{string(Content(c.Before, d.Blobs())), string(Content(c.After, d.Blobs()))}
		if texts, ok := want[name]; !ok || got != texts {
			t.Errorf("%s went from %q to %q", name, got[0], got[1])
		}
	}
	if len(d.last.Changes) != len(want) {
		t.Errorf("got %+v", d.last.Changes)
	}
	var surprises []string
	for _, c := range d.last.Surprises.Files {
		surprises = append(surprises, filepath.Base(c.Path))
	}
	if slices.Sort(surprises); !slices.Equal(surprises, []string{"a", "today"}) {
		t.Errorf("the surprises are %q; a file that its tool has made anew is none", surprises)
	}
	if _, err := os.Lstat(scope.Bin); err == nil {
		t.Error("the bin is left")
	}
}
