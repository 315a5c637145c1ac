package replay

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/client/transcript"
	"example.com/pawl/internal/jsonvalue"
)

// A Report is the outcome of a replay. With a second policy, its verdicts are that one's.
type Report struct {
	Calls   int       `json:"calls"`
	From    time.Time `json:"from,omitzero"`
	To      time.Time `json:"to,omitzero"`
	Denied  int       `json:"denied"`
	Asked   int       `json:"asked"`
	Changed int       `json:"changed"` // between two policies
	Prompts Prompts   `json:"prompts"`

	// Groups holds the calls that a rule matched or, with a second policy, that
	// changed: the strictest first, and then the largest.
	Groups []*Group `json:"groups"`
	// Unsure holds the calls that pass, but might not have at the time.
	Unsure Group `json:"unsure"`
}

// A Group is the calls that one rule gave one verdict.
type Group struct {
	Rule    string `json:"rule,omitempty"`
	Verdict string `json:"verdict"`       // or "rewrite" or "watch"
	Was     string `json:"was,omitempty"` // under the first policy
	Calls   int    `json:"calls"`

	Today    int       `json:"on_todays_files"`    // verdicts that rest on the files as they are now
	Redacted int       `json:"on_redacted_values"` // verdicts on input that the audit trail redacted or cut
	Examples []Example `json:"examples"`           // the newest calls, the oldest of them first

	strictness hook.Verdict
	newest     []sample
}

// An Example is one call, with its secrets redacted.
type Example struct {
	Time     time.Time       `json:"time"`
	Session  string          `json:"session"`
	Tool     string          `json:"tool"`
	Input    jsonvalue.Value `json:"input"`
	Reason   string          `json:"reason,omitempty"`
	File     string          `json:"file"`
	Line     int             `json:"line"`
	Today    bool            `json:"on_todays_files"`
	Redacted bool            `json:"on_redacted_values"`
}

type sample struct {
	*transcript.Step
	ruling
}

type tally struct {
	Report
	examples int
	groups   map[[3]string]*Group
}

func newTally(examples int) *tally {
	return &tally{
		examples: examples, groups: make(map[[3]string]*Group),
		Report: Report{Unsure: Group{Verdict: hook.Pass.String()}},
	}
}

func (t *tally) count(step *transcript.Step, r ruling) {
	if t.Calls++; t.From.IsZero() || step.Time.Before(t.From) {
		t.From = step.Time
	}
	if step.Time.After(t.To) {
		t.To = step.Time
	}
	t.Prompts.Calls += r.prompts.Calls
	t.Prompts.Approved += r.prompts.Approved
	if r.verdict == hook.Deny {
		t.Denied++
	} else if r.verdict.Stops() {
		t.Asked++
	}
}

func (t *tally) add(step *transcript.Step, r ruling) {
	t.count(step, r)
	if r.rule != "" {
		t.file(t.group(r, ""), step, r)
	} else if r.today || step.Partial {
		t.file(&t.Unsure, step, r)
	}
}

// compare files a change under the rule of the stricter side.
func (t *tally) compare(step *transcript.Step, was, now ruling) {
	t.count(step, now)
	if was.verdict == now.verdict && (was.action == "rewrite") == (now.action == "rewrite") {
		return
	}
	t.Changed++
	if was.verdict > now.verdict || now.rule == "" {
		now.rule, now.reason = was.rule, was.reason
	}
	now.today = now.today || was.today
	t.file(t.group(now, was.action), step, now)
}

func (t *tally) group(r ruling, was string) *Group {
	key := [...]string{r.rule, r.action, was}
	if t.groups[key] == nil {
		t.groups[key] = &Group{Rule: r.rule, Verdict: r.action, Was: was, strictness: r.verdict}
	}
	return t.groups[key]
}

func (t *tally) file(g *Group, step *transcript.Step, r ruling) {
	g.Calls++
	if r.today {
		g.Today++
	}
	if step.Partial {
		g.Redacted++
	}
	g.newest = append(g.newest, sample{step, r})
	g.newest = g.newest[max(0, len(g.newest)-t.examples):]
}

func (t *tally) finish() *Report {
	t.Groups = slices.SortedFunc(maps.Values(t.groups), func(a, b *Group) int {
		return cmp.Or(cmp.Compare(b.strictness, a.strictness), b.Calls-a.Calls,
			cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Verdict, b.Verdict), cmp.Compare(a.Was, b.Was))
	})
	for _, g := range append(slices.Clip(t.Groups), &t.Unsure) {
		for _, s := range g.newest {
			g.Examples = append(g.Examples, s.example())
		}
	}
	return &t.Report
}

func (s sample) example() Example {
	input, err := jsonvalue.Parse(s.ToolInput)
	if err != nil {
		input = jsonvalue.NewString(string(s.ToolInput))
	}
	safe := audit.Scrub(&audit.Record{Input: input, Reason: s.reason}, s.redactor)
	return Example{
		Time: s.Time, Session: s.SessionID, Tool: s.ToolName, Input: safe.Input, Reason: safe.Reason,
		File: s.Path, Line: s.Line, Today: s.today, Redacted: s.Partial,
	}
}
