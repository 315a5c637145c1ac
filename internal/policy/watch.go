package policy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/pawl/hook"
	"example.com/pawl/internal/money"
	"example.com/pawl/internal/tomltree"
)

// A file in watch mode is on trial. Every call gets the verdict and the input that
// it would get without the file, and the findings say what the file would have done.

// The values of `mode`, at the top of a file or in [packs].
const (
	modeEnforce = "enforce"
	modeWatch   = "watch"
)

// ModeKey is the key that puts a file, or in [packs] the built-in rules, on trial.
var ModeKey = Key{
	Name: "mode", OneOf: []string{modeEnforce, modeWatch},
	Doc: `With "watch", entries record the verdict that they would have given, and stop nothing.`,
}

// Watches reports whether the file is in watch mode. It is known once the file is compiled.
func (s *Source) Watches() bool { return s.watches }

// readMode settles the file's mode. One that names none watches if it is read only
// because files in watch mode include it.
func (t table) readMode() {
	f := t.file
	watched, enforced := false, false
	for i := range f.policy.Sources {
		if other := &f.policy.Sources[i]; other != f.Source && other.includes(f.Source) {
			watched, enforced = watched || other.watches, enforced || !other.watches
		}
	}
	watches := watched && !enforced
	if t.has(ModeKey.Name) {
		watches = t.text(ModeKey.Name) == modeWatch
	}
	watches = watches && !f.Enforced
	if f.watches != watches { // sources that are compiled again may be in use
		f.watches = watches
	}
}

func (s *Source) includes(other *Source) bool {
	namesOther := func(pattern string) bool {
		return doublestar.MatchUnvalidated(filepath.ToSlash(pattern), filepath.ToSlash(other.Path))
	}
	return s.Layer == other.Layer && s.Scope == other.Scope && slices.ContainsFunc(s.Includes, namesOther)
}

// allPacks is the id of the setting that `mode` in [packs] makes.
const allPacks = ""

// addPacksMode reads `mode` in [packs].
func (t table) addPacksMode(v tomltree.Value) {
	t.checkValue(&ModeKey, v)
	if layer := t.file.Layer; layer != User && layer != Managed {
		t.failf(ModeKey.Name, "only the user's or the managed policy can set the mode of the packs; "+
			"for this file's own entries, put mode at the top, before any section")
	}
	if v.Text == modeWatch {
		origin := Origin{ID: allPacks, Section: "packs", Line: v.Line, Source: t.file.Source}
		watch := setting{Origin: origin, level: modeWatch, trusted: true}
		t.file.policy.settings = append(t.file.policy.settings, watch)
	}
}

// joinsTrial reports whether a built-in rule follows the mode of the packs. Those
// that guard Pawl itself do not, since every other file's rules rest on them. Nor
// does redaction, which stops nothing.
func joinsTrial(id string) bool { return !strings.HasPrefix(id, "self.") && id != RedactOutput.ID }

// wouldBe returns the verdict that a built-in rule would have if nothing that
// names it only watched. It is Pass if nothing does.
func (p *Policy) wouldBe(id string, own hook.Verdict) (verdict hook.Verdict) {
	for s := range p.settingsOf(id) {
		switch {
		case s.level == modeWatch || s.watches && s.level == "on":
			verdict = max(verdict, own)
		case s.watches:
			verdict = max(verdict, parseVerdict(s.level))
		}
	}
	return verdict
}

// judge applies a rule with the verdict that is in force for it, and notes a
// stricter one that it is only on trial for.
func (r *rule) judge(j *judge, verdict hook.Verdict) {
	would := r.would
	if r.Layer == BuiltIn {
		would = j.policy.wouldBe(r.ID, r.verdict)
	}
	if verdict != hook.Pass || would == hook.Pass {
		r.apply(j, verdict)
	}
	if would > verdict {
		j.watching = true
		r.apply(j, would)
		j.watching = false
	}
}

// find records a finding. That of an entry on trial gives no verdict.
func (j *judge) find(f Finding) {
	if j.watching || f.watches {
		f = f.watched()
	}
	j.Decision.find(f)
}

func (f Finding) watched() Finding {
	f.Would, f.Verdict, f.Tell = f.Verdict, hook.Pass, false
	return f
}

// codeFinding returns the finding of a built-in rule that is code, and whether the rule is on.
func (p *Policy) codeFinding(rule *Origin, own hook.Verdict, message string) (Finding, bool) {
	verdict, on := p.setting(rule.ID, own)
	f := Finding{Origin: rule, Verdict: verdict, Message: message}
	if would := p.wouldBe(rule.ID, own); would > verdict {
		f.Would = would
	}
	return f, on
}

// withholdApproval leaves a call to the agent's own prompt if a built-in rule would
// have stopped it. A trial of the packs must not approve what they object to.
func (j *judge) withholdApproval() {
	objects := func(f Finding) bool { return f.Layer == BuiltIn && f.Would.Stops() }
	if j.Verdict == hook.Allow && slices.ContainsFunc(j.Findings, objects) {
		j.Withdraw("A built-in rule in watch mode objects to it")
	}
}

// meter notes that a limit, a budget or a rule against duplicates applies to the call.
func (j *judge) meter(origin *Origin) {
	j.Metered = true
	j.MustRecord = j.MustRecord || !origin.watches
}

// NoteExceeded is [Policy.AddShortfalls] for the accounts that a call was let
// past. Those of an entry on trial give no verdict.
func (p *Policy) NoteExceeded(d *Decision, exceeded []money.Shortfall, now time.Time) {
	var found Decision
	p.AddShortfalls(&found, exceeded, now)
	for _, f := range found.Findings {
		if f.watches {
			f = f.watched()
		}
		d.find(f)
	}
	d.Add()
}

// Watching returns a notice for each file that is in watch mode or puts the packs in it.
func (p *Policy) Watching() []*Error {
	var notices []*Error
	for i := range p.Sources {
		if s := &p.Sources[i]; s.watches {
			what := cmp.Or(map[Layer]string{Team: "the team's policy"}[s.Layer], "this file")
			notices = append(notices, &Error{
				Path:    s.Path,
				Message: what + " is in watch mode, so its entries stop nothing and only record what they would do",
			})
		}
	}
	for _, s := range p.settings {
		if s.ID == allPacks {
			notices = append(notices, &Error{
				Path: s.Path, Line: s.Line,
				Message: "the built-in packs are in watch mode, so they stop nothing but attempts on Pawl itself",
			})
		}
	}
	return notices
}
