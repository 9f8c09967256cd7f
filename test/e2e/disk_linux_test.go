package e2e

import (
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/disk"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
	"github.com/eclusa-data/eclusa/test/smalldisk"
)

// newOrders returns orders with ids that no other name gives.
func newOrders(name string, count int) string {
	return numbered(count, `{"pedido_id": "`+name+`-%d", "quantidade": "1", "preco_unitario_centavos": "1"}`, "\n")
}

// awaitEnd does not follow the task, since following also starts one that Temporal lacks.
func awaitEnd(t *testing.T, api harness.API, id string) {
	t.Helper()
	task := &pb.Task{}
	until(t, "task "+id+" has ended", func() bool {
		api.OK("GET", "/api/v1/tasks/"+id, "", task)
		return task.EndTime != nil
	})
	assert.Equal(t, pb.Task_COMPLETED, task.Status, task.Error)
}

// emptyLog makes a SQLite database's next write need room. Otherwise it may write over its old log for ever.
func emptyLog(t *testing.T, path string) {
	db, err := sql.Open("sqlite", "file:"+path+"?_pragma=busy_timeout(10000)")
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	require.NoError(t, err)
}

// stallDelivery starts a delivery of some batches. The first gets its answer once resume is closed.
func stallDelivery(t *testing.T, server *harness.Server, hook *webhookReceiver, url string) (resume chan struct{}) {
	server.Run("run", harness.Folder(t, map[string]string{
		"eclusa.yaml": `
connectors: {shop: {stagings: {items: {key: [id], fields: {id: STRING, n: LONG}}}}}
dataModels: {items: {fields: {id: STRING, n: LONG}}}
manifest: pipelines.json
data: {shop.items: [items.json]}`,
		"items.json":     numbered(50, `{"id": "k%02d", "n": 1}`, "\n"),
		"p.csql":         "SELECT id, n, mdmDeleted --metadata-- FROM stg_shop_items AS stg",
		"pipelines.json": `{"pipelines": [{"processScript": "p.csql", "outputDataModelName": "items", "sendTo": {"subscriptions": {"unified": true}}}]}`,
	}))
	resume = make(chan struct{})
	hook.troubles <- func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-resume:
		case <-r.Context().Done():
		}
	}
	server.Run("subscription", "create", "items", "erp", "--url", url, "--secret-env", "TEST_SECRET",
		"--header", "X-System: erp", "--compression", "gzip", "--batch-size", "10", "--in-flight", "1", "--timeout-seconds", "120")
	until(t, "the first batch has come", func() bool { return len(hook.troubles) == 0 })
	return resume
}

