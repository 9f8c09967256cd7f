package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// OpenPostgres opens the catalog at a postgres:// URL and brings it up to date. Any number of
// processes may share it. It needs PostgreSQL 14 or later, and no pooler that shares sessions.
func OpenPostgres(ctx context.Context, address string) (*Catalog, error) {
	config, err := ParsePostgresURL(address)
	if err != nil {
		return nil, fmt.Errorf("open catalog: %w", err)
	}
	db := stdlib.OpenDB(*config)
	db.SetConnMaxIdleTime(time.Minute)
	// Transactions get half the pool, so that one which waits for a query outside it cannot wait for ever.
	c := newCatalog(db, maxConnections/2)
	c.sessions = newLockSessions(config)
	if err := c.migratePostgres(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open catalog: %w", err), c.Close())
	}
	return c, nil
}

// ParsePostgresURL never quotes the URL, nor lets part of a password pass for a host or database, which errors name.
func ParsePostgresURL(address string) (*pgx.ConnConfig, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	authorityEnd := strings.IndexAny(rest, "/?#")
	_, err := url.Parse(address)
	if err != nil || scheme != "postgres" && scheme != "postgresql" || authorityEnd >= 0 && strings.Contains(rest[authorityEnd:], "@") {
		return nil, errors.New("the URL must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any @ / ? # % or space inside a part percent-encoded")
	}
	config, err := pgx.ParseConfig(address)
	if err != nil {
		if refusal, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
			refusal.ConnString = "the URL"
		}
		return nil, err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "eclusa"
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		return conn.Exec(ctx, dropDeadHosts).Close()
	}
	return config, nil
}

// dropDeadHosts has the server end a silent host's sessions, with their locks and transactions, in 30 seconds and not two hours.
const dropDeadHosts = `SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3; SET tcp_user_timeout = 30000`

func (c *Catalog) migratePostgres(ctx context.Context) error {
	ctx, unlock, err := c.Lock(ctx, "catalog/migrations")
	if err != nil {
		return err
	}
	defer unlock()
	encoding, err := one[textRow](ctx, c.Queries, "encoding", `SELECT current_setting('server_encoding')`)
	if err != nil {
		return err
	}
	if encoding != "UTF8" {
		return fmt.Errorf("the database's encoding is %s: create it with ENCODING 'UTF8'", encoding)
	}
	if err := migrate(ctx, c.db, goose.DialectPostgres); err != nil {
		return err
	}
	return c.collateByBytes(ctx)
}

// collateByBytes makes the text columns that the migrations added sort as in SQLite and Go, whatever the
// database's locale. The migrations cannot say so, as the two databases share no collation's name.
func (c *Catalog) collateByBytes(ctx context.Context) error {
	tables, err := migratedTables()
	if err != nil {
		return err
	}
	changes, err := list[textRow](ctx, c.Queries, `SELECT format('ALTER TABLE %I ', table_name) || string_agg(format('ALTER %I TYPE TEXT COLLATE "C"', column_name), ', ')
		FROM information_schema.columns WHERE table_schema = current_schema() AND data_type = 'text' AND collation_name IS NULL
		AND table_name = ANY (string_to_array($1, ' ')) GROUP BY table_name`, strings.Join(tables, " "))
	if err != nil {
		return err
	}
	for _, change := range changes {
		if err := c.exec(ctx, string(change)); err != nil {
			return err
		}
	}
	return nil
}

var createTable = regexp.MustCompile(`CREATE TABLE (\w+)`)

// migratedTables names our tables, since the schema may hold others.
func migratedTables() (tables []string, err error) {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		script, err := migrations.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for _, match := range createTable.FindAllSubmatch(script, -1) {
			tables = append(tables, string(match[1]))
		}
	}
	return tables, nil
}
