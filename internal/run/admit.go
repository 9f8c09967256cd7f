package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/eclusa-data/eclusa/internal/catalog"
)

// MaxRunning is how many of a tenant's tasks run at once. It is well below a
// worker's slots, so that one tenant's backlog leaves room for the others.
const MaxRunning = 8

// hasRoom reports whether a task may start, and logs why not.
func hasRoom(ctx context.Context, q catalog.Queries, task catalog.Task) (bool, error) {
	running, err := q.RunningTasks(ctx, task.TenantID)
	if err != nil {
		return false, err
	}
	running = slices.DeleteFunc(running, func(t catalog.Task) bool { return t.Kind.OnlyWaits() })
	for _, other := range running {
		if task.Kind == catalog.BatchLoad && other.Kind == catalog.BatchLoad {
			return false, q.Log(ctx, task, catalog.Info, fmt.Sprintf("Waiting for task %s: a tenant runs one load at a time", other.ID))
		}
	}
	if len(running) < MaxRunning {
		return true, nil
	}
	return false, q.Log(ctx, task, catalog.Info, fmt.Sprintf("Waiting: a tenant runs %d tasks at once", MaxRunning))
}

// Admit starts a task that takes no table's lock, or returns ErrBusy.
func (r Runner) Admit(ctx context.Context, ref Ref) error {
	var task catalog.Task
	err := r.Catalog.Update(ctx, func(q catalog.Queries) (err error) {
		if task, err = Wanted(ctx, q, ref); err != nil || task.Status != catalog.Ready {
			return err
		}
		if room, err := hasRoom(ctx, q, task); err != nil || !room {
			return err
		}
		task.Status, task.Started = catalog.Running, catalog.Now()
		return q.SaveTask(ctx, task)
	})
	if err == nil && task.Status == catalog.Ready {
		return ErrBusy
	}
	return err
}
