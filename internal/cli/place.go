package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/budget"
	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/team"
	"example.com/pawl/internal/team/client"
	"example.com/pawl/internal/team/server"
)

// A place says whose ledger and trail a command works on: this user's own,
// unless a flag or the environment names a team's.
type place struct {
	server string // --server
	caFile string // --ca
	team   bool   // --team
}

const placeHelp = "It reads this user's own records, unless --server, --team or " + databaseVariable +
	"\nnames a team's."

const caUsage = "trust the certificates in `FILE` for the server, and not the system's"

// addFlags lets a command and its subcommands work on a team's state.
func (p *place) addFlags(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.StringVar(&p.server, "server", "", "use the team's server at `URL`, with the token in "+tokenVariable)
	flags.StringVar(&p.caFile, "ca", "", caUsage)
	flags.BoolVar(&p.team, "team", false, "use the files of the team's server that this user runs here")
	cmd.MarkFlagsMutuallyExclusive("server", "team")
}

// isTeam reports whether the state is a team's.
func (p *place) isTeam() bool { return p.server != "" || p.team || os.Getenv(databaseVariable) != "" }

// withStorage runs work on a server's state: the database that the environment
// names, or else the files of the server that this user runs.
func (a *app) withStorage(ctx context.Context, work func(server.Storage) error) error {
	url := os.Getenv(databaseVariable)
	l, err := a.layout()
	if err != nil && url == "" {
		return err
	}
	storage, err := server.OpenStorage(ctx, url, l)
	if err != nil && url != "" {
		return fmt.Errorf("%s: %w", databaseVariable, err)
	}
	if err != nil {
		return err
	}
	defer storage.Close()
	return work(storage)
}

var errNoServer = errors.New("this user has run no team's server here; name one with --server URL or " +
	databaseVariable)

// withUsedStorage is [app.withStorage] for commands that would otherwise report
// an empty team where there is none.
func (a *app) withUsedStorage(ctx context.Context, work func(server.Storage) error) error {
	return a.withStorage(ctx, func(storage server.Storage) error {
		newest, err := storage.Search(ctx, audit.Query{}, 1)
		if err != nil {
			return err
		}
		if len(newest) == 0 && os.Getenv(databaseVariable) == "" {
			return errNoServer
		}
		return work(storage)
	})
}

// connect returns a client of a place's server. A workstation that has joined
// that server reaches it with the same certificates and proxy.
func (a *app) connect(p *place) (*client.Client, error) {
	m, ok := a.membership()
	if !ok || m.URL != strings.TrimRight(p.server, "/") {
		m = team.Membership{URL: p.server, Proxy: client.Proxy(p.server)}
	}
	if err := a.addCredentials(&m, p.caFile); err != nil {
		return nil, err
	}
	return client.New(m)
}

// withLedger runs work on a place's ledger. Changes go on its record.
func (a *app) withLedger(ctx context.Context, p *place, work func(team.Shared) error) error {
	switch {
	case p.server != "":
		c, err := a.connect(p)
		if err != nil {
			return err
		}
		return work(team.Remote(c.Send))
	case p.isTeam():
		return a.withUsedStorage(ctx, func(storage server.Storage) error {
			var store ledger.Store = ledger.New(storage)
			enforced, err := server.LastPolicy(ctx, storage)
			if err != nil {
				return err
			}
			if enforced != nil {
				store = budget.Enforced(ledger.New(storage), enforced)
			}
			return work(team.Recorded(store, storage, userName()))
		})
	}
	l, err := a.layout()
	if err != nil {
		return err
	}
	return work(team.Recorded(budget.Local(l), team.Trail(l), userName()))
}
