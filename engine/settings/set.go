package settings

import (
	"os"
	"slices"
	"strconv"

	"example.com/pawl/internal/environ"
)

// A Set is all the files that apply to a project, in the order of their scopes.
type Set struct {
	Mode  Mode
	Files []*File
	Paths []string // everything, present or not, whose change could change the set
}

// Hooks returns the hooks that are switched on, duplicates included.
func (s *Set) Hooks() (hooks []*Hook) {
	for _, f := range s.Files {
		if by, _ := s.DisabledBy(f); by == nil {
			hooks = append(hooks, f.Hooks...)
		}
	}
	return hooks
}

// binds reports whether the switches in one file reach the hooks of another.
func (s *Set) binds(by, f *File) bool {
	if s.Mode == Strict {
		return by.Scope == Managed || f.Scope != Managed
	}
	return !f.Outranks(by.Source)
}

// DisabledBy returns the file and the key that switch a file's hooks off, or nil.
func (s *Set) DisabledBy(f *File) (by *File, key string) {
	for _, by := range s.Files {
		switch {
		case by.DisableAllHooks && s.binds(by, f):
			return by, "disableAllHooks"
		case by.AllowManagedHooksOnly && by.Scope == Managed && f.owner() != Managed:
			return by, "allowManagedHooksOnly"
		}
	}
	return nil, ""
}

// Environ returns a hook's environment, but for what depends on the event: the
// process's own without the model's credentials, and what the settings add. A
// project's variables reach only its own hooks, in either mode: with PATH it
// could replace any. Of two entries with one name the later counts.
func (s *Set) Environ(h *Hook, project string) []string {
	env, managed := os.Environ(), []string{}
	for _, f := range s.Files {
		for name, value := range f.Env {
			if f.Scope == Managed {
				managed = append(managed, name+"="+value)
			} else if !f.FromProject() || h.File.FromProject() {
				env = append(env, name+"="+value)
			}
		}
	}
	env = append(env, managed...)
	env = slices.DeleteFunc(env, func(entry string) bool { return environ.Withheld(entry, h.AllowedEnvVars) })
	if h.File.PluginRoot != "" {
		env = append(env, "CLAUDE_PLUGIN_ROOT="+h.File.PluginRoot, "CLAUDE_PLUGIN_DATA="+h.File.PluginData)
	}
	return append(env, "CLAUDECODE=1", "CLAUDE_PROJECT_DIR="+project, "CLAUDE_PID="+strconv.Itoa(os.Getpid()))
}

// AllowsURL reports whether allowedHttpHookUrls lets an http hook run.
func (s *Set) AllowsURL(h *Hook) bool {
	limited := false
	for _, f := range s.Files {
		if f.AllowedHTTPHookURLs == nil || !s.binds(f, h.File) {
			continue
		}
		if slices.ContainsFunc(f.AllowedHTTPHookURLs, func(pattern string) bool { return wildcard(pattern, h.URL) }) {
			return true
		}
		if limited = true; s.Mode == Lenient {
			break // a narrower scope cannot lengthen the list
		}
	}
	return !limited
}

// ProjectOverridesUser reports whether the user has asked, with the key
// projectOverridesUser, that a project's hooks replace their own for the same
// event. A project cannot ask for it.
func (s *Set) ProjectOverridesUser() bool {
	yields := func(f *File) bool { return f.Scope == User && f.ProjectOverridesUser }
	return s.Mode == Lenient && slices.ContainsFunc(s.Files, yields)
}

// Distinct returns the hooks that run when all of the given ones are selected.
// Of duplicates, Claude Code keeps the last unless one is managed. Lenient mode
// keeps the first, and also a later one that is stricter.
func (s *Set) Distinct(hooks []*Hook) (kept []*Hook) {
	seen := map[string]int{}
	for _, h := range hooks {
		id := h.Identity()
		switch i, duplicate := seen[id]; {
		case !duplicate || s.Mode == Lenient && !kept[i].Covers(h):
			seen[id] = len(kept)
			kept = append(kept, h)
		case s.Mode == Strict && kept[i].File.Scope != Managed:
			kept[i] = h
		}
	}
	return kept
}

// enabledPlugins maps each plugin that is on to the scope that switched it on.
func (s *Set) enabledPlugins() map[string]Scope {
	by := map[string]*File{}
	for _, f := range s.Files {
		for id, on := range f.EnabledPlugins {
			if earlier := by[id]; earlier == nil || on != earlier.EnabledPlugins[id] && s.binds(f, earlier) {
				by[id] = f
			}
		}
	}
	enabled := map[string]Scope{}
	for id, f := range by {
		if f.EnabledPlugins[id] {
			enabled[id] = f.Scope
		}
	}
	return enabled
}
