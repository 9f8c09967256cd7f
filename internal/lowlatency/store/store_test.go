package store_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/lowlatency/store"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/test/pgtest"
)

func TestSQLite(t *testing.T) {
	s, err := store.SQLite(filepath.Join(t.TempDir(), "new folder", "records.db"))
	require.NoError(t, err)
	contract(t, s)
}

func TestPostgres(t *testing.T) {
	s, err := store.Postgres(pgtest.URL(t))
	require.NoError(t, err)
	contract(t, s)
}

func contract(t *testing.T, s *store.Store) {
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	for name, test := range map[string]func(*fixture){
		"values come back as they went in":               valuesAreExact,
		"equal ids in two tenants are two records":       equalIDsStayApart,
		"a late batch changes nothing":                   lateBatchesChangeNothing,
		"a dropped copy never comes back":                droppedStaysDropped,
		"missing writes are noticed":                     lossIsNoticed,
		"filters compare as the values do":               filtersCompareValues,
		"a bad filter is refused":                        badFiltersAreRefused,
		"an index built beside writes misses none":       indexBesideWrites,
		"large records make short pages":                 largeRecordsMakeShortPages,
		"random changes and searches agree with a model": agreesWithAModel,
	} {
		t.Run(name, func(t *testing.T) {
			test(&fixture{T: t, Store: s, copy: store.Copy{ID: catalog.NewID(), Tenant: "t", Model: strings.Repeat("m", 64)}})
		})
	}
}

type fixture struct {
	*testing.T
	*store.Store
	copy store.Copy
}

func record(id string, v any) store.Record {
	return store.Record{"mdmId": id, "mdmTenantId": "t", "v": v}
}

func (f *fixture) write(batch store.Batch) {
	f.Helper()
	var err error
	f.copy.Writes, err = f.Write(f.Context(), f.copy, batch)
	require.NoError(f, err)
}

func (f *fixture) index(kind schema.Kind, names ...string) {
	f.Helper()
	var fields []schema.Field
	for _, name := range names {
		fields = append(fields, schema.Field{Name: name, Type: schema.Of(kind)})
	}
	require.NoError(f, f.Index(f.Context(), f.copy, fields))
}

func (f *fixture) get(id, tenant string) []store.Record {
	f.Helper()
	records, err := f.Get(f.Context(), f.copy, id, tenant)
	require.NoError(f, err)
	return records
}

// find reads every page.
func (f *fixture) find(size int, filters ...store.Filter) (all []store.Record) {
	f.Helper()
	for search := (store.Search{Filters: filters, PageSize: size}); ; {
		records, next, err := f.Find(f.Context(), f.copy, search)
		require.NoError(f, err)
		require.LessOrEqual(f, len(records), size)
		if all, search.PageToken = append(all, records...), next; next == "" {
			return all
		}
	}
}

func on(operator store.Operator, value any) store.Filter {
	return store.Filter{Field: "v", Operator: operator, Value: value}
}

func valuesAreExact(f *fixture) {
	assert.Empty(f, f.get("a", ""))
	assert.Empty(f, f.find(10))
	id := "'\x00/" + strings.Repeat("ç", 9000)
	r := record(id, []any{map[string]any{"text": "a\x00\"\\😀<", "n": "9007199254740993", "x": 0.1, "tiny": 5e-324, "none": nil, "yes": true}})
	f.write(store.Batch{Sequence: 1, Put: []store.Record{r}})
	assert.Equal(f, []store.Record{r}, f.get(id, ""))
	assert.Empty(f, f.get(id[:len(id)-2], ""))
}

func equalIDsStayApart(f *fixture) {
	ours, theirs := record("a", "1"), store.Record{"mdmId": "a", "mdmTenantId": "u", "v": "2"}
	f.write(store.Batch{Sequence: 1, Put: []store.Record{ours, theirs}})
	assert.ElementsMatch(f, []store.Record{ours, theirs}, f.get("a", ""))
	assert.Equal(f, []store.Record{theirs}, f.get("a", "u"))
	f.write(store.Batch{Sequence: 2, Delete: []store.Record{theirs}})
	assert.Equal(f, []store.Record{ours}, f.get("a", ""))

	f.copy.Tenant, f.copy.Writes = "u", 0
	assert.Empty(f, f.get("a", ""), "the copy is another tenant's")
}

func lateBatchesChangeNothing(f *fixture) {
	first := store.Batch{Sequence: 1, Put: []store.Record{record("a", "old"), record("b", "old")}, Delete: []store.Record{record("c", nil)}}
	second := store.Batch{Sequence: 2, Put: []store.Record{record("a", "new"), record("c", "new")}, Delete: []store.Record{record("b", nil)}}
	for _, batch := range []store.Batch{first, second, second, first} {
		f.write(batch)
	}
	assert.ElementsMatch(f, second.Put, f.find(10))
}