func TestAFullDiskIsRefusedClearlyAndWorkResumes(t *testing.T) {
	install := harness.NewEmbedded(t)
	smalldisk.Run(t, 256<<20, func(d smalldisk.Disk) {
		install.Dir = filepath.Join(d.Dir, "data")
		hook := &webhookReceiver{t: t, troubles: make(chan http.HandlerFunc, 1), records: map[string]string{}, sequences: map[string]int64{}}
		receiver := httptest.NewServer(hook)
		t.Cleanup(receiver.Close)
		install.Env = append(install.Env, "ECLUSA_ALLOW_ADDRESSES="+receiver.Listener.Addr().String(), "TEST_SECRET="+webhookSecret)
		server, loads := install.Serve(), loadExample(t)
		server.Run("run", harness.Example())
		server.Run("run", filepath.Join(harness.Root(), "examples", "medallion"))
		server.Run("apply", loads)
		api := server.API(server.Key("member"))
		publish(api, "slow", slowScript(secondsOfWork/2, 1))
		file := filepath.Join(harness.Folder(t, map[string]string{"orders.json": newOrders("file", 1000)}), "orders.json")
		archive := filepath.Join(t.TempDir(), "eclusa.tar.gz")
		const waiting = "a task waits for room"
		const upload = "/api/v1/pipelines/vendas/tables/vendas/files/again.csv"
		sales := readExample(t, "medallion", "vendas.csv")

		isRefusal := func(reply harness.Reply) {
			t.Helper()
			assert.Equal(t, http.StatusInsufficientStorage, reply.Status, reply.Body)
			assert.Contains(t, reply.Body, disk.Full)
			assert.NotContains(t, reply.Body, d.Dir)
		}
		stored := 3
		sendUntilRefused := func(name string) {
			t.Helper()
			for n := 0; ; n++ {
				if reply := api.Do("POST", harness.IntakePath(orders), newOrders(fmt.Sprint(name, n), 100)); reply.Status != http.StatusOK {
					isRefusal(reply)
					return
				}
				stored += 100
			}
		}
		holdsWhatWasAcknowledged := func() {
			t.Helper()
			assert.Equal(t, fmt.Sprintf(`[["%d","%[1]d"]]`, stored), api.Rows("SELECT COUNT(*), COUNT(DISTINCT pedido_id) FROM stg_crm_demo_pedidos"))
		}
		landedOnce := func(id string) {
			t.Helper()
			awaitEnd(t, api, id)
			assert.Equal(t, `[[true,"1"]]`, api.Rows(
				"SELECT COUNT(*) = COUNT(DISTINCT pedido_id), COUNT(DISTINCT mdmCounterForEntity) FROM guiapedidos WHERE mdmTaskId = '"+id+"'"))
		}
		startSlowly := func(name string) string {
			api.Intake(orders, newOrders(name, 1000))
			stored += 1000
			id := api.Start("slow")
			awaitRunning(api, id)
			return id
		}

		t.Log("The disk fills under a run and a delivery")
		resume := stallDelivery(t, server, hook, receiver.URL)
		inFlight := startSlowly("first")
		emptyLog(t, filepath.Join(install.Dir, "temporal", "temporal.db"))
		d.Fill(0)
		sendUntilRefused("full")
		holdsWhatWasAcknowledged()
		isRefusal(api.Do("PUT", upload, sales))
		isRefusal(api.Do("POST", "/api/v1/pipelines/guia_pedidos/run", "{}"))
		isRefusal(api.Query("CREATE TABLE kept AS SELECT x FROM UNNEST(GENERATE_ARRAY(1, 10000)) x"))
		for _, command := range [][]string{{"ingest", orders, file}, {"load", "run", "protheus"}, {"consolidate"}} {
			assert.Contains(t, server.Fail(command...), disk.Full, command)
		}
		assert.Contains(t, server.Fail("backup", archive), "make room")
		assert.NoFileExists(t, archive)
		shown, _, _ := server.Try("doctor")
		assert.Regexp(t, `problem +data directory .*no space left`, shown)
		// SQLite writes over its log, so the catalog takes changes for a while.
		for n := 0; ; n++ {
			reply := api.Do("PUT", fmt.Sprint("/api/v1/connectors/erp", n), "{}")
			if reply.Status != http.StatusOK {
				isRefusal(reply)
				break
			}
		}
		assert.Contains(t, server.Fail("apply", harness.Example(), "--tenant", "late"), disk.Full)
		close(resume)
		until(t, "Temporal cannot write", func() bool { return strings.Contains(server.Log(), "UpdateWorkflowExecution") })
		// Longer than a worker may go without a heartbeat, which Temporal cannot store.
		time.Sleep(11 * time.Second)
		holdsWhatWasAcknowledged()

		t.Log("Room returns")
		d.Free()
		server.Run("ingest", orders, file)
		stored += 1000
		api.OK("PUT", upload, sales)
		landedOnce(inFlight)
		until(t, "the delivery has ended", func() bool {
			var all pb.ListDestinationsResponse
			api.OK("GET", "/api/v1/destinations", "", &all)
			return all.Destinations[0].Status.State == pb.DeliveryStatus_UP_TO_DATE
		})
		received, _ := hook.state()
		assert.JSONEq(t, "["+numbered(50, `["k%02d","1"]`, ",")+"]", received)
		api.Run("vendas")
		server.Run("apply", harness.Example(), "--tenant", "late")
		server.Run("load", "run", "protheus")
		assert.JSONEq(t, `[["5"]]`, rowsOf(t, server.Run("sql", "--json", "--tenant", "aurora", "SELECT COUNT(*) FROM stg_protheus_carol_se1")))
		server.Run("consolidate")
		server.Run("backup", archive)
		holdsWhatWasAcknowledged()

		t.Log("A load needs more room than there is")
		deliverToBoreal(t, loads, "1767232800", "se1", numbered(200, `{"E1_NUM": "%d`+strings.Repeat("x", 100_000)+`"}`, ","))
		d.Fill(16 << 20)
		waits := strings.Count(server.Log(), waiting)
		loading := server.Command("load", "run", "protheus")
		require.NoError(t, loading.Start())
		until(t, "the load waits", func() bool { return strings.Count(server.Log(), waiting) > waits })
		d.Free()
		require.NoError(t, loading.Wait())
		assert.JSONEq(t, `[["201"]]`, rowsOf(t, server.Run("sql", "--json", "--tenant", "boreal", "SELECT COUNT(*) FROM stg_protheus_carol_se1")))

		t.Log("The server is killed on a full disk")
		inFlight = startSlowly("second")
		d.Fill(0)
		sendUntilRefused("again")
		server.Kill()
		d.Fill(0)
		for _, command := range [][]string{{"serve", "--listen", "127.0.0.1:0", "--web-listen", "127.0.0.1:0"}, {"sql", "SELECT 1"}} {
			assert.Regexp(t, "no space left.*make room", install.Fail(command...))
		}
		d.Free()
		server = install.Serve()
		api = server.API(api.Key)
		holdsWhatWasAcknowledged()
		landedOnce(inFlight)

		t.Log("The server stops on a full disk")
		d.Fill(0)
		sendUntilRefused("last")
		server.Stop()
		d.Free()
		assert.JSONEq(t, fmt.Sprintf(`[["%d"]]`, stored), rowsOf(t, install.Run("sql", "--json", "SELECT COUNT(*) FROM stg_crm_demo_pedidos")))
	})
}
