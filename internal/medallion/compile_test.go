package medallion_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/typing"
)

const shopTables = `
name: p
tables:
  orders: {source: {file: a.csv}, key: sale, personal: email, columns: {sale: LONG, day: DATE, email: STRING, total: DECIMAL, weight: DOUBLE}}
  lines: {source: {file: a.csv}, key: line, columns: {line: LONG, sale: LONG, product: STRING, amount: DECIMAL}}
  notes: {source: {file: a.csv}, columns: {sale: LONG, note: STRING}}
  raw: {source: {file: a.csv}}
`

func compileShop(more string) (medallion.Program, error) {
	spec, err := medallion.Parse("", []byte(shopTables+more))
	if err != nil {
		return medallion.Program{}, err
	}
	return medallion.Compile(spec, nil)
}

func shopNode(t *testing.T, more, name string) medallion.Node {
	t.Helper()
	program, err := compileShop(more)
	require.NoError(t, err)
	at := slices.IndexFunc(program.Nodes, func(n medallion.Node) bool { return n.Name == name })
	require.GreaterOrEqual(t, at, 0)
	return program.Nodes[at]
}

func shopMart(from string, steps ...string) string {
	return fmt.Sprintf("gold:\n  m: {from: %s, steps: [{%s}]}\n", from, strings.Join(steps, "}, {"))
}

func shopTable(settings string) string { return "  t: {source: {file: a.csv}, " + settings + "}\n" }

func TestColumnName(t *testing.T) {
	for original, want := range map[string]string{
		"Preço Unitário ": "preco_unitario", "Prec\u0327o": "preco", "orderId": "orderid", "__a--b__": "a_b", "Nº (R$)": "no_r", "\ufeffid": "id",
		"価格 ガス": "価格_ガス", "İl": "il", "%": "", "a\xffb": "a_b",
	} {
		assert.Equal(t, want, medallion.ColumnName(original))
	}
}

func FuzzColumnNameIsItsOwnName(f *testing.F) {
	f.Add("Preço ǅ ﬁm ㎏ कीमत")
	f.Fuzz(func(t *testing.T, original string) {
		name := medallion.ColumnName(original)
		assert.Equal(t, name, medallion.ColumnName(name))
		assert.NotRegexp(t, `^_|_$|__|[^\pL\pN\pM_]`, name)
	})
}

