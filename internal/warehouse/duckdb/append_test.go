package duckdb

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

func randomValue(random *rand.Rand, t schema.Type) any {
	if random.IntN(6) == 0 {
		return nil
	}
	parts := []any{}
	switch t.Kind {
	case schema.String:
		return strings.Repeat("x", []int{0, 3, 9, 10, 11, 40, maxLentBytes}[random.IntN(7)]) + []string{"", "ç", "\x00"}[random.IntN(3)]
	case schema.Numeric:
		return fmt.Sprintf("%d%010d.%d1", random.Int64()-random.Int64(), random.IntN(1e9), random.IntN(1e8))
	case schema.Array:
		for range random.IntN(5) {
			if element := randomValue(random, *t.Elem); element != nil {
				parts = append(parts, element)
			}
		}
	default:
		for _, field := range t.Fields {
			parts = append(parts, randomValue(random, field.Type))
		}
	}
	return parts
}

// appendRows stores records in batches of uneven sizes, and then ends with failure. It returns what the table holds, by id.
func appendRows(t *testing.T, fields []schema.Field, records []warehouse.Record, failure error) [][]any {
	w, err := Open(Config{Dir: t.TempDir()})
	require.NoError(t, err)
	defer w.Close()
	random := rand.New(rand.NewPCG(1, 2))
	_, err = w.Append(t.Context(), warehouse.Append{
		Tenant: "tenant", Table: warehouse.Table{Name: "stg_t", Columns: append(warehouse.Metadata(), fields...)}, Fields: fields, Ingests: true,
		Batches: func(yield func([]warehouse.Record, error) bool) {
			for len(records) > 0 {
				n := min(len(records), 1+random.IntN(1<<random.IntN(13)))
				if !yield(records[:n], nil) {
					return
				}
				records = records[n:]
			}
			yield(nil, failure)
		},
	})
	require.Equal(t, failure, err)
	db, release, err := w.acquire(t.Context(), "tenant")
	require.NoError(t, err)
	defer release()
	var names []string
	for _, field := range fields {
		names = append(names, field.Name)
	}
	rows, err := readRows(t.Context(), db.sql, "SELECT "+strings.Join(names, ", ")+" FROM stg_t ORDER BY mdmId::INT", fields)
	require.NoError(t, err)
	return rows
}

func TestAppendKeepsValuesAcrossChunks(t *testing.T) {
	text, number := schema.Of(schema.String), schema.Of(schema.Numeric)
	line := schema.Type{Kind: schema.Struct, Fields: []schema.Field{{Name: "n", Type: number}, {Name: "tags", Type: schema.ArrayOf(text)}, {Name: "s", Type: text}}}
	fields := []schema.Field{{Name: "a", Type: text}, {Name: "b", Type: number}, {Name: "c", Type: line}, {Name: "d", Type: schema.ArrayOf(line)}}
	random := rand.New(rand.NewPCG(3, 4))
	records := make([]warehouse.Record, 3*chunkRows+5)
	for i := range records {
		records[i] = warehouse.Record{ID: strconv.Itoa(i), Deleted: i%5 == 0, Values: make([]any, len(fields))}
		for j, field := range fields {
			records[i].Values[j] = randomValue(random, field.Type)
		}
	}
	rows := appendRows(t, fields, records, nil)
	require.Len(t, rows, len(records))
	for i, record := range records {
		require.Equal(t, record.Values, rows[i], "row %d", i)
	}
}

func TestAppendOfManyBuffersIsWholeOrNothing(t *testing.T) {
	fields := []schema.Field{{Name: "a", Type: schema.Of(schema.String)}}
	records := make([]warehouse.Record, 5*rowGroupRows+chunkRows+1)
	for i := range records {
		records[i] = warehouse.Record{ID: strconv.Itoa(i), Values: []any{nil}}
		if i%7 > 0 {
			records[i].Values[0] = "a text that is lent: " + records[i].ID
		}
	}
	rows := appendRows(t, fields, records, nil)
	require.Len(t, rows, len(records))
	for i, record := range records {
		if record.Values[0] != rows[i][0] {
			t.Fatalf("row %d is %v", i, rows[i])
		}
	}
	assert.Empty(t, appendRows(t, fields, records[:4*rowGroupRows+1], errors.New("the source broke")))
}
