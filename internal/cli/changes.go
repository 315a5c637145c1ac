package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/period"
	"example.com/pawl/internal/term"
	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/history"
)

// A journal is the undo store, as seen from the working directory.
type journal struct {
	guard   *guard.Guard
	store   *undo.Store
	layout  layout.Layout
	dir     string // the working directory
	project string // without symbolic links, like the journal's paths
	all     history.History
}

// openJournal brings in what the project's open calls have changed so far, and reads the journal.
func (a *app) openJournal(ctx context.Context, since time.Time) (*journal, error) {
	dir, err := os.Getwd()
	if err != nil {
		// The working directory may be the very thing to bring back. The shell still knows its name.
		if dir = os.Getenv("PWD"); !filepath.IsAbs(dir) {
			return nil, fmt.Errorf("cannot find the working directory: %w", err)
		}
	}
	l, err := layout.Find(dir)
	if err != nil {
		return nil, err
	}
	l.Root = a.root
	j := &journal{guard: guard.Open(l), layout: l, dir: dir, project: undo.Physical(l.Project)}
	j.store = guard.UndoStore(l, j.guard.Policy)
	if err := j.store.Flush(ctx, l.Project, false, j.guard.Recorder(ctx)); err != nil {
		a.warn("cannot see what the calls that are still open have changed: " + err.Error())
	}
	j.all, err = history.Load(j.store, since)
	return j, err
}

// nothingRecorded is the error of a project without changes.
func (j *journal) nothingRecorded() error {
	if j.guard.Undo == nil {
		return errors.New("no changes are on record, and [undo] in your policy has turned recording off")
	}
	return fmt.Errorf("no changes are on record for %s; `pawl changes --everywhere` lists those of other projects",
		j.layout.Project)
}

type changesFlags struct {
	since, session string
	everywhere     bool
	limit          int
}

func changesCommand(a *app) *cobra.Command {
	var f changesFlags
	cmd := &cobra.Command{
		Use:   "changes",
		Short: "List the calls that changed files or refs",
		Long: "Lists the calls that really changed files, branches or stashes in this project,\n" +
			"and what they add up to. Give a call's number to `pawl diff` or `pawl undo`.",
		Example: `  pawl changes
  pawl changes --since today
  pawl changes --session 3f2a -n 100`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.changes(cmd.Context(), f) },
	}
	cmd.Flags().StringVar(&f.since, "since", "", "only from this `TIME` on: "+period.Examples)
	cmd.Flags().StringVar(&f.session, "session", "", "only the session whose `ID` starts so")
	cmd.Flags().BoolVar(&f.everywhere, "everywhere", false, "in every project, not just this one")
	cmd.Flags().IntVarP(&f.limit, "limit", "n", 12, "list at most `N` calls, the newest; 0 for all")
	return a.reporting(cmd)
}

func (a *app) changes(ctx context.Context, f changesFlags) error {
	if f.limit < 0 {
		return errors.New("--limit cannot be negative")
	}
	since, err := parseSince(f.since)
	if err != nil {
		return err
	}
	j, err := a.openJournal(ctx, since)
	if err != nil {
		return err
	}
	h := j.all.Where(func(e history.Entry) bool { return strings.HasPrefix(e.Session, f.session) })
	if !f.everywhere && f.session == "" {
		h = h.In(j.layout.Project)
	}
	switch {
	case a.json:
		return a.printJSON(changesAsData(h))
	case len(h) == 0 && (f.since != "" || f.session != "" || f.everywhere):
		a.printf("No call has changed anything.\n")
		return nil
	case len(h) == 0:
		a.printf("%s.\n", term.Safe(strings.Replace(j.nothingRecorded().Error(), "no", "No", 1)))
		return nil
	}
	shown := h
	if f.limit > 0 && len(h) > f.limit {
		shown = h[len(h)-f.limit:]
		a.printf("%s\n", term.Faint(term.Count(len(h)-f.limit, "earlier call")+" not listed; -n 0 lists all."))
	}
	if err := a.printTable([]string{"RECORD", "TIME", "SESSION", "CALL", "WHAT CHANGED"}, j.rows(shown)); err != nil {
		return err
	}
	a.printNet(j, h)
	return nil
}

func (j *journal) rows(h history.History) (rows [][]string) {
	const most, callWidth, sessionWidth = 3, 32, 8
	for _, e := range h {
		what := term.Safe(undo.Sentence(undo.Summarize(e.Changes, e.Refs), j.project, most))
		if remark := remarkOn(e); remark != "" {
			what = term.Faint("("+remark+") ") + what
		}
		rows = append(rows, []string{
			recordName(e.Step), shortTime(e.Ended), term.Safe(fmt.Sprintf("%.*s", sessionWidth, e.Session)),
			term.Safe(abridge(e.Summary, callWidth)), what,
		})
	}
	return rows
}

func recordName(step *undo.Step) string {
	if step.Record == 0 {
		return "-"
	}
	return strconv.FormatInt(step.Record, 10)
}

// shortTime leaves out the date if it is today's.
func shortTime(t time.Time) string {
	if t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format("15:04")
	}
	return t.Format("Jan 2 15:04")
}

// abridge returns text on one line of at most so many characters.
func abridge(text string, width int) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > width {
		return string(line[:width-1]) + "…"
	}
	return string(line)
}

func remarkOn(e history.Entry) string {
	switch {
	case e.Undone:
		return "undone"
	case len(e.Doubtful) > 0:
		return "perhaps someone else"
	case e.Kind == undo.Lingered:
		return "in the background"
	}
	return ""
}

// printNet says what the entries add up to, in a line for each kind of change.
func (a *app) printNet(j *journal, h history.History) {
	const most = 6
	items := undo.Summarize(h.Net())
	if len(h) == 1 && len(items) <= most/2 {
		return // the row has said it all
	}
	if len(items) == 0 {
		a.printf("\nIn all, everything is as it was.\n")
		return
	}
	a.printf("\nIn all:\n")
	for _, verb := range []string{"deleted", "changed", "added", "git"} {
		group := slices.DeleteFunc(slices.Clone(items), func(item undo.Item) bool {
			return item.Git != "" && verb != "git" || item.Git == "" && item.Verb != verb
		})
		if len(group) > 0 {
			a.printProse("  ", undo.Sentence(group, j.project, most))
		}
	}
}

// A changeAsData is an entry of the journal, as --json prints it.
type changeAsData struct {
	Record   int64       `json:"record,omitzero"`
	Time     time.Time   `json:"time"`
	Project  string      `json:"project"`
	Agent    string      `json:"agent,omitzero"`
	Session  string      `json:"session,omitzero"`
	Tool     string      `json:"tool,omitzero"`
	Call     string      `json:"call"`
	Undone   bool        `json:"undone"`
	Changes  []undo.Item `json:"changes"`
	Doubtful []string    `json:"doubtful,omitzero"`
}

func changesAsData(h history.History) []changeAsData {
	data := make([]changeAsData, len(h))
	for i, e := range h {
		data[i] = changeAsData{
			Record: e.Record, Time: e.Ended, Project: e.Project, Agent: e.Agent, Session: e.Session, Tool: e.Tool,
			Call: e.Summary, Undone: e.Undone, Changes: undo.Summarize(e.Changes, e.Refs), Doubtful: e.Doubtful,
		}
	}
	return data
}
