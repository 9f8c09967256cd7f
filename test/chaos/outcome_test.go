package chaos

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// settle returns a tenant's tasks once all have completed and its destinations say that they are up to date.
func (t *tenant) settle(ctx context.Context) (tasks []*pb.Task, err error) {
	err = await(ctx, "the destinations of "+t.name, func(ctx context.Context) (bool, error) {
		if tasks, err = t.tasks(ctx, ""); err != nil {
			return false, err
		}
		quiet := true
		for _, task := range tasks {
			if task.Status == pb.Task_COMPLETED {
				continue
			}
			quiet = false // It may lead to more.
			if err := t.awaitTask(ctx, task); err != nil {
				return false, err
			}
		}
		all := &pb.ListDestinationsResponse{}
		err := t.call(ctx, "GET", "/api/v1/destinations", nil, all)
		for _, d := range all.Destinations {
			quiet = quiet && d.Status.State == pb.DeliveryStatus_UP_TO_DATE
		}
		return quiet, err
	})
	return tasks, err
}

// compare checks a table of a tenant that has settled, and all that was made from it.
func (in *installation) compare(t *testing.T, owner *tenant, table *table, tasks []*pb.Task) {
	rows := func(sql string) []row {
		found, err := owner.rows(t.Context(), sql)
		require.NoError(t, err)
		return found
	}
	staged, err := owner.read(t.Context(), table.staging)
	require.NoError(t, err)
	modelled, err := owner.read(t.Context(), table.model)
	require.NoError(t, err)
	assert.Equal(t, staged, modelled, "the data model's view equals the staging table's")

	current := rows("SELECT id, n, version FROM deduplicated_" + table.name + " ORDER BY id")
	if table.consolidated {
		assert.Equal(t, current, in.receiver.records(hookPath(owner, table)), "the webhook's records equal the view")
		return
	}
	assert.Equal(t, current, lowLatencyCopy(t, owner, table), "the low-latency copy equals the view")

	versions := rows("SELECT id, n, mdmDeleted FROM " + table.stagingName())
	if table.fromFiles {
		setAside := rows("SELECT id, n, mdmDeleted FROM superseded_" + table.stagingName())
		versions = append(versions, setAside...)
		in.progress.addMany("rows of late files set aside, in the unconsolidated tables", len(setAside))
	}
	unanswered, err := table.history.checkVersions(versions)
	assert.NoError(t, err)
	in.progress.addMany(storedUnanswered, unanswered)

	runs := map[string]run{}
	for _, task := range tasks {
		if task.Kind == pb.Task_PIPELINE_RUN && task.Pipeline == table.name {
			runs[task.Id] = run{version: int(task.Version), written: int(task.Rows.GetWritten()), incremental: task.Incremental}
		}
	}
	assert.NoError(t, checkRuns(runs, rows("SELECT id, n, version, mdmTaskId FROM "+table.name+" ORDER BY mdmCounterForEntity")))
}

func lowLatencyCopy(t *testing.T, owner *tenant, table *table) []row {
	found := &pb.FindRecordsResponse{}
	owner.api.For(t).OK("POST", "/api/v1/models/"+table.name+"/records/find", `{"pageSize": 1000}`, found)
	var records []map[string]any
	for _, record := range found.Records {
		records = append(records, record.AsMap())
	}
	rows, err := decode(records...)
	require.NoError(t, err)
	return byKey(rows)
}
