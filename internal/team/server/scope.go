package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/budget"
	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/money"
	"example.com/pawl/internal/team"
	"example.com/pawl/internal/team/server/token"
)

// A scope is the server's ledger and trail as one caller may use them. Callers
// choose the ids of their sessions and calls, so those are filed under the
// token's name: nobody can release another's reservation, feed another's facts,
// or use another's approval.
type scope struct {
	caller
	server *Server
}

func (s scope) own(id string) string { return s.Name + "/" + id }

func (s scope) ownCall(call ledger.Call) ledger.Call {
	call.Session = s.own(call.Session)
	// A hook and its proxy are on one machine, so a caller that names none has no proxy to tell.
	if s.machine == "" {
		call.Relay = ledger.Relay{}
	} else if call.Relay.Name != "" {
		call.Relay.Name = s.own(s.machine + "/" + call.Relay.Name)
	}
	return call
}

func (s scope) ownCharges(charges []money.Charge) []money.Charge {
	own := make([]money.Charge, len(charges))
	for i, c := range charges {
		c.Session = ""
		if c.IsSession() {
			c.Session = s.own(charges[i].Session)
		}
		own[i] = c
	}
	return own
}

func (s scope) Reserve(
	ctx context.Context, now time.Time, call ledger.Call, charges []money.Charge,
) (money.Receipt, error) {
	receipt, err := s.server.ledger.Reserve(ctx, now, s.ownCall(call), s.ownCharges(charges))
	return receipt, s.server.outage(err)
}

func (s scope) Check(
	ctx context.Context, now time.Time, call ledger.Call, charges []money.Charge,
) (money.Receipt, error) {
	receipt, err := s.server.ledger.Check(ctx, now, s.ownCall(call), s.ownCharges(charges))
	return receipt, s.server.outage(err)
}

func (s scope) Settle(
	ctx context.Context, now time.Time, call ledger.Call, charges []money.Charge,
) (money.Receipt, error) {
	receipt, err := s.server.ledger.Settle(ctx, now, s.ownCall(call), s.ownCharges(charges))
	return receipt, s.server.outage(err)
}

func (s scope) Release(ctx context.Context, now time.Time, call ledger.Call) (money.Receipt, error) {
	receipt, err := s.server.ledger.Release(ctx, now, s.ownCall(call))
	return receipt, s.server.outage(err)
}

func (s scope) Notes(ctx context.Context, now time.Time, session string, names ...string) (map[string]string, error) {
	notes, err := s.server.ledger.Notes(ctx, now, s.own(session), names...)
	return notes, s.server.outage(err)
}

func (s scope) UpdateNotes(
	ctx context.Context, now time.Time, session string, names []string, change func(map[string]string),
) error {
	return s.server.outage(s.server.ledger.UpdateNotes(ctx, now, s.own(session), names, change))
}

func (s scope) Ask(ctx context.Context, now time.Time, request ledger.Request) (ledger.Approval, error) {
	request.Digest, request.Caller = s.own(request.Digest), s.Name
	a, err := s.server.ledger.Ask(ctx, now, request)
	return a, s.server.outage(err)
}

// Approval shows an agent only its own requests.
func (s scope) Approval(ctx context.Context, now time.Time, code string) (ledger.Approval, error) {
	a, err := s.server.ledger.Approval(ctx, now, code)
	if err == nil && a.Caller != s.Name && !s.Role.Can(token.Viewer) {
		return ledger.Approval{}, ledger.ErrNoRequest
	}
	return a, s.server.outage(err)
}

// The methods for people take sessions and digests as they are stored.

func (s scope) Totals(ctx context.Context, now time.Time) ([]money.Total, error) {
	totals, err := budget.Enforced(s.server.ledger, s.server.policy.Load()).Totals(ctx, now)
	return totals, s.server.outage(err)
}

func (s scope) Approvals(ctx context.Context, now time.Time) ([]ledger.Approval, error) {
	open, err := s.server.ledger.Approvals(ctx, now)
	return open, s.server.outage(err)
}

func (s scope) Adjust(ctx context.Context, now time.Time, charge money.Charge) (money.Posting, error) {
	posting, err := team.Recorded(s.server.ledger, s, s.Name).Adjust(ctx, now, charge)
	if _, mistaken := errors.AsType[money.Mistake](err); mistaken {
		return posting, rejection{http.StatusBadRequest, err}
	}
	return posting, s.server.outage(err)
}

func (s scope) Answer(ctx context.Context, now time.Time, answer ledger.Answer) (ledger.Approval, error) {
	a, err := team.Recorded(s.server.ledger, s, s.Name).Answer(ctx, now, answer)
	return a, s.server.outage(err)
}

// Append makes a record the caller's, unless it is an answer to another's
// request, and puts it on the trail.
func (s scope) Append(ctx context.Context, r *audit.Record) error {
	if r.Person == "" {
		r.Person, r.Machine = s.Name, s.machine
	}
	if err := s.server.config.Storage.Append(ctx, r); err != nil {
		return s.server.outage(err)
	}
	s.server.observe(r)
	return nil
}

// observe counts and exports a record that is stored.
func (s *Server) observe(r *audit.Record) {
	if r.Kind == audit.Decision {
		s.metrics.decisions[r.Verdict].Inc()
		s.tracer.export(r)
	}
}
