package refine

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/sqltext"
)

// check verifies a built node's keys and table checks.
func (j *Job) check(ctx context.Context, node medallion.Node) (err error) {
	table := j.Built.Find(node.Name)
	problem := sizeProblem(node.Checks, table)
	for _, columns := range node.Unique {
		if problem != "" {
			break
		}
		if problem, err = j.repeats(ctx, table, columns); err != nil {
			return err
		}
	}
	if problem == "" {
		return nil
	}
	reasons, err := j.commonestRejections(ctx, table)
	if err != nil {
		return err
	}
	return fault.Precondition("%s fails a check: %s.%s The last good tables stay", node.Name, problem, reasons)
}

func sizeProblem(checks medallion.Checks, table plan.LayerTable) string {
	rejected := table.Rejections.Total()
	share, limited := new(big.Rat).SetString(checks.MaxRejectedShare)
	switch {
	case checks.MinRows != nil && table.Rows < *checks.MinRows:
		return fmt.Sprintf("it has %s, and minRows is %d", english.Plural(int(table.Rows), "row", ""), *checks.MinRows)
	case checks.MaxRows != nil && table.Rows > *checks.MaxRows:
		return fmt.Sprintf("it has %s, and maxRows is %d", english.Plural(int(table.Rows), "row", ""), *checks.MaxRows)
	case limited && rejected > 0 && big.NewRat(rejected, table.Rows+rejected).Cmp(share) > 0:
		return fmt.Sprintf("it rejects %d of %s, and maxRejectedShare is %s", rejected, english.Plural(int(table.Rows+rejected), "row", ""), checks.MaxRejectedShare)
	}
	return ""
}

// repeats describes the values of some columns that are in more than one row, if there are any.
func (j *Job) repeats(ctx context.Context, table plan.LayerTable, columns []string) (string, error) {
	if len(columns) == 0 {
		if table.Rows > 1 {
			return fmt.Sprintf("its grain is one row, and it has %d", table.Rows), nil
		}
		return "", nil
	}
	found, err := j.asker(j.Built.Scope())(ctx, fmt.Sprintf(
		"SELECT COUNT(*), MIN(TO_JSON_STRING(STRUCT(%[1]s))) FROM (SELECT %[1]s FROM %s GROUP BY %[1]s HAVING COUNT(*) > 1)",
		sqltext.Identifiers(columns), sqltext.Identifier(table.Name)))
	if err != nil || found[0][0] == int64(0) {
		return "", err
	}
	problem := fmt.Sprintf("(%s) must be unique, and %d of its values are in several rows", strings.Join(columns, ", "), found[0][0])
	if !slices.ContainsFunc(columns, table.IsPersonal) {
		problem += fmt.Sprintf(", such as %.200s", found[0][1])
	}
	return problem, nil
}

// commonestRejections is for a run that fails, since its table of rejects is dropped with it.
func (j *Job) commonestRejections(ctx context.Context, table plan.LayerTable) (string, error) {
	if table.Rejections.Total() == 0 {
		return "", nil
	}
	found, err := j.asker(j.Built.Scope())(ctx, fmt.Sprintf(`
		SELECT FORMAT('%%d by rule %%s%%s, from row %%d', COUNT(*), _rule, IFNULL(' on ' || _column, ''), MIN(_row))
		FROM %s GROUP BY _rule, _column ORDER BY COUNT(*) DESC, _rule, _column LIMIT 5`, sqltext.Identifier(medallion.Rejected.Table(table.Declared))))
	var reasons []string
	for _, row := range found {
		reasons = append(reasons, fmt.Sprint(row[0]))
	}
	return " Rejected: " + strings.Join(reasons, "; ") + ".", err
}
