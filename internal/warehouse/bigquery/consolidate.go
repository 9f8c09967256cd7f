package bigquery

import (
	"context"
	"fmt"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Consolidate implements warehouse.Store. It uses plain DELETEs: a transaction cannot
// touch rows that were streamed lately, and a copy would lose those that arrive meanwhile.
func (w *Warehouse) Consolidate(ctx context.Context, request warehouse.Consolidation) (report warehouse.Consolidated, err error) {
	tenant, name := request.Tenant, request.Table.Name
	if err := w.Await(ctx, tenant, name, request.Horizon); err != nil {
		return report, err
	}
	// Deleting does not conflict with appending, so intake's lock is left alone. It does with a commit's UPDATE.
	clearable := schema.Index(request.Table.Columns, warehouse.ColumnRetired) >= 0
	var unlock func()
	if clearable {
		ctx, unlock, err = w.hold(ctx, tenant, name)
	} else {
		ctx, unlock, err = w.lock(ctx, consolidating, tenant, name)
	}
	if err != nil {
		return report, err
	}
	defer unlock()

	known, err := w.config.Catalog.LedgerTable(ctx, tenant, name)
	if fault.IsNotFound(err) || known.Dropped {
		return warehouse.Consolidated{Skipped: true}, nil
	}
	if err != nil {
		return report, err
	}
	last, err := w.LastChange(ctx, tenant, name, request.Horizon)
	if err != nil {
		return report, err
	}
	table := w.managed(tenant, name)
	if report.RowsBefore, report.BytesBefore, err = sizeOf(ctx, table); err != nil || last <= known.Consolidated {
		report.Skipped, report.RowsAfter, report.BytesAfter = true, report.RowsBefore, report.BytesBefore
		return report, err
	}

	// The jobs are named, so that a repeat reports the figures of the first.
	step := fmt.Sprintf("consolidate/%s/%d/", name, last)
	before, err := w.rowsOf(ctx, job{Tenant: tenant, Name: step + "count", SQL: "SELECT COUNT(*) FROM " + path(table), Batch: true})
	if err != nil {
		return report, fmt.Errorf("consolidate %s: %w", name, err)
	}
	report.RowsBefore = before[0][0].(int64)
	report.RowsAfter = report.RowsBefore
	deletions := []string{superseding(path(table), request, clearable)}
	if clearable {
		deletions = append(deletions, purging(path(table), request.Horizon))
	}
	for i, deletion := range deletions {
		done, err := w.run(ctx, job{Tenant: tenant, Name: fmt.Sprint(step, i), SQL: deletion, Batch: true})
		if err != nil {
			return report, fmt.Errorf("consolidate %s: %w", name, err)
		}
		report.RowsAfter -= statisticsOf(done).NumDMLAffectedRows
	}
	if _, report.BytesAfter, err = sizeOf(ctx, table); err != nil {
		return report, err
	}
	return report, w.config.Catalog.Update(ctx, func(q catalog.Queries) error { return q.SetConsolidated(ctx, tenant, name, last) })
}

// superseding deletes the versions up to the horizon that another one outranks.
func superseding(table string, request warehouse.Consolidation, clearable bool) string {
	tenant, id, counter := sqltext.Identifier(warehouse.ColumnTenantID), sqltext.Identifier(warehouse.ColumnID), sqltext.Identifier(warehouse.ColumnCounter)
	columns, order, outranked := counter, counter+" DESC", fmt.Sprintf("_eclusaOld.%[1]s < _eclusaLatest.%[1]s", counter)
	if request.Rank != "" {
		rank := sqltext.Identifier(request.Rank)
		columns, order = rank+", "+columns, rank+" DESC, "+order
		outranked = fmt.Sprintf("(_eclusaOld.%[1]s < _eclusaLatest.%[1]s OR _eclusaOld.%[1]s = _eclusaLatest.%[1]s AND %[2]s)", rank, outranked)
	}
	record := tenant + ", " + id
	if spare := request.Spare; spare != nil {
		// A spared version gives way only to another.
		spared := func(qualifier string) string {
			return fmt.Sprintf("IFNULL(STARTS_WITH(%s%s, %s), FALSE)", qualifier, sqltext.Identifier(spare.Column), sqltext.String(spare.Prefix))
		}
		record, columns = record+", "+spared(""), columns+", "+spared("")+" AS _eclusaSpared"
		outranked += " AND (_eclusaLatest._eclusaSpared OR NOT " + spared("_eclusaOld.") + ")"
	}
	eligible := func(qualifier string) string {
		if clearable {
			return countersBetween(qualifier, 0, request.Horizon) + " AND " + qualifier + sqltext.Identifier(warehouse.ColumnRetired) + " IS NULL"
		}
		return countersBetween(qualifier, 0, request.Horizon)
	}
	return fmt.Sprintf(`DELETE FROM %[1]s AS _eclusaOld WHERE %[2]s AND EXISTS (SELECT 1 FROM (
  SELECT %[3]s, %[4]s, %[5]s FROM %[1]s WHERE %[6]s QUALIFY ROW_NUMBER() OVER (PARTITION BY %[9]s ORDER BY %[7]s) = 1
) AS _eclusaLatest WHERE _eclusaOld.%[3]s = _eclusaLatest.%[3]s AND _eclusaOld.%[4]s = _eclusaLatest.%[4]s AND %[8]s)`,
		table, eligible("_eclusaOld."), tenant, id, columns, eligible(""), order, outranked, record)
}

func purging(table string, instant int64) string {
	return fmt.Sprintf("DELETE FROM %s WHERE %s <= %d AND %s", table, sqltext.Identifier(warehouse.ColumnRetired), instant, countersBetween("", 0, instant))
}

// Purge implements warehouse.Store.
func (w *Warehouse) Purge(ctx context.Context, tenant, table string, instant int64) error {
	ctx, unlock, err := w.hold(ctx, tenant, table)
	if err != nil {
		return err
	}
	defer unlock()
	if known, err := w.config.Catalog.LedgerTable(ctx, tenant, table); fault.IsNotFound(err) || known.Dropped {
		return nil
	} else if err != nil {
		return err
	}
	// The job has no name: a task's end cancels its jobs before it purges, each time that it is tried.
	_, err = w.run(ctx, job{Tenant: tenant, SQL: purging(path(w.managed(tenant, table)), instant), Batch: true, bookkeeping: true})
	return err
}
