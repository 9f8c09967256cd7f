package bigquery

// A load job cannot know its rows' counter, which is taken under the table's lock, and may queue for
// hours. So a bulk append goes in three steps, and only the last holds up intake:
//
//  1. Its records become objects in the landing bucket, each named after its content.
//  2. A load job puts them in an expiring table, named after the objects.
//  3. One INSERT, under an intent, stamps them and fills the tombstones.
//
// A repeat with the same records comes to the same names and rejoins the load. One with other records shares nothing.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"time"

	bq "cloud.google.com/go/bigquery"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// loadedLifetime outlasts a load and an INSERT that each take as long as a job can.
const loadedLifetime = 24 * time.Hour

func (w *Warehouse) appendInBulk(ctx context.Context, request warehouse.Append, area landing) (warehouse.Receipt, error) {
	task := warehouse.WorkOf(ctx).Task
	key := fmt.Sprintf("%.16x", sha256.Sum256([]byte(cmp.Or(request.ID, catalog.NewID()))))
	// Two tries of one write would tidy away each other's objects.
	ctx, unlock, err := w.lock(ctx, loading, request.Tenant, key)
	if err != nil {
		return warehouse.Receipt{}, err
	}
	defer unlock()
	p := &parcel{request: request, area: area, folder: folderOf(task) + key + "/"}
	receipt, err := w.Receipt(ctx, request.Tenant, request.ID)
	if fault.IsNotFound(err) {
		receipt, err = w.deliverParcel(ctx, p)
	}
	// An interrupted task comes back for its load, or is abandoned.
	if err == nil || task == "" || ctx.Err() == nil {
		w.tidy(ctx, request.Tenant, area, p.folder)
	}
	return receipt, err
}

func (w *Warehouse) deliverParcel(ctx context.Context, p *parcel) (warehouse.Receipt, error) {
	request := p.request
	if err := w.Ensure(ctx, request.Tenant, request.Table); err != nil {
		return warehouse.Receipt{}, err
	}
	if err := p.write(ctx); err != nil {
		return warehouse.Receipt{}, err
	}
	if p.count == 0 {
		request.Batches = func(func([]warehouse.Record, error) bool) {}
		return w.appendByStream(ctx, request)
	}
	loaded, err := w.load(ctx, p)
	if err != nil {
		return warehouse.Receipt{}, err
	}
	return w.insertLoaded(ctx, p, loaded)
}

// load returns a table that has exactly a parcel's rows.
func (w *Warehouse) load(ctx context.Context, p *parcel) (*bq.Table, error) {
	columns := toSchema(p.columns())
	table := w.managed(p.request.Tenant, fmt.Sprintf("%s%.16x", loadedPrefix, sha256.Sum256(fmt.Appendf(nil, "%q %s", p.uris, p.shape()))))
	if err := p.area.note(ctx, p.folder, table.TableID); err != nil {
		return nil, err
	}
	empty, err := call(ctx, func(ctx context.Context) (*bq.TableMetadata, error) {
		err := table.Create(ctx, &bq.TableMetadata{Schema: columns, ExpirationTime: time.Now().Add(loadedLifetime)})
		if err := ignoring(http.StatusConflict, err); err != nil {
			return nil, err
		}
		return table.Metadata(ctx)
	})
	if err != nil {
		return nil, fmt.Errorf("create a table to load into: %w", platformError(err))
	}

	source := bq.NewGCSReference(p.uris...)
	source.SourceFormat, source.Schema = bq.JSON, columns
	loader := table.LoaderFrom(source)
	loader.CreateDisposition, loader.WriteDisposition = bq.CreateNever, bq.WriteTruncate
	loader.Labels, loader.JobTimeout = labels(p.request.Tenant, warehouse.WorkOf(ctx).Task), longestJob
	// With the table's birth in its name, a job is not taken for done when the table that it filled has gone.
	j := job{Tenant: p.request.Tenant, Name: fmt.Sprint(table.TableID, "/", empty.CreationTime.UnixMilli())}
	if _, err := w.persist(ctx, j, &loader.JobIDConfig, loader); err != nil {
		return nil, loadError(j, err)
	}
	filled, err := metadataOf(ctx, table)
	if err != nil {
		return nil, fmt.Errorf("count the loaded rows: %w", platformError(err))
	}
	if int64(filled.NumRows) != p.count {
		return nil, fmt.Errorf("load %d rows, and find %d", p.count, filled.NumRows)
	}
	return table, nil
}

// loadError blames no record: the objects and the table are the platform's own.
func loadError(j job, err error) error {
	reason, message := reasonOf(err)
	switch {
	case reason == "invalid" || reason == "notFound" && strings.Contains(message, "Dataset"):
		return fault.Precondition("BigQuery refused to load from the landing bucket, which must be in the datasets' location: %.1000s", message)
	case reason == "notFound":
		return fmt.Errorf("load rows: %w", err)
	}
	return jobError(j, 0, err)
}

func (w *Warehouse) insertLoaded(ctx context.Context, p *parcel, loaded *bq.Table) (warehouse.Receipt, error) {
	tenant, table := p.request.Tenant, p.request.Table
	ctx, unlock, err := w.hold(ctx, tenant, table.Name)
	if err != nil {
		return warehouse.Receipt{}, err
	}
	defer unlock()
	if receipt, err := w.receipt(ctx, tenant, p.request.ID); !fault.IsNotFound(err) {
		return receipt, err
	}
	known, err := w.ensure(ctx, tenant, table)
	for err == nil {
		var statement func(int64) string
		if statement, err = p.insertion(path(loaded), path(w.managed(tenant, table.Name)), known.Fields); err != nil {
			break
		}
		receipt, failure := w.commitByJob(ctx, tenant, p.request.ID, []string{table.Name}, func(counter int64) (job, catalog.Delivery) {
			return job{SQL: statement(counter)}, catalog.Delivery{Rows: p.count, Highest: counter + p.highestStep, Ingests: p.request.Ingests}
		})
		if fault.IsNotFound(failure) {
			// To the caller, NotFound would mean that its own table was deleted.
			return receipt, errors.New("insert the loaded rows: " + failure.Error())
		}
		if !fault.Is(failure) {
			return receipt, failure
		}
		// A struct that has just gained a field no longer takes the statement's values.
		before := known.Fields
		if known, err = w.ensure(ctx, tenant, table); err == nil && reflect.DeepEqual(before, known.Fields) {
			err = failure
		}
	}
	return warehouse.Receipt{}, err
}

// insertOutcome is how an ended INSERT of loaded rows went. One that was cancelled may have landed all the same.
func (w *Warehouse) insertOutcome(ctx context.Context, intent catalog.Intent, ended *bq.Job) (outcome, error) {
	rows := statisticsOf(ended).NumDMLAffectedRows
	if ended.LastStatus().Err() != nil || rows == 0 {
		counts, err := w.count(ctx, intent.TenantID, w.rowsWritten(intent.TenantID, intent.Table, intent.Counter, intent.Delivery.Highest))
		if fault.IsNotFound(err) {
			return outcome{}, nil
		} else if err != nil {
			return outcome{}, err
		}
		rows = counts[0]
	}
	return outcome{landed: rows > 0, rows: map[string]int64{intent.Table: rows}}, nil
}
