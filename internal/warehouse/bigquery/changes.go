package bigquery

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// remembered is how far before a table's last write the catalog has all the others.
const remembered = int64(24 * time.Hour / time.Microsecond)

func recordChange(ctx context.Context, q catalog.Queries, tenant, table string, change catalog.LedgerChange) error {
	return q.AddLedgerChange(ctx, tenant, table, change, change.Counter-remembered)
}

// LastChange implements warehouse.Store. It costs a query only for an instant more than a day before the table's last write.
func (w *Warehouse) LastChange(ctx context.Context, tenant, table string, instant int64) (int64, error) {
	// In this order, so that a write which forgets changes meanwhile is noticed.
	found, err := w.config.Catalog.LastLedgerChange(ctx, tenant, table, instant)
	if err != nil && !fault.IsNotFound(err) {
		return 0, err
	}
	last := min(found.Highest, max(instant, 0))
	newest, err := w.config.Catalog.LastLedgerChange(ctx, tenant, table, math.MaxInt64)
	if err != nil && !fault.IsNotFound(err) {
		return 0, err
	}
	if fault.IsNotFound(err) || instant >= newest.Counter-remembered {
		return last, nil
	}
	stored, err := w.count(ctx, tenant, fmt.Sprintf("SELECT IFNULL(MAX(%s), 0) FROM %s WHERE %s",
		sqltext.Identifier(warehouse.ColumnCounter), path(w.managed(tenant, table)), countersBetween("", last, instant)))
	if err != nil {
		return 0, err
	}
	return max(last, stored[0]), nil
}

// countersBetween bounds the partitioning column too, with constants, so that only those days are read.
func countersBetween(qualifier string, lowest, highest int64) string {
	return fmt.Sprintf("%[1]s%[2]s BETWEEN %[3]d AND %[4]d AND %[1]s%[5]s BETWEEN %[6]s AND %[7]s", qualifier,
		sqltext.Identifier(warehouse.ColumnCounter), lowest, highest, sqltext.Identifier(warehouse.ColumnIngested), datetimeOf(lowest), datetimeOf(highest))
}

var latestInstant = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC).UnixMicro()

func datetimeOf(instant int64) string {
	return "DATETIME '" + time.UnixMicro(min(max(instant, 0), latestInstant)).UTC().Format(datetimeLayout) + "'"
}

// rowsWritten is a query that counts a write's rows.
func (w *Warehouse) rowsWritten(tenant, table string, counter, highest int64) string {
	return fmt.Sprintf("SELECT COUNT(*) FROM %s WHERE %s", path(w.managed(tenant, table)), countersBetween("", counter, highest))
}
