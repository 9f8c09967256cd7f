package run

import (
	"context"

	"github.com/eclusa-data/eclusa/internal/catalog"
)

// Horizon returns the earliest instant that any of the tenant's other runs reads as of,
// now or later, BatchHorizon aside. It is ErrBusy while a run has started and not yet said which that is.
func (r Runner) Horizon(ctx context.Context, asking catalog.Task) (int64, error) {
	// First, so that a run which is not listed below pins a later instant.
	horizon, err := r.Warehouse.Pin(ctx, asking.TenantID)
	if err != nil {
		return 0, err
	}
	running, err := r.Catalog.RunningTasks(ctx, asking.TenantID)
	for _, task := range running {
		if task.ID == asking.ID || !task.Kind.RunsPipeline() {
			continue
		}
		if task.Instant == 0 {
			return 0, ErrBusy
		}
		horizon = min(horizon, task.Cutoff)
	}
	return horizon, err
}
