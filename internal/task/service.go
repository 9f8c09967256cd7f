// Package task starts, follows, cancels and retries runs.
package task

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/disk"
	"github.com/eclusa-data/eclusa/internal/fault"
)

// Orchestrator sees tasks through. The catalog says what is wanted, so each
// call may be lost or repeated.
type Orchestrator interface {
	// Start begins the task's latest attempt, unless it is under way or over.
	Start(ctx context.Context, task catalog.Task, tenant catalog.Tenant) error
	// Cancel interrupts the task's latest attempt. One that is over is no error.
	Cancel(ctx context.Context, task catalog.Task) error
}

// ErrUnreachable marks the error of an Orchestrator that is down, or too slow to answer.
var ErrUnreachable = errors.New("the orchestrator did not answer")

// Service manages tasks.
type Service struct {
	Catalog      *catalog.Catalog
	Orchestrator Orchestrator
	// Disk holds the data directory, if there is one.
	Disk disk.Folder
}

const maxIdempotencyKey = 256

// Request asks for a run of a pipeline.
type Request struct {
	Tenant, Pipeline string
	// IdempotencyKey, if it was used before, asks for that task and no new one.
	IdempotencyKey string
	ParentID       string
	// AllData ignores the watermark, and Alone starts none of the nextPipelines.
	AllData, Alone bool
	// Rebuild, RollbackTo and DryRun are those of catalog.TaskRequest.
	Rebuild    bool
	RollbackTo int
	DryRun     bool
	// Customers, if set, are the names or ids of the only tenants that the run is for.
	Customers []string
}

// Open records a run, for its caller or for Resume to start.
func Open(ctx context.Context, q catalog.Queries, r Request) (task catalog.Task, created bool, err error) {
	if err := checkPublished(ctx, q, r.Tenant, r.Pipeline); err != nil {
		return task, false, err
	}
	customers, err := customersOf(ctx, q, r)
	if err != nil {
		return task, false, err
	}
	return Record(ctx, q, catalog.TaskRequest{
		TenantID: r.Tenant, Kind: catalog.PipelineRun, Subject: r.Pipeline, ParentID: r.ParentID, Alone: r.Alone || r.DryRun,
		AllData: r.AllData || r.Rebuild || r.RollbackTo != 0, Rebuild: r.Rebuild, RollbackTo: r.RollbackTo, DryRun: r.DryRun, Customers: customers,
	}, r.IdempotencyKey)
}

// Record adds a task of any kind, unless its idempotency key has one.
func Record(ctx context.Context, q catalog.Queries, request catalog.TaskRequest, idempotencyKey string) (task catalog.Task, created bool, err error) {
	if len(idempotencyKey) > maxIdempotencyKey {
		return task, false, fault.Invalid("an idempotency key takes at most %d bytes", maxIdempotencyKey)
	}
	task, err = q.TaskByIdempotencyKey(ctx, request.TenantID, idempotencyKey)
	if err == nil && task.TaskRequest != request {
		return task, false, fault.Exists("this idempotency key started task %s, which is another request: use a new key", task.ID)
	}
	if !fault.IsNotFound(err) {
		return task, false, err
	}
	task = catalog.Task{ID: catalog.NewID(), TaskRequest: request, Status: catalog.Ready, Attempt: 1, Created: catalog.Now()}
	// A tenant's load is part of a run that goes on without it.
	if task.Kind != catalog.BatchLoad {
		if err := checkSwitch(ctx, q, task); err != nil {
			return catalog.Task{}, false, err
		}
	}
	return task, true, q.AddTask(ctx, task, idempotencyKey)
}

// Run starts a run of a pipeline in the actor's tenant.
func (s Service) Run(ctx context.Context, actor catalog.Actor, request Request) (catalog.Task, error) {
	request.Tenant = actor.Tenant.ID
	return s.Start(ctx, actor, "pipeline.run", func(q catalog.Queries) (catalog.Task, bool, error) { return Open(ctx, q, request) })
}

// Start audits and starts the task that open records.
func (s Service) Start(ctx context.Context, actor catalog.Actor, action string, open func(catalog.Queries) (catalog.Task, bool, error)) (task catalog.Task, err error) {
	if err := s.Disk.Check(); err != nil {
		return task, err
	}
	err = s.Catalog.Update(ctx, func(q catalog.Queries) error {
		var created bool
		if task, created, err = open(q); err != nil || !created {
			return err
		}
		return q.Audit(ctx, actor, action, strings.TrimSpace(fmt.Sprintf("%s (task %s)", task.Subject, task.ID)))
	})
	if err != nil {
		return task, err
	}
	return task, s.offer(ctx, task, actor.Tenant)
}

