package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

// seedVersions gives a tenant a table to consolidate, with three versions of one record.
func seedVersions(api harness.API) {
	api.OK("PUT", "/api/v1/connectors/erp", "")
	api.OK("PUT", "/api/v1/connectors/erp/stagings/items", `{"key": ["id"], "consolidate": true, "fields": [{"name": "id", "type": "STRING"}, {"name": "v", "type": "LONG"}]}`)
	api.Intake("erp.items", `[{"id": "a", "v": 1}, {"id": "a", "v": 2}, {"id": "a", "v": 3}]`)
}

const versionsOfItems = "SELECT v FROM stg_erp_items ORDER BY v"

func TestConsolidationOnDemand(t *testing.T) {
	server, api := serveExample(t)
	seedVersions(api)
	api.Intake(orders, `{"pedido_id": "P001", "mdmDeleted": true}`)
	assert.Equal(t, http.StatusForbidden, api.Do("POST", "/api/v1/consolidations", "{}").Status)
	assert.Equal(t, http.StatusForbidden, server.API(server.Key("organization-admin")).Do("POST", "/api/v1/tenants/consolidate", "").Status)

	assert.Regexp(t, `dev +stg_erp_items +3 -> 1 `, server.Run("consolidate"))
	assert.Equal(t, `[["3"]]`, api.Rows(versionsOfItems))
	assert.Equal(t, `[["4"]]`, api.Rows(countOrders), "a table's setting is off unless set")
	assert.Contains(t, server.Run("consolidate", "--tenant", "dev"), "nothing new")
	assert.Regexp(t, `stg_crm_demo_pedidos +4 -> 3 `, server.Run("consolidate", orders))
	assert.Contains(t, server.Fail("consolidate", "nothing"), "not found")
}

func TestConsolidationOnSchedule(t *testing.T) {
	install := harness.NewInstall(t)
	server := install.Serve()
	api := server.API(server.Key("member"))
	seedVersions(api)
	server.Stop()

	api = install.Serve("--consolidation-cron", "* * * ? * *", "--consolidation-zone", "America/Sao_Paulo").API(api.Key)
	tasks := &pb.ListTasksResponse{}
	for len(tasks.Tasks) == 0 {
		time.Sleep(100 * time.Millisecond)
		api.OK("GET", "/api/v1/tasks", "", tasks)
	}
	task, _ := api.Await(tasks.Tasks[0].Id, pb.Task_COMPLETED)
	assert.Equal(t, pb.Task_CONSOLIDATION, task.Kind)
	assert.Equal(t, `[["3"]]`, api.Rows(versionsOfItems))
}

func TestConsolidatingFiveHundredTenantsStaysBounded(t *testing.T) {
	server, tenants := harness.NewInstall(t).Serve(), 500
	if server.Cluster != nil {
		tenants = 60 // More than one history holds. The test server keeps every tenant in one file.
	}
	admin := server.API(server.Key("organization-admin"))
	for i := range tenants {
		name := fmt.Sprint("t", i)
		admin.OK("POST", "/api/v1/tenants", fmt.Sprintf(`{"name": %q}`, name))
		seedVersions(admin.With("X-Eclusa-Tenant", name))
	}
	server.Stop()

	server = server.Serve()
	done := make(chan string)
	go func() { done <- server.Run("consolidate", "--all-tenants") }()
	var report string
	mostFiles := 0
	for report == "" {
		select {
		case report = <-done:
		case <-time.After(50 * time.Millisecond):
			mostFiles = max(mostFiles, harness.OpenFiles(server.PID()))
		}
	}
	assert.Equal(t, tenants, strings.Count(report, "3 -> 1"))

	var listed struct {
		Executions []struct {
			HistoryLength json.Number
		}
	}
	web := harness.API{T: t, URL: server.WebURL}
	until(t, "Temporal's list has caught up", func() bool {
		require.NoError(t, json.Unmarshal([]byte(web.Do("GET", temporalAPI+"/workflows?pageSize=1000", "").Body), &listed))
		return len(listed.Executions) > tenants
	})
	var longest int64
	for _, execution := range listed.Executions {
		length, _ := execution.HistoryLength.Int64() // absent while it runs
		longest = max(longest, length)
	}
	memory := server.Stop()
	t.Logf("longest history: %d events; most open files: %d; peak memory: %d MB", longest, mostFiles, memory>>20)
	assert.Less(t, longest, int64(1000))
	assert.Less(t, mostFiles, 150)
	assert.Less(t, memory, int64(1500<<20))
}

func TestConsolidationReusesItsSpace(t *testing.T) {
	server := harness.NewEmbedded(t).Serve()
	api := server.API(server.Key("member"))
	seedVersions(api)
	size := func() (total int64) {
		files, err := filepath.Glob(filepath.Join(server.Dir, "warehouse", "*.duckdb*"))
		require.NoError(t, err)
		for _, file := range files {
			if info, err := os.Stat(file); err == nil {
				total += info.Size()
			}
		}
		return total
	}
	var sizes []int64
	for round := range 8 {
		var records strings.Builder
		for id := range 130_000 {
			fmt.Fprintf(&records, `{"id": "%d", "v": %d}`, id, round)
		}
		api.Intake("erp.items", records.String())
		server.Run("consolidate")
		sizes = append(sizes, size())
	}
	assert.Less(t, sizes[7], 4*sizes[0], "sizes: %v", sizes)
}
