package pipeline

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/layers"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/review"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// validateMedallion resolves each node's SQL against the tables that the ones before it would make.
func (s Service) validateMedallion(ctx context.Context, tenant string, definition plan.Definition) (side review.Side, warnings []string, err error) {
	side.Definition = definition
	spec, err := layers.Marked(ctx, s.Catalog.Queries, tenant, *definition.Medallion)
	if err != nil {
		return side, nil, err
	}
	program, err := medallion.Compile(spec, nil)
	if err != nil {
		return side, nil, err
	}
	if err := layers.CheckFree(ctx, s.Catalog, s.Warehouse, tenant, spec.Name, plan.Compile(definition).Outputs()); err != nil {
		return side, nil, err
	}
	functions := map[string]warehouse.Function{}
	var imagined plan.Layers
	for _, node := range program.Nodes {
		outline := plan.Outline{Table: node.Name, Sources: node.Reads}
		for _, column := range node.Columns {
			outline.Fields = append(outline.Fields, column.Name)
		}
		if node.Layer == medallion.Bronze {
			table := spec.Tables[slices.IndexFunc(spec.Tables, func(t medallion.Table) bool { return t.Name == node.Declared })]
			outline.Sources = make([]string, 1)
			outline.Sources[0], err = s.sourceName(ctx, tenant, table.Source)
		} else {
			err = s.describeNode(ctx, warehouse.Query{Tenant: tenant, SQL: node.SQL, Scope: imagined.Scope(), Functions: definition.Functions}, functions)
		}
		if err != nil {
			return side, nil, fmt.Errorf("%s: %w", node.Name, err)
		}
		side.Outline = append(side.Outline, outline)
		imagined = append(imagined, plan.LayerTableOf(node, warehouse.Table{Name: warehouse.ScratchPrefix + node.Name, Columns: node.Stored}))
	}
	side.Definition.Functions = functions
	return side, nil, nil
}

// describeNode adds the stored functions that a node's SQL calls.
func (s Service) describeNode(ctx context.Context, query warehouse.Query, functions map[string]warehouse.Function) error {
	described, err := s.Warehouse.Describe(ctx, query)
	maps.Copy(functions, described.Functions)
	if err == nil && len(described.WorkingTables) > 0 {
		return fault.Invalid("its SQL reads the working table %s: a medallion pipeline reads only its own tables, so make that one of its sources", described.WorkingTables[0])
	}
	return err
}

// sourceName says where a table's rows come from, if that exists.
func (s Service) sourceName(ctx context.Context, tenant string, from medallion.Source) (string, error) {
	switch origin := review.OriginOf(from); origin.Kind {
	case review.FromStaging:
		connector, name, _ := strings.Cut(origin.Name, ".")
		table, err := s.Catalog.Staging(ctx, tenant, connector, name)
		return table.SQLName, err
	case review.FromConnection:
		return origin.Name + ":" + origin.Part, nil
	default:
		return "uploaded files", nil
	}
}
