package bigquery

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	bq "cloud.google.com/go/bigquery"
	"google.golang.org/api/iterator"
)

// What BigQuery tells of tables without a query, and so for free.

func metadataOf(ctx context.Context, table *bq.Table) (*bq.TableMetadata, error) {
	return call(ctx, func(ctx context.Context) (*bq.TableMetadata, error) { return table.Metadata(ctx) })
}

func exists(ctx context.Context, table *bq.Table) (bool, error) {
	_, err := metadataOf(ctx, table)
	if err != nil && !hasStatus(err, http.StatusNotFound) {
		return false, fmt.Errorf("look for table %s: %w", table.TableID, platformError(err))
	}
	return err == nil, nil
}

// sizeOf is only an estimate for rows that were streamed lately.
func sizeOf(ctx context.Context, table *bq.Table) (rows, bytes int64, err error) {
	found, err := metadataOf(ctx, table)
	if err != nil {
		return 0, 0, fmt.Errorf("measure %s: %w", table.TableID, platformError(err))
	}
	rows, bytes = int64(found.NumRows), found.NumBytes
	if buffer := found.StreamingBuffer; buffer != nil {
		rows, bytes = rows+int64(buffer.EstimatedRows), bytes+int64(buffer.EstimatedBytes)
	}
	return rows, bytes, nil
}

// tablesOf finds none in a dataset that does not exist.
func tablesOf(ctx context.Context, dataset *bq.Dataset) ([]*bq.Table, error) {
	tables, err := call(ctx, func(ctx context.Context) (tables []*bq.Table, err error) {
		for listing := dataset.Tables(ctx); ; {
			table, err := listing.Next()
			if errors.Is(err, iterator.Done) {
				return tables, nil
			}
			if err != nil {
				return nil, err
			}
			tables = append(tables, table)
		}
	})
	return tables, ignoring(http.StatusNotFound, err)
}
