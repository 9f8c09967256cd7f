// Package run carries out the stages of a pipeline run: Begin, Build for each
// step, Commit and Finish. Every stage may be repeated after a crash, and finds
// its state in the catalog and the warehouse rather than in its arguments.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/refine"
	"github.com/eclusa-data/eclusa/internal/scope"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Runner runs tasks.
type Runner struct {
	Catalog   *catalog.Catalog
	Warehouse warehouse.Warehouse
	Sources   refine.Sources
	// ServerLog, if set, gets the internal errors that do not fail a task.
	ServerLog *zap.Logger
}

// Ref names one attempt at a task.
type Ref struct {
	Tenant  string `json:"tenant"`
	Task    string `json:"task"`
	Attempt int    `json:"attempt"`
}

// RefOf returns a task's latest attempt.
func RefOf(task catalog.Task) Ref {
	return Ref{Tenant: task.TenantID, Task: task.ID, Attempt: task.Attempt}
}

// ID is unique to the attempt. It names its workflow and its commit.
func (r Ref) ID() string { return fmt.Sprintf("task-%s-%d", r.Task, r.Attempt) }

// Launch is what a workflow needs to start a task, and to label it in Temporal Web.
type Launch struct {
	Ref        Ref          `json:"ref"`
	Kind       catalog.Kind `json:"kind"`
	TenantName string       `json:"tenantName"`
	Subject    string       `json:"subject,omitempty"`
}

// LaunchOf describes a task's latest attempt.
func LaunchOf(task catalog.Task, tenant catalog.Tenant) Launch {
	return Launch{Ref: RefOf(task), Kind: task.Kind, TenantName: tenant.Name, Subject: task.Subject}
}

var (
	// ErrBusy means that the stage must wait for another task, such as one that is writing its table.
	ErrBusy = errors.New("waiting for another task")
	// ErrStopped means that the attempt was cancelled, or is already over.
	ErrStopped = errors.New("the task was stopped")
)

// current returns the task, unless the attempt is over.
func current(ctx context.Context, q catalog.Queries, ref Ref) (catalog.Task, error) {
	task, err := q.Task(ctx, ref.Tenant, ref.Task)
	if err == nil && (task.Attempt != ref.Attempt || task.HasEnded()) {
		return task, ErrStopped
	}
	return task, err
}

// Wanted returns the task, unless the attempt is over or cancelled.
func Wanted(ctx context.Context, q catalog.Queries, ref Ref) (catalog.Task, error) {
	task, err := current(ctx, q, ref)
	if err == nil && task.CancelRequested {
		return task, ErrStopped
	}
	return task, err
}

// Change runs a change and saves its task in one transaction, unless the attempt is over or cancelled.
func (r Runner) Change(ctx context.Context, ref Ref, change func(catalog.Queries, *catalog.Task) error) error {
	return r.Catalog.Update(ctx, func(q catalog.Queries) error {
		task, err := Wanted(ctx, q, ref)
		if err != nil {
			return err
		}
		if err := change(q, &task); err != nil {
			return err
		}
		return q.SaveTask(ctx, task)
	})
}

// CheckOver returns ErrBusy until an attempt is over.
func (r Runner) CheckOver(ctx context.Context, ref Ref) error {
	if _, err := current(ctx, r.Catalog.Queries, ref); !errors.Is(err, ErrStopped) {
		return cmp.Or(err, ErrBusy)
	}
	return nil
}

func (r Runner) scope(tenant string, instant int64) scope.Tenant {
	return scope.Tenant{Catalog: r.Catalog, Store: r.Warehouse, ID: tenant, Instant: instant}
}
