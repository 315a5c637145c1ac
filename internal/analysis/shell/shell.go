// Package shell is an abstract interpreter of Bash and zsh. It follows every way in which
// a script can run, and hands each program that may start to its process.
//
// A [state] holds the variables, functions, directory and disk overlay, each as a small
// set of possibilities. A statement takes a state to a [flow]: one state for each way in
// which it may end. Branches are joined where they meet, and a loop is followed until the
// state at its head stops growing. A statement that uses something with several possible
// values is followed once with each.
package shell

import (
	"fmt"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/record"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// A Script is shell code, and how its shell is started.
type Script struct {
	Code value.Value
	// Name is $0. It is empty for the agent's own shell, whose arguments are not known.
	Name           string
	Args           []value.Value
	Zsh            bool
	Errexit, Trace bool // the options -e and -x
}

// Run follows a script in a new shell. It reports whether the script did anything that
// means one thing in Bash and another in zsh.
func Run(parent *process.Process, script Script) (dialectMatters bool) {
	sh := newShell(parent, script)
	start := sh.save()
	if !sh.resume(sh.finish(sh.eval(script.Code))) {
		sh.restore(start)
	}
	return sh.dialectMatters
}

type shell struct {
	proc *process.Process
	scope

	name                string // $0
	zsh, dialectMatters bool
	inherits            []value.Taint // of the holes in the code being followed
	parsed              map[string][]*syntax.Stmt

	context
	nesting       int
	substitutions int  // how many have been followed
	aborted       bool // an expansion such as ${name:?} has failed, which ends the shell
	mayAbort      bool // one may have
}

// context is what the code around a statement means for it.
type context struct {
	tested     bool // it is part of a condition, where set -e does not apply
	checked    bool // its own status decides what runs next
	loops      int  // how many it is in
	outerLoops int  // how many of those are outside its function or subshell
	mayReturn  bool // it is in a function or a sourced file
	inTrap     bool

	frame, functionFrame int    // the innermost, and that of its function; 0 if there is none
	sharesOutput         string // the descriptors that go where standard output does
	polling              bool   // it is a loop's condition, which may wait for another process to change a file
}

func newShell(parent *process.Process, script Script) *shell {
	sh := &shell{proc: parent.Fork(), name: script.Name, zsh: script.Zsh}
	sh.errexit, sh.xtrace = script.Errexit, script.Trace
	sh.dirs = lattice.One(directory{path: parent.Dir})
	args := arguments{items: script.Args}
	if script.Name == "" {
		args = arguments{items: []value.Value{value.Opaque()}, open: true}
	}
	sh.args = lattice.One(args)
	if exported, ok := parent.Functions.(lattice.Map[lattice.Set[function]]); ok {
		sh.functions = sh.functions.Join(exported, joinFunctions)
	}
	return sh
}

// isZsh reports whether the shell is zsh. Call it only where the answer makes a difference.
func (sh *shell) isZsh() bool {
	sh.dialectMatters = true
	return sh.zsh
}

// eval follows code in this shell.
func (sh *shell) eval(code value.Value) flow {
	text := code.String()
	if !sh.proc.MayFollow(text) {
		return nil
	}
	outer := sh.inherits
	sh.inherits = value.Merge(outer, code.Taints)
	sh.proc.Depth++
	result := sh.list(sh.parse(text))
	sh.proc.Depth--
	sh.inherits = outer
	return result
}

// list follows statements one after another.
func (sh *shell) list(stmts []*syntax.Stmt) flow {
	checked, outer := sh.checked, sh.proc.MustSucceed
	defer func() { sh.checked, sh.proc.MustSucceed = checked, outer }()
	var jumps flow
	var ways []flow  // to the next statement, if it is followed from each separately
	apartUntil := 0  // the statement at which they are joined
	reached := outer // whether a successful call gets this far
	for i, stmt := range stmts {
		last := i == len(stmts)-1
		checkedNext := startsWithCheck(stmts[i+1:])
		sh.checked = checked && last || checkedNext
		sh.proc.MustSucceed = reached && sh.traps.IsEmpty() && (last || sh.errexit && !isChain(stmt))
		var result flow
		if ways == nil {
			result = sh.stmt(stmt)
		} else {
			ways = sh.fromEach(ways, stmt)
			result = slices.Concat(ways...)
		}
		if last {
			return append(jumps, result...)
		}
		next, left := result.partition()
		jumps = append(jumps, left...)
		reached = reached && !left.mayLeaveEarly()
		if !sh.resume(next) {
			return jumps
		}
		if checkedNext {
			ways, apartUntil = sh.byStatus(next), i+1+keptApart
		} else if i+1 >= apartUntil {
			ways = nil
		}
	}
	return sh.ends(lattice.Succeeds)
}

// fromEach follows a statement from each of several flows, and returns its flow from each.
func (sh *shell) fromEach(ways []flow, stmt *syntax.Stmt) []flow {
	var starts, results []flow
	for _, way := range ways {
		if next, _ := way.partition(); len(next) > 0 {
			starts = append(starts, next)
		}
	}
	r := sh.proc.Record
	r.Replayed = r.Replayed || len(starts) > 1
	first, most := r.Names, r.Names
	for _, start := range starts {
		r.Names = first
		results = append(results, sh.from(start, len(starts) == 1, func() flow { return sh.stmt(stmt) }))
		most = max(most, r.Names)
	}
	r.Names = most
	return results
}

// isChain reports whether a statement is joined by && or ||.
func isChain(stmt *syntax.Stmt) bool {
	chain, ok := stmt.Cmd.(*syntax.BinaryCmd)
	return ok && (chain.Op == syntax.AndStmt || chain.Op == syntax.OrStmt)
}

// mayNest accounts for a construct inside others, and reports whether to follow it.
func (sh *shell) mayNest() bool {
	if sh.nesting > record.MaxNesting {
		sh.proc.Record.GiveUp(fmt.Sprintf("more than %d constructs inside each other", record.MaxNesting))
	}
	return sh.proc.Record.Spend(0)
}

// stmt follows a statement, once for each combination of the values that it uses.
func (sh *shell) stmt(stmt *syntax.Stmt) flow {
	var result flow
	start, aborted, mayAbort := sh.save(), sh.aborted, sh.mayAbort
	sh.nesting++
	sh.proc.Record.Explore(func() {
		sh.restore(start)
		sh.aborted, sh.mayAbort = false, false
		if !sh.mayNest() {
			return
		}
		run := sh.modified(stmt)
		if sh.aborted {
			run = nil
		}
		if sh.aborted || sh.mayAbort {
			run = append(run, ending{exit{jump: exiting, status: lattice.Fails}, start})
		}
		if result == nil {
			result = run
		} else {
			result = append(result, run...)
		}
	})
	for i := range result {
		result[i].state.status = lattice.Unsure
	}
	if isAtomic(stmt) {
		sh.trapCommand(result)
	}
	sh.nesting--
	sh.aborted, sh.mayAbort = aborted, mayAbort
	return result
}

// modified follows a statement with its & or !, and set -e.
func (sh *shell) modified(stmt *syntax.Stmt) flow {
	switch {
	case stmt.Background || stmt.Coprocess || stmt.Disown:
		return sh.background(func() flow { return sh.redirected(stmt) })
	case stmt.Negated:
		result := sh.condition(func() flow { return sh.redirected(stmt) })
		for i, e := range result {
			if e.jump == proceeding {
				result[i].status = e.status.Negated()
			}
		}
		return result
	}
	saves := sh.proc.Disk.Saves
	result := sh.redirected(stmt)
	if !isAtomic(stmt) {
		return result
	}
	if !sh.tested {
		result = withErrexit(stmt, result)
	}
	for i := range result {
		if !sh.checked && sh.proc.Disk.Saves != saves && result[i].status != lattice.Succeeds {
			result[i].state.disk.Unchecked = true
		}
	}
	return result
}

// withErrexit makes the failures of a statement end the shell where set -e is on.
func withErrexit(stmt *syntax.Stmt, result flow) flow {
	for i := range result {
		e := result[i]
		if e.jump != proceeding || e.status == lattice.Succeeds || !e.state.errexit {
			continue
		}
		result[i].exit = exit{jump: exiting, status: lattice.Fails}
		if e.status == lattice.Unsure {
			result = append(result, ending{exit{status: lattice.Succeeds}, e.state})
		} else if _, ok := stmt.Cmd.(*syntax.ArithmCmd); ok { // after which macOS's Bash 3 goes on
			result = append(result, e)
		}
	}
	return result
}

// isAtomic reports whether set -e looks at a statement's own status, and not at those inside it.
func isAtomic(stmt *syntax.Stmt) bool {
	switch stmt.Cmd.(type) {
	case *syntax.CallExpr, *syntax.Subshell, *syntax.TestClause, *syntax.ArithmCmd:
		return true
	case *syntax.BinaryCmd:
		return !isChain(stmt)
	}
	return false
}

func (sh *shell) command(cmd syntax.Command) flow {
	switch c := cmd.(type) {
	case *syntax.CallExpr:
		return sh.call(c)
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			return sh.pipe(c)
		}
		return sh.chain(c)
	case *syntax.Block:
		return sh.list(c.Stmts)
	case *syntax.Subshell:
		return sh.subshell(func() flow { return sh.list(c.Stmts) })
	case *syntax.IfClause:
		return sh.ifClause(c)
	case *syntax.CaseClause:
		return sh.caseClause(c)
	case *syntax.ForClause:
		return sh.forClause(c)
	case *syntax.WhileClause:
		return sh.whileClause(c)
	case *syntax.RepeatClause:
		sh.text(c.Count)
		return sh.anyRounds(c.Do)
	case *syntax.FuncDecl:
		return sh.define(c)
	case *syntax.DeclClause:
		return sh.ends(sh.declare(c))
	case *syntax.TestClause:
		status := sh.testExpr(c.X)
		sh.aborted = false // the part that failed may never be reached
		return sh.ends(status)
	case *syntax.ArithmCmd:
		return sh.ends(truth(sh.calculate(c.X)))
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return sh.stmt(c.Stmt)
		}
	case *syntax.CoprocClause:
		return sh.background(func() flow { return sh.stmt(c.Stmt) })
	case *syntax.TryClause:
		return sh.tryClause(c)
	case nil:
	default:
		sh.arithmetic(c)
	}
	return sh.ends(lattice.Unsure)
}

