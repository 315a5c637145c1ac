package keeper

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence"
)

// BenchmarkWalls is what every command waits for, in a home of 40 hidden folders.
func BenchmarkWalls(b *testing.B) {
	cache, _ := os.UserCacheDir()
	home, err := os.MkdirTemp(cache, "pawl-fence-") //nolint:usetesting // a home in the temporary folder costs more
	if err != nil {
		b.Fatal(err)
	}
	defer os.RemoveAll(home)
	files := []string{"app/.git/hooks/a", ".ssh/id_rsa", ".config/gh/hosts.yml", ".bashrc", "Documents/a"}
	for i := range 40 {
		files = append(files, ".tool"+strconv.Itoa(i)+"/state")
	}
	for _, name := range files {
		if err := fence.WriteFile(filepath.Join(home, name), nil); err != nil {
			b.Fatal(err)
		}
	}
	job := &fence.Job{Grant: fence.Grant{Project: home + "/app"}, Home: home, State: home + "/.local/state/pawl"}
	b.ReportAllocs()
	for b.Loop() {
		plan, err := fence.NewPlan(job)
		if err != nil {
			b.Fatal(err)
		}
		w, err := buildWalls(plan, false)
		if err != nil {
			b.Skip(err)
		}
		unix.Close(w.rules.fd)
	}
}
