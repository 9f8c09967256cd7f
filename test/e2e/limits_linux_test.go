package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

// memoryCap is what the whole server may ever hold while it refuses. Each bomb inflates to twice as much.
const memoryCap = 2 << 30

// capMemory kills a server that passes the cap, as a container's limit would. An rlimit would count memory that is only reserved.
func capMemory(t *testing.T, server *harness.Server) {
	pid := server.PID()
	require.Positive(t, harness.PeakMemory(pid))
	var watching sync.WaitGroup
	t.Cleanup(watching.Wait)
	watching.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(5 * time.Millisecond) {
			if peak := harness.PeakMemory(pid); peak > memoryCap {
				t.Errorf("the server was killed, as it held %d MiB", peak>>20)
				server.Kill()
				return
			}
		}
	})
}

// numbered joins a format for each number below count.
func numbered(count int, format, separator string) string {
	parts := make([]string, count)
	for n := range parts {
		parts[n] = fmt.Sprintf(format, n)
	}
	return strings.Join(parts, separator)
}

func nested(depth int, opening, middle, closing string) string {
	return strings.Repeat(opening, depth) + middle + strings.Repeat(closing, depth)
}

func TestInputPastALimitIsRefusedWithinAMemoryCap(t *testing.T) {
	peer := serveBombs(t)
	server := harness.NewEmbedded(t).Serve("--memory-limit", "256MiB", "--allow-addresses", peer.Listener.Addr().String())
	capMemory(t, server)
	server.Run("run", harness.Folder(t, map[string]string{
		"eclusa.yaml": "connectors: {erp: {stagings: {loose: {key: id, flexible: true, fields: {id: STRING}}}}}\ndataModels: {hooked: {fields: {id: STRING}}}\npipelines: [sales.yaml]",
		"sales.yaml":  "version: 1\nname: sales\ntables:\n  orders:\n    source: {file: a.csv}\n    columns: {id: STRING}\n",
		"a.csv":       "id\na\n",
	}))
	api := server.API(server.Key("tenant-admin"))
	const megabyte = 1 << 20
	quoted := func(text string) string {
		encoded, err := json.Marshal(text)
		require.NoError(t, err)
		return string(encoded)
	}
	// A gzip stream may have many members, so one megabyte is compressed once.
	bomb := func(start, repeated string) string {
		return gzipped(t, start) + strings.Repeat(gzipped(t, strings.Repeat(repeated, megabyte/len(repeated))), 2*memoryCap/megabyte)
	}
	refused := func(name, method, path, body string, status int, message string) {
		t.Run(name, func(t *testing.T) {
			reply := api.For(t).Do(method, path, body)
			assert.Equal(t, status, reply.Status)
			assert.Regexp(t, message, reply.Body[:min(len(reply.Body), 2500)])
			peak := harness.PeakMemory(server.PID())
			t.Logf("peak memory so far: %d MiB", peak>>20)
			assert.Less(t, peak, int64(memoryCap))
		})
	}
	intake := func(name, body, message string) {
		refused("intake/"+name, "POST", harness.IntakePath("erp.loose"), body, http.StatusRequestEntityTooLarge, message)
	}
	file := func(name, body, message string) {
		refused("ingest/"+name, "PUT", "/api/v1/connectors/erp/stagings/loose/files/"+name, body, http.StatusBadRequest, message)
	}
	upload := func(name, body, message string) {
		refused("upload/"+name, "PUT", "/api/v1/pipelines/sales/tables/orders/files/"+name, body, http.StatusBadRequest, message)
	}
	sql := func(name, text, message string) {
		refused("sql/"+name, "POST", "/api/v1/query", `{"sql": `+quoted(text)+`}`, http.StatusBadRequest, message)
	}
	definition := func(name, text, message string) {
		refused("medallion/"+name, "POST", "/api/v1/medallions", `{"definitions": [{"path": "p.yaml", "text": `+quoted(text)+`}]}`, http.StatusBadRequest, message)
	}

	// Just past the limit, so that the whole request is sent before the answer closes the connection.
	large := `{"sql": "` + strings.Repeat(" ", 32*megabyte) + `"}`
	refused("request/REST", "POST", "/api/v1/query", large, http.StatusBadRequest, `"code":\s*8,.*at most 32 MB`)
	refused("request/Carol", "POST", "/api/v2/bigQuery/query", large, http.StatusRequestEntityTooLarge, "at most 32 MB")
	assert.Contains(t, callGRPC(dialGRPC(t, server), api, pb.QueryService_Query_FullMethodName, &pb.QueryRequest{Sql: large}).Body, "larger than max")
	refused("request/nesting", "PUT", "/api/v1/models/m", nested(200_000, `{"fields":[`, "", "]}"), http.StatusBadRequest, "depth")

	endless := bomb(`{"id": "`, "x")
	intake("inflation", bomb(`{"id": "a"}`, `{"id": "`+strings.Repeat("x", 4000)+`"}`+"\n"), "over 100 MB once inflated")
	intake("records", gzipped(t, strings.Repeat(`{"id":1}`, 1_000_001)), "at most 1000000 records")
	intake("record", endless, "record is over 16 MB")
	intake("fields", `{"id": 1, `+numbered(200_000, `"f%d": 1`, ",")+`}`, "at most 2000 fields")
	intake("nesting", `{"id": 1, "a": `+nested(1_000_000, `{"a":`, "1", "}")+`}`, "at most 15 levels")
	file("record.json.gz", endless, "record is over 16 MB")
	file("cells.csv", "id"+strings.Repeat(",a", 20_000)+"\n", "over 16384 cells")
	upload("quote.csv.gz", bomb("id\n\"", "x"), "row is over 16 MB")
	upload("cells.csv.gz", bomb("id", ",a"), "over 16384 cells")
	upload("value.json.gz", endless, "over 16 MB")
	upload("keys.json", "[{"+numbered(20_000, `"k%d": 1`, ",")+"}]", "16384 different keys")
	const sheet, texts = "xl/sheet.xml", "xl/strings.xml"
	const row = `<worksheet><sheetData><row>`
	upload("sheets.xlsx", workbookBomb(t, sheet, row, " ", 8<<10+1), "over 8 GB once inflated")
	upload("texts.xlsx", workbookBomb(t, texts, "<sst>", "<si><t>x</t></si>", 600), "over 512 MB once inflated")
	upload("cell.xlsx", workbookBomb(t, sheet, row+`<c t="inlineStr"><is><t>`, "x", memoryCap/megabyte), "over 16 MB")
	upload("cells.xlsx", workbookBomb(t, sheet, row, "<c><v>1</v></c>", 2*memoryCap/megabyte), "row 1 .* over 16384 cells")
	late := row + strings.Repeat("<c><v>1</v></c></row><row>", 20_000)
	upload("late-cells.xlsx", workbookBomb(t, sheet, late, "<c><v>1</v></c>", 2*memoryCap/megabyte), "row 20001 .* over 16384 cells")
	upload("late-cell.xlsx", workbookBomb(t, sheet, late+"<c><v>", "1", 2*memoryCap/megabyte), "row 20001 .* over 16 MB")
	upload("count.xlsx", workbookBomb(t, texts, "<sst>", "<si><t>x</t></si>", 500), "over 20000000 different texts")
	upload("nesting.xlsx", workbookBomb(t, "xl/workbook.xml", "<workbook>", "<a>", 63), "over 64 levels")
	assert.Contains(t, announce(t, api, "/api/v1/pipelines/sales/tables/orders/files/large.csv", 16<<30+1), "over 16 GB")
	upload("page.parquet", parquetOf(t, 0, 257*megabyte), "over 256 MB")
	upload("row.parquet", parquetOf(t, 0, 17*megabyte), "row is over 16 MB")
	upload("nesting.parquet", parquetOf(t, 1000, 1), "over 64 levels")
	api.OK("PUT", "/api/v1/pipelines/sales/tables/orders/files/wide.csv", "id,"+numbered(2000, "c%d", ",")+"\n"+numbered(2001, "%d", ",")+"\n")
	wide, _ := api.Await(api.Start("sales"), pb.Task_FAILED)
	assert.Contains(t, wide.Error, "more than 2000 columns")

	sql("text", "SELECT '"+strings.Repeat("x", megabyte)+"'", "limit is 1048576")
	sql("tokens", "SELECT 1"+strings.Repeat(",1", 50_000), "100000 tokens")
	sql("brackets", "SELECT "+nested(40_000, "(", "1", ")"), "200 levels of brackets")
	sql("operators", "SELECT 1"+strings.Repeat("+1", 5000), "600")
	sql("subqueries", "SELECT "+nested(40, "(SELECT ", "1", ")"), `\b10\b`)
	sql("blocks", nested(51, "BEGIN ", "SELECT 1;", " END;"), `\b50\b`)
	sql("columns", "SELECT 1"+strings.Repeat(",1", 10_000), "10000")
	sql("selects", "SELECT 1"+strings.Repeat(" UNION ALL SELECT 1", 2500), "2500")
	sql("CTEs", "WITH "+numbered(301, "t%d AS (SELECT 1)", ",")+" SELECT 1", "300")
	sql("recursion", "WITH RECURSIVE r AS (SELECT 1 n UNION ALL SELECT n + 1 FROM r) SELECT MAX(n) FROM r", "500")
	sql("variable", "DECLARE v STRING DEFAULT REPEAT('x', 1000000); SET v = v || v", "at most 1 MB")
	sql("variables", "DECLARE "+numbered(12, "v%d", ",")+" STRING DEFAULT REPEAT('x', 900000)", "all together 10 MB")
	sql("loop", "FOR r IN (SELECT x FROM UNNEST(GENERATE_ARRAY(0, 100000)) x) DO SELECT 1; END FOR", "at most 100000 rows")
	sql("calls", "CREATE TEMP FUNCTION f(x INT64) AS (x); SELECT [f(1)"+strings.Repeat(",f(1)", 5000)+"]", "5000 calls")
	sql("result", "SELECT TRUE FROM UNNEST(GENERATE_ARRAY(1, 3163)), UNNEST(GENERATE_ARRAY(1, 3163))", "limit is 10000000")
	refused("sql/Carol's page", "POST", "/sql/v1/query/v1/query", `{"query": "SELECT REPEAT('x', 100000) x FROM UNNEST(GENERATE_ARRAY(1, 200))"}`, http.StatusRequestEntityTooLarge, "over 16 MB")
	sql("repeat", "SELECT REPEAT('x', 4000000000)", "(?i)limit|at most|exceed|too l")
	sql("array", "SELECT GENERATE_ARRAY(1, 4000000000)", "more than 10000000 elements")
	sql("memory", "SELECT LENGTH(STRING_AGG(REPEAT('x', 1000) || CAST(a + b AS STRING))) FROM UNNEST(GENERATE_ARRAY(1, 2000)) a, UNNEST(GENERATE_ARRAY(1, 2000)) b", "more memory")

	definition("text", "# "+strings.Repeat("x", megabyte), "at most 1 MiB")
	aliases := "a0: &a0 [" + strings.Repeat("xxxxxxxx,", 9) + "x]\n"
	for n := 1; n < 12; n++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", n, strings.Repeat(fmt.Sprintf("*a%d,", n-1), 10))
	}
	definition("aliases", aliases, "larger than 4 MiB|a0")
	definition("nesting", "tables: "+nested(400_000, "[", "", "]"), "depth")
	definition("steps", "version: 1\nname: p\ntables: {t: {source: {file: a.csv}, columns: {a: STRING}, clean: ["+
		numbered(101, "{replace: {column: a, find: x%d, with: y}}", ",")+"]}}", "at most 100 steps")
	refused("manifest/nesting", "POST", "/api/v1/manifests", `{"manifest": {"path": "p.json", "text": "`+nested(megabyte, "[", "", "]")+`"}}`, http.StatusBadRequest, "depth|deep")
	refused("table/fields", "PUT", "/api/v1/connectors/erp/stagings/wide",
		`{"key": ["f0"], "fields": [`+numbered(2001, `{"name": "f%d", "type": "STRING"}`, ",")+`]}`, http.StatusBadRequest, "2000")
	refused("model/arrays", "PUT", "/api/v1/models/m",
		`{"fields": [`+nested(9, `{"name": "a", "type": "OBJECT", "repeated": true, "fields": [`, `{"name": "a", "type": "STRING"}`, "]}")+`]}`, http.StatusBadRequest, "inside 8 others")
	refused("model/indexes", "PUT", "/api/v1/models/m", `{"fields": [`+numbered(17, `{"name": "f%d", "type": "STRING"}`, ",")+
		`], "lowLatency": {"enabled": true, "indexes": [`+numbered(17, `"f%d"`, ",")+`]}}`, http.StatusBadRequest, "limit of 16")
	refused("subscription/headers", "POST", "/api/v1/models/hooked/subscriptions",
		`{"name": "s", "settings": {"url": "`+peer.URL+`", "headers": {`+numbered(33, `"X-%d": "v"`, ",")+`}}}`, http.StatusBadRequest, "at most 32 headers")
	refused("schedule/expressions", "POST", "/api/v1/pipelines/sales/schedule/enable",
		`{"timeZone": "UTC", "cronExpressions": [`+numbered(33, `"0 %d 8 * * ?"`, ",")+`]}`, http.StatusBadRequest, "at most 32 cron")

	for name, message := range map[string]string{"endless": "download is larger than 64 MiB", "packed": "larger than 256 MiB, unpacked"} {
		api.OK("POST", "/api/v1/apps", fmt.Sprintf(`{"name": %q, "repository": "%s/%[1]s.git"}`, name, peer.URL))
		refused("git/"+name, "POST", "/api/v1/apps/"+name+"/checkout", "{}", http.StatusBadRequest, message)
	}
	api.OK("PATCH", "/api/v1/sources/shop", `{"url": "`+peer.URL+`"}`)
	refused("source/page", "POST", "/api/v1/sources/shop/test", `{"target": "/endless"}`, http.StatusBadRequest, "page is larger than 64 MiB")
	assert.Contains(t, server.Fail("run", harness.Folder(t, map[string]string{
		"eclusa.yaml": "pipelines: [shop.yaml]",
		"shop.yaml":   "version: 1\nname: shop\ntables: {tiny: {source: {connection: shop, path: /tiny, paging: {type: none}}, columns: {id: STRING}}}",
	})), "more than 200000 rows")

	assert.Equal(t, `[["0","1"]]`, api.Rows("SELECT (SELECT COUNT(*) FROM stg_erp_loose), COUNT(*) FROM silver_orders"), "nothing was stored, and the server goes on")
	assert.Equal(t, []string{"n"}, api.Intake("erp.loose", `{"id": 1, "n": 1}`).AddedFields)
}
