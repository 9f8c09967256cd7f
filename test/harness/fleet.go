package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Fleet is an installation whose processes come and go one by one, behind an address that stays.
type Fleet struct {
	*Server
	// Nodes are in the order in which they can start. Only a cluster's Temporal has been launched.
	Nodes []*Node
}

// NewFleet prepares `eclusa serve`, or a cluster if ECLUSA_TEST_SETUP names one. It injects no faults of its own.
func NewFleet(t testing.TB, env ...string) *Fleet {
	i := &Install{T: t, Dir: filepath.Join(t.TempDir(), "data"), Env: env}
	if setUp != "" {
		i.Cluster = newCluster(t, i.Dir)
	}
	f := &Fleet{Server: i.newServer()}
	if i.Cluster == nil {
		f.URL = balance(t, urlsOf(f.add("serve", 2, "--web-listen", "127.0.0.1:0")))
		return f
	}
	f.Nodes = []*Node{i.Cluster.temporal}
	f.URL = balance(t, urlsOf(f.add("gateway", 1), f.add("gateway", 1)))
	f.add("worker", 1)
	f.add("worker", 1)
	i.Cluster.serving.Store(f.Server)
	return f
}

func (f *Fleet) add(kind string, addresses int, args ...string) *Node {
	_, err := binary() // Here, since only the test's own goroutine may end it.
	require.NoError(f.T, err)
	node := &Node{Kind: kind, logPath: f.logPath, addresses: addresses, command: func() *exec.Cmd {
		cmd := f.process(append([]string{kind, "--listen", "127.0.0.1:0"}, args...)...)
		if f.Cluster != nil {
			cmd.Env = append(cmd.Env, f.Cluster.settings...)
		}
		return cmd
	}}
	f.T.Cleanup(node.Kill)
	f.Nodes = append(f.Nodes, node)
	return node
}

// Operator returns a caller with the operator's key, once the fleet has started.
func (f *Fleet) Operator() API {
	if f.Cluster != nil {
		return f.API(operatorKey)
	}
	key, err := os.ReadFile(filepath.Join(f.Dir, "operator.key"))
	require.NoError(f.T, err)
	return f.API(strings.TrimSpace(string(key)))
}
