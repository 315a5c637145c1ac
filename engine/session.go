package engine

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"example.com/pawl/hook"
)

// sessions holds what the engine remembers from one event to the next. A
// session is forgotten at its SessionEnd.
type sessions struct {
	mu     sync.Mutex
	byID   map[string]*session
	latest hook.Event // names the session to tell of a change to the settings
}

type session struct {
	stops   map[string]int // by agent: the refusals to stop since its last prompt or tool call
	context []string       // left by async hooks
	wake    bool           // some of it is from an asyncRewake hook
}

func (s *sessions) get(id string) *session {
	if s.byID[id] == nil {
		if s.byID == nil {
			s.byID = map[string]*session{}
		}
		s.byID[id] = &session{stops: map[string]int{}}
	}
	return s.byID[id]
}

// update adds to an answer what earlier events bear on it.
func (s *sessions) update(event *hook.Event, a *hook.Answer, stopCap int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.byID[event.SessionID]
	switch event.Name {
	case hook.SessionStart:
		s.latest = hook.Event{SessionID: event.SessionID, TranscriptPath: event.TranscriptPath, Client: event.Client}
	case hook.SessionEnd:
		delete(s.byID, event.SessionID)
	case hook.Stop, hook.SubagentStop:
		if known != nil && known.wake {
			known.deliver(a)
		}
		if !a.Halt && (a.Verdict == hook.Deny || a.Context != "") {
			s.get(event.SessionID).refuseStop(event.AgentID, a, cmp.Or(stopCap, 8))
		} else if known != nil {
			delete(known.stops, event.AgentID)
		}
	case hook.UserPromptSubmit, hook.PreToolUse, hook.PostToolUse, hook.PostToolUseFailure, hook.PostToolBatch:
		if known == nil {
			return
		}
		delete(known.stops, event.AgentID)
		if event.Name != hook.PreToolUse && a.Verdict != hook.Deny {
			known.deliver(a)
		}
	}
}

func (s *session) refuseStop(agent string, a *hook.Answer, limit int) {
	if s.stops[agent]++; limit < 0 || s.stops[agent] <= limit {
		a.Verdict = hook.Deny
		return
	}
	delete(s.stops, agent)
	notice := fmt.Sprintf("The turn ends although hooks have objected %d times in a row: %s",
		limit+1, cmp.Or(a.Reason, a.Context))
	*a = hook.Answer{SystemMessage: notice}
}

func (s *session) deliver(a *hook.Answer) {
	a.Context = strings.Join(include(s.context, a.Context), "\n")
	s.context, s.wake = nil, false
}

// leave keeps what an async hook said for the session's next event.
func (s *sessions) leave(event *hook.Event, o Outcome) {
	text := strings.TrimSpace(o.Answer.Context + "\n" + o.Answer.SystemMessage)
	wake := o.Hook.Rewake && o.Reply.Status == 2
	if complaint := strings.TrimSpace(cmp.Or(o.Reply.Stderr, o.Reply.Stdout)); o.Reply.Status == 2 {
		text = fmt.Sprintf("A %s hook that ran in the background objected, too late to block anything: %s",
			event.Name, complaint)
	}
	if text == "" || event.Name == hook.SessionEnd {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.get(event.SessionID)
	known.context, known.wake = include(known.context, text), known.wake || wake
}

// event returns a new event of the session that started last.
func (s *sessions) event(name hook.Name) *hook.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	event := s.latest
	event.Name = name
	return &event
}

// maxAsync bounds the processes that hooks slower than their events pile up.
const maxAsync = 256

// An asyncGroup counts the async hooks that are running.
type asyncGroup struct {
	mu      sync.Mutex
	running int
	closed  bool
	wg      sync.WaitGroup
}

func (g *asyncGroup) start(run func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed || g.running >= maxAsync {
		return false
	}
	g.running++
	g.wg.Go(func() {
		run()
		g.mu.Lock()
		defer g.mu.Unlock()
		g.running--
	})
	return true
}

// close refuses new hooks, and waits for the others.
func (g *asyncGroup) close() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	g.wg.Wait()
}
