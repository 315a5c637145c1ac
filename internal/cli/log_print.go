package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/term"
)

const exportBuffer = 64 << 10

// A recordPrinter writes records one at a time, so that a trail of any size streams.
type recordPrinter struct {
	*bufio.Writer
	format func(*audit.Record) ([]byte, error)
}

func (p recordPrinter) print(r *audit.Record) error {
	line, err := p.format(r)
	if err == nil {
		_, err = p.Write(line)
	}
	return err
}

func (a *app) recordPrinter(f *logFlags) recordPrinter {
	switch {
	case a.json:
		return recordPrinter{bufio.NewWriterSize(a.stdout, exportBuffer), func(r *audit.Record) ([]byte, error) {
			line, err := r.MarshalJSON()
			return append(line, '\n'), err
		}}
	case f.asCSV:
		out := bufio.NewWriterSize(a.stdout, exportBuffer)
		fmt.Fprint(out, csvStart+strings.Join(csvColumns, ",")+"\r\n")
		return recordPrinter{out, func(r *audit.Record) ([]byte, error) { return csvRow(r), nil }}
	}
	width := term.Width(a.stdout)
	return recordPrinter{
		bufio.NewWriter(a.out), func(r *audit.Record) ([]byte, error) { return []byte(logRow(r, width)), nil },
	}
}

// logRow returns a record as one line, cut to the width if that is positive.
func logRow(r *audit.Record, width int) string {
	what := r.Label()
	parts := []string{
		term.Faint(fmt.Sprintf("%6d  %s", r.Seq, r.Time.Local().Format(time.DateTime))),
		term.Verdict(what) + strings.Repeat(" ", max(0, len("allow")-len(what))),
	}
	if r.Kind != audit.Decision && r.Verdict.Stops() {
		parts = append(parts, term.Verdict(r.Verdict.String()))
	}
	if r.Person != "" {
		parts = append(parts, term.Safe(r.Person))
	}
	if len(r.Rules) > 0 {
		parts = append(parts, term.Faint("["+term.Safe(strings.Join(r.Rules, ", "))+"]"))
	}
	if r.Tool != "" {
		parts = append(parts, term.Bold(term.Safe(r.Tool)))
	}
	parts = append(parts, term.Safe(cmp.Or(r.Subject(), r.Project)))
	if r.Rewritten.Kind() != jsonvalue.Missing {
		parts = append(parts, "→ "+term.Safe(audit.Subject(r.Rewritten)))
	}
	row := strings.TrimRight(strings.Join(parts, "  "), " ")
	if width > 0 {
		row = ansi.Truncate(row, width, "…")
	}
	return row + "\n"
}

var csvColumns = []string{
	"seq", "time", "kind", "verdict", "rules", "tool", "input", "rewritten", "reason",
	"agent", "session", "subagent", "project", "cwd", "call", "person", "machine", "took_us", "id",
	"label", "would_deny", "would_ask", "overridden",
}

func csvRow(r *audit.Record) []byte {
	verdict := ""
	if r.Judged() {
		verdict = r.Verdict.String()
	}
	cells := []string{
		strconv.FormatInt(r.Seq, 10), r.Time.Format(time.RFC3339Nano), string(r.Kind), verdict,
		strings.Join(r.Rules, " "),
		r.Tool, jsonOrNothing(r.Input), jsonOrNothing(r.Rewritten), r.Reason, r.Agent, r.Session, r.Subagent,
		r.Project, r.Cwd, r.Call, r.Person, r.Machine, strconv.FormatInt(r.Took.Microseconds(), 10), r.ID,
		r.Label(), strings.Join(r.WouldDeny, " "), strings.Join(r.WouldAsk, " "), strings.Join(r.Overridden, " "),
	}
	for i, cell := range cells {
		cells[i] = inertCell(cell)
	}
	return csvLine(cells)
}

func jsonOrNothing(v jsonvalue.Value) string {
	if v.Kind() == jsonvalue.Missing {
		return ""
	}
	return v.String()
}