func TestCompileSaysWhatIsWrongAndWhere(t *testing.T) {
	query := func(text string) string {
		return shopMart("orders", fmt.Sprintf("sql: {query: %q, columns: {sale: LONG}, grain: sale}", text))
	}
	for definition, want := range map[string]string{
		shopMart("orders", "filter: total > 0", "text: {column: mail, operations: upper}"):                                                          `mart m: step 2 (text): there is no column "mail"; the columns are sale, day, email, total, weight`,
		shopMart("orders", "text: {column: total, operations: upper}"):                                                                              "total is a DECIMAL, and this works on text",
		shopMart("orders", "replace: {column: total, find: n/a, with: '0'}"):                                                                        "move the step to clean",
		shopMart("orders", "replace: {column: email, match: pattern, find: (a), with: $1}"):                                                         `write a group as \1`,
		shopMart("orders", `replace: {column: email, match: pattern, find: (a), with: '\2'}`):                                                       "is not one of the pattern's 1 groups",
		shopMart("orders", "dates: {column: email, extract: year}"):                                                                                 "declare it as a DATE",
		shopMart("orders", "dates: {column: day, format: MMM-YYYY}"):                                                                                "MMM is not one of",
		shopMart("orders", "dates: {column: day, format: '%Y'}"):                                                                                    "% is not one of",
		shopMart("orders", "dates: {column: day, format: 'HH:MM'}"):                                                                                 "has no time of day",
		shopMart("orders", "dates: {column: day, extract: century}"):                                                                                "the choices are day, hour",
		shopMart("orders", "dates: {column: day, extract: year, truncate: year}"):                                                                   "exactly one of",
		shopMart("orders", "split: {column: email, delimiter: '@', into: [a, a]}"):                                                                  "a is named twice",
		shopMart("orders", "arithmetic: {expression: '1', into: _row}"):                                                                             `write the name "_row" as row`,
		shopMart("orders", "conditional: {when: total > 1, then: 1, else: none, into: x}"):                                                          `"none" is not a LONG`,
		shopMart("orders", "groupBy: {by: day, measures: {n: sum(email)}}"):                                                                         "needs a number",
		shopMart("orders", "groupBy: {by: day}", "filter: total > 0"):                                                                               "the columns are day",
		shopMart("orders", "join: {table: lines, on: {email: sale}}"):                                                                               "give them one type",
		shopMart("orders", "join: {table: orders, on: sale}"):                                                                                       "both sides have a column day",
		shopMart("orders", "join: {table: raw, on: sale}"):                                                                                          "table raw ends in Bronze",
		shopMart("nothing", "filter: 'true'"):                                                                                                       "the known ones are silver_orders",
		"gold: {a: {from: b}, b: {from: orders, steps: [{join: {table: a, on: sale}}]}}":                                                            "gold_a reads gold_b reads gold_a",
		"gold: {orders: {from: orders}, b: {from: orders}}":                                                                                         "could be silver_orders or gold_orders",
		query("SELECT 1 AS sale; DROP TABLE x"):                                                                                                     "it must be one query",
		query("SELECT 1 AS sale) UNION ALL (SELECT 2"):                                                                                              "never opened",
		query("SELECT 1 AS sale /*"):                                                                                                                "never closed",
		query("DELETE FROM input WHERE TRUE"):                                                                                                       "it must be a query",
		query("SELECT sale FROM `bronze_orders`"):                                                                                                   "and not bronze_orders",
		query("SELECT sale FROM whole_silver_orders"):                                                                                               "and not whole_silver_orders",
		shopTable("columns: {a: DOUBLE}, key: a"):                                                                                                   "too inexact",
		shopTable("columns: {a: LONG}, order: a"):                                                                                                   "needs a key",
		shopTable("columns: {a: LONG}, key: a, mode: append, watermark: b"):                                                                         `watermark: there is no column "b"`,
		shopTable("columns: {a: {type: LONG, min: 10, max: 9}}"):                                                                                    "is above max",
		shopTable("columns: {a: {type: DATE, min: 31/12/2026}}"):                                                                                    "write it as 2026-12-31",
		shopTable("columns: {a: {type: STRING, min: 1}}"):                                                                                           "minLength",
		shopTable("columns: {a: {type: STRING, pattern: 'a)|(b'}}"):                                                                                 "not valid RE2",
		shopTable("columns: {a: {type: LONG, references: t.a}}"):                                                                                    "circle",
		shopTable("columns: {a: LONG}, steps: [{groupBy: {by: a}}]"):                                                                                "belongs in a mart",
		shopTable("columns: {a: LONG}, clean: [{filter: a = 'x'}]"):                                                                                 "move this to steps",
		shopTable("columns: {a: LONG}, clean: [{text: {column: a, operations: digits, into: b}}]"):                                                  "declare b",
		shopTable("columns: {a: LONG}, partitionBy: a"):                                                                                             "not a DATE",
		shopTable("steps: [{filter: 'true'}]"):                                                                                                      "ends in Bronze",
		shopMart("orders", "filter: 'true'") + "dashboard: {kpis: {label: a, mart: m, value: max(email)}}":                                          "email is personal",
		shopMart("orders", "filter: 'true'") + "dashboard: {charts: {title: a, mart: m, x: email, y: total}}":                                       "email is personal",
		shopMart("lines", "groupBy: {by: [sale, product], measures: {a: avg(amount)}}") + "dashboard: {charts: {title: a, mart: m, x: sale, y: a}}": "cannot be added up",
	} {
		_, err := compileShop(definition)
		if assert.ErrorContains(t, err, want, definition) {
			assert.Equal(t, codes.InvalidArgument, fault.Code(err))
		}
	}
}

