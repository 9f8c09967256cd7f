// Package intake turns JSON into versions of records, and stores all of a request or none of it.
package intake

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/staging"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// The limits of a request. A file has only the limit on each record.
const (
	MaxRequestBytes  = 10 << 20
	maxInflatedBytes = 100 << 20
	maxRequestRows   = 1_000_000
	maxRecordBytes   = 16 << 20
	maxBatchIDBytes  = 256
)

// Service stores records.
type Service struct {
	Catalog *catalog.Catalog
	Store   warehouse.Warehouse
	// SpoolDir holds files while they arrive.
	SpoolDir string
}

// Request is a JSON array or object of records, plain or gzip.
type Request struct {
	Connector, Table string
	Body             []byte
	BatchID          string
	BatchSequence    *int64
	ReturnIDs        bool
}

// File is a JSON or NDJSON file, plain or gzip.
type File struct {
	Connector, Table string
	Content          io.Reader
	// Once skips content that the table already took with Once set.
	Once bool
}

// Result says what was stored.
type Result struct {
	warehouse.Receipt
	AddedFields []string
	// IgnoredMetadata counts the values sent for columns that the platform sets.
	IgnoredMetadata int64
	IDs             []string
}

// ErrTooLarge refuses a request past MaxRequestBytes.
var ErrTooLarge = fault.Exhausted("the request is over %d MB: send fewer records at a time, or gzip them", MaxRequestBytes>>20)

// Send stores a request's records.
func (s Service) Send(ctx context.Context, actor catalog.Actor, request Request) (Result, error) {
	switch {
	case len(request.Body) > MaxRequestBytes:
		return Result{}, ErrTooLarge
	case len(bytes.TrimSpace(request.Body)) == 0:
		return Result{}, fault.Invalid("the body is empty: send a JSON array of records, or one record")
	}
	if err := checkBatchID(request.BatchID); err != nil {
		return Result{}, err
	}
	table, err := s.Catalog.Staging(ctx, actor.Tenant.ID, request.Connector, request.Table)
	if err != nil {
		return Result{}, err
	}
	l := load{actor: actor, table: table, keepIDs: request.ReturnIDs, source: source{
		content: bytes.NewReader(request.Body), size: int64(len(request.Body)), maxBytes: maxInflatedBytes, maxRows: maxRequestRows,
	}}
	if request.BatchID != "" {
		l.batch = append(l.batch, warehouse.Constant{Column: staging.ColumnBatchID, Value: request.BatchID})
	}
	if request.BatchSequence != nil {
		l.batch = append(l.batch, warehouse.Constant{Column: staging.ColumnBatchSequence, Value: *request.BatchSequence})
	}
	return s.store(ctx, l)
}

// Ingest stores a file's records. The file goes to disk first, so that a slow
// sender holds no table, and so that it can be read twice.
func (s Service) Ingest(ctx context.Context, actor catalog.Actor, file File) (Result, error) {
	table, err := s.Catalog.Staging(ctx, actor.Tenant.ID, file.Connector, file.Table)
	if err != nil {
		return Result{}, err
	}
	spool, err := os.CreateTemp(s.SpoolDir, "ingest-")
	if err != nil {
		return Result{}, fmt.Errorf("spool file: %w", err)
	}
	defer spool.Close()
	// With no name, it goes with the process, even one that is killed.
	if err := os.Remove(spool.Name()); err != nil {
		return Result{}, fmt.Errorf("spool file: %w", err)
	}
	hash := sha256.New()
	if file.Once {
		file.Content = io.TeeReader(file.Content, hash)
	}
	size, err := io.Copy(spool, file.Content)
	if err != nil {
		return Result{}, fmt.Errorf("spool file: %w", err)
	}

	l := load{actor: actor, table: table, patient: true, source: source{content: spool, size: size, maxBytes: math.MaxInt64, maxRows: math.MaxInt64}}
	if file.Once {
		l.id = fmt.Sprintf("file/%s/%x", table.ID, hash.Sum(nil))
	}
	return s.store(ctx, l)
}

