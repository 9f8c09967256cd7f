package warehouse

import (
	"context"
)

// Billed is a warehouse whose queries are jobs: they cost money, and outlive the process that started them.
type Billed interface {
	// Estimate says how many bytes a script would be billed for, and runs nothing.
	Estimate(ctx context.Context, query Query) (Estimate, error)
	// Usage adds up a task's jobs that have ended, each once.
	Usage(ctx context.Context, tenant, task string) (Usage, error)
	// Abandon cancels a task's jobs that are still running, and returns once they have ended.
	Abandon(ctx context.Context, tenant, task string) error
	// Reconcile records the cost of queries outside tasks whose process died before they ended.
	Reconcile(ctx context.Context, tenant string) error
}

// LeastBytesBilled is what BigQuery bills for the smallest query of a table.
const LeastBytesBilled = 10 << 20

// Estimate is the outcome of a dry run.
type Estimate struct {
	Bytes int64
	// Partial is set if some statements could not be estimated, such as those that read what an earlier one makes.
	Partial bool
	// Ceiling is the most that one of the script's queries may be billed for.
	Ceiling int64
}

// Usage is what some jobs cost.
type Usage struct {
	BytesBilled int64 `json:"bytesBilled,omitempty"`
	SlotMillis  int64 `json:"slotMillis,omitempty"`
}

// UsageOf is zero on a warehouse that is not Billed.
func UsageOf(ctx context.Context, w Warehouse, tenant, task string) (Usage, error) {
	if billed, ok := w.(Billed); ok {
		return billed.Usage(ctx, tenant, task)
	}
	return Usage{}, nil
}

// Work is the attempt at a task that a call serves. Within one, a repeated statement rejoins
// its job, and the end of the context leaves the job running. Outside one, it cancels the job.
type Work struct {
	Task    string
	Attempt int
}

type workKey struct{}

// WithWork marks the calls made with a context.
func WithWork(ctx context.Context, work Work) context.Context {
	return context.WithValue(ctx, workKey{}, work)
}

// WorkOf returns the zero Work for a call that serves no task.
func WorkOf(ctx context.Context) Work {
	work, _ := ctx.Value(workKey{}).(Work)
	return work
}
