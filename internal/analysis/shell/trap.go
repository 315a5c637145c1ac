package shell

import (
	"cmp"

	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
)

// A trap is code that may run when the shell ends, and perhaps between its commands.
type trap struct {
	code *value.Value
	// vars are the variables when it was set, less the local ones. One that had a value
	// then has one when the trap runs, whatever the branches without the trap have done.
	vars      process.Variables
	onFailure bool // it runs after a command that fails
	onCommand bool // it may run after any
}

func joinTraps(_ string, a, b trap) trap {
	if a.code == nil || b.code == nil {
		return cmp.Or(a, b)
	}
	return trap{a.code, a.vars.Join(b.vars, true), a.onFailure || b.onFailure, a.onCommand || b.onCommand}
}

// trap keeps code for later, by which time its variables are set.
func (sh *shell) trap(_ string, args []value.Value) flow {
	if args = value.OperandsOf(args); len(args) < 2 || args[0].Text == "-" {
		return sh.ends(lattice.Succeeds)
	}
	signals, earlier := value.Texts(args[1:]), sh.traps.Get(args[0].Text)
	set := trap{
		code: &args[0], vars: sh.globals(),
		onFailure: earlier.onFailure || strs.AnyOf(signals, "ERR ZERR"),
		onCommand: earlier.onCommand || strs.AnyOf(signals, "DEBUG RETURN"),
	}
	sh.traps = sh.traps.With(args[0].Text, set)
	return sh.ends(lattice.Succeeds)
}

// trapCommand follows the traps that may run once a command has ended.
func (sh *shell) trapCommand(f flow) {
	for i, e := range f {
		if sh.inTrap || e.jump == exiting || e.state.traps.IsEmpty() {
			continue
		}
		// Under set -e a failure ends the shell, and its trap is followed there.
		failed := e.status != lattice.Succeeds && !sh.tested && !e.state.errexit
		for _, t := range e.state.traps.All() {
			if t.onCommand || t.onFailure && failed {
				f[i].state = sh.mayRun(t, f[i].state)
			}
		}
	}
}

// mayRun returns the state after a trap that may or may not run.
func (sh *shell) mayRun(t trap, before state) state {
	outer := sh.context
	defer func() { sh.context = outer }()
	sh.inTrap = true
	sh.restore(before)
	sh.status = lattice.Unsure
	sh.proc.Vars = sh.proc.Vars.After(t.vars)
	sh.proc.Record.Replayed = sh.proc.Record.Replayed || t.onCommand || t.onFailure
	trapped := sh.optional(func() flow { return sh.eval(*t.code) })
	return sh.joinAll(append(flow{{state: before}}, trapped...))
}
