//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A recording is one command that a real agent ran.
type recording struct {
	Command, Cwd string
	Root         string // the project's, if Cwd is below it
}

func readRecordings(paths []string) (all []recording, err error) {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		for decoder := json.NewDecoder(file); ; {
			var r recording
			if err := decoder.Decode(&r); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			all = append(all, r)
		}
	}
	if len(all) == 0 {
		return nil, errors.New("the files hold no commands")
	}
	return all, nil
}

var homePrefix = regexp.MustCompile(`^/(Users|home)/[^/]+`)

// moveInto returns the command and its directory as they would be in the scene.
func (r recording) moveInto(s *scene) (command, dir string) {
	root := strings.TrimRight(cmp.Or(r.Root, r.Cwd), "/")
	command = replacePath(r.Command, root, "\x00")
	command = strings.ReplaceAll(replacePath(command, homePrefix.FindString(root), s.Home), "\x00", s.Project)
	return command, filepath.Join(s.Project, filepath.Clean("/"+strings.TrimPrefix(r.Cwd, root)))
}

// replacePath replaces a path wherever it is not part of a longer name.
func replacePath(text, path, with string) string {
	if path == "" {
		return text
	}
	withNeighbours := regexp.MustCompile(`[\w.-]?` + regexp.QuoteMeta(path) + `[\w.-]?`)
	return withNeighbours.ReplaceAllStringFunc(text, func(match string) string {
		if match == path {
			return with
		}
		return match
	})
}

// trafficRuns is how often each command is timed. Its median counts, so that the
// tail shows slow commands and not a busy machine.
const trafficRuns = 3

// timeTraffic has the hook judge each command. None is ever run.
func (b *bench) timeTraffic(paths []string) error {
	recordings, err := readRecordings(paths)
	if err != nil {
		return err
	}
	empty, emptyErr := b.newSubject(scenario{name: yardstick, argv: []string{b.program("empty")}})
	guard, guardErr := b.newSubject(scenario{name: "traffic"})
	if err := errors.Join(emptyErr, guardErr); err != nil {
		return err
	}
	b.startSession()
	for range trafficRuns {
		for _, r := range recordings {
			command, dir := r.moveInto(guard.scene)
			if err := os.MkdirAll(dir, 0o755); err != nil {
				return err
			}
			for _, s := range []*subject{empty, guard} {
				run, err := s.start(shell(command), dir)
				if err != nil {
					return err
				}
				s.keep(run)
			}
		}
	}

	wall, cpu := medians(guard.wall, len(recordings)), medians(guard.cpu, len(recordings))
	table := newTable(fmt.Sprintf("%d commands\twall\tx empty\tCPU\tx empty", len(recordings)))
	fmt.Fprintf(table, "%s\t%s\t%s\n",
		yardstick, against(empty.wall, empty.wall, 0.5), against(empty.cpu, empty.cpu, 0.5))
	for _, row := range []struct {
		name string
		q    float64
	}{{"median", 0.5}, {"99th percentile", 0.99}, {"slowest", 1}} {
		fmt.Fprintf(table, "%s\t%s\t%s\n", row.name, against(wall, empty.wall, row.q), against(cpu, empty.cpu, row.q))
	}
	fmt.Fprintf(table, "\nThe slowest was %.200q\n", recordings[slices.Index(cpu, slices.Max(cpu))].Command)
	return table.Flush()
}

// medians returns the median of each of n things that were timed in turn.
func medians(times []time.Duration, n int) []time.Duration {
	each := make([]time.Duration, n)
	for i := range each {
		var own []time.Duration
		for j := i; j < len(times); j += n {
			own = append(own, times[j])
		}
		slices.Sort(own)
		each[i] = own[len(own)/2]
	}
	return each
}
