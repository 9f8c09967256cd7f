package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/sethvargo/go-retry"
)

// Update runs change in a serializable transaction, which is durable when it returns nil.
//
// After a conflict with another transaction, change runs again. So it must set its results afresh
// each time, and do nothing outside the catalog that cannot be repeated. If the connection
// is lost during the commit, the outcome is unknown, and Update returns an error.
func (c *Catalog) Update(ctx context.Context, change func(Queries) error) error {
	return retryConflicts(ctx, func() error { return c.transact(ctx, change) })
}

func (c *Catalog) transact(ctx context.Context, change func(Queries) error) error {
	select {
	case c.writers <- struct{}{}:
		defer func() { <-c.writers }()
	case <-ctx.Done():
		return ctx.Err()
	}
	open, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	detach := context.AfterFunc(ctx, abort)
	defer detach()
	tx, err := c.db.BeginTx(open, &sql.TxOptions{Isolation: sql.LevelSerializable})
	if err != nil {
		return fmt.Errorf("catalog: begin: %w", cmp.Or(ctx.Err(), err))
	}
	defer func() { _ = tx.Rollback() }()
	var failure error
	err = change(Queries{db: c.prepared.over(tx), failure: &failure})
	// A failed statement ends PostgreSQL's transaction, whatever change made of the error.
	if failure != nil && (err == nil || sqlState(failure) != "") {
		return failure
	}
	if err != nil {
		return err
	}
	// A caller that leaves does not interrupt the commit, which would leave its outcome unknown.
	if !detach() || ctx.Err() != nil {
		return ctx.Err()
	}
	defer time.AfterFunc(commitTimeout, abort).Stop()
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("catalog: commit: %w", err)
	}
	close(*c.committed.Swap(new(make(chan struct{}))))
	return nil
}

// NextCommit is closed once this process has committed another transaction. Those of other processes do not show.
func (c *Catalog) NextCommit() <-chan struct{} { return *c.committed.Load() }

// The errors after which PostgreSQL has certainly rolled back, and another try may do better.
const (
	serializationFailure = "40001"
	deadlockDetected     = "40P01"
	uniqueViolation      = "23505"
)

const (
	commitTimeout    = time.Minute
	conflictPatience = time.Minute
	// A try that lost to a concurrent insert sees that row the next time. A duplicate that stays is the caller's own.
	maxDuplicates = 5
)

func retryConflicts(ctx context.Context, try func() error) error {
	pauses := retry.WithCappedDuration(250*time.Millisecond, retry.NewExponential(2*time.Millisecond))
	duplicates := 0
	return retry.Do(ctx, retry.WithMaxDuration(conflictPatience, retry.WithJitterPercent(90, pauses)), func(context.Context) error {
		err := try()
		switch sqlState(err) {
		case serializationFailure, deadlockDetected:
			return retry.RetryableError(err)
		case uniqueViolation:
			if duplicates++; duplicates < maxDuplicates {
				return retry.RetryableError(err)
			}
		}
		return err
	})
}

func sqlState(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}
