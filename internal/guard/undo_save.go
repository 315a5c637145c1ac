package guard

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/gitdir"
)

// ignoredDataRule asks before ignored data is deleted, unless undo has saved all of it.
const ignoredDataRule = "files.ignored-data"

// saveForUndo saves what the call can touch, and fits the verdict to how well that went.
func (x *exchange) saveForUndo(ctx context.Context) {
	d := &x.Decision
	if x.Undo == nil || d.Verdict == hook.Deny || d.Site == nil {
		return
	}
	scope := x.scope()
	if scope.Empty() {
		return
	}
	coverage, err := x.Undo.Begin(ctx, x.undoCall(), scope)
	saved := func(path string) bool { return err == nil && coverage.Saved(path) }
	x.liftIgnoredData(saved)
	if err == nil && coverage.Whole() {
		return
	}

	x.tellUnsaved(coverage, err)
	if d.Verdict == hook.Allow && d.Clearance.Needs.Undo {
		d.Withdraw("It changes files that undo could not save")
	}
	if scope.Expect.Unseen && coverage.AtRisk != "" {
		d.Add(policy.Finding{Origin: &policy.Unsaved, Verdict: hook.Ask, Message: fmt.Sprintf(
			"This runs code that Pawl cannot read, and undo has not yet saved %s, which git could not bring back. "+
				"Saving goes on in the background, so try again in a few seconds.",
			undo.Relative(coverage.AtRisk, x.World.Project()),
		)})
		return
	}
	for i := range d.Effects {
		if e := &d.Effects[i]; changesExisting(e) && !saved(e.Local()) && x.existsNowhereElse(ctx, e) {
			d.Add(policy.Finding{
				Origin: &policy.Unsaved, Verdict: hook.Ask, Effect: e,
				Message: fmt.Sprintf("This would %s, which is not committed, and undo could not save it first.", e),
			})
			return
		}
	}
}

// undoID names the event's call to the undo store. Some events have no id for it.
func (x *exchange) undoID() string {
	if x.event.ToolUseID != "" {
		return x.event.ToolUseID
	}
	return policy.Digest(x.input)
}

func (x *exchange) sessionCall(id, tool, summary string) undo.Call {
	return undo.Call{
		Project: x.World.Project(), Agent: x.event.Client.Name, Session: x.event.SessionID,
		ID: id, Tool: tool, Summary: summary,
	}
}

// undoCall describes the event's own call to the undo store.
func (x *exchange) undoCall() undo.Call {
	const longest = 200
	call := x.sessionCall(x.undoID(), x.event.ToolName, x.event.ToolName)
	if command := x.finalInput().Get("command").Str(); command != "" {
		call.Summary = x.Redactor.Strict().Head(command, longest)
	}
	return call
}

// liftIgnoredData waives the question about ignored data if all of it can be brought back.
func (x *exchange) liftIgnoredData(saved func(path string) bool) {
	d := &x.Decision
	var names []string
	for i := range d.Effects {
		e := &d.Effects[i]
		if e.Loses != effect.LosesIgnored {
			continue
		}
		if e.Local() == "" || e.Place == effect.InTemp || !saved(e.Local()) {
			return
		}
		names = append(names, undo.Relative(e.Local(), x.World.Project()))
	}
	lifted := len(names) > 0 && d.Lift(ignoredDataRule, "Undo has saved the ignored data that this deletes.")
	if lifted && !d.Verdict.Stops() {
		const most = 3
		if names = slices.Compact(names); len(names) > most {
			names = append(names[:most], "and more")
		}
		x.warn("has saved the ignored data that this call deletes (%s). `pawl undo` brings it back.",
			strings.Join(names, ", "))
	}
}

// tellUnsaved tells the person what undo will not be able to bring back, once for each cause in a session.
func (x *exchange) tellUnsaved(coverage undo.Coverage, err error) {
	session := x.event.SessionID
	if err != nil {
		if x.Undo.Once(session, "error") {
			x.warn("cannot save files for undo, so calls cannot be undone until this is mended: %v", err)
		}
		return
	}
	miss := slices.MinFunc(coverage.Missed, func(a, b undo.Miss) int {
		return strings.Compare(a.Why+a.Path, b.Why+b.Path)
	})
	if !x.Undo.Once(session, miss.Why) {
		return
	}
	others := ""
	if coverage.Count > 1 {
		others = fmt.Sprintf(" The same goes for %d more.", coverage.Count-1)
	}
	x.warn("cannot undo changes to %s, because %s.%s", undo.Relative(miss.Path, x.World.Project()), miss.Why, others)
}

func changesExisting(e *effect.Effect) bool {
	if e.Kind != effect.Writes && e.Kind != effect.Deletes || e.Creates || e.Place == effect.InTemp {
		return false
	}
	info, err := os.Lstat(e.Local())
	return err == nil && (info.Mode().IsRegular() || info.IsDir() && e.Recursive)
}

// existsNowhereElse reports whether a file or a folder holds anything that neither git nor a build can make again.
func (x *exchange) existsNowhereElse(ctx context.Context, e *effect.Effect) bool {
	if x.Decision.Site.InRebuilt(e.Path) && e.Loses == effect.LosesNothing {
		return false
	}
	path := e.Local()
	root, ok := gitdir.Root(filepath.Dir(path))
	if !ok {
		return true
	}
	pathspec := ":(literal)" + undo.Relative(path, root)
	status, err := x.World.Git(ctx, root, "status", "--porcelain", "--ignored", "--", pathspec)
	return err != nil || status != ""
}

// cancelUndo forgets what was saved for a call that will not run.
func (x *exchange) cancelUndo(id string) {
	if x.Undo != nil {
		x.Undo.Cancel(x.event.SessionID, id)
	}
}

// cancelDeclined forgets the calls of a batch that a person declined or another hook
// blocked, so that nothing which changes afterwards is put down to them.
func (x *exchange) cancelDeclined() {
	for _, c := range x.event.ToolCalls {
		response, _ := jsonvalue.Parse(c.ToolResponse) // anything but a string is a result
		if neverRan(response.Str()) {
			x.cancelUndo(c.ToolUseID)
		}
	}
}

// warmUndo starts the project's first checkpoint with the session. A folder that is
// no repository may be anything, so it waits for a call that needs it.
func (x *exchange) warmUndo(ctx context.Context) {
	if x.Undo == nil {
		return
	}
	project := x.World.Project()
	// A call will meet any fault of the store again, and report it.
	_ = x.Undo.Flush(ctx, project, true, x.Recorder(ctx))
	if _, isRepository := gitdir.Root(project); isRepository {
		_ = x.Undo.Warm(ctx, project)
	}
}

// undoably runs a formatter so that its changes are on record too. Otherwise they
// would be taken for the person's, and would stop an undo.
func (x *exchange) undoably(ctx context.Context, name string, paths []string, run func()) {
	if x.Undo == nil {
		run()
		return
	}
	call := x.sessionCall(cmp.Or(x.event.ToolUseID, "turn")+"/"+name, "format", "format "+name)
	var scope undo.Scope
	for _, path := range paths {
		scope.Targets = append(scope.Targets, undo.Target{Path: path})
	}
	_, _ = x.Undo.Begin(ctx, call, scope) // the call that changed the files has reported any fault
	run()
	_ = x.Undo.End(ctx, undo.Ending{Session: call.Session, ID: call.ID}, x.Recorder(ctx))
}
