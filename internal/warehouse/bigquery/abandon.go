package bigquery

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	bq "cloud.google.com/go/bigquery"
	"golang.org/x/sync/errgroup"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Abandon implements warehouse.Billed.
func (w *Warehouse) Abandon(ctx context.Context, tenant, task string) error {
	open, err := w.config.Catalog.OpenJobs(ctx, tenant, task)
	if err != nil {
		return err
	}
	var stopping errgroup.Group
	for _, record := range open {
		stopping.Go(func() error { return w.stop(ctx, record) })
	}
	if err := stopping.Wait(); err != nil {
		return err
	}
	w.tidyAfter(ctx, tenant, task)
	return nil
}

// stopNamed stops every try of a job that may still be running.
func (w *Warehouse) stopNamed(ctx context.Context, tenant string, work warehouse.Work, name string) error {
	open, err := w.config.Catalog.OpenJobs(ctx, tenant, work.Task)
	if err != nil {
		return err
	}
	stem := strings.TrimSuffix(w.jobID(tenant, nameWithin(work, name), 0), "0")
	for _, record := range open {
		if !strings.HasPrefix(record.ID, stem) {
			continue
		}
		if err := w.stop(ctx, record); err != nil {
			return err
		}
	}
	return nil
}

// stop returns once a job has ended, or can never start.
func (w *Warehouse) stop(ctx context.Context, record catalog.Job) error {
	found, err := w.findOrFence(ctx, record)
	if err == nil && !found.LastStatus().Done() {
		err = do(ctx, found.Cancel)
	}
	if err == nil {
		err = w.finish(ctx, found)
	}
	if err != nil {
		return fmt.Errorf("stop job %s: %w", record.ID, err)
	}
	return nil
}

const fenceMessage = "Eclusa gave this job up before it began"

var errFenced = errors.New("another process gave the job up before it began")

func isFence(failure error) bool {
	_, message := reasonOf(failure)
	return strings.HasPrefix(message, fenceMessage)
}

// findOrFence returns the job with an id. If there is none, a request for it may still be on its way,
// so the id is taken with a job that does nothing. That one fails, lest the sender take it for its own.
func (w *Warehouse) findOrFence(ctx context.Context, record catalog.Job) (*bq.Job, error) {
	found, err := w.find(ctx, record)
	if !hasStatus(err, http.StatusNotFound) {
		return found, err
	}
	query, err := w.queryOf(ctx, job{Tenant: record.TenantID, AsTenant: record.AsTenant, SQL: "SELECT ERROR(" + sqltext.String(fenceMessage) + ")"})
	if err != nil {
		return nil, err
	}
	query.JobID, query.Labels = record.ID, labels(record.TenantID, record.TaskID)
	found, _, err = w.submit(ctx, record, query)
	return found, err
}
