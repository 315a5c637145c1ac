package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/audit/form"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/period"
	"example.com/pawl/internal/team/server"
)

// readTrail opens this user's trail for searching, with a warning for each damaged file.
func (a *app) readTrail(l layout.Layout) *audit.Log {
	var warned sync.Map
	return audit.Open(l.Audit(), audit.Options{Damaged: func(path string) {
		if _, seen := warned.LoadOrStore(path, true); !seen {
			a.warn(audit.DamageNotice(path))
		}
	}})
}

// withTrail runs work on a place's audit trail.
func (a *app) withTrail(ctx context.Context, p *place, work func(audit.Reader) error) error {
	switch {
	case p.server != "":
		c, err := a.connect(p)
		if err != nil {
			return err
		}
		return work(c)
	case p.isTeam():
		return a.withUsedStorage(ctx, func(storage server.Storage) error {
			if err := work(storage); err != nil {
				return err
			}
			for _, notice := range storage.Damage() {
				a.warn(notice)
			}
			return nil
		})
	}
	l, err := a.layout()
	if err != nil {
		return err
	}
	return work(a.readTrail(l))
}

// whyNoRecords returns what to check when a place's trail has none of the expected records.
func (a *app) whyNoRecords(p *place) string {
	if p.isTeam() {
		return "If you expected some, `pawl machines` shows who has sent any."
	}
	if l, err := a.layout(); err == nil && server.HasFiles(l) {
		return "This is your own trail; --team reads that of the server which you run."
	}
	return "If you expected some, `pawl doctor` checks that the guard runs."
}

// A selection is the flags that say which trail to read, and which of its records.
type selection struct {
	place
	values url.Values // by the names that package form knows
	here   bool
}

// addFlags gives a command the flags for a place, a person and a project.
func (s *selection) addFlags(cmd *cobra.Command) {
	s.values = url.Values{}
	s.place.addFlags(cmd)
	s.addFlag(cmd, "person", "only the person or bot with this `NAME`, on a team's trail")
	s.addFlag(cmd, "machine", "only the machine with this `NAME`, on a team's trail")
	s.addFlag(cmd, "project", "only the project at this `PATH`, or in a folder of this name")
	cmd.Flags().BoolVar(&s.here, "here", false, "only this project")
	cmd.MarkFlagsMutuallyExclusive("project", "here")
}

// addFlag adds a flag that sets the part of a query with the same name.
func (s *selection) addFlag(cmd *cobra.Command, name, usage string) {
	cmd.Flags().Var(formFlag{s.values, name}, name, usage)
}

// addPeriod adds --since and --until.
func (s *selection) addPeriod(cmd *cobra.Command) {
	s.addFlag(cmd, "since", "only from this `TIME` on: "+period.Examples)
	s.addFlag(cmd, "until", "only before this `TIME`")
}

// A formFlag is one named value of a form. Lists add up, and otherwise the last value counts.
type formFlag struct {
	values url.Values
	name   string
}

func (f formFlag) String() string { return "" }
func (f formFlag) Type() string   { return "string" }

func (f formFlag) Set(text string) error {
	f.values[f.name] = append([]string{text}, f.values[f.name]...)
	return nil
}

// query returns what the flags select.
func (a *app) query(s *selection) (audit.Query, error) {
	q, err := form.Parse(s.values, time.Now())
	if err != nil {
		return q, fmt.Errorf("--%w", err)
	}
	if !s.isTeam() && (q.Person != "" || q.Machine != "") {
		return q, errors.New("--person and --machine need a team's trail; name one with --server URL or --team")
	}
	switch {
	case s.here:
		l, err := a.layout()
		q.Project = l.Project
		if s.isTeam() { // each person has it under another path
			q.Project = audit.FolderName(l.Project)
		}
		return q, err
	case q.Project == "." || q.Project == ".." || !s.isTeam() && strings.ContainsAny(q.Project, `/\`):
		q.Project, err = filepath.Abs(q.Project)
	}
	return q, err
}

// parseSince reads the value of --since. It gives the zero time for nothing.
func parseSince(text string) (time.Time, error) {
	moment, err := period.Parse(text, time.Now())
	if err != nil {
		return moment, fmt.Errorf("--since: %w", err)
	}
	return moment, nil
}
