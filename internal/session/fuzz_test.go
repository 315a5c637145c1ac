package session

import (
	"slices"
	"testing"
)

// Whatever lines a journal already has, those that are added to it count.
func FuzzJournals(f *testing.F) {
	f.Add("deny 1\nalarm\n+\t/a\n\"1\"\t\"/p\"\nran 1 2 \"\"\nend", "call", "/p/a")
	f.Fuzz(func(t *testing.T, old, id, folder string) {
		if id == "" || len(old)+len(id)+len(folder) > 4<<10 {
			return
		}
		s := Session{ID: "s", State: t.TempDir()}
		calls := s.Calls("user")
		for _, j := range []journal{s.Denials().journal, s.policies(), calls.journal, s.Created().journal} {
			j.append(old + "\n")
		}
		s.Denials().Note(id, true)
		s.Denials().RaiseAlarm()
		s.NotePolicyFolders(id, []string{folder})
		s.Created().Confirm(id)
		s.Created().Has(folder)
		announced := calls.Announce("tool", id, "now")
		calls.Admit("tool", id, announced, folder)
		finished, context := calls.Finish("tool", id)
		if !s.Denials().Has(id) || !s.Denials().Alarmed() || !slices.Contains(s.PolicyFoldersOf(id), folder) {
			t.Error("a line was lost")
		}
		if finished != announced || context != folder {
			t.Errorf("the result belongs to %s, with %q", finished, context)
		}
	})
}
