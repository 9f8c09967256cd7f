package e2e

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

func TestBackupUnderIntakeAndRuns(t *testing.T) {
	server := harness.NewEmbedded(t).Serve()
	server.Run("run", harness.Example())
	server.Run("run", filepath.Join(harness.Root(), "examples", "medallion"), "--tenant", "shop")
	api, shop := server.API(server.Key("member")), server.API(server.Key("member", "--tenant", "shop"))
	shop.OK("PUT", "/api/v1/pipelines/vendas/tables/vendas/files/again.csv", readExample(t, "medallion", "vendas.csv"))
	enableSchedule(api, scheduledOne, "UTC", everySecond)
	// It is in flight whenever the backup is taken, and takes no lock that the schedule's runs need.
	waiting := server.API(server.Key("member", "--tenant", "busy"))
	server.Run("run", harness.Example(), "--tenant", "busy")
	publish(waiting, "endless", slowScript(daysOfWork, 1))
	endless := waiting.Start("endless")
	awaitRunning(waiting, endless)
	queued := waiting.Start(scheduledOne)

	// Request n holds the orders n-a and n-b.
	var acknowledged atomic.Int64
	var stopped atomic.Bool
	var sending sync.WaitGroup
	stop := func() { stopped.Store(true); sending.Wait() }
	defer stop()
	sending.Go(func() {
		for n := int64(1); !stopped.Load(); n++ {
			const order = `{"pedido_id": "%d-%s", "quantidade": "%[1]d", "preco_unitario_centavos": "1"}`
			reply, err := api.Send("POST", harness.IntakePath(orders), "["+fmt.Sprintf(order, n, "a")+","+fmt.Sprintf(order, n, "b")+"]")
			if !assert.NoError(t, err) || !assert.Equal(t, http.StatusOK, reply.Status, reply.Body) {
				return
			}
			acknowledged.Store(n)
		}
	})
	until(t, "a run has taken new orders", func() bool { return api.Rows("SELECT COUNT(*) > 3 FROM guiapedidos") == `[[true]]` })
	file, before := filepath.Join(t.TempDir(), "eclusa.tar.gz"), acknowledged.Load()
	server.Run("backup", file)
	after := acknowledged.Load()
	until(t, "intake has gone on", func() bool { return acknowledged.Load() > after+1 })
	stop()
	assert.Contains(t, server.Fail("restore", file), "in use")
	assert.Contains(t, server.Fail("backup", file+"2", "--server", server.URL), "not through --server")
	server.Kill()

	install := harness.NewEmbedded(t)
	install.Run("restore", file)
	restored := install.Serve()
	api, shop, waiting = restored.API(api.Key), restored.API(shop.Key), restored.API(waiting.Key)

	waiting.OK("POST", "/api/v1/tasks/"+endless+"/cancel", "")
	waiting.Await(endless, pb.Task_CANCELED)
	waiting.Await(queued, pb.Task_COMPLETED)

	assert.Equal(t, `[[true,true]]`, api.Rows(fmt.Sprintf(`SELECT MAX(n) BETWEEN %d AND %d, COUNT(*) = 2 * MAX(n)
		FROM (SELECT CAST(quantidade AS INT64) AS n FROM stg_crm_demo_pedidos WHERE pedido_id LIKE '%%-%%')`, before, after+1)),
		"the requests up to one instant are there, each whole")
	api.Intake(orders, `{"pedido_id": "last", "quantidade": "1", "preco_unitario_centavos": "1"}`)
	until(t, "the schedule has fired", func() bool { return api.Rows("SELECT COUNT(*) FROM guiapedidos WHERE pedido_id = 'last'") != `[["0"]]` })
	assert.Equal(t, api.Rows("SELECT COUNT(*) FROM stg_crm_demo_pedidos"), api.Rows("SELECT COUNT(*) FROM deduplicated_guiapedidos"), "no order is skipped")
	assert.Equal(t, `[[true]]`, api.Rows("SELECT COUNT(*) = COUNT(DISTINCT CONCAT(mdmTaskId, pedido_id)) FROM guiapedidos"), "no run landed twice")
	assert.Contains(t, restored.Run("pipeline", "versions", scheduledOne, "--json"), `"version":1`)

	const layers = "SELECT SUM(receita), (SELECT COUNT(*) FROM bronze_vendas) FROM gold_receita_mensal"
	assert.Equal(t, `[["14677.09","19"]]`, shop.Rows(layers))
	shop.Run("vendas")
	assert.Equal(t, `[["again.csv"]]`, shop.Rows("SELECT DISTINCT _source FROM bronze_vendas"), "the upload that waited")
}

func readExample(t *testing.T, path ...string) string {
	content, err := os.ReadFile(filepath.Join(harness.Root(), "examples", filepath.Join(path...)))
	require.NoError(t, err)
	return string(content)
}

func TestBackupOfAKilledServer(t *testing.T) {
	install, file := harness.NewEmbedded(t), filepath.Join(t.TempDir(), "eclusa.tar.gz")
	assert.Contains(t, install.Fail("backup", file), "holds no installation")
	server := install.Serve()
	server.Run("run", harness.Example())
	server.Kill()
	install.Run("backup", file)

	restored := harness.NewEmbedded(t)
	restored.Run("restore", file)
	assert.JSONEq(t, firstTotals, rowsOf(t, restored.Run("sql", "--json", totals)))
	assert.Contains(t, restored.Fail("restore", file), "not empty")
}

// digestsOf fingerprints every file under a folder.
func digestsOf(t *testing.T, dir string) map[string]string {
	digests := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		digests[path] = fmt.Sprintf("%x", sha256.Sum256(content))
		return err
	}))
	return digests
}

func TestANewerDataDirectoryIsRefusedUntouched(t *testing.T) {
	install := harness.NewEmbedded(t)
	install.Run("run", harness.Example())
	serve := []string{"serve", "--listen", "127.0.0.1:0", "--web-listen", "127.0.0.1:0"}

	// Each store also refuses for itself, as it must if it was copied in from elsewhere.
	for _, store := range []struct{ name, change, refusal string }{
		{"temporal", `UPDATE eclusa_schema SET version = '9.9'`, "use the Eclusa release that wrote it"},
		{"catalog", `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`, "newer Eclusa"},
	} {
		folder := filepath.Join(install.Dir, store.name)
		db, err := sql.Open("sqlite", filepath.Join(folder, store.name+".db"))
		require.NoError(t, err)
		_, err = db.Exec(store.change)
		require.NoError(t, err)
		require.NoError(t, db.Close())
		before := digestsOf(t, folder)
		assert.Contains(t, install.Fail(serve...), store.refusal)
		assert.Equal(t, before, digestsOf(t, folder))
	}

	format := filepath.Join(install.Dir, "format")
	require.FileExists(t, format)
	require.NoError(t, os.WriteFile(format, []byte("99\n"), 0o600))
	before := digestsOf(t, install.Dir)
	for _, command := range [][]string{serve, {"sql", "SELECT 1"}, {"backup", filepath.Join(t.TempDir(), "eclusa.tar.gz")}} {
		assert.Contains(t, install.Fail(command...), "format 99, from a newer Eclusa")
	}
	shown, _, err := install.Try("doctor")
	assert.Error(t, err)
	assert.Regexp(t, "problem +data directory .*format 99, from a newer Eclusa", shown)
	assert.Equal(t, before, digestsOf(t, install.Dir))
}