func droppedStaysDropped(f *fixture) {
	batch := store.Batch{Sequence: 1, Put: []store.Record{record("a", "1")}}
	f.write(batch)
	require.NoError(f, f.Drop(f.Context(), f.copy))
	require.NoError(f, f.Drop(f.Context(), f.copy))
	_, err := f.Write(f.Context(), f.copy, batch)
	require.ErrorIs(f, err, store.ErrDropped)
	_, err = f.Get(f.Context(), f.copy, "a", "")
	require.ErrorIs(f, err, store.ErrDropped)
}

func lossIsNoticed(f *fixture) {
	for range 2 { // a copy that is missing, and then one that is older
		ahead := f.copy
		ahead.Writes++
		_, err := f.Get(f.Context(), ahead, "a", "")
		require.ErrorIs(f, err, store.ErrLost)
		_, err = f.Write(f.Context(), ahead, store.Batch{Sequence: 9})
		require.ErrorIs(f, err, store.ErrLost)
		f.write(store.Batch{Sequence: 1})
	}
}

func filtersCompareValues(f *fixture) {
	long, nines := strings.Repeat("z", store.MaxFilterBytes), strings.Repeat("9", 29)+".999999999"
	for kind, rising := range map[schema.Kind][]any{
		schema.String:   {"", "\x00", "B", "a", "a\x00", "a ", "ab", long[1:], long, "á"},
		schema.Int64:    {"-9223372036854775808", "-1", "0", "9", "10", "9007199254740992", "9007199254740993", "9223372036854775807"},
		schema.Float64:  {"-Infinity", -1e300, -1.5, -5e-324, 0.0, 5e-324, 0.1, 2.0, "Infinity"},
		schema.Numeric:  {"-" + nines, "-10", "-9.5", "-0.000000001", "0", "0.1", "12345678901234567890.000000001", "12345678901234567890.000000002", nines},
		schema.Bool:     {false, true},
		schema.Datetime: {"0001-01-01T00:00:00", "1969-12-31T23:59:59.999999", "2026-01-02T00:00:00", "2026-01-02T00:00:00.000001", "9999-12-31T23:59:59.999999"},
	} {
		f.copy = store.Copy{ID: catalog.NewID(), Tenant: "t", Model: "m"}
		var sorted []store.Record
		for i, value := range rising {
			sorted = append(sorted, record(strconv.Itoa(i), value))
		}
		if kind == schema.String {
			sorted = slices.Insert(sorted, len(sorted)-1, record("longer than a key", long+catalog.NewID()+strings.Repeat("y", 9000)))
		}
		nulls := []store.Record{record("null", nil), {"mdmId": "older than the field", "mdmTenantId": "t"}}
		f.write(store.Batch{Sequence: 1, Put: slices.Concat(sorted, nulls)})
		if kind == schema.Float64 {
			f.write(store.Batch{Sequence: 2, Put: []store.Record{record("nan", "NaN")}})
		}
		f.index(kind, "v")
		assert.ElementsMatch(f, nulls, f.find(1, on(store.Equal, nil)), kind)
		for _, value := range rising {
			i := slices.IndexFunc(sorted, func(r store.Record) bool { return r["v"] == value })
			for operator, want := range map[store.Operator][]store.Record{
				store.Equal: sorted[i : i+1], store.Less: sorted[:i], store.LessOrEqual: sorted[:i+1], store.Greater: sorted[i+1:], store.GreaterOrEqual: sorted[i:],
			} {
				assert.Equal(f, want, append([]store.Record{}, f.find(3, on(operator, value))...), "%s %s %.40v", kind, operator, value)
			}
		}
		for _, spelling := range map[schema.Kind][]any{
			schema.Int64: {10.0, " +010 "}, schema.Float64: {math.Copysign(0, -1), "2"}, schema.Numeric: {".10", "-0", "-09.5000000000000"}, schema.Bool: {"TRUE"},
			schema.Datetime: {"2026-01-02", "2026-01-02 00:00", "2026-01-01T21:00:00-03:00"},
		}[kind] {
			assert.Len(f, f.find(3, on(store.Equal, spelling)), 1, "%s %v", kind, spelling)
		}
	}
}

