package refine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/eclusa-data/eclusa/internal/bronze"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/scope"
	"github.com/eclusa-data/eclusa/internal/source"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/upload"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// origin changes whenever a cursor would no longer mean the same.
func (j *Job) origin(table medallion.Table) string {
	from := table.Source
	if len(from.Files) > 0 {
		from = medallion.Source{} // Uploads are numbered for each table, whatever their names.
	}
	encoded, _ := json.Marshal([]any{j.PipelineID, table.Name, from, table.Watermark}) // plain data always encodes
	return fmt.Sprintf("%.16x", sha256.Sum256(encoded))
}

// read stores what a source has, or has gained, in scratch.
func (j *Job) read(ctx context.Context, table medallion.Table, last plan.Extraction, required []string, scratch string) (read plan.Extraction, err error) {
	read.Origin = j.origin(table)
	request := j.request(scratch)
	request.Before = last.Table.Columns
	var cursor string
	if table.Mode == medallion.Append {
		request.Scratch = ReadTable(scratch)
		if last.Origin == read.Origin && (!j.Task.AllData || len(table.Source.Files) > 0) {
			cursor = last.Cursor
		}
	}
	same := fmt.Sprint(read.Origin, table.Mode, table.LookbackDays, table.Source.Sheet, "/", table.Source.Records)
	if shared, found := j.Reads[same]; found {
		return shared, nil
	}
	j.loaded = j.loaded || table.Source.Staging == ""
	switch {
	case table.Source.Staging != "":
		read.Table, err = j.readStaging(ctx, table.Source.Staging, request)
	case table.Source.Connection != "":
		read.Table, read.Cursor, err = j.readConnection(ctx, table, cursor, request)
	default:
		var batch upload.Batch
		if batch, err = j.Sources.Uploads.Read(ctx, j.Task.TenantID, j.Spec.Name, table, cursor, last.Loaded); err == nil {
			if len(batch.Repeats) > 0 {
				j.log(catalog.Info, "Files of %s that were loaded before, and are passed over: %.600s", table.Name, strings.Join(batch.Repeats, ", "))
			}
			request.Parts, read.Cursor, read.Loaded = eachWith(batch.Parts, required), batch.Cursor, batch.Loaded
			read.Table, err = bronze.Load(ctx, j.Warehouse, request)
		}
	}
	if err == nil && j.Reads != nil {
		j.Reads[same] = read
	}
	return read, err
}

func (j *Job) readStaging(ctx context.Context, name string, request bronze.Request) (bronze.Table, error) {
	connector, table, _ := strings.Cut(name, ".")
	staging, err := j.Catalog.Staging(ctx, j.Task.TenantID, connector, table)
	if err != nil {
		return bronze.Table{}, err
	}
	tables := scope.Tenant{Catalog: j.Catalog, Store: j.Warehouse, ID: j.Task.TenantID, Instant: j.Task.Instant}
	if err := j.checkUnshared(ctx, tables, staging); err != nil {
		return bronze.Table{}, err
	}
	return bronze.Copy(ctx, j.Warehouse, request, tables, "deduplicated_"+staging.SQLName, field.Columns(staging.Definition.Fields), name)
}

// checkUnshared refuses customers' rows. Bronze has no mdmTenantId, so keys and joins would take one customer's record for another's.
// It asks the table and not the installations, since the rows outlast them.
func (j *Job) checkUnshared(ctx context.Context, tables warehouse.Scope, staging catalog.Staging) error {
	foreign, err := j.asker(tables)(ctx, fmt.Sprintf("SELECT 1 FROM %s WHERE NOT (%s) LIMIT 1",
		sqltext.Identifier(staging.SQLName), warehouse.OfTenants([]string{j.Task.TenantID})))
	if err != nil || len(foreign) == 0 {
		return err
	}
	return fault.Precondition("staging table %s has rows that customers shared, and a medallion pipeline cannot keep their records apart: "+
		"read it with a SQL pipeline, or run this one in each customer", staging)
}

func (j *Job) readConnection(ctx context.Context, table medallion.Table, cursor string, request bronze.Request) (_ bronze.Table, next string, err error) {
	stamp := fmt.Sprintf("%s-%.8s", j.now().Format("20060102T150405Z"), j.Task.ID)
	extract, err := j.Sources.Connections.Read(ctx, source.Request{Tenant: j.Task.TenantID, Pipeline: j.Spec.Name, Stamp: stamp, Table: table, Cursor: cursor})
	if err != nil {
		return bronze.Table{}, "", err
	}
	request.Parts = extract.Parts
	read, err := bronze.Load(ctx, j.Warehouse, request)
	if err != nil {
		return read, "", err
	}
	j.Lines = append(j.Lines, extract.Notes()...)
	return read, extract.Cursor(), nil
}

// eachWith fails if one file lacks a required column that another has, which their union would hide.
func eachWith(parts iter.Seq2[bronze.Part, error], required []string) iter.Seq2[bronze.Part, error] {
	return func(yield func(bronze.Part, error) bool) {
		having, lacking := map[string]string{}, map[string]string{}
		for part, err := range parts {
			if !yield(part, err) || err != nil {
				return
			}
			has := map[string]bool{}
			for _, column := range part.Rows.Columns() {
				has[medallion.ColumnName(column)] = true
			}
			for _, name := range required {
				if has[name] {
					having[name] = part.Source
				} else if len(has) > 0 {
					lacking[name] = part.Source
				}
				if having[name] != "" && lacking[name] != "" {
					yield(bronze.Part{}, fault.Precondition("schema drift: %s has no column %s, which %s has and the pipeline needs", lacking[name], name, having[name]))
					return
				}
			}
		}
	}
}
