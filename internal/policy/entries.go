package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/packs"
)

type entry struct {
	*Origin
	action string
	table  table
}

// An Entry describes one rule, limit or other part of a policy, for people.
type Entry struct {
	*Origin
	Action  string   // its verdict, or else what it does
	Summary string   // its reason, or else its keys
	Tools   []string // the names and globs that it is limited to

	trigger trigger
}

// PicksTool reports whether the entry applies to calls of a tool.
func (e *Entry) PicksTool(name string) bool { return e.trigger.picksTool(name) }

// Entries lists what is in force: the files' entries, then the built-in rules.
func (p *Policy) Entries() []Entry {
	var list []Entry
	for _, e := range p.entries {
		list = append(list, e.describe())
	}
	for _, e := range p.builtInEntries() {
		if e.action != "off" {
			list = append(list, e.describe())
		}
	}
	return list
}

func (p *Policy) builtInEntries() []entry {
	var list []entry
	add := func(origin *Origin, own hook.Verdict, t table) {
		verdict, on := p.setting(origin.ID, own)
		action := verdict.String()
		switch would := p.wouldBe(origin.ID, own); {
		case !on:
			action = "off"
		case verdict == hook.Pass && would.Stops():
			action = "would " + would.String()
		case verdict == hook.Pass:
			action = "watch"
		}
		list = append(list, entry{origin, action, t})
	}
	for _, f := range packs.All() {
		for i, r := range rulesOf(f) {
			add(&r.Origin, r.verdict, table{f.Tree.Get("rule").Items[i].Table, &builtInFile, "rule"})
		}
	}
	for _, origin := range []*Origin{&PastedCredential, &Placeholder, &RedactOutput} {
		add(origin, hook.Deny, table{})
	}
	add(&ModCode, hook.Ask, table{})
	slices.SortFunc(list, func(a, b entry) int { return strings.Compare(a.ID, b.ID) })
	return list
}

func (e entry) describe() Entry {
	d := Entry{Origin: e.Origin, Action: e.action, Summary: e.table.text("reason"), Tools: e.table.texts("tool")}
	if e.watches && e.action != modeWatch {
		d.Action = "would " + e.action
	}
	d.trigger.tools = toolPatterns(slices.Clone(d.Tools))
	switch {
	case e.Origin == &PastedCredential:
		d.Summary = "A prompt that holds a credential would put it in the transcript."
	case e.Origin == &Placeholder:
		d.Summary = "Writing a redaction placeholder to a file would destroy the secret it stands for."
	case e.Origin == &ModCode:
		d.Summary = "A mod that arrives whole, is edited or lies in an unusual place can overrule Claude Code's hooks."
	case e.Origin == &RedactOutput:
		d.Action = strings.Replace(d.Action, "deny", "redact", 1)
		d.Summary = "Secrets in a tool's output are replaced before the model reads it."
	case e.Layer != BuiltIn:
		var keys []string
		for _, key := range e.table.Entries {
			if !slices.Contains([]string{"id", "verdict", "over", "reason", "instead", "stops", "passes"}, key.Key) {
				keys = append(keys, key.Key+" = "+e.table.file.json(key.Value).String())
			}
		}
		d.Summary = strings.Join(keys, ", ")
	}
	return d
}

// Warnings lists what is valid but cannot be meant. Finding them loads every
// pack, so a tool call does not wait for it.
func (p *Policy) Warnings(now time.Time) []error {
	if len(p.settings) == 0 && len(p.exceptions) == 0 {
		return nil
	}
	var builtIn, rules []string
	for _, e := range p.builtInEntries() {
		pack, _, _ := strings.Cut(e.ID, ".")
		builtIn, rules = append(builtIn, pack, e.ID), append(rules, e.ID)
	}
	for _, r := range p.rules {
		rules = append(rules, r.ID)
	}
	var warnings []error
	warnf := func(at Origin, format string, args ...any) {
		warnings = append(warnings, &Error{Path: at.Path, Line: at.Line, Message: fmt.Sprintf(format, args...)})
	}
	for _, s := range p.settings {
		if s.ID != allPacks && !slices.Contains(builtIn, s.ID) {
			warnf(s.Origin, "there is no pack or built-in rule %q%s", s.ID, suggest(s.ID, builtIn))
		}
	}
	for _, e := range p.exceptions {
		if e.expired(now) {
			warnf(e.Origin, "this exception has expired; remove or renew it")
		}
		for _, id := range e.rules {
			if !slices.Contains(rules, id) {
				warnf(e.Origin, "there is no rule %q%s", id, suggest(id, rules))
			}
		}
	}
	return warnings
}

// Caveats lists, for people, the entries that wait for trust and the [Policy.Warnings].
func (p *Policy) Caveats(now time.Time) []string {
	var caveats []string
	for _, item := range p.Untrusted {
		const format = "%s: this %s entry is not in force as written until you run `pawl trust`"
		caveats = append(caveats, fmt.Sprintf(format, item.Source, item.Kind))
	}
	for _, warning := range p.Warnings(now) {
		caveats = append(caveats, warning.Error())
	}
	return caveats
}
