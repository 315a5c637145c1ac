package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/budget/export"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/money"
)

func exportCommand(a *app) *cobra.Command {
	var s selection
	var input, result []string
	cmd := &cobra.Command{
		Use:   "export [ID]",
		Short: "Print a row for each call under a limit or a budget, for finance",
		Long: "Prints CSV with each call's amount, key, outcome, rule and approver, and what it\n" +
			"added to each budget. Over a budget's window, that column adds up to what\n" +
			"`pawl budget` shows. With an ID, it keeps the calls under that budget.\n\n" + placeHelp,
		Example: `  pawl budget export --since 2027-01-01 --until 2027-02-01 > january.csv
  pawl budget export daily-refunds --input order_id,currency --result refund_id
  pawl budget export --since today --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			o := export.Options{Budget: strings.Join(args, "")}
			if o.Query, err = a.query(&s); err != nil {
				return err
			}
			if o.Input, err = parseFields("--input", input); err != nil {
				return err
			}
			if o.Result, err = parseFields("--result", result); err != nil {
				return err
			}
			return a.withTrail(cmd.Context(), &s.place, func(trail audit.Reader) error {
				return a.export(cmd.Context(), trail, o)
			})
		},
	}
	s.addFlags(cmd)
	s.addPeriod(cmd)
	cmd.Flags().StringSliceVar(&input, "input", nil, "add these `FIELDS` of each call's input")
	cmd.Flags().StringSliceVar(&result, "result", nil, "add these `FIELDS` of each call's result")
	return a.reporting(cmd)
}

func parseFields(flag string, names []string) (paths []jsonvalue.Path, err error) {
	for _, name := range names {
		path, err := jsonvalue.ParsePath(strings.TrimSpace(name))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		if path.Many() {
			return nil, fmt.Errorf("%s: a column holds one value, so %s cannot have [*]", flag, path)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func (a *app) export(ctx context.Context, trail audit.Reader, o export.Options) error {
	end, err := trail.End(ctx)
	if err != nil {
		return err
	}
	o.Query.Before = end + 1 // the trail is read twice, and may grow meanwhile
	budgets, err := export.Budgets(ctx, trail, o)
	if err != nil {
		return err
	}
	if o.Budget != "" && len(budgets) == 0 {
		return fmt.Errorf("no call in that period is under a budget %q; `pawl budget` lists them", o.Budget)
	}
	out, sheet := bufio.NewWriter(a.stdout), sheet{o, budgets}
	if !a.json {
		fmt.Fprintf(out, "%s%s", csvStart, csvLine(sheet.header()))
	}
	for row, err := range export.Rows(ctx, trail, o) {
		switch {
		case err != nil:
		case a.json:
			err = json.NewEncoder(out).Encode(sheet.object(row))
		default:
			_, err = out.Write(sheet.lines(row))
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

// A sheet lays the rows of an export out in columns, two for each budget.
type sheet struct {
	export.Options
	budgets []string
}

func (s sheet) header() []string {
	cells := []string{"time", "outcome", "tool", "amount", "key", "rule", "approver"}
	for _, path := range s.Input {
		cells = append(cells, "input."+path.String())
	}
	for _, path := range s.Result {
		cells = append(cells, "result."+path.String())
	}
	for _, name := range s.budgets {
		id := money.Account{Budget: name}.ID()
		namesake := func(other string) bool { return other != name && money.Account{Budget: other}.ID() == id }
		if slices.ContainsFunc(s.budgets, namesake) {
			id = name
		}
		cells = append(cells, textCell(id+" key"), textCell(id+" spent"))
	}
	return append(cells, "request", "note", "person", "session", "call", "record")
}

// lines returns a row as CSV. If another hook moved the call from one of a
// budget's keys to another, the second key needs a line of its own.
func (s sheet) lines(row *export.Row) []byte {
	cells := []string{
		row.Time.Format(time.RFC3339), string(row.Outcome), textCell(row.Tool), numberCell(row.Amount),
		textCell(row.Key), textCell(strings.Join(row.Rules, " ")), textCell(row.Approver),
	}
	for _, field := range slices.Concat(padded(row.Input, len(s.Input)), padded(row.Result, len(s.Result))) {
		cells = append(cells, fieldCell(field))
	}
	rest := slices.Clone(row.Spent)
	for _, name := range s.budgets {
		key, spent := "", ""
		if i := slices.IndexFunc(rest, func(s export.Spent) bool { return s.Budget == name }); i >= 0 {
			key, spent = textCell(rest[i].Key), rest[i].Amount.String()
			rest = slices.Delete(rest, i, i+1)
		}
		cells = append(cells, key, spent)
	}
	for _, text := range []string{row.Request, row.Note, row.Person, row.Session, row.Call} {
		cells = append(cells, textCell(text))
	}
	line := csvLine(append(cells, strconv.FormatInt(row.Record, 10)))
	if len(rest) == 0 {
		return line
	}
	more := *row
	more.Outcome, more.Amount, more.Spent = export.Correction, "", rest
	return append(line, s.lines(&more)...)
}

func padded(fields []jsonvalue.Value, n int) []jsonvalue.Value {
	return append(fields, make([]jsonvalue.Value, n-len(fields))...)
}

func (s sheet) object(row *export.Row) any {
	named := func(paths []jsonvalue.Path, fields []jsonvalue.Value) map[string]json.RawMessage {
		members := map[string]json.RawMessage{}
		for i, field := range fields {
			if field.Kind() != jsonvalue.Missing {
				members[paths[i].String()] = field.Append(nil)
			}
		}
		return members
	}
	return struct {
		*export.Row
		Input  map[string]json.RawMessage `json:"input,omitempty"`
		Result map[string]json.RawMessage `json:"result,omitempty"`
	}{row, named(s.Input, row.Input), named(s.Result, row.Result)}
}
