package layers

import (
	"context"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/plan"
)

// Marked returns a definition in which the personal fields of its staging sources are marked too.
func Marked(ctx context.Context, q catalog.Queries, tenant string, spec medallion.Spec) (medallion.Spec, error) {
	spec.Tables = slices.Clone(spec.Tables)
	for i, table := range spec.Tables {
		connector, name, found := strings.Cut(table.Source.Staging, ".")
		if !found {
			continue
		}
		source, err := q.Staging(ctx, tenant, connector, name)
		if err != nil && !fault.IsNotFound(err) {
			return spec, err
		}
		for _, f := range source.Definition.Fields {
			if column := medallion.ColumnName(field.ColumnName(f.Name)); f.HasPersonal() && !slices.Contains(table.Personal, column) {
				spec.Tables[i].Personal = append(slices.Clip(spec.Tables[i].Personal), column)
			}
		}
	}
	return spec, nil
}

// Personal lists a table's personal columns. A mark counts from when it is published,
// and one that is taken off still covers the rows that were built under it.
func Personal(ctx context.Context, q catalog.Queries, g catalog.Generation) ([]string, error) {
	personal, err := publishedMarks(ctx, q, g)
	if err != nil {
		return nil, err
	}
	personal = append(personal, g.Personal...)
	var found []string
	for _, column := range g.Columns {
		// These two may hold any column's value.
		holdsAny := column.Name == medallion.ColumnExtra || column.Name == medallion.ColumnValue
		if slices.Contains(personal, column.Name) || holdsAny && len(personal) > 0 {
			found = append(found, column.Name)
		}
	}
	return found, nil
}

// publishedMarks follows today's marks through the definition that built a table, since a later one may lack the table or its columns.
func publishedMarks(ctx context.Context, q catalog.Queries, g catalog.Generation) (marks []string, err error) {
	p, err := q.Pipeline(ctx, g.TenantID, g.Pipeline)
	if fault.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	definitions := []plan.Definition{p.Published}
	if g.Version != p.PublishedVersion {
		built, err := q.PipelineVersion(ctx, p.ID, g.Version)
		if err != nil && !fault.IsNotFound(err) {
			return nil, err
		}
		definitions = append(definitions, built.Definition)
	}
	for _, d := range definitions {
		more, err := PersonalUnder(ctx, q, g.TenantID, d, p.Published, g.Name)
		if err != nil {
			return nil, err
		}
		marks = append(marks, more...)
	}
	return marks, nil
}

// PersonalUnder lists the personal columns that a definition would give a table, if it had another's marks too.
func PersonalUnder(ctx context.Context, q catalog.Queries, tenant string, d, marking plan.Definition, name string) (marks []string, err error) {
	if d.Medallion == nil {
		return nil, nil
	}
	spec, err := Marked(ctx, q, tenant, *d.Medallion)
	if err != nil {
		return nil, err
	}
	for i, table := range spec.Tables {
		table.Personal = slices.Concat(table.Personal, marksOf(marking, table.Name))
		slices.Sort(table.Personal)
		spec.Tables[i].Personal = slices.Compact(table.Personal)
		if layer, declared, _ := strings.Cut(name, "_"); declared == table.Name && medallion.Layer(layer) != medallion.Gold {
			marks = append(marks, spec.Tables[i].Personal...)
		}
	}
	// Not the whole: a chart of a column that has since been marked would not compile.
	nodes, err := medallion.CompileTable(spec, nil, name)
	for _, node := range nodes {
		if node.Name == name {
			marks = append(marks, node.Personal...)
		}
	}
	return marks, err
}

// marksOf gives a table's marks under their source's names too, which outlast a renaming.
func marksOf(d plan.Definition, name string) (marks []string) {
	if d.Medallion == nil {
		return nil
	}
	for _, table := range d.Medallion.Tables {
		if table.Name != name {
			continue
		}
		for _, mark := range table.Personal {
			marks = append(marks, mark, table.BronzeName(mark))
		}
	}
	return marks
}
