package duckdb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"golang.org/x/sync/semaphore"

	"github.com/eclusa-data/eclusa/internal/googlesql"
	"github.com/eclusa-data/eclusa/internal/schema"
)

// database is one tenant's open file. Its tables are in the schema "main" and
// the bookkeeping is in "eclusa".
type database struct {
	sql   *sql.DB
	clock *clock
	// pinning serializes updates of the saved instant, which would conflict.
	pinning sync.Mutex
	// objects are the tenant's working tables, views and functions. They change under workingLock.
	objects atomic.Pointer[googlesql.Objects]
	// queries bounds the interactive queries that run at once.
	queries *semaphore.Weighted
	appends appendQueue

	// valid ends once DuckDB is known to have given up on the file, which is opened again when it has no holders.
	valid      context.Context
	invalidate context.CancelCauseFunc
	checked    atomic.Pointer[time.Time]
	holders    atomic.Int32

	mu sync.Mutex
	// columns has every versioned table. Those of a dropped one are nil.
	columns map[string][]schema.Field
	writers map[string]chan struct{}
}

// migrations bring a file from format version i to i+1. Released ones never change.
var migrations = []string{`
	CREATE TABLE eclusa.tables (name VARCHAR PRIMARY KEY, columns VARCHAR NOT NULL); -- "null" once dropped
	CREATE TABLE eclusa.receipts (id VARCHAR PRIMARY KEY, counter BIGINT NOT NULL, row_count BIGINT NOT NULL, object VARCHAR);
	CREATE TABLE eclusa.watermarks (pipeline VARCHAR, table_name VARCHAR, instant BIGINT NOT NULL, PRIMARY KEY (pipeline, table_name));
	CREATE TABLE eclusa.marks (table_name VARCHAR, event VARCHAR, instant BIGINT NOT NULL, PRIMARY KEY (table_name, event));
	CREATE TABLE eclusa.objects (kind VARCHAR, name VARCHAR, definition VARCHAR NOT NULL, PRIMARY KEY (kind, name));
	CREATE TABLE eclusa.pinned AS SELECT 0::BIGINT AS instant;`, `
	CREATE TABLE eclusa.ingested (month INTEGER NOT NULL, task VARCHAR NOT NULL, row_count BIGINT NOT NULL);`,
}

func openDatabase(ctx context.Context, path string, config Config) (*database, error) {
	connector, err := duckdb.NewConnector(path, nil)
	if err != nil {
		return nil, err
	}
	db := &database{sql: sql.OpenDB(connector), writers: map[string]chan struct{}{}, queries: semaphore.NewWeighted(maxQueries)}
	db.valid, db.invalidate = context.WithCancelCause(context.Background())
	db.sql.SetMaxIdleConns(8)
	if err := db.prepare(ctx, config); err != nil {
		return nil, errors.Join(err, db.sql.Close())
	}
	return db, nil
}

func (db *database) prepare(ctx context.Context, config Config) error {
	if err := db.configure(ctx, config); err != nil {
		return fmt.Errorf("configure: %w", err)
	}
	if err := db.transact(ctx, func(conn *sql.Conn) error { return migrate(ctx, conn) }); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	if err := errors.Join(db.loadColumns(ctx), db.loadObjects(ctx)); err != nil {
		return fmt.Errorf("read tables: %w", err)
	}
	last, err := db.lastInstant(ctx)
	if err != nil {
		return fmt.Errorf("read clock: %w", err)
	}
	db.clock = newClock(config.Now, last)
	return nil
}

// configure shuts the database off from files and the network. The translator
// emits nothing that reaches them; this holds even if it had a fault.
func (db *database) configure(ctx context.Context, config Config) error {
	conn, err := db.sql.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, fmt.Sprintf(`
		SET GLOBAL autoinstall_known_extensions = false;
		SET GLOBAL autoload_known_extensions = false;
		SET GLOBAL memory_limit = '%dB';
		SET GLOBAL max_temp_directory_size = '%dB';
		SET GLOBAL checkpoint_threshold = '64MiB'; -- each one compresses a table's last, partial row group again
		SET GLOBAL TimeZone = 'UTC';
		SET GLOBAL Calendar = 'gregorian'`, config.MemoryLimit, config.SpillLimit)); err != nil {
		return err
	}
	if err := errors.Join(installFunctions(ctx, conn), registerBufferFunction(conn)); err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, `SET GLOBAL enable_external_access = false; SET GLOBAL lock_configuration = true`)
	return err
}

func migrate(ctx context.Context, conn *sql.Conn) error {
	var version int
	if err := conn.QueryRowContext(ctx, `
		CREATE SCHEMA IF NOT EXISTS eclusa;
		CREATE TABLE IF NOT EXISTS eclusa.format AS SELECT 0 AS version;
		SELECT version FROM eclusa.format`).Scan(&version); err != nil {
		return err
	}
	if version > len(migrations) {
		return fmt.Errorf("the file has format %d, from a newer Eclusa: upgrade this program", version)
	}
	for _, migration := range migrations[version:] {
		if _, err := conn.ExecContext(ctx, migration+`UPDATE eclusa.format SET version = version + 1`); err != nil {
			return err
		}
	}
	return nil
}

// transact runs work in a transaction. It hands out the connection, not a
// sql.Tx, because appenders need the driver's own.
func (db *database) transact(ctx context.Context, work func(*sql.Conn) error) error {
	conn, err := db.sql.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return db.inTransaction(ctx, conn, func() error { return work(conn) })
}

func (db *database) inTransaction(ctx context.Context, conn *sql.Conn, work func() error) error {
	// An interrupted BEGIN or COMMIT would leave the outcome unknown.
	steady := context.WithoutCancel(ctx)
	if _, err := conn.ExecContext(steady, "BEGIN"); err != nil {
		return err
	}
	if err := cmp.Or(work(), ctx.Err()); err != nil {
		if _, rollbackErr := conn.ExecContext(steady, "ROLLBACK"); rollbackErr != nil {
			return errors.Join(err, rollbackErr)
		}
		return err
	}
	return db.commit(ctx, conn)
}

// lock makes the caller the only writer of some tables.
func (db *database) lock(ctx context.Context, tables ...string) (unlock func(), err error) {
	var held []chan struct{}
	unlock = func() {
		for _, writer := range held {
			<-writer
		}
	}
	for _, table := range slices.Compact(slices.Sorted(slices.Values(tables))) {
		db.mu.Lock()
		writer := db.writers[table]
		if writer == nil {
			writer = make(chan struct{}, 1)
			db.writers[table] = writer
		}
		db.mu.Unlock()
		select {
		case writer <- struct{}{}:
			held = append(held, writer)
		case <-ctx.Done():
			unlock()
			return nil, ctx.Err()
		}
	}
	return unlock, nil
}
