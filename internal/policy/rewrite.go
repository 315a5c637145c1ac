package policy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pawl/hook"
	"example.com/pawl/internal/jsonvalue"
)

// A rewrite changes one field of a call's input.
type rewrite struct {
	Origin
	trigger
	field  jsonvalue.Path
	stage  stage
	value  jsonvalue.Value // of a set
	silent bool
}

// A stage is a kind of change. Changes apply by stage and then by id, so that
// the order in which they are written never matters.
type stage uint8

const (
	stageSet stage = iota
	stageNormalize
	stageRedact
)

func (t table) addRewrite() {
	t.exactlyOne("set", "redact", "normalize")
	r := &rewrite{
		Origin: t.origin(), field: t.path("field"), value: t.file.json(t.Get("set")), silent: t.Get("silent").IsTrue(),
	}
	r.trigger = t.trigger(&r.Origin)
	switch {
	case t.Get("redact").IsTrue():
		r.stage = stageRedact
	case t.Get("normalize").IsTrue():
		r.stage = stageNormalize
	}
	if p := t.file.policy; t.isTrusted(r.facts()...) {
		i, _ := slices.BinarySearchFunc(p.rewrites, r, func(a, b *rewrite) int {
			return cmp.Or(cmp.Compare(a.stage, b.stage), cmp.Compare(a.Name(), b.Name()))
		})
		p.rewrites = slices.Insert(p.rewrites, i, r)
		t.enlist(&r.Origin, "rewrite")
	}
}

// A change returns a field's new value, or a missing one to leave it alone.
type change func(j *judge, v jsonvalue.Value) (jsonvalue.Value, error)

func (r *rewrite) change(j *judge, v jsonvalue.Value) (jsonvalue.Value, error) {
	switch {
	case r.stage == stageSet:
		return r.value, nil
	case v.Kind() == jsonvalue.Missing:
		return v, nil
	case r.stage == stageRedact:
		redacted, _ := j.Redactor.JSON(v)
		return redacted, nil
	case v.Kind() != jsonvalue.String:
		return v, fmt.Errorf("%s is %s; send a path as a string", r.field, v.Kind())
	}
	return jsonvalue.NewString(Resolve(v.Str(), cmp.Or(j.Dir, j.World.Project()), j.World.Home())), nil
}

// Resolve makes a path absolute and clean, taking it from dir, or from home if
// it starts with ~.
func Resolve(path, dir, home string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok && home != "" {
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// rewrite returns the input with every rewrite and then every clamp applied, or
// a missing value if none changes it.
func (j *judge) rewrite() jsonvalue.Value {
	var input jsonvalue.Value
	var sets []*rewrite
	for _, r := range j.policy.rewrites {
		if h, ok := r.first(j); h.err != nil {
			j.undecided(&r.Origin, h.err, "")
		} else if ok {
			j.apply(&input, &r.Origin, r.field, r.change, r.silent)
			if r.stage == stageSet && !r.watches {
				j.checkSets(r, sets)
				sets = append(sets, r)
			}
		}
	}
	for _, l := range j.policy.limits {
		if l.over != hook.Pass || !l.capped {
			continue
		}
		if h, ok := l.first(j); ok && h.err == nil {
			j.apply(&input, &l.Origin, l.field.path, l.clamp, l.silent)
		}
	}
	return input
}

// checkSets denies a call on which two sets disagree, since neither outranks the other.
func (j *judge) checkSets(r *rewrite, earlier []*rewrite) {
	for _, other := range earlier {
		n := min(len(r.field), len(other.field))
		overlap := slices.Equal(r.field[:n], other.field[:n]) || (r.field.Many() || other.field.Many()) &&
			r.field[0] == other.field[0] && r.field[n-1] == other.field[n-1]
		if overlap && r.value.String() != other.value.String() {
			conflict := fmt.Sprintf("This rule and %s set %s to different values", other.ID, r.field)
			j.deny(&r.Origin, conflict, "Ask the user to mend the policy")
		}
	}
}

// apply makes one change to *input, which is missing while it equals the call's.
func (j *judge) apply(input *jsonvalue.Value, origin *Origin, field jsonvalue.Path, change change, silent bool) {
	current := *input
	if current.Kind() == jsonvalue.Missing {
		current = j.Input
	}
	var changes []string
	updated, err := field.Update(current, func(at jsonvalue.Path, old jsonvalue.Value) (jsonvalue.Value, error) {
		v, err := change(j, old)
		if err != nil || v.Kind() == jsonvalue.Missing || v.String() == old.String() {
			return jsonvalue.Value{}, err
		}
		if len(changes) < maxReasons {
			changes = append(changes, describeChange(at, old, v))
		}
		return v, nil
	})
	switch {
	case err != nil:
		j.deny(origin, "The input cannot be rewritten: "+err.Error())
	case changes == nil:
	case j.NoRewrite:
		advice := "Send the call again with " + strings.Join(changes, ", ")
		j.deny(origin, "This client cannot run a changed input", advice)
	case origin.watches:
		j.find(Finding{Origin: origin, Message: prose("It would run with " + strings.Join(changes, ", "))})
	default:
		*input = updated
		j.find(Finding{Origin: origin, Tell: !silent, Message: prose("It runs with " + strings.Join(changes, ", "))})
	}
}

func describeChange(at jsonvalue.Path, old, v jsonvalue.Value) string {
	text := fmt.Sprintf("%s = %.200s", at, v)
	if old.Kind() == jsonvalue.Number {
		text += " instead of " + old.Text()
	}
	return text
}
