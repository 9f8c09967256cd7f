package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Output presents a Silver table or a mart, before its commit, as records to compare. A record's id is its
// grain. Without one, a Silver row is known by its place in Bronze, and a mart's by all that it holds.
func (t LayerTable) Output(node medallion.Node) Output {
	output := Output{Scratch: t.Stored, Personal: slices.Clone(t.Personal), Aliases: map[string]string{}}
	var names []string
	for _, column := range t.Columns {
		// Stamps differ from run to run.
		if !slices.Contains([]string{medallion.ColumnIngestAt, medallion.ColumnSource, medallion.ColumnRow}, column.Name) || t.Layer == medallion.Gold {
			names, output.Columns = append(names, column.Name), append(output.Columns, column)
			output.Returned = append(output.Returned, ReturnedColumn{Name: column.Name, Type: &column.Type, Stored: true})
		}
	}
	key := t.Grain
	if len(key) == 0 && t.Layer == medallion.Gold && !node.Single {
		key, output.Repeats = names, true
	}
	if slices.ContainsFunc(key, t.IsPersonal) {
		output.Personal = append(output.Personal, warehouse.ColumnID)
	}
	id, rejected := "''", "FALSE"
	if len(key) > 0 {
		id = "TO_JSON_STRING(STRUCT(" + sqltext.Identifiers(key) + "))"
	}
	if place := "'row ' || CAST(" + medallion.ColumnSequence + " AS STRING)"; t.Layer == medallion.Silver {
		if rejected = medallion.ColumnVerdict + " IS NOT NULL"; len(key) == 0 {
			id = place
		} else {
			id = fmt.Sprintf("IF(%s, %s, %s)", rejected, place, id)
		}
	}
	selects := make([]string, len(names))
	for i, name := range names {
		if selects[i] = sqltext.Identifier(name); schema.Index(warehouse.Metadata(), name) >= 0 {
			output.Aliases[name], selects[i] = "_"+name, selects[i]+" AS _"+name
		}
	}
	output.View = t.Whole(0).Through(fmt.Sprintf("SELECT '' AS mdmTenantId, %s AS mdmId, %s AS mdmDeleted, %[2]s AS %s, %s FROM %s",
		id, rejected, ColumnRejected, strings.Join(selects, ", "), warehouse.ViewSource)).View
	return output
}
