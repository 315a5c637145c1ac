package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// An Answer is what a hook means to say, whatever shape the event needs it in.
// The zero value is silence: no objection.
type Answer struct {
	Verdict Verdict
	Reason  string // for the model on Deny, for the person on Ask

	UpdatedInput  json.RawMessage // replaces the tool's whole input
	UpdatedOutput json.RawMessage // replaces the tool's result, in the same shape
	Context       string          // added to what the model reads
	SystemMessage string          // shown to the person only

	// Halt ends the turn. On its own it does not hold back a tool call.
	Halt       bool
	HaltReason string

	SuppressOutput   bool
	TerminalSequence string

	// The remaining fields each belong to one or two events.

	UpdatedPermissions     json.RawMessage // PermissionRequest, on Allow
	Interrupt              bool            // PermissionRequest, on Deny
	Retry                  bool            // PermissionDenied
	ClassifierContext      string          // PostToolUse
	InitialUserMessage     string          // SessionStart
	ReloadSkills           bool            // SessionStart
	SessionTitle           string          // SessionStart, UserPromptSubmit
	SuppressOriginalPrompt bool            // UserPromptSubmit
	WatchPaths             []string        // SessionStart, CwdChanged, FileChanged
	WorktreePath           string          // WorktreeCreate
	Action                 string          // Elicitation, ElicitationResult
	Content                json.RawMessage // Elicitation, ElicitationResult
	DisplayContent         string          // MessageDisplay
}

var commonOutputs = []string{"stopReason", "systemMessage", "suppressOutput", "terminalSequence"}

// Encode returns the answer in the shape that the named event requires, or nil
// if there is nothing to say. It leaves out whatever the event would ignore;
// an event with [NoForm] takes a Deny only as exit status 2.
func (a Answer) Encode(name Name) ([]byte, error) {
	spec, _ := Lookup(name)
	var top, specific object
	if a.Halt {
		top = append(top, member{"continue", []byte("false")})
	}
	top.putAll(&a, commonOutputs...)

	switch {
	case spec.Form == BlockForm && a.Verdict == Deny:
		top.put("decision", "block", true)
		top.put("reason", a.Reason, true)
	case spec.Form == PermissionForm && a.Verdict != Pass:
		specific.put("permissionDecision", a.Verdict.String(), true)
		specific.putAll(&a, "permissionDecisionReason")
	case spec.Form == BehaviorForm && (a.Verdict == Allow || a.Verdict == Deny):
		var decision object
		decision.put("behavior", a.Verdict.String(), true)
		decision.putAll(&a, behaviorOutputs(a.Verdict)...)
		specific.put("decision", decision, true)
	}
	specific.putAll(&a, spec.Outputs...)
	if len(specific) > 0 {
		specific = slices.Insert(specific, 0, member{"hookEventName", quote(nil, string(name))})
		top.put("hookSpecificOutput", specific, true)
	}
	if len(top) == 0 {
		return nil, nil
	}
	data, err := top.checked()
	if err != nil {
		return nil, fmt.Errorf("answer to %s: %w", name, err)
	}
	return data, nil
}

func behaviorOutputs(v Verdict) []string {
	if v == Allow {
		return []string{"updatedInput", "updatedPermissions"}
	}
	return []string{"message", "interrupt"}
}

// ParseAnswer reads a hook's JSON output for the named event as Claude Code
// does: unknown and misplaced keys are ignored, while a null, a mistyped value
// or the wrong hookEventName voids the whole answer.
func ParseAnswer(name Name, data []byte) (Answer, error) {
	spec, _ := Lookup(name)
	var a Answer
	if err := a.parse(spec, data); err != nil {
		return Answer{}, fmt.Errorf("invalid answer to %s: %w", name, err)
	}
	return a, nil
}

func (a *Answer) parse(spec Spec, data []byte) error {
	top, err := readObject(data)
	if err != nil {
		return err
	}
	goOn, decision := true, ""
	err = errors.Join(
		top.strict("continue", &goOn), top.strict("decision", &decision),
		a.fill(top, "reason"), a.fill(top, commonOutputs...),
	)
	if err != nil {
		return err
	}
	a.Halt = !goOn

	switch {
	case decision != "" && decision != "block" && decision != "approve":
		return fmt.Errorf(`decision must be "block" or "approve", not %q`, decision)
	case decision == "block" && (spec.Form == BlockForm || spec.Form == PermissionForm):
		a.Verdict = Deny
	case decision == "approve" && spec.Form == PermissionForm:
		a.Verdict = Allow
	}
	if m, ok := top.get("hookSpecificOutput"); ok {
		return a.parseSpecific(spec, m)
	}
	return nil
}

func (a *Answer) parseSpecific(spec Spec, m member) error {
	obj, err := readObject(m.value)
	if err != nil {
		return m.mistyped("an object")
	}
	var name string
	if err := obj.strict("hookEventName", &name); err != nil || Name(name) != spec.Name {
		return fmt.Errorf("hookSpecificOutput.hookEventName must be %q", spec.Name)
	}
	switch spec.Form {
	case PermissionForm:
		err = errors.Join(
			a.parseVerdict(obj, "permissionDecision", Allow, Ask, Defer, Deny),
			a.fill(obj, "permissionDecisionReason", "updatedInput"),
		)
	case BehaviorForm:
		err = a.parseBehavior(obj)
	case BlockForm:
		if spec.Name == PostToolUse {
			err = a.fill(obj, "updatedMCPToolOutput")
		}
	}
	if err = errors.Join(err, a.fill(obj, spec.Outputs...)); err != nil {
		return err
	}
	if len(a.UpdatedInput) > 0 && a.UpdatedInput[0] != '{' {
		return errors.New("updatedInput must be an object")
	}
	return nil
}

func (a *Answer) parseBehavior(specific object) error {
	m, ok := specific.get("decision")
	if !ok {
		return nil
	}
	decision, err := readObject(m.value)
	if _, ok := decision.get("behavior"); err != nil || !ok {
		return m.mistyped("an object with a behavior")
	}
	if err := a.parseVerdict(decision, "behavior", Allow, Deny); err != nil {
		return err
	}
	return a.fill(decision, behaviorOutputs(a.Verdict)...)
}

func (a *Answer) parseVerdict(obj object, key string, valid ...Verdict) error {
	m, ok := obj.get(key)
	if !ok {
		return nil
	}
	var text string
	if m.decode(&text) != nil || a.Verdict.UnmarshalText([]byte(text)) != nil || !slices.Contains(valid, a.Verdict) {
		return m.mistyped(fmt.Sprintf("one of %v", valid))
	}
	return nil
}

func (a *Answer) fill(obj object, keys ...string) error {
	for _, key := range keys {
		if err := obj.strict(key, a.field(key)); err != nil {
			return err
		}
	}
	return nil
}

// strict decodes a member, if present, refusing null.
func (o object) strict(key string, field any) error {
	m, ok := o.get(key)
	switch {
	case !ok:
		return nil
	case m.isNull():
		return m.mistyped("left out rather than null")
	}
	return m.decode(field)
}
