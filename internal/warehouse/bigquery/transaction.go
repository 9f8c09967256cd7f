package bigquery

import (
	"context"
	"fmt"
	"strings"

	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// transaction is a commit's script, but for its counter.
type transaction struct {
	statements     []func(counter int64) string
	maxBytesBilled int64
}

// at writes the script. BigQuery rolls back the transaction of one that fails or is cancelled.
func (t transaction) at(counter int64) string {
	var script strings.Builder
	script.WriteString("BEGIN TRANSACTION;\n")
	for _, statement := range t.statements {
		script.WriteString(statement(counter) + ";\n")
	}
	return script.String() + "COMMIT TRANSACTION;"
}

// transactionOf also readies the tables, since a transaction cannot.
func (w *Warehouse) transactionOf(ctx context.Context, commit warehouse.Commit) (script transaction, err error) {
	stored := map[string][]schema.Field{}
	for _, insert := range commit.Inserts {
		known, err := w.ensure(ctx, commit.Tenant, insert.Table)
		if err != nil {
			return script, err
		}
		stored[insert.Table.Name] = known.Fields
	}
	read := sealing{w: w, scratch: map[tenantTable]bool{}}
	for _, insert := range commit.Inserts {
		source, columns, err := rewrite(ctx, insert.Query, read.site(insert.Query))
		if err != nil {
			return script, err
		}
		table, fields := path(w.managed(commit.Tenant, insert.Table.Name)), stored[insert.Table.Name]
		var names, values []string
		for i, column := range columns {
			at := schema.Index(fields, column.Name)
			if at < 0 {
				return script, fmt.Errorf("table %s has no column %s", insert.Table.Name, column.Name)
			}
			names = append(names, sqltext.Identifier(column.Name))
			values = append(values, conform(resolved.OutputName(i), column.Type, fields[at].Type, 0))
		}
		for _, stamp := range warehouse.Stamps() {
			names = append(names, sqltext.Identifier(stamp.Name))
		}
		if insert.Clear || insert.Replaces != nil {
			script.statements = append(script.statements, func(counter int64) string { return retiring(table, insert, counter) })
		}
		script.statements = append(script.statements, func(counter int64) string {
			return fmt.Sprintf("INSERT INTO %s (%s)\nSELECT %s, %s FROM (\n%s\n)",
				table, strings.Join(names, ", "), strings.Join(values, ", "), strings.Join(stampsOf(fmt.Sprint(counter)), ", "), source)
		})
		script.maxBytesBilled = max(script.maxBytesBilled, insert.Query.MaxBytesBilled)
	}
	return script, read.seal(ctx, commit.Tenant)
}

func retiring(table string, insert warehouse.Insert, counter int64) string {
	update := fmt.Sprintf("UPDATE %s SET %s = %d WHERE %[2]s IS NULL", table, sqltext.Identifier(warehouse.ColumnRetired), counter)
	if len(insert.Tenants) > 0 {
		update += " AND " + warehouse.OfTenants(insert.Tenants)
	}
	if insert.Clear {
		return update
	}
	return fmt.Sprintf("%s AND %s = %s AND %s", update, sqltext.Identifier(warehouse.ColumnPipeline), sqltext.String(insert.Replaces.Pipeline),
		countersBetween("", insert.Replaces.After+1, counter))
}

// conform gives a value its column's type. BigQuery inserts only a struct that has all the stored
// fields, and the table may have gained some since the run's definition of it.
func conform(value string, from, to schema.Type, depth int) string {
	switch {
	case from.Equal(to):
		return value
	case from.Kind == schema.Array && to.Kind == schema.Array:
		element, position := fmt.Sprint("_eclusaElement", depth), fmt.Sprint("_eclusaPosition", depth)
		return fmt.Sprintf("ARRAY(SELECT %s FROM UNNEST(%s) AS %s WITH OFFSET AS %s ORDER BY %[4]s)", conform(element, *from.Elem, *to.Elem, depth+1), value, element, position)
	case from.Kind == schema.Struct && to.Kind == schema.Struct:
		fields := make([]string, len(to.Fields))
		for i, field := range to.Fields {
			fields[i] = "NULL"
			if at := schema.Index(from.Fields, field.Name); at >= 0 {
				fields[i] = conform(value+"."+sqltext.Identifier(field.Name), from.Fields[at].Type, field.Type, depth)
			}
		}
		return fmt.Sprintf("IF(%s IS NULL, NULL, %s(%s))", value, to.SQL(), strings.Join(fields, ", "))
	default:
		return fmt.Sprintf("CAST(%s AS %s)", value, to.SQL())
	}
}
