package bigquery

import (
	"context"
	"fmt"
	"strings"

	bq "cloud.google.com/go/bigquery"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Keep implements warehouse.Store. It takes a query, since a copy job can neither rename columns nor
// change a layout. The scratch table goes last, so that a repeat finds either it or the finished table.
func (w *Warehouse) Keep(ctx context.Context, tenant string, scratch, as warehouse.Table) error {
	if err := warehouse.CheckKeep(scratch, as); err != nil {
		return err
	}
	_, err := w.config.Catalog.LedgerTable(ctx, tenant, as.Name)
	if err != nil && !fault.IsNotFound(err) {
		return err
	}
	if versioned := err == nil; versioned || !isScratch(scratch.Name) || strings.HasPrefix(as.Name, warehouse.ScratchPrefix) {
		return fmt.Errorf("keep %s as %s: only a scratch table is kept, and under a name of its own", scratch.Name, as.Name)
	}
	source := w.working(tenant, scratch.Name)
	found, err := exists(ctx, source)
	if err != nil {
		return err
	}
	if !found {
		if found, err = exists(ctx, w.managed(tenant, as.Name)); err == nil && !found {
			return fault.NotFound("the table to be kept was deleted meanwhile")
		}
		return err
	}
	if w.config.TenantAccount != NoTenantAccount {
		read := sealing{w: w, scratch: map[tenantTable]bool{{tenant, scratch.Name}: true}}
		if err := read.seal(ctx, tenant); err != nil {
			return err
		}
		source = w.managed(tenant, scratch.Name)
	}
	if err := w.selectAs(ctx, tenant, source, scratch, as); err != nil {
		return err
	}
	return w.Drop(ctx, tenant, scratch.Name)
}

func (w *Warehouse) selectAs(ctx context.Context, tenant string, source *bq.Table, scratch, as warehouse.Table) error {
	list := make([]string, len(as.Columns))
	for i, column := range as.Columns {
		list[i] = "_kept." + sqltext.Identifier(scratch.Columns[i].Name) + " AS " + sqltext.Identifier(column.Name)
	}
	j := job{
		Tenant: tenant, Name: "keep/" + as.Name, supersedes: true, Batch: true, Destination: w.managed(tenant, as.Name),
		SQL: "SELECT " + strings.Join(list, ", ") + " FROM " + path(source) + " AS _kept",
	}
	query, err := w.queryOf(ctx, j)
	if err != nil {
		return err
	}
	arranged := layout(as)
	query.TimePartitioning, query.Clustering = arranged.TimePartitioning, arranged.Clustering
	_, err = w.persist(ctx, j, &query.JobIDConfig, query)
	return jobError(j, query.MaxBytesBilled, err)
}
