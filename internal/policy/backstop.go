package policy

import (
	"slices"
	"strings"

	"example.com/pawl/internal/effect"
)

// hasBackstop reports whether a rule need not ask about a write that might break it,
// because the write is a script's, its path is computed, and something else will see
// the real one: the fence, which refuses it, or undo, whose record is judged afterwards.
func (r *rule) hasBackstop(j *judge, e *effect.Effect) bool {
	isChange := e.Kind == effect.Writes || e.Kind == effect.Deletes
	if r.Layer == BuiltIn || !isChange || e.Known() || e.Remote != "" || !inScript(e.Command) || j.Safeguards == nil {
		return false
	}
	available := j.Safeguards()
	// The fence holds what a rule says of writes, and nothing that it says of deletions alone.
	isFenced := available.Fence && r.isStanding() && r.selector.Deletes == nil && r.after == nil && r.requires == nil
	guarded := slices.Concat(r.selector.Writes, r.selector.Deletes)
	isRecorded := available.Undo && !slices.ContainsFunc(guarded, leavesProject)
	return isFenced || isRecorded
}

// inScript reports whether a command runs a script file, or comes from one.
func inScript(c *effect.Command) bool {
	for ; c != nil; c = c.Parent {
		if c.InScript || c.Script != nil {
			return true
		}
	}
	return false
}

// leavesProject reports whether a path pattern starts anywhere but at the project.
func leavesProject(pattern string) bool {
	return strings.ContainsAny(pattern[:1], "/~$") || strings.HasPrefix(pattern, "..") || effect.HasDrive(pattern)
}
