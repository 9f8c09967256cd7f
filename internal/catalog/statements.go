package catalog

import (
	"context"
	"database/sql"
	"sync"
)

// maxPrepared is above the number of fixed queries. Those with a list of any length may fill the rest.
const maxPrepared = 512

// statements keeps SQLite's queries prepared, since parsing one takes longer than running it. PostgreSQL's driver does so itself.
type statements struct {
	db *sql.DB

	mu       sync.Mutex
	prepared map[string]*sql.Stmt
}

// find returns nil for a query that is to be run as text, which also reports any error in it.
func (s *statements) find(ctx context.Context, query string) *sql.Stmt {
	s.mu.Lock()
	statement, full := s.prepared[query], len(s.prepared) >= maxPrepared
	s.mu.Unlock()
	if statement != nil || full {
		return statement
	}
	statement, err := s.db.PrepareContext(ctx, query)
	if err != nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if first := s.prepared[query]; first != nil {
		defer statement.Close()
		return first
	}
	s.prepared[query] = statement
	return statement
}

// executor runs SQL on a database, or in one of its transactions.
type executor interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
}

// over returns an executor that uses the prepared statements, if there are any.
func (s *statements) over(direct executor) executor {
	if s == nil {
		return direct
	}
	return preparing{direct, s}
}

type preparing struct {
	direct executor
	cache  *statements
}

func (p preparing) statement(ctx context.Context, query string) *sql.Stmt {
	statement := p.cache.find(ctx, query)
	if tx, inTransaction := p.direct.(*sql.Tx); inTransaction && statement != nil {
		return tx.StmtContext(ctx, statement)
	}
	return statement
}

func (p preparing) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if statement := p.statement(ctx, query); statement != nil { //nolint:sqlclosecheck // it is kept, or ends with its transaction
		return statement.ExecContext(ctx, args...)
	}
	return p.direct.ExecContext(ctx, query, args...)
}

func (p preparing) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if statement := p.statement(ctx, query); statement != nil { //nolint:sqlclosecheck // it is kept, or ends with its transaction
		return statement.QueryContext(ctx, args...)
	}
	return p.direct.QueryContext(ctx, query, args...)
}
