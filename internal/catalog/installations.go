package catalog

import (
	"context"
	"slices"
)

// Installation is an app of a unified tenant in a customer tenant.
type Installation struct {
	AppID, App           string
	UnifiedID, Unified   string
	CustomerID, Customer string
	// Offered are the staging tables that the app asks for, as CONNECTOR.TABLE, and Accepted those that the customer gives.
	Offered, Accepted     []string
	OfferedAt, AcceptedAt Time
}

func (i *Installation) columns() []any {
	return []any{&i.AppID, &i.App, &i.UnifiedID, &i.Unified, &i.CustomerID, &i.Customer, document{&i.Offered}, document{&i.Accepted}, &i.OfferedAt, &i.AcceptedAt}
}

// IsActive reports whether both sides have consented.
func (i Installation) IsActive() bool { return i.AcceptedAt != 0 }

// Shared lists the tables that both sides have named.
func (i Installation) Shared() []string {
	return slices.DeleteFunc(slices.Clone(i.Accepted), func(table string) bool { return !slices.Contains(i.Offered, table) })
}

const selectInstallations = `SELECT a.id, a.name, u.id, u.name, c.id, c.name, i.offered, i.accepted, i.offered_at, i.accepted_at
	FROM installations i JOIN apps a ON a.id = i.app_id JOIN tenants u ON u.id = a.tenant_id JOIN tenants c ON c.id = i.customer_id `

// SaveInstallation stores an installation.
func (q Queries) SaveInstallation(ctx context.Context, i Installation) error {
	return q.exec(ctx, `INSERT INTO installations (app_id, customer_id, offered, accepted, offered_at, accepted_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (app_id, customer_id) DO UPDATE SET offered = excluded.offered, accepted = excluded.accepted, accepted_at = excluded.accepted_at`,
		i.AppID, i.CustomerID, document{i.Offered}, document{i.Accepted}, i.OfferedAt, i.AcceptedAt)
}

// DeleteInstallation removes an installation.
func (q Queries) DeleteInstallation(ctx context.Context, i Installation) error {
	return q.exec(ctx, `DELETE FROM installations WHERE app_id = $1 AND customer_id = $2`, i.AppID, i.CustomerID)
}

// Installations lists those in which a tenant is either side, accepted or not.
func (q Queries) Installations(ctx context.Context, tenant string) ([]Installation, error) {
	return list[Installation](ctx, q, selectInstallations+`WHERE a.tenant_id = $1 OR i.customer_id = $1 ORDER BY u.name, a.name, c.name`, tenant)
}

// InstalledFrom lists the active installations of a unified tenant's apps, by customer.
func (q Queries) InstalledFrom(ctx context.Context, unified string) ([]Installation, error) {
	return list[Installation](ctx, q, selectInstallations+`WHERE a.tenant_id = $1 AND i.accepted_at != 0 ORDER BY c.name, a.name`, unified)
}

// InstalledIn lists a customer's active installations.
func (q Queries) InstalledIn(ctx context.Context, customer string) ([]Installation, error) {
	return list[Installation](ctx, q, selectInstallations+`WHERE i.customer_id = $1 AND i.accepted_at != 0 ORDER BY u.name, a.name`, customer)
}

// TakersOf gives the ids of the customers that may get a pipeline's rows: those that have its app or, if it belongs to none, any app of its tenant.
func (q Queries) TakersOf(ctx context.Context, unified, pipeline string) (map[string]bool, error) {
	installed, err := list[Installation](ctx, q, selectInstallations+`WHERE a.tenant_id = $1 AND i.accepted_at != 0 AND NOT EXISTS (
		SELECT 1 FROM app_pipelines o JOIN pipelines p ON p.id = o.pipeline_id WHERE p.tenant_id = $1 AND p.name = $2 AND o.app_id != a.id)`, unified, pipeline)
	takers := map[string]bool{}
	for _, i := range installed {
		takers[i.CustomerID] = true
	}
	return takers, err
}

// Share is how far a customer's staging table is copied to a unified tenant's, in the customer's counters.
type Share struct {
	SourceID, TargetID string
	// Copying is the end of a copy that may or may not have landed, or 0.
	Copied, Copying int64
}

func (s *Share) columns() []any { return []any{&s.SourceID, &s.TargetID, &s.Copied, &s.Copying} }

