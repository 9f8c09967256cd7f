// Package load carries files from tenants' buckets into staging tables.
//
// A tenant's task goes through List, Transfer, Load, Move and Conclude. Each stage may be
// repeated, and finds its work in the ledger, where a file is LISTED, LANDED, PACKED and then LOADED.
//
// Rows land once because a package's id and files are recorded before it is written, and the
// warehouse takes an id once. Say files a and b are packed as p, and the worker dies. Whichever
// task comes next writes p again, with a and b, before anything else for that table. Only if p's
// connection is gone are a and b repacked, and only once the warehouse says that p stored nothing.
package load

import (
	"context"
	"fmt"

	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/connection"
	"github.com/eclusa-data/eclusa/internal/egress"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/lineage"
	"github.com/eclusa-data/eclusa/internal/run"
)

// Service runs loads.
type Service struct {
	run.Runner
	Buckets Buckets
	// SpoolDir holds files that cannot be read as a stream.
	SpoolDir string
}

// Buckets reaches tenants' buckets and landings.
type Buckets interface {
	Source(ctx context.Context, c catalog.Connection, tenant catalog.Tenant) (bucket.Bucket, error)
	Landing(ctx context.Context, tenant string) (bucket.Bucket, error)
	Transfer(ctx context.Context, transfer bucket.Transfer) error
}

// Vetted is the Buckets that a server's policy allows.
type Vetted struct {
	*bucket.Opener
	Policy egress.Policy
}

// Source implements Buckets.
func (v Vetted) Source(ctx context.Context, c catalog.Connection, tenant catalog.Tenant) (bucket.Bucket, error) {
	return connection.Open(ctx, v.Opener, v.Policy, c, tenant)
}

const (
	// filesPerWrite is how many files a stage records in one transaction.
	filesPerWrite = 500
	copiesAtOnce  = 8
	// mostWarnings keeps a log readable. The ledger has the rest.
	mostWarnings = 20
)

// A job is an attempt at a tenant's task, while one of its stages runs.
type job struct {
	Service
	ref        run.Ref
	task       catalog.Task
	tenant     catalog.Tenant
	connection catalog.Connection
	landing    bucket.Bucket
}

// stage does some work as the tenant's only loader, so that a worker which was given up for dead is not overtaken.
func (s Service) stage(ctx context.Context, ref run.Ref, work func(*job, context.Context) error) error {
	ctx, unlock, err := s.Catalog.Lock(ctx, "load/"+ref.Tenant)
	if err != nil {
		return err
	}
	defer unlock()
	j := &job{Service: s, ref: ref}
	if j.task, err = run.Wanted(ctx, s.Catalog.Queries, ref); err != nil {
		return err
	}
	if j.connection, err = connectionOf(ctx, s.Catalog.Queries, j.task); err != nil {
		return err
	}
	if j.tenant, err = s.Catalog.Tenant(ctx, ref.Tenant); err != nil {
		return err
	}
	if !connection.Loads(j.connection, j.tenant) {
		return fault.Precondition("connection %s no longer loads this tenant", j.connection.Name)
	}
	if j.landing, err = s.Buckets.Landing(ctx, ref.Tenant); err != nil {
		return err
	}
	return work(j, ctx)
}

func connectionOf(ctx context.Context, q catalog.Queries, t catalog.Task) (catalog.Connection, error) {
	recorded, err := q.LoadTask(ctx, t.ID)
	if err != nil {
		return catalog.Connection{}, err
	}
	c, err := q.ConnectionByID(ctx, recorded.ConnectionID)
	if fault.IsNotFound(err) {
		return c, fault.Precondition("connection %s was deleted", t.Subject)
	}
	if err != nil {
		return c, err
	}
	return c, connection.CheckEnabled(ctx, q, c)
}

// openFiles lists the tenant's open files that pass a test.
func (j *job) openFiles(ctx context.Context, wanted func(catalog.LoadFile) bool) (files []catalog.LoadFile, err error) {
	all, err := j.Catalog.OpenLoadFiles(ctx, j.tenant.ID)
	for _, f := range all {
		if wanted(f) {
			files = append(files, f)
		}
	}
	return files, err
}

// filesIn lists the files that the task has taken up and that are in a state.
func (j *job) filesIn(ctx context.Context, state catalog.FileState) ([]catalog.LoadFile, error) {
	return j.openFiles(ctx, func(f catalog.LoadFile) bool {
		return f.TaskID == j.task.ID && f.State == state && (f.ConnectionID == j.connection.ID || state == catalog.FilePacked)
	})
}

// A failure is a file, and why it is not loaded.
type failure struct {
	file   catalog.LoadFile
	reason string
}

// fail records failures.
func fail(ctx context.Context, q catalog.Queries, t *catalog.Task, failures []failure) error {
	var files []catalog.LoadFile
	for _, f := range failures {
		files = append(files, f.file)
		reason := fmt.Sprintf("%.1000s", f.reason)
		if err := q.SetFileOutcome(ctx, []string{f.file.ID}, catalog.FileOutcome{State: catalog.FileFailed, Reason: reason}); err != nil {
			return err
		}
		if t.Progress.Failed++; t.Progress.Failed <= mostWarnings {
			if marked, err := lineage.HasMarks(ctx, q, t.TenantID); err != nil {
				return err
			} else if marked {
				reason = "`eclusa load files --state failed` has the reason, which may quote a personal value"
			}
			if err := q.Log(ctx, *t, catalog.Warn, fmt.Sprintf("File %q failed: %s", f.file.Name, reason)); err != nil {
				return err
			}
		}
	}
	return noteBatches(ctx, q, t.TenantID, files)
}

func noteBatches(ctx context.Context, q catalog.Queries, tenant string, files []catalog.LoadFile) error {
	for _, batch := range batchesOf(files) {
		if err := q.NoteChangedBatch(ctx, tenant, batch); err != nil {
			return err
		}
	}
	return nil
}

func batchesOf(files []catalog.LoadFile) (batches []string) {
	seen := map[string]bool{"": true}
	for _, f := range files {
		if !seen[f.BatchID] {
			seen[f.BatchID], batches = true, append(batches, f.BatchID)
		}
	}
	return batches
}

func idsOf(files []catalog.LoadFile) []string {
	ids := make([]string, len(files))
	for i, f := range files {
		ids[i] = f.ID
	}
	return ids
}
