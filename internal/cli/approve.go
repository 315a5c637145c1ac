package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/money"
	"example.com/pawl/internal/team"
	"example.com/pawl/internal/term"
)

type approveFlags struct {
	place
	note        string
	life        time.Duration
	yes, reject bool
}

func approveCommand(a *app) *cobra.Command {
	var f approveFlags
	cmd := &cobra.Command{
		Use:   "approve [CODE]",
		Short: "Let a call through once, that nobody could be asked about",
		Long: "Where a rule asks and nobody can answer, Pawl refuses the call with a code. This\n" +
			"shows that exact call and, if you agree, lets it through once when the agent\n" +
			"tries again. Without a code it lists the open requests.",
		Example: `  pawl approve
  pawl approve K7QM-2XWD
  pawl approve K7QM-2XWD --for 2h
  pawl approve K7QM-2XWD --reject --note "The order was not returned"`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.life <= 0 {
				return errors.New("--for must be more than zero, such as 15m")
			}
			if len(args) == 0 && f.reject {
				return errors.New("give the code of the request; `pawl approve` lists them")
			}
			return a.withLedger(cmd.Context(), &f.place, func(store team.Shared) error {
				if len(args) == 0 {
					return a.listApprovals(cmd.Context(), store)
				}
				request, err := store.Approval(cmd.Context(), time.Now(), args[0])
				if m, joined := a.membership(); errors.Is(err, ledger.ErrNoRequest) && joined && !f.isTeam() {
					return fmt.Errorf("no request on this machine has that code; if a rule of the team's asked, "+
						"an approver can answer on the dashboard or with --server %s", m.URL)
				}
				if err != nil {
					return err
				}
				return a.answer(cmd.Context(), store, request, f)
			})
		},
	}
	f.addFlags(cmd)
	cmd.Flags().DurationVar(&f.life, "for", ledger.ApprovalLife, "how long the agent has to try again")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask for confirmation")
	cmd.Flags().BoolVar(&f.reject, "reject", false, "refuse the request, or withdraw its approval")
	cmd.Flags().StringVar(&f.note, "note", "", "`TEXT` that the agent is given with the answer")
	return a.reporting(cmd)
}

func (a *app) listApprovals(ctx context.Context, store team.Shared) error {
	open, err := store.Approvals(ctx, time.Now())
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(open)
	}
	if len(open) == 0 {
		a.printf("No call is waiting for approval.\n")
		return nil
	}
	rows := make([][]string, len(open))
	for i, r := range open {
		rows[i] = []string{
			term.Safe(r.Code), term.Safe(string(r.State)), money.Span(time.Until(r.Expires).Truncate(time.Second)),
			term.Safe(r.Tool), term.Safe(fmt.Sprintf("%.200s", r.Input)),
		}
	}
	return a.printTable([]string{"CODE", "STATE", "EXPIRES IN", "TOOL", "INPUT"}, rows)
}

func (a *app) answer(ctx context.Context, store team.Shared, r ledger.Approval, f approveFlags) error {
	answer := ledger.Answer{Code: r.Code, Digest: r.Digest, For: f.life, Note: f.note}
	if f.reject {
		answer.For = 0
	}
	answer.Overrule = r.State == ledger.Rejected && !f.yes // only by someone who has been shown the rejection
	if err := answer.Check(r); err != nil {
		return err
	}
	a.showRequest(r)
	if err := a.agree(f.yes || f.reject, "Let this exact call through once?"); err != nil {
		return err
	}
	r, err := store.Answer(ctx, time.Now(), answer)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(r)
	case f.reject:
		a.printf("Rejected.\n")
	default:
		a.printf("%s The agent may make this call once within %s.\n", term.Good("Approved."), money.Span(f.life))
	}
	return nil
}

// showRequest prints the whole call, so that nothing in it can pose as Pawl's own words.
func (a *app) showRequest(r ledger.Approval) {
	w := a.out
	if a.json {
		w = a.errOut
	}
	rejected := ""
	if r.State == ledger.Rejected {
		rejected = strings.TrimSuffix("by "+r.By+": "+r.Note, ": ")
	}
	for _, line := range [][2]string{
		{"Code", r.Code}, {"Asked", r.Asked.Local().Format(time.DateTime)}, {"Caller", r.Caller},
		{"Session", r.Session}, {"In", r.Dir}, {"Why", r.Reason}, {"Rejected", rejected}, {"Tool", r.Tool},
	} {
		if line[1] != "" {
			fmt.Fprintf(w, "%s %s\n", term.Faint(fmt.Sprintf("%-8s", line[0])), term.Safe(line[1]))
		}
	}
	input, _ := jsonvalue.Parse([]byte(r.Input)) // anything but an object is shown as it is
	if len(input.Members()) == 0 {
		fmt.Fprintf(w, "  %s\n", term.Safe(r.Input))
	}
	for _, m := range input.Members() {
		if text := m.Value.Str(); strings.Contains(text, "\n") {
			fmt.Fprintf(w, "  %s:\n%s\n", term.Bold(term.Safe(m.Key)), term.SafeLines("    | ", text))
		} else {
			fmt.Fprintf(w, "  %s: %s\n", term.Bold(term.Safe(m.Key)), term.Safe(m.Value.String()))
		}
	}
}