// load is records on their way into a table.
type load struct {
	actor   catalog.Actor
	table   catalog.Staging
	source  source
	id      string
	batch   []warehouse.Constant
	keepIDs bool
	// patient waits for new columns to become writable, where a request would be told to come back.
	patient bool
}

// A file waits about ten minutes in all, as BigQuery may take some to let a new column be written.
const firstColumnWait, lastColumnWait = 250 * time.Millisecond, 4 * time.Minute

// store expects the table to fit. If the records bring new fields, the first
// pass only validates them, so that a refused request leaves no column behind.
func (s Service) store(ctx context.Context, l load) (_ Result, err error) {
	if l.table.Definition.Provisional {
		if l.table, err = s.settle(ctx, l); err != nil {
			return Result{}, err
		}
	}
	var added []string
	for wait := firstColumnWait; ; {
		result, err := s.append(ctx, l)
		if l.patient && awaitColumns(ctx, err, &wait) {
			continue
		}
		growth, ok := errors.AsType[*growthError](err)
		if !ok {
			result.AddedFields = added
			return result, err
		}
		table, more, err := staging.Service{Catalog: s.Catalog, Store: s.Store}.Grow(ctx, l.actor, l.table, growth.fields)
		if err != nil {
			return Result{}, err
		}
		l.table, added = table, append(added, more...)
	}
}

// awaitColumns sleeps, longer each time, if err says to come back. It reports whether to try again.
func awaitColumns(ctx context.Context, err error, wait *time.Duration) bool {
	if fault.Code(err) != codes.Aborted || *wait > lastColumnWait || ctx.Err() != nil {
		return false
	}
	select {
	case <-time.After(*wait):
	case <-ctx.Done(): // the next try says so
	}
	*wait += *wait / 2
	return true
}

func (s Service) append(ctx context.Context, l load) (Result, error) {
	tenant := l.actor.Tenant.ID
	r := newReader(tenant, l.table, l.source)
	r.keepIDs = l.keepIDs
	batches, stop := readAhead(ctx, r)
	receipt, err := s.Store.Append(ctx, warehouse.Append{
		Tenant:    tenant,
		Table:     staging.Stored(l.table),
		ID:        l.id,
		Ingests:   true,
		Constants: append(constants(tenant, l.table, l.actor.Key.ID), l.batch...),
		Fields:    field.Columns(l.table.Definition.Fields),
		Batches:   batches,
	})
	stop()
	if err != nil || receipt.Repeated {
		return Result{Receipt: receipt}, err
	}
	return Result{Receipt: receipt, IgnoredMetadata: r.decoder.ignored, IDs: r.ids}, nil
}

func constants(tenant string, table catalog.Staging, author string) []warehouse.Constant {
	return []warehouse.Constant{
		{Column: warehouse.ColumnTenantID, Value: tenant},
		{Column: warehouse.ColumnEntityType, Value: table.Connector.ID + "_" + table.Name},
		{Column: staging.ColumnConnectorID, Value: table.Connector.ID},
		{Column: staging.ColumnAuditID, Value: author},
	}
}

// FinishBatch says that a batch's rows have all been sent, so that the pipelines which wait for it may read them.
func (s Service) FinishBatch(ctx context.Context, actor catalog.Actor, id string) error {
	if err := checkBatchID(id); err != nil {
		return err
	}
	instant, err := s.Store.Pin(ctx, actor.Tenant.ID)
	if err != nil {
		return err
	}
	return s.Catalog.Update(ctx, func(q catalog.Queries) error { return q.FinishBatch(ctx, actor.Tenant.ID, id, instant) })
}

func checkBatchID(id string) error {
	if len(id) > maxBatchIDBytes || !utf8.ValidString(id) {
		return fault.Invalid("batchId must be text of at most %d bytes", maxBatchIDBytes)
	}
	return nil
}