func TestAMultipliedMeasureIsRefused(t *testing.T) {
	const toLines, toOrders = "join: {table: lines, on: sale}", "join: {table: orders, on: sale}"
	measure := func(call string) string { return "groupBy: {measures: {s: " + call + "}}" }
	computed := func(expression string) string {
		return fmt.Sprintf("arithmetic: {expression: %q, into: x}", expression)
	}
	for name, definition := range map[string]string{
		"one to many":            shopMart("orders", toLines, measure("sum(total)")),
		"many to one":            shopMart("lines", toOrders, measure("avg(total)")),
		"a table with no key":    shopMart("orders", "join: {table: notes, on: sale}", measure("sum(total)")),
		"a count of values":      shopMart("orders", toLines, measure("count(sale)")),
		"a count of rows":        shopMart("orders", toLines, measure("count()")),
		"a scaled column":        shopMart("lines", toOrders, computed("round(total * 0.9, 2)"), measure("sum(x)")),
		"a term of a sum":        shopMart("lines", toOrders, computed("total + amount"), measure("sum(x)")),
		"a branch":               shopMart("lines", toOrders, computed("if(amount > 0, total, 0)"), measure("sum(x)")),
		"times a flag":           shopMart("lines", computed("if(amount > 0, 1, 0)"), toOrders, computed("x * total"), measure("sum(x)")),
		"a column of ones":       shopMart("orders", toLines, computed("1"), measure("sum(x)")),
		"a filled column":        shopMart("orders", toLines, "replace: {column: total, find: '', with: '0', into: x}", measure("sum(x)")),
		"a max in finer groups":  shopMart("orders", toLines, "groupBy: {by: [sale, product], measures: {x: max(total)}}", measure("sum(x)")),
		"a key that was changed": shopMart("orders", "arithmetic: {expression: sale * 0, into: sale}") + "  n: {from: lines, steps: [{join: {table: m, on: sale}}, {" + measure("sum(amount)") + "}]}",
		"through SQL":            shopMart("orders", toLines, "sql: {query: SELECT * FROM input, columns: {line: LONG, total: DECIMAL}, grain: line}", measure("sum(total)")),
		"in another mart":        shopMart("orders", toLines) + "  n: {from: m, steps: [{" + measure("sum(total)") + "}]}",
		"in a KPI":               shopMart("orders", toLines) + "dashboard: {kpis: {label: a, mart: m, value: sum(total)}}",
		"in a chart":             shopMart("orders", toLines) + "dashboard: {charts: {title: a, mart: m, x: day, y: total}}",
	} {
		_, err := compileShop(definition)
		assert.ErrorContains(t, err, "because the join of mart", name)
	}
	for name, definition := range map[string]string{
		"the many side":         shopMart("orders", toLines, measure("sum(amount)")),
		"a lookup":              shopMart("lines", toOrders, "groupBy: {by: day, measures: {a: sum(amount), n: count(), orders: countDistinct(sale), top: max(total)}}"),
		"a share":               shopMart("lines", toOrders, computed("weight * amount / total"), measure("sum(x)")),
		"a flag of the lookup":  shopMart("lines", toOrders, computed("if(total > 0, 1, 0)"), measure("sum(x)")),
		"grouped back":          shopMart("lines", toOrders, "groupBy: {by: [sale, total]}", measure("sum(total)")),
		"grouped before":        shopMart("lines", "groupBy: {by: sale, measures: {amount: sum(amount)}}", toOrders, measure("sum(total)")),
		"unique by a check":     "gold:\n  n: {from: notes, checks: {unique: sale}}\n  m: {from: orders, steps: [{join: {table: n, on: sale}}, {" + measure("sum(total)") + "}]}",
		"the default dashboard": shopMart("orders", toLines),
	} {
		_, err := compileShop(definition)
		assert.NoError(t, err, name)
	}
}

