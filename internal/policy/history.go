package policy

import (
	"strings"

	"example.com/pawl/internal/effect"
)

// A rule that depends on earlier calls keeps one note for each of its two
// questions. Both err towards restriction: what tightens is noted before the
// call runs, and what loosens only once the call has succeeded.

// The values of these notes.
const (
	yes     = "1"
	running = "running" // a required call has begun, and nothing has undone it since
)

func (r *rule) afterNote() string    { return "after/" + r.Name() }
func (r *rule) requiresNote() string { return "requires/" + r.Name() }

func (t table) readHistory(r *rule) {
	read := func(key string) *trigger {
		if !t.has(key) {
			return nil
		}
		return new(table{t.Get(key).Table, t.file, key}.trigger(&r.Origin))
	}
	r.after, r.requires, r.since = read("after"), read("requires"), read("since")
	switch {
	case r.loosens && (r.after != nil || r.requires != nil):
		t.failf("verdict", "an allow rule cannot use after or requires")
	case r.since != nil && r.requires == nil:
		t.failf("since", "since needs requires beside it")
	case r.requires != nil && r.requires.selector != nil && r.requires.selector.Runs != nil:
		commands := strings.Join(r.requires.selector.Runs, "` or `")
		r.needs = "`" + commands + "`, in an earlier call whose exit status is its own (no pipe),"
	case r.requires != nil && r.requires.tools != nil:
		r.needs = "a call of " + strings.Join(r.requires.tools, " or ")
	case r.requires != nil:
		r.needs = "the call that the rule requires"
	}
}

// applies reports whether the session's history lets a hit stand. The call's
// own effects count as history, since a pipeline runs its parts at once.
func (r *rule) applies(j *judge, h hit) (bool, error) {
	if r.after != nil && !r.after.picksBeside(j, h) {
		if seen, err := j.Note(r.afterNote()); err != nil || seen == "" {
			return false, err
		}
	}
	if r.requires == nil || r.since != nil && r.since.picksBeside(j, h) {
		return true, nil
	}
	met, err := j.Note(r.requiresNote())
	return met != yes, err
}

// picksBeside reports whether the trigger picks a part of the call other than h.
func (tr *trigger) picksBeside(j *judge, h hit) bool {
	for other := range tr.hits(j) {
		if other.index != h.index {
			return true
		}
	}
	return false
}

// mark notes how a call restricts later ones.
func (j *judge) mark() {
	for _, r := range j.policy.rules {
		if r.after != nil {
			if _, ok := r.after.first(j); ok {
				j.note(r.afterNote(), yes)
			}
		}
		if r.since != nil {
			if _, ok := r.since.first(j); ok {
				j.note(r.requiresNote(), "")
			}
		}
	}
}

// markAttempts notes which requirements a call sets out to meet. An earlier
// success no longer counts, since this attempt may fail.
func (j *judge) markAttempts() {
	for _, r := range j.policy.rules {
		if _, ok := r.attempt(j); ok {
			j.note(r.requiresNote(), running)
		}
	}
}

// markOutcomes notes which requirements a call has met. It has not met one that
// another call undid while it ran.
func (j *judge) markOutcomes(result Result) {
	for _, r := range j.policy.rules {
		h, ok := r.attempt(j)
		if !ok {
			continue
		}
		note, _ := j.Note(r.requiresNote()) // an error leaves it unmet
		isCommand := h.effect != nil && h.effect.Kind == effect.Runs
		if note != "" && result.succeeded() && (result.StatusKnown || !isCommand) {
			j.note(r.requiresNote(), yes)
		} else {
			j.note(r.requiresNote(), "")
		}
	}
}

// attempt returns the part of a call that would meet the rule's requirement. A
// command is one only if the call cannot succeed without it, and nothing later
// in the call undoes it. What the required command itself does never undoes it.
func (r *rule) attempt(j *judge) (last hit, ok bool) {
	if r.requires == nil {
		return last, false
	}
	for h := range r.requires.hits(j) {
		if h.err == nil && !h.maybe && (h.effect == nil || h.effect.Kind != effect.Runs || h.effect.MustSucceed) {
			last, ok = h, true
		}
	}
	if ok && r.since != nil {
		for h := range r.since.hits(j) {
			ok = ok && (h.index <= last.index || isDoneBy(h.effect, last.effect))
		}
	}
	return last, ok
}

// isDoneBy reports whether an effect is that of a command, or of one that it starts.
func isDoneBy(e, runs *effect.Effect) bool {
	if e == nil || runs == nil || runs.Kind != effect.Runs {
		return false
	}
	for c := e.Command; c != nil; c = c.Parent {
		if c == runs.Command {
			return true
		}
	}
	return false
}

func (d *Decision) note(name, value string) {
	if d.Notes == nil {
		d.Notes = make(map[string]string)
	}
	d.Notes[name] = value
}
