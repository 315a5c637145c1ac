package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A suite is the instrumented tests, with what each of them reaches.
type suite struct {
	dir    string
	prefix []string
	tests  []*test // the quickest first
}

type test struct {
	program, dir, name string

	took     time.Duration
	outcomes map[string]bool // of conditions, as "NUMBER true" and "NUMBER false"
}

// build compiles the packages' tests, and runs each once with nothing broken.
func (s *suite) build(overlay string, patterns []string) error {
	dirs, err := goList("{{if or .TestGoFiles .XTestGoFiles}}{{.Dir}}{{end}}", patterns)
	if err != nil {
		return err
	}
	for i, dir := range dirs {
		program := filepath.Join(s.dir, strconv.Itoa(i)+".test")
		build := exec.Command("go", "test", "-c", "-vet=off", "-overlay", overlay, "-o", program, dir)
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, out)
		}
		names, err := exec.Command(program, "-test.list", "^(Test|Fuzz|Example)").Output()
		if err != nil {
			return err
		}
		for name := range strings.FieldsSeq(string(names)) {
			if err := s.add(&test{program: program, dir: dir, name: name}); err != nil {
				return err
			}
		}
	}
	slices.SortFunc(s.tests, func(a, b *test) int { return cmp.Compare(a.took, b.took) })
	return nil
}

func (s *suite) add(t *test) error {
	log := filepath.Join(s.dir, "outcomes")
	defer os.Remove(log)
	start := time.Now()
	if out, err := s.run(t, 10*time.Minute, "MUTANT_LOG="+log); err != nil {
		return fmt.Errorf("%s fails with nothing broken: %w\n%s", t.name, err, out)
	}
	t.took, t.outcomes = time.Since(start), make(map[string]bool)
	lines, _ := os.ReadFile(log) // a test may reach no condition
	for line := range strings.SplitSeq(string(lines), "\n") {
		t.outcomes[line] = true
	}
	s.tests = append(s.tests, t)
	return nil
}

// notices reports whether any test fails, or hangs, under a mutant.
func (s *suite) notices(m mutant) bool {
	return slices.ContainsFunc(s.tests, func(t *test) bool {
		changes := func(from string) bool { return m.becomes != from && t.outcomes[fmt.Sprint(m.condition, " ", from)] }
		if !changes("true") && !changes("false") {
			return false
		}
		_, err := s.run(t, 10*t.took+5*time.Second, fmt.Sprint("MUTANT=", m.condition, " ", m.becomes))
		return err != nil
	})
}

func (s *suite) run(t *test, limit time.Duration, variable string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	argv := slices.Concat(s.prefix, []string{t.program, "-test.failfast", "-test.run", "^" + t.name + "$"})
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = t.dir, time.Second
	cmd.Env = append(os.Environ(), variable, "HOME="+s.dir, "TMPDIR="+s.dir)
	return cmd.CombinedOutput()
}
