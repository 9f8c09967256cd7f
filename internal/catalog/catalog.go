// Package catalog stores definitions, versions, tasks, keys and the audit log.
// It holds no rules. Its SQL is what SQLite and PostgreSQL share, and a lookup
// that finds nothing returns a NotFound fault.
package catalog

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"sync/atomic"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations/*.sql
var migrations embed.FS

// Catalog is the database. Its own queries each stand alone; Update groups them.
type Catalog struct {
	Queries
	db *sql.DB
	// writers has room for the transactions that may be open at once.
	writers chan struct{}
	turns   turns
	// prepared is nil on PostgreSQL.
	prepared *statements
	// committed is closed, and replaced, after each of this process's transactions.
	committed atomic.Pointer[chan struct{}]
	// sessions hold the locks that other processes see. SQLite has one process, and none.
	sessions *lockSessions
}

// Queries reads and writes the catalog, inside a transaction or outside one.
type Queries struct {
	db executor
	// Exactly one is set: the catalog outside a transaction, and inside one, where its first failed statement is noted.
	catalog *Catalog
	failure *error
}

// maxConnections bounds the pool that queries and transactions share.
const maxConnections = 16

func newCatalog(db *sql.DB, writers int) *Catalog {
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	c := &Catalog{db: db, writers: make(chan struct{}, writers)}
	c.Queries = Queries{db: db, catalog: c}
	c.committed.Store(new(make(chan struct{})))
	return c
}

// Open opens or creates a SQLite catalog and brings it up to date.
func Open(ctx context.Context, path string) (*Catalog, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	options := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(30000)", "journal_mode(wal)", "synchronous(full)", "foreign_keys(on)"},
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, fmt.Errorf("open catalog: %w", err)
	}
	// Transactions queue in the process, as SQLite's own wait is a sleeping poll.
	c := newCatalog(db, 1)
	c.prepared = &statements{db: db, prepared: map[string]*sql.Stmt{}}
	c.Queries.db = c.prepared.over(db)
	if err := migrate(ctx, db, goose.DialectSQLite3); err != nil {
		return nil, errors.Join(fmt.Errorf("open catalog: %w", err), c.Close())
	}
	return c, nil
}

func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("it has format %d, from a newer Eclusa: upgrade this program", stored)
	}
	_, err = provider.Up(ctx)
	return err
}

// Ping reports whether the database answers.
func (c *Catalog) Ping(ctx context.Context) error {
	if err := c.db.PingContext(ctx); err != nil {
		return fmt.Errorf("catalog: %w", err)
	}
	return nil
}

// Close closes the database, and gives up any locks.
func (c *Catalog) Close() error {
	if c.sessions != nil {
		c.sessions.close()
	}
	return c.db.Close()
}