// Share finds how far one table is copied to another. Before the first copy, that is nowhere.
func (q Queries) Share(ctx context.Context, source, target string) (Share, error) {
	found, err := list[Share](ctx, q, `SELECT source_id, target_id, copied, copying FROM shares WHERE source_id = $1 AND target_id = $2`, source, target)
	if len(found) == 0 {
		return Share{SourceID: source, TargetID: target}, err
	}
	return found[0], err
}

// SaveShare stores a share's progress, which never goes back.
func (q Queries) SaveShare(ctx context.Context, s Share) error {
	return q.exec(ctx, `INSERT INTO shares (source_id, target_id, copied, copying) VALUES ($1, $2, $3, $4)
		ON CONFLICT (source_id, target_id) DO UPDATE SET copied = excluded.copied, copying = excluded.copying
		WHERE excluded.copied >= shares.copying AND excluded.copied > shares.copied OR excluded.copied = shares.copied AND shares.copying = 0`, s.columns()...)
}

// FedModel is a customer's model that holds the results of a unified tenant's.
type FedModel struct{ ModelID, UnifiedID, SourceID, AppID string }

func (m *FedModel) columns() []any { return []any{&m.ModelID, &m.UnifiedID, &m.SourceID, &m.AppID} }

// FedModel finds where a model's rows come from, if that is another tenant.
func (q Queries) FedModel(ctx context.Context, modelID string) (FedModel, error) {
	return one[FedModel](ctx, q, "fed model", `SELECT model_id, unified_id, source_id, app_id FROM fed_models WHERE model_id = $1`, modelID)
}

// SaveFedModel records where a model's rows come from.
func (q Queries) SaveFedModel(ctx context.Context, m FedModel) error {
	return q.exec(ctx, `INSERT INTO fed_models (model_id, unified_id, source_id, app_id) VALUES ($1, $2, $3, $4)
		ON CONFLICT (model_id) DO UPDATE SET unified_id = excluded.unified_id, source_id = excluded.source_id, app_id = excluded.app_id`, m.columns()...)
}

// DeleteFedModel makes a model its tenant's own.
func (q Queries) DeleteFedModel(ctx context.Context, modelID string) error {
	return q.exec(ctx, `DELETE FROM fed_models WHERE model_id = $1`, modelID)
}

// InheritedMarks are the columns of a staging table or a model that are personal in a table of another tenant, whose rows it gets.
type InheritedMarks struct {
	TableID, SourceID string
	Columns           []string
}

func (m *InheritedMarks) columns() []any { return []any{&m.TableID, &m.SourceID, document{&m.Columns}} }

// InheritedMarks lists those of a tenant's tables that still exist.
func (q Queries) InheritedMarks(ctx context.Context, tenant string) ([]InheritedMarks, error) {
	return list[InheritedMarks](ctx, q, `SELECT table_id, source_id, column_names FROM inherited_marks m WHERE tenant_id = $1
		AND (EXISTS (SELECT 1 FROM staging_tables WHERE id = m.table_id) OR EXISTS (SELECT 1 FROM models WHERE id = m.table_id))`, tenant)
}

// InheritMarks replaces the marks that a table has from one source. It writes only if they have changed.
func (q Queries) InheritMarks(ctx context.Context, tenant string, m InheritedMarks) error {
	const row = ` FROM inherited_marks WHERE tenant_id = $1 AND table_id = $2 AND source_id = $3`
	known, err := list[InheritedMarks](ctx, q, `SELECT table_id, source_id, column_names`+row, tenant, m.TableID, m.SourceID)
	switch {
	case err != nil, len(known) == 0 && len(m.Columns) == 0, len(known) > 0 && slices.Equal(known[0].Columns, m.Columns):
		return err
	case len(m.Columns) == 0:
		return q.exec(ctx, `DELETE`+row, tenant, m.TableID, m.SourceID)
	}
	return q.exec(ctx, `INSERT INTO inherited_marks (tenant_id, table_id, source_id, column_names) VALUES ($1, $2, $3, $4)
		ON CONFLICT (tenant_id, table_id, source_id) DO UPDATE SET column_names = excluded.column_names`, tenant, m.TableID, m.SourceID, document{m.Columns})
}
