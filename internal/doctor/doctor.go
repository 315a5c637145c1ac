// Package doctor finds hooks that look installed and do nothing, anyone's, and
// checks Pawl's own installation.
//
// What Claude Code would make of a file comes from the strict mode of package
// settings. What was meant comes from the lenient mode.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"example.com/pawl/engine/settings"
	"example.com/pawl/internal/install"
	"example.com/pawl/internal/term"
	"example.com/pawl/internal/world"
)

// A Severity says whether a finding fails the examination.
type Severity string

// The severities.
const (
	Fault  Severity = "fault"
	Advice Severity = "advice"
)

// A Finding is one thing that is wrong.
type Finding struct {
	Severity Severity `json:"severity"`
	Kind     string   `json:"kind"` // as listed in docs/doctor.md
	Path     string   `json:"file"`
	Line     int      `json:"line,omitzero"`
	Message  string   `json:"message"`
	Cost     string   `json:"cost,omitempty"`
	Remedy   string   `json:"remedy,omitempty"`    // what a person can do
	Fixed    string   `json:"corrected,omitempty"` // the lines in question, as they should be
	Fixable  bool     `json:"fixable"`             // by [Doctor.Plan]

	fix fix
}

// A Doctor examines one project on one machine.
type Doctor struct {
	Site     install.Site
	Settings settings.Locations
}

// A Report is the outcome of an examination.
type Report struct {
	Files    []string  `json:"files"`
	Hooks    int       `json:"hooks"`
	Guarded  []string  `json:"guarded"`          // the agents in which Pawl is in force
	Fence    string    `json:"fence"`            // the mechanisms that held in the self-test; empty if the fence is off
	Fenced   []string  `json:"fenced,omitempty"` // the agents whose commands it holds
	Trials   []Trial   `json:"trials,omitempty"`
	Findings []Finding `json:"findings"`
}

// Count returns how many findings have the severity.
func (r *Report) Count(s Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity == s {
			n++
		}
	}
	return n
}

// Examine checks every hook in every scope, and Pawl itself. It starts other
// people's hooks only if run is set.
func (d *Doctor) Examine(ctx context.Context, run bool) *Report {
	e := d.examineHooks(ctx, drafts{})
	e.withdrawHarmfulFixes(ctx)
	e.checkStateFile()
	r := &Report{Hooks: len(e.hooks)}
	for _, f := range e.strict.Files {
		r.Files = append(r.Files, f.Path)
	}
	for _, h := range e.hooks {
		h.checkRisks(ctx)
	}
	if run {
		r.Trials = e.try(ctx)
	}
	r.Guarded = e.checkPawl(ctx)
	r.Fence, r.Fenced = e.checkFences(ctx)
	r.Findings = e.findings
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(-cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	return r
}

// An exam is one pass over the files, as they are or as the fixes so far would
// leave them.
type exam struct {
	*Doctor
	drafts   drafts
	strict   *settings.Set // what Claude Code reads
	meant    *settings.Set
	hooks    []*hookExam
	servers  []string    // the MCP servers that are configured, as in tools' names
	shared   func() bool // git would commit the project's settings
	findings []Finding
	said     map[string]bool
}

func (d *Doctor) examineHooks(ctx context.Context, drafts drafts) *exam {
	e := &exam{Doctor: d, drafts: drafts, servers: serverNames(d.Settings), said: map[string]bool{}}
	e.shared = sync.OnceValue(func() bool {
		listed, _ := new(world.Local).Git(ctx, d.Settings.Project, "ls-files", "--cached", "--others",
			"--exclude-standard", ".claude/settings.json")
		return listed != "" // which it is not outside a repository
	})
	e.strict, e.meant = e.load(settings.Strict, drafts), e.load(settings.Lenient, drafts)
	for _, f := range e.strict.Files {
		e.checkFile(f)
	}
	for _, f := range e.meant.Files {
		for _, h := range f.Hooks {
			if ctx.Err() == nil {
				e.hooks = append(e.hooks, e.checkHook(h))
			}
		}
	}
	e.checkShadows()
	return e
}

// load reads the settings as the drafts would leave them.
func (e *exam) load(mode settings.Mode, drafts drafts) *settings.Set {
	return e.Settings.LoadWith(mode, func(src settings.Source) *settings.File {
		if draft := drafts[src.Path]; draft != nil {
			return settings.Parse(src, draft.After, mode)
		}
		return settings.Read(src, mode)
	})
}

// add records a finding, once: hooks may share a matcher, a script or a program.
func (e *exam) add(f Finding) {
	key := fmt.Sprint(f.Path, f.Line, f.Message)
	if f.Kind == missingCommand {
		key = fmt.Sprint(f.Severity, f.Message)
	}
	if e.said[key] {
		return
	}
	e.said[key] = true
	f.Fixed, f.Fixable = f.fix.preview(), f.fix.automatic
	e.findings = append(e.findings, f)
}

// checkFile reports what Claude Code drops from a file, or switches off.
func (e *exam) checkFile(f *settings.File) {
	meant := settings.Parse(f.Source, f.Data, settings.Lenient)
	for _, p := range f.Problems {
		if p.Kind == settings.BadMatcher || p.Kind == settings.BadIf {
			continue // the hook's own checks can say more
		}
		finding := Finding{
			Severity: Fault, Kind: string(p.Kind), Path: p.Path, Line: p.Line, Message: p.Message,
			Cost: "this entry is ignored", fix: editSettings(f, p.Fix...),
		}
		switch {
		case p.Loss == settings.LosesFile && f.Scope == settings.Managed:
			finding.Cost = "Claude Code does not start"
		case p.Loss == settings.LosesFile:
			finding.Cost = "this whole file is ignored" + contents(meant)
		case p.Kind == settings.UnknownEvent && p.Fix == nil:
			finding.Remedy = "use one of the events in Claude Code's hooks reference"
		}
		e.add(finding)
	}
	if by, key := e.strict.DisabledBy(f); by != nil && len(f.Hooks) > 0 {
		e.add(Finding{
			Severity: Fault, Kind: "disabled", Path: by.Path, Line: by.Spans[key].Line,
			Message: fmt.Sprintf("%s switches off the hooks in %s", key, f.Path),
			Cost:    "nothing comes of its " + term.Count(len(f.Hooks), "hook"),
			fix:     editSettings(by, by.Spans[key].Replace("false")),
		})
	}
}

func contents(f *settings.File) string {
	switch hooks, rules := term.Count(len(f.Hooks), "hook"), term.Count(f.DenyRules, "deny rule"); {
	case len(f.Hooks) > 0 && f.DenyRules > 0:
		return ", with its " + rules + " and " + hooks
	case len(f.Hooks) > 0:
		return ", with its " + hooks
	case f.DenyRules > 0:
		return ", with its " + rules
	}
	return ""
}
