package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/pawl/engine/settings"
	"example.com/pawl/hook"
	"example.com/pawl/internal/jsonvalue"
)

// Answer reads a reply to an event. An answer may come with an error: JSON
// that is printed before a failing exit still counts.
func (r Reply) Answer(event *hook.Event, mode settings.Mode) (hook.Answer, error) {
	spec, _ := hook.Lookup(event.Name)
	a, err := r.output(spec, event, mode)
	stderr := strings.TrimSpace(r.Stderr)
	switch {
	case r.Status == 0:
		return a, err
	case r.Status == 2 && spec.Exit2 != hook.Observes:
		if a.Verdict != hook.Deny {
			a.Verdict, a.Reason = hook.Deny, ""
		}
		a.Reason = cmp.Or(a.Reason, stderr)
		return a, nil
	case r.Status == 2 && a.Verdict == hook.Deny:
		return a, nil
	case stderr == "":
		return a, fmt.Errorf("exit status %d", r.Status)
	}
	return a, fmt.Errorf("exit status %d: %.2000s", r.Status, stderr)
}

// output reads what the hook printed.
func (r Reply) output(spec hook.Spec, event *hook.Event, mode settings.Mode) (a hook.Answer, err error) {
	out := strings.TrimSpace(strings.TrimPrefix(r.Stdout, "\ufeff"))
	switch {
	case strings.HasPrefix(out, "{") && strings.HasSuffix(out, "}") && !isLog(out):
		if a, err = hook.ParseAnswer(spec.Name, []byte(out)); err != nil || mode == settings.Strict {
			return a, err
		}
		err = shortForms(&a, event, out)
	case r.Status != 0:
	case spec.PlainContext:
		a.Context = out
	case spec.Name == hook.WorktreeCreate:
		a.WorktreePath = out[strings.LastIndexByte(out, '\n')+1:]
	case mode == settings.Lenient && spec.Name.GatesTool() && strings.Contains(strings.ToLower(out), `decision"`):
		err = errors.New("it printed a decision, but not as one JSON object with nothing around it")
	}
	return a, err
}

// isLog reports whether text is several lines of JSON, none of them an answer,
// as a program that logs in JSON prints. That counts as plain text.
func isLog(text string) bool {
	for line := range strings.Lines(text) {
		v, err := jsonvalue.Parse([]byte(line))
		if err != nil || slices.ContainsFunc(v.Members(), func(m jsonvalue.Member) bool { return isAnswerKey(m.Key) }) {
			return false
		}
	}
	return strings.Contains(text, "\n")
}

func isAnswerKey(key string) bool {
	return slices.Contains([]string{"continue", "decision", "hookSpecificOutput", "systemMessage", "updatedInput"}, key)
}

// shortForms merges a top-level updatedInput over the tool's input, and refuses
// to pass in silence over a decision that is in the wrong place.
func shortForms(a *hook.Answer, event *hook.Event, out string) error {
	if event.Name != hook.PreToolUse {
		return nil
	}
	top, err := jsonvalue.Parse([]byte(out))
	if err != nil {
		return err
	}
	decision := top.Get("permissionDecision").Str()
	if a.Verdict == hook.Pass && decision != "" && decision != "allow" {
		return errors.New("permissionDecision belongs inside hookSpecificOutput")
	}
	changes := top.Get("updatedInput")
	if changes.Kind() == jsonvalue.Missing || a.UpdatedInput != nil {
		return nil
	}
	input, err := jsonvalue.Parse(event.ToolInput)
	if err != nil || changes.Kind() != jsonvalue.Object {
		return errors.New("updatedInput, and the input that it changes, must be objects")
	}
	for _, m := range changes.Members() {
		input = input.With(m.Key, m.Value)
	}
	a.UpdatedInput = input.Append(nil)
	return nil
}
