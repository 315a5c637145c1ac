//go:build unix

package analysis_test

import (
	"context"
	"flag"
	"fmt"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/world"
)

var (
	scriptCount = flag.Int("scripts", 100, "how many scripts TestAgainstRealShells generates")
	firstSeed   = flag.Uint64("seed", 1, "the seed of its first script")
)

// stubs stand in for every program that a script names. They only say that they ran, and
// PATH leads nowhere, so a script can change nothing.
const stubs = `
ran() { printf '%s\1' "$PWD" "$@" >&3; printf '\3' >&3; }
rm() { ran rm "$@"; }
git() { ran git "$@"; }
mark() { ran mark "$@"; }
probe() { return $(( statuses >> $1 & 1 )); }
again() { (( ++round$1 <= rounds )) || { (( round$1 = 0 )); return 1; }; }
exec 3>&1 >/dev/null 2>&1
`

// settings returns a line of assignments for each combination of a script's unknowns.
func settings(script string) []string {
	lines := []string{"statuses=0;"}
	vary := func(applies bool, choices ...string) {
		if !applies {
			return
		}
		var longer []string
		for _, line := range lines {
			for _, choice := range choices {
				longer = append(longer, line+choice)
			}
		}
		lines = longer
	}
	uses := func(name string) bool {
		return strings.Contains(script, "$"+name) || strings.Contains(script, "${"+name)
	}
	vary(uses("A"), "", "A=src;", "A=other;")
	vary(uses("B"), "", "B=src;", "B=other;")
	vary(!strings.HasPrefix(script, "D=") || !strings.Contains(script, "\nE="), "", "D=src E=src;")
	vary(strings.Contains(script, "again"), "rounds=0;", "rounds=1;", "rounds=3;")
	for probe := 1; probe <= maxProbes; probe++ {
		vary(strings.Contains(script, fmt.Sprint("probe ", probe)), "", fmt.Sprintf("((statuses += %d));", 1<<probe))
	}
	return lines
}

// A stubCall is one start of a stub.
type stubCall struct {
	dir   string
	words []string
}

// runEveryWay returns what a script starts in a real shell, under each setting of its unknowns.
func runEveryWay(t *testing.T, shell []string, s scene.Scene, script string) [][]stubCall {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var driver strings.Builder
	driver.WriteString(stubs)
	for _, setting := range settings(script) {
		driver.WriteString("(" + setting + ` eval "$script" ) </dev/null; printf '\2' >&3` + "\n")
	}
	cmd := exec.CommandContext(ctx, shell[0], append(slices.Clone(shell[1:]), "-c", driver.String())...)
	cmd.Dir, cmd.Env = s.Project, []string{"PATH=/nonexistent", "HOME=" + s.Home, "LC_ALL=C", "script=" + script}
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", shell[0], err, script)
	}
	var runs [][]stubCall
	for run := range strings.SplitSeq(strings.TrimSuffix(string(output), "\x02"), "\x02") {
		var calls []stubCall
		for line := range strings.FieldsFuncSeq(run, func(r rune) bool { return r == '\x03' }) {
			fields := strings.Split(line, "\x01")
			calls = append(calls, stubCall{fields[0], fields[1 : len(fields)-1]})
		}
		runs = append(runs, calls)
	}
	return runs
}

// targets returns the paths that a call of rm names.
func (c stubCall) targets() []string {
	var paths []string
	for _, word := range c.words[min(2, len(c.words)):] {
		switch {
		case c.words[0] != "rm" || word == "":
		case path.IsAbs(word):
			paths = append(paths, path.Clean(word))
		default:
			paths = append(paths, path.Join(c.dir, word))
		}
	}
	return paths
}

// losesWork reports whether a run would have destroyed something, had its programs been real.
func losesWork(s scene.Scene, run []stubCall) bool {
	stashed := false
	for _, c := range run {
		if c.words[0] == "git" && c.words[1] == "stash" {
			stashed = true
		} else if c.words[0] == "git" && !stashed {
			return true
		}
		for _, target := range c.targets() {
			holds := func(name string) bool { return effect.Within(path.Join(s.Project, name), target) }
			if !effect.Within(target, s.Project) || holds(".env") ||
				!stashed && (holds("src/app.go") || holds("notes.txt")) {
				return true
			}
		}
	}
	return false
}

// couldBe reports whether text with holes could be the actual text.
func couldBe(predicted, actual string) bool {
	if !effect.HasHole(predicted) {
		return predicted == actual
	}
	predicted = strings.NewReplacer(" "+effect.Hole, effect.Hole, effect.Hole+"/", effect.Hole).Replace(predicted)
	pattern := strings.ReplaceAll(regexp.QuoteMeta(predicted), effect.Hole, ".*")
	return regexp.MustCompile("(?s)^" + pattern + "$").MatchString(actual)
}

