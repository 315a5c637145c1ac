package replay

import (
	"context"
	"slices"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/client/transcript"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/secret"
	"example.com/pawl/internal/world"
)

// maxRunning bounds the calls that wait for their outcomes.
const maxRunning = 1000

// A judge takes a history through one policy, with a ledger of its own.
type judge struct {
	guard *guard.Guard
	disk  *disk
	now   time.Time

	// running holds the input of each call that the policy let through and
	// wants the outcome of.
	running transcript.Recent[callKey, []byte]
}

type callKey struct{ session, id, tool string }

func keyOf(step *transcript.Step) callKey {
	return callKey{step.SessionID, step.ToolUseID, step.ToolName}
}

// newJudges returns a judge for each policy, for one goroutine to use.
func newJudges(policies []*policy.Policy, projects *projects) []*judge {
	disk := &disk{projects: projects}
	var judges []*judge
	for _, p := range policies {
		j := &judge{disk: disk}
		j.guard = guard.New(guard.Config{Policy: p, World: disk, Now: func() time.Time { return j.now }})
		judges = append(judges, j)
	}
	return judges
}

// A ruling is what a policy made of one call. The zero value is none yet.
type ruling struct {
	verdict  hook.Verdict
	action   string // the verdict's name, or another of [policy.Finding.Action]
	rule     string
	reason   string
	today    bool   // it could have been another with the files as they then were
	input    []byte // as it would run
	redactor secret.Redactor
	prompts  Prompts
}

// at sets the clock and the disk for a step.
func (j *judge) at(step *transcript.Step) {
	j.now = step.Time
	j.disk.enter(step.Project)
}

// advance takes the next step. For a call, it makes the ruling unless there is one.
func (j *judge) advance(ctx context.Context, step *transcript.Step, r *ruling) {
	if step.Name != hook.PreToolUse {
		j.observe(ctx, step)
		return
	}
	if r.action == "" {
		*r = j.decide(ctx, step)
	}
	if r.verdict != hook.Deny && j.guard.Policy.Observes(step.ToolName) {
		j.running.Put(keyOf(step), r.input, maxRunning)
	}
}

// decide judges a call. One that is asked about is taken to have been approved.
func (j *judge) decide(ctx context.Context, step *transcript.Step) ruling {
	j.at(step)
	return j.rule(ctx, step, j.guard.Judge(ctx, &step.Event).Decision)
}

// decideAhead judges a call out of order, or returns no ruling if order matters to it.
func (j *judge) decideAhead(ctx context.Context, step *transcript.Step) ruling {
	j.at(step)
	if plan := j.guard.Evaluate(ctx, &step.Event); plan.Standalone() {
		return j.rule(ctx, step, *plan.Decision())
	}
	return ruling{}
}

func (j *judge) rule(ctx context.Context, step *transcript.Step, d policy.Decision) ruling {
	r := ruling{verdict: d.Verdict, action: d.Verdict.String(), input: step.ToolInput, redactor: j.disk.redactor}
	rewritten := d.Verdict != hook.Deny && d.Rewritten.Kind() != jsonvalue.Missing
	if len(d.Findings) > 0 {
		r.rule, r.reason = d.Findings[0].ID, d.Findings[0].Message
		if rewritten && !d.Verdict.Stops() {
			r.action = "rewrite"
		} else if d.Verdict == hook.Pass {
			r.action = d.Findings[0].Action()
		}
	}
	if rewritten {
		r.input = d.Rewritten.Append(nil)
	}
	r.today = j.restsOnFiles(ctx, step, &d)
	r.prompts = promptsOf(step.ToolName, &d)
	return r
}

// restsOnFiles reports whether a rule that stopped the call would let it pass on
// an empty disk, or a rule would stop a call that passed if the disk were unknown.
func (j *judge) restsOnFiles(ctx context.Context, step *transcript.Step, d *policy.Decision) bool {
	disk := j.disk
	blind := world.Blind{HomeDir: disk.Home(), ProjectDir: disk.Project(), System: disk.OS()}
	stopsIn := func(w effect.World, counts func(policy.Finding) bool) bool {
		c := j.guard.Config
		c.World = w
		plan := guard.New(c).Evaluate(ctx, &step.Event)
		return slices.ContainsFunc(plan.Decision().Findings, func(f policy.Finding) bool {
			return f.Verdict.Stops() && f.Section == "rule" && counts(f)
		})
	}
	if d.Verdict.Stops() {
		first := d.Findings[0]
		return first.Section == "rule" && !stopsIn(emptyDisk{blind}, func(f policy.Finding) bool {
			return f.ID == first.ID
		})
	}
	deletes := slices.ContainsFunc(d.Effects, func(e effect.Effect) bool { return e.Kind == effect.Deletes })
	return (disk.examined || deletes) && stopsIn(blind, func(policy.Finding) bool { return true })
}

// observe hands the guard the outcome of a call, unless it would not have run.
func (j *judge) observe(ctx context.Context, step *transcript.Step) {
	input, ok := j.running.Get(keyOf(step))
	if !ok {
		return
	}
	j.running.Delete(keyOf(step))
	j.at(step)
	if !step.Blocked {
		event := step.Event
		event.ToolInput = input
		j.guard.Judge(ctx, &event)
	} else if v, err := jsonvalue.Parse(input); err == nil {
		call := ledger.Call{Session: step.SessionID, ID: step.ToolUseID, Tool: step.ToolName, Input: policy.Digest(v)}
		_, _ = j.guard.Ledger.Release(ctx, j.now, call) // memory does not fail
	}
}
