package guard

import (
	"context"
	"fmt"
	"os"
	"strings"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/effect/site"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/needs"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/tool"
)

const openCode = "opencode"

// DefaultGrant returns the grant for a command that the guard has not judged.
func (g *Guard) DefaultGrant() *fence.Grant {
	return needs.Default(g.Policy, site.New(g.World), g.Now())
}

// command returns the shell command of the event's call as it would run, or "" if it is another kind of call.
func (x *exchange) command() string {
	if !tool.Lookup(x.event.ToolName).Has(tool.Runs) {
		return ""
	}
	return x.finalInput().Get("command").Str()
}

// isFenced reports whether the event's call is a command that starts through the launcher.
func (x *exchange) isFenced() bool {
	return x.Fences != nil && x.command() != "" && x.Fences(x.event.Client.Name)
}

// canTighten reports whether the tight fence can hold the event's call. In OpenCode it would spare no prompt.
func (x *exchange) canTighten() bool {
	inBackground := tool.Lookup(x.event.ToolName).Background
	return fence.CanTighten && !inBackground && x.isFenced() && x.event.Client.Name != openCode
}

func (x *exchange) fenceStore() fence.Store { return fence.OpenStore(x.State, x.event.SessionID) }

// planFence works out the grant of a call that has been decided. If the fence blocked the
// same command the last time, the person is asked whether to open it.
func (x *exchange) planFence() {
	d := &x.Decision
	if !x.isFenced() {
		if required := x.Policy.Fence.Required; required != nil && x.command() != "" {
			d.Add(policy.Finding{Origin: required, Verdict: hook.Deny, Message: "The policy requires the fence, " +
				"which is not on here. Tell the user, who can run `pawl doctor` to learn why."})
		}
		return
	}
	if d.Verdict == hook.Deny {
		return
	}
	x.grant = needs.Default(x.Policy, d.Site, x.now)
	needs.Add(x.grant, d.Report, d.Site, d.Verdict == hook.Ask)
	if d.Verdict == hook.Allow && d.Clearance.Needs.TightFence {
		if secret := needs.Secret(d.Report, d.Site.Home()); secret != "" {
			d.Withdraw("It would need " + secret + ", beside unseen code that must have no secrets")
		} else {
			x.grant.Mode, x.grant.Signals = fence.Tight, false
		}
	}
	x.askToOpen(x.openGranted(x.fenceStore().Report(x.command()).Blocks))
}

// reopenRule is the id of the question whether to open the fence.
const reopenRule = fenceRule + "open"

func (x *exchange) askToOpen(blocks []fence.Block) {
	var openings []string
	for _, b := range blocks {
		// A person may answer a managed rule that asks, but not take away the fence that holds it.
		unfences := b.Action == fence.Escalate || b.Action == fence.Dial
		if !b.Sealed && !b.Tolerated && (!unfences || !x.isPinned(b)) {
			x.grant.Open(b)
			openings = append(openings, b.Opening())
		}
	}
	if openings == nil {
		return
	}
	x.reopens = blocks
	x.Decision.Add(policy.Finding{
		Origin:  &policy.Origin{ID: reopenRule, Section: "fence", Source: policy.Fault.Source},
		Verdict: hook.Ask,
		Message: "The fence blocked this command before. This time it could " + strings.Join(openings, "; ") + ".",
	})
}

// grantFence leaves the call's grant for the launcher. Without it the command gets the
// default fence, which will do unless the call was approved for a tighter one.
func (x *exchange) grantFence() {
	if !x.isFenced() {
		return
	}
	store, d := x.fenceStore(), &x.Decision
	if d.Verdict == hook.Deny {
		store.Revoke(x.command())
		return
	}
	if x.reopens != nil { // if the person declines, the next try runs in the fence as it was
		store.Forget(x.command())
	} else if d.Verdict != hook.Allow && x.grant.Mode == fence.Tight { // the approval has been withdrawn
		x.grant.Mode = fence.Ordinary
		needs.Add(x.grant, d.Report, d.Site, d.Verdict == hook.Ask)
	}
	err := store.Put(x.command(), x.grant)
	switch {
	case err == nil && x.grant.Mode == fence.Off:
		x.held = fence.HeldByNothing
	case err != nil && d.Verdict == hook.Allow:
		d.Withdraw("The fence's grant cannot be stored: " + err.Error())
	}
}