func checkPublished(ctx context.Context, q catalog.Queries, tenant, name string) error {
	p, err := q.Pipeline(ctx, tenant, name)
	if err != nil {
		return err
	}
	return p.CheckPublished()
}

// Cancel asks a task to stop. One that has begun to commit completes. A connection's run takes its tenants' tasks with it.
func (s Service) Cancel(ctx context.Context, actor catalog.Actor, id string) (catalog.Task, error) {
	var children []catalog.Task
	task, err := s.change(ctx, actor, id, "task.cancel", func(q catalog.Queries, task *catalog.Task) (err error) {
		if task.HasEnded() {
			return fault.Precondition("task %s has already ended: it is %s", id, task.Status)
		}
		if task.CancelRequested = true; task.Kind == catalog.LoadRun {
			children, err = cancelChildren(ctx, q, id)
		}
		return err
	})
	if err != nil {
		return task, err
	}
	return task, s.Drive(ctx, children)
}

func cancelChildren(ctx context.Context, q catalog.Queries, id string) ([]catalog.Task, error) {
	children, err := q.NextTasks(ctx, id)
	children = slices.DeleteFunc(children, catalog.Task.HasEnded)
	for i := range children {
		children[i].CancelRequested = true
		if err := q.SaveTask(ctx, children[i]); err != nil {
			return nil, err
		}
	}
	return children, err
}

// Retry runs a failed or cancelled task again, on the version and data of now.
func (s Service) Retry(ctx context.Context, actor catalog.Actor, id string) (catalog.Task, error) {
	return s.change(ctx, actor, id, "task.retry", func(q catalog.Queries, task *catalog.Task) error {
		if task.Status != catalog.Failed && task.Status != catalog.Canceled {
			return fault.Precondition("task %s is %s: only a failed or cancelled task is retried", id, task.Status)
		}
		*task = task.NextAttempt()
		if err := checkSwitch(ctx, q, *task); err != nil || task.Kind != catalog.PipelineRun {
			return err
		}
		return checkPublished(ctx, q, task.TenantID, task.Subject)
	})
}

func (s Service) change(ctx context.Context, actor catalog.Actor, id, action string, edit func(catalog.Queries, *catalog.Task) error) (task catalog.Task, err error) {
	err = s.Catalog.Update(ctx, func(q catalog.Queries) error {
		if task, err = q.Task(ctx, actor.Tenant.ID, id); err != nil {
			return err
		}
		if err := edit(q, &task); err != nil {
			return err
		}
		if err := q.SaveTask(ctx, task); err != nil {
			return err
		}
		return q.Audit(ctx, actor, action, id)
	})
	if err != nil {
		return task, err
	}
	return task, s.offer(ctx, task, actor.Tenant)
}

// offer is drive for a request that is already recorded. Resume will pass it on after an
// outage, so an error would tell the caller to ask again for what is going to happen.
func (s Service) offer(ctx context.Context, task catalog.Task, tenant catalog.Tenant) error {
	if err := s.drive(ctx, task, tenant); !errors.Is(err, ErrUnreachable) {
		return err
	}
	return nil
}

const driveTimeout = time.Minute

// drive brings the orchestrator in line with a task, even if the caller has left.
// On a full disk the orchestrator would only time out, so the task is left for Resume.
func (s Service) drive(ctx context.Context, task catalog.Task, tenant catalog.Tenant) error {
	if full := s.Disk.Check() != nil; full || task.HasEnded() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), driveTimeout)
	defer cancel()
	err := s.Orchestrator.Start(ctx, task, tenant)
	if err == nil && task.CancelRequested {
		err = s.Orchestrator.Cancel(ctx, task)
	}
	if err != nil && !s.Disk.Explains(err) {
		return fmt.Errorf("drive task %s: %w", task.ID, err)
	}
	return nil
}

// Resume drives every unfinished task. It mends a crash between recording a
// request and passing it on.
func (s Service) Resume(ctx context.Context) error {
	tasks, err := s.Catalog.UnfinishedTasks(ctx)
	return errors.Join(err, s.Drive(ctx, tasks))
}

// Drive brings the orchestrator in line with some tasks.
func (s Service) Drive(ctx context.Context, tasks []catalog.Task) (err error) {
	for _, task := range tasks {
		tenant, lookupErr := s.Catalog.Tenant(ctx, task.TenantID)
		if lookupErr != nil {
			return lookupErr
		}
		err = errors.Join(err, s.drive(ctx, task, tenant))
	}
	return err
}
