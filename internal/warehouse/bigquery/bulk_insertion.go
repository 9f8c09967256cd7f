package bigquery

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// insertion is the statement that moves a parcel's loaded rows to their table, whose columns are stored.
// It only inserts, so rows that were just streamed are no obstacle, and neither is a new column.
func (p *parcel) insertion(loaded, table string, stored []schema.Field) (func(counter int64) string, error) {
	var names, values, conformed, previous []string
	column := func(name string) (schema.Type, error) {
		at := schema.Index(stored, name)
		if at < 0 {
			return schema.Type{}, fmt.Errorf("table %s has no column %s", p.request.Table.Name, name)
		}
		names = append(names, sqltext.Identifier(name))
		return stored[at].Type, nil
	}
	for i, field := range p.request.Fields {
		t, err := column(field.Name)
		if err != nil {
			return nil, err
		}
		values = append(values, valueColumn(i))
		conformed = append(conformed, conform(valueColumn(i), field.Type, t, 0)+" AS "+valueColumn(i))
		previous = append(previous, "stored."+sqltext.Identifier(field.Name))
	}
	for _, constant := range p.request.Constants {
		t, err := column(constant.Column)
		if err != nil {
			return nil, err
		}
		text, err := literal(constant.Value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", constant.Column, err)
		}
		values = append(values, fmt.Sprintf("CAST(%s AS %s)", text, t.SQL()))
	}
	for _, field := range slices.Concat(recordFields, warehouse.Stamps()) {
		names = append(names, sqltext.Identifier(field.Name))
	}
	rows := "SELECT " + listed("id, deleted, step, place, lacking", conformed) + " FROM " + loaded
	if slices.Contains(p.copied, true) {
		rows = p.withTombstonesFilled(rows, loaded, table, previous)
	}
	return func(counter int64) string {
		return fmt.Sprintf("INSERT INTO %s (%s)\nSELECT %s FROM (\n%s\n)", table, strings.Join(names, ", "),
			strings.Join(slices.Concat(values, []string{"id", "deleted"}, stampsOf(fmt.Sprint(counter, " + step"))), ", "), rows)
	}, nil
}

// withTombstonesFilled puts each record's latest stored version before its loaded ones. A tombstone
// then takes each value from the last version that does not lack it, and that value may be NULL.
func (p *parcel) withTombstonesFilled(rows, loaded, table string, previous []string) string {
	filled := make([]string, len(p.copied))
	for i, copied := range p.copied {
		if filled[i] = valueColumn(i); copied {
			filled[i] = fmt.Sprintf("(LAST_VALUE(IF(SUBSTR(lacking, %d, 1) = '1', NULL, STRUCT(%s AS v)) IGNORE NULLS) OVER versions).v", i+1, valueColumn(i))
		}
	}
	return fmt.Sprintf(`%[1]s WHERE lacking IS NULL
UNION ALL
SELECT %[2]s FROM (
  %[1]s WHERE id IN (%[3]s)
  UNION ALL
  SELECT %[4]s FROM %[5]s AS stored WHERE stored.%[6]s IN (%[3]s)
  QUALIFY ROW_NUMBER() OVER (PARTITION BY stored.%[6]s ORDER BY stored.%[7]s DESC) = 1
) WHERE TRUE QUALIFY lacking IS NOT NULL
WINDOW versions AS (PARTITION BY id ORDER BY place ROWS UNBOUNDED PRECEDING)`,
		rows, listed("id, deleted, step, place, lacking", filled), "SELECT id FROM "+loaded+" WHERE lacking IS NOT NULL",
		listed("stored."+sqltext.Identifier(warehouse.ColumnID)+", FALSE, 0, -1, CAST(NULL AS STRING)", previous), table,
		sqltext.Identifier(warehouse.ColumnID), sqltext.Identifier(warehouse.ColumnCounter))
}

func listed(first string, rest []string) string {
	return strings.Join(append([]string{first}, rest...), ", ")
}

// stampsOf gives the values of warehouse.Stamps for the SQL of a counter.
func stampsOf(counter string) (values []string) {
	for _, stamp := range warehouse.Stamps() {
		switch stamp.Type.Kind {
		case schema.Datetime:
			values = append(values, "DATETIME(TIMESTAMP_MICROS("+counter+"))")
		case schema.Timestamp:
			values = append(values, "TIMESTAMP_MICROS("+counter+")")
		default:
			values = append(values, counter)
		}
	}
	return values
}

func literal(constant any) (string, error) {
	switch v := constant.(type) {
	case nil:
		return "NULL", nil
	case string:
		return sqltext.String(v), nil
	case int64:
		return strconv.FormatInt(v, 10), nil
	}
	return "", fmt.Errorf("a %T is no constant", constant)
}
