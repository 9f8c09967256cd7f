package pipeline

import (
	"context"
	"fmt"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/task"
)

// Rollback names the version that a pipeline returns to.
type Rollback struct {
	Pipeline string
	Version  int
	// DryRun only counts.
	DryRun bool
	// Confirmed allows changes that are irreversible.
	Confirmed bool
}

// Rollback publishes an earlier definition again, and starts the task that replaces what later versions wrote.
func (s Service) Rollback(ctx context.Context, actor catalog.Actor, tasks task.Service, request Rollback) (catalog.Task, error) {
	tenant := actor.Tenant.ID
	status, err := s.Get(ctx, tenant, request.Pipeline)
	if err != nil {
		return catalog.Task{}, err
	}
	r, err := s.reviewRollback(ctx, tenant, status.Pipeline, request.Version)
	if err != nil {
		return catalog.Task{}, err
	}
	action := "pipeline.rollback"
	if request.DryRun {
		action += ".dry_run"
	} else if err := r.checkReversible(request); err != nil {
		return catalog.Task{}, err
	}
	return tasks.Start(ctx, actor, action, func(q catalog.Queries) (catalog.Task, bool, error) {
		if !request.DryRun {
			if err := r.restore(ctx, q, actor, status, request.Version); err != nil {
				return catalog.Task{}, false, err
			}
		}
		return task.Open(ctx, q, task.Request{Tenant: tenant, Pipeline: request.Pipeline, RollbackTo: request.Version, DryRun: request.DryRun})
	})
}

func (s Service) reviewRollback(ctx context.Context, tenant string, p catalog.Pipeline, version int) (r Review, err error) {
	switch {
	case p.PublishedVersion < 2:
		return r, fault.Precondition("pipeline %s has no earlier version to return to", p.Name)
	case version == p.PublishedVersion:
		return r, fault.Precondition("version %d is the published one: to replace its records with its full output, run it with --rebuild", version)
	case version < 1 || version > p.PublishedVersion:
		return r, fault.Invalid("pipeline %s can return to versions 1 to %d", p.Name, p.PublishedVersion-1)
	}
	earlier, err := s.Catalog.PipelineVersion(ctx, p.ID, version)
	if err != nil {
		return r, err
	}
	p.Draft = earlier.Definition
	if r, err = s.review(ctx, tenant, p); err == nil && r.Problem != nil {
		err = fmt.Errorf("version %d of pipeline %s no longer fits today's tables: %w", version, p.Name, r.Problem)
	}
	r.Draft.Definition, r.Checksum = earlier.Definition, earlier.Checksum
	return r, err
}

func (r Review) checkReversible(request Rollback) error {
	var losses []string
	for _, change := range r.Changes {
		if change.Irreversible && !request.Confirmed {
			losses = append(losses, change.Description)
		}
	}
	if len(losses) == 0 {
		return nil
	}
	return &IrreversibleError{Pipeline: request.Pipeline, Losses: strings.Join(losses, " ")}
}

// IrreversibleError is the Precondition that refuses a rollback until it is confirmed.
type IrreversibleError struct {
	// Losses are the changes that could not be undone, in sentences.
	Pipeline, Losses string
}

func (e *IrreversibleError) Error() string { return e.Unwrap().Error() }

func (e *IrreversibleError) Unwrap() error {
	return fault.Precondition("pipeline %s was not rolled back, because that could not be undone. %s To confirm, add --confirm-destructive, or send confirmDestructive",
		e.Pipeline, e.Losses)
}

// restore also takes the draft back, so that the next publication does not undo the rollback by accident. One with unpublished work stays.
func (r Review) restore(ctx context.Context, q catalog.Queries, actor catalog.Actor, before Status, version int) error {
	p, err := q.Pipeline(ctx, actor.Tenant.ID, before.Name)
	if err != nil {
		return err
	}
	if p.ID != before.ID {
		return fault.Precondition("pipeline %s was deleted and made anew meanwhile", p.Name)
	}
	if !before.Unpublished && p.Draft.Checksum() == before.Draft.Checksum() {
		p.Draft = r.Draft.Definition
	}
	_, err = r.freeze(ctx, q, actor, p, catalog.PipelineVersion{Restored: version})
	return err
}
