// Package process is what a running program can do, in pretence: read, write and delete
// files, print, connect, look at its variables and start another program. Each of those
// records its effect and changes the overlay. The shell and the models of programs are
// both written against it, and know nothing of each other.
package process

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/disk"
	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/record"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
	"example.com/pawl/internal/packs"
)

// A Machine is what all the processes of one call share.
type Machine struct {
	Site   *site.Site // as it was before the call
	Disk   *disk.Disk // as the call has left it so far
	Record *record.Recorder
	Packs  packs.Set
	// Launch follows a command that a process starts. [Process.Run] calls it.
	Launch func(parent *Process, argv []value.Value) lattice.Status

	lastEnvironment environment
}

// A Process is a program, a shell or a tool at work.
type Process struct {
	*Machine
	// Parent is the command that the process is, or nil for a tool or the outermost shell.
	Parent *effect.Command

	Dir       string
	Remote    string  // the machine or container; empty for this one
	Contained bool    // Remote is a container
	Mounts    []Mount // of a container that is thrown away; nil otherwise
	Vars      Variables
	// Functions are those that a shell may have exported, in a form that only another shell knows.
	Functions any

	In    *value.Value // nil if nothing is piped in
	Out   *Stream      // nil for the screen, which the model reads
	Piped bool         // the code that it runs came through a pipe

	MustSucceed bool // the call cannot succeed unless what runs now does
	Depth       int  // of scripts, functions and wrappers
	Callers     []Caller
}

// A Caller is a function, script or task that is being followed.
type Caller struct {
	name     string
	parent   *effect.Command // that runs it
	branches int             // the recorder's count when it started
}

// Fork returns a copy of the process, whose directory and variables are its own.
func (proc *Process) Fork() *Process {
	child := *proc
	return &child
}

// Run follows a command that the process starts.
func (proc *Process) Run(argv []value.Value) lattice.Status {
	if len(argv) == 0 || !proc.Record.Spend(16*len(argv)) || proc.TooDeep() {
		return lattice.Unsure
	}
	return proc.Launch(proc, argv)
}

// Parse reads the words of a command by its program's description.
func (proc *Process) Parse(words ...string) *program.Line { return program.ParseIn(proc.Packs, words) }

// Start records that a command runs, and returns it. An inert one is a shell's builtin
// that by itself changes nothing.
func (proc *Process) Start(line *program.Line, inert bool) *effect.Command {
	c := proc.NewCommand(line)
	line.Env, c.Altered = proc.environment()
	switch {
	case inert:
		c.Reach = program.Looks
	case c.Altered || line.Is("alters"):
		c.Altered, c.Reach = true, max(line.Reach(), program.RunsCode)
	default:
		c.Reach = line.Reach()
	}
	mustSucceed := proc.MustSucceed && !line.Rehearses()
	proc.Emit(effect.Effect{Kind: effect.Runs, Command: c, Inert: inert, MustSucceed: mustSucceed})
	return c
}

// NewCommand returns a command that the process would start here.
func (proc *Process) NewCommand(line *program.Line) *effect.Command {
	if !effect.HasHole(proc.Dir) {
		line.Dir = proc.Dir
	}
	return &effect.Command{
		Words: line.Words, Program: line.Name, Dir: proc.Dir, Remote: proc.Remote, Line: line,
		Parent: proc.Parent, InScript: proc.inScript(),
	}
}

// Emit records an effect of the process. One whose path or host is not known is a gap too.
func (proc *Process) Emit(e effect.Effect) {
	if e.Command == nil {
		e.Command, e.InScript = proc.Parent, proc.inScript()
	}
	if e.Kind != effect.Runs && e.Kind != effect.Unknown && !e.Known() {
		proc.Gap(effect.GapValue, "it would "+e.String())
	}
	proc.Record.Emit(e)
}

// Gap records that the analysis could not see something that the process does, or had to guess.
func (proc *Process) Gap(cause effect.GapCause, phrase string) {
	gap := effect.Gap{Cause: cause, Phrase: phrase, Command: proc.Parent, Dir: proc.Dir, Remote: proc.Remote}
	proc.Record.Gaps = append(proc.Record.Gaps, gap)
	if cause != effect.GapValue {
		proc.Disk.Overlay.Unlisted = true
	}
}

// Unknown records that something runs that cannot be read. The phrase completes "This would ...".
func (proc *Process) Unknown(cause, phrase string) {
	proc.Emit(effect.Effect{Kind: effect.Unknown, Name: cause, Phrase: phrase})
	proc.Gap(effect.GapCode, "it would "+phrase)
}

// Enter reports whether to follow a script, a task, or a function, whose name ends in ().
// One that calls itself under a condition is followed twice, and then taken to end.
func (proc *Process) Enter(name string) bool {
	calls := 0
	for _, c := range proc.Callers {
		if c.name == name && c.branches < proc.Record.Branches {
			calls++
		}
	}
	proc.Callers = append(slices.Clip(proc.Callers), Caller{name, proc.Parent, proc.Record.Branches})
	if calls >= 2 {
		proc.Gap(effect.GapCode, effect.Shorten(name)+" calls itself, and is followed only twice")
		return false
	}
	return !proc.TooDeep()
}

func (c Caller) isScript() bool { return !strings.HasSuffix(c.name, "()") }

// inScript reports whether the code being followed comes from a file that Parent runs.
func (proc *Process) inScript() bool {
	runByParent := func(c Caller) bool { return c.isScript() && c.parent == proc.Parent }
	return proc.Parent != nil && slices.ContainsFunc(proc.Callers, runByParent)
}

// TooDeep reports whether the analysis has ended, as it does past the limit of depth.
func (proc *Process) TooDeep() bool {
	if proc.Depth >= record.MaxDepth {
		proc.Record.GiveUp(fmt.Sprintf("scripts, functions or wrappers more than %d deep", record.MaxDepth))
	}
	return proc.Record.Stopped
}

// MayFollow accounts for reading some code, and reports whether it is within the limits.
func (proc *Process) MayFollow(code string) bool {
	if len(code) > record.MaxCode {
		proc.Record.GiveUp(fmt.Sprintf("more than %d MB of code", record.MaxCode>>20))
	}
	return proc.Record.Spend(len(code)) && !proc.TooDeep()
}
