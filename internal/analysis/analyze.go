// Package analysis works out what a tool call may do, without doing it. [Analyze] is the
// way in, and docs/analysis.md says what it sees.
//
// Its packages import only those that come before them here:
//
//	strs      small helpers for text
//	lattice   the immutable maps and small sets that a state is made of, and their joins
//	value     text with holes where it is not known, and the taints that say where it came from
//	record    the effects and gaps found, the limits, and the choices being tried
//	disk      the call's overlay on the real disk and on git, and what a deletion loses
//	process   what a program can do: read, write, print, connect, start another
//	shell     the abstract interpreter of Bash and zsh
//	lang      following code by its language, with the readers below it
//	invoke    doing as a program's description says
//	model     the table of models: Go code for programs that data cannot describe
//
// The one call upwards is [process.Machine.Launch], by which a shell starts a program.
// The calls in testdata/verdicts, one to a line, show what stops and what passes.
package analysis

import (
	"context"
	"path"
	"slices"

	"example.com/pawl/internal/analysis/disk"
	"example.com/pawl/internal/analysis/invoke"
	"example.com/pawl/internal/analysis/lang"
	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/model"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/record"
	"example.com/pawl/internal/analysis/shell"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/packs"
	"example.com/pawl/internal/tool"
)

// A Call is a tool call, in Claude Code's names.
type Call struct {
	Tool  string
	Input jsonvalue.Value
	Dir   string    // the working directory; the project if empty
	Packs packs.Set // the descriptions of programs
}

// Analyze reports what a call may do on a machine. It only reads the machine.
func Analyze(ctx context.Context, call Call, at *site.Site) effect.Report {
	a := &analysis{ctx: ctx, call: call, site: at, disk: disk.New(at, nil)}
	found, dialectMatters := a.follow(false)
	if dialectMatters && at.World.Shell() != "bash" && !found.Stopped {
		inZsh, _ := a.follow(true)
		found.Add(inZsh)
	}
	if found.Stopped && tool.Lookup(call.Tool).Has(tool.Runs) {
		skimmed := shell.Skim(call.Input.Get("command").Str(), a.start)
		found.Effects = slices.Insert(found.Effects, len(found.Effects)-1, skimmed...) // the limit stays last
	}
	report := found.Report()
	for i := range report.Effects {
		e := &report.Effects[i]
		e.Place = at.Place(e.File)
		e.Secret = e.Path != "" && at.IsSecret(e.File)
	}
	return report
}

// An analysis makes one or more passes over a call. They share what has been read from the machine.
type analysis struct {
	ctx  context.Context
	call Call
	site *site.Site
	disk *disk.Disk
}

// follow returns the findings for one dialect of the agent's shell, and whether those for the other may differ.
func (a *analysis) follow(zsh bool) (found *record.Recorder, dialectMatters bool) {
	found = &record.Recorder{}
	dialectMatters = a.pass(found, zsh)
	if !found.TookDefault || found.Stopped {
		return found, dialectMatters
	}
	// The environment may overrule the default in ${NAME:-default}, and so choose what is deleted.
	overruled := &record.Recorder{DoubtsDefaults: true}
	a.pass(overruled, zsh)
	overruled.Gaps = slices.DeleteFunc(overruled.Gaps, func(g effect.Gap) bool { return g.Cause == effect.GapValue })
	overruled.Effects = slices.DeleteFunc(overruled.Effects, func(e effect.Effect) bool {
		return e.Loses == effect.LosesNothing && (e.Kind != effect.Unknown || e.Name != effect.CauseLimit)
	})
	found.Add(overruled)
	return found, dialectMatters
}

func (a *analysis) pass(r *record.Recorder, zsh bool) (dialectMatters bool) {
	t := toolCall{Process: a.start(r), input: a.call.Input, zsh: zsh}
	t.follow(a.call.Tool)
	return t.dialectMatters
}

// start returns the process of the tool itself, on a machine to which nothing has been done.
func (a *analysis) start(r *record.Recorder) *process.Process {
	r.Context = a.ctx
	a.disk.Restart(r)
	proc := &process.Process{
		Machine:     &process.Machine{Site: a.site, Disk: a.disk, Record: r, Packs: a.call.Packs, Launch: launch},
		Dir:         a.site.GivenProject,
		MustSucceed: !a.call.Input.Get("run_in_background").IsTrue(),
	}
	dirs := []string{a.call.Dir}
	if tool.IsShell(a.call.Tool) && !tool.Lookup(a.call.Tool).Background { // any other tool may ignore such an argument
		dirs = append(dirs, a.call.Input.Get("workdir").Str())
	}
	for _, dir := range dirs {
		if dir != "" {
			proc.Dir = path.Clean(proc.Absolute(proc.ToolPath(dir)))
		}
	}
	if a.site.World.Project() == "" && a.site.GivenProject == site.UnknownProject {
		a.site.GivenProject = proc.Dir
	}
	return proc
}

func launch(parent *process.Process, argv []value.Value) lattice.Status {
	if shell.IsBuiltin(argv[0].Text) { // behind a wrapper, as in xargs test -f
		lang.Shell(parent, value.Literal(`"$@"`), argv...)
		return lattice.Unsure
	}
	return invoke.Run(parent, argv, model.Named)
}
