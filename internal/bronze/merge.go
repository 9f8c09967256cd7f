package bronze

// A re-read brings rows that Bronze has, while a file may truly hold one row twice. So the nth copy of a
// row within a part is new only if neither old nor an earlier part has n of them:
//
//	old    a a b
//	fresh  a a a c | a c c d
//	added      a c       c d

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Merge builds old's rows, and then those of fresh that it lacks, over the columns of both. It changes neither.
// old may be the zero Table, and fresh comes from Load or Copy. key has names of Bronze's columns.
// Of the request, only Tenant, Scratch and MaxBytesBilled count.
//
// A row that has changed back is added again: afterwards a key's last row is always one that the last
// part with that key has. If the parts are ordered, as files are, it is that part's last.
func Merge(ctx context.Context, w warehouse.Warehouse, request Request, old, fresh Table, key []string, ordered bool) (Table, error) {
	merged := Table{Columns: union(old.Columns, fresh.Columns), Sequence: old.Sequence + fresh.Sequence, Escaped: fresh.Escaped}
	if len(merged.Columns) > MaxColumns {
		return Table{}, tooWide()
	}
	tables := warehouse.Relations{"old": old.widened(merged.Columns, fresh), "fresh": fresh.widened(merged.Columns, fresh)}
	key = slices.DeleteFunc(slices.Clone(key), func(name string) bool { return !merged.Has(name) })
	query := request.query(tables, merged.merging(key, ordered, old.Sequence))
	query.Anew = true // a retry may have read other rows
	built, err := w.Build(ctx, query, request.Scratch)
	if err != nil {
		return Table{}, err
	}
	merged.Stored, merged.Rows = built.Table, built.Rows
	return merged, nil
}

// union keeps old's order, and what fresh says of a column.
func union(old, fresh []Column) []Column {
	columns := slices.Clone(old)
	for _, column := range fresh {
		if at := slices.IndexFunc(old, func(c Column) bool { return c.Name == column.Name }); at >= 0 {
			columns[at] = column
		} else {
			columns = append(columns, column)
		}
	}
	return columns
}

// widened shows the stamps, and then columns. The zero Table shows none of another's rows.
func (t Table) widened(columns []Column, other Table) warehouse.Relation {
	where := ""
	if t.Stored.Name == "" {
		t, where = other, " WHERE FALSE"
	}
	stored := map[string]string{}
	for i, field := range t.fields() {
		stored[field.Name] = qualified(t.Stored.Columns[i].Name)
	}
	var list []string
	for _, field := range (Table{Columns: columns}).fields() {
		value, has := stored[field.Name]
		if !has {
			value = nullText
		}
		list = append(list, value+" AS "+sqltext.Identifier(field.Name))
	}
	return warehouse.Relation{Table: t.Stored, View: "SELECT " + strings.Join(list, ", ") + " FROM " + warehouse.ViewSource + " AS " + alias + where}
}

// A part is told by _sequence - _row, which is the same in all its rows and rises from part to part.
const mergeSQL = `WITH fresh_rows AS (
  SELECT _sequence AS place, _sequence - _row AS part, {key} AS record, {content} AS content FROM fresh AS _table
), old_rows AS (
  SELECT _sequence AS place, {key} AS record, {content} AS content FROM old AS _table
  WHERE {key} IN (SELECT {key} FROM fresh AS _table)
), lacking AS (
  SELECT MIN(place) AS place, record, content
  FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY part, content ORDER BY place) AS nth FROM fresh_rows)
  LEFT JOIN (SELECT content, COUNT(*) AS held FROM old_rows GROUP BY content) USING (content)
  WHERE nth > IFNULL(held, 0)
  GROUP BY record, content, nth
)
SELECT * FROM old
UNION ALL
SELECT * REPLACE (_sequence + {offset} AS _sequence) FROM fresh AS _table
WHERE _sequence IN (SELECT place FROM lacking{returned})`

const returnedSQL = `
  UNION ALL
  SELECT MAX(now.place)
  FROM (SELECT * FROM fresh_rows QUALIFY {turn} = MAX({turn}) OVER (PARTITION BY record)) AS now
  JOIN (
    SELECT record, content
    FROM (SELECT record, content, place FROM old_rows UNION ALL SELECT record, content, place + {offset} FROM lacking)
    QUALIFY ROW_NUMBER() OVER (PARTITION BY record ORDER BY place DESC) = 1
  ) AS latest USING (record)
  GROUP BY record
  HAVING NOT LOGICAL_OR(now.content = latest.content)`

func (t Table) merging(key []string, ordered bool, offset int64) string {
	compared := []string{medallion.ColumnNumbers, medallion.ColumnExtra}
	for _, column := range t.Columns {
		compared = append(compared, column.Name)
	}
	returned, turn := "", "part"
	if ordered {
		turn = "place"
	}
	if len(key) > 0 {
		returned = strings.ReplaceAll(returnedSQL, "{turn}", turn)
	}
	sql := strings.Replace(mergeSQL, "{returned}", returned, 1)
	return strings.NewReplacer("{key}", spelled(key), "{content}", "SHA256("+spelled(compared)+")", "{offset}", fmt.Sprint(offset)).Replace(sql)
}

// spelled is a text that two rows share only if they agree in some columns. A comma
// and the sign after it say whether it is a value's own, the end of a value, or NULL.
func spelled(columns []string) string {
	if len(columns) == 0 {
		return "''"
	}
	list := make([]string, len(columns))
	for i, name := range columns {
		list[i] = "REPLACE(" + qualified(name) + ", ',', ',,')"
	}
	return "ARRAY_TO_STRING([" + strings.Join(list, ", ") + "], ',;', ',0')"
}
