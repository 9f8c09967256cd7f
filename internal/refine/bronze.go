package refine

import (
	"context"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/bronze"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/layers"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/schema"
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
		computed := !sourced && len(table.Columns) > 0 && schema.Index(nodeOf(program.Nodes, medallion.Silver.Table(table.Name)).Columns, name) >= 0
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
		names = append(names, table.BronzeName(name))
	}
	return names
}

func (j *Job) request(scratch string) bronze.Request {
	return bronze.Request{Tenant: j.Task.TenantID, Scratch: scratch, At: j.now(), MaxBytesBilled: j.Spec.MaxBytesBilled}
}

func (j *Job) merge(ctx context.Context, table medallion.Table, old bronze.Table, read *plan.Extraction, scratch string) (err error) {
	isUpload := len(table.Source.Files) > 0
	// Uploads that were loaded are gone, so a rebuild could not read them again.
	if j.Task.Rebuild && !isUpload {
		old = bronze.Table{}
	}
	fresh := read.Table
	if read.Table, err = bronze.Merge(ctx, j.Warehouse, j.request(scratch), old, fresh, bronzeNames(table, table.Key), isUpload); err != nil {
		return err
	}
	added := read.Table.Rows - old.Rows
	read.Ingested = added
	j.log(catalog.Info, "%s has %s: %d read, %d of them new and %d there already",
		medallion.Bronze.Table(table.Name), english.Plural(int(read.Table.Rows), "row", ""), fresh.Rows, added, fresh.Rows-added)
	return nil
}
