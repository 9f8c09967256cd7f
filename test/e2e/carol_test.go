package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

// carolClient sends what pyCarol does.
type carolClient struct{ harness.API }

func newCarolClient(t *testing.T, server *harness.Server, key string) carolClient {
	return carolClient{server.API("").For(t).With("X-Auth-Key", key).With("X-Auth-ConnectorId", "f9953f6645f449baaccd16ab462f9b64").With("Content-Type", "application/json")}
}

// answer makes a call that must get a status, and decodes the answer.
func (c carolClient) answer(status int, method, path, body string) (answer map[string]any) {
	c.T.Helper()
	if !strings.HasPrefix(path, "/") {
		path = "/api/" + path
	}
	reply := c.Do(method, path, body)
	require.Equal(c.T, status, reply.Status, "%s %s: %s", method, path, reply.Body)
	require.NoError(c.T, json.Unmarshal([]byte(reply.Body), &answer), reply.Body)
	return answer
}

func (c carolClient) call(method, path, body string) map[string]any {
	c.T.Helper()
	return c.answer(http.StatusOK, method, path, body)
}

func (c carolClient) refusal(status int, method, path, body string) any {
	c.T.Helper()
	answer := c.answer(status, method, path, body)
	assert.EqualValues(c.T, status, answer["errorCode"])
	assert.Contains(c.T, answer, "possibleResponsibleField")
	return answer["errorMessage"]
}

func (c carolClient) sendGzip(path, records string) {
	c.T.Helper()
	packed := gzipped(c.T, records)
	reply := c.With("Content-Encoding", "gzip").Do("POST", path, packed)
	for tries := 0; reply.Status == http.StatusConflict && tries < 10; tries++ {
		reply = c.With("Content-Encoding", "gzip").Do("POST", path, packed)
	}
	require.Equal(c.T, http.StatusOK, reply.Status, reply.Body)
}

