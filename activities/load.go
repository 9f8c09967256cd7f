package activities

import (
	"context"

	"github.com/eclusa-data/eclusa/internal/load"
	"github.com/eclusa-data/eclusa/internal/run"
)

func (a *Runs) loads() load.Service {
	return load.Service{Runner: a.Runner, Buckets: load.Vetted{Opener: a.Buckets, Policy: a.Egress}, SpoolDir: a.SpoolDir}
}

// ListDueTenants returns the ids of some tenants that a connection's run has yet to load.
func (a *Runs) ListDueTenants(ctx context.Context, ref run.Ref, limit int) ([]string, error) {
	return guarded(ctx, a, ref, func(ctx context.Context) ([]string, error) { return a.loads().DueTenants(ctx, ref, limit) })
}

// OpenTenantLoad records a tenant's task for a connection's run.
func (a *Runs) OpenTenantLoad(ctx context.Context, ref run.Ref, tenant string) (run.Launch, error) {
	return guarded(ctx, a, ref, func(ctx context.Context) (run.Launch, error) { return a.loads().OpenTenant(ctx, ref, tenant) })
}

// ListFiles enters a bucket's new files in the ledger, and reports whether the task has any to load.
func (a *Runs) ListFiles(ctx context.Context, ref run.Ref) (bool, error) {
	return guarded(ctx, a, ref, func(ctx context.Context) (bool, error) { return a.loads().List(ctx, ref) })
}

// TransferFiles copies a task's files to its tenant's landing.
func (a *Runs) TransferFiles(ctx context.Context, ref run.Ref) error {
	return a.guard(ctx, ref, func(ctx context.Context) error { return a.loads().Transfer(ctx, ref) })
}

// LoadPackages stores the rows of a task's files.
func (a *Runs) LoadPackages(ctx context.Context, ref run.Ref) error {
	return a.guard(ctx, ref, func(ctx context.Context) error { return a.loads().Load(ctx, ref) })
}

// MoveFiles moves a task's files to processed/ or failed/.
func (a *Runs) MoveFiles(ctx context.Context, ref run.Ref) error {
	return a.guard(ctx, ref, func(ctx context.Context) error { return a.loads().Move(ctx, ref) })
}

// ConcludeLoad finishes the batches that are whole, and opens runs of the pipelines that wait for them.
func (a *Runs) ConcludeLoad(ctx context.Context, ref run.Ref) error {
	return a.guard(ctx, ref, func(ctx context.Context) error { return a.loads().Conclude(ctx, ref) })
}
