package bronze_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/bronze"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/tabular"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

func TestLoadKeepsRowsVerbatim(t *testing.T) {
	onBoth(t, func(f *fixture) {
		table := f.load(
			"+Preço,Stored|#1.50, 007 |~,,<a>,\"|+2026|a\x00b,#2,#3",
			"+stored,preco|caf\xe9,#4|x",
			"+Ωμέγα")
		assert.Equal(f, []bronze.Column{
			{Name: "preco", Original: "preco"}, {Name: "stored", Original: "stored"}, {Name: "2026", Original: "2026"}, {Name: "ωμεγα", Original: "Ωμέγα"},
		}, table.Columns)
		assert.EqualValues(f, 1, table.Escaped)
		check := func(table bronze.Table) {
			assert.Equal(f, []string{
				"1 f1 1 1.50  007  ~ ~ ~ ,preco,",
				`2 f1 2 ~  ~ ~ ["<a>","\""] `,
				"3 f1 3 a\x00b 2 3 ~ ~ ,2026,stored,",
				`4 f2 1 4 caf\xE9 ~ ~ ~ ,preco,`,
				"5 f2 2 ~ x ~ ~ ~ ",
			}, f.show(table, "_sequence, _source, _row, preco, stored, `2026`, `ωμεγα`, _extra, _numbers"))
			seen := f.query(table.Relation(), "SELECT * EXCEPT (preco, stored, `2026`, `ωμεγα`) FROM t WHERE preco = '4'")
			assert.Equal(f, [][]any{{nil, noon, "f2", int64(1)}}, seen.Rows)
		}
		check(table)
		encoded, err := json.Marshal(f.keep(table))
		require.NoError(f, err)
		var stored bronze.Table
		require.NoError(f, json.Unmarshal(encoded, &stored))
		check(stored)
	})
}

func TestLoadOfNoRows(t *testing.T) {
	onBoth(t, func(f *fixture) {
		assert.Empty(f, f.show(f.keep(f.load("+a,b")), "a, b"))
		assert.Empty(f, f.show(f.load(), "*"))
	})
}

