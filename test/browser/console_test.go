package browser

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/test/harness"
)

// markup is the pipeline's name, a field's description and a record's value.
const markup = `<img src=x class=injected onerror=alert(1)>`

var pipelineRoute = "/pipelines/" + url.PathEscape(markup)

func TestTheDailyLoop(t *testing.T) {
	server := harness.NewEmbedded(t).Serve()
	api := server.API(server.Key("member"))
	b := openTab(t, server.URL)
	b.open(strings.TrimSpace(server.Run("console")))
	b.see("Sign out")
	const totals = "SELECT SUM(units) FROM deduplicated_orders"

	b.makeFirstPipeline()
	assert.Equal(t, `[["5"]]`, api.Rows(totals))

	shadowRoute := b.shadowAChange()
	assert.Equal(t, `[["5"]]`, api.Rows(totals))
	b.click("Go on to the review")
	b.click("Publish version 2")
	b.see("Version 2 has not run yet")
	b.click("Run now")
	b.choose("What to process", "rebuild")
	b.click("Run version 2")
	b.awaitTask()
	assert.Equal(t, `[["7002"]]`, api.Rows(totals))

	b.visit(pipelineRoute + "?tab=versions")
	b.click("Roll back")
	b.click("Roll back to version 1")
	b.awaitTask()
	assert.Equal(t, `[["5"]]`, api.Rows(totals))
	taskRoute := b.route()

	server.Run("run", filepath.Join(harness.Root(), "examples", "medallion"))
	b.click("Dashboards")
	b.click("Vendas")
	b.see("14,677.09", "Receita por mês")

	b.queryAndDownload()

	routes := []string{
		"/pipelines", pipelineRoute, pipelineRoute + "?tab=sql", pipelineRoute + "?tab=review", pipelineRoute + "?tab=versions",
		"/pipelines/vendas", "/pipelines/vendas?tab=uploads", "/pipelines-new", "/apps", shadowRoute, "/activity", taskRoute,
		"/dashboards", "/dashboards/vendas", "/data", "/data/fields", "/data/new-model", "/data/tables/rejected_vendas",
		"/data/stagings/shop/orders", "/data/stagings/shop/orders?tab=fields", "/data/stagings/shop/orders?tab=settings",
		"/data/models/orders", "/data/models/orders?tab=settings", "/query", "/admin", "/admin/switches", "/admin/api",
	}
	b.resize(390)
	for _, route := range append(routes, "/admin/connections", "/admin/sources", "/admin/subscriptions", "/admin/keys", "/admin/tenants", "/admin/usage", "/admin/audit") {
		b.visit(route)
		assert.Equal(t, "0", b.eval(`() => document.querySelectorAll('.injected').length`), route)
		assert.Empty(t, b.eval(`() => document.querySelector('main [role=alert]')?.innerText ?? ''`), route)
		assert.NotEqual(t, "Page not found", b.eval(`() => document.querySelector('main h1').innerText`), route)
		assert.Equal(t, "true", b.eval(`() => document.documentElement.scrollWidth <= innerWidth`), route)
	}
	b.resize(1280)

	b.choose("Language", "pt-BR")
	b.see("Administração")
	b.choose("Idioma", "en")
	b.click("Sign out")
	b.signIn(server.Key("viewer"))
	audit := server.Run("audit")
	b.changeNothing(routes)
	assert.Equal(t, audit, server.Run("audit"))
	assert.Equal(t, `[["5"]]`, api.Rows(totals))
}

func TestAMistakeInADefinitionIsUnderlined(t *testing.T) {
	server := harness.NewEmbedded(t).Serve()
	b := openTab(t, server.URL)
	b.open(strings.TrimSpace(server.Run("console")))
	b.see("Sign out")
	b.visit("/pipelines-new?from=medallion")
	b.fill("Medallion definition", "name: sales\ntabels: {}")
	b.click("Create draft")
	b.find(".cm-lintRange-error", "tabels")
}

func (b *tab) route() string { return b.eval(`() => location.hash.slice(1)`) }

func (b *tab) awaitTask() {
	b.Helper()
	b.see("Time waiting", "Committed", "Completed")
}

