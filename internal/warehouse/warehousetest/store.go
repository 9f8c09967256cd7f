package warehousetest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

func testAppendIsAtomic(f *fixture) {
	refusal := errors.New("row 300001 is bad")
	request := f.request("rows")
	request.Batches = func(yield func([]warehouse.Record, error) bool) {
		batch := append(slices.Repeat([]warehouse.Record{record("k", "x", nil)}, 300_000), warehouse.Record{ID: "gone", Deleted: true, Values: []any{nil, nil}})
		_ = yield(batch, nil) && yield(nil, refusal)
	}
	_, err := f.w.Append(f.Context(), request)
	require.ErrorIs(f, err, refusal)
	assert.Zero(f, f.count("rows"))

	f.append(f.request("rows", warehouse.Record{ID: "k", Deleted: true, Values: []any{nil, nil}}))
	f.restart()
	assert.EqualValues(f, 1, f.count("rows"))
}

func testAppendOnce(f *fixture) {
	request := f.request("rows", record("k", "x", nil))
	request.ID = "file-1"
	first := f.append(request)
	f.restart()
	assert.Equal(f, warehouse.Receipt{Counter: first.Counter, Rows: 1, Repeated: true}, f.append(request))
	assert.EqualValues(f, 1, f.count("rows"))

	require.NoError(f, f.w.Drop(f.Context(), f.tenant, "rows", "missing"))
	f.restart()
	_, err := f.w.Append(f.Context(), f.request("rows", record("late", nil, nil)))
	assert.True(f, fault.IsNotFound(err), "a write brought a dropped table back: %v", err)
}

func testCountersRise(f *fixture) {
	const step = 1_000_000
	request := f.request("rows", record("k", "1", nil), warehouse.Record{ID: "k", Step: step, Values: []any{"2", nil}})
	last := f.append(request).Counter + step
	for _, between := range []func(){func() {}, f.restart, func() { f.skew.Store(int64(time.Hour)); last = f.pin(); f.restart() }} {
		between()
		f.skew.Store(int64(-time.Hour))
		counter := f.append(request).Counter
		require.Greater(f, counter, last)
		last = counter + step
	}
	assert.Equal(f, [][]any{{true}}, f.rowsOf(request.Table, "SELECT LOGICAL_AND(_ingestionDatetime >= DATETIME(TIMESTAMP_MICROS(mdmCounterForEntity))) FROM t"))
}

// A reader that only ever asks for counters above the highest it has seen must meet every row.
func testVisibleInOrder(f *fixture) {
	const writers, each = 4, 25
	var writing sync.WaitGroup
	for range writers {
		writing.Go(func() {
			for range each {
				_, err := f.w.Append(f.Context(), f.request("rows", record("k", nil, nil)))
				assert.NoError(f, err)
			}
		})
	}
	done, finish := context.WithCancel(f.Context())
	go func() { writing.Wait(); finish() }()
	var seen, highest int64
	for last := false; !last; {
		last = done.Err() != nil
		row := f.rowsOf(table("rows", textFields...), "SELECT COUNT(*), IFNULL(MAX(mdmCounterForEntity), %d) FROM t WHERE mdmCounterForEntity > %[1]d", highest)[0]
		seen, highest = seen+row[0].(int64), row[1].(int64)
	}
	assert.EqualValues(f, writers*each, seen)
}

func testPinWaits(f *fixture) {
	begun, proceed := make(chan struct{}), make(chan struct{})
	slow := f.request("slow")
	slow.Batches = func(yield func([]warehouse.Record, error) bool) {
		close(begun)
		<-proceed
		yield([]warehouse.Record{record("k", nil, nil)}, nil)
	}
	landed := make(chan error, 1)
	go func() { _, err := f.w.Append(f.Context(), slow); landed <- err }()
	<-begun

	quick := f.append(f.request("quick", record("k", nil, nil)))
	instant := f.pin()
	assert.NoError(f, f.w.Await(f.Context(), f.tenant, "quick", instant))
	brief, cancel := context.WithTimeout(f.Context(), 100*time.Millisecond)
	defer cancel()
	assert.ErrorIs(f, f.w.Await(brief, f.tenant, "slow", instant), context.DeadlineExceeded)

	close(proceed)
	require.NoError(f, f.w.Await(f.Context(), f.tenant, "slow", instant))
	assert.Equal(f, [][]any{{int64(1)}}, f.rowsOf(slow.Table, "SELECT COUNT(*) FROM t WHERE mdmCounterForEntity <= %d", instant))
	assert.GreaterOrEqual(f, instant, quick.Counter)
	assert.Greater(f, f.append(f.request("quick", record("k", nil, nil))).Counter, instant)
	require.NoError(f, <-landed)
}

// Random requests, against a model that remembers each record's last version.
func testTombstones(f *fixture) {
	random := rand.New(rand.NewPCG(1, 2))
	value := func() any { return []any{nil, nil, "x", "y", "z"}[random.IntN(5)] }
	latest := map[string][]any{}
	var want [][]any
	for range 30 {
		var records []warehouse.Record
		for step := range 1 + random.Int64N(6) {
			r := warehouse.Record{ID: fmt.Sprint("k", random.IntN(4)), Step: step, Deleted: random.IntN(2) == 0, Values: []any{value(), value()}}
			records = append(records, r)
			stored := slices.Clone(r.Values)
			for i, previous := range latest[r.ID] {
				if r.Deleted && stored[i] == nil {
					stored[i] = previous
				}
			}
			latest[r.ID] = stored
			want = append(want, append([]any{r.ID, r.Deleted}, stored...))
		}
		f.append(f.request("rows", records...))
	}
	assert.Equal(f, want, f.rowsOf(table("rows", textFields...), "SELECT mdmId, mdmDeleted, a, b FROM t ORDER BY mdmCounterForEntity"))
}

