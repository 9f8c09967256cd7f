package activities

import (
	"context"

	"github.com/eclusa-data/eclusa/internal/consolidation"
	"github.com/eclusa-data/eclusa/internal/run"
)

func (a *Runs) consolidation() consolidation.Service { return consolidation.Service{Runner: a.Runner} }

// ConsolidateTables consolidates the tables of a tenant's task.
func (a *Runs) ConsolidateTables(ctx context.Context, ref run.Ref) error {
	return a.guard(ctx, ref, func(ctx context.Context) error { return a.consolidation().Run(ctx, ref) })
}

// ListTenants returns the ids of some tenants.
func (a *Runs) ListTenants(ctx context.Context, after string, limit int) ([]string, error) {
	return guarded(ctx, a, run.Ref{}, func(ctx context.Context) ([]string, error) { return a.consolidation().Tenants(ctx, after, limit) })
}

// VisitTenant sweeps a tenant's scratch tables, and opens its task if it needs one.
func (a *Runs) VisitTenant(ctx context.Context, tenant, round string) (*run.Launch, error) {
	return guarded(ctx, a, run.Ref{Tenant: tenant}, func(ctx context.Context) (*run.Launch, error) { return a.consolidation().Visit(ctx, tenant, round) })
}
