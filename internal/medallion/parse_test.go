package medallion

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/sqltext"
)

func everyKeyText(t testing.TB) []byte {
	text, err := os.ReadFile("testdata/every_key.yaml")
	require.NoError(t, err)
	return text
}

func TestParseKeepsValuesAsWritten(t *testing.T) {
	spec, err := Parse("loja.yaml", everyKeyText(t))
	require.NoError(t, err)
	pedidos := spec.Tables[1]
	assert.Equal(t, "2.50", spec.EstimatedGBPerMonth)
	assert.Equal(t, Column{Name: "id", From: "order_id", Type: "LONG", Required: true}, pedidos.Columns[0])
	assert.Equal(t, []string{"2020-01-01", "0.10", "12345678901234567890.123456789"}, []string{pedidos.Columns[2].Min, pedidos.Columns[3].Min, pedidos.Columns[3].Max})
	assert.Equal(t, []string{"web", "loja", "007", "no"}, pedidos.Columns[4].Allowed)
	assert.Equal(t, &API{
		Path: "/orders", Query: map[string]string{"status": "paid", "expand": "true"}, Since: "updated_after", Prefix: "loja", ChunkRows: 100, MaxRows: 1000,
		Paging: Paging{Type: "page", Param: "p", First: new(0), SizeParam: "limit", Size: 100},
	}, pedidos.Source.API)
	assert.Equal(t, &API{Path: "/events", Paging: Paging{Type: "cursor", Param: "cursor", Next: "meta.next"}, ChunkRows: 5000, MaxRows: 200000}, spec.Tables[2].Source.API)
	assert.Zero(t, pedidos.LookbackDays, "a written 0 is not the default")
	assert.Equal(t, []Sort{{Column: "dia", Descending: true}}, pedidos.Order)
	assert.Equal(t, [][]string{{"id"}, {"cliente_id", "dia"}}, pedidos.Checks.Unique)
	assert.Equal(t, []*Value{{Text: "Baixo"}, {Expression: "0"}}, []*Value{pedidos.Steps[5].Conditional.Else, pedidos.Steps[6].Conditional.Else})
	assert.Equal(t, []string{"email"}, spec.Tables[0].Personal)
	assert.Equal(t, []Pair{{Left: "cliente_id", Right: "id"}}, spec.Marts[0].Steps[0].Join.On)
}

