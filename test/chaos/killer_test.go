package chaos

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

const (
	// longestCalm is in ticks.
	longestCalm = 40
	// killsPerCheck is how many kills may pass before every kind of work must have advanced.
	killsPerCheck = 25
	// mercyAfter is the age at which a task is left to finish. A stage fails for good once eight of its
	// attempts have died, since it may be what kills them, and each takes ten seconds to be found dead.
	mercyAfter = time.Minute
)

// A kill is one SIGKILL.
type kill struct {
	kind     string
	at       time.Time
	starting bool
}

type killer struct {
	nodes  []*harness.Node
	random *rand.Rand
	logf   func(format string, args ...any)
	kills  []kill
	// due is the rest of a shuffle of the nodes, so that a short run misses none.
	due []int
	// startTimes are how long each node last took to be ready, so that kills hit all of a start-up on any machine.
	startTimes map[*harness.Node]time.Duration
}

func (k *killer) kill(node *harness.Node) error {
	if err := node.Check(); err != nil {
		return err
	}
	k.kills = append(k.kills, kill{kind: node.Kind, at: time.Now(), starting: !node.Ready()})
	node.Kill()
	return nil
}

// interrupt launches a node only to kill it.
func (k *killer) interrupt(ctx context.Context, node *harness.Node, after time.Duration) error {
	if err := node.Launch(); err != nil {
		return err
	}
	return errors.Join(pause(ctx, after), k.kill(node))
}

func (k *killer) start(ctx context.Context, node *harness.Node) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	began := time.Now()
	if err := node.Launch(); err != nil {
		return err
	}
	err := node.Await(ctx)
	k.startTimes[node] = time.Since(began)
	return err
}

func upTo(random *rand.Rand, longest time.Duration) time.Duration {
	return time.Duration(random.Float64() * float64(longest))
}

// firstStart kills the first process to see the empty stores a little later each time, until it gets through.
func (k *killer) firstStart(ctx context.Context, most int) error {
	for _, node := range k.nodes {
		if node.Ready() {
			continue
		}
		for after := 40 * time.Millisecond; len(k.kills) < most && (len(k.kills) == 0 || k.kills[len(k.kills)-1].starting); {
			after += upTo(k.random, after)
			if err := k.interrupt(ctx, node, after); err != nil {
				return err
			}
		}
		if err := k.start(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

// strike kills a node or two, and starts them again. Some are killed once more as they start, or just after.
func (k *killer) strike(ctx context.Context) error {
	if len(k.due) == 0 {
		k.due = k.random.Perm(len(k.nodes))
	}
	victims := []int{k.due[0]}
	k.due = k.due[1:]
	if k.random.IntN(4) == 0 {
		victims = append(victims, k.random.IntN(len(k.nodes)))
	}
	slices.Sort(victims)
	victims = slices.Compact(victims)
	for _, i := range victims {
		if err := k.kill(k.nodes[i]); err != nil {
			return err
		}
	}
	for _, i := range victims {
		node := k.nodes[i]
		for k.random.IntN(4) == 0 {
			if err := k.interrupt(ctx, node, upTo(k.random, k.startTimes[node]*5/4)); err != nil {
				return err
			}
		}
		if err := k.start(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

// rampage makes some more kills. On the way it fails unless every kind of work keeps advancing.
func (k *killer) rampage(ctx context.Context, in *installation, kills int) error {
	goal, stride := len(k.kills)+kills, min(killsPerCheck, kills/2+1)
	checked, before := len(k.kills), in.progress.snapshot()
	for len(k.kills) < goal {
		if len(k.kills) >= checked+stride {
			if err := in.progress.awaitAdvance(ctx, before); err != nil {
				return err
			}
			k.logf("%d kills after %s", len(k.kills), time.Since(k.kills[0].at).Round(time.Second))
			checked, before = len(k.kills), in.progress.snapshot()
		}
		if err := errors.Join(in.awaitOldTasks(ctx), in.progress.awaitTicks(ctx, k.random.IntN(longestCalm))); err != nil {
			return err
		}
		if err := k.strike(ctx); err != nil {
			return err
		}
	}
	return nil
}

// awaitOldTasks spares no delivery, as those are tried without end. Nor does a connection's run need it.
func (in *installation) awaitOldTasks(ctx context.Context) error {
	for _, t := range in.tenants {
		running, err := t.tasks(ctx, "status=RUNNING")
		if err != nil {
			return err
		}
		for _, task := range running {
			if task.Kind == pb.Task_DELIVERY || task.Kind == pb.Task_LOAD_RUN || time.Since(task.StartTime.AsTime()) < mercyAfter {
				continue
			}
			in.progress.add(sparedTasks)
			if err := t.awaitTask(ctx, task); err != nil {
				return err
			}
		}
	}
	return nil
}
