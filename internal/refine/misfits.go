package refine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/typing"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// fewestMisfits is how many an append must bring before they are more than some bad rows.
const fewestMisfits = 10

// checkTypes finds the declared columns whose new values are mostly not of their type. Rejecting each such row would
// quietly empty Gold, so the run fails, unless nothing needs the column and the whole of it can be left out.
func (j *Job) checkTypes(ctx context.Context, table medallion.Table, needed []string, readings map[string]medallion.Reading) error {
	from, columns, err := typedColumns(table, readings)
	if err != nil {
		return err
	}
	stored := j.Built.Find(medallion.Bronze.Table(table.Name))
	fresh := fmt.Sprintf("%s = TIMESTAMP_MICROS(%d)", medallion.ColumnIngestAt, j.Task.Instant)
	var counts [][2]int64
	// The sample picks the suspects, and the whole read decides.
	for _, condition := range []string{fresh + " AND " + sample, fresh} {
		scope := j.Built.Scope()
		scope[stored.Name] = stored.Whole(0).Through("SELECT * FROM " + warehouse.ViewSource + " WHERE " + condition)
		if columns, counts, err = mostlyMisfit(ctx, j.asker(scope), from, columns, readings); err != nil {
			return err
		}
	}
	for i, column := range columns {
		misfits, values := counts[i][0], counts[i][1]
		first := stored.Extraction.First
		if first && misfits < values || !first && table.Mode == medallion.Append && misfits < fewestMisfits {
			continue
		}
		problem := fmt.Sprintf("column %s is declared %s, but %d of its %d new values are not", column.Name, column.Type, misfits, values)
		if first || table.Mode == medallion.Append || slices.Contains(needed, column.Name) {
			return fault.Precondition("schema drift: %s. Mend the source, or change the column's type or format. The last good tables stay", problem)
		}
		readings[column.Name] = medallion.Reading{Absent: true}
		j.log(catalog.Warn, "Schema drift in %s: %s. Nothing needs it, so it is NULL in Silver", table.Name, problem)
	}
	return nil
}

// mostlyMisfit returns the columns in which over half the values do not fit, each with that count and the count of all.
func mostlyMisfit(ctx context.Context, ask typing.Ask, from string, columns []typing.Column, readings map[string]medallion.Reading) (found []typing.Column, counts [][2]int64, err error) {
	if len(columns) == 0 {
		return nil, nil, nil
	}
	var texts, tallies []string
	for i, column := range columns {
		text, isNumber := fmt.Sprint("t", i), fmt.Sprint("n", i)
		texts = append(texts, column.Text+" AS "+text, cmp.Or(column.IsNumber, "FALSE")+" AS "+isNumber)
		tallies = append(tallies, fmt.Sprintf("COUNT(%s), COUNT(%s)", text, typing.Read(column.Type, readings[column.Name].Format, text, isNumber)))
	}
	answer, err := ask(ctx, fmt.Sprintf("SELECT %s FROM (SELECT %s FROM %s)", strings.Join(tallies, ", "), strings.Join(texts, ", "), from))
	if err != nil {
		return nil, nil, err
	}
	for i, column := range columns {
		if values, fitting := answer[0][2*i].(int64), answer[0][2*i+1].(int64); 2*fitting < values {
			found, counts = append(found, column), append(counts, [2]int64{values - fitting, values})
		}
	}
	return found, counts, nil
}
