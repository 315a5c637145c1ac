package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/internal/analysis/lattice"
)

// condition follows code whose status decides what runs next.
func (sh *shell) condition(run func() flow) flow {
	return sh.optional(func() flow { return sh.check(run) })
}

// check is [shell.condition] for code that the call may still need to succeed.
func (sh *shell) check(run func() flow) flow {
	outer := sh.context
	defer func() { sh.context = outer }()
	sh.tested, sh.checked = true, true
	return run()
}

// from follows code from the endings of a flow. If certain is false, there is another way too.
func (sh *shell) from(start flow, certain bool, run func() flow) flow {
	switch {
	case !sh.resume(start):
		return nil
	case certain:
		return run()
	}
	return sh.optional(run)
}

// chain follows && and ||.
func (sh *shell) chain(c *syntax.BinaryCmd) flow {
	left := func() flow { return sh.stmt(c.X) }
	right := func() flow { return sh.stmt(c.Y) }
	if c.Op == syntax.AndStmt {
		succeeded, failed, jumps := sh.outcomes(sh.check(left))
		return slices.Concat(jumps, sh.compact(failed), sh.from(succeeded, !jumps.mayLeaveEarly(), right))
	}
	follow := sh.condition
	if exitsWithFailure(c.Y) {
		follow = sh.check
	}
	succeeded, failed, jumps := sh.outcomes(follow(left))
	certain := succeeded == nil && !jumps.mayLeaveEarly()
	return slices.Concat(jumps, sh.compact(succeeded), sh.from(failed, certain, right))
}

func exitsWithFailure(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 2 && call.Args[0].Lit() == "exit" && call.Args[1].Lit() == "1"
}

func (sh *shell) ifClause(c *syntax.IfClause) flow {
	var result flow
	untaken, decided := sh.ends(lattice.Succeeds), true
	for ; c != nil && sh.resume(untaken); c = c.Else {
		var taken, jumps flow
		taken, untaken, jumps = sh.outcomes(sh.condition(func() flow { return sh.list(c.Cond) }))
		decided = decided && (taken == nil || untaken == nil) && !jumps.mayLeaveEarly()
		result = append(result, jumps...)
		result = append(result, sh.from(taken, decided, func() flow { return sh.list(c.Then) })...)
	}
	return append(result, untaken.with(lattice.Succeeds)...)
}

func (sh *shell) caseClause(c *syntax.CaseClause) flow {
	subject := sh.text(c.Word)
	var done, fallingThrough flow
	unmatched, decided := sh.ends(lattice.Succeeds), true
	status := lattice.Succeeds // if no later pattern matches
	for _, item := range c.Items {
		entering := fallingThrough
		if sh.resume(unmatched) {
			matches := lattice.Fails
			for _, pattern := range item.Patterns {
				matches = lattice.Either(matches, sh.compare(pattern, subject))
			}
			var matched flow
			matched, unmatched, _ = sh.outcomes(sh.ends(matches))
			unmatched = unmatched.with(status)
			entering = append(entering, matched...)
			decided = decided && matches != lattice.Unsure
		}
		next, jumps := sh.from(entering, decided, func() flow { return sh.list(item.Stmts) }).partition()
		done, fallingThrough = append(done, jumps...), nil
		switch item.Op {
		case syntax.Break:
			done = append(done, next...)
		case syntax.Fallthrough:
			fallingThrough = next
		default: // ;;& goes on to test the other patterns
			unmatched, status = append(unmatched, next...), lattice.Unsure
		}
	}
	return slices.Concat(done, fallingThrough, unmatched)
}

// tryClause follows zsh's { ... } always { ... }, whose second part runs however the first ends.
func (sh *shell) tryClause(c *syntax.TryClause) flow {
	var result flow
	for _, tried := range sh.compact(sh.list(c.Try.Stmts)) {
		for _, e := range sh.from(flow{tried}, false, func() flow { return sh.list(c.Always.Stmts) }) {
			if e.jump == proceeding {
				e.exit = tried.exit
			}
			result = append(result, e)
		}
	}
	return result
}
