package catalog

import (
	"context"

	"github.com/eclusa-data/eclusa/internal/bucket"
)

// Connection says where an organization's tenants have their buckets, and how to read them.
type Connection struct {
	ID, OrganizationID, Name string
	// HomeTenantID is the tenant that shows its runs.
	HomeTenantID string
	Settings     ConnectionSettings
	// OperatorRoot marks a root that the operator's key set, which the rule for addresses does not bind.
	OperatorRoot bool
}

// ConnectionSettings are what an admin chooses.
type ConnectionSettings struct {
	Provider    bucket.Provider `json:"provider"`
	Environment Environment     `json:"environment"`
	// Project is the customer's in Google Cloud, and Root the folder that holds a folder provider's buckets.
	Project string `json:"project,omitempty"`
	Root    string `json:"root,omitempty"`
	// BucketTemplate has {tenantId}, and may have {env}.
	BucketTemplate string `json:"bucketTemplate"`
	Prefix         string `json:"prefix,omitempty"`
	FilePattern    string `json:"filePattern,omitempty"`
	RecordPath     string `json:"recordPath,omitempty"`
	// ConnectorSuffix follows the connector's name in the metadata.
	ConnectorSuffix string `json:"connectorSuffix,omitempty"`
	DeletedField    string `json:"deletedField,omitempty"`
	Cron            string `json:"cron,omitempty"`
	TimeZone        string `json:"timeZone,omitempty"`
	Paused          bool   `json:"paused,omitempty"`
	StorageTransfer bool   `json:"storageTransfer,omitempty"`
	// Tenants are the ids of those that it loads. With none, it loads all those of its environment.
	Tenants  []string     `json:"tenants,omitempty"`
	Metadata MetadataKeys `json:"metadata"`
}

// MetadataKeys name the object metadata that route a file. Sequence may be empty.
type MetadataKeys struct {
	Table     string `json:"table"`
	Connector string `json:"connector"`
	BatchID   string `json:"batchId"`
	Sequence  string `json:"sequence,omitempty"`
}

const connectionColumns = `id, organization_id, name, home_tenant_id, settings, operator_root`

func (c *Connection) columns() []any {
	return []any{&c.ID, &c.OrganizationID, &c.Name, &c.HomeTenantID, document{&c.Settings}, &c.OperatorRoot}
}

// SaveConnection stores a connection, or changes its settings.
func (q Queries) SaveConnection(ctx context.Context, c Connection) error {
	return q.exec(ctx, `INSERT INTO connections (`+connectionColumns+`) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET settings = excluded.settings, operator_root = excluded.operator_root`, c.columns()...)
}

// Connection finds an organization's connection by name.
func (q Queries) Connection(ctx context.Context, organization, name string) (Connection, error) {
	return one[Connection](ctx, q, named("connection", name),
		`SELECT `+connectionColumns+` FROM connections WHERE organization_id = $1 AND name = $2`, organization, name)
}

// ConnectionByID finds a connection of any organization.
func (q Queries) ConnectionByID(ctx context.Context, id string) (Connection, error) {
	return one[Connection](ctx, q, named("connection", id), `SELECT `+connectionColumns+` FROM connections WHERE id = $1`, id)
}

// Connections lists an organization's connections by name.
func (q Queries) Connections(ctx context.Context, organization string) ([]Connection, error) {
	return list[Connection](ctx, q, `SELECT `+connectionColumns+` FROM connections WHERE organization_id = $1 ORDER BY name`, organization)
}

// DeleteConnection removes a connection.
func (q Queries) DeleteConnection(ctx context.Context, id string) error {
	return q.exec(ctx, `DELETE FROM connections WHERE id = $1`, id)
}

// SourceClaim gives a customer's project, or a folder, to an organization.
type SourceClaim struct {
	Provider              bucket.Provider
	Place, OrganizationID string
}

func (c *SourceClaim) columns() []any { return []any{&c.Provider, &c.Place, &c.OrganizationID} }

// AddSourceClaim stores a claim. It fails if the place has one.
func (q Queries) AddSourceClaim(ctx context.Context, c SourceClaim) error {
	return q.exec(ctx, `INSERT INTO source_claims (provider, place, organization_id) VALUES ($1, $2, $3)`, c.columns()...)
}

// SourceClaims lists every organization's claims with a provider.
func (q Queries) SourceClaims(ctx context.Context, provider bucket.Provider) ([]SourceClaim, error) {
	return list[SourceClaim](ctx, q, `SELECT provider, place, organization_id FROM source_claims WHERE provider = $1 ORDER BY place`, provider)
}
