package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/team"
	"example.com/pawl/internal/team/fleet"
)

// A Workstation is a machine that has joined a team.
type Workstation struct {
	*Client
	layout layout.Layout
	trail  *audit.Log
}

// A Status is how far a workstation is in step with its team.
type Status struct {
	Version int       `json:"version"`
	Person  string    `json:"person"`
	Shipped int64     `json:"shipped"` // the last record that the server has acknowledged
	ID      string    `json:"id"`      // that record's, to tell a trail that was begun anew
	Synced  time.Time `json:"synced"`
	Problem string    `json:"problem,omitempty"` // what went wrong since
}

// Open returns the workstation that a layout belongs to.
func Open(l layout.Layout) (*Workstation, error) {
	m, err := team.Load(l)
	if err != nil {
		return nil, err
	}
	return newWorkstation(l, m)
}

func newWorkstation(l layout.Layout, m team.Membership) (*Workstation, error) {
	c, err := New(m)
	return &Workstation{c, l, team.Trail(l)}, err
}

// Membership returns how the workstation reaches its team.
func (w *Workstation) Membership() team.Membership { return w.m }

// Join connects a workstation, or changes nothing if the server does not accept
// it. Records from before are never shipped, unless the same person had joined
// the same server already, as when a token is replaced.
//
// If another person had joined, their waiting records are shipped under their own
// token. Join returns how many of them could not be, and so stay on this machine.
func Join(ctx context.Context, l layout.Layout, m team.Membership) (stranded int64, err error) {
	m.Version = team.MembershipVersion
	w, err := newWorkstation(l, m)
	if err != nil {
		return 0, err
	}
	old, oldErr := Open(l)
	if oldErr == nil && old.m.URL != w.m.URL {
		return 0, fmt.Errorf("this workstation has joined %s; run `pawl leave` first", old.m.URL)
	}
	text, person, err := w.fetchPolicy(ctx)
	if err != nil {
		return 0, err
	}
	samePerson := oldErr == nil && cmp.Or(old.Status().Person, person) == person
	if oldErr == nil && !samePerson {
		if err := Announce(ctx, l, old.Status().Person+fleet.Left); err != nil {
			stranded, _ = old.Waiting()
			stranded = max(stranded-1, 0) // less the announcement
		}
	}

	if err := os.MkdirAll(team.Dir(l), 0o700); err != nil {
		return 0, err
	}
	unlock, err := lock(ctx, l) // or a process that ships could undo the new status
	if err != nil {
		return 0, err
	}
	defer unlock()
	var status Status
	w.m.Joined = time.Now().UTC().Truncate(time.Microsecond)
	if samePerson {
		w.m.Joined, status = old.m.Joined, old.Status()
	}
	status.Person = person
	return stranded, w.enrol(ctx, status, text)
}

// enrol stores the membership, and puts the team's policy in force.
func (w *Workstation) enrol(ctx context.Context, status Status, text []byte) error {
	l := w.layout
	if status.ID == "" {
		last, err := w.trail.Search(ctx, audit.Query{Until: w.m.Joined}, 1)
		if err != nil {
			return err
		}
		if len(last) > 0 {
			status.Shipped, status.ID = last[0].Seq, last[0].ID
		}
	}
	if err := errors.Join(writeJSON(team.MembershipFile(l), w.m), w.save(status, nil)); err != nil {
		return err
	}
	return errors.Join(writeFile(l.TeamPolicy(), text), team.Hold(l, 0)) // the policy is what hooks look for
}

// Announce puts a change of membership on record, and ships that.
func Announce(ctx context.Context, l layout.Layout, what string) error {
	if err := team.Trail(l).Append(ctx, &audit.Record{Kind: audit.ConfigChange, Reason: what}); err != nil {
		return err
	}
	_, err := Sync(ctx, l, !strings.HasSuffix(what, fleet.Left))
	return err
}

// Relay delivers the message that a hook hands over, and writes the reply.
func Relay(ctx context.Context, l layout.Layout, in io.Reader, out io.Writer) error {
	w, err := Open(l)
	if err != nil {
		return err
	}
	var m team.Message
	if err := json.NewDecoder(in).Decode(&m); err != nil {
		return err
	}
	reply, err := w.Send(ctx, m)
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(reply)
}

// Leave forgets the team, with its policy, its token and the login item.
func Leave(ctx context.Context, l layout.Layout) error {
	unlock, err := lock(ctx, l) // or a refresh could bring the policy back
	if err != nil {
		return err
	}
	err = removeFiles(l.TeamPolicy(), team.MembershipFile(l))
	unlock()
	if err != nil {
		return err
	}
	_ = os.RemoveAll(team.Dir(l)) // a shipping process may yet write its lease there
	return newLoginItem(runtime.GOOS, l.Home, "").remove()
}

// fetchPolicy returns the team's policy, if this Pawl can read it, and the token's name.
func (w *Workstation) fetchPolicy(ctx context.Context) (text []byte, person string, err error) {
	text, person, err = w.do(ctx, http.MethodGet, team.PolicyPath, nil)
	if err != nil {
		return nil, "", err
	}
	source := policy.Source{Layer: policy.Team, Path: layout.PolicyName, Text: text}
	if _, err := policy.Compile([]policy.Source{source}, policy.TrustAll); err != nil {
		return nil, "", fmt.Errorf("this Pawl cannot read the team's policy, and may need an upgrade: %w", err)
	}
	return text, person, nil
}

func (w *Workstation) refresh(ctx context.Context, status *Status) error {
	text, person, err := w.fetchPolicy(ctx)
	if err != nil {
		return err
	}
	status.Person = person
	if cached, err := os.ReadFile(w.layout.TeamPolicy()); err == nil && bytes.Equal(cached, text) {
		return nil
	}
	return writeFile(w.layout.TeamPolicy(), text)
}

// Status returns the stored status. If that is lost, all records since joining
// are shipped again, and the server drops those that it has.
func (w *Workstation) Status() Status {
	var status Status
	if data, err := os.ReadFile(team.StatusFile(w.layout)); err != nil || json.Unmarshal(data, &status) != nil ||
		status.Version != team.MembershipVersion {
		return Status{}
	}
	return status
}

func (w *Workstation) save(status Status, problem error) error {
	if status.Version, status.Problem = team.MembershipVersion, ""; problem != nil {
		status.Problem = problem.Error()
	} else {
		status.Synced = time.Now()
	}
	return writeJSON(team.StatusFile(w.layout), status)
}

func writeJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(path, append(data, '\n'))
}

func writeFile(path string, data []byte) error { return maybe.WriteFile(path, data, 0o600) }
