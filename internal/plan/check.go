package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// versionKey identifies one version of one record.
const versionKey = "mdmTenantId, mdmId, mdmStagingCounter"

// Checker inspects a script's output before it may be committed.
type Checker struct {
	Engine  warehouse.Engine
	Tenant  string
	Mapping Mapping
	Scratch warehouse.Table
	Target  warehouse.Table
	// Clear is set if the rows will replace the target's.
	Clear bool
	// Replaces are the target's rows that will be gone by then.
	Replaces *warehouse.Written
}

// Check refuses rows without an id or a counter, and different rows for one
// version of a record. Rows that repeat each other exactly are written once.
func (c Checker) Check(ctx context.Context) (Result, error) {
	result := Result{Scratch: c.Scratch, Target: c.Target, Clear: c.Clear, Replaces: c.Replaces, Customers: c.Mapping.customers, SQL: c.Mapping.rows()}
	// No row is outdated unless the target has a counter above the lowest new one, which is seldom so.
	highest := "0"
	if !c.Clear && c.Mapping.counted {
		highest = "(SELECT IFNULL(MAX(mdmStagingCounter), 0) FROM " + storedName + ")"
	}
	row, err := c.first(ctx, fmt.Sprintf(`
		SELECT IFNULL(SUM(copies), 0), COUNT(*), COUNTIF(deleted), COUNTIF(rejected),
			IFNULL(SUM(IF(mdmId IS NULL, copies, 0)), 0), IFNULL(SUM(IF(mdmStagingCounter IS NULL, copies, 0)), 0), MIN(mdmStagingCounter),
			%[4]s
		FROM (
			SELECT %[1]s, COUNT(*) AS copies, LOGICAL_OR(mdmDeleted) AS deleted, LOGICAL_OR(%[2]s) AS rejected
			FROM (%[3]s) GROUP BY %[1]s)`, versionKey, c.Mapping.rejected(), result.SQL, highest))
	if err != nil {
		return result, err
	}
	count := func(i int) int64 { return row[i].(int64) }
	result.Rows = RowCounts{Returned: count(0), Written: count(1), Repeated: count(0) - count(1), Deleted: count(2), Rejected: count(3)}
	switch {
	case count(4) > 0:
		return result, fault.Precondition("__mdmId is NULL in %d of %d rows: give every row an id, or filter those rows out", count(4), count(0))
	case count(5) > 0:
		return result, fault.Precondition("__mdmCounterForEntity is NULL in %d of %d rows: it decides which version of a record is the latest", count(5), count(0))
	}
	if result.Rows.Repeated > 0 {
		if err := c.checkRepeats(ctx); err != nil {
			return result, err
		}
		result.SQL = fmt.Sprintf("SELECT * FROM (%s) QUALIFY ROW_NUMBER() OVER (PARTITION BY %s) = 1", result.SQL, versionKey)
	}
	switch {
	case c.Clear:
	case !c.Mapping.counted:
		result.SQL = withCurrentCounters(result.SQL)
	case result.Rows.Written > 0 && count(7) > count(6):
		result.Rows.Outdated, err = c.countOutdated(ctx, count(6))
	}
	return result, err
}

// withCurrentCounters gives rows that have no counter their record's highest.
// They then win by being written later, and still lose to any newer source row.
func withCurrentCounters(rows string) string {
	return fmt.Sprintf(`
		SELECT fresh.* REPLACE (IFNULL(highest, 0) AS mdmStagingCounter)
		FROM (%s) AS fresh
		LEFT JOIN (SELECT mdmTenantId, mdmId, MAX(mdmStagingCounter) AS highest FROM %s GROUP BY 1, 2) USING (mdmTenantId, mdmId)`, rows, targetName)
}

// countOutdated looks only above the lowest new counter, so an increment reads almost nothing.
func (c Checker) countOutdated(ctx context.Context, lowest int64) (int64, error) {
	row, err := c.first(ctx, fmt.Sprintf(`
		SELECT COUNT(*) FROM (
			SELECT 1 FROM (%s) AS fresh
			JOIN (SELECT mdmTenantId, mdmId, MAX(mdmStagingCounter) AS highest FROM %s WHERE mdmStagingCounter > %d GROUP BY 1, 2) USING (mdmTenantId, mdmId)
			GROUP BY mdmTenantId, mdmId HAVING MAX(highest) > MAX(mdmStagingCounter))`, c.Mapping.rows(), targetName, lowest))
	if err != nil {
		return 0, err
	}
	return row[0].(int64), nil
}

// checkRepeats compares values as JSON, in which NULL and NaN equal themselves.
func (c Checker) checkRepeats(ctx context.Context) error {
	differs := make([]string, len(c.Mapping.content))
	for i, column := range c.Mapping.content {
		differs[i] = fmt.Sprintf("MIN(TO_JSON_STRING(%[1]s)) != MAX(TO_JSON_STRING(%[1]s))", sqltext.Identifier(column))
	}
	row, err := c.first(ctx, fmt.Sprintf(`
		SELECT mdmId, mdmStagingCounter, differs FROM (
			SELECT %[1]s, [%[2]s] AS differs
			FROM (SELECT * FROM (%[3]s) QUALIFY COUNT(*) OVER (PARTITION BY %[1]s) > 1)
			GROUP BY %[1]s)
		WHERE TRUE IN UNNEST(differs) ORDER BY %[1]s LIMIT 1`, versionKey, strings.Join(differs, ", "), c.Mapping.rows()))
	if err != nil || row == nil {
		return err
	}
	column := c.Mapping.content[slices.Index(row[2].([]any), any(true))]
	return fault.Precondition("record %.200q has two different rows for counter %d, which disagree on %s: "+
		"return one row for each __mdmId, or look for a join that multiplies rows", row[0], row[1], column)
}

func (c Checker) first(ctx context.Context, sql string) ([]any, error) {
	return Result{Scratch: c.Scratch, Target: c.Target, Replaces: c.Replaces}.first(ctx, c.Engine, c.Tenant, "%s", sql)
}
