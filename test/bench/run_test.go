package bench

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/internal/temporalclient"
	"github.com/eclusa-data/eclusa/test/harness"
)

// bareRun writes every column of the model in one statement, with no scratch table and no check.
const bareRun = `CREATE TABLE model AS
	SELECT id, customer, status, day::TIMESTAMP AS day, quantity::BIGINT AS quantity, price::BIGINT AS price, quantity::BIGINT * price::BIGINT AS total,
		mdmId, mdmTenantId, 'ordersGolden' AS mdmEntityType, mdmDeleted, epoch_us(now()) AS mdmCounterForEntity,
		now() AS mdmCounterForEntity__DATETIME__, now() AS _ingestionDatetime, now() AS mdmCreated, now() AS mdmLastUpdated,
		mdmCounterForEntity AS mdmStagingCounter, repeat('0', 32) AS mdmTaskId, to_json([mdmId])::VARCHAR AS mdmStagingRecord,
		to_json([split_part(mdmEntityType, '#', 1)])::VARCHAR AS mdmSourceEntityNames,
		NULL::VARCHAR AS mdmCrosswalk, NULL::VARCHAR AS mdmPreviousIds, NULL::VARCHAR AS mdmApplicationIdMasterRecordId,
		NULL::STRUCT(mdmStage VARCHAR, mdmErrorMsg VARCHAR, mdmActive BOOLEAN)[] AS mdmErrors, 'orders' AS _eclusaPipeline, NULL::BIGINT AS _eclusaRetired
	FROM %s AS stg QUALIFY row_number() OVER (PARTITION BY stg.mdmTenantId, stg.mdmId ORDER BY stg.mdmCounterForEntity DESC) = 1`

// Each round has a copy of the data and a server of its own, and is timed from the request until the task has completed.
func BenchmarkFullRun(b *testing.B) {
	install := loaded(b)
	key := install.Key("member")
	f := figure{work: "Full run", target: 1.3}
	for range 5 {
		server := copyOf(b, install).Serve()
		api := server.API(key)
		countStaged(b, api, standard.rows())
		took := timed(func() { standard.run(b, api) })
		standard.checkModel(b, api)
		f.held(server.Stop())
		f.add(took, bareOn(b, install, func(db *sql.DB, staging string) {
			var written int
			require.NoError(b, db.QueryRow(fmt.Sprintf(bareRun, staging)).Scan(&written))
			require.EqualValues(b, standard, written)
		}))
	}
	f.report(b)
}

// runThreeRows times a run of the first example on three new rows.
func runThreeRows(b *testing.B, api harness.API) time.Duration {
	api.Intake("crm_demo.pedidos", `[{"pedido_id": "P001"}, {"pedido_id": "P002"}, {"pedido_id": "P003"}]`)
	return timed(func() { require.EqualValues(b, 3, api.Run("guia_pedidos").Rows.Written) })
}

func nothing(context.Context) error { return nil }

func fourActivities(ctx workflow.Context) (err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
	for n := 0; n < 4 && err == nil; n++ {
		err = workflow.ExecuteActivity(ctx, nothing).Get(ctx, nil)
	}
	return err
}

// The floor's Temporal has the embedded one's settings and store, and nothing else to do.
func BenchmarkThreeRows(b *testing.B) {
	const queue = "floor"
	bare, err := temporalclient.Dial(b.Context(), temporalclient.Config{Address: harness.Temporal(b), Namespace: temporalclient.DefaultNamespace, Local: true}, zap.NewNop())
	require.NoError(b, err)
	defer bare.Close()
	w := worker.New(bare, queue, worker.Options{})
	w.RegisterWorkflow(fourActivities)
	w.RegisterActivity(nothing)
	require.NoError(b, w.Start())
	defer w.Stop()

	server := harness.NewInstall(b).Serve()
	server.Run("run", harness.Example())
	api := server.API(server.Key("member"))
	f := figure{work: "Three-row run", target: 2}
	for range 41 {
		f.add(runThreeRows(b, api), timed(func() {
			run, err := bare.ExecuteWorkflow(b.Context(), client.StartWorkflowOptions{TaskQueue: queue}, fourActivities)
			require.NoError(b, err)
			require.NoError(b, run.Get(b.Context(), nil))
		}))
	}
	f.held(server.Stop())
	f.report(b)
}

// The floor is the three-row run, in another tenant of the same server.
func BenchmarkIncrement(b *testing.B) {
	const rows = 1000
	server := loaded(b).Serve()
	server.Run("run", harness.Example(), "--tenant", "small")
	large, small := server.API(server.Key("member")), server.API(server.Key("member", "--tenant", "small"))
	large.Run("orders")
	f := figure{work: "Increment of 1,000 rows", target: 2}
	for round := range 21 {
		var changes strings.Builder
		for i := range rows {
			fmt.Fprintf(&changes, `{"id": "P%07d", "day": "2026-12-31", "quantity": "%d", "price": "100"}`, i*997+round, round)
		}
		large.Intake("erp.orders", changes.String())
		f.add(timed(func() { require.EqualValues(b, rows, large.Run("orders").Rows.Written) }), runThreeRows(b, small))
	}
	f.held(server.Stop())
	f.report(b)
}
