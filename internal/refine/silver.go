package refine

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/typing"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

func (j *Job) silver(ctx context.Context, node medallion.Node, needed []string, scratch string) (table plan.LayerTable, err error) {
	declared := j.declared(node)
	stored := j.Built.Find(medallion.Bronze.Table(declared.Name))
	readings, err := j.infer(ctx, declared, stored)
	if err == nil {
		err = j.checkTypes(ctx, declared, needed, readings)
	}
	if err != nil {
		return table, err
	}
	all := j.readings()
	all[declared.Name] = readings
	nodes, err := medallion.CompileTable(j.Spec, all, node.Name)
	if err != nil {
		return table, err
	}
	if table, err = j.build(ctx, nodeOf(nodes, node.Name), scratch); err != nil {
		return table, err
	}
	if table.Rows != stored.Rows {
		return table, fmt.Errorf("%d rows of Bronze got %d verdicts", stored.Rows, table.Rows)
	}
	counts, err := j.asker(warehouse.Relations{"judged": table.Whole(0)})(ctx, fmt.Sprintf(
		"SELECT COUNTIF(%[1]s = '%s'), COUNTIF(%[1]s = '%[3]s'), COUNTIF(%[1]s = '%[4]s') FROM judged",
		medallion.ColumnVerdict, medallion.Invalid, medallion.Duplicate, medallion.Filtered))
	if err != nil {
		return table, err
	}
	rejected := plan.Rejections{Invalid: counts[0][0].(int64), Duplicate: counts[0][1].(int64), Filtered: counts[0][2].(int64)}
	table.Readings, table.Rejections, table.Rows = readings, rejected, table.Rows-rejected.Total()
	j.log(catalog.Info, "%s has %s, and rejects %d: %d invalid, %d duplicate, %d filtered",
		node.Name, english.Plural(int(table.Rows), "row", ""), rejected.Total(), rejected.Invalid, rejected.Duplicate, rejected.Filtered)
	return table, nil
}

// infer finds the declared columns that Bronze lacks, and how the others are spelled.
func (j *Job) infer(ctx context.Context, table medallion.Table, stored plan.LayerTable) (map[string]medallion.Reading, error) {
	readings := map[string]medallion.Reading{}
	for _, column := range table.Sourced() {
		if stored.Extraction.Table.Has(column.Bronze()) {
			continue
		}
		if readings[column.Name] = (medallion.Reading{Absent: true}); stored.Rows > 0 && !column.Optional {
			j.log(catalog.Warn, "The source of %s has no column %s. Nothing needs it, so it is NULL in Silver", table.Name, column.Name)
		}
	}
	from, columns, err := typedColumns(table, readings)
	if err != nil {
		return nil, err
	}
	formats, err := typing.Infer(ctx, j.asker(j.Built.Scope()), from, columns)
	for i, format := range formats {
		readings[columns[i].Name] = medallion.Reading{Format: format}
	}
	return readings, err
}

// typedColumns are those that are there, and are not text.
func typedColumns(table medallion.Table, readings map[string]medallion.Reading) (from string, columns []typing.Column, err error) {
	from, columns, err = medallion.Cleaned(table, medallion.Readings{table.Name: readings})
	return from, slices.DeleteFunc(columns, func(c typing.Column) bool { return c.Type == typing.String || readings[c.Name].Absent }), err
}
