package catalog

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Status is where a task stands.
type Status string

// The statuses, under Carol's names.
const (
	Ready     Status = "READY"
	Running   Status = "RUNNING"
	Completed Status = "COMPLETED"
	Failed    Status = "FAILED"
	Canceled  Status = "CANCELED"
)

// Kind is what a task does.
type Kind string

// The kinds of task.
const (
	PipelineRun   Kind = "PIPELINE_RUN"
	Consolidation Kind = "CONSOLIDATION"
	// LoadRun is an organization's task, with a BatchLoad for each tenant. SchemaChange adds the fields that one found.
	LoadRun      Kind = "LOAD_RUN"
	BatchLoad    Kind = "BATCH_LOAD"
	SchemaChange Kind = "SCHEMA_CHANGE"
	ShadowRun    Kind = "SHADOW_RUN"
	// DeliveryRun brings one destination up to date.
	DeliveryRun Kind = "DELIVERY"
)

// RunsPipeline reports whether such a task runs the pipeline that is its subject, and so reads as of an instant.
func (k Kind) RunsPipeline() bool { return k == PipelineRun || k == ShadowRun }

// OnlyWaits reports whether such a task mostly waits for others, and so must not count against its tenant's limit.
// A connection's run waits for its tenants' loads, and a delivery may wait for days on its receiver.
func (k Kind) OnlyWaits() bool { return k == LoadRun || k == DeliveryRun }

// TaskRequest is what a task was asked to do. It stays the same across attempts.
type TaskRequest struct {
	TenantID string
	Kind     Kind
	// Subject is the pipeline to run, the connection to load, or the one table to consolidate or change.
	Subject string
	// ParentID is the task that led to this one. A BatchLoad's may be another tenant's.
	ParentID string
	// AllData ignores the watermark, and Alone starts none of the nextPipelines.
	AllData, Alone bool
	// Rebuild replaces all the pipeline's rows, and RollbackTo those of the versions after that one.
	Rebuild    bool
	RollbackTo int
	// DryRun builds and counts, and neither locks nor commits.
	DryRun bool
	// Customers, if set, are the only tenants whose records and watermarks the run moves.
	Customers Customers
}

// Replaces reports whether the run takes some of the pipeline's rows away.
func (r TaskRequest) Replaces() bool { return r.Rebuild || r.RollbackTo != 0 }

// Task is a piece of work, and how its latest attempt stands.
type Task struct {
	ID string
	TaskRequest
	Status  Status
	Attempt int
	// These are fixed when the attempt starts: what it runs, and from and up to when it reads.
	// Since is 0 in a full run. Cutoff is Instant, unless an open batch holds its staging sources back.
	Version                int
	Since, Cutoff, Instant int64
	// Done is set when the attempt has nothing left to do, and needs no commit.
	Done                    bool
	CancelRequested         bool
	Error                   string
	Rows                    plan.RowCounts
	Created, Started, Ended Time
	// Usage covers all its attempts, and is set when one ends.
	Usage warehouse.Usage
	// Progress is a load's.
	Progress Progress
}

const taskColumns = `id, tenant_id, kind, subject, parent_id, all_data, alone, status, attempt, version, since, cutoff, instant, done,
	cancel_requested, error, row_counts, created_at, started_at, ended_at, rebuild, rollback_to, dry_run, job_usage, progress, customers`

func (t *Task) columns() []any {
	return []any{&t.ID, &t.TenantID, &t.Kind, &t.Subject, &t.ParentID, &t.AllData, &t.Alone, &t.Status, &t.Attempt, &t.Version, &t.Since, &t.Cutoff, &t.Instant, &t.Done,
		&t.CancelRequested, &t.Error, document{&t.Rows}, &t.Created, &t.Started, &t.Ended, &t.Rebuild, &t.RollbackTo, &t.DryRun, document{&t.Usage}, document{&t.Progress}, &t.Customers}
}

// HasEnded reports whether the task is completed, failed or cancelled.
func (t Task) HasEnded() bool { return t.Ended != 0 }

// NextAttempt returns the task as it is before another attempt.
func (t Task) NextAttempt() Task {
	return Task{ID: t.ID, TaskRequest: t.TaskRequest, Status: Ready, Attempt: t.Attempt + 1, Created: t.Created}
}

// AddTask stores a new task. The idempotency key may be empty.
func (q Queries) AddTask(ctx context.Context, t Task, idempotencyKey string) error {
	return q.exec(ctx, `INSERT INTO tasks (`+taskColumns+`, idempotency_key)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27)`,
		append(t.columns(), sql.NullString{String: idempotencyKey, Valid: idempotencyKey != ""})...)
}