func TestGrainFollowsTheSteps(t *testing.T) {
	for definition, want := range map[string][]string{
		shopMart("orders", "filter: total > 0"):                                        {"sale"},
		shopMart("lines", "join: {table: orders, on: sale}"):                           {"line"},
		shopMart("orders", "join: {table: lines, on: sale, columns: {item: line}}"):    {"sale", "item"},
		shopMart("orders", "join: {table: lines, on: sale, columns: amount}"):          nil,
		shopMart("orders", "groupBy: {by: day}"):                                       {"day"},
		shopMart("orders", "groupBy: {by: day}", "dates: {column: day, format: YYYY}"): nil,
	} {
		assert.Equal(t, want, shopNode(t, definition, "gold_m").Grain, definition)
	}
	checked := shopNode(t, shopTable("columns: {a: LONG, b: LONG}, key: a, checks: {unique: [[a, b], [b]]}"), "silver_t")
	assert.Equal(t, [][]string{{"b"}}, checked.Unique, "what the key implies needs no query")
}

func TestWhatASQLStepMayRevealIsPersonal(t *testing.T) {
	personal := func(query string) []string {
		return shopNode(t, shopMart("orders", fmt.Sprintf("sql: {query: %q, reads: lines, columns: {x: STRING}, grain: x}", query)), "gold_m").Personal
	}
	for _, query := range []string{
		"SELECT UPPER(`EMAIL`) AS x FROM input",
		"SELECT TO_JSON_STRING(input) AS x FROM input",
		"SELECT FORMAT('%t', i) AS x FROM lines l JOIN input i USING (sale)",
		"SELECT FORMAT('%t', i) AS x FROM lines, input AS i",
		"SELECT FORMAT('%t', `where`) AS x FROM input `where`",
		"SELECT FORMAT('%t', t) AS x FROM (SELECT * FROM input) t",
		"SELECT FORMAT('%t', t) AS x FROM (FROM input) t",
		"SELECT FORMAT('%t', t) AS x FROM (SELECT i.* REPLACE (1 AS sale) FROM input i) t",
		"SELECT FORMAT('%t', t) AS x FROM (SELECT i.* FROM input i) t",
		"SELECT FORMAT('%t', t) AS x FROM input TABLESAMPLE SYSTEM (100 PERCENT) AS t",
		"SELECT 1, NULL, '' AS x, 1, 1 UNION ALL SELECT * FROM input",
		"SELECT 1 FROM lines |> JOIN input ON TRUE |> AS t |> SELECT FORMAT('%t', t) AS x",
	} {
		assert.Equal(t, []string{"x"}, personal(query), query)
	}
	for _, query := range []string{
		"SELECT 'email' AS x FROM input -- email",
		"SELECT *, total * 2 AS x FROM input",
		"SELECT COUNT(*) AS x, EXTRACT(YEAR FROM i.day) FROM input i LEFT JOIN lines AS l ON l.sale = i.sale GROUP BY 2",
		"WITH a AS (SELECT sale FROM input) SELECT sale AS x FROM a",
	} {
		assert.Empty(t, personal(query), query)
	}
}

func TestBronzeHasTheMarksUnderItsOwnNames(t *testing.T) {
	table := shopTable("personal: [mail, undeclared, cpf], columns: {mail: {from: e_mail}, again: {from: e_mail}, doc: STRING, cpf: STRING, n: LONG}," +
		"clean: [{text: {column: doc, operations: digits, into: cpf}}]")
	assert.Subset(t, shopNode(t, table, "bronze_t").Personal, []string{"e_mail", "undeclared", "doc", "_extra"})
	assert.Equal(t, []string{"mail", "again", "doc", "cpf"}, shopNode(t, table, "silver_t").Personal)
}

