package layers

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Commit is a run's medallion tables on their way out of scratch.
type Commit struct {
	ID, Pipeline   string
	MaxBytesBilled int64
	// Suffix is unique to the attempt, and ends the names of the tables that it makes.
	Suffix string
	Built  plan.Layers
}

// Prepare does all that comes before the warehouse's commit, and returns that commit's inserts. It may be repeated.
// Bronze and Silver are kept as they are. A mart's rows replace those of its last table, so that BigQuery's other
// readers keep one name, unless its columns have changed.
func (k Keeper) Prepare(ctx context.Context, c Commit) (inserts []warehouse.Insert, err error) {
	current, err := AsOf(ctx, k.Catalog.Queries, k.Store, k.Tenant, 0)
	if err != nil {
		return nil, err
	}
	lasting := slices.Clone(c.Built)
	for i, built := range c.Built {
		lasting[i].Stored = lastingTable(built, c.Suffix, current[built.Name].Stored)
	}
	// First, so that whatever is made below can be found and discarded.
	err = k.Catalog.Update(ctx, func(q catalog.Queries) error {
		for _, table := range lasting {
			if err := q.AddGeneration(ctx, catalog.Generation{TenantID: k.Tenant, CommitID: c.ID, Pipeline: c.Pipeline, LayerTable: table}); err != nil {
				return err
			}
		}
		return nil
	})
	for i, built := range c.Built {
		switch stored := lasting[i].Stored; {
		case err != nil, built.Gone:
		case built.Layer == medallion.Gold:
			inserts, err = append(inserts, k.insert(built, stored, c.MaxBytesBilled)), k.Store.Ensure(ctx, k.Tenant, stored)
		default:
			err = k.Store.Keep(ctx, k.Tenant, built.Stored, stored)
		}
	}
	return inserts, err
}

func lastingTable(built plan.LayerTable, suffix string, last warehouse.Table) warehouse.Table {
	if built.Gone {
		return warehouse.Table{}
	}
	table := warehouse.Table{Name: last.Name, Columns: slices.Clone(built.Fields), Layout: built.Stored.Layout}
	if built.Layer == medallion.Gold {
		added := append(warehouse.Stamps(), schema.Field{Name: warehouse.ColumnRetired, Type: schema.Of(schema.Int64)})
		for i, column := range table.Columns {
			table.Columns[i].Name = storedInMart(column.Name)
		}
		table.Layout.PartitionBy, table.Layout.ClusterBy = storedInMart(table.Layout.PartitionBy), nil
		for _, name := range built.Stored.Layout.ClusterBy {
			table.Layout.ClusterBy = append(table.Layout.ClusterBy, storedInMart(name))
		}
		if table.Columns = append(table.Columns, added...); reflect.DeepEqual(table, last) {
			return table
		}
	}
	table.Name = built.Name + "_" + suffix
	return table
}

// storedInMart keeps a mart's column apart from the metadata, whose names a store takes for its own.
func storedInMart(column string) string {
	if schema.Index(warehouse.Metadata(), column) >= 0 {
		return "_" + column
	}
	return column
}

func (k Keeper) insert(built plan.LayerTable, into warehouse.Table, maxBytesBilled int64) warehouse.Insert {
	selects := make([]string, len(built.Fields))
	for i := range selects {
		selects[i] = sqltext.Identifier(built.Stored.Columns[i].Name) + " AS " + sqltext.Identifier(into.Columns[i].Name)
	}
	return warehouse.Insert{Table: into, Clear: true, Query: warehouse.Query{
		Tenant: k.Tenant, SQL: "SELECT " + strings.Join(selects, ", ") + " FROM mart",
		Scope: warehouse.Relations{"mart": {Table: built.Stored}}, MaxBytesBilled: maxBytesBilled,
	}}
}

// CheckFree refuses names that a working table has, or another pipeline.
func CheckFree(ctx context.Context, c *catalog.Catalog, w warehouse.Warehouse, tenant, pipeline string, names []string) error {
	objects, err := w.Objects(ctx, tenant)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if object.Function == nil && slices.Contains(names, strings.ToLower(object.Name)) {
			return fault.Precondition("%s is the name of a working %s: drop or rename that, or use another name", object.Name, strings.ToLower(object.Kind))
		}
	}
	pipelines, err := c.Pipelines(ctx, tenant)
	if err != nil {
		return err
	}
	current, err := AsOf(ctx, c.Queries, w, tenant, 0)
	for _, other := range pipelines {
		for _, name := range names {
			if other.Name != pipeline && (writes(other, name) || current[name].Pipeline == other.Name) {
				return fault.Precondition("table %s belongs to pipeline %s: use another name, or delete that pipeline or table", name, other.Name)
			}
		}
	}
	return err
}
