package chaos

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// What a tally counts.
const (
	acknowledgedRequests = "intake requests acknowledged"
	unansweredRequests   = "intake requests unanswered"
	storedUnanswered     = "intake requests unanswered yet stored, in the unconsolidated tables"
	incrementalRuns      = "runs asked for, incremental"
	fullRuns             = "runs asked for, full"
	publishes            = "publishes"
	loads                = "runs of the connection"
	files                = "files"
	lateFiles            = "files, late"
	redeliveredFiles     = "files delivered again"
	webhookBatches       = "webhook batches"
	consolidations       = "consolidations asked for"
	reads                = "reads of a random view"
	sparedTasks          = "tasks that the killer waited for"
)

type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(what string) { t.addMany(what, 1) }

// count adds some work unless it failed, and passes its error on.
func (t *tally) count(what string, err error) error {
	if err == nil {
		t.add(what)
	}
	return err
}

func (t *tally) addMany(what string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[what] += n
}

func (t *tally) snapshot() map[string]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts)
}

// awaitTicks measures time in acknowledged requests, so that a slow machine is asked for less, and is killed less often.
func (t *tally) awaitTicks(ctx context.Context, ticks int) error {
	goal := t.snapshot()[acknowledgedRequests] + ticks
	return await(ctx, "intake", func(context.Context) (bool, error) { return t.snapshot()[acknowledgedRequests] >= goal, nil })
}

// awaitAdvance returns once there is more of every kind of work than in a snapshot.
func (t *tally) awaitAdvance(ctx context.Context, before map[string]int) error {
	for _, work := range []string{acknowledgedRequests, incrementalRuns, fullRuns, publishes, loads, webhookBatches, consolidations, reads} {
		if err := await(ctx, "more "+work, func(context.Context) (bool, error) { return t.snapshot()[work] > before[work], nil }); err != nil {
			return err
		}
	}
	return nil
}

func (t *tally) addKills(kills []kill, tasks []*pb.Task) {
	for _, k := range kills {
		t.add("kills")
		t.add("kills of " + k.kind)
		if k.starting {
			t.add("kills during start-up")
		}
		if slices.ContainsFunc(tasks, k.hit) {
			t.add("kills while tasks were running")
		}
	}
	var longest time.Duration
	for _, task := range tasks {
		longest = max(longest, task.EndTime.AsTime().Sub(task.CreateTime.AsTime()))
		t.add("tasks completed")
		t.add("tasks completed, " + task.Kind.String())
		if slices.ContainsFunc(kills, func(k kill) bool { return k.hit(task) }) {
			t.add("tasks that were running at a kill")
		}
	}
	t.addMany("tasks' longest time, in seconds", int(longest.Seconds()))
}

func (k kill) hit(task *pb.Task) bool {
	return task.StartTime != nil && task.StartTime.AsTime().Before(k.at) && task.EndTime.AsTime().After(k.at)
}

func (t *tally) String() string {
	var text strings.Builder
	counts := t.snapshot()
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&text, "\n%7d  %s", counts[what], what)
	}
	return text.String()
}
