package diff

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// side gives an output's rows the columns of both sides, as v0, v1 and so on. One that it lacks would be stored as NULL.
func side(output plan.Output, columns []Column) warehouse.Relation {
	counter := "CAST(NULL AS INT64)"
	if output.Counted {
		counter = plan.ColumnStagingCounter
	}
	selects := []string{"mdmTenantId AS tenant", "mdmId AS id", counter + " AS counter", "NOT mdmDeleted AS live", plan.ColumnRejected + " AS rejected"}
	for i, column := range columns {
		value := "CAST(NULL AS " + column.Type.SQL() + ")"
		if at := schema.Index(output.Columns, column.Name); at >= 0 {
			if value = "output." + sqltext.Identifier(cmp.Or(output.Aliases[column.Name], column.Name)); !output.Columns[at].Type.Equal(column.Type) {
				value = "CAST(" + value + " AS " + column.Type.SQL() + ")"
			}
		}
		selects = append(selects, fmt.Sprintf("%s AS v%d", value, i))
	}
	return warehouse.Relation{Table: output.Scratch, View: fmt.Sprintf("SELECT %s FROM (%s) AS output", strings.Join(selects, ", "), output.View)}
}

// records has one row for each of a side's records, with the number of its rows that are not tombstones.
func records(name string, output plan.Output) string {
	if !output.Repeats {
		return "SELECT *, IF(live, 1, 0) AS copies FROM " + name
	}
	return "SELECT *, COUNTIF(live) OVER (PARTITION BY tenant, id) AS copies FROM " + name + " QUALIFY ROW_NUMBER() OVER (PARTITION BY tenant, id) = 1"
}

// joined names the columns that join returns.
var joined = []string{
	"change", warehouse.ColumnTenantID, warehouse.ColumnID, "changed_columns", "before", "after",
	"published_rows", "draft_rows", "published_rejected", "draft_rejected", "published_counter", "draft_counter",
}

// join selects the records that differ. The checks have made sure that no key is NULL.
func join(published, draft plan.Output, columns []Column) string {
	tests, names := []string{"FALSE"}, []string{"CAST(NULL AS STRING)"}
	var before, after []string
	reasonsDiffer := ""
	for i, column := range columns {
		b, a := fmt.Sprintf("b.v%d", i), fmt.Sprintf("a.v%d", i)
		test := differs(b, a, column.Type, 0)
		tests, names = append(tests, test), append(names, fmt.Sprintf("IF(%s, %s, NULL)", test, sqltext.String(column.Name)))
		before, after = append(before, b+" AS "+sqltext.Identifier(column.Name)), append(after, a+" AS "+sqltext.Identifier(column.Name))
		if column.Name == plan.ColumnErrors {
			reasonsDiffer = test
		}
	}
	return fmt.Sprintf(`
		SELECT CASE WHEN ARRAY_LENGTH(changed_columns) > 0 THEN 'changed' WHEN draft_rows > published_rows THEN 'added'
			WHEN draft_rows < published_rows THEN 'removed' ELSE 'rejection' END, *
		FROM (
			SELECT IFNULL(b.tenant, a.tenant), IFNULL(b.id, a.id),
				IF(b.live AND a.live, ARRAY(SELECT name FROM UNNEST([%s]) AS name WITH OFFSET AS position WHERE name IS NOT NULL ORDER BY position), []) AS changed_columns,
				IF(b.live OR b.rejected, STRUCT(%s), NULL), IF(a.live OR a.rejected, STRUCT(%s), NULL),
				IFNULL(b.copies, 0) AS published_rows, IFNULL(a.copies, 0) AS draft_rows,
				b.rejected IS TRUE, a.rejected IS TRUE, b.counter, a.counter
			FROM (%s) AS b FULL JOIN (%s) AS a ON b.tenant = a.tenant AND b.id = a.id
			WHERE IFNULL(b.copies, 0) != IFNULL(a.copies, 0) OR (b.live AND a.live AND (%s))
				OR (b.rejected IS TRUE) != (a.rejected IS TRUE) OR (b.rejected AND %s))`,
		strings.Join(names, ", "), strings.Join(before, ", "), strings.Join(after, ", "),
		records(publishedName, published), records(draftName, draft), strings.Join(tests, " OR "), cmp.Or(reasonsDiffer, "FALSE"))
}

// differs is never NULL. NaN equals NaN, a NULL struct is not a struct of NULLs, and a NULL array is stored as an empty one.
func differs(b, a string, t schema.Type, depth int) string {
	switch t.Kind {
	case schema.Struct:
		tests := []string{fmt.Sprintf("(%s IS NULL) != (%s IS NULL)", b, a)}
		for _, f := range t.Fields {
			name := "." + sqltext.Identifier(f.Name)
			tests = append(tests, differs(b+name, a+name, f.Type, depth))
		}
		return "(" + strings.Join(tests, " OR ") + ")"
	case schema.Array:
		element, position := fmt.Sprintf("e%d", depth), fmt.Sprintf("p%d", depth)
		return fmt.Sprintf("(IFNULL(ARRAY_LENGTH(%s), 0) != IFNULL(ARRAY_LENGTH(%s), 0) OR EXISTS (SELECT 1 FROM UNNEST(%[1]s) AS %[3]s WITH OFFSET AS %[4]s WHERE %[5]s))",
			b, a, element, position, differs(element, fmt.Sprintf("%s[SAFE_OFFSET(%s)]", a, position), *t.Elem, depth+1))
	default:
		return fmt.Sprintf("(%s IS DISTINCT FROM %s)", b, a)
	}
}

// Relation is the records that differ, as SQL sees them.
func (t Table) Relation() warehouse.Relation {
	selects := make([]string, len(joined))
	for i, name := range joined {
		selects[i] = t.Scratch.Columns[i].Name + " AS " + name
	}
	return warehouse.Relation{Table: t.Scratch, View: "SELECT " + strings.Join(selects, ", ") + " FROM " + warehouse.ViewSource}
}
