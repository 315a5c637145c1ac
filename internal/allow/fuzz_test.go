package allow

import (
	"os"
	"testing"
	"time"
)

// A file of grants that cannot be read is left as it is.
func FuzzStore(f *testing.F) {
	f.Add(`{"version":1,"last":2,"grants":[{"number":2,"scope":"once","given":"2027-01-01T00:00:00Z",` +
		`"stops":[{"rule":"a"}],"use":{"time":"2027-01-01T00:00:00Z","call_id":"1","routes":["user"]}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		s, now := Open(t.TempDir()), time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
		if err := os.WriteFile(s.path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		grants, err := s.Grants()
		for _, g := range grants {
			g.Serves(Call{Now: now})
		}
		if err == nil {
			return
		}
		_, err = s.Add(t.Context(), Grant{Scope: Always, Given: now})
		if left, _ := os.ReadFile(s.path); err == nil || string(left) != text {
			t.Errorf("a damaged file became %s", left)
		}
	})
}
