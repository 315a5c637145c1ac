package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/internal/analysis/disk"
	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/record"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// A state is all that may be so at one point of a script. It is immutable, so to copy it
// is to clone it. While a statement is followed, its parts lie in the shell and its process.
type state struct {
	scope
	vars process.Variables
	disk disk.Overlay
	in   *value.Value
	out  process.Printed
}

// scope is the part of a state that programs do not see.
type scope struct {
	options
	dirs      lattice.Set[directory]
	args      lattice.Set[arguments]
	functions lattice.Map[lattice.Set[function]]
	// shadowed holds what the variables of each frame hide.
	shadowed lattice.Map[shadow]
	traps    lattice.Map[trap] // by their code
	status   lattice.Status    // $?, which is known only at the start of a statement that checks it
}

// save returns the current state.
func (sh *shell) save() state {
	s := state{scope: sh.scope, vars: sh.proc.Vars, disk: sh.proc.Disk.Overlay, in: sh.proc.In}
	if sh.proc.Out != nil {
		s.out = sh.proc.Out.Printed
	}
	return s
}

// restore makes a state the current one.
func (sh *shell) restore(s state) {
	sh.scope, sh.proc.Vars, sh.proc.Disk.Overlay, sh.proc.In = s.scope, s.vars, s.disk, s.in
	sh.proc.Dir = s.dirs.Members()[0].path
	if sh.proc.Out != nil {
		sh.proc.Out.Printed = s.out
	}
}

// A joining says how much a join keeps apart.
type joining uint8

const (
	afterBranches joining = iota // as much as it can
	atLoopHead                   // all but the output, which grows with every round
	widening                     // nothing that differs, so that a loop comes to its fixed point
)

// join returns the state that stands for both. If b adds nothing, it returns a.
func (sh *shell) join(a, b state, how joining) state {
	if a == b {
		return a
	}
	widen := how == widening
	sh.proc.Record.Work += 64
	if a.status != b.status {
		a.status = lattice.Unsure
	}
	return state{
		scope: scope{
			status:    a.status,
			options:   a.joinOptions(b.options),
			dirs:      a.dirs.Join(b.dirs, widen),
			args:      a.args.Join(b.args, widen),
			functions: a.functions.Join(b.functions, joinFunctions),
			shadowed:  a.shadowed.Join(b.shadowed, joinShadows),
			traps:     a.traps.Join(b.traps, joinTraps),
		},
		vars: a.vars.Join(b.vars, widen),
		disk: sh.proc.Disk.Join(a.disk, b.disk, widen),
		in:   joinInput(a.in, b.in),
		out:  a.out.Join(b.out, how != afterBranches),
	}
}

func joinInput(a, b *value.Value) *value.Value {
	if a == b || b == nil {
		return a
	}
	if a == nil {
		return new(value.Opaque(*b))
	}
	if joined := a.Widen(*b); !joined.Same(*a) {
		return &joined
	}
	return a
}

// options are those of set, shopt and setopt that matter here.
type options struct {
	errexit, nounset, pipefail, noclobber bool
	allexport, dotglob                    bool
	xtrace                                bool // commands are shown as they run
	nocasematch, lastpipe                 bool
	exportsFunctions                      bool
	shWordSplit                           bool // zsh splits parameters as Bash does
}

// joinOptions keeps the setting of each option under which more can happen.
func (o options) joinOptions(other options) options {
	return options{
		errexit:     o.errexit && other.errexit,
		nounset:     o.nounset && other.nounset,
		pipefail:    o.pipefail && other.pipefail,
		noclobber:   o.noclobber && other.noclobber,
		allexport:   o.allexport || other.allexport,
		dotglob:     o.dotglob || other.dotglob,
		xtrace:      o.xtrace || other.xtrace,
		shWordSplit: o.shWordSplit || other.shWordSplit,
		nocasematch: o.nocasematch || other.nocasematch,
		lastpipe:    o.lastpipe || other.lastpipe,

		exportsFunctions: o.exportsFunctions || other.exportsFunctions,
	}
}

// A directory is where the shell is, and where popd would take it.
type directory struct {
	path   string
	pushed *directory // nil if the stack is empty
}

// unknownStack returns a directory that stands for any stack of them.
func unknownStack() *directory { return &directory{path: effect.Hole} }

func (d directory) Same(other directory) bool {
	return d.path == other.path && sameStack(d.pushed, other.pushed)
}

func sameStack(a, b *directory) bool { return a == b || a != nil && b != nil && a.Same(*b) }

func (d directory) Widen(other directory) directory {
	if d.path != other.path {
		d.path = effect.Hole
	}
	if !sameStack(d.pushed, other.pushed) {
		d.pushed = unknownStack()
	}
	return d
}

// here returns the shell's process, in one of the directories that it may be in.
func (sh *shell) here() *process.Process {
	sh.proc.Dir = pick(sh, &sh.dirs).path
	return sh.proc
}

// pick returns one member of a set, which from here on has no other. The statement is followed with each.
func pick[T lattice.Member[T]](sh *shell, set *lattice.Set[T]) T {
	member := record.Pick(sh.proc.Record, *set)
	if len(set.Members()) > 1 {
		*set = lattice.One(member)
	}
	return member
}

// arguments are $1 and on.
type arguments struct {
	items []value.Value
	open  bool // how many there are is not known, and the one item stands for them all
}

func (a arguments) Same(other arguments) bool {
	return a.open == other.open && slices.EqualFunc(a.items, other.items, value.Value.Same)
}

func (a arguments) Widen(other arguments) arguments {
	return arguments{items: []value.Value{value.Opaque(slices.Concat(a.items, other.items)...)}, open: true}
}

// A function is one meaning that a name may have. The zero value is that it has none.
type function struct {
	body    *syntax.Stmt
	unknown bool // it stands for more definitions than are told apart
}

func (f function) Same(other function) bool { return f == other }
func (function) Widen(function) function    { return function{unknown: true} }

func joinFunctions(_ string, ours, theirs lattice.Set[function]) lattice.Set[function] {
	undefined := lattice.One(function{})
	if ours.Members() == nil {
		ours = undefined
	}
	if theirs.Members() == nil {
		theirs = undefined
	}
	return ours.Join(theirs, false)
}
