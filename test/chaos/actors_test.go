package chaos

import (
	"context"
	cryptorand "crypto/rand"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

// An actor takes one step after another, with a random rest between them.
type actor struct {
	// longestRest is in ticks. A sender has none, since it makes the ticks.
	longestRest int
	step        func(context.Context, *rand.Rand) error
}

// actors returns them in a fixed order, so that a seed gives each the same draws.
func (in *installation) actors(agents []*agent) []actor {
	all := []actor{{20, func(ctx context.Context, _ *rand.Rand) error { return in.load(ctx, agents) }}}
	for _, a := range agents {
		all = append(all, actor{15, a.step})
	}
	for _, t := range in.tenants {
		all = append(all, actor{120, in.publisher(t)}, actor{120, in.consolidator(t)}, actor{30, in.reader(t)})
		for _, table := range t.tables {
			if table.fromFiles {
				continue
			}
			// Senders have keys of their own, so a key's writes are in the order of their numbers. Runners compete for one model.
			for _, keys := range []string{"a", "b"} {
				all = append(all, actor{0, in.sender(t, table, keys)}, actor{120, in.runner(t, table)})
			}
		}
	}
	return all
}

// drawWrite changes a few of a few keys, so that records are often deleted and made again.
func drawWrite(random *rand.Rand, keyPrefix string) write {
	w := write{}
	for range 1 + random.IntN(6) {
		w[fmt.Sprintf("%s%02d", keyPrefix, random.IntN(20))] = random.IntN(4) == 0
	}
	return w
}

func (w write) json(n int, deletedField string) string {
	var records []string
	for _, key := range slices.Sorted(maps.Keys(w)) {
		records = append(records, fmt.Sprintf(`{"id": %q, "n": %d, %q: %t}`, key, n, deletedField, w[key]))
	}
	return "[" + strings.Join(records, ",") + "]"
}

// sender never repeats a request, so none may be stored twice. The slower the answer, the longer it rests.
func (in *installation) sender(t *tenant, table *table, keyPrefix string) func(context.Context, *rand.Rand) error {
	return func(ctx context.Context, random *rand.Rand) error {
		w := drawWrite(random, keyPrefix)
		n, rest, began := table.history.add(w), upTo(random, 400*time.Millisecond), time.Now()
		_, answered, err := t.try(ctx, "POST", harness.IntakePath(connector+"."+table.name), w.json(n, "mdmDeleted"))
		if err != nil {
			return err
		}
		if !answered {
			in.progress.add(unansweredRequests)
			return t.call(ctx, "GET", "/healthz", nil, nil)
		}
		table.history.acknowledge(n)
		table.staging.arrived(n, w)
		in.progress.add(acknowledgedRequests)
		return pause(ctx, rest+min(4*time.Since(began), 10*time.Second))
	}
}

func (in *installation) runner(t *tenant, table *table) func(context.Context, *rand.Rand) error {
	return func(ctx context.Context, random *rand.Rand) error {
		task, err := t.run(ctx, table, random.IntN(3) == 0)
		if task.Incremental {
			return in.progress.count(incrementalRuns, err)
		}
		return in.progress.count(fullRuns, err)
	}
}

// run expects the model to get whatever staging had when the run was asked for.
func (t *tenant) run(ctx context.Context, table *table, full bool) (*pb.Task, error) {
	staged, task := table.staging.known(), &pb.Task{}
	request := &pb.RunPipelineRequest{AllData: full, IdempotencyKey: cryptorand.Text()}
	if err := t.call(ctx, "POST", "/api/v1/pipelines/"+table.name+"/run", request, task); err != nil {
		return task, err
	}
	if err := t.awaitTask(ctx, task); err != nil {
		return task, err
	}
	table.model.learn(staged)
	_, err := t.read(ctx, table.model)
	return task, err
}

func (in *installation) publisher(t *tenant) func(context.Context, *rand.Rand) error {
	return func(ctx context.Context, random *rand.Rand) error {
		return in.progress.count(publishes, t.publish(ctx, t.tables[random.IntN(len(t.tables))]))
	}
}

// publish makes one new version, however often its requests are repeated.
func (t *tenant) publish(ctx context.Context, table *table) error {
	if err := t.call(ctx, "POST", "/api/v1/manifests", table.draft(), nil); err != nil {
		return err
	}
	response := &pb.PublishPipelineResponse{}
	if err := t.call(ctx, "POST", "/api/v1/pipelines/"+table.name+"/publish", nil, response); err != nil {
		return err
	}
	if table.published++; int(response.Pipeline.PublishedVersion) != table.published {
		return fmt.Errorf("pipeline %s is at version %d after %d publishes", table.name, response.Pipeline.PublishedVersion, table.published)
	}
	return nil
}

func (in *installation) consolidator(t *tenant) func(context.Context, *rand.Rand) error {
	return func(ctx context.Context, _ *rand.Rand) error {
		task := &pb.Task{}
		if err := t.call(ctx, "POST", "/api/v1/consolidations", &pb.StartConsolidationRequest{}, task); err != nil {
			return err
		}
		return in.progress.count(consolidations, t.awaitTask(ctx, task))
	}
}

func (in *installation) reader(t *tenant) func(context.Context, *rand.Rand) error {
	return func(ctx context.Context, random *rand.Rand) error {
		table := t.tables[random.IntN(len(t.tables))]
		_, err := t.read(ctx, []*view{table.staging, table.model}[random.IntN(2)])
		return in.progress.count(reads, err)
	}
}
