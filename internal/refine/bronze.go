package refine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/bronze"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/layers"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/scope"
	"github.com/eclusa-data/eclusa/internal/source"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/upload"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

func (j *Job) bronze(ctx context.Context, program medallion.Program, node medallion.Node, scratch string) (table plan.LayerTable, err error) {
	declared := j.declared(node)
	last, marked, err := j.lastExtraction(ctx, node.Name)
	if err != nil {
		return table, err
	}
	required := bronzeNames(declared, slices.DeleteFunc(slices.Clone(program.Needed[declared.Name]), declared.IsOptional))
	read, err := j.read(ctx, declared, last, required, scratch)
	if err != nil {
		return table, err
	}
	if err := j.compare(ctx, declared, last, &read, required); err != nil {
		return table, err
	}
	if err := checkMarks(declared, program, read.Table, last.Table, marked); err != nil {
		return table, err
	}
	if read.Table.Escaped > 0 {
		j.log(catalog.Warn, `Cells of %s that are not UTF-8, whose bad bytes are stored as \xNN: %d`, declared.Name, read.Table.Escaped)
	}
	read.Ingested = read.Table.Rows
	if declared.Mode == medallion.Append {
		err = j.merge(ctx, declared, last.Table, &read, scratch)
	} else {
		j.log(catalog.Info, "%s has %s", node.Name, english.Plural(int(read.Table.Rows), "row", ""))
	}
	if err != nil {
		return table, err
	}
	// Intake has counted a staging table's rows, and an earlier run those of the same uploads.
	if from := declared.Source; from.Staging != "" || len(from.Files) > 0 && read.Origin == last.Origin && read.Cursor == last.Cursor {
		read.Ingested = 0
	}
	named := read.Table.As(node.Name)
	table = plan.LayerTableOf(node, read.Table.Stored)
	table.Fields, table.View, table.Columns = named.Stored.Columns, named.Relation().View, named.Shown()
	table.Rows, read.Table.Stored, table.Extraction = read.Table.Rows, warehouse.Table{}, &read
	return table, nil
}

// checkMarks refuses a personal mark that names no column, if it is new or the read has new columns: it may be
// misspelled, or the column renamed, and what it means would then show unmasked. The last run had the marks in marked.
func checkMarks(table medallion.Table, program medallion.Program, read, last bronze.Table, marked []string) error {
	widened := slices.ContainsFunc(read.Columns, func(c bronze.Column) bool { return !last.Has(c.Name) })
	for i, name := range bronzeNames(table, table.Personal) {
		known := len(last.Columns) == 0 || last.Has(name) || slices.Contains(marked, name)
		if known && !widened || table.IsOptional(table.Personal[i]) {
			continue
		}
		sourced := slices.ContainsFunc(table.Sourced(), func(c medallion.Column) bool { return c.Bronze() == name })
		computed := !sourced && len(table.Columns) > 0 && schema.Index(nodeOf(program, medallion.Silver.Table(table.Name)).Columns, name) >= 0
		if !read.Has(name) && !computed {
			return fault.Precondition("%s is marked as personal, and the source has no such column: correct the name, so that nothing shows unmasked", table.Personal[i])
		}
	}
	return nil
}

// lastExtraction is the zero Extraction for a table's first run. It comes with the columns that were personal then.
func (j *Job) lastExtraction(ctx context.Context, name string) (_ plan.Extraction, personal []string, _ error) {
	current, err := layers.AsOf(ctx, j.Catalog.Queries, j.Warehouse, j.Task.TenantID, j.Task.Instant)
	if err != nil || current[name].Extraction == nil {
		return plan.Extraction{}, nil, err
	}
	last := *current[name].Extraction
	last.Table.Stored = current[name].Stored
	return last, current[name].Personal, nil
}

// bronzeNames gives some declared columns as Bronze names them.
func bronzeNames(table medallion.Table, columns []string) (names []string) {
	for _, name := range columns {
		if i := slices.IndexFunc(table.Columns, func(c medallion.Column) bool { return c.Name == name }); i >= 0 {
			name = table.Columns[i].Bronze()
		}
		names = append(names, name)
	}
	return names
}

func (j *Job) merge(ctx context.Context, table medallion.Table, old bronze.Table, read *plan.Extraction, scratch string) (err error) {
	isUpload := len(table.Source.Files) > 0
	// Uploads that were loaded are gone, so a rebuild could not read them again.
	if j.Task.Rebuild && !isUpload {
		old = bronze.Table{}
	}
	fresh := read.Table
	if read.Table, err = bronze.Merge(ctx, j.Warehouse, j.Task.TenantID, scratch, old, fresh, bronzeNames(table, table.Key), isUpload); err != nil {
		return err
	}
	added := read.Table.Rows - old.Rows
	read.Ingested = added
	j.log(catalog.Info, "%s has %s: %d were read, of which %d are new and %d were there already",
		medallion.Bronze.Table(table.Name), english.Plural(int(read.Table.Rows), "row", ""), fresh.Rows, added, fresh.Rows-added)
	return nil
}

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
	request := bronze.Request{Tenant: j.Task.TenantID, Scratch: scratch, At: j.now(), Before: last.Table.Columns}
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
	foreign, err := warehouse.AllRows(ctx, j.Warehouse, warehouse.Query{
		Tenant: j.Task.TenantID, Scope: tables,
		SQL: fmt.Sprintf("SELECT 1 FROM %s WHERE NOT (%s) LIMIT 1", sqltext.Identifier(staging.SQLName), warehouse.OfTenants([]string{j.Task.TenantID})),
	})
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
	for _, note := range extract.Notes() {
		if warning, warns := strings.CutPrefix(note, "warning: "); warns {
			j.log(catalog.Warn, "%s", warning)
		} else {
			j.log(catalog.Info, "%s", note)
		}
	}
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