func TestAFailedLoadStoresNothing(t *testing.T) {
	f, refusal := onDuckDB(t), errors.New("the second file is bad")
	_, err := bronze.Load(t.Context(), f.w, f.request(func(yield func(bronze.Part, error) bool) {
		_ = yield(bronze.Part{Rows: &lines{rest: []string{"+a", "1"}}}, nil) && yield(bronze.Part{}, refusal)
	}))
	assert.Equal(t, refusal, err)
	left, err := f.w.Scratch(t.Context(), tenant)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestTheWidestTable(t *testing.T) {
	f := onDuckDB(t)
	commas := strings.Repeat(",", bronze.MaxColumns-1)
	old := f.keep(f.load("+" + commas + "|a" + commas + "z"))
	assert.Equal(t, []string{"a z"}, f.show(old, "column_1, column_2000"))
	// Planning the merge takes seconds, so this only shows that it is within the analyzer's limits.
	_, err := f.w.Describe(t.Context(), warehouse.Query{Tenant: tenant, Scope: warehouse.Relations{"old": old.Whole(), "fresh": old.Whole()}, SQL: bronze.Merging(old, "column_1")})
	require.NoError(t, err)
	for _, parts := range [][]string{{"+," + commas}, {"+" + commas, "+more"}} {
		_, err := bronze.Load(t.Context(), f.w, f.request(partsOf(parts...)))
		assert.Equal(t, codes.ResourceExhausted, fault.Code(err))
	}
}

func name(t *testing.T, before []bronze.Column, headers ...string) []bronze.Column {
	columns, err := bronze.Named(before, headers...)
	require.NoError(t, err)
	return columns
}

func TestNames(t *testing.T) {
	long := strings.Repeat("é", bronze.MaxNameLength-1)
	for header, want := range map[string]string{
		"a,a,a":                  "a,a_2,a_3",
		"userId,userid":          "userid_2,userid",
		"a,a,a_2":                "a,a_3,a_2",
		",#,column_1":            "column_1_2,column_2,column_1",
		"_row,_Source":           "row,source",
		long + " a," + long + "": strings.Repeat("e", bronze.MaxNameLength-1) + "_2," + strings.Repeat("e", bronze.MaxNameLength-1),
	} {
		assert.Equal(t, want, strings.Join(namesOf(name(t, nil, header)), ","), header)
	}
	assert.Equal(t, []string{"a", "a_2", "b"}, namesOf(name(t, nil, "a,a", "b,A,A")), "parts are matched by name")
	assert.Equal(t, []string{"valor_2"}, namesOf(name(t, name(t, nil, "Valor,Valor %"), "Valor %")), "a column does not take a vanished one's name")
}

func TestMovingAColumnChangesNoName(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	originals := []string{"x", "X", " x", "x_2", "X 2", "x_2_2", "x 3", "y", "Ý"}
	for range 200 {
		random.Shuffle(len(originals), func(i, j int) { originals[i], originals[j] = originals[j], originals[i] })
		header := originals[:1+random.IntN(len(originals))]
		first := name(t, nil, strings.Join(header, ","))
		distinct := map[string]bool{}
		for _, column := range first {
			distinct[column.Name] = true
		}
		require.Len(t, distinct, len(header))
		random.Shuffle(len(header), func(i, j int) { header[i], header[j] = header[j], header[i] })
		require.ElementsMatch(t, first, name(t, nil, strings.Join(header, ",")))
		require.Subset(t, first, name(t, first, strings.Join(header[:(len(header)+1)/2], ",")))
	}
}

func BenchmarkLoad(b *testing.B) {
	const rows = 1_000_000
	var file bytes.Buffer
	file.WriteString("id;day;customer;category;price;quantity\n")
	for n := range rows {
		fmt.Fprintf(&file, "P%07d;%02d/%02d/2026;customer-%05d@example.com;category %d;%d,%02d;%d\n", n, n%28+1, n%12+1, n*7919%50_000, n%9, n%2000, n%100, n%10+1)
	}
	f := onDuckDB(b)
	require.NoError(b, f.w.Drop(b.Context(), tenant))
	b.SetBytes(int64(file.Len()))
	for b.Loop() {
		cells, err := tabular.OpenCells(b.Context(), "orders.csv", bytes.NewReader(file.Bytes()), tabular.CellOptions{})
		require.NoError(b, err)
		table, err := bronze.Load(b.Context(), f.w, f.request(func(yield func(bronze.Part, error) bool) {
			yield(bronze.Part{Source: "orders-of-2026.csv", Rows: cells}, nil)
		}))
		require.NoError(b, errors.Join(err, cells.Close()))
		require.EqualValues(b, rows, table.Rows)
	}
}

func TestCopySpellsEveryType(t *testing.T) {
	onBoth(t, func(f *fixture) {
		anchor := f.load("+a|1")
		scope := warehouse.Relations{"stg": warehouse.Relation{Table: anchor.Stored, View: `
			SELECT r.* FROM stored, UNNEST([
				STRUCT(2 AS mdmCounterForEntity, 'a' AS mdmId, ' x ' AS Text, 9007199254740993 AS n, NUMERIC '1.50' AS d, 0.1 AS f, TRUE AS b,
					DATETIME '2026-01-02 03:04:05.5' AS dt, TIMESTAMP '2026-01-02 03:04:05-03' AS ts, b'a' AS raw, STRUCT([1, 2] AS x) AS s),
				(1, 'b', NULL, NULL, NULL, CAST('inf' AS FLOAT64), NULL, NULL, NULL, NULL, NULL)]) AS r`}}
		described, err := f.w.Describe(f.Context(), warehouse.Query{Tenant: tenant, Scope: scope, SQL: "SELECT * FROM stg"})
		require.NoError(f, err)
		table, err := bronze.Copy(f.Context(), f.w, f.request(nil), scope, "stg", described.Columns[2:], "crm.it's")
		require.NoError(f, err)
		assert.Equal(f, bronze.Column{Name: "text", Original: "Text", Type: "STRING"}, table.Columns[0])
		assert.Equal(f, []string{
			"1 crm.it's ~ ~ ~ inf ~ ~ ~ ~ ~ ",
			`2 crm.it's  x  9007199254740993 1.5 0.1 true 2026-01-02T03:04:05.500 2026-01-02T06:04:05Z YQ== {"x":[1,2]} ,d,f,n,`,
		}, f.show(f.keep(table), "_row, _source, text, n, d, f, b, dt, ts, raw, s, _numbers"))
	})
}
