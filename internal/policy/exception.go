package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/match"
	"example.com/pawl/internal/effect/site"
	"example.com/pawl/internal/jsonvalue"
)

// An exception is a narrow case in which some rules do not apply.
type exception struct {
	Origin
	trigger
	rules []string
	ends  time.Time // zero if it never does
}

func (t table) addException() {
	e := &exception{Origin: t.origin(), rules: t.texts("rule")}
	e.trigger = t.trigger(&e.Origin)
	e.loosens = true
	if t.has("expires") {
		day, err := time.Parse(time.DateOnly, t.text("expires"))
		if err != nil {
			t.failf("expires", "expires must be a date such as 2030-01-31")
		}
		e.ends = day.AddDate(0, 0, 1)
	}
	if t.isTrusted(e.facts()...) {
		t.file.policy.exceptions = append(t.file.policy.exceptions, e)
		t.enlist(&e.Origin, "except")
	}
}

func (e *exception) expired(now time.Time) bool { return !e.ends.IsZero() && !now.Before(e.ends) }

// excuses reports whether an exception covers one hit of a rule.
func (j *judge) excuses(r *rule, h hit) bool {
	for _, e := range j.policy.exceptions {
		if !slices.Contains(e.rules, r.ID) || e.expired(j.Now) || !j.policy.mayLoosen(e.Source, &r.Origin) {
			continue
		}
		if e.watches && !j.watching {
			continue // on trial itself, so it lifts only what is
		}
		for own := range e.hits(j) {
			if own.err == nil && (own.effect == nil || own.effect == h.effect) {
				return true
			}
		}
	}
	return false
}

// mayLoosen reports whether a file may make an exception to a rule. What a
// managed file states, or pins among the built-in rules, only its own layer can loosen.
func (p *Policy) mayLoosen(by *Source, rule *Origin) bool {
	outside := func(layer Layer) bool { return layer <= Team && (by == nil || by.Layer != layer) }
	if rule.Layer != BuiltIn {
		return !outside(rule.Layer)
	}
	return !slices.ContainsFunc(p.settings, func(s setting) bool {
		return outside(s.Layer) && s.pins() && s.names(rule.ID)
	})
}

// Exception returns the TOML that would let a stopped call through, for the
// person's own policy, or "" if none would.
func (p *Policy) Exception(d *Decision, now time.Time) string {
	var text strings.Builder
	for _, f := range d.Findings {
		if !f.Verdict.Stops() {
			break
		}
		if f.Effect == nil || f.Section != "rule" || !p.mayLoosen(nil, f.Origin) || !coversItself(d.Site, f.Effect) {
			return ""
		}
		fmt.Fprintf(&text, "[[exception]]\nrule = %s\n%s = %s\nreason = \"why this is safe\"\nexpires = %s\n",
			jsonvalue.NewString(f.ID), f.Effect.Kind, jsonvalue.NewString(f.Effect.Target()),
			now.AddDate(0, 0, 30).Format(time.DateOnly))
	}
	return text.String()
}

// coversItself is false for an effect that is partly unknown.
func coversItself(at *site.Site, e *effect.Effect) bool {
	target := []string{e.Target()}
	s := match.Selector{
		Runs: target, Reads: target, Writes: target, Deletes: target,
		Connects: target, Reveals: target, Unknown: target,
	}
	return e.Known() && len(target[0]) < 300 && s.Covers(at, e)
}