func TestCompileIsRepeatableAndOrdersItsNodes(t *testing.T) {
	spec, err := medallion.Parse("", []byte(shopTables+shopTable("columns: {a: {type: LONG, references: u.a}}")+"  u: {source: {file: a.csv}, columns: {a: LONG}}\n"+
		"gold: {b: {from: a}, a: {from: t, steps: [{join: {table: lines, on: {a: sale}}}]}}"))
	require.NoError(t, err)
	readings := medallion.Readings{"orders": {"total": {Format: typing.Format{Decimal: ","}}, "day": {Absent: true}}}
	first, err := medallion.Compile(spec, readings)
	require.NoError(t, err)
	for range 20 {
		again, err := medallion.Compile(spec, readings)
		require.NoError(t, err)
		require.Equal(t, first, again)
	}
	var before []string
	for _, node := range first.Nodes {
		assert.Subset(t, before, node.Reads, node.Name)
		if node.Layer == medallion.Rejected {
			assert.Equal(t, medallion.Silver.Table(node.Declared), before[len(before)-1])
		}
		before = append(before, node.Name)
	}
	assert.Len(t, before, 18)
}

func FuzzSQLStep(f *testing.F) {
	f.Add("WITH a AS (SELECT i.* FROM input AS i) SELECT `sale` FROM a JOIN silver_lines l USING (sale); -- end")
	f.Add("SELECT '''a\n)''' AS sale /* ) */ FROM (FROM input)")
	spec, err := medallion.Parse("", []byte(shopTables+shopMart("orders", "sql: {query: SELECT 1, columns: {sale: LONG}, grain: sale}")))
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, query string) {
		spec.Marts[0].Steps[0].SQL.Query = query
		program, err := medallion.Compile(spec, nil)
		if err != nil {
			require.Equal(t, codes.InvalidArgument, fault.Code(err))
			return
		}
		depth, last := 0, ""
		for token := range sqltext.Tokens(program.Nodes[len(program.Nodes)-1].SQL) {
			require.NotEqual(t, ";", token.Text)
			depth, last = depth+map[string]int{"(": 1, ")": -1}[token.Text], token.Text
			require.GreaterOrEqual(t, depth, 0)
		}
		require.Zero(t, depth)
		require.Equal(t, "_step_1_sql", last)
	})
}

func TestATableCompilesWithOnlyWhatItReads(t *testing.T) {
	spec, err := medallion.Parse("", []byte(shopTables+shopMart("lines", "join: {table: orders, on: sale}")))
	require.NoError(t, err)
	readings := medallion.Readings{"orders": {"weight": {Absent: true}, "total": {Format: typing.Format{Decimal: typing.Comma}}}}
	whole, err := medallion.Compile(spec, readings)
	require.NoError(t, err)
	for _, node := range whole.Nodes {
		nodes, err := medallion.CompileTable(spec, readings, node.Name)
		require.NoError(t, err)
		assert.Contains(t, nodes, node)
		assert.Subset(t, whole.Nodes, nodes)
	}
	for name, count := range map[string]int{"bronze_raw": 1, "rejected_notes": 3, "gold_m": 7, "gold_notes": 0} {
		nodes, err := medallion.CompileTable(spec, readings, name)
		require.NoError(t, err)
		assert.Len(t, nodes, count, name)
	}
}

func TestOnlyEqualDefinitionsShareAProgram(t *testing.T) {
	planned := func(more string) medallion.Program {
		spec, err := medallion.Parse("", []byte(shopTables+more))
		require.NoError(t, err)
		want, err := medallion.Compile(spec, nil)
		require.NoError(t, err)
		program, err := medallion.Planned(spec)
		require.NoError(t, err)
		require.Equal(t, want, program)
		return program
	}
	plain, marked := shopTable("columns: {a: STRING}"), shopTable("columns: {a: STRING}, personal: a")
	assert.Same(t, &planned(plain).Nodes[0], &planned(plain).Nodes[0])
	assert.NotEqual(t, planned(plain), planned(marked))
}
