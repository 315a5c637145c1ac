// Package server is a team's endpoint: it judges the calls of remote agents,
// keeps the budgets and approvals that they share, and collects one audit trail.
// It keeps no state but in its [Storage], so replicas are interchangeable.
package server

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/secret"
	"example.com/pawl/internal/team"
	"example.com/pawl/internal/team/server/token"
	"example.com/pawl/internal/webhook"
)

const (
	// DefaultRate is how many requests a second one token may make of one replica.
	DefaultRate = 100_000

	storageLimit = 4 * time.Second // for a read that a caller waits on
	reloadEvery  = time.Second
	pruneEvery   = 30 * time.Minute
)

// Config is what a server is made of.
type Config struct {
	Storage Storage
	Policy  Loader
	Log     io.Writer

	Rate          int    // see DefaultRate
	Webhook       string // a URL that is told of each request for approval, and of each answer
	WebhookSecret string // signs what is sent there; by default, the storage's own does
	OTLP          bool   // export decisions, as the OTEL_ variables say
}

// A Server is an [http.Handler].
type Server struct {
	config  Config
	log     *slog.Logger
	mux     *http.ServeMux
	ledger  *ledger.Ledger
	tokens  *token.Store
	policy  atomic.Pointer[policy.Policy]
	metrics *metrics
	intake  intake
	tracer  *tracer         // nil unless exporting
	webhook *webhook.Sender // nil unless configured

	policyFault atomic.Pointer[error] // why the policy's files are not in force, once they have been looked at

	deadlines  deadlines
	limiters   sync.Map       // of a token's name to its *rate.Limiter
	complaints rate.Sometimes // so that a flood of failures is not one in the log too
}

// New returns a server, unless the policy is broken.
func New(ctx context.Context, config Config) (*Server, error) {
	s := &Server{
		config: config, log: newLogger(config.Log), mux: http.NewServeMux(),
		ledger: ledger.New(config.Storage), tokens: token.NewStore(config.Storage), metrics: newMetrics(),
		intake: newIntake(), complaints: rate.Sometimes{First: 100, Interval: time.Second},
	}
	p, err := config.Policy.Load()
	if err != nil {
		return nil, err
	}
	if files, ok := config.Storage.(*embedded); ok {
		if err := inheritLayers(ctx, files.layout, files, p); err != nil {
			return nil, err
		}
	}
	s.adopt(p)
	if config.Webhook != "" {
		if s.webhook, err = s.newWebhook(ctx); err != nil {
			return nil, err
		}
	}
	if config.OTLP {
		if s.tracer, err = newTracer(ctx, s.log); err != nil {
			return nil, err
		}
	}
	s.route("POST /v1/hooks", "hooks", http.HandlerFunc(s.hooks))
	s.route("POST /v1/decisions", "decisions", http.HandlerFunc(s.decisions))
	s.route("GET /v1/approvals/{id}", "approvals", s.approvalAPI(showApproval))
	s.route("POST /v1/approvals/{id}", "answers", s.approvalAPI(answerApproval))
	s.route("POST /mcp", "mcp", s.mcp())
	s.route("GET "+team.PolicyPath, "policy", http.HandlerFunc(s.policyRoute))
	s.route("POST "+team.LedgerPath, "ledger", s.api(s.useLedger))
	s.route("POST "+team.RecordsPath, "records", s.api(s.receiveRecords))
	s.route("POST "+team.MachinesPath, "machines", s.api(s.receiveState))
	s.route("GET "+team.RecordsPath, "trail", s.viewing(s.sendRecords))
	s.route("GET "+team.EndPath, "trail", s.viewing(s.sendEnd))
	s.route("GET "+team.CountsPath, "trail", s.viewing(s.sendCounts))
	s.route("GET "+team.MachinesPath, "trail", s.viewing(s.sendMachines))
	s.route("/", "dashboard", s.dashboard())
	s.mux.HandleFunc("GET /mcp", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Allow", http.MethodPost) // there is no stream to listen to
		w.WriteHeader(http.StatusMethodNotAllowed)
	})
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, "text/plain", []byte("ok\n"))
	})
	s.mux.HandleFunc("GET /readyz", s.ready)
	s.mux.Handle("GET /metrics", s.metrics.handler())
	return s, nil
}

func (s *Server) newWebhook(ctx context.Context) (sender *webhook.Sender, err error) {
	key := strings.TrimSpace(s.config.WebhookSecret)
	if key == "" {
		if key, err = webhook.StoredSecret(ctx, s.config.Storage); err != nil {
			return nil, err
		}
		s.log.Info("webhooks are signed with the secret that `pawl serve webhook-secret` prints")
	}
	return webhook.New(s.ledger, s.config.Webhook, key, s.log)
}

func (s *Server) route(pattern, name string, handler http.Handler) {
	s.mux.Handle(pattern, s.metrics.timed(name, handler))
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

func reply(w http.ResponseWriter, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	_, _ = w.Write(body) // the caller has gone
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), storageLimit)
	defer cancel()
	if err := s.config.Storage.Ping(ctx); err != nil {
		http.Error(w, s.outage(err).Error(), http.StatusServiceUnavailable)
		return
	}
	reply(w, "text/plain", []byte("ready\n"))
}

// errOutage is all that callers learn of a failure of the storage, whose own
// errors name hosts, users and paths.
var errOutage = errors.New("the team's server cannot use its storage just now; try again later, or tell whoever " +
	"runs it")

// outage logs a failure of the storage, and returns the error for the caller.
func (s *Server) outage(err error) error {
	if err == nil || errors.Is(err, ledger.ErrNoRequest) || errors.Is(err, errOutage) ||
		errors.Is(err, context.Canceled) {
		return err
	}
	s.metrics.outages.Inc()
	s.complaints.Do(func() { s.log.Error("storage failed", "error", err) })
	return errOutage
}

// newLogger returns a logger of JSON lines, from which secrets are redacted.
func newLogger(w io.Writer) *slog.Logger {
	return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if _, isError := a.Value.Any().(error); isError || a.Value.Kind() == slog.KindString {
			a.Value = slog.StringValue(secret.Redactor{}.Text(a.Value.String()))
		}
		return a
	}}))
}
