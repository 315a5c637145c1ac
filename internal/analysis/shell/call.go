package shell

import (
	"fmt"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/internal/analysis/disk"
	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// call follows a simple command.
func (sh *shell) call(c *syntax.CallExpr) flow {
	before, substitutions := sh.proc.Disk.Overlay, sh.substitutions
	argv := sh.fields(c.Args)
	sh.trace(argv...)
	if len(argv) == 0 {
		return sh.assignAll(c, before, substitutions)
	}
	if len(c.Assigns) == 0 {
		return sh.dispatch(argv)
	}
	return sh.inFrame(func() flow {
		for _, a := range c.Assigns {
			if a.Name != nil {
				sh.hide(sh.frame, a.Name.Value)
				sh.assign(a)
				sh.proc.Setenv(a.Name.Value, sh.get(a.Name.Value))
			}
		}
		return sh.dispatch(argv)
	})
}

// assignAll follows a command that has only assignments, whose status is that of a substitution in it.
// It is given the disk and the count of substitutions from before the command.
func (sh *shell) assignAll(c *syntax.CallExpr, before disk.Overlay, substitutions int) flow {
	for _, a := range c.Assigns {
		sh.assign(a)
	}
	switch {
	case sh.substitutions == substitutions:
		return sh.ends(lattice.Succeeds)
	case !sh.checked:
		return sh.ends(lattice.Unsure)
	}
	failed := sh.save()
	failed.disk = sh.proc.Disk.Failed(before, failed.disk)
	return append(sh.ends(lattice.Succeeds), ending{exit{status: lattice.Fails}, failed})
}

// dispatch follows each thing that a name may mean: a function, a builtin or a program.
func (sh *shell) dispatch(argv []value.Value) flow {
	if sh.aborted {
		return nil
	}
	meanings := sh.functions.Get(argv[0].Text).Members()
	if meanings == nil {
		return sh.run(argv)
	}
	var result flow
	start := sh.ends(lattice.Unsure)
	for _, f := range meanings {
		result = append(result, sh.from(start, len(meanings) == 1, func() flow {
			switch {
			case f.unknown:
				sh.proc.Record.GiveUp(fmt.Sprintf("more than %d definitions of one function", lattice.MaxMembers))
				return nil
			case f.body != nil:
				return sh.function(f.body, argv)
			}
			return sh.run(argv)
		})...)
	}
	return result
}

// run follows a builtin or a program.
func (sh *shell) run(argv []value.Value) flow {
	switch {
	case len(argv) == 0:
		return sh.ends(lattice.Succeeds)
	case sh.proc.TooDeep():
		return nil
	}
	if follow := sh.builtin(argv); follow != nil {
		return follow(sh, argv[0].Text, argv[1:])
	}
	return sh.program(argv)
}

// program follows a program. It is taken to do its work, unless the script checks its status
// or the disk gives it a reason to fail: then its failure is a branch, in which it may have
// done any part of that.
func (sh *shell) program(argv []value.Value) flow {
	proc := sh.here()
	before, mishaps := sh.save(), proc.Record.Mishaps
	if sh.exportsFunctions {
		proc.Functions = sh.functions
	}
	status := proc.Run(argv)
	result := sh.ends(status)
	if !sh.checked && proc.Record.Mishaps == mishaps || status != lattice.Unsure {
		return result
	}
	failed := result[0].state
	failed.disk, failed.out = proc.Disk.Failed(before.disk, failed.disk), before.out
	return append(result.with(lattice.Succeeds), ending{exit{status: lattice.Fails}, failed})
}

func (sh *shell) define(c *syntax.FuncDecl) flow {
	names := namesOf(c.Name, c.Names)
	if len(names) == 0 { // zsh runs a function without a name at once
		return sh.function(c.Body, append([]value.Value{{}}, sh.fields(c.Args)...))
	}
	for _, name := range names {
		sh.functions = sh.functions.With(name.Value, lattice.One(function{body: c.Body}))
	}
	return sh.ends(lattice.Succeeds)
}

func (sh *shell) function(body *syntax.Stmt, argv []value.Value) flow {
	outer, context, callers := sh.scope, sh.context, sh.proc.Callers
	defer func() { sh.context, sh.proc.Callers = context, callers }()
	if !sh.proc.Enter(argv[0].Text + "()") {
		return sh.ends(lattice.Unsure)
	}
	sh.outerLoops, sh.functionFrame, sh.mayReturn = sh.loops, sh.frame+1, true
	sh.args = lattice.One(arguments{items: argv[1:]})
	sh.proc.Depth++
	result := sh.inFrame(func() flow { return sh.compact(sh.stmt(body).landing(returning)) })
	sh.proc.Depth--
	for i := range result {
		s := &result[i].state
		s.args = outer.args
		for text := range s.traps.Differences(outer.traps) {
			if t := s.traps.Get(text); t.code != nil && sh.isZsh() { // where a function's trap runs when it returns
				*s = sh.mayRun(t, *s)
			}
		}
	}
	return result
}

// source follows a file of code in this shell.
func (sh *shell) source(_ string, args []value.Value) flow {
	if len(args) == 0 {
		return sh.ends(lattice.Fails)
	}
	proc := sh.here()
	name, context, callers, piped := sh.name, sh.context, proc.Callers, proc.Piped
	defer func() { sh.name, sh.context, proc.Callers, proc.Piped = name, context, callers, piped }()
	if process.IsStandardInput(args[0].Text) {
		code := proc.Stdin()
		proc.In, proc.Piped = nil, code.Text == effect.Hole
		return sh.eval(code)
	}
	code, ok := proc.LoadScript(args[0])
	sh.trace(code)
	if !ok || !proc.Enter(args[0].Text) {
		return sh.ends(lattice.Unsure)
	}
	outer := sh.args
	sh.name, sh.mayReturn = args[0].Text, true
	if len(args) == 1 {
		return sh.eval(code).landing(returning)
	}
	sh.args = lattice.One(arguments{items: slices.Clone(args[1:])})
	result := sh.eval(code).landing(returning)
	for i := range result {
		result[i].state.args = outer
	}
	return result
}
