package session

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/pawl/internal/effect"
)

func TestTheLatestMarkOnAPathOrAboveItDecides(t *testing.T) {
	s := Session{ID: "s", State: t.TempDir()}
	path := func(name string) string { return filepath.Join(s.State, name) }
	for _, line := range []string{"+ a/kept", "+ b/moved", "- b", "+ b/again", "+ c", "- c", "call-1 pending",
		"- a/k"} {
		mark, name, _ := strings.Cut(line, " ")
		s.Created().journal.append(mark + "\t" + path(name) + "\n")
	}
	for name, want := range map[string]bool{
		"a/kept": true, "b/again": true, "b/moved": false, "c": false, "pending": false, "a": false, "never": false,
	} {
		if got := s.Created().Has(path(name)); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestALongSessionStillKnowsItsFiles(t *testing.T) {
	s := Session{ID: "s", State: t.TempDir()}
	var lines strings.Builder
	for i := range 200_000 {
		fmt.Fprintf(&lines, "+\t/app/kept%d\n-\t/app/removed%d\n", i, i)
	}
	s.Created().journal.append(lines.String())
	if !s.Created().Has("/app/kept7") {
		t.Error("the file is not known")
	}
}

func TestAResultConfirmsOnlyItsOwnFiles(t *testing.T) {
	s := Session{ID: "s", State: t.TempDir()}
	path := func(name string) string { return filepath.Join(s.State, name) }
	create := func(call, name string) {
		s.Created().Expect(call, []effect.Effect{{Kind: effect.Writes, Creates: true,
			File: effect.File{Path: path(name)}}})
	}
	create("1", "made")
	create("1", "never-made")
	create("1", "theirs\r")
	for i := range 5000 { // far more than one buffer holds
		create("11", fmt.Sprint("other", i))
	}
	for _, name := range []string{"made", "theirs", "other7"} {
		if err := os.WriteFile(path(name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s.Created().Confirm("1")
	for name, want := range map[string]bool{"made": true, "never-made": false, "theirs": false, "other7": false} {
		if got := s.Created().Has(path(name)); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestSweepRemovesOnlyIdleJournals(t *testing.T) {
	s := Session{ID: "s", State: t.TempDir(), Now: time.Now()}
	journals := []journal{s.Created().journal, s.Calls("").journal}
	for _, j := range journals {
		j.append("line\n")
	}
	for _, idle := range []time.Duration{journalLife - time.Hour, journalLife + time.Hour} {
		s.Now = time.Now().Add(idle)
		s.Sweep()
		for _, j := range journals {
			if _, err := os.Stat(string(j)); (err == nil) != (idle < journalLife) {
				t.Errorf("after %s: %v", idle, err)
			}
		}
	}
}
