// Package replay tries a policy on past tool calls. Budgets and facts run on a
// scratch ledger by the recorded clock; nothing is executed or changed.
package replay

import (
	"context"
	"iter"
	"slices"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/client/transcript"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/policy/layers"
	"example.com/pawl/internal/replay/history"
)

// Config says what to replay, and how much to report.
type Config struct {
	Here   layout.Layout // its project stands in where a transcript names none
	Policy *policy.Policy
	// Against is a second policy. If it is set, the report holds only the calls
	// to which it gives another verdict.
	Against *policy.Policy

	// Remote means that the calls were made on other machines, so that this one's
	// files say nothing about them. They are judged as if there were no files to lose.
	Remote bool

	Project  string    // if set, leave out the sessions that began elsewhere
	Since    time.Time // earlier calls count for budgets and facts, and are not reported
	Examples int       // how many calls to keep for each rule
}

// Trial compiles a layout's layers, with the named file, if any, as the
// project's. It is taken as trusted and enforced, since a replay can do no harm.
func Trial(l layout.Layout, path string) (*policy.Policy, error) {
	sources, err := layers.Sources(l)
	if err != nil {
		return nil, err
	}
	if path != "" {
		text, err := layers.ReadFile(path)
		if err != nil {
			return nil, err
		}
		sources = slices.DeleteFunc(sources, func(s policy.Source) bool { return s.Layer == policy.Project })
		tried, err := layers.WithIncludes(policy.Source{
			Layer: policy.Project, Path: path, Text: text, Scope: l.Project,
		}, l.Home)
		if err != nil {
			return nil, err
		}
		for _, source := range tried {
			source.Enforced = true
			sources = append(sources, source)
		}
	}
	return policy.Compile(sources, policy.TrustAll)
}

// TeamTrial is [Trial] for a team's trail. The named file is then the whole
// policy, since this machine's own layers say nothing of the others'.
func TeamTrial(l layout.Layout, path string) (*policy.Policy, error) {
	if path == "" {
		return Trial(l, "")
	}
	text, err := layers.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return policy.Compile([]policy.Source{{Layer: policy.Team, Path: path, Text: text, Enforced: true}},
		policy.TrustAll)
}

// Run judges the steps, which must be in order of time.
func Run(ctx context.Context, steps iter.Seq2[*transcript.Step, error], c Config) (*Report, error) {
	policies := []*policy.Policy{c.Policy}
	if c.Against != nil {
		policies = append(policies, c.Against)
	}
	projects := &projects{here: c.Here, remote: c.Remote}
	judges, tally := newJudges(policies, projects), newTally(c.Examples)
	for item, err := range prejudged(ctx, within(c.Project, steps), policies, projects) {
		if err != nil {
			return nil, err
		}
		for i, j := range judges {
			j.advance(ctx, item.Step, &item.rulings[i])
		}
		switch {
		case item.Name != hook.PreToolUse, item.Time.Before(c.Since):
		case c.Against == nil:
			tally.add(item.Step, item.rulings[0])
		default:
			tally.compare(item.Step, item.rulings[0], item.rulings[1])
		}
	}
	return tally.finish(), nil
}

// within leaves out the sessions that began outside a project, if one is named.
func within(project string, steps iter.Seq2[*transcript.Step, error]) iter.Seq2[*transcript.Step, error] {
	place := history.PlaceOf(project)
	return func(yield func(*transcript.Step, error) bool) {
		steps(func(step *transcript.Step, err error) bool {
			return err == nil && project != "" && !place.Holds(step.Project) || yield(step, err)
		})
	}
}
