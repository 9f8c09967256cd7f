package duckdb

import (
	"context"
	"errors"

	"github.com/eclusa-data/eclusa/internal/googlesql"
	"github.com/eclusa-data/eclusa/internal/warehouse/script"
)

// Prepare implements script.Executor. Its text is the query that the statement reads its rows from, if it has any.
func (s *session) Prepare(_ context.Context, statement googlesql.Statement) (string, error) {
	switch action := statement.Action.(type) {
	case googlesql.Insert:
		return s.translate(statement, action.Rows)
	case googlesql.Change:
		return s.translate(statement, action.Rows)
	case googlesql.CreateTable:
		if _, err := s.nameColumns(action.Table.Columns); err != nil || action.Rows == nil {
			return "", err
		}
		return s.translate(statement, action.Rows)
	}
	return "", nil
}

// Apply implements script.Executor.
func (s *session) Apply(ctx context.Context, m script.Mutation) (rows int64, err error) {
	ddl, err := s.define(m)
	if err != nil {
		return 0, err
	}
	if s.script.Rehearsing {
		return 0, s.rehearse(ctx, ddl, m.Text)
	}
	s.tainted = s.tainted || !m.Lasts
	err = s.atomically(ctx, func() (err error) {
		for _, statement := range ddl {
			if _, err := s.exec(ctx, statement); err != nil {
				return err
			}
		}
		if rows, err = s.write(ctx, m); err != nil {
			return err
		}
		// The old table goes last, because the new one's query may read it.
		if m.Dropped != nil {
			if _, err := s.exec(ctx, "DROP TABLE "+quote(m.Dropped.Stored)); err != nil {
				return err
			}
		}
		if !m.Lasts {
			return nil
		}
		return errors.Join(s.saveObjects(ctx, m), s.saveReceipt(ctx, m, rows))
	})
	if err == nil && m.Defines && m.Lasts {
		s.db.objects.Store(&m.After)
	}
	return rows, err
}

// write changes rows, and counts those of DML.
func (s *session) write(ctx context.Context, m script.Mutation) (rows int64, err error) {
	switch m.Statement.Action.(type) {
	case googlesql.Insert:
		return s.insert(ctx, m.Target, m.Text)
	case googlesql.Change:
		return s.change(ctx, m.Target, m.Text)
	}
	if m.Text != "" {
		_, err = s.insert(ctx, m.Created, m.Text)
	}
	return -1, err
}
