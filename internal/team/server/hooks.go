package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"

	"example.com/pawl/hook"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/team/server/token"
	"example.com/pawl/internal/world"
)

// The optional headers of a hook's request, beside [team.MachineHeader].
const (
	projectHeader    = "Pawl-Project"    // the root that relative patterns start from
	homeHeader       = "Pawl-Home"       // what "~" stands for
	unattendedHeader = "Pawl-Unattended" // true if nobody can answer an ask
)

// An admission is a hook's request, before its event is read.
type admission struct {
	caller
	client hook.Client
	world  world.Blind
	err    error // why its event must be refused unjudged
}

// admit answers 401 to a wrong token. Whatever else is wrong must reach the
// client as a deny, since it takes any status but 2xx for a pass.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, transport string) (admission, bool) {
	c, err := s.identify(r)
	if errors.Is(err, token.ErrUnknown) {
		refuse(w, err)
		return admission{}, false
	}
	if err == nil {
		err = c.must(token.Agent)
	}
	a := admission{caller: c, client: hook.Client{Name: transport}, err: err}
	a.world = world.Blind{ProjectDir: r.Header.Get(projectHeader), HomeDir: r.Header.Get(homeHeader)}
	if text := r.Header.Get(unattendedHeader); text != "" {
		unattended, err := strconv.ParseBool(text)
		a.client.Unattended = unattended || err != nil
	}
	return a, true
}

func (s *Server) hooks(w http.ResponseWriter, r *http.Request) {
	a, ok := s.admit(w, r, "http")
	if !ok {
		return
	}
	s.intake.read(r, func(payload []byte, err error) {
		reply(w, "application/json", s.judge(r.Context(), a, payload, err))
	})
}

// judge returns the answer to a payload, as Claude Code reads it. If cut is set,
// it says why the payload is only the beginning of one.
func (s *Server) judge(ctx context.Context, a admission, payload []byte, cut error) []byte {
	e, err := readEvent(payload)
	e.Client = a.client
	body, err := s.answer(ctx, a, e, cmp.Or(cut, err)).Encode(cmp.Or(e.Name, hook.PreToolUse))
	if err != nil {
		body, _ = unjudged(ctx, e, err).Encode(cmp.Or(e.Name, hook.PreToolUse)) // it is only text
	}
	if body == nil {
		return []byte("{}")
	}
	return body
}

func (s *Server) answer(ctx context.Context, a admission, e *hook.Event, unreadable error) guard.Outcome {
	if a.err != nil {
		s.metrics.failures.Inc()
		return unjudged(ctx, e, a.err)
	}
	ctx = s.deadlines.next()
	own := scope{a.caller, s}
	g := guard.New(guard.Config{
		Policy: s.policy.Load(), World: locate(a.world, e), Ledger: own, Audit: own, MustRecord: true,
		ForCustomers: true,
		Person:       func() string { return a.Name },
	})
	if unreadable != nil {
		s.metrics.failures.Inc()
		return g.Refuse(ctx, e, unreadable)
	}
	return g.Judge(ctx, e)
}

// unjudged denies a tool call without touching the storage.
func unjudged(ctx context.Context, e *hook.Event, cause error) guard.Outcome {
	return guard.New(guard.Config{}).Refuse(ctx, e, cause)
}
