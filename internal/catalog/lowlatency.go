package catalog

import "context"

// HasLowLatency reports whether a tenant has low latency switched on.
func (q Queries) HasLowLatency(ctx context.Context, tenant string) (bool, error) {
	found, err := list[textRow](ctx, q, `SELECT tenant_id FROM low_latency_tenants WHERE tenant_id = $1`, tenant)
	return len(found) > 0, err
}

// SetLowLatency switches it on or off.
func (q Queries) SetLowLatency(ctx context.Context, tenant string, on bool) error {
	if on {
		return q.exec(ctx, `INSERT INTO low_latency_tenants (tenant_id) VALUES ($1) ON CONFLICT DO NOTHING`, tenant)
	}
	return q.exec(ctx, `DELETE FROM low_latency_tenants WHERE tenant_id = $1`, tenant)
}

// LowLatencyTenants lists the tenants of every organization that have it on.
func (q Queries) LowLatencyTenants(ctx context.Context) ([]Tenant, error) {
	return list[Tenant](ctx, q, selectTenants+`WHERE id IN (SELECT tenant_id FROM low_latency_tenants) ORDER BY id`)
}

// LowLatencyWrites returns how many writes the store has acknowledged for a destination.
func (q Queries) LowLatencyWrites(ctx context.Context, destination string) (int64, error) {
	writes, err := one[intRow](ctx, q, "writes", `SELECT COALESCE(MAX(writes), 0) FROM low_latency_writes WHERE destination_id = $1`, destination)
	return int64(writes), err
}

// RaiseLowLatencyWrites never lowers that count, and does nothing if the destination is gone.
func (q Queries) RaiseLowLatencyWrites(ctx context.Context, destination string, writes int64) error {
	return q.exec(ctx, `INSERT INTO low_latency_writes (destination_id, writes) SELECT id, CAST($2 AS BIGINT) FROM destinations WHERE id = $1
		ON CONFLICT (destination_id) DO UPDATE SET writes = excluded.writes WHERE low_latency_writes.writes < excluded.writes`, destination, writes)
}
