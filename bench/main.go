//go:build unix

// Bench times the hook as agents meet it: a whole process for each call.
//
//	go run ./bench [-only REGEXP] [-runs N] [-traffic FILE...]
//
// Scenarios take turns in a shuffled order, so that a change in the machine's
// load falls on all alike, and each is reported as a ratio to an empty Go
// program. The peers need bash, jq and awk, and cc-safety-net under PAWL_TOOLS
// or on the PATH.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"example.com/pawl/internal/shortlived/preload"
)

func main() {
	only := flag.String("only", "", "run only the scenarios that match `REGEXP`")
	runs := flag.Int("runs", 300, "time each scenario `N` times, and slow peers a tenth as often")
	traffic := flag.Bool("traffic", false, `time the commands in the files given: JSON Lines of {"command", "cwd"}`)
	keep := flag.Bool("keep", false, "keep the programs and scenes, for profiling")
	flag.Parse()
	if err := run(*only, *runs, *traffic, *keep); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(only string, runs int, traffic, keep bool) error {
	filter, err := regexp.Compile(only)
	switch {
	case err != nil:
		return err
	case runs < 1:
		return errors.New("-runs must be at least 1")
	case traffic != (flag.NArg() > 0):
		return errors.New("-traffic and files go together, after the other flags")
	}
	b, err := newBench()
	if err != nil {
		return err
	}
	if keep {
		defer fmt.Println("kept in", b.dir)
	} else {
		defer os.RemoveAll(b.dir)
	}
	if err := b.build(); err != nil {
		return err
	}
	fmt.Printf("%s %s/%s, %d CPUs\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if traffic {
		return b.timeTraffic(flag.Args())
	}

	chosen := slices.DeleteFunc(b.scenarios(), func(s scenario) bool {
		return s.name != yardstick && !filter.MatchString(s.name)
	})
	proxies := slices.DeleteFunc(proxyScenarios(), func(s proxyScenario) bool { return !filter.MatchString(s.name) })
	if len(chosen) == 1 && len(proxies) == 0 && !filter.MatchString(yardstick) {
		return fmt.Errorf("no scenario matches %q", only)
	}
	return errors.Join(b.timeScenarios(chosen, runs), b.timeProxies(proxies, 5*runs))
}

// A bench is the directory of one run's programs and scenes. It is not under
// the temporary directory, about which the guard is lenient.
type bench struct{ dir string }

func newBench() (*bench, error) {
	cache, err := os.UserCacheDir()
	if err == nil {
		err = os.MkdirAll(cache, 0o700)
	}
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(cache, "pawl-bench-")
	return &bench{dir}, err
}

func (b *bench) program(name string) string { return filepath.Join(b.dir, "bin", name) }

// build uses no flags, as a plain `go install` would.
func (b *bench) build() error {
	const module = "example.com/pawl/"
	cmd := exec.Command("go", "build", "-o", b.program("")+"/",
		module+"cmd/...", module+"bench/empty", module+"bench/peak", module+"internal/scripted/billing")
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	return b.copyInSmallPages("pawl-hook", notPreloaded)
}

// notPreloaded names a copy of the hook that lies in the page cache as it would on
// a system that cannot preload it.
const notPreloaded = "pawl-hook-not-preloaded"

func (b *bench) copyInSmallPages(from, to string) error {
	program, err := os.ReadFile(b.program(from))
	if err != nil {
		return err
	}
	file, err := os.OpenFile(b.program(to), os.O_WRONLY|os.O_CREATE, 0o755)
	if err != nil {
		return err
	}
	for page := range slices.Chunk(program, os.Getpagesize()) {
		if _, err := file.Write(page); err != nil {
			return errors.Join(err, file.Close())
		}
	}
	return file.Close()
}

// startSession does for the hook what the start of an agent's session does.
func (b *bench) startSession() {
	if err := preload.Program(b.program("pawl-hook")); err != nil {
		fmt.Printf("This system cannot preload the hook: %v\n\n", err)
	}
}
