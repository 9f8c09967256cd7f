package bronze

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Copy is Load for some columns of a relation that the warehouse already has. It ignores the request's Parts.
// Rows are numbered in order of arrival if the relation has counters, and otherwise in order of their text.
func Copy(ctx context.Context, w warehouse.Warehouse, request Request, scope warehouse.Scope, relation string, columns []schema.Field, source string) (Table, error) {
	originals, types := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		originals[i], types[i] = column.Name, column.Type.String()
	}
	names := newNamer(request.Before)
	names.part++
	if _, err := names.place(originals, types, 0); err != nil {
		return Table{}, err
	}
	from := " FROM " + sqltext.Identifier(relation) + " AS " + alias
	query := request.query(scope, "SELECT *"+from)
	described, err := w.Describe(ctx, query)
	if err != nil {
		return Table{}, err
	}

	texts := make([]string, len(columns))
	for i, column := range columns {
		texts[i] = textOf(qualified(column.Name), column.Type)
	}
	order := texts
	if schema.Index(described.Columns, warehouse.ColumnCounter) >= 0 && schema.Index(described.Columns, warehouse.ColumnID) >= 0 {
		order = []string{qualified(warehouse.ColumnCounter), qualified(warehouse.ColumnID)}
	}
	number := "ROW_NUMBER() OVER (ORDER BY " + strings.Join(order, ", ") + ")"
	stamped := [stampCount]string{
		sequenceAt: number,
		rowAt:      number,
		ingestAt:   fmt.Sprintf("TIMESTAMP_MICROS(%d)", request.At.UnixMicro()),
		sourceAt:   sqltext.String(source),
		numbersAt:  numbersOf(columns, names.columns),
		extraAt:    nullText,
	}
	query.SQL = "SELECT " + strings.Join(slices.Concat(stamped[:], texts), ", ") + from
	built, err := w.Build(ctx, query, request.Scratch)
	if err != nil {
		return Table{}, err
	}
	return Table{Stored: built.Table, Columns: names.columns, Rows: built.Rows, Sequence: built.Rows}, nil
}

const nullText = "CAST(NULL AS STRING)"

// textOf spells a value as a tabular.Cell would have it.
func textOf(value string, t schema.Type) string {
	switch t.Kind {
	case schema.Datetime:
		return "REPLACE(CAST(" + value + " AS STRING), ' ', 'T')"
	case schema.Timestamp:
		return "CONCAT(REPLACE(CAST(DATETIME(" + value + ", 'UTC') AS STRING), ' ', 'T'), 'Z')"
	default:
		return warehouse.AsText(value, t.Kind)
	}
}

// numbersOf gives what loader.list does.
func numbersOf(fields []schema.Field, columns []Column) string {
	terms := map[string]string{}
	for i, field := range fields {
		value := qualified(field.Name)
		isNumber := value + " IS NOT NULL"
		if field.Type.Kind == schema.Float64 {
			isNumber = fmt.Sprintf("NOT (IS_NAN(%s) OR IS_INF(%[1]s))", value)
		} else if field.Type.Kind != schema.Int64 && field.Type.Kind != schema.Numeric {
			continue
		}
		terms[columns[i].Name+","] = isNumber
	}
	list := []string{"','"}
	for _, name := range slices.Sorted(maps.Keys(terms)) {
		list = append(list, fmt.Sprintf("IF(%s, %s, '')", terms[name], sqltext.String(name)))
	}
	return "IFNULL(NULLIF(ARRAY_TO_STRING([" + strings.Join(list, ", ") + "], ''), ','), '')"
}
