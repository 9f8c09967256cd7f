package worker

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/catalog/catalogtest"
	"github.com/eclusa-data/eclusa/internal/task"
)

// frontend answers every start with err, or else notes it.
type frontend struct {
	client.Client
	err     error
	started []string
}

func (f *frontend) ExecuteWorkflow(_ context.Context, options client.StartWorkflowOptions, _ any, _ ...any) (client.WorkflowRun, error) {
	if f.err == nil {
		f.started = append(f.started, options.ID)
	}
	return nil, f.err
}

func TestATaskThatIsRecordedDuringAnOutageIsAcceptedAndStartsLater(t *testing.T) {
	ctx, temporal := t.Context(), &frontend{}
	tasks := task.Service{Catalog: catalogtest.Open(t), Orchestrator: Orchestrator{Client: func() (client.Client, error) { return temporal, nil }}}
	organization := catalog.Organization{ID: catalog.NewID(), Name: "acme"}
	actor := catalog.Actor{Tenant: catalog.Tenant{ID: catalog.NewID(), OrganizationID: organization.ID, Name: "dev"}}
	require.NoError(t, tasks.Catalog.Update(ctx, func(q catalog.Queries) error { return q.AddOrganization(ctx, organization) }))
	require.NoError(t, tasks.Catalog.Update(ctx, func(q catalog.Queries) error { return q.AddTenant(ctx, actor.Tenant) }))
	start := func() error {
		_, err := tasks.Start(ctx, actor, "consolidate", func(q catalog.Queries) (catalog.Task, bool, error) {
			return task.Record(ctx, q, catalog.TaskRequest{TenantID: actor.Tenant.ID, Kind: catalog.Consolidation}, "")
		})
		return err
	}

	outages := []error{serviceerror.NewUnavailable("connection refused"), serviceerror.NewDeadlineExceeded("too slow"), context.DeadlineExceeded}
	for _, temporal.err = range outages {
		assert.NoError(t, start(), temporal.err)
	}
	assert.ErrorIs(t, tasks.Resume(ctx), task.ErrUnreachable, "the server's log tells of the outage")
	temporal.err = nil
	require.NoError(t, tasks.Resume(ctx))
	assert.Len(t, temporal.started, len(outages))

	temporal.err = serviceerror.NewPermissionDenied("a wrong API key", "")
	assert.Error(t, start(), "waiting does not mend this one")
}
