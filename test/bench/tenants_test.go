package bench

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

var tenants = flag.Int("tenants", 1000, "how many tenants BenchmarkScheduledTenants makes")

// prepare gives a tenant three rows and a published pipeline.
func prepare(b *testing.B, api harness.API) {
	manifest, err := protojson.Marshal(&pb.ApplyManifestRequest{
		Manifest: &pb.SourceFile{Path: "pipelines.json", Text: project["pipelines.json"]},
		Scripts:  []*pb.SourceFile{{Path: "orders.csql", Text: "SELECT id, CAST(price AS INT64) AS price, mdmDeleted --metadata-v2--\nFROM stg_erp_orders AS stg"}},
	})
	require.NoError(b, err)
	api.OK("PUT", "/api/v1/connectors/erp", "")
	api.OK("PUT", "/api/v1/connectors/erp/stagings/orders", `{"key": ["id"], "fields": [{"name": "id", "type": "STRING"}, {"name": "price", "type": "STRING"}]}`)
	api.OK("PUT", "/api/v1/models/orders", `{"fields": [{"name": "id", "type": "STRING"}, {"name": "price", "type": "LONG"}]}`)
	api.OK("POST", "/api/v1/models/orders/publish", "{}")
	api.OK("POST", "/api/v1/manifests", string(manifest))
	api.OK("POST", "/api/v1/pipelines/orders/publish", "{}")
	api.Intake("erp.orders", `[{"id": "a", "price": "1"}, {"id": "b", "price": "2"}, {"id": "c", "price": "3"}]`)
}

// Every tenant's schedule fires in the same second. The memory and the files are one server's, from the first tenant's making on.
func BenchmarkScheduledTenants(b *testing.B) {
	server := harness.NewInstall(b).Serve()
	admin, pid := server.API(server.Key("organization-admin")), server.PID()
	mostFiles := sample(func() int64 { return int64(harness.OpenFiles(pid)) })
	inEach := func(work func(name string, api harness.API)) time.Duration {
		return timed(func() {
			var working errgroup.Group
			working.SetLimit(4)
			for n := range *tenants {
				name := fmt.Sprint("t", n)
				working.Go(func() error { work(name, admin.With("X-Eclusa-Tenant", name)); return nil })
			}
			require.NoError(b, working.Wait())
			require.False(b, b.Failed())
		})
	}
	making := inEach(func(name string, api harness.API) {
		admin.OK("POST", "/api/v1/tenants", fmt.Sprintf(`{"name": %q}`, name))
		prepare(b, api)
	})
	// Enabling a schedule takes far less than making a tenant.
	due := time.Now().Add(making/2 + 5*time.Second).UTC().Truncate(time.Second)
	enabling := inEach(func(_ string, api harness.API) {
		api.OK("POST", "/api/v1/pipelines/orders/schedule/enable", fmt.Sprintf(`{"cronExpressions": [%q]}`, due.Format("5 4 15 * * ?")))
	})
	require.True(b, time.Now().Before(due), "the schedules were not all enabled in time")
	time.Sleep(time.Until(due))

	var last time.Time
	for n := range *tenants {
		task := scheduledRun(b, admin.With("X-Eclusa-Tenant", fmt.Sprint("t", n)), due.Add(time.Hour))
		if task.EndTime.AsTime().After(last) {
			last = task.EndTime.AsTime()
		}
	}
	b.Logf("made in %s, scheduled in %s", rounded(making), rounded(enabling))
	files := mostFiles()
	report = append(report, fmt.Sprintf("%d scheduled tenants\t%s\t\t\t\t%d MB\tall ran, with at most %d open files", *tenants, rounded(last.Sub(due)), server.Stop()/1e6, files))
}

// scheduledRun waits for a tenant's one run, which must have written its rows.
func scheduledRun(b *testing.B, api harness.API, deadline time.Time) *pb.Task {
	for ; ; time.Sleep(time.Second) {
		listed := &pb.ListTasksResponse{}
		if api.OK("GET", "/api/v1/tasks?pipeline=orders", "", listed); len(listed.Tasks) > 0 && listed.Tasks[0].EndTime != nil {
			require.Len(b, listed.Tasks, 1)
			require.Equal(b, pb.Task_COMPLETED, listed.Tasks[0].Status, listed.Tasks[0].Error)
			require.EqualValues(b, 3, listed.Tasks[0].Rows.Written)
			return listed.Tasks[0]
		}
		require.True(b, time.Now().Before(deadline), "a schedule did not run")
	}
}