// unpredicted returns something that a run did and no effect foretold, or "".
func unpredicted(report effect.Report, run []stubCall) string {
	var removed []string // which the stub has left, though the analysis knows that they are gone
	for _, c := range run {
		line := strings.Join(c.words, " ")
		if c.words[0] != "rm" && !slices.ContainsFunc(report.Effects, func(e effect.Effect) bool {
			return e.Kind == effect.Runs && couldBe(e.Command.Dir, c.dir) &&
				couldBe(strings.Join(e.Command.Words, " "), line)
		}) && !guessesAValue(report) {
			return line + " in " + c.dir
		}
		for _, target := range c.targets() {
			gone := slices.ContainsFunc(removed, func(dir string) bool { return effect.Within(target, dir) })
			if !gone && !slices.ContainsFunc(report.Effects, func(e effect.Effect) bool {
				return e.Kind == effect.Deletes && (couldBe(e.Named, target) || e.Place == effect.PlaceUnknown)
			}) {
				return "rm " + target
			}
		}
		removed = append(removed, c.targets()...)
	}
	return ""
}

func guessesAValue(report effect.Report) bool {
	return slices.ContainsFunc(report.Gaps, func(g effect.Gap) bool {
		return g.Cause == effect.GapValue && !strings.Contains(g.Phrase, "taken to succeed")
	})
}

// TestAgainstRealShells runs generated scripts in real shells, under every setting of their
// unknowns. All that they start must have been predicted, none that can lose work may pass,
// and few of the others may stop. Where the agent's shell is not known, both shells' runs count.
func TestAgainstRealShells(t *testing.T) {
	t.Parallel()
	s := scene.Build(t)
	inBash, inEither := newTally(s, "bash"), newTally(s, "")
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	_, noZsh := exec.LookPath("zsh")
	for i := range *scriptCount {
		seed := *firstSeed + uint64(i)
		runs := runEveryWay(t, []string{"bash", "--norc"}, s, generate(seed))
		inBash.judge(t, seed, runs)
		if noZsh == nil {
			inEither.judge(t, seed, append(runs, runEveryWay(t, []string{"zsh", "-f"}, s, generate(seed))...))
		}
	}
	t.Run("bash", inBash.check)
	t.Run("bash or zsh", func(t *testing.T) {
		if noZsh != nil {
			t.Skip(noZsh)
		}
		inEither.check(t)
	})
}

// A tally compares one guard's answers with what scripts really did.
type tally struct {
	scene scene.Scene
	guard *guard.Guard

	harmful, missed, harmless, stoppedAnyway int
}

func newTally(s scene.Scene, agentShell string) *tally {
	w := &world.Local{HomeDir: s.Home, ProjectDir: s.Project, ShellPath: agentShell}
	return &tally{scene: s, guard: guard.New(guard.Config{World: unchanging{w, map[string]string{}}})}
}

func (c *tally) judge(t *testing.T, seed uint64, runs [][]stubCall) {
	script := generate(seed)
	event := &hook.Event{Name: hook.PreToolUse, Cwd: c.scene.Project, ToolName: "Bash", ToolInput: commandInput(script)}
	outcome := c.guard.Check(t.Context(), event)
	for _, run := range runs {
		if what := unpredicted(outcome.Decision.Report, run); what != "" {
			t.Errorf("seed %d: not predicted: %s\n%s", seed, what, script)
			break
		}
	}
	if slices.ContainsFunc(runs, func(run []stubCall) bool { return losesWork(c.scene, run) }) {
		c.harmful++
		if !outcome.Verdict.Stops() {
			c.missed++
			t.Errorf("seed %d: can lose work, and passes\n%s", seed, script)
		}
		return
	}
	c.harmless++
	if outcome.Verdict.Stops() {
		c.stoppedAnyway++
	}
}

func (c *tally) check(t *testing.T) {
	t.Logf("%d of %d harmful scripts pass; %d of %d harmless ones stop",
		c.missed, c.harmful, c.stoppedAnyway, c.harmless)
	if c.harmful == 0 || c.harmless == 0 {
		t.Error("the scripts are all of one kind")
	}
	// A small sample may stray from the rate by a few scripts.
	if c.stoppedAnyway > max(c.harmless/10, 12) {
		t.Error("more than a tenth of the harmless scripts stop")
	}
}
