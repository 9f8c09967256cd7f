package bronze_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/bronze"
)

// merge takes the first column for the key.
func (f *fixture) merge(old bronze.Table, ordered bool, parts ...string) bronze.Table {
	f.Helper()
	fresh := f.load(parts...)
	merged, err := bronze.Merge(f.Context(), f.w, f.request(nil), old, fresh, namesOf(fresh.Columns[:1]), ordered)
	require.NoError(f, err)
	return merged
}

func TestMergeAddsWhatBronzeLacks(t *testing.T) {
	onBoth(t, func(f *fixture) {
		old := f.keep(f.merge(bronze.Table{}, false, "+k|a|a", "+k|a|b"))
		merged := f.merge(old, false, "+k|a|a|a|c", "+k|a|c|c|d")
		assert.Equal(f, []string{"a f1 1", "a f1 2", "b f2 2", "a f1 3", "c f1 4", "c f2 3", "d f2 4"}, f.show(merged, "k, _source, _row"))
	})
}

func TestMergeComparesWholeRowsByName(t *testing.T) {
	f := onDuckDB(t)
	old := f.keep(f.load("+old,fresh,place|k,#1,#2|l,a,bc|m,~,x|n,1.234,x|o,x,x|p,x,~"))
	merged := f.merge(old, false, "+old,place,fresh|k,#2,#1|l,c,ab|m,x,|n,x,#1.234|o,x,x,more", "+old,fresh,content|p,x,~|p,x,new")
	assert.Equal(t, []string{"old", "fresh", "place", "content"}, namesOf(merged.Columns))
	assert.Equal(t, []string{"l ab c ~", "m  x ~", "n 1.234 x ~", "o x x ~", "p x ~ new"}, f.show(merged, "old, fresh, place, content")[old.Rows:])
}

func TestMergeSeesARowChangeBack(t *testing.T) {
	onBoth(t, func(f *fixture) {
		old := f.load("+k,v|1,a|1,b|2,a|2,b|~,a|~,b")
		const fresh = "+k,v|1,a|2,b|2,a|~,a"
		assert.Equal(f, []string{"1 a", "2 a", "~ a"}, f.show(f.merge(old, true, fresh), "k, v")[old.Rows:])
		merged := f.merge(old, false, fresh)
		assert.Equal(f, []string{"1 a", "~ a"}, f.show(merged, "k, v")[old.Rows:], "the source has both rows of 2, in any order")
		assert.Equal(f, merged.Rows, f.merge(merged, false, fresh).Rows)
	})
}

// mergedByHand is Merge over rows that are "key,value".
func mergedByHand(rows []string, parts [][]string, ordered bool) []string {
	count := func(rows []string, row string) (n int) {
		for _, other := range rows {
			if other == row {
				n++
			}
		}
		return n
	}
	lastOf := func(rows []string, key byte) int {
		for i, row := range slices.Backward(rows) {
			if row[0] == key {
				return i
			}
		}
		return -1
	}
	held, added := slices.Clone(rows), make([][]bool, len(parts))
	for p, part := range parts {
		for i, row := range part {
			isNew := count(part[:i+1], row) > count(held, row)
			if added[p] = append(added[p], isNew); isNew {
				held = append(held, row)
			}
		}
	}
	for p, part := range parts {
		for i, row := range part {
			isLast := lastOf(part, row[0]) == i && lastOf(slices.Concat(parts[p+1:]...), row[0]) < 0
			latest := held[lastOf(held, row[0])]
			if added[p][i] || isLast && latest != row && (ordered || !slices.Contains(part, latest)) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

func TestMergeAgreesWithAModel(t *testing.T) {
	f, random := onDuckDB(t), rand.New(rand.NewPCG(8, 8))
	for _, ordered := range []bool{false, true} {
		var table bronze.Table
		var want []string
		for range 8 {
			parts := make([][]string, 1+random.IntN(3))
			var texts []string
			for p := range parts {
				for range random.IntN(10) {
					parts[p] = append(parts[p], fmt.Sprintf("%d,%d", random.IntN(6), random.IntN(3)))
				}
				texts = append(texts, strings.Join(append([]string{"+k,v"}, parts[p]...), "|"))
			}
			table, want = f.merge(table, ordered, texts...), mergedByHand(want, parts, ordered)
			require.Equal(t, want, f.show(table, "k || ',' || v"))
		}
		assert.Equal(t, [][]any{{table.Rows, true}}, f.query(table.Whole(), fmt.Sprintf("SELECT COUNT(DISTINCT _sequence), MAX(_sequence) <= %d FROM t", table.Sequence)).Rows)
	}
}
