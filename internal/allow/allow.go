// Package allow keeps what a person has let through with `pawl allow`.
//
// Grants live in the person's own state, where no policy file and no colleague
// sees them. Each is as narrow as its refusal: it names the rules that stopped a
// call, and the very effects that they stopped.
package allow

import (
	"fmt"
	"slices"
	"time"

	"example.com/pawl/internal/audit"
)

// A Scope says how long a grant lasts.
type Scope string

// The scopes.
const (
	Once    Scope = "once"    // the exact call, one time
	Session Scope = "session" // for the rest of the session that was refused
	Always  Scope = "always"  // until it is revoked
)

// How long the grants last that nobody revokes.
const (
	OnceLife    = time.Hour
	sessionLife = 30 * 24 * time.Hour
)

// A Grant lets some calls in one project past some rules.
type Grant struct {
	Number  int          `json:"number"` // for revoking it; set by the [Store]
	Scope   Scope        `json:"scope"`
	Given   time.Time    `json:"given"`
	Project string       `json:"project"`
	Session string       `json:"session"` // that was refused
	Call    string       `json:"call"`    // the digest of the call that was refused
	Stops   []audit.Stop `json:"stops"`
	Use     *Use         `json:"use,omitempty"` // of a grant for once
}

// A Use is the call that has used a grant up. One call may reach the guard by
// several routes, and the grant serves each of them once.
type Use struct {
	Time   time.Time `json:"time"`
	CallID string    `json:"call_id"`
	Routes []string  `json:"routes"`
}

// routeWindow is how long after a call's first route another may come.
const routeWindow = time.Minute

// A Call is a tool call that a grant may cover.
type Call struct {
	Now               time.Time
	Project, Session  string
	Digest, ID, Route string
}

// For returns the grant that lifts the refusal in a record, which must have a Lift.
func For(r *audit.Record, scope Scope, now time.Time) Grant {
	return Grant{
		Scope: scope, Given: now, Project: r.Project, Session: r.Session, Call: r.Lift.Call, Stops: r.Lift.Stops,
	}
}

// Offer returns the command that lifts the refusal in a record on the machine
// that made it, or "" if there is none.
func Offer(r *audit.Record) string {
	if r.Lift == nil {
		return ""
	}
	return fmt.Sprintf("pawl allow %d", r.Seq)
}

// IsOpen reports whether the grant can still let a new call through.
func (g *Grant) IsOpen(now time.Time) bool {
	switch g.Scope {
	case Once:
		return g.Use == nil && now.Sub(g.Given) < OnceLife
	case Session:
		return now.Sub(g.Given) < sessionLife
	}
	return g.Scope == Always
}

// Serves reports whether the grant is one for this call's place and time.
func (g *Grant) Serves(c Call) bool {
	switch {
	case g.Project != c.Project, g.Scope == Session && g.Session != c.Session, g.Scope == Once && g.Call != c.Digest:
		return false
	case g.Use != nil:
		return c.ID != "" && g.Use.CallID == c.ID && !slices.Contains(g.Use.Routes, c.Route) && g.isInUse(c.Now)
	}
	return g.IsOpen(c.Now)
}

func (g *Grant) isInUse(now time.Time) bool { return g.Use != nil && now.Sub(g.Use.Time) < routeWindow }

// Covers reports whether the grant lets a call past one thing that a rule stopped.
func (g *Grant) Covers(c Call, stop audit.Stop) bool {
	return g.Serves(c) && slices.ContainsFunc(g.Stops, func(own audit.Stop) bool {
		return own.Rule == stop.Rule && (own.Key == "" && g.Call == c.Digest || own.Key != "" && own.Key == stop.Key)
	})
}
