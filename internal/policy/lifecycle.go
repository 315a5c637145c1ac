package policy

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"example.com/pawl/internal/effect/match"
	"example.com/pawl/internal/money"
)

// The moments that an entry's `on` can name.
const (
	OnStart    = "start" // also on resume and after compaction
	OnSubagent = "subagent"
	OnPrompt   = "prompt"
	OnEdit     = "edit"
	OnStop     = "stop"
	OnDeny     = "deny"
	OnAsk      = "ask"
)

// MaxTimeout is the longest that a policy's command may be given.
const MaxTimeout = 9 * time.Minute

// A Command is a line of shell that the policy runs in the project's root.
type Command struct {
	Run     string
	Timeout time.Duration
}

func (t table) command(timeout time.Duration) Command {
	c := Command{Run: t.text("run"), Timeout: t.duration("timeout", timeout)}
	if c.Timeout > MaxTimeout {
		t.failf("timeout", "timeout cannot be longer than %s, after which agents stop waiting", money.Span(MaxTimeout))
	}
	return c
}

// touching selects the writes, and optionally the reads, of the entry's paths.
// It is nil if the entry has none.
func (t table) touching(reads bool) *match.Selector {
	if !t.has("paths") {
		return nil
	}
	s := &match.Selector{Writes: t.texts("paths"), Root: t.file.Root}
	if reads {
		s.Reads = s.Writes
	}
	if err := s.Validate(); err != nil {
		t.failf("paths", "%v", err)
	}
	return s
}

// A Context is text for the model, from exactly one of Text, File and Run.
type Context struct {
	Origin
	Command
	Text, File string
	On         []string
	Paths      *match.Selector
}

func (t table) addContext() {
	t.exactlyOne("text", "file", "run")
	c := &Context{
		Origin: t.origin(), Command: t.command(10 * time.Second),
		Text: t.text("text"), File: t.text("file"), On: t.texts("on"), Paths: t.touching(true),
	}
	if c.On == nil && c.Paths == nil {
		c.On = []string{OnStart, OnSubagent}
	}
	if !t.file.watches && t.isTrusted() {
		t.file.policy.Contexts = append(t.file.policy.Contexts, c)
		t.enlist(&c.Origin, "inject")
	}
}

// A Check is a [[before_stop]]: a command that must pass before a turn may end.
type Check struct {
	Origin
	Command
	Tries int
	Paths *match.Selector // nil to check every turn
}

// maxTries keeps within the eight refusals in a row that Claude Code honours.
const maxTries = 8

func (t table) addCheck() {
	c := &Check{
		Origin: t.origin(), Command: t.command(5 * time.Minute),
		Tries: int(t.whole("tries", 3, maxTries)), Paths: t.touching(false),
	}
	if t.isTrusted() {
		t.file.policy.Checks = append(t.file.policy.Checks, c)
		t.enlist(&c.Origin, "check")
	}
}

// A Format is a command that is run on the files that the agent changed.
type Format struct {
	Origin
	Command
	Paths *match.Selector
	On    string
}

func (t table) addFormat() {
	f := &Format{
		Origin: t.origin(), Command: t.command(time.Minute), Paths: t.touching(false), On: cmp.Or(t.text("on"), OnStop),
	}
	if !t.file.watches && t.isTrusted() {
		t.file.policy.Formats = append(t.file.policy.Formats, f)
		t.enlist(&f.Origin, "run")
	}
}

// A Notice is a [[notify]]: a command that is given a message for a person.
type Notice struct {
	Origin
	Command
	on []string
}

// Reports reports whether the notice is for a moment.
func (n *Notice) Reports(moment string) bool { return n.on == nil || slices.Contains(n.on, moment) }

func (t table) addNotice() {
	// A notice holds up the answer to a tool call, so it gets little time.
	n := &Notice{Origin: t.origin(), Command: t.command(2 * time.Second), on: t.texts("on")}
	if !t.file.watches && t.isTrusted() {
		t.file.policy.Notices = append(t.file.policy.Notices, n)
		t.enlist(&n.Origin, "run")
	}
}

// A Prompt blocks a turn whose prompt matches a pattern.
type Prompt struct {
	Origin
	Pattern *regexp.Regexp
	Reason  string
}

func (t table) addPrompt() {
	pattern, err := t.file.budget.Regexp(t.text("matches"))
	if err != nil {
		t.failf("matches", "matches: %v", err)
	}
	reason := cmp.Or(t.text("reason"), "The prompt matches a pattern that the policy blocks")
	p := &Prompt{Origin: t.origin(), Pattern: pattern, Reason: prose(reason)}
	t.file.policy.Prompts = append(t.file.policy.Prompts, p)
	t.enlist(&p.Origin, "deny")
}

// addAudit reads [audit]. Of several files, the one that keeps most wins.
func (t table) addAudit() {
	if t.file.Layer == Project {
		t.failf("", "the audit trail is not the project's; move [audit] to the user's or the managed policy")
	}
	p := t.file.policy
	p.AuditKeep = max(p.AuditKeep, t.duration("keep", 0))
	p.AuditSize = max(p.AuditSize, t.whole("max_mb", 0, 1<<30)<<20)
}