// SaveTask overwrites a task.
func (q Queries) SaveTask(ctx context.Context, t Task) error {
	return q.exec(ctx, `UPDATE tasks SET status = $2, attempt = $3, version = $4, instant = $5, cancel_requested = $6,
		error = $7, row_counts = $8, started_at = $9, ended_at = $10, since = $11, done = $12, cutoff = $13, job_usage = $14, progress = $15 WHERE id = $1`,
		t.ID, t.Status, t.Attempt, t.Version, t.Instant, t.CancelRequested, t.Error, document{t.Rows}, t.Started, t.Ended, t.Since, t.Done, t.Cutoff, document{t.Usage}, document{t.Progress})
}

// Task finds a tenant's task by id.
func (q Queries) Task(ctx context.Context, tenant, id string) (Task, error) {
	return one[Task](ctx, q, named("task", id), `SELECT `+taskColumns+` FROM tasks WHERE tenant_id = $1 AND id = $2`, tenant, id)
}

// TaskByIdempotencyKey finds the task that was started with a key.
func (q Queries) TaskByIdempotencyKey(ctx context.Context, tenant, key string) (Task, error) {
	return one[Task](ctx, q, "task", `SELECT `+taskColumns+` FROM tasks WHERE tenant_id = $1 AND idempotency_key = $2`, tenant, key)
}

// TaskFilter narrows a list of tasks. An empty field matches all.
type TaskFilter struct {
	Pipeline, ParentID string
	Status             Status
	// Kind picks a kind, and Without leaves one out.
	Kind, Without Kind
}

// Tasks lists a tenant's tasks, and gives the next page's token.
func (q Queries) Tasks(ctx context.Context, tenant string, filter TaskFilter, page Page) ([]Task, string, error) {
	return paged(ctx, q, page, func(t Task) (Time, string) { return t.Created, t.ID },
		`SELECT `+taskColumns+` FROM tasks WHERE tenant_id = $1 AND ($2 = '' OR kind IN ($5, $6) AND subject = $2) AND $3 IN ('', status) AND $4 IN ('', parent_id) AND kind != $7 AND $8 IN ('', kind)`,
		tenant, filter.Pipeline, filter.Status, filter.ParentID, PipelineRun, ShadowRun, filter.Without, filter.Kind)
}

// UnfinishedTasks lists every tenant's tasks that have not ended, oldest first.
func (q Queries) UnfinishedTasks(ctx context.Context) ([]Task, error) {
	return list[Task](ctx, q, `SELECT `+taskColumns+` FROM tasks WHERE ended_at = 0 ORDER BY created_at`)
}

// RunningTasks lists a tenant's tasks that have started and not ended.
func (q Queries) RunningTasks(ctx context.Context, tenant string) ([]Task, error) {
	return list[Task](ctx, q, `SELECT `+taskColumns+` FROM tasks WHERE tenant_id = $1 AND ended_at = 0 AND status = $2`, tenant, Running)
}

// NextTasks lists the tasks that one led to, oldest first.
func (q Queries) NextTasks(ctx context.Context, id string) ([]Task, error) {
	return list[Task](ctx, q, `SELECT `+taskColumns+` FROM tasks WHERE parent_id = $1 AND parent_id != '' ORDER BY created_at`, id)
}

// VersionUse is the earliest instant of the runs that a version has committed.
type VersionUse struct {
	Version int
	Instant int64
}

func (u *VersionUse) columns() []any { return []any{&u.Version, &u.Instant} }

// VersionUses lists the versions of a pipeline that have committed a run which started after a time.
func (q Queries) VersionUses(ctx context.Context, tenant, pipeline string, after Time) ([]VersionUse, error) {
	return list[VersionUse](ctx, q, `SELECT version, min(instant) FROM tasks
		WHERE tenant_id = $1 AND kind = $2 AND subject = $3 AND status = $4 AND NOT done AND started_at > $5 GROUP BY version`,
		tenant, PipelineRun, pipeline, Completed, after)
}

// Customers is the ids of the tenants that a run is limited to, as one comparable value. It is empty for no limit.
type Customers string

// CustomersOf makes a set of ids.
func CustomersOf(ids []string) Customers {
	return Customers(strings.Join(slices.Compact(slices.Sorted(slices.Values(ids))), ","))
}

// IDs lists them in order.
func (c Customers) IDs() []string {
	if c == "" {
		return nil
	}
	return strings.Split(string(c), ",")
}

// LimitedRuns lists a pipeline's runs for some customers that read past an instant, and may have committed.
func (q Queries) LimitedRuns(ctx context.Context, tenant, pipeline string, after int64) ([]Task, error) {
	return list[Task](ctx, q, `SELECT `+taskColumns+` FROM tasks
		WHERE tenant_id = $1 AND kind = $2 AND subject = $3 AND status = $4 AND customers != '' AND NOT done AND cutoff > $5 ORDER BY created_at`,
		tenant, PipelineRun, pipeline, Completed, after)
}
