package catalog

import (
	"context"
	"time"

	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Used is what some work took.
type Used struct{ BytesBilled, SlotMillis, ComputeMicros, RowsIngested int64 }

func (u *Used) columns() []any {
	return []any{&u.BytesBilled, &u.SlotMillis, &u.ComputeMicros, &u.RowsIngested}
}

// Add adds more work.
func (u *Used) Add(more Used) {
	u.BytesBilled += more.BytesBilled
	u.SlotMillis += more.SlotMillis
	u.ComputeMicros += more.ComputeMicros
	u.RowsIngested += more.RowsIngested
}

// AddUsage adds to an account. Writers that may run at once should name different meters.
func (q Queries) AddUsage(ctx context.Context, a warehouse.Account, meter string, compute time.Duration, rows int64) error {
	return q.exec(ctx, `INSERT INTO usage_counts (tenant_id, month, task_id, meter, compute_micros, rows_ingested) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (tenant_id, month, task_id, meter) DO UPDATE
		SET compute_micros = usage_counts.compute_micros + excluded.compute_micros, rows_ingested = usage_counts.rows_ingested + excluded.rows_ingested`,
		a.Tenant, a.Month, a.Task, meter, compute.Microseconds(), rows)
}

type taskRows struct {
	task string
	rows int64
}

func (r *taskRows) columns() []any { return []any{&r.task, &r.rows} }

// IngestedRows returns what one meter has counted in a month, by task.
func (q Queries) IngestedRows(ctx context.Context, tenant string, month warehouse.Month, meter string) (map[string]int64, error) {
	found, err := list[taskRows](ctx, q, `SELECT task_id, rows_ingested FROM usage_counts WHERE tenant_id = $1 AND month = $2 AND meter = $3`, tenant, month, meter)
	byTask := map[string]int64{}
	for _, r := range found {
		byTask[r.task] = r.rows
	}
	return byTask, err
}

const (
	// usedInMonth takes monthArguments.
	usedInMonth = `(SELECT task_id, bytes_billed, slot_millis, 0 AS compute_micros, 0 AS rows_ingested FROM ledger_jobs WHERE tenant_id = $1 AND ended_at >= $3 AND ended_at < $4
		UNION ALL SELECT task_id, 0, 0, compute_micros, rows_ingested FROM usage_counts WHERE tenant_id = $1 AND month = $2) AS u`
	sumsOfUsed = `CAST(coalesce(sum(u.bytes_billed), 0) AS BIGINT) AS bytes_billed, CAST(coalesce(sum(u.slot_millis), 0) AS BIGINT) AS slot_millis,
		CAST(coalesce(sum(u.compute_micros), 0) AS BIGINT) AS compute_micros, CAST(coalesce(sum(u.rows_ingested), 0) AS BIGINT) AS rows_ingested`
)

func monthArguments(tenant string, month warehouse.Month) []any {
	return []any{tenant, month, month.Start().UnixMicro(), month.End().UnixMicro()}
}

// WorkUsage is what the tasks of one kind and subject used. Kind is empty for work outside the tenant's tasks.
type WorkUsage struct {
	Kind    Kind
	Subject string
	Tasks   int64
	Used
}

func (w *WorkUsage) columns() []any {
	return append([]any{&w.Kind, &w.Subject, &w.Tasks}, w.Used.columns()...)
}

// UsageByWork accounts for all that a tenant used in a month.
func (q Queries) UsageByWork(ctx context.Context, tenant string, month warehouse.Month) ([]WorkUsage, error) {
	return list[WorkUsage](ctx, q, `SELECT coalesce(t.kind, ''), coalesce(t.subject, ''), count(DISTINCT t.id), `+sumsOfUsed+` FROM `+usedInMonth+`
		LEFT JOIN tasks t ON t.id = u.task_id AND t.tenant_id = $1 GROUP BY 1, 2 ORDER BY 2, 1`, monthArguments(tenant, month)...)
}

// TaskUsage is what a task used in a month, over all its attempts.
type TaskUsage struct {
	ID      string
	Kind    Kind
	Subject string
	Created Time
	Used
}

func (t *TaskUsage) columns() []any {
	return append([]any{&t.ID, &t.Kind, &t.Subject, &t.Created}, t.Used.columns()...)
}

// UsageByTask lists the tasks that used anything in a month, and gives the next page's token. The pipeline may be empty.
func (q Queries) UsageByTask(ctx context.Context, tenant string, month warehouse.Month, pipeline string, page Page) ([]TaskUsage, string, error) {
	return paged(ctx, q, page, func(t TaskUsage) (Time, string) { return t.Created, t.ID },
		`SELECT * FROM (SELECT t.id, t.kind, t.subject, t.created_at, `+sumsOfUsed+` FROM `+usedInMonth+`
			JOIN tasks t ON t.id = u.task_id AND t.tenant_id = $1 GROUP BY 1, 2, 3, 4) AS summed WHERE ($5 = '' OR kind IN ($6, $7) AND subject = $5)`,
		append(monthArguments(tenant, month), pipeline, PipelineRun, ShadowRun)...)
}

// CompletedRuns lists the latest tasks of a kind and subject that completed, without rebuilds and rollbacks.
func (q Queries) CompletedRuns(ctx context.Context, tenant string, kind Kind, subject string, limit int) ([]Task, error) {
	return list[Task](ctx, q, `SELECT `+taskColumns+` FROM tasks WHERE tenant_id = $1 AND kind = $2 AND subject = $3 AND status = $4
		AND NOT rebuild AND rollback_to = 0 ORDER BY created_at DESC LIMIT $5`, tenant, kind, subject, Completed, limit)
}

// UsageOfFamily adds up a task and all those that it led to: in one tenant, or in any if that is empty.
func (q Queries) UsageOfFamily(ctx context.Context, task, tenant string) (Used, error) {
	return one[Used](ctx, q, "usage", `WITH RECURSIVE family (id, tenant_id) AS (
			SELECT id, tenant_id FROM tasks WHERE id = $1
			UNION SELECT t.id, t.tenant_id FROM family f JOIN tasks t ON t.parent_id = f.id AND t.parent_id != ''
		) SELECT `+sumsOfUsed+` FROM (
			SELECT f.tenant_id, bytes_billed, slot_millis, 0 AS compute_micros, 0 AS rows_ingested FROM family f CROSS JOIN ledger_jobs j WHERE j.tenant_id = f.tenant_id AND j.task_id = f.id
			UNION ALL SELECT f.tenant_id, 0, 0, compute_micros, rows_ingested FROM family f CROSS JOIN usage_counts c WHERE c.tenant_id = f.tenant_id AND c.task_id = f.id
		) AS u WHERE $2 IN ('', u.tenant_id)`, task, tenant)
}

// StorageSample is a tenant's size from a time until its next sample.
type StorageSample struct {
	Since Time
	Bytes int64
}

func (s *StorageSample) columns() []any { return []any{&s.Since, &s.Bytes} }

// AddStorageSample stores a sample, unless the tenant has one from the same time.
func (q Queries) AddStorageSample(ctx context.Context, tenant string, s StorageSample) error {
	return q.exec(ctx, `INSERT INTO usage_storage (tenant_id, since, bytes) VALUES ($1, $2, $3) ON CONFLICT (tenant_id, since) DO NOTHING`, tenant, s.Since, s.Bytes)
}

// StorageSamples lists in order the sample that held at from, and those after it and before to.
func (q Queries) StorageSamples(ctx context.Context, tenant string, from, to Time) ([]StorageSample, error) {
	return list[StorageSample](ctx, q, `SELECT since, bytes FROM usage_storage WHERE tenant_id = $1 AND since < $3
		AND since >= (SELECT coalesce(max(since), 0) FROM usage_storage WHERE tenant_id = $1 AND since <= $2) ORDER BY since`, tenant, from, to)
}

// LastStorageRound says when a process last set out to measure every tenant.
func (q Queries) LastStorageRound(ctx context.Context) (Time, error) {
	started, err := one[intRow](ctx, q, "round", `SELECT coalesce(max(started_at), 0) FROM usage_rounds`)
	return Time(started), err
}

// StartStorageRound records a new round.
func (q Queries) StartStorageRound(ctx context.Context, at Time) error {
	return q.exec(ctx, `INSERT INTO usage_rounds (id, started_at) VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET started_at = excluded.started_at`, at)
}

// LostJobs lists a tenant's jobs from before a time that serve no task, and that nobody has seen end.
func (q Queries) LostJobs(ctx context.Context, tenant string, before Time) ([]Job, error) {
	return list[Job](ctx, q, `SELECT id, tenant_id, task_id, as_tenant FROM ledger_jobs WHERE tenant_id = $1 AND ended_at = 0 AND task_id = '' AND created_at < $2`, tenant, before)
}
