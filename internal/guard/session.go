package guard

import (
	"context"
	"errors"
	"strings"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/policy"
)

// startSession also runs on resume and after compaction. It is where the person
// hears of anything amiss with the policy.
func (x *exchange) startSession(ctx context.Context) {
	x.record(ctx, &audit.Record{Kind: audit.SessionStart, Reason: x.event.Source})
	x.warnBroken()
	x.warnUntrusted()
	warnings := x.Policy.Warnings(x.now)
	if x.Misnamed != nil {
		warnings = append(warnings, x.Misnamed()...)
	}
	for _, warning := range warnings {
		x.warn("policy: %v", warning)
	}
	x.session.Sweep()
	x.warmUndo(ctx)
	x.lifecycle().GiveContext(ctx, policy.OnStart)
}

func (x *exchange) warnBroken() {
	if x.Broken != nil {
		x.warn("denies every tool call until its policy is mended:\n%v", x.Broken)
	}
}

func (x *exchange) warnUntrusted() {
	var places []string
	for _, item := range x.Policy.Untrusted {
		places = append(places, item.Kind+" at "+item.Source)
	}
	if n := len(places); n > 0 {
		if n > 3 {
			places = append(places[:3], "and more")
		}
		x.warn("leaves out the parts of this project's policy that loosen, run, inject or rewrite (%s) "+
			"until you run `pawl trust`.",
			strings.Join(places, ", "))
	}
}

// beforeTurn judges a prompt. A broken policy does not block it, since the
// person may be asking for the policy to be mended.
func (x *exchange) beforeTurn(ctx context.Context) {
	x.warnBroken()
	x.Decision = x.Policy.DecidePrompt(ctx, x.event.Prompt, x.event.Cwd, x.env(ctx))
	d := &x.Decision
	if !d.Verdict.Stops() {
		var err error
		if writtenByPerson(x.event) {
			err = x.Policy.Hear(d, x.event.Prompt, x.env(ctx))
		}
		if err := errors.Join(err, x.session.Remember(ctx, d.Notes)); err != nil {
			x.fault(err)
		}
	}
	if len(d.Findings) > 0 {
		r := x.decisionRecord()
		r.Kind = audit.Prompt
		r.Input = jsonvalue.NewObject(jsonvalue.Member{Key: "prompt", Value: jsonvalue.NewString(x.event.Prompt)})
		x.record(ctx, r)
	}
	if d.Verdict.Stops() {
		x.Verdict, x.Reason, x.SuppressOriginalPrompt = hook.Deny, x.Redactor.Text(d.Reason()), true
		return
	}
	x.startTurnUndo(ctx)
	x.lifecycle().StartTurn(ctx)
	x.lifecycle().GiveContext(ctx, policy.OnPrompt)
}

// writtenByPerson tells a person's prompt from one that the client made, such as
// a task's notification, which can quote whatever the agent has read. Claude Code
// does not always name the source, but wraps its own prompts in a tag.
func writtenByPerson(e *hook.Event) bool {
	switch e.Source {
	case "user", "sdk":
		return e.AgentID == ""
	case "":
		return e.AgentID == "" && !strings.HasPrefix(strings.TrimSpace(e.Prompt), "<")
	}
	return false
}