// optional follows code that the call can succeed without.
func (sh *shell) optional(run func() flow) flow {
	outer := sh.proc.MustSucceed
	sh.proc.MustSucceed = false
	defer func() { sh.proc.MustSucceed = outer }()
	return run()
}

// subshell follows code in a copy of the shell. Only what it does to the disk and the output lasts.
func (sh *shell) subshell(run func() flow) flow {
	outer := sh.save()
	return leaveSubshell(outer, sh.finish(sh.apart(run)))
}

// apart follows code as a subshell would, but returns the subshell's own flow.
func (sh *shell) apart(run func() flow) flow {
	outer := sh.context
	defer func() { sh.context = outer }()
	sh.outerLoops, sh.traps = sh.loops, lattice.Map[trap]{}
	return run()
}

func leaveSubshell(outer state, inner flow) flow {
	for i, e := range inner {
		inner[i].state = outer
		inner[i].state.disk, inner[i].state.out = e.state.disk, e.state.out
	}
	return inner
}

// finish ends a shell or subshell, however it is left, and follows its traps.
func (sh *shell) finish(f flow) flow {
	for i := range f {
		f[i].jump, f[i].levels = proceeding, 0
	}
	f = sh.compact(f)
	for i, e := range f {
		for _, t := range e.state.traps.All() {
			f[i].state = sh.mayRun(t, f[i].state)
		}
	}
	return f
}

// background follows a job that may or may not have done its work when the next statement starts.
func (sh *shell) background(run func() flow) flow {
	before := sh.ends(lattice.Succeeds)
	after := sh.optional(func() flow { return sh.subshell(run) })
	return append(before, after...).with(lattice.Succeeds)
}

// trace shows words under set -x.
func (sh *shell) trace(words ...value.Value) {
	if sh.xtrace {
		sh.proc.Reveal(value.Opaque(words...), effect.ToOutput, effect.Request{})
	}
}
