package bigquery

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/eclusa-data/eclusa/internal/warehouse"
)

var (
	_ warehouse.Warehouse = (*Warehouse)(nil)
	_ warehouse.Billed    = (*Warehouse)(nil)
)

// Build implements warehouse.Engine.
func (w *Warehouse) Build(ctx context.Context, query warehouse.Query, scratch string) (warehouse.Built, error) {
	if !isScratch(scratch) {
		return warehouse.Built{}, fmt.Errorf("build %s: it is not a scratch table", scratch)
	}
	query.Batch = true
	s := w.newSession(query)
	s.destination = w.working(query.Tenant, scratch)
	if err := s.execute(ctx); err != nil {
		return warehouse.Built{}, err
	}
	if s.script.Last == nil {
		return s.script.Built(scratch, 0)
	}
	stored, err := metadataOf(ctx, s.destination)
	if hasStatus(err, http.StatusNotFound) {
		// The job was rejoined, and its table has been dropped since.
		if _, err = s.run(ctx, job{Destination: s.destination}, s.lastText); err == nil {
			stored, err = metadataOf(ctx, s.destination)
		}
	}
	if err != nil {
		return warehouse.Built{}, fmt.Errorf("build %s: %w", scratch, platformError(err))
	}
	return s.script.Built(scratch, int64(stored.NumRows))
}

// Describe implements warehouse.Engine. It asks BigQuery only about what the analyzer cannot resolve.
func (w *Warehouse) Describe(ctx context.Context, query warehouse.Query) (warehouse.Description, error) {
	s, err := w.rehearse(ctx, query, nil)
	if err != nil {
		return warehouse.Description{}, err
	}
	return s.script.Description(ctx)
}

// Explain implements warehouse.Engine. BigQuery has no plan before a query runs, so this one is a dry run.
func (w *Warehouse) Explain(ctx context.Context, query warehouse.Query) (warehouse.Description, error) {
	s, err := w.rehearse(ctx, query, &estimate{})
	if err != nil {
		return warehouse.Description{}, err
	}
	description, err := s.script.Description(ctx)
	description.Plan = strings.Join(s.estimate.lines, "\n")
	return description, err
}

// Estimate implements warehouse.Billed. Every branch counts, and a loop's body once.
func (w *Warehouse) Estimate(ctx context.Context, query warehouse.Query) (warehouse.Estimate, error) {
	s, err := w.rehearse(ctx, query, &estimate{})
	if err != nil {
		return warehouse.Estimate{}, err
	}
	s.estimate.Ceiling, err = w.ceiling(ctx, query.Tenant, query.MaxBytesBilled)
	return s.estimate.Estimate, err
}

func (w *Warehouse) rehearse(ctx context.Context, query warehouse.Query, e *estimate) (*session, error) {
	s := w.newSession(query)
	s.script.Rehearsing, s.estimate = true, e
	return s, s.execute(ctx)
}