// reviewFence finds out what held the call that has just run, and returns what it blocked.
func (x *exchange) reviewFence() []fence.Block {
	if !x.isFenced() {
		return nil
	}
	store, command := x.fenceStore(), x.command()
	report := store.Report(command)
	told := len(report.Blocks) // by the launcher, in the command's own output
	for _, b := range x.diagnose(store, &report) {
		report.Add(b)
	}
	if x.held = report.Held; x.held == "" {
		x.held = fence.HeldUnconfirmed
	}
	if len(report.Blocks) == 0 {
		store.Forget(command)
	}
	if len(report.Blocks) > told {
		x.Context = strings.TrimSpace(x.Context + "\n" + x.Redactor.Text(fence.Note(report.Blocks[told:])))
		(&fence.Job{ReportFile: store.ReportFile(command)}).Store(report)
	}
	return report.Blocks
}

// recordBlocks puts blocks on record, and tells the person.
func (x *exchange) recordBlocks(ctx context.Context, blocks []fence.Block) {
	if len(blocks) == 0 {
		return
	}
	lift := &audit.Lift{Call: x.allowCall().Digest, Stops: x.blockStops(blocks)}
	var offer string
	for _, b := range blocks {
		r := blockRecord(b)
		if !b.Sealed && !x.isPinned(b) {
			r.Lift, offer = lift, liftOffer
		}
		x.record(ctx, r)
	}
	var others strings.Builder
	for _, b := range blocks[1:] {
		others.WriteString(" Nor could it " + b.Attempt() + ".")
	}
	x.warn("did not let the command %s, because %s.%s%s", blocks[0].Attempt(), blocks[0].Why, others.String(), offer)
}

// diagnose finds the blocks that only the command's own complaints tell of.
func (x *exchange) diagnose(store fence.Store, report *fence.Report) []fence.Block {
	output := x.event.Error
	if fence.Complaints(string(x.event.ToolResponse)) != nil {
		response, _ := jsonvalue.Parse(x.event.ToolResponse) // what cannot be read holds no complaint
		output = response.Get("stdout").Str() + "\n" + response.Get("stderr").Str() + "\n" + response.Str()
	}
	complaints := fence.Complaints(output)
	if len(complaints) == 0 || report.Held == fence.HeldByNothing {
		return nil
	}
	job := &fence.Job{Home: x.Layout.Home, State: x.State}
	if grant := store.Used(x.command()); grant != nil {
		job.Grant = *grant
	} else {
		job.Grant = *x.DefaultGrant()
	}
	plan, err := fence.NewPlan(job)
	if err != nil {
		return nil // no command has run under it
	}
	return plan.Diagnose(complaints, x.event.Cwd, !report.HeldBy(fence.HeldBySeccomp))
}

func blockRecord(b fence.Block) *audit.Record {
	text := func(key, value string) jsonvalue.Member {
		return jsonvalue.Member{Key: key, Value: jsonvalue.NewString(value)}
	}
	return &audit.Record{
		Kind: audit.Block, Verdict: hook.Deny, Rules: []string{fenceRule + string(b.Action)},
		Input: jsonvalue.NewObject(
			text("action", string(b.Action)), text("target", b.Target), text("scope", b.Scope),
			jsonvalue.Member{Key: "sealed", Value: jsonvalue.NewBool(b.Sealed)},
		),
		Effects: []string{b.Attempt()},
		Reason:  fmt.Sprintf("The fence did not let the command %s, because %s.", b.Attempt(), b.Why),
	}
}

// closeFence removes the grants and reports of a session that has ended.
func (x *exchange) closeFence() {
	if x.Fences != nil {
		x.fenceStore().Close(x.now)
	}
}

// FencesAgent is [Config.Fences] for the hook.
func (g *Guard) FencesAgent(client string) bool {
	return g.FencesClaudeCode(client) || client == openCode && os.Getenv(fence.ShellVariable) != ""
}

// FencesClaudeCode is [Config.Fences] for commands that answer as the hook would in Claude Code.
func (g *Guard) FencesClaudeCode(client string) bool {
	return (client == "claude" || client == "") && fence.On(g.State)
}
