package bench

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

// orders is a workload, by its number of records.
type orders int

const standard orders = 1_000_000

const versionsEach = 3

var project = map[string]string{
	"eclusa.yaml": `
connectors:
  erp:
    stagings:
      orders:
        key: id
        fields: {id: STRING, customer: STRING, status: STRING, day: STRING, quantity: STRING, price: STRING}
dataModels:
  orders:
    fields: {id: STRING, customer: STRING, status: STRING, day: DATE, quantity: LONG, price: LONG, total: LONG}
manifest: pipelines.json`,
	"pipelines.json": `{"version": "V2", "pipelines": [{"pipelineName": "orders", "processScript": "orders.csql", "outputDataModelName": "orders"}]}`,
	"orders.csql": `
		SELECT id, customer, status, CAST(day AS DATE) AS day, CAST(quantity AS INT64) AS quantity, CAST(price AS INT64) AS price,
			CAST(quantity AS INT64) * CAST(price AS INT64) AS total, mdmDeleted
			--metadata-v2--
		FROM stg_erp_orders AS stg
		--timestamp-- WHERE mdmCounterForEntity > {{start_from}}
		QUALIFY ROW_NUMBER() OVER (PARTITION BY mdmTenantId, mdmId ORDER BY mdmCounterForEntity DESC) = 1`,
}

// surcharge changes one order in a hundred, in both dialects.
const surcharge = "CASE WHEN ENDS_WITH(id, '00') THEN 1 ELSE 0 END"

// draftSurcharge gives the pipeline a draft that adds it.
func draftSurcharge(b *testing.B, install *harness.Install) {
	draft := maps.Clone(project)
	draft["orders.csql"] = strings.Replace(project["orders.csql"], " AS total", " + "+surcharge+" AS total", 1)
	install.Run("apply", harness.Folder(b, draft))
}

func (o orders) rows() int { return int(o) * versionsEach }

// row returns the nth row: every order's first version comes first, and so on. Version v has quantity v and price 100.
func (o orders) row(n int) string {
	id, version := n%int(o), n/int(o)+1
	return fmt.Sprintf(`{"id":"P%07d","customer":"customer-%05d","status":"step-%d","day":"2026-%02d-%02d","quantity":"%[3]d","price":"100"}`,
		id, id*7919%50_000, version, id%12+1, id%28+1)
}

// array returns some rows as a JSON array.
func (o orders) array(first, count int) string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = o.row(first + i)
	}
	return "[" + strings.Join(rows, ",") + "]"
}

// write writes every row as NDJSON.
func (o orders) write(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "orders.ndjson")
	file, err := os.Create(path)
	require.NoError(b, err)
	out := bufio.NewWriter(file)
	for n := range o.rows() {
		_, _ = fmt.Fprintln(out, o.row(n))
	}
	require.NoError(b, out.Flush())
	require.NoError(b, file.Sync())
	require.NoError(b, file.Close())
	return path
}

// published returns an installation with the pipeline and no rows.
func published(b *testing.B) *harness.Install {
	install := harness.NewInstall(b)
	install.Run("apply", harness.Folder(b, project))
	install.Run("pipeline", "publish", "orders")
	return install
}

func loaded(b *testing.B) *harness.Install {
	install := published(b)
	install.Run("ingest", "erp.orders", standard.write(b))
	return install
}

func copyOf(b *testing.B, install *harness.Install) *harness.Install {
	other := harness.NewInstall(b)
	require.NoError(b, os.CopyFS(other.Dir, os.DirFS(install.Dir)))
	syscall.Sync() // or the first commit would pay for writing the copy
	return other
}

// run runs the pipeline on every row.
func (o orders) run(b *testing.B, api harness.API) {
	require.EqualValues(b, o, perform(api, "/api/v1/pipelines/orders/run", `{"allData": true}`).Rows.Written)
}

func (o orders) checkModel(b *testing.B, api harness.API) {
	require.Equal(b, fmt.Sprintf(`[["%d","%d"]]`, o, o.rows()*100), api.Rows("SELECT COUNT(*), SUM(total) FROM deduplicated_orders"))
}

// shadow compares the draft, and reads the result with its samples.
func (o orders) shadow(b *testing.B, api harness.API) {
	result := &pb.Shadow{}
	api.OK("GET", "/api/v1/shadows/"+perform(api, "/api/v1/pipelines/orders/shadow", "{}").Id, "", result)
	require.EqualValues(b, o/100, result.Tables[0].Changed)
	require.EqualValues(b, o-o/100, result.Tables[0].Unchanged)
}

func consolidate(api harness.API) { perform(api, "/api/v1/consolidations", `{"table": "erp.orders"}`) }

func countStaged(b *testing.B, api harness.API, want int) {
	require.Equal(b, fmt.Sprintf(`[["%d"]]`, want), api.Rows("SELECT COUNT(*) FROM stg_erp_orders"))
}

// perform starts a task, and follows it until it has completed.
func perform(api harness.API, path, body string) *pb.Task {
	task := &pb.Task{}
	api.OK("POST", path, body, task)
	task, _ = api.Await(task.Id, pb.Task_COMPLETED)
	return task
}
