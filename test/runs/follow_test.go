package runs

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/run"
	"github.com/eclusa-data/eclusa/internal/task"
)

// eager begins a run as soon as it is offered, which a follower does between its reads.
type eager struct {
	idle
	*fixture
}

func (e eager) Start(_ context.Context, t catalog.Task, _ catalog.Tenant) error {
	return e.stages(run.RefOf(t))[0]()
}

func TestAFollowedTaskIsNeverBehindItsLog(t *testing.T) {
	f := newFixture(t)
	f.publish(copyItems)
	ref := f.start()
	var log []catalog.LogLine
	tasks := task.Service{Catalog: f.Catalog, Orchestrator: eager{fixture: f}}
	require.NoError(t, tasks.Follow(t.Context(), f.actor, ref.Task, func(now catalog.Task, lines []catalog.LogLine) error {
		if log = append(log, lines...); len(lines) > 0 {
			assert.NotEqual(t, catalog.Ready, now.Status, lines)
		}
		if now.Status == catalog.Running {
			f.complete(ref)
		}
		return nil
	}))
	whole, err := f.Catalog.LogLines(t.Context(), ref.Task, 0)
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(log), "Reading")
	assert.Equal(t, whole, log)
}
