package unified

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/staging"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// pageRows is how many rows a copy holds in memory.
const pageRows = 5000

// A tableCopy moves the rows of a pair whose counters are in (Copied, Copying].
type tableCopy struct {
	pair
	catalog.Share
}

func (c *tableCopy) hasNewRows(ctx context.Context, store warehouse.Store, instant int64) (bool, error) {
	name := staging.Stored(c.source).Name
	if err := store.Await(ctx, c.customer, name, instant); err != nil {
		return false, err
	}
	last, err := store.LastChange(ctx, c.customer, name, instant)
	return last > c.Copied, err
}

// carried lists the columns that arrive as they are.
func (c *tableCopy) carried() []schema.Field {
	own := append(warehouse.Stamps(), schema.Field{Name: warehouse.ColumnID}, schema.Field{Name: warehouse.ColumnDeleted}, schema.Field{Name: warehouse.ColumnTenantID})
	metadata := slices.DeleteFunc(staging.Metadata(), func(f schema.Field) bool { return schema.Index(own, f.Name) >= 0 })
	return append(field.Columns(c.source.Definition.Fields), metadata...)
}

// append lands the rows whole and once.
func (c *tableCopy) append(ctx context.Context, w warehouse.Warehouse) (warehouse.Receipt, error) {
	target, from := staging.Stored(c.target), c.carried()
	to, err := counterparts(from, target.Columns)
	if err == nil {
		err = w.Ensure(ctx, c.customer, staging.Stored(c.source))
	}
	if err != nil {
		return warehouse.Receipt{}, err
	}
	return w.Append(ctx, warehouse.Append{
		Tenant: c.unified, Table: target, ID: fmt.Sprintf("share/%s/%s/%d", c.SourceID, c.TargetID, c.Copied), Verbatim: true,
		Constants: []warehouse.Constant{{Column: warehouse.ColumnTenantID, Value: c.customer}},
		Fields:    to, Batches: c.records(ctx, w, from, to),
	})
}

// query leaves out the rows that the customer has from customers of its own, who did not consent.
func (c *tableCopy) query(columns []schema.Field) warehouse.Query {
	names := []string{warehouse.ColumnID, warehouse.ColumnDeleted, warehouse.ColumnCounter}
	for _, column := range columns {
		names = append(names, "stg_shared."+sqltext.Identifier(column.Name))
	}
	return warehouse.Query{
		Tenant: c.customer, Batch: true, Scope: warehouse.Relations{"stg_shared": {Table: staging.Stored(c.source)}},
		SQL: fmt.Sprintf("SELECT %s FROM stg_shared WHERE %s AND %s > %d AND %[3]s <= %[5]d ORDER BY %[3]s",
			strings.Join(names, ", "), warehouse.OfTenants([]string{c.customer}), warehouse.ColumnCounter, c.Copied, c.Copying),
	}
}

// records steps once for each of the customer's counters, so that the new ones order the rows as the old did.
func (c *tableCopy) records(ctx context.Context, engine warehouse.Engine, from, to []schema.Field) iter.Seq2[[]warehouse.Record, error] {
	return func(yield func([]warehouse.Record, error) bool) {
		step, counter := int64(-1), int64(0)
		for rows, err := range warehouse.Pages(ctx, engine, c.query(from), pageRows) {
			records := make([]warehouse.Record, len(rows))
			for i, row := range rows {
				if row[2] != counter {
					step, counter = step+1, row[2].(int64)
				}
				records[i] = warehouse.Record{ID: row[0].(string), Deleted: row[1] == true, Step: step, Values: reshapeAll(row[3:], from, to)}
			}
			if !yield(records, err) {
				return
			}
		}
	}
}

func reshapeAll(values []any, from, to []schema.Field) []any {
	reshaped := make([]any, len(values))
	for i, value := range values {
		reshaped[i] = reshape(value, from[i].Type, to[i].Type)
	}
	return reshaped
}
