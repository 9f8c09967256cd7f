package catalog

import "context"

// FileState is how far a file in the ledger has come.
type FileState string

// The states of a file. A packed one is in a package that may or may not have landed.
// A replaced one failed, and its sender has since delivered a good one in its place.
const (
	FileListed      FileState = "LISTED"
	FileLanded      FileState = "LANDED"
	FilePacked      FileState = "PACKED"
	FileLoaded      FileState = "LOADED"
	FileRedelivered FileState = "REDELIVERED"
	FileFailed      FileState = "FAILED"
	FileReplaced    FileState = "REPLACED"
)

// LoadFile is one generation of an object in a tenant's bucket.
type LoadFile struct {
	ID, TenantID string
	// ConnectionID and TaskID are those that last took it up.
	ConnectionID, TaskID string
	// Bucket is a URI.
	Bucket, Name     string
	Generation, Size int64
	CRC32C           uint32
	// Connector, Table and Position are what its metadata says.
	Connector, Table string
	Position
	FileOutcome
	// Area is the folder of the landing that has its copy, or is to have it. It is empty if no copy could be made.
	Area string
	// Closed is set once its copy has been moved to where it stays.
	Closed  bool
	Created Time
}

// FileOutcome is what loading has made of a file.
type FileOutcome struct {
	State FileState
	// Reason is why it failed, or is bound to.
	Reason             string
	TableID, PackageID string
	// Instant is one after its rows were stored.
	Instant int64
}

const (
	loadFileColumns = `id, tenant_id, connection_id, task_id, bucket, name, generation, size, crc32c, connector, table_name, batch_id, sequence,
		state, reason, table_id, package_id, instant, area, closed, created_at`
	selectLoadFiles = `SELECT ` + loadFileColumns + ` FROM load_files `
)

func (f *LoadFile) columns() []any {
	return []any{&f.ID, &f.TenantID, &f.ConnectionID, &f.TaskID, &f.Bucket, &f.Name, &f.Generation, &f.Size, &f.CRC32C, &f.Connector, &f.Table, &f.BatchID, &f.Sequence,
		&f.State, &f.Reason, &f.TableID, &f.PackageID, &f.Instant, &f.Area, &f.Closed, &f.Created}
}

// AddLoadFile stores a new file.
func (q Queries) AddLoadFile(ctx context.Context, f LoadFile) error {
	return q.exec(ctx, `INSERT INTO load_files (`+loadFileColumns+`)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21)`, f.columns()...)
}

// ClaimLoadFile stores who has taken a file up, what its metadata says now, and its area.
func (q Queries) ClaimLoadFile(ctx context.Context, f LoadFile) error {
	return q.exec(ctx, `UPDATE load_files SET connection_id = $2, task_id = $3, connector = $4, table_name = $5, batch_id = $6, sequence = $7, reason = $8, area = $9 WHERE id = $1`,
		f.ID, f.ConnectionID, f.TaskID, f.Connector, f.Table, f.BatchID, f.Sequence, f.Reason, f.Area)
}

// LandLoadFile records that a file has its copy.
func (q Queries) LandLoadFile(ctx context.Context, id string, crc32c uint32) error {
	return q.exec(ctx, `UPDATE load_files SET state = $2, crc32c = $3 WHERE id = $1`, id, FileLanded, crc32c)
}

// SetFileOutcome gives some files the same outcome.
func (q Queries) SetFileOutcome(ctx context.Context, ids []string, o FileOutcome) error {
	return q.execIn(ctx, ids, `UPDATE load_files SET state = $1, reason = $2, table_id = $3, package_id = $4, instant = $5 WHERE id IN`,
		o.State, o.Reason, o.TableID, o.PackageID, o.Instant)
}

// CloseLoadFiles records that some files have been moved to an area.
func (q Queries) CloseLoadFiles(ctx context.Context, ids []string, area string) error {
	return q.execIn(ctx, ids, `UPDATE load_files SET closed = $1, area = $2 WHERE id IN`, true, area)
}

// ForgetLoadFiles takes some files out of the ledger.
func (q Queries) ForgetLoadFiles(ctx context.Context, ids []string) error {
	return q.execIn(ctx, ids, `DELETE FROM load_files WHERE id IN`)
}

// KnownLoadFiles tells which of some ids the ledger has.
func (q Queries) KnownLoadFiles(ctx context.Context, ids []string) (map[string]bool, error) {
	found, err := listIn[textRow](ctx, q, ids, `SELECT id FROM load_files WHERE id IN`)
	known := make(map[string]bool, len(found))
	for _, id := range found {
		known[string(id)] = true
	}
	return known, err
}

// OpenLoadFiles lists a tenant's files that are not closed.
func (q Queries) OpenLoadFiles(ctx context.Context, tenant string) ([]LoadFile, error) {
	return list[LoadFile](ctx, q, selectLoadFiles+`WHERE tenant_id = $1 AND NOT closed`, tenant)
}

// LoadedFiles lists the loaded files of some batches.
func (q Queries) LoadedFiles(ctx context.Context, tenant string, batches []string) ([]LoadFile, error) {
	return listIn[LoadFile](ctx, q, batches, selectLoadFiles+`WHERE tenant_id = $1 AND state = $2 AND batch_id IN`, tenant, FileLoaded)
}

// FileFilter narrows the ledger. An empty field matches all.
type FileFilter struct {
	ConnectionID, TaskID, BatchID, Name string
	State                               FileState
}

const matchesFileFilter = `tenant_id = $1 AND $2 IN ('', connection_id) AND $3 IN ('', task_id) AND $4 IN ('', batch_id) AND $5 IN ('', name) AND $6 IN ('', state)`

func (f FileFilter) args(tenant string) []any {
	return []any{tenant, f.ConnectionID, f.TaskID, f.BatchID, f.Name, f.State}
}

// LoadFiles lists a tenant's ledger, and gives the next page's token.
func (q Queries) LoadFiles(ctx context.Context, tenant string, filter FileFilter, page Page) ([]LoadFile, string, error) {
	return paged(ctx, q, page, func(f LoadFile) (Time, string) { return f.Created, f.ID }, selectLoadFiles+`WHERE `+matchesFileFilter, filter.args(tenant)...)
}

// ReopenFailedFiles makes closed files that failed due again, and counts them.
func (q Queries) ReopenFailedFiles(ctx context.Context, tenant string, filter FileFilter) (int, error) {
	reopened, err := list[textRow](ctx, q, `UPDATE load_files SET closed = FALSE, state = CASE area WHEN '' THEN 'LISTED' ELSE 'LANDED' END
		WHERE state = 'FAILED' AND closed AND `+matchesFileFilter+` RETURNING id`, filter.args(tenant)...)
	return len(reopened), err
}

// FailedFiles lists a tenant's closed files that failed.
func (q Queries) FailedFiles(ctx context.Context, tenant string) ([]LoadFile, error) {
	return list[LoadFile](ctx, q, selectLoadFiles+`WHERE tenant_id = $1 AND state = 'FAILED' AND closed`, tenant)
}

// MarkFilesReplaced changes the state of some files, and keeps their reasons.
func (q Queries) MarkFilesReplaced(ctx context.Context, ids []string) error {
	return q.execIn(ctx, ids, `UPDATE load_files SET state = $1 WHERE id IN`, FileReplaced)
}