// makeFirstPipeline starts from an empty tenant.
func (b *tab) makeFirstPipeline() {
	b.click("Data")
	b.click("New connector")
	b.fill("Name", "shop")
	b.click("Create connector")
	b.fill("Table name", "orders")
	b.fill("Field name", "id")
	b.addField("units")
	b.choose("Type", "LONG")
	b.addField("preço final") // Its column has another spelling.
	b.addField("note")
	b.fill("Description", markup)
	b.click("Create staging table")

	file := filepath.Join(b.TempDir(), "orders.csv")
	require.NoError(b, os.WriteFile(file, []byte("id;units;note\n007;2;=1+1\n008;3;"+markup+"\n"), 0o600))
	b.click("Upload records")
	b.must(b.find("input", "File").SetFiles([]string{file}), "choosing a file")
	b.click("Upload")
	b.click("See the rows")
	b.see(markup)

	b.click("Define the model")
	b.fill("Model name", "orders")
	b.click("Create data model")
	b.click("Create a pipeline")
	b.fill("Name", markup)
	b.click("Create draft")
	b.click("Publish version 1")
	b.see(markup, "Version 1 has not run yet")
	b.click("Run now")
	b.click("Run version 1")
	b.awaitTask()
}

func (b *tab) addField(name string) {
	rows := b.eval(`() => document.querySelectorAll('.field-row').length`)
	b.click("Add field")
	b.until("a new field", `(rows) => document.querySelectorAll('.field-row').length > rows`, rows)
	b.fill("Field name", name)
}

// shadowAChange returns the route of the result.
func (b *tab) shadowAChange() string {
	b.visit(pipelineRoute + "?tab=sql")
	b.fill("orders.csql", "SELECT id,\n  nope FROM stg_shop_orders")
	b.click("Save draft")
	b.find(".cm-lintRange-error", "nope")
	b.fill("orders.csql", "SELECT id, IF(units = 3, 7000, units) AS units, note, mdmDeleted --metadata-v2--\nFROM deduplicated_stg_shop_orders AS stg")
	b.click("Save draft")
	b.see("Unpublished changes")
	b.click("Shadow run")
	b.see("The draft changes the data", "Rows that differ: 1 of 2", "7000")
	return b.route()
}

func (b *tab) queryAndDownload() {
	b.click("Query")
	b.fill("SQL", "SELECT id,\n  nope FROM orders")
	b.click("Run query")
	b.find(".cm-lintRange-error", "nope")
	b.fill("SQL", "SELECT 1 FROM deduplicated_ord")
	b.press(input.ControlLeft, input.Space)
	b.find(".cm-completionLabel", "deduplicated_orders")

	b.fill("SQL", "SELECT id, units, note FROM deduplicated_orders ORDER BY 1")
	b.press(input.ControlLeft, input.Enter)
	b.see(markup)
	dir := b.TempDir()
	downloaded := b.page.Browser().Timeout(patience).WaitDownload(dir)
	b.click("Download CSV")
	content, err := os.ReadFile(filepath.Join(dir, downloaded().GUID))
	require.NoError(b, err)
	assert.Contains(b, string(content), `"=""007""",2,"'=1+1"`)
}

// changeNothing presses every button that a viewer sees, and then makes the calls that it has no button for.
func (b *tab) changeNothing(routes []string) {
	before := len(b.noted(&b.writes))
	for _, route := range routes {
		b.visit(route)
		b.eval(`async () => {
			for (const button of document.querySelectorAll('main button')) {
				button.click()
				await new Promise((resume) => setTimeout(resume, 20))
				const dialog = document.querySelector('dialog[open]')
				dialog?.querySelector('form')?.requestSubmit()
				dialog?.close()
			}
		}`)
	}
	assert.Empty(b, b.noted(&b.writes)[before:])
	assert.Empty(b, b.noted(&b.refused))

	calls, err := json.Marshal([][]any{
		{"POST", pipelineRoute + "/run", struct{}{}},
		{"POST", pipelineRoute + "/publish", struct{}{}},
		{"PATCH", pipelineRoute + "/draft", struct{}{}},
		{"PUT", "/connectors/shop/stagings/orders/files/a.json", `{"id": "9"}`},
		{"DELETE", "/models/orders"},
		{"POST", "/query", map[string]string{"sql": "CREATE TABLE mine AS SELECT 1 AS n"}},
	})
	require.NoError(b, err)
	assert.Equal(b, "403 403 403 403 403 403", b.eval(`async (calls) => {
		const { api } = await import('/assets/api.js')
		return (await Promise.all(JSON.parse(calls).map((call) => api(...call).then(() => 200, (error) => error.status)))).join(' ')
	}`, string(calls)))
}
