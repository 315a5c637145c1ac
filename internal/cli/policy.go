package cli

import (
	"time"

	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/policy/layers"
)

// policyWarnings returns what a person should know of a policy that loaded.
func policyWarnings(l layout.Layout, p *policy.Policy) []string {
	warnings := p.Caveats(time.Now())
	for _, warning := range layers.Misnamed(l) {
		warnings = append(warnings, warning.Error())
	}
	return warnings
}

// loadPolicy loads the layers that apply in the working directory, and warns of
// what is amiss with them.
func (a *app) loadPolicy() (layout.Layout, *policy.Policy, error) {
	l, err := a.layout()
	if err != nil {
		return l, nil, err
	}
	p, err := layers.Load(l)
	if err != nil {
		return l, nil, err
	}
	for _, warning := range policyWarnings(l, p) {
		a.warn(warning)
	}
	a.warnWatching(p)
	return l, p, nil
}

// warnWatching tells the person of whatever is in watch mode, lest they rely on it.
func (a *app) warnWatching(p *policy.Policy) {
	for _, notice := range p.Watching() {
		a.warn(notice.Error())
	}
}

// policyIfValid is for commands that must work while the policy is broken.
func (a *app) policyIfValid() *policy.Policy {
	if l, err := a.layout(); err == nil {
		if p, err := layers.Load(l); err == nil {
			return p
		}
	}
	return &policy.Policy{}
}
