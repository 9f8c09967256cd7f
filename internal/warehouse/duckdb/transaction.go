package duckdb

import (
	"context"

	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/translate"
)

// heldResult keeps a query's rows until its transaction ends.
const heldResult = "temp.main.eclusa_result"

// Begin implements script.Executor.
func (s *session) Begin(ctx context.Context) error {
	s.inTransaction, s.tainted = true, true
	_, err := s.exec(ctx, "BEGIN")
	return err
}

// Settle implements script.Executor. Nothing is put off here.
func (s *session) Settle(context.Context) error { return nil }

// Commit implements script.Executor.
func (s *session) Commit(ctx context.Context) error {
	holds := s.holds
	s.inTransaction, s.holds = false, false
	err := s.db.commit(ctx, s.conn)
	if err != nil || !holds {
		return err
	}
	_, err = s.store(ctx, "TABLE", s.destination, "FROM "+heldResult)
	return err
}

// Rollback carries the transaction's last result out with it, since trying a change and looking is a common use.
func (s *session) Rollback(ctx context.Context) error {
	var kept *resolved.Query
	if s.holds {
		columns := s.script.Last.Fields()
		rows, err := s.hold(ctx, heldResult, columns)
		if err != nil {
			return err
		}
		kept, s.holds = constantRows(columns, rows), false
	}
	if s.inTransaction {
		if err := s.abort(ctx); err != nil {
			return err
		}
	}
	if kept == nil {
		return nil
	}
	text, err := translate.Query(kept, s.script.Present())
	if err == nil {
		_, err = s.store(ctx, "TABLE", s.destination, text)
	}
	return err
}

func (s *session) abort(ctx context.Context) error {
	if s.holds {
		s.script.Last, s.script.Outcome = nil, nil
	}
	s.inTransaction, s.holds = false, false
	s.script.Abort()
	_, err := s.conn.ExecContext(context.WithoutCancel(ctx), "ROLLBACK")
	return err
}

// constantRows is a query that returns some rows in order.
func constantRows(columns []schema.Field, rows [][]any) *resolved.Query {
	elements := make([]any, len(rows))
	for i, row := range rows {
		elements[i] = row
	}
	row, offset := resolved.Column{ID: 1, Type: schema.StructOf(columns...)}, resolved.Column{ID: 2, Type: schema.Of(schema.Int64)}
	array := &resolved.Literal{Node: resolved.Node{Type: schema.ArrayOf(row.Type)}, Value: elements}
	project := &resolved.Project{Ordered: true, Input: &resolved.Sort{
		Input: &resolved.Unnest{Array: array, Element: row, Offset: &offset}, Keys: []resolved.SortKey{{Column: offset}},
	}}
	query := &resolved.Query{Scan: project}
	for i, field := range columns {
		column := resolved.Column{ID: 3 + i, Type: field.Type}
		value := &resolved.GetField{Node: resolved.Node{Type: field.Type}, Struct: &resolved.Ref{Column: row}, Index: i}
		project.Computed = append(project.Computed, resolved.Computed{Column: column, Expr: value})
		query.Outputs = append(query.Outputs, resolved.Output{Column: column})
	}
	return query
}

// atomically runs work in the script's transaction, or else in one of its own.
func (s *session) atomically(ctx context.Context, work func() error) error {
	if s.inTransaction {
		return work()
	}
	return s.db.inTransaction(ctx, s.conn, work)
}
