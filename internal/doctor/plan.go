package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"example.com/pawl/engine/settings"
)

// drafts holds the repairs planned so far, by path.
type drafts map[string]*Repair

// maxRounds is far more than the longest chain of fixes that uncover others.
const maxRounds = 50

// Plan returns the mechanical fixes, and those that they uncover, with the
// dangers of any hook that they would bring to life. It changes nothing.
//
// The fixes never leave Claude Code with fewer files, hooks or deny rules than it
// has now. Any that would is left out.
func (d *Doctor) Plan(ctx context.Context) (repairs []*Repair, dangers []Finding) {
	before := d.examineHooks(ctx, drafts{})
	after := before.mend(ctx)
	for _, path := range slices.Sorted(maps.Keys(after.drafts)) {
		repairs = append(repairs, after.drafts[path])
	}
	return repairs, after.dangers(ctx, before.strict)
}

// mend returns the exam of the files as the fixes would leave them.
//
// One fix may void a file that the next then mends, so they are first tried all
// together. Only if that ends badly must each step be harmless by itself.
func (e *exam) mend(ctx context.Context) *exam {
	harmless := func(ds drafts) bool { return !isWorse(e.load(settings.Strict, ds), e.strict) }
	if after := e.mendWhile(ctx, func(drafts) bool { return true }); harmless(after.drafts) {
		return after
	}
	return e.mendWhile(ctx, harmless)
}

// mendWhile drafts every fix whose outcome is acceptable.
func (e *exam) mendWhile(ctx context.Context, acceptable func(drafts) bool) *exam {
	for range maxRounds {
		planned, more := e.drafts.with(e.findings, acceptable)
		if !more {
			break
		}
		e = e.examineHooks(ctx, planned)
	}
	return e
}

// with returns the drafts with the fixes that do not touch each other, and
// whether there were any. The others come up again in the next round.
func (ds drafts) with(findings []Finding, acceptable func(drafts) bool) (planned drafts, more bool) {
	planned = maps.Clone(ds)
	taken := map[string][]settings.Edit{}
	for _, finding := range findings {
		f := finding.fix
		touches := func(a settings.Edit) bool {
			return slices.ContainsFunc(taken[f.path], func(b settings.Edit) bool {
				return a.Start <= b.End && b.Start <= a.End
			})
		}
		if !f.automatic || slices.ContainsFunc(f.edits, touches) {
			continue
		}
		edits := slices.Concat(taken[f.path], f.edits)
		repair := &Repair{Path: f.path, Before: f.data, After: settings.Apply(f.data, edits), Executable: f.executable}
		if earlier := planned[f.path]; earlier != nil {
			repair.Before, repair.Executable = earlier.Before, earlier.Executable || f.executable
		}
		trial := maps.Clone(planned)
		trial[f.path] = repair
		if acceptable(trial) {
			planned, taken[f.path], more = trial, edits, true
		}
	}
	return planned, more
}

// isWorse reports whether Claude Code would make less of some file than it did.
func isWorse(now, before *settings.Set) bool {
	running := func(set *settings.Set, f *settings.File) int {
		if by, _ := set.DisabledBy(f); by != nil {
			return 0
		}
		return len(f.Hooks)
	}
	return slices.ContainsFunc(before.Files, func(was *settings.File) bool {
		i := slices.IndexFunc(now.Files, func(f *settings.File) bool { return f.Path == was.Path })
		if i < 0 {
			return true
		}
		f := now.Files[i]
		return f.Void() && !was.Void() || f.DenyRules < was.DenyRules || running(now, f) < running(before, was)
	})
}

// withdrawHarmfulFixes makes sure that only what [Doctor.Plan] would mend is called fixable.
func (e *exam) withdrawHarmfulFixes(ctx context.Context) {
	if !slices.ContainsFunc(e.findings, func(f Finding) bool { return f.Fixable }) {
		return
	}
	left := e.mend(ctx).findings
	for i := range e.findings {
		f := &e.findings[i]
		remains := func(other Finding) bool {
			return other.Fixable && other.Path == f.Path && other.Message == f.Message
		}
		if f.Fixable && slices.ContainsFunc(left, remains) {
			f.Fixable = false
			f.Remedy = "correct it by hand, and run the doctor again: this change alone would make Claude Code " +
				"drop more"
		}
	}
}

// dangers returns the faults in what those hooks do that did not run, exactly
// as they now are, under the earlier settings.
func (e *exam) dangers(ctx context.Context, earlier *settings.Set) []Finding {
	key := func(h *settings.Hook) string { return fmt.Sprint(h.Event, h.Identity(), h.Matcher.String(), h.Async) }
	ran := map[string]bool{}
	for _, h := range earlier.Hooks() {
		ran[key(h)] = true
	}
	e.findings = nil
	for _, x := range e.hooks {
		changed := slices.ContainsFunc(x.code, func(s *source) bool { return e.drafts[s.path] != nil })
		if changed || len(e.drafts) > 0 && !ran[key(x.Hook)] {
			x.checkRisks(ctx)
			x.checkApproval()
		}
	}
	return slices.DeleteFunc(e.findings, func(f Finding) bool { return f.Severity != Fault })
}
