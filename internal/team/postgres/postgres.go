// Package postgres keeps a team's ledger, tokens and audit chain in PostgreSQL.
//
// Every write is a transaction of two round trips: one locks and reads, the
// other writes and commits. Writes that arrive meanwhile share the next
// transaction, so that throughput grows with the load even on a single budget.
package postgres

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// writeLimit bounds a transaction, and how long a stalled replica can hold a lock.
const writeLimit = 4 * time.Second

// The keys of advisory locks, which start with "pawl" in ASCII.
const (
	migrationLock int64 = 0x7061776c_00000001
	recordsLock   int64 = 0x7061776c_00000002
)

// A DB is a [ledger.Backend] and an audit trail. It is safe for concurrent use,
// by any number of processes.
type DB struct {
	// Writers have connections of their own, so that no search can hold them up.
	readers, writers *pgxpool.Pool
	pooled           bool // see isPooled

	updates group[update]
	appends group[[]*entry]
}

// Open connects to a database and brings its tables up to date.
func Open(ctx context.Context, url string) (*DB, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil { // its text can quote the password
		return nil, errors.New("the database's URL cannot be read; the form is postgres://USER:PASSWORD@HOST/DATABASE")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = writeLimit
	}
	if hasStandby(config.ConnConfig) && config.ConnConfig.ValidateConnect == nil {
		config.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	db := new(DB)
	if db.pooled, err = isPooled(ctx, config.ConnConfig); err != nil {
		return nil, err
	}
	if db.pooled {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	db.updates.commit, db.appends.commit = db.commitUpdates, db.commitAppends
	if db.readers, err = pgxpool.NewWithConfig(ctx, config.Copy()); err != nil {
		return nil, err
	}
	config.MaxConns, config.MinConns, config.MinIdleConns = 2, 0, 0
	if !db.pooled {
		config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, settings, writeLimit.String(), false)
			return err
		}
	}
	if db.writers, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		db.readers.Close()
		return nil, err
	}
	if err := db.migrate(ctx); err != nil {
		db.Close()
		return nil, fmt.Errorf("cannot set up the database: %w", err)
	}
	return db, nil
}

// hasStandby reports whether the URL names several servers, of which only one takes writes.
func hasStandby(config *pgx.ConnConfig) bool {
	return slices.ContainsFunc(config.Fallbacks, func(f *pgconn.FallbackConfig) bool {
		return f.Host != config.Host || f.Port != config.Port
	})
}

// isPooled reports whether a pooler such as PgBouncer stands before the database.
// Each transaction may then get another session, so no statement can be kept
// prepared in one. A pooler greets a client with a process id of its own making.
func isPooled(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	var pid int32
	err = conn.QueryRow(ctx, `select pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&pid)
	return uint32(pid) != conn.PgConn().PID(), err
}

// Close ends the connections.
func (db *DB) Close() {
	db.readers.Close()
	db.writers.Close()
}

// Ping reports whether the database answers.
func (db *DB) Ping(ctx context.Context) error { return db.readers.Ping(ctx) }

//go:embed migrations/*.sql
var migrations embed.FS

const tablesVersion = `select coalesce(max(version), 0) from pawl_migrations`

// migrate applies the migrations that the database lacks, all or none. Replicas
// that start together wait for the first.
func (db *DB) migrate(ctx context.Context) error {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	// Tables that are up to date need no lock and no right to write.
	var version int
	if err := db.readers.QueryRow(ctx, tablesVersion).Scan(&version); err == nil && version == len(names) {
		return nil
	}
	return pgx.BeginTxFunc(ctx, db.readers, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		var b pgx.Batch
		b.Queue(`select pg_advisory_xact_lock($1)`, migrationLock)
		b.Queue(`create table if not exists pawl_migrations
			(version int primary key, applied timestamptz not null default now())`)
		if err := tx.SendBatch(ctx, &b).Close(); err != nil {
			return err
		}
		if err := tx.QueryRow(ctx, tablesVersion).Scan(&version); err != nil {
			return err
		}
		if version > len(names) {
			return fmt.Errorf("its tables have version %d, and this Pawl knows %d; upgrade Pawl", version, len(names))
		}
		for i, name := range names[version:] {
			script, err := migrations.ReadFile(name)
			if err == nil {
				_, err = tx.Exec(ctx, fmt.Sprintf("%s; insert into pawl_migrations values (%d)", script, version+i+1))
			}
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	})
}

// Whatever the database's defaults are, a stalled transaction must not keep its
// lock, and an acknowledged one must be on disk. Each statement is planned once,
// and for tables that are large even if they are not yet. A trigger refuses the
// charges of a replica that does not name its format. $2 confines all this to one
// transaction, for a pooler.
const settings = `select set_config('idle_in_transaction_session_timeout', $1, $2),
	set_config('lock_timeout', $1, $2), set_config('plan_cache_mode', 'force_generic_plan', $2),
	set_config('enable_seqscan', 'off', $2), set_config('jit', 'off', $2),
	set_config('pawl.ledger_format', '2', $2),
	case current_setting('synchronous_commit') when 'off' then set_config('synchronous_commit', 'on', $2) end`

// transact sends the statements that read queues, and then those that write does.
func (db *DB) transact(read, write func(*pgx.Batch)) error {
	ctx, cancel := context.WithTimeout(context.Background(), writeLimit)
	defer cancel()
	conn, err := db.writers.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release() // closes a connection that is left in a transaction

	var first, second pgx.Batch
	first.Queue(`begin isolation level read committed`)
	if db.pooled {
		first.Queue(settings, writeLimit.String(), true)
	}
	read(&first)
	if err := conn.SendBatch(ctx, &first).Close(); err != nil {
		return err
	}
	write(&second)
	second.Queue(`commit`)
	return conn.SendBatch(ctx, &second).Close()
}
