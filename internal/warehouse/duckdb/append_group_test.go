package duckdb

import (
	"context"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

var (
	groupFields = []schema.Field{{Name: "v", Type: schema.Of(schema.String)}}
	groupTable  = warehouse.Table{Name: "stg_t", Columns: append(warehouse.Metadata(), groupFields...)}
)

// groupRequest is a request with its sender's name in a constant, and then its outcome.
type groupRequest struct {
	sender  string
	records []warehouse.Record
	cancel  func()
	receipt warehouse.Receipt
	err     error
}

func (r *groupRequest) send(ctx context.Context, w *Warehouse, tenant string) {
	r.receipt, r.err = w.Append(ctx, warehouse.Append{
		Tenant: tenant, Table: groupTable, Fields: groupFields, Ingests: true,
		Constants: []warehouse.Constant{{Column: warehouse.ColumnEntityType, Value: r.sender}},
		Batches:   func(yield func([]warehouse.Record, error) bool) { yield(r.records, nil) },
	})
}

// sendTogether queues requests in order behind a held table, calls meanwhile, and lets them go.
func sendTogether(t *testing.T, w *Warehouse, tenant string, requests []*groupRequest, meanwhile func(queued func(int))) {
	db, release, err := w.acquire(t.Context(), tenant)
	require.NoError(t, err)
	defer release()
	unlock, err := db.lock(t.Context(), groupTable.Name)
	require.NoError(t, err)
	queued := func(want int) {
		require.Eventually(t, func() bool {
			db.appends.mu.Lock()
			defer db.appends.mu.Unlock()
			return len(db.appends.waiting) == want
		}, time.Minute, time.Millisecond)
	}
	var sending sync.WaitGroup
	for i, request := range requests {
		ctx, cancel := context.WithCancel(t.Context())
		request.cancel = cancel
		sending.Go(func() { request.send(ctx, w, tenant) })
		queued(i + 1)
	}
	meanwhile(queued)
	unlock()
	sending.Wait()
}

// stored returns the rows in the order of their counters, and of their ids within one.
func stored(t *testing.T, w *Warehouse, tenant string) [][]any {
	db, release, err := w.acquire(t.Context(), tenant)
	require.NoError(t, err)
	defer release()
	text := groupFields[0]
	rows, err := readRows(t.Context(), db.sql, `SELECT mdmEntityType, mdmId, v, mdmDeleted::VARCHAR, (dense_rank() OVER (ORDER BY mdmCounterForEntity))::VARCHAR
		FROM stg_t ORDER BY mdmCounterForEntity, mdmId`, []schema.Field{text, text, text, text, text})
	require.NoError(t, err)
	return rows
}

func TestRequestsThatShareAWriteEndAsIfWrittenInTurn(t *testing.T) {
	w, err := Open(Config{Dir: t.TempDir()})
	require.NoError(t, err)
	defer w.Close()
	random := rand.New(rand.NewPCG(5, 6))
	for range 5 {
		requests := make([]*groupRequest, 12)
		for i := range requests {
			requests[i] = &groupRequest{sender: strconv.Itoa(random.IntN(2))}
			steps := map[string]int64{}
			for range random.IntN(6) {
				record := warehouse.Record{ID: strconv.Itoa(random.IntN(4)), Deleted: random.IntN(3) == 0, Values: []any{nil}}
				if random.IntN(2) == 0 {
					record.Values[0] = strconv.Itoa(random.Int())
				}
				record.Step = steps[record.ID]
				steps[record.ID]++
				requests[i].records = append(requests[i].records, record)
			}
			requests[i].send(t.Context(), w, "alone")
			require.NoError(t, requests[i].err)
		}
		sendTogether(t, w, "together", requests, func(func(int)) {})
		next := requests[0].receipt.Counter
		for _, request := range requests {
			require.NoError(t, request.err)
			require.Equal(t, warehouse.Receipt{Counter: next, Rows: int64(len(request.records))}, request.receipt)
			next++
			for _, record := range request.records {
				next = max(next, request.receipt.Counter+record.Step+1)
			}
		}
		require.Equal(t, stored(t, w, "alone"), stored(t, w, "together"))
	}
	month := warehouse.MonthOf(time.Now())
	alone, err := w.Ingested(t.Context(), "alone", month)
	require.NoError(t, err)
	together, err := w.Ingested(t.Context(), "together", month)
	require.NoError(t, err)
	assert.Equal(t, alone, together)
}

func TestARequestThatFailsOrLeavesCostsItsGroupNothing(t *testing.T) {
	w, err := Open(Config{Dir: t.TempDir()})
	require.NoError(t, err)
	defer w.Close()
	of := func(sender string, value any) *groupRequest {
		return &groupRequest{sender: sender, records: []warehouse.Record{{ID: "1", Values: []any{value}}}}
	}
	leaves, first, fails, last := of("leaves", "a"), of("first", "b"), of("fails", 1.5), of("last", "c")
	sendTogether(t, w, "tenant", []*groupRequest{leaves, first, fails, last}, func(queued func(int)) {
		leaves.cancel()
		queued(3)
	})
	require.ErrorIs(t, leaves.err, context.Canceled)
	require.ErrorContains(t, fails.err, "column v")
	require.NoError(t, first.err)
	require.NoError(t, last.err)
	assert.Equal(t, [][]any{{"first", "1", "b", "false", "1"}, {"last", "1", "c", "false", "2"}}, stored(t, w, "tenant"))
}
