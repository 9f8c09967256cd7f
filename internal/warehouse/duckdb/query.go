package duckdb

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"

	"github.com/eclusa-data/eclusa/internal/googlesql"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/translate"
	"github.com/eclusa-data/eclusa/internal/warehouse/script"
)

var _ warehouse.Engine = (*Warehouse)(nil)

// compiled is one SELECT whose outputs are c1, c2 and so on.
type compiled struct {
	sql     string
	columns []schema.Field
}

func (w *Warehouse) compile(ctx context.Context, query warehouse.Query) (compiled, error) {
	tree, err := googlesql.Resolve(ctx, query.SQL, query.Scope)
	if err != nil {
		return compiled{}, err
	}
	text, err := translate.Query(tree, cmp.Or(query.Now, w.config.Now()))
	if err != nil {
		return compiled{}, err
	}
	return compiled{sql: text, columns: tree.Fields()}, nil
}

// installFunctions readies a database for translated queries. Nothing that it adds is stored in the file.
func installFunctions(ctx context.Context, conn *sql.Conn) error {
	if _, err := conn.ExecContext(ctx, translate.Settings+"; ATTACH ':memory:' AS "+resultCatalog); err != nil {
		return err
	}
	return registerScalars(conn)
}

// Build implements warehouse.Engine.
func (w *Warehouse) Build(ctx context.Context, query warehouse.Query, scratch string) (warehouse.Built, error) {
	db, release, err := w.acquire(ctx, query.Tenant)
	if err != nil {
		return warehouse.Built{}, err
	}
	defer release()
	if db.isVersioned(scratch) {
		return warehouse.Built{}, fmt.Errorf("build %s: it is not a scratch table", scratch)
	}

	query.Batch = true
	s := &session{script: script.Session{Query: query}, db: db, destination: quote(scratch), compresses: true}
	if err := w.execute(ctx, s); err != nil {
		return warehouse.Built{}, err
	}
	return s.script.Built(scratch, s.rows)
}
