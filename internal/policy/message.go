package policy

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pawl/hook"
)

// maxReasons is how many findings a refusal spells out.
const maxReasons = 3

// Reason explains a verdict other than Pass, for the model's next step.
func (d *Decision) Reason() string {
	if d.Verdict == hook.Pass {
		return ""
	}
	leads := map[hook.Verdict]string{hook.Deny: "Denied", hook.Ask: "Held for approval", hook.Allow: "Allowed"}
	lead := leads[d.Verdict]
	var lines []string
	for _, f := range d.Findings {
		if f.Verdict == d.Verdict && len(lines) < maxReasons {
			lines = append(lines, prose(fmt.Sprintf("%s by Pawl rule %s", lead, f.ID), f.Message))
		}
	}
	return strings.Join(lines, "\n")
}

// Changes tells the model how its input was rewritten, unless that is to be silent.
func (d *Decision) Changes() string {
	var lines []string
	for _, f := range d.Findings {
		if f.Tell {
			lines = append(lines, fmt.Sprintf("Pawl rule %s changed this call. %s", f.ID, f.Message))
		}
	}
	return strings.Join(lines, "\n")
}

// prose joins sentences, skipping empty ones and ending each with a full stop.
func prose(sentences ...string) string {
	var b strings.Builder
	for _, s := range sentences {
		if s = strings.TrimSpace(s); s == "" {
			continue
		}
		if b.Len() > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(s)
		if !strings.ContainsAny(s[len(s)-1:], ".?!") {
			b.WriteByte('.')
		}
	}
	return b.String()
}

// capitalized makes a sentence of an error about a field, which begins with
// "the" or with the field's path.
func capitalized(err error) string {
	if rest, ok := strings.CutPrefix(err.Error(), "the "); ok {
		return "The " + rest
	}
	return "The field " + err.Error()
}

// Describe states the limits and budgets on a tool, for its description, so
// that a model can keep within them unprompted.
func (p *Policy) Describe(tool string) string {
	var sentences []string
	for _, l := range p.limits {
		if l.picksTool(tool) && l.when == nil && !l.silent && !l.watches {
			sentences = append(sentences, fmt.Sprintf("%s must be %s", l.field.path, l.bounds(l.max.String())))
		}
	}
	for _, b := range p.Budgets {
		if b.picksTool(tool) && b.tools != nil && b.when == nil && !b.watches {
			sentences = append(sentences, b.describe(b.max.String()))
		}
	}
	if len(sentences) == 0 {
		return ""
	}
	slices.Sort(sentences)
	return "Limits, enforced by policy: " + strings.Join(sentences, "; ") + "."
}
