package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"go.uber.org/zap"
)

// After a failed checkpoint, as on a full disk, DuckDB refuses all use of a file until it has
// been closed and opened again. Opening replays the log, so every commit is still there.

const (
	// checkInterval keeps the check's cost off a busy tenant.
	checkInterval = 100 * time.Millisecond
	// reopenPatience is limited because the one who waits may be a holder too.
	reopenPatience = 3 * time.Second
	reopenPoll     = 10 * time.Millisecond
)

// hold opens a slot's file if need be, and adds the caller to its holders.
func (w *Warehouse) hold(ctx context.Context, tenant string, s *slot) (*database, error) {
	for deadline := time.Now().Add(reopenPatience); ; time.Sleep(reopenPoll) {
		db, err := w.open(ctx, tenant, s)
		if err != nil {
			return nil, err
		}
		if err = db.check(); err == nil {
			return db, nil
		}
		db.holders.Add(-1)
		w.results.removeIf(func(r *result) bool { return r.db == db })
		if ctx.Err() != nil || time.Now().After(deadline) {
			return nil, err
		}
	}
}

func (w *Warehouse) open(ctx context.Context, tenant string, s *slot) (_ *database, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db != nil && s.db.valid.Err() != nil && s.db.holders.Load() == 0 {
		w.config.Log.Warn("opening a warehouse again", zap.String("tenant", tenant), zap.Error(context.Cause(s.db.valid)))
		if err := s.close(); err != nil {
			return nil, err
		}
	}
	if s.db == nil {
		if s.db, err = openDatabase(context.WithoutCancel(ctx), w.file(tenant), w.config); err != nil {
			return nil, err
		}
	}
	s.db.holders.Add(1)
	return s.db, nil
}

// check returns the reason, if DuckDB has given up on the file.
func (db *database) check() error {
	if last := db.checked.Load(); db.valid.Err() == nil && (last == nil || time.Since(*last) > checkInterval) {
		db.checked.Store(new(time.Now()))
		if _, err := db.sql.Exec(`SELECT version FROM eclusa.format`); says(err, "has been invalidated") {
			db.invalidate(err)
		}
	}
	return context.Cause(db.valid)
}

// commit ends a transaction. One that is in the log has landed, whatever becomes of the checkpoint after it.
func (db *database) commit(ctx context.Context, conn *sql.Conn) error {
	_, err := conn.ExecContext(context.WithoutCancel(ctx), "COMMIT")
	if err != nil {
		db.checked.Store(nil)
	}
	if says(err, "COMMIT succeeded and is durable") {
		return nil
	}
	return err
}

// says reads the text, since DuckDB has no type for these errors.
func says(err error, words string) bool {
	failure, ok := errors.AsType[*duckdb.Error](err)
	return ok && strings.Contains(failure.Msg, words)
}
