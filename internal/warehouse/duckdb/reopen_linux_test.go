package duckdb

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/disk"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/test/smalldisk"
)

// The room runs out in a write to the log, in a write of whole row groups, or in the checkpoint after a commit.
func TestAWriteOnAFullDiskLandsOnlyIfItSaysSo(t *testing.T) {
	smalldisk.Run(t, 512<<20, func(d smalldisk.Disk) {
		w, random := openFolder(t, d.Dir), rand.New(rand.NewPCG(5, 6))
		fields := []schema.Field{{Name: "a", Type: schema.Of(schema.String)}}
		var stored, reopened int
		write := func(rows, width int) error {
			records, noise := make([]warehouse.Record, rows), make([]byte, width)
			for i := range records {
				for j := range noise {
					noise[j] = byte('0' + random.IntN(64))
				}
				records[i] = warehouse.Record{ID: strconv.Itoa(i), Values: []any{string(noise)}}
			}
			_, err := w.Append(t.Context(), warehouse.Append{
				Tenant: "t", Table: warehouse.Table{Name: "stg_t", Columns: append(warehouse.Metadata(), fields...)}, Fields: fields,
				Batches: func(yield func([]warehouse.Record, error) bool) { yield(records, nil) },
			})
			if err == nil {
				stored += rows
			}
			return err
		}
		const count = `SELECT count(*) FROM stg_t`
		require.NoError(t, write(1, 1))
		// A result with pages left must not keep the file from being opened again.
		page, err := w.Query(t.Context(), warehouse.Query{Tenant: "t", SQL: "SELECT x FROM UNNEST([1, 2]) x"}, 1)
		require.NoError(t, err)
		require.NotEmpty(t, page.NextToken)
		for _, round := range []struct{ spare, rows, width int }{
			{68 << 20, 10, 5000}, // only so small a commit is logged before its checkpoint
			{0, 500, 100}, {100 << 10, 500, 100}, {3 << 20, 500, 1000}, {1 << 20, 130_000, 10},
			{70 << 20, 9000, 2000}, {0, 3, 10},
		} {
			before := w.slots["t"].db
			d.Fill(int64(round.spare))
			for failures := 0; failures < 2; {
				if err := write(round.rows, round.width); err != nil {
					require.True(t, disk.IsFull(err), err)
					failures++
				}
			}
			require.Equal(t, fmt.Sprint(stored), answerOf(t, w, "t", count), "while full: %v", round)
			d.Free()
			require.NoError(t, write(2, 10))
			require.Equal(t, fmt.Sprint(stored), answerOf(t, w, "t", count), "afterwards: %v", round)
			if w.slots["t"].db != before {
				reopened++
			}

			crashed := t.TempDir()
			require.NoError(t, os.CopyFS(crashed, os.DirFS(d.Dir)))
			copied := openFolder(t, crashed)
			require.Equal(t, fmt.Sprint(stored), answerOf(t, copied, "t", count), "after a crash: %v", round)
			require.NoError(t, errors.Join(copied.Close(), os.RemoveAll(crashed)))
		}
		require.Positive(t, reopened, "no checkpoint failed")
	})
}