func TestEverySpellingGivesOneSpec(t *testing.T) {
	const plain = `
version: 1
name: v
description: 📦 a/b
schedule: {cron: ["0 0 6 * * ?"], timeZone: UTC}
tables:
  vendas:
    source: {file: [dados/v.csv]}
    mode: full
    watermark: dia
    lookbackDays: 1
    key: [id]
    order: [dia desc]
    personal: [email, local]
    columns: {id: LONG, dia: {type: DATE, dateOrder: DMY}, preco_unitario: {type: DECIMAL, decimal: ","}, email: STRING, local: STRING}
    steps:
      - replace: {column: local, find: "", with: x/y, match: whole}
      - text: {column: local, operations: [upper]}
      - dates: {column: dia, truncate: month, into: mes}
      - split: {column: local, delimiter: /, into: [a, b]}
      - arithmetic: {expression: preco_unitario / 2, into: meio}
      - conditional: {cases: [{when: meio > 1, then: {expression: "1"}}], into: caro}
      - filter: {condition: id > 0}
    checks: {maxRejectedShare: 0.025}
gold:
  m: {from: vendas, steps: [{groupBy: {by: [mes], measures: {n: count(), ids: countDistinct(id)}}}]}
`
	const loose = `---
Name: v
description: 📦 a/b
SCHEDULE: 0 0  6 * * ?
tables:
  Vendas:
    source: .\dados\v.csv
    watermark: Dia
    key: ID
    order_by: -dia
    personal: [Local, local]
    columns:
      ID: &whole {type: int64}
      dia: {<<: *whole, Type: date, date_order: dd/mm/yyyy}
      Preço Unitário: {type: Numeric, decimal: comma, from: PRECO UNITARIO}
      email: {personal: yes}
      local:
    steps:
      - substituir: {column: local, find: '', with: x/y, into: local}
      - Texto: {column: local, operation: UPPER}
      - datas: {column: dia, truncate: Month, into: Mês}
      - dividir: {column: local, delimiter: /, into: [a, b]}
      - dividir: {expression: preco_unitario / 2, into: meio}
      - condicional: {when: meio > 1, then: 1, into: caro}
      - filtrar: id > 0
    checks: {max-rejected-share: 2.5%}
marts:
  m:
    from: silver_vendas
    steps:
      - agrupar: {by: mes, measures: {n: COUNT(*), ids: count( distinct ID )}}
---
`
	const asJSON = `{"name":"v","description":"\ud83d\udce6 a\/b","schedule":{"cron":"0 0 6 * * ?"},
	"tables": {"vendas": {
		"source": {"file": "dados/v.csv"}, "watermark": "dia", "key": "id", "order": {"dia": "desc"}, "personal": ["local", "email"], "clean": null,
		"columns": {"id": "LONG", "dia": {"type": "DATE", "dateOrder": "DMY"}, "pre\u00e7o_unitario": {"type": "DECIMAL", "decimal": ","}, "email": {}, "local": "text"},
		"steps": [
			{"replace": {"column": "local", "find": "", "with": "x/y"}}, {"text": {"column": "local", "operations": "upper"}},
			{"dates": {"column": "dia", "truncate": "month", "into": "mes"}}, {"split": {"column": "local", "delimiter": "/", "into": ["a", "b"]}},
			{"arithmetic": {"expression": "preco_unitario / 2", "into": "meio"}}, {"conditional": {"when": "meio > 1", "then": 1, "into": "caro"}}, {"filter": "id > 0"}],
		"checks": {"maxRejectedShare": 0.025}}},
	"gold": {"m": {"from": "vendas", "steps": [{"groupBy": {"by": "mes", "measures": {"n": "count", "ids": "count_distinct(id)"}}}]}}}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	want, err := Parse("", []byte(plain))
	require.NoError(t, err)
	for name, text := range map[string]string{"loose": loose, "JSON": asJSON, "UTF-16": utf16, "Notepad": "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n")} {
		got, err := Parse(name, []byte(text))
		require.NoError(t, err)
		assert.Equal(t, want, got, name)
	}
}

func TestParseNamesTheMistakeAndItsPlace(t *testing.T) {
	const head = "name: v\ntables:\n  t:\n"
	table := func(line string) string {
		return head + "    " + line + "\n    source: v.csv\n    columns: {a: STRING, n: LONG}\n"
	}
	source := func(text string) string { return head + "    source: " + text }
	column := func(text string) string { return source("v.csv\n    columns: " + text) }
	step := func(text string) string { return table("steps: [" + text + "]") }
	measure := func(text string) string { return step("groupBy: {measures: {x: '" + text + "'}}") }
	for text, want := range map[string]string{
		"# nothing":                  "the file is empty",
		"name: a\n---\nname: b":      "line 3 starts a second document",
		"name: v\n\ttables: {}":      "line 2: found a tab character",
		"- name: v":                  `the definition takes "name: value" entries`,
		"tables: {}":                 "name needs a value",
		"name: v\ntables: {}":        "at least one table",
		"name: v\nversion: 2":        "line 2, column 10: this Eclusa reads definitions of version 1",
		"name: v\nName: w":           `line 2, column 1: "Name" repeats "name" of line 1`,
		"name: v\nschedule: daily":   `line 2, column 11: cron "daily"`,
		"name: v\ntabels: {}":        `line 2, column 1: unknown key "tabels" in the definition: did you mean tables?`,
		"name: v\xe7":                "save the file as UTF-8",
		"&a {<<: *a}":                "no mapping into itself",
		table("mode: apend"):         `line 4, column 11: mode cannot be "apend": did you mean append?`,
		table("mode: append"):        "line 3, column 3: table t is appended to, so it needs a key",
		table("lookbackDays: 2"):     "no watermark",
		table("lookbackDays: -1"):    "takes a whole number from 0",
		table("key: [a, ~]"):         "key has an empty item",
		table("key: '%'"):            `"%" is not a name`,
		table("key: b"):              "table t: key",
		table("rules: {r: !a = 1 }"): "text that starts with ! needs quotes",

		table("checks: {maxRejectedShare: 5}"):    "from 0 to 1",
		table("checks: {minRows: 1.000}"):         "no point or comma",
		table("checks: {minRows: 2, maxRows: 1}"): "is above maxRows",

		column("{Preço: LONG, preco: LONG}"):  `"preco" repeats "Preço"`,
		column("{a: DECIMEL}"):                "did you mean DECIMAL?",
		column("{a: {type: LONG, min: 1,5}}"): "text with a comma needs quotes",
		column("{a: {references: c}}"):        "TABLE.COLUMN",

		source("{file: a.csv, staging: a.b}"):                        "exactly one of file, staging and connection",
		source("{connection: c}"):                                    "either a database's table, or an API's path",
		source("{connection: c, path: /a}"):                          "paging needs a value",
		source("{connection: c, table: a, since: b}"):                "since is for an HTTP API",
		source("{connection: c, path: /a, paging: cursor}"):          "needs next",
		source("{connection: c, path: 'http://x/a', paging: none}"):  "what follows the connection's URL",
		source("{connection: c, path: /, paging: none, prefix: ..}"): "prefix takes folder names",

		step("trim"):                          "a step is one name",
		step("{filter: n > 0, text: {}}"):     "a step is one name",
		step("substitur: {}"):                 "unknown key",
		step("dividir: {column: a, into: b}"): "either a delimiter",
		step("dividir: {column: a, delimiter: x, expression: n / 2, into: b}"): "either a delimiter",
		table("steps:\n    - replace:\n        column: a\n        find: #N/A"): "find needs a value",
		step("join: {table: t, on: a = b}"):                                    "not with =",
		measure("sum(n * n)"):                                                  "not an aggregate of one column",
		measure("sum()"):                                                       "sum needs a column",
		measure("sum(distinct n)"):                                             "only count takes distinct",
	} {
		_, err := Parse("v.yaml", []byte(text))
		if assert.ErrorContains(t, err, want, text) {
			assert.True(t, fault.Is(err) && strings.HasPrefix(err.Error(), "v.yaml: "), err)
		}
	}
}

func TestANullResultIsABlankAndNoElseIsNone(t *testing.T) {
	for text, want := range map[string]*Value{"": nil, ", else: null": {}, `, else: ""`: {}} {
		spec, err := Parse("", []byte("{name: v, tables: {t: {source: a.csv, columns: {a: STRING}, steps: [conditional: {when: a = 'x', then: null, into: a"+text+"}]}}}"))
		require.NoError(t, err)
		assert.Equal(t, &Conditional{Cases: []Case{{When: "a = 'x'"}}, Else: want, Into: "a"}, spec.Tables[0].Steps[0].Conditional)
	}
}

func TestParseRefusesWhatIsPastItsLimits(t *testing.T) {
	laughs := "name: v\n$schema:\n  - &m0 {a: STRING}\n"
	for i := range 12 {
		laughs += fmt.Sprintf("  - &m%d {<<: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*m%d, ", i), 9))
	}
	for want, text := range map[string]string{
		"at most 1 MiB":     strings.Repeat("#", maxSpecBytes+1),
		"larger than 4 MiB": laughs + "tables: {t: {source: v.csv, columns: *m12}}",
		"max depth":         "name: " + strings.Repeat("[", 100_000),
	} {
		_, err := Parse("v.yaml", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

// What Parse takes is stored as JSON, and must come back the same and pass an import's checks.
func FuzzParseDefinition(f *testing.F) {
	f.Add(everyKeyText(f))
	f.Add([]byte(`{"name": "\ud83d\udce6", "tables": {"t": {"source": "a.csv", "columns": {"a": null}}}}`))
	f.Add([]byte("name: v\ntables: {a: &t {source: a.csv}, b: {<<: [*t], checks: {maxRejectedShare: 5%}}}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		spec, err := Parse("f", text)
		if err != nil {
			require.True(t, fault.Is(err), err)
			return
		}
		encoded, err := json.Marshal(spec)
		require.NoError(t, err)
		var stored Spec
		require.NoError(t, json.Unmarshal(encoded, &stored))
		require.Equal(t, spec, stored)
		require.NoError(t, stored.Check())
	})
}

func TestAMistakeCarriesItsPlace(t *testing.T) {
	for text, want := range map[string][2]int{
		"name: v\nversion: 2":   {2, 10},
		"name: v\n\ttables: {}": {2, 1},
		"name: a\n---\nname: b": {3, 1},
	} {
		_, err := Parse("v.yaml", []byte(text))
		var at *sqltext.Error
		require.ErrorAs(t, err, &at)
		assert.Equal(t, want, [2]int{at.Line, at.Column}, text)
		assert.Equal(t, "v.yaml", at.File)
	}
}
