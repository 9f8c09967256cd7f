package bigquery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"

	bq "cloud.google.com/go/bigquery"
	"cloud.google.com/go/civil"
	"google.golang.org/api/iterator"

	"github.com/eclusa-data/eclusa/internal/warehouse/script"
)

// A span is the part of a result to read. It ends with the row that takes it past its bytes.
type span struct {
	start       int64
	rows, bytes int
}

type rowsRead struct {
	rows  [][]any
	total int64
}

// readRows returns all of a finished job's rows, with values as package schema describes them.
func readRows(ctx context.Context, done *bq.Job) ([][]any, error) {
	read, err := readSpan(ctx, done, span{rows: math.MaxInt, bytes: math.MaxInt})
	return read.rows, err
}

func readSpan(ctx context.Context, done *bq.Job, wanted span) (rowsRead, error) {
	return call(ctx, func(ctx context.Context) (rowsRead, error) {
		rows, err := done.Read(ctx)
		if err != nil {
			return rowsRead{}, err
		}
		rows.StartIndex, rows.PageInfo().MaxSize = uint64(wanted.start), min(wanted.rows, script.MaxPageRows)
		read := rowsRead{rows: [][]any{}}
		for size := 0; len(read.rows) < wanted.rows && size < wanted.bytes; {
			var values []bq.Value
			if err := rows.Next(&values); errors.Is(err, iterator.Done) {
				break
			} else if err != nil {
				return rowsRead{}, err
			}
			row := fromClient(values).([]any)
			read.rows, size = append(read.rows, row), size+script.SizeOf(row)
		}
		read.total = int64(rows.TotalRows)
		return read, nil
	})
}

// fromClient gives the types that package schema lacks as their text.
func fromClient(value bq.Value) any {
	switch v := value.(type) {
	case []bq.Value:
		parts := make([]any, len(v))
		for i, part := range v {
			parts[i] = fromClient(part)
		}
		return parts
	case *big.Rat:
		return strings.TrimSuffix(strings.TrimRight(v.FloatString(bq.BigNumericScaleDigits), "0"), ".")
	case time.Time:
		return v.UTC()
	case civil.Date:
		return v.In(time.UTC)
	case civil.DateTime:
		return v.In(time.UTC)
	case civil.Time:
		return time.Date(1, 1, 1, v.Hour, v.Minute, v.Second, v.Nanosecond, time.UTC)
	case *bq.IntervalValue:
		return v.String()
	case *bq.RangeValue:
		return fmt.Sprintf("[%v, %v)", cmp.Or[any](v.Start, "UNBOUNDED"), cmp.Or[any](v.End, "UNBOUNDED"))
	}
	return value
}

func (w *Warehouse) rowsOf(ctx context.Context, j job) ([][]any, error) {
	done, err := w.run(ctx, j)
	if err != nil {
		return nil, err
	}
	return readRows(ctx, done)
}

// count runs queries of one INT64 each, as one job.
func (w *Warehouse) count(ctx context.Context, tenant string, queries ...string) ([]int64, error) {
	rows, err := w.rowsOf(ctx, job{Tenant: tenant, SQL: "SELECT (" + strings.Join(queries, "), (") + ")", Batch: true, bookkeeping: true})
	if err != nil {
		return nil, err
	}
	counts := make([]int64, len(queries))
	for i := range counts {
		counts[i] = rows[0][i].(int64)
	}
	return counts, nil
}
