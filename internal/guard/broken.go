package guard

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/match"
	"example.com/pawl/internal/effect/site"
	"example.com/pawl/internal/policy"
)

// viewers are the commands that may look at a broken policy, for agents that
// read files only through the shell.
var viewers = []string{"cat", "head", "tail", "nl", "grep", "rg", "pawl test"}

// decideBroken adds to the built-in rules' decision what a broken policy means.
// No rule of the user's can be relied on, so every call is denied but those that
// lead out: reading the broken file passes, and editing it asks.
func (x *exchange) decideBroken() {
	verdict := hook.Deny
	advice := "Every tool call is denied until it is mended: read that file and correct it, or tell the user."
	if fault, ok := errors.AsType[*policy.Error](x.Broken); ok {
		verdict = mending(x.Decision.Site, x.Decision.Effects, fault.Path)
	}
	switch verdict {
	case hook.Pass:
		return
	case hook.Ask:
		advice = "This call may change it."
	}
	firstFault, _, _ := strings.Cut(x.Broken.Error(), "\n")
	x.Decision.Add(policy.Finding{
		Origin: &policy.Fault, Verdict: verdict,
		Message: fmt.Sprintf("The policy is broken: %s. %s", strings.TrimRight(firstFault, ".?"), advice),
	})
}

func mending(at *site.Site, effects []effect.Effect, path string) hook.Verdict {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	looks := match.Selector{Runs: viewers}
	verdict, relevant := hook.Pass, false
	for i := range effects {
		e := &effects[i]
		switch {
		case e.Inert:
		case e.Kind == effect.Runs:
			relevant = relevant || e.Target() == "pawl test"
			if !looks.Covers(at, e) {
				verdict = hook.Ask // such as sed, which may show the file or change it
			}
		case e.Local() != filepath.ToSlash(path):
			return hook.Deny
		case e.Kind == effect.Reads:
			relevant = true
		default:
			verdict, relevant = hook.Ask, true
		}
	}
	if !relevant {
		return hook.Deny
	}
	return verdict
}
