package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/test/harness"
)

const (
	loadFiles  = 1000
	loadTenant = "a1000000000000000000000000000001"
)

// The floor parses whole documents as text. read_json gives the same table, and is many times slower on arrays this long.
const unwrapOrders = `SELECT r.* FROM (SELECT unnest(from_json(content, '{"rows": [` + orderColumns + `]}').rows) AS r FROM read_text(?))`

// smartlinkProject writes the orders as one batch of Smartlink's messages. It returns the project's folder and the files' pattern.
func smartlinkProject(b *testing.B) (project, files string) {
	project = harness.Folder(b, map[string]string{"eclusa.yaml": `
tenants:
  shop: {id: ` + loadTenant + `, environment: production}
batchIngestion: true
connections:
  erp: {preset: smartlink, provider: folder, root: buckets, environment: production, tenants: [shop]}
connectors:
  protheus_carol:
    stagings:
      orders:
        key: id
        fields: {id: STRING, customer: STRING, status: STRING, day: STRING, quantity: STRING, price: STRING}`})
	dir := filepath.Join(project, "buckets", "prod-smartlink-tenant-"+loadTenant, "01", "protheus", "delta", "intake")
	require.NoError(b, os.MkdirAll(dir, 0o700))
	rows := standard.rows() / loadFiles
	for file := range loadFiles {
		path := filepath.Join(dir, fmt.Sprintf("%d-orders.json", file+1))
		metadata := fmt.Sprintf(`{"TableName": "orders", "Erp": "protheus", "BatchId": "1767225600", "MessageNumber": "%d"}`, file+1)
		require.NoError(b, os.WriteFile(path+bucket.MetadataSuffix, []byte(metadata), 0o600))
		require.NoError(b, os.WriteFile(path, []byte(`{"keys":["id"],"rows":`+standard.array(file*rows, rows)+`}`), 0o600))
	}
	syscall.Sync()
	return project, filepath.Join(dir, "*-orders.json")
}

// The load is one command that starts its own stack, lists, copies, loads and moves the files, and stops.
func BenchmarkBatchLoad(b *testing.B) {
	project, files := smartlinkProject(b)
	f := figure{work: "Batch load", target: 2}
	for range 3 {
		install := harness.NewInstall(b)
		install.Run("apply", project)
		took, peak := alone(b, install, "load", "run", "erp")
		f.add(took, bareLoad(b, unwrapOrders, files))
		f.held(peak)
		require.Contains(b,
			install.Run("sql", "--json", "--tenant", "shop", "SELECT COUNT(*), MIN(quantity) FROM deduplicated_stg_protheus_carol_orders"),
			fmt.Sprintf(`[["%d","%d"]]`, standard, versionsEach))
	}
	f.report(b)
}
