package doctor

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/client/transcript"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/replay/history"
	"example.com/pawl/internal/spell"
	"example.com/pawl/internal/term"
)

// recent is how far back transcripts are compared with the audit trail.
const recent = 7 * 24 * time.Hour

func (e *exam) decisions(ctx context.Context, since time.Time, visit func(*audit.Record) (more bool)) {
	query := audit.Query{Kinds: []audit.Kind{audit.Decision}, Since: since}
	for r, err := range audit.Open(e.Site.Audit(), audit.Options{}).All(ctx, query) {
		if err != nil {
			e.add(Finding{
				Severity: Advice, Kind: "state", Path: e.Site.Audit(),
				Message: "the audit trail cannot be read: " + err.Error(),
			})
		}
		if err != nil || !visit(r) {
			return
		}
	}
}

// outcomes visits the calls that ran in the project's recent transcripts, with
// the time at which each was asked for.
func (e *exam) outcomes(ctx context.Context, visit func(step *transcript.Step, asked time.Time)) {
	start := time.Now().Add(-recent)
	paths, _ := history.Transcripts(e.Site.Layout) // without transcripts there is nothing to compare
	paths = slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.ModTime().Before(start)
	})
	var asked transcript.Recent[string, time.Time]
	for step, err := range history.Read(paths, new(history.Stats)) {
		if err != nil || ctx.Err() != nil {
			return
		}
		if step.Name == hook.PreToolUse {
			asked.Put(step.ToolUseID, step.Time, 10_000)
		} else if at, _ := asked.Get(step.ToolUseID); !step.Blocked && !step.Time.Before(start) {
			visit(step, at)
		}
	}
}

type judgement struct {
	session string
	time    time.Time
	verdict hook.Verdict
}

// lastVerdict returns what the guard said of a call. A forked session repeats
// its parent's calls under its own id, so there only the time tells.
func lastVerdict(judgements []judgement, step *transcript.Step, asked time.Time) (hook.Verdict, bool) {
	const precision = 10 * time.Millisecond
	for _, j := range slices.Backward(judgements) {
		if j.session == step.SessionID ||
			j.time.After(asked.Add(-precision)) && j.time.Before(step.Time.Add(precision)) {
			return j.verdict, true
		}
	}
	return hook.Pass, false
}

// checkHistory finds the calls that ran without the guard's leave. It is given
// the time from which each agent is known to have had the hook.
func (e *exam) checkHistory(ctx context.Context, since map[string]time.Time) {
	judged := map[string][]judgement{} // by call
	e.decisions(ctx, time.Now().Add(-recent-24*time.Hour), func(r *audit.Record) bool {
		judged[r.Call] = append(judged[r.Call], judgement{r.Session, r.Time, r.Verdict})
		if first, registered := since[r.Agent]; registered && r.Time.Before(first) {
			since[r.Agent] = r.Time
		}
		return true
	})
	type tally struct {
		Finding
		calls int
	}
	tallies := map[string]*tally{}
	e.outcomes(ctx, func(step *transcript.Step, asked time.Time) {
		f := Finding{
			Severity: Fault, Kind: "ran-denied", Path: step.Path, Line: step.Line,
			Message: "ran although the guard had denied it",
		}
		if verdict, seen := lastVerdict(judged[step.ToolUseID], step, asked); seen && verdict != hook.Deny {
			return
		} else if !seen {
			f.Kind, f.Message = "unseen-calls", "ran without the guard's seeing it"
			f.Remedy = "look for a session that began before the hook was installed, or with hooks switched off"
			if first, registered := since[step.Client.Name]; !registered || step.Time.Before(first) {
				f.Severity, f.Remedy = Advice, "`pawl replay` shows what the guard would have said"
			}
		}
		key := fmt.Sprint(f.Severity, f.Kind, step.Client.Name)
		if tallies[key] == nil {
			tallies[key] = new(tally)
		}
		f.Message += fmt.Sprintf("; the latest is this call of %s, at %s", step.ToolName,
			step.Time.Local().Format(time.DateTime))
		tallies[key].Finding = f
		tallies[key].calls++
	})
	for _, key := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[key]
		if t.calls > 1 {
			t.Message = strings.Replace(t.Message, " it;", " them;", 1)
		}
		t.Message = "in the last 7 days, " + term.Count(t.calls, "tool call") + " " + t.Message
		e.add(t.Finding)
	}
}

// checkToolNames finds the policy's entries whose tool has never been seen.
func (e *exam) checkToolNames(ctx context.Context, p *policy.Policy) {
	unmatched := slices.DeleteFunc(p.Entries(), func(entry policy.Entry) bool {
		return len(entry.Tools) == 0 || entry.Layer == policy.BuiltIn
	})
	seen := map[string]bool{}
	see := func(tool string) (more bool) {
		if !seen[tool] {
			seen[tool] = true
			unmatched = slices.DeleteFunc(unmatched, func(entry policy.Entry) bool { return entry.PicksTool(tool) })
		}
		return len(unmatched) > 0
	}
	for _, tool := range slices.Concat(tools, formerTools) {
		see(tool)
	}
	if len(unmatched) > 0 {
		e.decisions(ctx, time.Time{}, func(r *audit.Record) bool { return see(r.Tool) })
	}
	if len(unmatched) > 0 {
		e.outcomes(ctx, func(step *transcript.Step, _ time.Time) { see(step.ToolName) })
	}
	var names []string
	for _, tool := range slices.Sorted(maps.Keys(seen)) {
		names = append(names, tool, tool[strings.LastIndex("__"+tool, "__"):])
	}
	for _, entry := range unmatched {
		f := Finding{
			Severity: Advice, Kind: "unseen-tool", Path: entry.Path, Line: entry.Line,
			Message: fmt.Sprintf("%s is about %s, and no such tool has been seen here", entry.ID,
				strings.Join(entry.Tools, ", ")),
			Cost: "if the name is wrong, the " + entry.Section + " never applies",
		}
		if near := spell.Nearest(entry.Tools[0], names); near != "" {
			f.Remedy = fmt.Sprintf("did you mean %s?", near)
		}
		e.add(f)
	}
}
