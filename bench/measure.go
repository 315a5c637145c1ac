//go:build unix

package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"text/tabwriter"
	"time"

	"example.com/pawl/internal/client/claude"
	"example.com/pawl/internal/client/clienttest"
)

const warmUps = 5

// A subject is a scenario that is ready to run, and its timings.
type subject struct {
	scenario
	scene     *scene
	calls     int
	wall, cpu []time.Duration
	faults    []int64
}

func (b *bench) newSubject(s scenario) (*subject, error) {
	s.agent = cmp.Or(s.agent, claude.Name)
	if s.argv == nil {
		s.argv = []string{b.program("pawl-hook"), s.agent}
	}
	var err error
	if s.argv[0], err = exec.LookPath(s.argv[0]); err != nil {
		return nil, fmt.Errorf("%s: %w; leave it out with -only", s.name, err)
	}
	scene, err := b.newScene(s.policy)
	if err == nil && s.prepare != nil {
		err = s.prepare(scene)
	}
	return &subject{scenario: s, scene: scene}, err
}

// A sample is one run of a process.
type sample struct {
	wall, cpu time.Duration
	faults    int64 // minor page faults, which the machine's load hardly changes
	stdout    []byte
	stopped   bool
}

// start runs the subject once, on a call made in dir. Its streams are files, so
// that nothing in this process runs while the clock does.
func (s *subject) start(c call, dir string, wrapper ...string) (sample, error) {
	s.calls++
	event := clienttest.Call{
		Tool: c.tool, Input: c.input, Result: c.result, Project: s.scene.Project, Dir: dir, ID: strconv.Itoa(s.calls),
	}
	in, out := filepath.Join(s.scene.Home, "stdin"), filepath.Join(s.scene.Home, "stdout")
	if err := os.WriteFile(in, event.Payload(s.agent), 0o600); err != nil {
		return sample{}, err
	}
	errOut := filepath.Join(s.scene.Home, "stderr")
	stdin, inErr := os.Open(in)
	stdout, outErr := os.Create(out)
	stderr, errErr := os.Create(errOut)
	streams := []*os.File{stdin, stdout, stderr}
	for _, file := range streams {
		defer file.Close()
	}
	if err := errors.Join(inErr, outErr, errErr); err != nil {
		return sample{}, err
	}
	argv := slices.Concat(wrapper, s.argv)
	attr := &os.ProcAttr{Dir: dir, Env: slices.Concat(s.scene.env, event.Env(s.agent)), Files: streams}

	began := time.Now()
	process, err := os.StartProcess(argv[0], argv, attr)
	if err != nil {
		return sample{}, err
	}
	state, err := process.Wait()
	wall := time.Since(began)
	if err != nil {
		return sample{}, err
	}

	command, _ := c.input["command"].(string)
	s.scene.endCall(event.ID, command)

	if status := state.ExitCode(); status != 0 && status != 2 {
		said, _ := os.ReadFile(errOut)
		return sample{}, fmt.Errorf("%s: %v: %s", s.name, state, said)
	}
	printed, err := os.ReadFile(out)
	return sample{
		wall: wall, cpu: state.UserTime() + state.SystemTime(),
		faults: int64(state.SysUsage().(*syscall.Rusage).Minflt), //nolint:unconvert // it is an int32 on some systems
		stdout: printed, stopped: clienttest.Stops(s.agent, state.ExitCode(), printed),
	}, err
}

func (s *subject) keep(run sample) {
	s.wall = append(s.wall, run.wall)
	s.cpu = append(s.cpu, run.cpu)
	s.faults = append(s.faults, run.faults)
}

// peak returns the most memory that any of a few runs had resident, in MB.
func (b *bench) peak(s *subject) (most float64, err error) {
	for range warmUps {
		run, err := s.start(s.call, s.scene.Project, b.program("peak"))
		if err != nil {
			return 0, err
		}
		bytes, err := strconv.ParseFloat(string(run.stdout), 64)
		if err != nil {
			return 0, err
		}
		most = max(most, bytes/1e6)
	}
	return most, nil
}

func (b *bench) timeScenarios(scenarios []scenario, runs int) error {
	subjects := make([]*subject, len(scenarios))
	for i, s := range scenarios {
		var err error
		if subjects[i], err = b.newSubject(s); err != nil {
			return err
		}
	}
	b.startSession()
	for round := -warmUps; round < runs; round++ {
		for _, i := range rand.Perm(len(subjects)) {
			s := subjects[i]
			if s.slow && round > 0 && round%10 != 0 {
				continue
			}
			run, err := s.start(s.call, s.scene.Project)
			if err != nil {
				return err
			}
			// A guard that fails quickly must not pass for a fast one.
			if run.stopped != s.stopped {
				return fmt.Errorf("%s: stopped is %t, want %t: %s", s.name, run.stopped, s.stopped, run.stdout)
			}
			if round >= 0 {
				s.keep(run)
			}
		}
	}
	return b.report(subjects)
}

func (b *bench) report(subjects []*subject) error {
	table := newTable("scenario\twall\tx empty\tCPU\tx empty\tpage faults\tpeak MB\t")
	empty := subjects[0]
	for _, s := range subjects {
		peak, err := b.peak(s)
		if err != nil {
			return err
		}
		wall, cpu := against(s.wall, empty.wall, 0.5), against(s.cpu, empty.cpu, 0.5)
		faults := slices.Sorted(slices.Values(s.faults))[len(s.faults)/2]
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%.1f\t", s.name, wall, cpu, faults, peak)
		if i := slices.IndexFunc(subjects, func(other *subject) bool { return other.name == s.versus }); i >= 0 {
			fmt.Fprintf(table, "%+.0f%% on %s", 100*(quantile(s.wall, 0.5)/quantile(subjects[i].wall, 0.5)-1), s.versus)
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}

func newTable(header string) *tabwriter.Writer {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, header)
	return table
}

// against returns two cells: a quantile, and its ratio to the yardstick's median.
func against(times, yardstick []time.Duration, q float64) string {
	return fmt.Sprintf("%.2f ms\t%.2f", quantile(times, q), quantile(times, q)/quantile(yardstick, 0.5))
}

// quantile is in milliseconds.
func quantile(times []time.Duration, q float64) float64 {
	sorted := slices.Sorted(slices.Values(times))
	return sorted[int(q*float64(len(sorted)-1))].Seconds() * 1000
}
