package policy

import (
	"cmp"

	"example.com/pawl/hook"
)

// A rule gives a verdict on the calls that its trigger picks.
type rule struct {
	Origin
	trigger
	verdict         hook.Verdict // Pass to watch
	would           hook.Verdict // in a file in watch mode, the verdict as it is written
	reason, instead string

	// The rule applies only after a call that `after` picks, and only while no
	// call that `requires` picks has succeeded since one that `since` picks.
	after, requires, since *trigger
	needs                  string // what requires picks, in words
}

func parseVerdict(name string) hook.Verdict {
	var v hook.Verdict
	_ = v.UnmarshalText([]byte(name)) // "watch" leaves Pass
	return v
}

func (t table) rule() *rule {
	r := &rule{
		Origin: t.origin(), verdict: parseVerdict(t.text("verdict")),
		reason: t.text("reason"), instead: t.text("instead"),
	}
	r.trigger = t.trigger(&r.Origin)
	if r.watches {
		r.would, r.verdict = r.verdict, hook.Pass
	}
	r.loosens = r.verdict == hook.Allow
	t.readHistory(r)
	return r
}

func (t table) addRule() {
	r := t.rule()
	t.checkFresh(r.facts())
	t.readApproval(&r.Origin, r.verdict != hook.Allow)
	if !r.loosens || t.isTrusted(r.facts()...) {
		t.file.policy.rules = append(t.file.policy.rules, r)
		t.enlist(&r.Origin, t.text("verdict"))
	}
}

// apply applies a rule that restricts or watches. Where an unknown value leaves
// it open whether the rule matches, a person is asked.
func (r *rule) apply(j *judge, verdict hook.Verdict) {
	settled := false // the finding is as strict as it can be, and the other hits are only noted
	for h := range r.hits(j) {
		if h.maybe && r.hasBackstop(j, h.effect) {
			continue
		}
		applies, err := r.applies(j, h)
		if err = cmp.Or(err, h.err); !applies && err == nil {
			continue
		}
		f := Finding{Origin: &r.Origin, Verdict: verdict, Effect: h.effect}
		switch {
		case j.excuses(r, h):
			f.Verdict, f.Excused = hook.Pass, true
		case err != nil && verdict != hook.Pass:
			j.noteStop(&r.Origin, hit{})
			j.undecided(&r.Origin, err, prose(r.reason, r.instead))
			return
		case h.maybe:
			f.Verdict = min(verdict, hook.Ask)
		}
		more := f.Verdict.Stops() && j.noteStop(&r.Origin, h)
		if !settled {
			f.Message, f.advice = r.explain(j, h)
			j.find(f)
			settled = f.Verdict == verdict
		}
		if settled && !more && !f.Excused {
			return
		}
	}
}

// explain returns the message for a hit, and the advice for the model that it ends in.
func (r *rule) explain(j *judge, h hit) (message, advice string) {
	var what string
	switch {
	case h.maybe:
		what = "This would " + h.effect.String() + ", and what is unknown there may break the rule"
	case h.effect != nil:
		what = "This would " + h.effect.String()
	case r.when != nil && r.reason == "":
		what = "The policy restricts calls of " + j.Tool + " where " + r.when.source
	case r.reason == "":
		what = "The policy restricts " + j.Tool
	}
	advice = prose(r.instead, j.keysOf(h.effect))
	if r.requires != nil {
		advice = prose(advice, "First, "+r.needs+" must succeed")
	}
	if r.reason == "" && advice == "" {
		advice = "Take another approach, or ask the user."
	}
	message = prose(what, r.reason, advice)
	if r.requires != nil {
		return message, "" // what is missing is the very ground
	}
	return message, advice
}
