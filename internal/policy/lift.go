package policy

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect"
)

// A stop is one effect for which a rule stops a call. It has none if the rule is
// about the whole call, or about something that is not wholly known.
type stop struct {
	origin *Origin
	effect *effect.Effect
}

// maxStops is how many effects are told apart. A call with more is stopped as a whole.
const maxStops = 32

// noteStop records a hit of a rule that stops the call, and reports whether more are of use.
func (j *judge) noteStop(origin *Origin, h hit) (more bool) {
	s := stop{origin, h.effect}
	if h.maybe || h.effect == nil || !h.effect.Known() || len(j.stops) >= maxStops {
		s.effect = nil
	}
	j.stops = append(j.stops, s)
	return s.effect != nil
}

// Stopped returns every effect for which a finding stops the call, or nil if it
// stops the call as a whole.
func (d *Decision) Stopped(f *Finding) (effects []*effect.Effect) {
	for _, s := range d.stops {
		if s.origin == f.Origin && s.effect == nil {
			return nil
		} else if s.origin == f.Origin {
			effects = append(effects, s.effect)
		}
	}
	return effects
}

// MayLift reports whether the person at this machine may let a call past a finding.
// They may if it is a rule's or a limit's, and neither managed nor a team's.
func (p *Policy) MayLift(f *Finding) bool {
	return (f.Section == "rule" || f.Section == "limit" || f.Origin == &ModCode) && p.mayLoosen(nil, f.Origin)
}

// Excuse lets a call past the findings that stop it and that pass a test.
func (d *Decision) Excuse(why string, excused func(*Finding) bool) {
	for i := range d.Findings {
		if f := &d.Findings[i]; f.Verdict.Stops() && excused(f) {
			f.Verdict, f.Excused, f.Message = hook.Pass, true, prose(f.Ground(), why)
		}
	}
	d.Add()
}

// Ground returns why a finding stops a call, without its advice for the model.
func (f *Finding) Ground() string { return strings.TrimSpace(strings.TrimSuffix(f.Message, f.advice)) }

// Prompt returns what a person is shown when the verdict is Ask.
func (d *Decision) Prompt() string { return d.Grounds() + " Allow it?" }

// Grounds tells a person why the call asks, without the advice that is meant for the model.
func (d *Decision) Grounds() string {
	asks := slices.DeleteFunc(slices.Clone(d.Findings), func(f Finding) bool { return f.Verdict != hook.Ask })
	var lines []string
	for _, f := range asks[:min(len(asks), maxReasons)] {
		lines = append(lines, fmt.Sprintf("Pawl rule %s: %s", f.ID, prose(f.Ground())))
	}
	return strings.Join(lines, "\n")
}
