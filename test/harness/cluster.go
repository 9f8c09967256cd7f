package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/test/bqserver"
	"github.com/eclusa-data/eclusa/test/gcstest"
	"github.com/eclusa-data/eclusa/test/pgtest"
	"github.com/eclusa-data/eclusa/worker"
)

var operatorKey, secretKey = "ecl_" + strings.Repeat("test", 10), strings.Repeat("5e", 32)

// LandingBucket is a cluster's landing.
const LandingBucket = "eclusa-landing"

// Cluster is what gateways and workers share: PostgreSQL, Temporal in its own process, and the test servers for Google's services.
type Cluster struct {
	CatalogURL string
	BigQuery   *bqserver.Server
	Storage    *gcstest.Server
	temporal   *Node
	webURL     string
	settings   []string
	serving    atomic.Pointer[Server]

	mu sync.Mutex
	// lent is the server of the commands that found none, and borrowers counts them.
	lent      *Server
	borrowers int
}

func newCluster(t testing.TB, dir string) *Cluster {
	c := &Cluster{CatalogURL: pgtest.URL(t), BigQuery: bqserver.New(t), Storage: gcstest.New(t, LandingBucket)}
	c.BigQuery.SetObjects(bqserver.ObjectsAt(c.Storage.URL))
	temporal := c.startTemporal(t, filepath.Join(dir, "temporal"))
	c.settings = []string{
		"ECLUSA_CATALOG_URL=" + c.CatalogURL, "ECLUSA_OPERATOR_KEY=" + operatorKey, "ECLUSA_SECRET_KEY=" + secretKey,
		"ECLUSA_TEMPORAL_ADDRESS=" + temporal, "ECLUSA_TEMPORAL_WEB_URL=" + c.webURL,
		"ECLUSA_BIGQUERY_PROJECT=" + bqserver.Project, "ECLUSA_BIGQUERY_LOCATION=" + bqserver.Location, "ECLUSA_BIGQUERY_ENDPOINT=" + c.BigQuery.URL,
		"ECLUSA_STORAGE_ENDPOINT=" + c.Storage.URL, "ECLUSA_LANDING=gs://" + LandingBucket,
	}
	t.Cleanup(func() { c.checkNoJobRanTwice(t) })
	return c
}

// startTemporal returns an address that outlasts the process.
func (c *Cluster) startTemporal(t testing.TB, dir string) (address string) {
	path, err := temporald()
	require.NoError(t, err)
	c.temporal = &Node{Kind: "temporal", logPath: filepath.Join(t.TempDir(), "temporal.log"), addresses: 2, command: func() *exec.Cmd {
		cmd := exec.Command(path, append([]string{dir}, worker.SearchAttributes()...)...)
		_, _ = cmd.StdinPipe() // Without it the process ends at once, and with it, when this one does.
		return cmd
	}}
	t.Cleanup(func() {
		c.temporal.Kill()
		if log, _ := os.ReadFile(c.temporal.logPath); t.Failed() && len(log) > 0 {
			t.Logf("Temporal's log:\n%s", log)
		}
	})
	require.NoError(t, c.temporal.Launch())
	require.NoError(t, c.temporal.Await(t.Context()))
	c.webURL = (*c.temporal.urls.Load())[1]
	return strings.TrimPrefix(balance(t, urlsOf(c.temporal)), "http://")
}

// lend does for a cluster what a command does for a data directory: if nothing
// is serving, it serves until done is called, with workers only if the command runs tasks.
func (c *Cluster) lend(i *Install, args []string) (done func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.serving.Load() == nil {
		workers := 0
		if slices.Contains(args, "run") {
			workers = 2
		}
		c.lent = i.serveCluster(2, workers)
	}
	c.borrowers++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.borrowers--; c.borrowers == 0 && c.lent != nil {
			c.lent.Stop()
			c.lent = nil
		}
	}
}
