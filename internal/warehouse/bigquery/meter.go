package bigquery

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	bq "cloud.google.com/go/bigquery"
	"golang.org/x/sync/errgroup"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// measuredAtOnce keeps well under BigQuery's rate of API calls.
const measuredAtOnce = 4

// Size implements warehouse.Store. It reads the tables' logical bytes from their metadata, which is free.
func (w *Warehouse) Size(ctx context.Context, tenant string) (size warehouse.Size, err error) {
	var tables []*bq.Table
	for _, dataset := range []*bq.Dataset{w.managedDataset(tenant), w.workingDataset(tenant)} {
		found, err := tablesOf(ctx, dataset)
		if err != nil {
			return size, fmt.Errorf("list tables: %w", platformError(err))
		}
		tables = append(tables, found...)
	}
	var mu sync.Mutex
	measuring, ctx := errgroup.WithContext(ctx)
	measuring.SetLimit(measuredAtOnce)
	for _, table := range tables {
		measuring.Go(func() error {
			found, err := metadataOf(ctx, table)
			if hasStatus(err, http.StatusNotFound) {
				return nil // it was dropped meanwhile
			} else if err != nil {
				return fmt.Errorf("measure %s: %w", table.TableID, platformError(err))
			}
			mu.Lock()
			defer mu.Unlock()
			size.Add(found.NumBytes, found.LastModifiedTime)
			if buffer := found.StreamingBuffer; buffer != nil {
				size.Add(int64(buffer.EstimatedBytes), buffer.OldestEntryTime)
			}
			return nil
		})
	}
	err = measuring.Wait()
	return size, err
}

// Usage implements warehouse.Billed.
func (w *Warehouse) Usage(ctx context.Context, tenant, task string) (warehouse.Usage, error) {
	cost, err := w.config.Catalog.CostOfJobs(ctx, tenant, task)
	return warehouse.Usage{BytesBilled: cost.BytesBilled, SlotMillis: cost.SlotMillis}, err
}

// Reconcile implements warehouse.Billed.
func (w *Warehouse) Reconcile(ctx context.Context, tenant string) error {
	lost, err := w.config.Catalog.LostJobs(ctx, tenant, catalog.Time(w.config.Now().Add(-longestJob-time.Hour).UnixMicro()))
	for _, record := range lost {
		err = errors.Join(err, w.stop(ctx, record))
	}
	return err
}

// countIngested is part of the transaction that records an append's outcome, which happens once.
func countIngested(ctx context.Context, q catalog.Queries, intent catalog.Intent) error {
	account := warehouse.Account{Tenant: intent.TenantID, Task: intent.Delivery.Task, Month: warehouse.MonthOf(time.UnixMicro(intent.Counter))}
	return q.AddUsage(ctx, account, intent.Table, 0, intent.Delivery.Rows)
}
