package pawl

import (
	"context"
	"time"

	"example.com/pawl/decision"
	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/policy/layers"
)

// A Guard judges tool calls by a policy and the built-in packs. It is safe for
// concurrent use, and holds nothing that needs closing.
type Guard struct {
	guard *guard.Guard
}

// An Option changes how a guard is made.
type Option func(*guard.Config)

// WithClock sets the time that budgets, conditions and records go by.
func WithClock(now func() time.Time) Option {
	return func(c *guard.Config) { c.Now = now }
}

// WithLedger keeps budgets, facts and approvals in a file, which survives a
// restart and which any number of processes can share.
func WithLedger(path string) Option {
	return func(c *guard.Config) { c.Ledger = ledger.Open(path) }
}

// WithAudit keeps an audit trail in a directory.
func WithAudit(dir string) Option {
	return func(c *guard.Config) {
		options := audit.Options{Redactor: c.Redactor, Keep: c.Policy.AuditKeep, MaxSize: c.Policy.AuditSize}
		c.Audit = audit.Open(dir, options)
	}
}

// New returns a guard for the text of a policy, all of which is trusted. Paths
// in it start from the working directory. Without options it writes no file:
// its memory lasts as long as the process, and it keeps no audit trail.
func New(text string, options ...Option) (*Guard, error) {
	l, _ := layout.New(".") // a service may have no home, and then ~ is unknown
	source := policy.Source{Layer: policy.User, Path: layout.PolicyName, Text: []byte(text)}
	sources, err := layers.WithIncludes(source, l.Home)
	if err != nil {
		return nil, err
	}
	p, err := policy.Compile(sources, policy.TrustAll)
	if err != nil {
		return nil, err
	}
	config := guard.OnDisk(l)
	config.Policy = p
	return newGuard(config, options), nil
}

// Load returns the guard that pawl-hook would be in the project that holds dir:
// the managed, user and project policies, with the user's ledger and audit
// trail. The files are read once.
func Load(dir string, options ...Option) (*Guard, error) {
	l, err := layout.Find(dir)
	if err != nil {
		return nil, err
	}
	g := guard.Open(l)
	if g.Broken != nil {
		return nil, g.Broken
	}
	return newGuard(g.Config, options), nil
}

func newGuard(config guard.Config, options []Option) *Guard {
	config.ForCustomers = true
	for _, option := range options {
		option(&config)
	}
	return &Guard{guard.New(config)}
}

// Handle answers one event. The error is always nil: a tool call that cannot be
// decided is denied, with the cause as the reason.
//
// Send PreToolUse before a call, and PostToolUse or PostToolUseFailure after it
// with the same ToolUseID, so that budgets are settled and facts are learnt.
func (g *Guard) Handle(ctx context.Context, e *hook.Event) (hook.Answer, error) {
	return g.guard.Handle(ctx, e)
}

// Decide is [Guard.Handle] with the decision as data. If the event's Client is
// Unattended, a call that the policy asks about makes a request for approval,
// spends nothing, and gets the verdict ask with that request: see [Guard.Wait].
// Otherwise the verdict ask leaves it to the caller to ask a person, and to send
// PostToolUseFailure with NoEffect set if they decline.
func (g *Guard) Decide(ctx context.Context, e *hook.Event) decision.Decision {
	return g.guard.Data(g.guard.Judge(ctx, e))
}
