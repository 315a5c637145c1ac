package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/client/transcript"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/replay"
	"example.com/pawl/internal/replay/history"
	"example.com/pawl/internal/term"
)

type replayFlags struct {
	selection
	policy, against, since string
	examples               int
	everywhere             bool
}

func replayCommand(a *app) *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay [PATH...]",
		Short: "Try a policy on past transcripts and logs",
		Long: "Judges past tool calls again, and shows by rule what would be stopped. It reads\n" +
			"this project's Claude Code transcripts, Codex rollouts and audit trail, or the\n" +
			"files and directories given. Nothing is run, spent or changed.\n\n" +
			"With --server, --team or " + databaseVariable + " it reads a team's trail instead.",
		Example: `  pawl replay                        what Pawl would have stopped here
  pawl replay --against draft.toml   the verdicts that a new policy would change
  pawl replay --everywhere --since 30d
  pawl replay --policy examples/refund/pawl.toml ./transcripts`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.replay(cmd.Context(), f, args) },
	}
	f.addFlags(cmd)
	flags := a.reporting(cmd).Flags()
	flags.StringVar(&f.policy, "policy", "", "use this `FILE` in place of the project's pawl.toml")
	flags.StringVar(&f.against, "against", "", "show only the verdicts that change with this `FILE` in its place")
	flags.StringVar(&f.since, "since", "", "report only calls from this `TIME` on, such as 7d or 2026-03-01")
	flags.IntVarP(&f.examples, "examples", "n", 3, "show the newest `N` calls of each rule")
	flags.BoolVar(&f.everywhere, "everywhere", false, "read the history of every project")
	return cmd
}

func (a *app) replay(ctx context.Context, f replayFlags, args []string) error {
	l, err := a.layout()
	if err != nil {
		return err
	}
	c, err := f.config(l, len(args) == 0 && f.isTeam())
	if err != nil {
		return err
	}
	q, err := a.query(&f.selection)
	switch {
	case err != nil:
		return err
	case len(args) > 0 && (f.server != "" || f.team):
		return errors.New("give either files or a team's trail, not both")
	case c.Remote:
		return a.replayTeam(ctx, &f, c, q)
	case q.Project != "":
		if c.Project, err = filepath.Abs(q.Project); err != nil {
			return err
		}
	case len(args) == 0 && !f.everywhere:
		c.Project = l.Project
	}
	paths, err := history.Files(layout.Layout{Home: l.Home, Project: c.Project}, args)
	if err != nil {
		return err
	}
	var stats history.Stats
	bar := term.NewProgress(a.stderr, "Replaying")
	report, err := replay.Run(ctx, func(yield func(*transcript.Step, error) bool) {
		history.Read(paths, &stats)(func(step *transcript.Step, err error) bool {
			bar.Set(stats.Progress())
			return yield(step, err)
		})
	}, c)
	bar.Clear()
	switch {
	case err != nil:
		return err
	case report.Calls == 0 && stats.Unreadable > 0 && len(args) > 0:
		return fmt.Errorf("found no tool calls, and %s is not a line of a Claude Code transcript, "+
			"a Codex rollout or an audit trail in UTF-8", stats.FirstUnreadable)
	case a.json:
		return a.printJSON(struct {
			*replay.Report
			Files      int `json:"files"`
			Unreadable int `json:"unreadable_lines"`
		}{report, len(paths), stats.Unreadable})
	case report.Calls > 0:
		a.printReplay(report, f.against, todayMark)
	case c.Project != "":
		a.printf("Found no past tool calls in this project. Name some transcripts, or try --everywhere.\n")
	default:
		a.printf("Found no past tool calls. Pawl reads those of Claude Code, Codex and its own audit trail.\n")
	}
	if stats.Unreadable > 0 {
		a.warn(fmt.Sprintf("could not read %s; the first is %s", term.Count(stats.Unreadable, "line"),
			stats.FirstUnreadable))
	}
	return nil
}

// replayTeam replays a team's trail, whose machines' files it cannot see.
func (a *app) replayTeam(ctx context.Context, f *replayFlags, c replay.Config, q audit.Query) error {
	return a.withTrail(ctx, &f.place, func(trail audit.Reader) error {
		report, err := replay.Run(ctx, history.FromTrail(ctx, trail, q), c)
		switch {
		case err != nil:
			return err
		case a.json:
			return a.printJSON(report)
		case report.Calls == 0:
			a.printf("The team's trail has no such tool calls.\n")
		default:
			a.printReplay(report, f.against, unseenMark)
		}
		return nil
	})
}

func (f replayFlags) config(l layout.Layout, remote bool) (c replay.Config, err error) {
	c = replay.Config{Here: l, Examples: max(f.examples, 0), Remote: remote}
	if c.Since, err = parseSince(f.since); err != nil {
		return c, err
	}
	trial := replay.Trial
	if remote {
		trial = replay.TeamTrial
	}
	if c.Policy, err = trial(l, f.policy); err == nil && f.against != "" {
		c.Against, err = trial(l, f.against)
	}
	return c, err
}

// printReplay marks with filesMark the verdicts that rest on files, which may have been others.
func (a *app) printReplay(r *replay.Report, against, filesMark string) {
	for _, g := range r.Groups {
		verdict := term.Verdict(g.Verdict)
		if g.Was != "" {
			verdict = term.Verdict(g.Was) + " → " + verdict
		}
		a.printGroup(g, verdict+"  "+term.Bold(term.Safe(g.Rule)), filesMark)
	}
	if r.Unsure.Calls > 0 {
		a.printGroup(&r.Unsure, term.Verdict("pass")+"  "+term.Bold("but might not have at the time"), filesMark)
	}
	a.printf("%s from %s to %s", term.Count(r.Calls, "call"), r.From.Local().Format(time.DateOnly),
		r.To.Local().Format(time.DateOnly))
	if against != "" {
		a.printf(": %s would change with %s.\n", term.Count(r.Changed, "verdict"), term.Safe(against))
	} else {
		a.printf(": %d would be denied, %d asked about and %d let through.\n", r.Denied, r.Asked,
			r.Calls-r.Denied-r.Asked)
		a.printPrompts(r.Prompts)
	}
}

func (a *app) printPrompts(p replay.Prompts) {
	if p.Approved > 0 {
		a.printf("An agent asks your permission for about %d of them. "+
			"With auto_approve, %d (%d%%) would need no prompt.\n", p.Calls, p.Approved, 100*p.Approved/p.Calls)
	}
}

const (
	todayMark    = "today's files"
	unseenMark   = "unseen files"
	redactedMark = "redacted values"
)

func (a *app) printGroup(g *replay.Group, title, filesMark string) {
	notes := []string{term.Count(g.Calls, "call")}
	if g.Today > 0 {
		notes = append(notes, fmt.Sprintf("%d judged by %s", g.Today, filesMark))
	}
	if g.Redacted > 0 {
		notes = append(notes, fmt.Sprintf("%d on %s", g.Redacted, redactedMark))
	}
	a.printf("%s  %s\n", title, term.Faint(strings.Join(notes, ", ")))
	for _, e := range g.Examples {
		line := term.Faint(e.Time.Local().Format(toTheMinute)) + "  " + term.Safe(e.Tool)
		line += "  " + exampleText(audit.Subject(e.Input))
		if e.Today {
			line += term.Faint("  (" + filesMark + ")")
		}
		if e.Redacted {
			line += term.Faint("  (" + redactedMark + ")")
		}
		a.printf("  %s\n", line)
	}
	a.printf("\n")
}