func TestCarolsClientsWorkUnchanged(t *testing.T) {
	install := harness.NewInstall(t)
	server := install.Serve("--allow-addresses", "127.0.0.1")
	key, viewerKey := install.Key("tenant-admin"), install.Key("viewer")
	own, c, viewer := server.API(key), newCarolClient(t, server, key), newCarolClient(t, server, viewerKey)
	step := func(name string, run func(t *testing.T, c carolClient, own harness.API)) {
		t.Run(name, func(t *testing.T) { run(t, carolClient{c.For(t)}, own.For(t)) })
	}
	tenant := c.call("GET", "v1/tenants/current", "")["mdmId"].(string)
	connector := c.call("POST", "v1/connectors", `{"mdmName": "Shop", "mdmGroupName": "Others", "mdmLabel": {"en-US": "Shop"}}`)["mdmId"].(string)
	schemaPath := "v2/staging/tables/orders/schema?connectorId=" + connector
	const schema = `{"mdmStagingType": "orders", "mdmCrosswalkTemplate": {"mdmCrossreference": {"orders": ["id"]}}, "mdmFlexible": "false", "mdmExportData": false,
		"mdmStagingMapping": {"properties": {"id": {"type": "integer"}, "buyer": {"type": "string"}, "sizes": {"type": "integer"}, "extra": {"type": "object"},
		"lines": {"type": "object", "properties": {"sku": {"type": "string"}}}}}}`

	step("logging in", func(t *testing.T, c carolClient, _ harness.API) {
		for version := 1; version <= 6; version++ {
			assert.Equal(t, "default", c.call("GET", fmt.Sprintf("v%d/organizations/current", version), "")["mdmName"])
		}
		assert.Equal(t, tenant, c.call("GET", "v2/tenants/domain/dev", "")["mdmId"])
		c.refusal(403, "GET", "v2/tenants/domain/other", "")
		c.call("GET", "v1/organizations/domain/default", "")

		nobody := carolClient{server.API("").For(t).With("Content-Type", "application/x-www-form-urlencoded")}
		nobody.refusal(401, "GET", "v1/tenants/current", "")
		const login = "grant_type=password&username=a%40example.com&subdomain=dev&orgSubdomain=default&connectorId=x&password="
		assert.Equal(t, "password", nobody.answer(401, "POST", "v5/oauth2/token", login+"wrong")["possibleResponsibleField"])
		token := nobody.call("POST", "v5/oauth2/token", login+key)
		assert.Positive(t, token["expires_in"])
		assert.Positive(t, token["timeIssuedInMillis"])
		nobody.call("POST", "v3/oauth2/token", fmt.Sprint("grant_type=refresh_token&refresh_token=", token["refresh_token"]))
		nobody.call("GET", fmt.Sprint("v5/oauth2/token/", token["access_token"]), "")
		user := carolClient{nobody.With("Authorization", token["access_token"].(string))}
		assert.EqualValues(t, 1, user.call("GET", "v1/connectors", "")["totalHits"])

		issued := user.call("POST", "v2/apiKey/issue", "connectorId="+connector)["X-Auth-Key"].(string)
		assert.Equal(t, "MEMBER", user.call("GET", "v2/apiKey/details?apiKey="+issued, "")["role"])
		user.call("DELETE", "v2/apiKey/revoke?connectorId="+connector, "")
		newCarolClient(t, server, issued).refusal(401, "GET", "v1/tenants/current", "")
	})

	step("connectors", func(t *testing.T, c carolClient, own harness.API) {
		assert.Contains(t, c.refusal(409, "POST", "v1/connectors", `{"mdmName": "shop"}`), "already exists")
		assert.Equal(t, connector, c.call("GET", "v1/connectors/name/Shop", "")["mdmId"])
		assert.Equal(t, "shop", c.call("GET", "v1/connectors/"+connector, "")["mdmName"])
		assert.EqualValues(t, 1, c.call("GET", "v1/connectors?offset=0&pageSize=-1&sortOrder=ASC&includeMappings=False", "")["count"])
		assert.Equal(t, map[string]any{"count": 0.0, "totalHits": 1.0, "hits": []any{}}, c.call("GET", "v1/connectors?offset=5", ""))
		own.OK("GET", "/api/v1/connectors", "", &pb.ListConnectorsResponse{})
		server.API("").For(t).With("X-Auth-Key", key).OK("GET", "/api/v1/connectors", "", &pb.ListConnectorsResponse{})
	})

	step("schemas and intake", func(t *testing.T, c carolClient, own harness.API) {
		c.refusal(404, "GET", schemaPath, "")
		c.call("POST", schemaPath, schema)
		assert.Contains(t, c.refusal(409, "POST", schemaPath, schema), "already exists")
		assert.Equal(t, map[string]any{"mdmCrossreference": map[string]any{"orders": []any{"id"}}}, c.call("GET", schemaPath, "")["mdmCrosswalkTemplate"])
		assert.JSONEq(t, `["orders"]`, c.Do("GET", "/api/v1/staging/connectors/"+connector+"/tables", "").Body)
		assert.Equal(t, `[["0"]]`, own.Rows("SELECT COUNT(*) FROM stg_shop_orders"))

		query, batch := "?returnData=false&connectorId="+connector, tenant+"-pycarol-1790000000"
		c.refusal(400, "POST", "v2/staging/intake/orders"+query, `[{"id": 1, "buyer": ["so this settles nothing"]}, {"id": "x"}]`)
		c.sendGzip("/api/v2/staging/intake/orders"+query+"&batchId="+batch+"&batchIdSequence=1",
			`[{"id": 1, "buyer": "ana", "sizes": [38, 39], "extra": {"n": 1.10}, "lines": [{"sku": "a"}, {"sku": "b"}]}, {"id": 2, "buyer": "bia", "lines": {"sku": "c"}}]`)
		c.call("POST", "v3/staging/batch/"+batch+"/summary", `{"totalRecords": 1, "totalRequests": 1, "timestampStart": "2026-01-01T00:00:00Z", "timestampEnd": "2026-01-01T00:00:01Z"}`)
		c.call("PUT", schemaPath, strings.Replace(schema, `"buyer": {`, `"buyer": {"eclusaPersonal": true, `, 1))
		c.call("PUT", schemaPath, schema)
		assert.Equal(t, true, c.call("POST", "v3/staging/intake/orders"+query, `{"id": 3}`)["success"])
		c.call("POST", "v2/staging/tables/orders"+query, `[{"id": 4}]`)
		c.call("POST", "v2/staging/tables/orders/sync"+query, `[{"id": 5, "buyer": "eva"}]`)
		c.call("DELETE", "v2/staging/tables/orders/using_identifier"+query+"&propagateCleanup=True&crosswalks="+url.QueryEscape(`{"orders": {"id": "3"}}`), "")
		c.call("DELETE", "v2/staging/tables/orders/using_identifier"+query, `[{"id": 4}]`)
		assert.Equal(t, `[["1",["38","39"],"{\"n\": 1.10}",[{"sku":"a"},{"sku":"b"}]],["2",[],null,[{"sku":"c"}]],["5",[],null,[]]]`,
			own.Rows("SELECT id, sizes, extra, lines FROM deduplicated_stg_shop_orders ORDER BY id"))

		c.call("POST", "v2/staging/tables/plain/schema?connectorId=f9953f6645f449baaccd16ab462f9b64", schema)
		c.call("POST", "v2/staging/intake/plain?connectorId=f9953f6645f449baaccd16ab462f9b64", `[{"id": 1}]`)
		assert.Equal(t, `[["1"]]`, own.Rows("SELECT id FROM stg_pycarol_plain"))
	})

	var model string
	step("data models", func(t *testing.T, c carolClient, _ harness.API) {
		assert.EqualValues(t, 0, c.call("GET", "v1/admin/fields?offset=0&pageSize=100&sortOrder=ASC", "")["totalHits"])
		assert.Contains(t, c.Do("GET", "/api/v1/admin/fields/possibleTypes", "").Body, `"NESTED"`)
		const snapshot = `{"entityTemplateName": "sales", "label": {"en-US": "Sales"}, "fields": [{"mdmName": "id", "mdmMappingDataType": "long"}, {"mdmName": "buyer", "mdmMappingDataType": "string"}]}`
		model = c.call("POST", "v1/entities/templates/snapshot", snapshot)["mdmId"].(string)
		assert.Contains(t, c.refusal(409, "POST", "v1/entities/templates/snapshot", snapshot), "already exists")
		c.call("POST", "v1/entities/templates/"+model+"/publish", "")
		assert.Equal(t, "PRODUCTION", c.call("GET", "v1/entities/templates/name/sales", "")["mdmEntitySpace"])
		assert.Len(t, c.call("GET", "v1/entities/templates/"+model+"/working", "")["mdmFields"], 2)
		assert.Equal(t, "sales", c.call("GET", "v1/entities/templates/"+model+"/snapshot?entitySpace=PRODUCTION", "")["entityTemplateName"])
		c.call("POST", "v1/admin/entities/templates/generateSqlTables", "")
		c.call("POST", "v3/staging/generateSqlTables?connectorId="+connector, "")
	})

	step("subscriptions", func(t *testing.T, c carolClient, own harness.API) {
		receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		defer receiver.Close()
		save := func(settings string) map[string]any {
			saved := c.call("POST", "v2/subscription/batch", fmt.Sprintf(`[{"mdmName": "erp", "mdmEntityTemplateId": %q, "settings": %s}]`, model, settings))
			return saved["hits"].([]any)[0].(map[string]any)
		}
		made := save(fmt.Sprintf(`{"url": %q}`, receiver.URL))
		assert.NotEmpty(t, made["secret"])
		assert.Equal(t, made["mdmId"], save(`{"batchSize": 10}`)["mdmId"])
		c.refusal(400, "POST", "v2/subscription/batch", `[{"mdmName": "erp", "mdmEntityTemplateId": "sales", "settings": {"misspelled": 1}}]`)
		path := fmt.Sprint("v2/subscription/", made["mdmId"])
		assert.Contains(t, fmt.Sprint(c.call("POST", path+"/pause", "")), "PAUSED")
		assert.NotContains(t, fmt.Sprint(c.call("POST", path+"/play", "")), "PAUSED")
		assert.NotContains(t, c.call("GET", path, ""), "secret")
		assert.EqualValues(t, 1, c.call("GET", "v2/subscription?offset=0&pageSize=1000&sortOrder=ASC", "")["count"])
		assert.EqualValues(t, 1, c.call("GET", "v2/subscription/template/"+model, "")["count"])
		assert.Contains(t, c.refusal(404, "POST", path+"/clear", ""), "does not serve")
		own.OK("DELETE", "/api/v1/models/sales/subscriptions/erp", "")
	})

	step("tasks", func(t *testing.T, c carolClient, own harness.API) {
		const process = "v2/bigQuery/processQuery?entityTemplateName=sales&saveCds=True&clearCds=False&sendSubscriptions=True&saveBigQuery=False&clearBigQuery="
		const script = "SELECT id, buyer\n--metadata--\nFROM deduplicated_stg_shop_orders AS stg"
		assert.Contains(t, c.refusal(400, "POST", process+"False", "SELECT nothing"), "nothing")
		id := c.call("POST", process+"False", script)["mdmId"].(string)
		own.Await(id, pb.Task_COMPLETED)
		task := c.call("GET", "v1/tasks/"+id, "")
		assert.Equal(t, []any{"COMPLETED", 100.0}, []any{task["mdmTaskStatus"], task["mdmTaskProgress"]})
		own.OK("GET", "/api/v1/tasks/"+id, "", &pb.Task{})
		assert.Equal(t, true, c.call("POST", "v1/tasks/"+id+"/logs", `[{"mdmTaskId": "`+id+`", "mdmLogMessage": "checked", "mdmLogLevel": "DEBUG"}]`)["success"])
		c.call("POST", "v1/tasks/"+id+"/progress/50", "{}")
		assert.Regexp(t, "Committed 3 rows.*checked.*50%", fmt.Sprint(c.call("GET", "v1/tasks/"+id+"/logs", "")["hits"]))

		own.Await(c.call("POST", process+"True", script+" WHERE id < 5")["mdmId"].(string), pb.Task_COMPLETED)
		assert.Equal(t, `[["2"]]`, own.Rows("SELECT COUNT(*) FROM deduplicated_sales"))
		own.Await(c.call("POST", "v1/cds/staging/consolidate?stagingType=orders&connectorId="+connector, "")["mdmId"].(string), pb.Task_COMPLETED)
		own.Await(c.call("POST", "v1/cds/golden/consolidate?entityTemplateId="+model, "")["mdmId"].(string), pb.Task_COMPLETED)

		endless := c.call("POST", process+"False", "DECLARE n INT64 DEFAULT 0; WHILE n < 90000 DO SET n = n + 1; END WHILE;\n"+script)["mdmId"].(string)
		assert.Equal(t, "CANCELED", c.call("POST", "v1/tasks/"+endless+"/cancel?force=False", "")["mdmTaskStatus"])
		assert.Equal(t, endless, c.call("POST", "v1/tasks/"+endless+"/reprocess", "")["mdmId"])
		assert.Equal(t, "FAILED", c.call("POST", "v1/tasks/"+endless+"/fail?message=enough", "")["mdmTaskStatus"])
	})

	step("queries and older names", func(t *testing.T, c carolClient, own harness.API) {
		ask := func(c carolClient, sql string, page int) string {
			asked := c.call("POST", "/sql/v1/query/v1/query", fmt.Sprintf(`{"mdmOrgId": "x", "mdmTenantId": %q, "query": %q, "page": %d, "pageSize": 2}`, tenant, sql, page))
			return fmt.Sprintf(`{"queryId": %q}`, asked["queryId"])
		}
		poll := ask(c, "SELECT n, n FROM UNNEST([1, 2, 3]) AS n ORDER BY 1", 2)
		assert.JSONEq(t, `{"queryPending": false, "schema": [{"name": "n", "type": "INT64"}, {"name": "n_1", "type": "INT64"}], "rows": [{"n": "3", "n_1": "3"}],
			"totalRows": 3, "totalRowsPage": 1, "page": 2, "pageSize": 2, "lastPage": true}`, c.Do("POST", "/sql/v1/query/v1/query_polling", poll).Body)
		c.call("POST", "v1/bigQuery/query_polling", poll)
		carolClient{viewer.For(t)}.refusal(404, "POST", "v1/bigQuery/query_polling", poll)

		for _, table := range []string{"dm_sales", "STG_" + connector + "_orders", "deduplicated_stg_" + connector + "_orders"} {
			sql := "SELECT id, buyer FROM " + table + " WHERE id = 1"
			assert.Equal(t, `[["1","ana"]]`, own.Rows(sql))
			assert.Equal(t, server.API(viewerKey).For(t).Rows("SELECT id, buyer FROM stg_shop_orders WHERE id = 1"), server.API(viewerKey).For(t).Rows(sql))
			assert.NotContains(t, server.API(viewerKey).For(t).Rows(sql), "ana")
		}
		own.Rows("CREATE TABLE dm_sales AS SELECT 7 AS id; INSERT dm_sales (id) VALUES (8)")
		assert.Equal(t, `[["15"]]`, own.Rows("SELECT SUM(id) FROM dm_sales"))
		own.Rows("DROP TABLE dm_sales")
		assert.Equal(t, `[["3"]]`, own.Rows("SELECT SUM(id) FROM dm_sales"))
	})

	step("refusals and deletions", func(t *testing.T, c carolClient, _ harness.API) {
		assert.Contains(t, c.refusal(404, "GET", "v1/storage/storage/token", ""), "does not serve GET /api/v1/storage/storage/token")
		assert.Contains(t, c.refusal(404, "POST", "v7/staging/intake/orders", "[]"), "does not serve POST /api/v7/staging/intake/orders")
		for _, call := range []string{"POST v1/connectors", "PUT " + schemaPath, "POST v2/bigQuery/processQuery", "POST v1/tasks/x/logs", "DELETE v1/connectors/shop", "POST v2/apiKey/issue"} {
			method, path, _ := strings.Cut(call, " ")
			carolClient{viewer.For(t)}.refusal(403, method, path, "{}")
		}
		c.refusal(400, "DELETE", "v1/entities/templates/"+model+"?entitySpace=WORKING", "")
		c.call("DELETE", "v1/entities/templates/"+model+"?entitySpace=PRODUCTION", "")
		c.call("DELETE", "v2/staging/tables/absent/drop?rejectOnNoSchema=False&connectorId=shop", "")
		c.refusal(404, "DELETE", "v2/staging/tables/absent/drop?rejectOnNoSchema=True&connectorId=shop", "")
		c.refusal(400, "DELETE", "v1/connectors/"+connector+"?forceDeletion=False", "")
		c.call("DELETE", "v1/connectors/"+connector+"?forceDeletion=True", "")
		c.refusal(404, "GET", "v1/connectors/name/shop", "")
	})

	step("importing exports", func(t *testing.T, _ carolClient, own harness.API) {
		exports := harness.Folder(t, map[string]string{
			"orders.json":    schema,
			"totals.json":    `{"entityTemplateName": "totals", "fields": [{"mdmName": "id", "mdmMappingDataType": "long"}]}`,
			"pipelines.json": `{"pipelines": [{"pipelineName": "totals", "processScript": "sql/t.csql", "outputDataModelName": "totals"}]}`,
			"sql/t.csql":     "SELECT `shared.lib`.twice(id) AS id\n--metadata--\nFROM stg_erp_orders AS stg",
		})
		project := filepath.Join(t.TempDir(), "project")
		assert.Contains(t, install.Run("import", "carol", exports, project), "shared function shared.lib.twice is missing")
		assert.Contains(t, install.Fail("import", "carol", exports, project), "already exists")
		own.Rows("CREATE FUNCTION `shared.lib`.twice(n INT64) AS (2 * n)")
		install.Run("apply", project)
		own.Intake("erp.orders", `{"id": 21, "buyer": ["a"], "extra": {"k":1}}`)
		assert.Equal(t, `[["1"]]`, own.Rows(`SELECT COUNT(*) FROM stg_erp_orders WHERE JSON_VALUE(buyer, '$[0]') = 'a' AND JSON_VALUE(extra, '$.k') = '1'`))
		install.Run("run", project)
		assert.Equal(t, `[["42"]]`, own.Rows("SELECT id FROM totals"))
	})
}