func badFiltersAreRefused(f *fixture) {
	for kind, filters := range map[schema.Kind][]store.Filter{
		schema.String:   {on(store.Equal, 1.0), on("= 1 OR", "a"), on(store.Less, nil)},
		schema.Int64:    {on(store.Equal, 1.5), on(store.Equal, float64(1<<53)), on(store.Equal, "9223372036854775808"), on(store.Equal, true)},
		schema.Float64:  {on(store.Equal, "NaN"), on(store.Equal, "1,5")},
		schema.Numeric:  {on(store.Equal, 0.1), on(store.Equal, "0.0000000001"), on(store.Equal, "."), on(store.Equal, "1e999999999")},
		schema.Datetime: {on(store.Equal, "02/01/2026"), on(store.Equal, []any{})},
	} {
		f.index(kind)
		f.index(kind, "v")
		for _, filter := range filters {
			_, _, err := f.Find(f.Context(), f.copy, store.Search{Filters: []store.Filter{filter}})
			assert.Equal(f, codes.InvalidArgument, fault.Code(err), "%s %v", kind, filter)
		}
	}
	f.index(schema.String)
	f.write(store.Batch{Sequence: 1, Put: []store.Record{record("a", "1"), record("b", "1")}})
	search := store.Search{Filters: []store.Filter{on(store.Equal, "1")}, PageSize: 1}
	_, _, err := f.Find(f.Context(), f.copy, search)
	require.ErrorIs(f, err, store.ErrIndexing)
	f.index(schema.String, "v")
	_, search.PageToken, err = f.Find(f.Context(), f.copy, search)
	require.NoError(f, err)
	search.Filters[0].Value = "2"
	_, _, err = f.Find(f.Context(), f.copy, search)
	assert.ErrorContains(f, err, "not from this search")
	search.Filters[0].Value = strings.Repeat("x", store.MaxFilterBytes+1)
	_, _, err = f.Find(f.Context(), f.copy, search)
	assert.Equal(f, codes.ResourceExhausted, fault.Code(err))
	_, _, err = f.Find(f.Context(), f.copy, store.Search{Filters: make([]store.Filter, store.MaxFilters+1)})
	assert.ErrorContains(f, err, "filters are more than the limit of 32")
}

func indexBesideWrites(f *fixture) {
	const total, changed = 2*store.MaxPageSize + 100, 10
	var records []store.Record
	for i := range total {
		records = append(records, record(strconv.Itoa(i), "old"))
	}
	f.write(store.Batch{Sequence: 1, Put: records})
	var group sync.WaitGroup
	for i := range changed {
		group.Go(func() {
			_, err := f.Write(context.Background(), f.copy, store.Batch{Sequence: 2, Put: []store.Record{record(strconv.Itoa(i), "new")}})
			assert.NoError(f, err)
			assert.NoError(f, f.Index(context.Background(), f.copy, []schema.Field{{Name: "v", Type: schema.Of(schema.String)}}))
		})
	}
	group.Wait()
	assert.Len(f, f.find(store.MaxPageSize, on(store.Equal, "old")), total-changed)
	assert.Len(f, f.find(store.MaxPageSize, on(store.Equal, "new")), changed)
}

func largeRecordsMakeShortPages(f *fixture) {
	large := strings.Repeat("x", 3<<20)
	f.write(store.Batch{Sequence: 1, Put: []store.Record{record("a", large), record("b", large)}})
	records, next, err := f.Find(f.Context(), f.copy, store.Search{})
	require.NoError(f, err)
	assert.Equal(f, 1, len(records))
	assert.NotEmpty(f, next)
	assert.Equal(f, 2, len(f.find(10)))
}

func agreesWithAModel(f *fixture) {
	random := rand.New(rand.NewPCG(1, 2))
	number := func() string { return strconv.Itoa(random.IntN(24) - 12) }
	numberOf := func(value any) int { n, _ := strconv.Atoi(value.(string)); return n }
	holds := map[store.Operator][]int{store.Equal: {0}, store.Less: {-1}, store.LessOrEqual: {-1, 0}, store.Greater: {1}, store.GreaterOrEqual: {0, 1}}
	operators := slices.Sorted(maps.Keys(holds))
	current := map[string]store.Record{}
	var sent []store.Batch
	for round := range 40 {
		batch := store.Batch{Sequence: int64(round + 1)}
		for _, n := range random.Perm(60)[:15] {
			r := store.Record{"mdmId": fmt.Sprint(n / 2), "mdmTenantId": fmt.Sprint(n % 2), "v": number(), "w": number()}
			if random.IntN(4) == 0 {
				batch.Delete = append(batch.Delete, r)
				delete(current, fmt.Sprint(n))
			} else {
				batch.Put, current[fmt.Sprint(n)] = append(batch.Put, r), r
			}
		}
		sent = append(sent, batch)
		f.write(batch)
		f.write(sent[random.IntN(len(sent))])

		indexed := [][]string{{"v"}, {"w"}, {"v", "w"}, {"w", "v"}}[random.IntN(4)]
		f.index(schema.Int64, indexed...)
		want := slices.Collect(maps.Values(current))
		var filters []store.Filter
		for range 1 + random.IntN(2) {
			filter := store.Filter{Field: indexed[random.IntN(len(indexed))], Operator: operators[random.IntN(len(operators))], Value: number()}
			filters = append(filters, filter)
			want = slices.DeleteFunc(want, func(r store.Record) bool {
				return !slices.Contains(holds[filter.Operator], cmp.Compare(numberOf(r[filter.Field]), numberOf(filter.Value)))
			})
		}
		got := f.find(1+random.IntN(8), filters...)
		require.ElementsMatch(f, want, got, "round %d: %v", round, filters)
		require.True(f, slices.IsSortedFunc(got, func(a, b store.Record) int { return numberOf(a[filters[0].Field]) - numberOf(b[filters[0].Field]) }))
	}
	assert.ElementsMatch(f, slices.Collect(maps.Values(current)), f.find(7))
}
