package catalog

import (
	"context"

	"github.com/eclusa-data/eclusa/internal/plan"
)

// Generation is a medallion table as one commit leaves it.
type Generation struct {
	TenantID, CommitID, Pipeline string
	// Counter is the commit's. It is 0 until that is known to have landed.
	Counter int64
	plan.LayerTable
}

const generationColumns = `tenant_id, name, commit_id, pipeline, counter, built`

func (g *Generation) columns() []any {
	return []any{&g.TenantID, &g.Name, &g.CommitID, &g.Pipeline, &g.Counter, document{&g.LayerTable}}
}

// AddGeneration stores a generation, unless its commit has one of that name.
func (q Queries) AddGeneration(ctx context.Context, g Generation) error {
	return q.exec(ctx, `INSERT INTO generations (`+generationColumns+`) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`, g.columns()...)
}

// Generations lists a tenant's generations by name and then by age. Those whose commits are open come first.
func (q Queries) Generations(ctx context.Context, tenant string) ([]Generation, error) {
	return list[Generation](ctx, q, `SELECT `+generationColumns+` FROM generations WHERE tenant_id = $1 ORDER BY name, counter`, tenant)
}

// LandGenerations records a commit's counter.
func (q Queries) LandGenerations(ctx context.Context, tenant, commitID string, counter int64) error {
	return q.exec(ctx, `UPDATE generations SET counter = $3 WHERE tenant_id = $1 AND commit_id = $2`, tenant, commitID, counter)
}

// DeleteGeneration forgets one.
func (q Queries) DeleteGeneration(ctx context.Context, g Generation) error {
	return q.exec(ctx, `DELETE FROM generations WHERE tenant_id = $1 AND name = $2 AND commit_id = $3`, g.TenantID, g.Name, g.CommitID)
}

// TenantsWithOldGenerations lists the tenants in which a generation was followed by another before an instant.
func (q Queries) TenantsWithOldGenerations(ctx context.Context, instant int64) (tenants []string, err error) {
	found, err := list[textRow](ctx, q, `SELECT DISTINCT tenant_id FROM generations
		WHERE counter > 0 AND counter <= $1 GROUP BY tenant_id, name HAVING count(*) > 1`, instant)
	for _, tenant := range found {
		tenants = append(tenants, string(tenant))
	}
	return tenants, err
}
