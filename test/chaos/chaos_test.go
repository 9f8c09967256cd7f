// Package chaos kills the real binary's processes at random while every kind of work goes on,
// and compares what comes of it with a model. ECLUSA_TEST_SETUP=cluster picks the distributed set-up.
package chaos

import (
	"cmp"
	"context"
	"flag"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

var (
	seedFlag  = flag.Uint64("seed", 1, "what the writes and the kills are drawn from; 0 draws a seed")
	killsFlag = flag.Int("kills", 10, "how many times at least a process is killed under load")
)

func TestChaos(t *testing.T) {
	seed := cmp.Or(*seedFlag, 1+rand.Uint64N(1_000_000))
	t.Logf("seed %d", seed)
	progress := &tally{counts: map[string]int{}}
	defer func() { t.Log(progress) }()
	hooks := newReceiver(t, progress)
	fleet := harness.NewFleet(t, "ECLUSA_ALLOW_ADDRESSES="+strings.TrimPrefix(hooks.url, "http://"))
	k := &killer{nodes: fleet.Nodes, logf: t.Logf, random: rand.New(rand.NewPCG(seed, 0)), startTimes: map[*harness.Node]time.Duration{}}
	require.NoError(t, k.firstStart(t.Context(), *killsFlag/4))

	in := install(fleet, hooks, progress)
	var agents []*agent
	for _, tenant := range in.tenants {
		agents = append(agents, &agent{tenant: tenant, progress: progress})
	}
	require.NoError(t, in.act(t.Context(), seed, in.actors(agents), func(ctx context.Context) error { return k.rampage(ctx, in, *killsFlag) }))

	// What came last has yet to reach the models. A full run would hide what the increments had missed.
	require.NoError(t, in.load(t.Context(), agents))
	var allTasks []*pb.Task
	for _, tenant := range in.tenants {
		for _, table := range tenant.tables {
			if !table.fromFiles {
				_, err := tenant.run(t.Context(), table, false)
				require.NoError(t, err)
			}
		}
		tasks, err := tenant.settle(t.Context())
		require.NoError(t, err)
		allTasks = append(allTasks, tasks...)
		for _, table := range tenant.tables {
			t.Run(tenant.name+"/"+table.name, func(t *testing.T) { in.compare(t, tenant, table, tasks) })
		}
	}
	for _, node := range fleet.Nodes {
		assert.NoError(t, node.Check())
	}
	progress.addKills(k.kills, allTasks)
}

// act keeps the actors going until meanwhile returns, and lets each finish its step. The first error stops all.
func (in *installation) act(ctx context.Context, seed uint64, actors []actor, meanwhile func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	acting, stop := context.WithCancel(ctx)
	defer stop()
	for i, a := range actors {
		random := rand.New(rand.NewPCG(seed, uint64(i+1)))
		group.Go(func() (err error) {
			for err == nil && in.progress.awaitTicks(acting, random.IntN(1+a.longestRest)) == nil && acting.Err() == nil {
				err = a.step(ctx, random)
			}
			return err
		})
	}
	group.Go(func() error {
		defer stop()
		return meanwhile(ctx)
	})
	return group.Wait()
}
