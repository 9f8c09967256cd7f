package warehousetest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// CaseTime is the present that the cases expect.
var CaseTime = time.Date(2026, 3, 1, 1, 30, 5, 0, time.UTC)

// A Case is a paragraph of a text file:
//
//	SELECT 7 / 2, 'a'
//	=> 3.5, "a"
//
// Each => line is a row, in order. "=> none" is no row, and "=> OutOfRange: text" is a
// fault whose message holds the text. The cases can read the tables of SampleScope.
type Case struct {
	Place, SQL string
	Want       []string
}

// ReadCases reads the files that match a pattern, and returns the cases of each.
func ReadCases(t *testing.T, pattern string) map[string][]Case {
	files, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, files)
	cases := map[string][]Case{}
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		line := 1
		for paragraph := range strings.SplitSeq(strings.TrimSpace(string(content)), "\n\n") {
			parts := strings.Split(paragraph, "\n=> ")
			require.Greater(t, len(parts), 1, "%s:%d expects nothing", file, line)
			cases[file] = append(cases[file], Case{Place: fmt.Sprintf("%s:%d", file, line), SQL: parts[0], Want: parts[1:]})
			line += strings.Count(paragraph, "\n") + 2
		}
	}
	return cases
}

var expectedFault = regexp.MustCompile(`^([A-Z]\w+): (.*)`)

// Check compares a case with what running it gave.
func (c Case) Check(t *testing.T, page warehouse.Page, err error) {
	t.Helper()
	place := c.Place + "\n" + c.SQL
	if match := expectedFault.FindStringSubmatch(c.Want[0]); match != nil {
		assert.Equal(t, match[1], fault.Code(err).String(), "%s\n%v %v", place, page.Rows, err)
		assert.ErrorContains(t, err, match[2], place)
	} else if assert.NoError(t, err, place) {
		assert.Equal(t, c.Want, RenderRows(page), place)
	}
}

// Stored builds a table, and returns a view that has the query's own column names.
func Stored(t testing.TB, engine warehouse.Engine, tenant, name, sql string) warehouse.Relation {
	built, err := engine.Build(t.Context(), warehouse.Query{Tenant: tenant, SQL: sql}, "scratch_"+name)
	require.NoError(t, err)
	list := make([]string, len(built.Names))
	for i, column := range built.Table.Columns {
		list[i] = column.Name + " AS " + built.Names[i]
	}
	return warehouse.Relation{Table: built.Table, View: "SELECT " + strings.Join(list, ", ") + " FROM " + warehouse.ViewSource}
}

// SampleScope builds the tables that the cases read.
func SampleScope(t testing.TB, engine warehouse.Engine, tenant string) warehouse.Relations {
	orders := Stored(t, engine, tenant, "orders", `SELECT * FROM UNNEST([STRUCT('P1' AS id, 1 AS version, 'abc' AS quantity),
		('P1', 2, '4'), ('P2', 1, '3'), ('P3', 1, '9223372036854775807'), ('P3', 2, '1')])`)
	latest := orders
	latest.View += " QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY version DESC) = 1"
	baskets := Stored(t, engine, tenant, "baskets", `SELECT 1 AS id, [STRUCT('x' AS sku, ['new'] AS tags), ('y', NULL)] AS items
		UNION ALL SELECT 2, NULL`)
	return warehouse.Relations{"orders": orders, "latest_orders": latest, "baskets": baskets}
}

// RenderRows writes rows as a Case expects them.
func RenderRows(page warehouse.Page) []string {
	if len(page.Rows) == 0 {
		return []string{"none"}
	}
	lines := make([]string, len(page.Rows))
	for i, row := range page.Rows {
		lines[i] = renderAll(row, func(i int) schema.Type { return page.Columns[i].Type })
	}
	return lines
}

func renderAll(values []any, typeOf func(int) schema.Type) string {
	parts := make([]string, len(values))
	for i, value := range values {
		parts[i] = render(value, typeOf(i))
	}
	return strings.Join(parts, ", ")
}

func render(value any, t schema.Type) string {
	if value == nil {
		return "NULL"
	}
	switch t.Kind {
	case schema.Array:
		return "[" + renderAll(value.([]any), func(int) schema.Type { return *t.Elem }) + "]"
	case schema.Struct:
		return "{" + renderAll(value.([]any), func(i int) schema.Type { return t.Fields[i].Type }) + "}"
	case schema.String, schema.JSON:
		return strconv.Quote(value.(string))
	case schema.Bytes:
		return fmt.Sprintf("b%q", value.([]byte))
	case schema.Date:
		return value.(time.Time).Format(time.DateOnly)
	case schema.Time:
		return value.(time.Time).Format("15:04:05.999999")
	case schema.Datetime:
		return value.(time.Time).Format("2006-01-02T15:04:05.999999")
	case schema.Timestamp:
		return value.(time.Time).Format(time.RFC3339Nano)
	default:
		return fmt.Sprint(value)
	}
}