func testEnsureWidens(f *fixture) {
	lines := func(fields ...schema.Field) schema.Field {
		return schema.Field{Name: "lines", Type: schema.ArrayOf(schema.StructOf(fields...))}
	}
	narrow, wide := table("rows", lines(textFields[0])), table("rows", lines(textFields...), textFields[0])
	request := f.request("rows", warehouse.Record{ID: "k", Values: []any{[]any{[]any{"x"}}}})
	request.Table, request.Fields = narrow, narrow.Columns[:1]
	f.append(request)

	assert.Equal(f, [][]any{{[]any{[]any{"x", nil}}, nil}}, f.rowsOf(wide, "SELECT lines, a FROM t"))
	f.append(request)
	f.restart()
	assert.Equal(f, [][]any{{[]any{[]any{"x"}}}, {[]any{[]any{"x"}}}}, f.rowsOf(narrow, "SELECT lines FROM t"), "an older definition still works")
	assert.Error(f, f.w.Ensure(f.Context(), f.tenant, table("rows", schema.Field{Name: "a", Type: schema.Of(schema.Int64)})))
}

func testCommit(f *fixture) {
	source := f.request("source", record("k", "1", "bad"))
	f.append(source)
	commit := func(column string) warehouse.Commit {
		return warehouse.Commit{Tenant: f.tenant, ID: "run-1", Pipeline: "p", Watermark: 42, Inserts: []warehouse.Insert{
			{Table: table("left", textFields...), Query: f.query(source.Table, "SELECT mdmId, a FROM t")},
			{Table: table("right", textFields...), Query: f.query(source.Table, "SELECT mdmId, CAST(CAST(%s AS INT64) AS STRING) AS b FROM t", column)},
		}}
	}
	state := func() []int64 {
		watermark, err := f.w.Watermark(f.Context(), f.tenant, "p", "left")
		require.NoError(f, err)
		return []int64{f.count("left"), f.count("right"), watermark}
	}

	_, err := f.w.Commit(f.Context(), commit("b"))
	require.ErrorContains(f, err, "bad")
	assert.Equal(f, []int64{0, 0, 0}, state())
	_, err = f.w.Receipt(f.Context(), f.tenant, "run-1")
	assert.True(f, fault.IsNotFound(err))

	for _, repeated := range []bool{false, true} {
		receipt, err := f.w.Commit(f.Context(), commit("a"))
		require.NoError(f, err)
		assert.Equal(f, repeated, receipt.Repeated)
		f.restart()
		assert.Equal(f, []int64{1, 1, 42}, state())
	}
}

func testCommitRetires(f *fixture) {
	model := table("model", schema.Field{Name: warehouse.ColumnPipeline, Type: schema.Of(schema.String)}, schema.Field{Name: warehouse.ColumnRetired, Type: schema.Of(schema.Int64)})
	commit := func(pipeline, id string, insert warehouse.Insert) int64 {
		insert.Table, insert.Query = model, f.query(model, "SELECT '%s' AS mdmId, '%s' AS _eclusaPipeline", id, pipeline)
		receipt, err := f.w.Commit(f.Context(), warehouse.Commit{Tenant: f.tenant, ID: id, Pipeline: pipeline, Watermark: 7, Inserts: []warehouse.Insert{insert}})
		require.NoError(f, err)
		return receipt.Counter
	}
	expect := func(live string, p, q int64) {
		f.Helper()
		assert.Equal(f, [][]any{{live}}, f.rowsOf(model, "SELECT STRING_AGG(mdmId ORDER BY mdmId) FROM t WHERE _eclusaRetired IS NULL"))
		for pipeline, want := range map[string]int64{"p": p, "q": q} {
			watermark, err := f.w.Watermark(f.Context(), f.tenant, pipeline, "model")
			require.NoError(f, err)
			assert.Equal(f, want, watermark, pipeline)
		}
	}
	first := commit("p", "a", warehouse.Insert{})
	commit("p", "b", warehouse.Insert{})
	commit("q", "c", warehouse.Insert{})
	replacing := commit("p", "d", warehouse.Insert{Replaces: &warehouse.Written{Pipeline: "p", After: first}, Afresh: true})
	expect("a,c,d", 0, 7)
	commit("p", "e", warehouse.Insert{Clear: true})
	expect("e", 7, 0)

	require.NoError(f, f.w.Purge(f.Context(), f.tenant, "model", replacing))
	assert.Equal(f, [][]any{{"a,c,d,e"}}, f.rowsOf(model, "SELECT STRING_AGG(mdmId ORDER BY mdmId) FROM t"))

	require.NoError(f, f.w.Drop(f.Context(), f.tenant, "model"))
	assert.NoError(f, f.w.Purge(f.Context(), f.tenant, "model", replacing), "a model may be deleted just after a commit")
}

func testTenantsAreApart(f *fixture) {
	const tenants = 6
	for round := range 2 {
		for i := range tenants {
			f.tenant = fmt.Sprint("tenant", i)
			f.append(f.request("rows", slices.Repeat([]warehouse.Record{record("k", nil, nil)}, i)...))
			assert.EqualValues(f, (round+1)*i, f.count("rows"))
		}
	}
}
