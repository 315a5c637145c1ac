package guard

import (
	"errors"
	"path"
	"path/filepath"
	"slices"

	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
	"example.com/pawl/internal/policy/layers"
	"example.com/pawl/internal/undo"
)

// workplaces returns the folders that the call works in, and the paths that it
// touches. A pawl.toml in or above any of them applies to it.
func (x *exchange) workplaces() []string {
	places := []string{x.event.Cwd}
	add := func(p string) {
		if effect.HasHole(p) {
			p = effect.KnownDir(p)
		}
		if p = effect.Native(p); p != "" && p != places[len(places)-1] {
			places = append(places, p)
		}
	}
	for i := range x.Decision.Effects {
		switch e := &x.Decision.Effects[i]; {
		case e.Kind == effect.Runs && e.Command.Remote == "":
			add(e.Command.Dir)
		case e.Remote == "" && (e.Recursive || x.readsFolder(e)):
			add(e.Path)
		case e.Remote == "" && e.Path != "":
			add(path.Dir(e.Path))
		}
	}
	return places
}

// readsFolder reports whether an effect reads a folder, as a search does.
func (x *exchange) readsFolder(e *effect.Effect) bool {
	return e.Kind == effect.Reads && x.Decision.Site.Lstat(e.Path).Kind == site.Directory
}

// addPoliciesOver brings in the policies of the folders in which a step made
// changes that nobody foresaw, for this event and for the end of the turn.
func (x *exchange) addPoliciesOver(step *undo.Step) {
	changes := step.Surprises.Files
	var folders []string
	for _, c := range changes[:min(len(changes), maxJudgedChanges)] {
		folders = append(folders, filepath.Dir(c.Path))
	}
	if x.addPolicies(slices.Compact(folders)) {
		x.session.NotePolicyFolders(step.ID, x.nested)
	}
}

// addPolicies lays the policies of the project's folders that hold these places
// over the guard's own, for this event alone. It reports whether there were any.
func (x *exchange) addPolicies(places []string) bool {
	if x.Layout.Project == "" {
		return false
	}
	if x.nested = layers.Nested(x.Layout, x.Policy, places); len(x.nested) == 0 {
		return false
	}
	extended := *x.Guard
	p, err := layers.Extend(x.Layout, x.Policy, x.nested)
	extended.Policy, extended.Broken = p, errors.Join(x.Broken, err)
	x.Guard = &extended
	return true
}
