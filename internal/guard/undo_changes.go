package guard

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/lifecycle"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/tool"
	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/tree"
)

// maxJudgedChanges is how many of a call's changes are put to the rules.
const maxJudgedChanges = 10_000

// Recorder returns the function that puts a step of the undo journal in the audit trail.
func (g *Guard) Recorder(ctx context.Context) undo.Recorder {
	return func(step *undo.Step) { g.recordStep(ctx, step, &audit.Record{}) }
}

// recordStep names what changed, and never what the files hold: the trail may be shipped to a team.
func (g *Guard) recordStep(ctx context.Context, step *undo.Step, r *audit.Record) {
	if g.Audit == nil {
		return
	}
	r.Kind, r.Time = audit.Change, g.Now()
	if step.Kind == undo.Restored {
		r.Kind = audit.Undo
	}
	r.Project, r.Agent, r.Session, r.Call, r.Tool = step.Project, step.Agent, step.Session, step.ID, step.Tool
	r.Input = jsonvalue.NewObject(jsonvalue.Member{Key: "command", Value: jsonvalue.NewString(step.Summary)})
	items := undo.Summarize(step.Changes, step.Refs)
	for _, item := range items[:min(len(items), maxRecordedEffects)] {
		r.Effects = append(r.Effects, item.Verb+" "+item.Noun(step.Project))
	}
	if more := len(items) - maxRecordedEffects; more > 0 {
		r.Effects = append(r.Effects, "and "+strconv.Itoa(more)+" more")
	}
	if g.Audit.Append(ctx, r) == nil { // without a number, it can still be undone as the last step
		step.Record = r.Seq
	}
}

// findings are what came of looking at the real changes of one or more calls.
type findings struct {
	changed []effect.Effect // those that were not foreseen
	review  policy.Decision
	alarms  string
}

// endUndo records what the event's call really changed.
func (x *exchange) endUndo(ctx context.Context, output jsonvalue.Value) (found findings) {
	if x.Undo == nil {
		return found
	}
	e := x.event
	ending := undo.Ending{
		Session: e.SessionID, ID: x.undoID(), Took: time.Duration(e.DurationMS * float64(time.Millisecond)),
		Lingers: tool.Lookup(e.ToolName).Background || x.input.Get("run_in_background").IsTrue() ||
			output.Get("backgroundTaskId").Str() != "" || startsJob(x.input.Get("command").Str()),
	}
	x.tellEndFailed(x.Undo.End(ctx, ending, func(step *undo.Step) { x.examine(ctx, step, &found) }))
	return found
}

// startsJob reports whether a command line may hold the & that starts a background
// job. A wrong yes only keeps the call open until the end of its turn.
func startsJob(command string) bool {
	line := command + "\n"
	for i := 1; i < len(command); i++ {
		isOperator := line[i] == '&' && strings.IndexByte("&<>|", line[i-1]) < 0
		if isOperator && strings.IndexByte(" \t\n)", line[i+1]) >= 0 {
			return true
		}
	}
	return false
}

// endTurnUndo records what background jobs have changed, and calls whose end was not reported.
func (x *exchange) endTurnUndo(ctx context.Context, atWork bool) (found findings) {
	if x.Undo == nil {
		return found
	}
	examine := func(step *undo.Step) { x.examine(ctx, step, &found) }
	x.tellEndFailed(x.Undo.EndTurn(ctx, x.event.SessionID, atWork, examine))
	if len(found.changed) > 0 {
		err := x.session.Remember(ctx, found.review.Notes)
		err = errors.Join(err, x.lifecycle().AfterCall(ctx, found.review.Site, found.changed))
		if err != nil {
			x.warn("could not note what changed in the background: %v", err)
		}
	}
	return found
}

// startTurnUndo closes what an interrupted turn has left open, and marks the new one.
func (x *exchange) startTurnUndo(ctx context.Context) {
	if x.Undo != nil {
		x.endTurnUndo(ctx, false)
		x.tellEndFailed(x.Undo.Prompt(x.World.Project(), x.event.SessionID))
	}
}

func (x *exchange) tellEndFailed(err error) {
	if err != nil && x.Undo.Once(x.event.SessionID, "error") {
		x.warn("could not record what a call changed, and will try again when the turn ends: %v", err)
	}
}

// examine judges the changes of a step that nobody foresaw, and records the step.
func (x *exchange) examine(ctx context.Context, step *undo.Step, found *findings) {
	project := undo.Physical(step.Project)
	record := &audit.Record{Cwd: x.event.Cwd}
	var harms []string
	if losses := x.Undo.Losses(step); len(losses) > 0 {
		const most = 5
		harms = append(harms, "It "+undo.Sentence(losses, project, most)+".")
	}
	x.addPoliciesOver(step)
	if changed := x.effectsOf(step.Surprises.Files); len(changed) > 0 {
		call := x.call(Reading{Tool: step.Tool, Input: x.input})
		review := x.Policy.Review(ctx, call, changed, x.env(ctx))
		for _, f := range review.Findings {
			if f.Verdict.Stops() && f.Effect != nil {
				path := undo.Relative(f.Effect.Local(), project)
				harms = append(harms, fmt.Sprintf("Its change to %s breaks the rule %s. %s", path, f.ID, f.Message))
			}
		}
		record.Rules = review.Rules()
		found.changed = append(found.changed, changed...)
		found.review.Join(review)
	}
	record.Reason = strings.Join(harms, " ")
	x.recordStep(ctx, step, record)
	if len(harms) == 0 {
		return
	}
	number := ""
	if step.Record != 0 {
		number = " " + strconv.FormatInt(step.Record, 10)
	}
	command := effect.Shorten(step.Summary)
	alarm := fmt.Sprintf("Pawl found that `%s` did more than it showed. %s\n", command, record.Reason)
	alarm += fmt.Sprintf("`pawl diff%s` shows the change, and `pawl undo%[1]s` puts it back.", number)
	found.alarms = lifecycle.JoinLines(found.alarms, alarm)
}

// raise tells the person of the alarms and, if it is listening, the model.
func (x *exchange) raise(found findings, modelListens bool) {
	if found.alarms == "" {
		return
	}
	alarms := x.Redactor.Text(found.alarms)
	x.SystemMessage = lifecycle.JoinLines(x.SystemMessage, alarms)
	if modelListens {
		const advice = "\nUnless this is what the user asked for, stop and tell them. " +
			"Do not write the files again from memory."
		x.Context = lifecycle.JoinLines(alarms+advice, x.Context)
	}
}

// effectsOf puts real changes in the terms that rules know.
func (x *exchange) effectsOf(changes []tree.Change) []effect.Effect {
	if len(changes) == 0 {
		return nil
	}
	at, withText := site.New(x.World), x.Policy.ReadsAdded()
	effects := make([]effect.Effect, min(len(changes), maxJudgedChanges))
	for i := range effects {
		c, path := changes[i], at.Portable(changes[i].Path)
		e := effect.Effect{Kind: effect.Writes, File: effect.File{Path: path, Named: path}}
		e.Creates = c.Before.Kind == tree.Absent
		e.Place = at.Place(e.File)
		e.Secret = at.IsSecret(e.File)
		if c.After.Kind == tree.Absent {
			e.Kind, e.Phrase = effect.Deletes, "delete "+e.File.String()
		}
		const small = 1 << 20
		if withText && max(c.Before.Content.Size, c.After.Content.Size) <= small {
			blobs := x.Undo.Blobs()
			e.Text = effect.Text{Old: string(undo.Content(c.Before, blobs)), New: string(undo.Content(c.After, blobs))}
		}
		effects[i] = e
	}
	return effects
}
