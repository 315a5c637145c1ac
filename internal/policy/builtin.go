package policy

import (
	"iter"
	"slices"
	"strings"
	"sync"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/match"
	"example.com/pawl/internal/packs"
	"example.com/pawl/internal/tomltree"
)

var (
	builtInSource = Source{Layer: BuiltIn}
	builtInFile   = file{Source: &builtInSource}
)

// The built-in rules that no pattern of effects can say, and so are code and not
// data. They answer to [packs] like any other.
var (
	PastedCredential = Origin{ID: "secrets.pasted-credential", Section: "prompt", Source: &builtInSource}
	Placeholder      = Origin{ID: "secrets.placeholder", Section: "code", Source: &builtInSource}
	ModCode          = Origin{ID: "self.mod-code", Section: "code", Source: &builtInSource}
	RedactOutput     = Origin{ID: "secrets.redact-output", Section: "code", Source: &builtInSource}
)

// Fault is the origin of a refusal that Pawl gives because it cannot decide.
var Fault = Origin{ID: "pawl.fault", Section: "code", Source: &builtInSource}

// compiled holds the rules of each file of the packs that has been needed.
var compiled struct {
	sync.RWMutex
	rules map[*tomltree.Table][]*rule
}

func rulesOf(f packs.File) []*rule {
	compiled.RLock()
	rules, ok := compiled.rules[f.Tree]
	compiled.RUnlock()
	if ok {
		return rules
	}
	for _, v := range f.Tree.Get("rule").Items {
		rules = append(rules, table{v.Table, &builtInFile, "rule"}.rule())
	}
	compiled.Lock()
	defer compiled.Unlock()
	if first, ok := compiled.rules[f.Tree]; ok {
		return first
	}
	if compiled.rules == nil {
		compiled.rules = make(map[*tomltree.Table][]*rule)
	}
	compiled.rules[f.Tree] = rules
	return rules
}

// builtIns yields the built-in rules that may select a call or any of its effects.
func builtIns(tool string, effects []effect.Effect) iter.Seq[*rule] {
	return func(yield func(*rule) bool) {
		for _, f := range packs.For(match.PackKeys(tool, effects)...) {
			for _, r := range rulesOf(f) {
				if !yield(r) {
					return
				}
			}
		}
	}
}

// A setting is one line of [packs].
type setting struct {
	Origin         // its ID names a pack or a rule
	level   string // one of Levels
	trusted bool
}

// Levels are the values of a setting in [packs]. "on" keeps each rule's own verdict.
var Levels = []string{"off", "watch", "ask", "deny", "on"}

// addSettings reads [packs]. An id that is not quoted arrives as a nested table.
func (t table) addSettings(prefix string) {
	for _, e := range t.Entries {
		origin := Origin{ID: prefix + e.Key, Section: "packs", Line: e.Line, Source: t.file.Source}
		s := setting{Origin: origin, level: e.Text}
		switch {
		case s.ID == ModeKey.Name:
			t.addPacksMode(e.Value)
			continue
		case e.Kind == tomltree.TableKind:
			table{e.Table, t.file, t.section}.addSettings(s.ID + ".")
			continue
		case e.Kind == tomltree.Bool:
			s.level = map[bool]string{true: "on", false: "off"}[e.IsTrue()]
		case !slices.Contains(Levels, s.level):
			t.failf(e.Key, "%s cannot be %q; it takes %s", s.ID, s.level, strings.Join(Levels, ", "))
		}
		s.trusted = s.level == "deny" || s.level == "on" ||
			t.file.isTrusted("packs", "[packs]\n\""+s.ID+"\" = \""+s.level+"\"", e.Line)
		t.file.policy.settings = append(t.file.policy.settings, s)
	}
}

func (s *setting) names(id string) bool {
	if s.ID == allPacks {
		return joinsTrial(id)
	}
	rest, ok := strings.CutPrefix(id, s.ID)
	return ok && (rest == "" || rest[0] == '.')
}

// pins reports whether the setting is a file's word on its rules, and no mere trial.
func (s *setting) pins() bool { return s.ID != allPacks && !s.watches }

// settingsOf yields each file's setting for a built-in rule. Within a file, one of
// the rule outranks one of its pack, and that outranks the mode of all packs.
func (p *Policy) settingsOf(id string) iter.Seq[*setting] {
	return func(yield func(*setting) bool) {
		for i := range p.Sources {
			var s *setting
			for k := range p.settings {
				c := &p.settings[k]
				if c.Source == &p.Sources[i] && c.trusted && c.names(id) && (s == nil || len(c.ID) > len(s.ID)) {
					s = c
				}
			}
			if s != nil && !yield(s) {
				return
			}
		}
	}
}

// setting returns the verdict in force for a built-in rule, and whether the rule
// applies at all. Among files, the strictest wins.
func (p *Policy) setting(id string, own hook.Verdict) (verdict hook.Verdict, on bool) {
	set := false
	for s := range p.settingsOf(id) {
		on = on || s.level != "off"
		switch {
		case s.watches && s.level != modeWatch:
			continue // it is only on trial
		case s.level == "on":
			verdict = max(verdict, own)
		default:
			verdict = max(verdict, parseVerdict(s.level))
		}
		set = true
	}
	if !set {
		return own, true
	}
	return verdict, on
}

// Verdict returns the verdict in force for one of the built-in rules that are
// code: Pass if it is off or only watches.
func (p *Policy) Verdict(rule *Origin) hook.Verdict {
	verdict, _ := p.setting(rule.ID, hook.Deny)
	return verdict
}
