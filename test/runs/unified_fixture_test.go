package runs

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/internal/access"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/delivery"
	"github.com/eclusa-data/eclusa/internal/run"
	"github.com/eclusa-data/eclusa/internal/task"
	"github.com/eclusa-data/eclusa/internal/unified"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

const (
	// appScript gives equal keys equal ids, and has no --tenantIds-- line.
	appScript = `SELECT stg.id AS __mdmId, stg.id, CAST(stg.v AS INT64) AS n, stg.mdmDeleted --metadataNoId--
		FROM stg_erp_items AS stg
		--timestamp-- WHERE stg.mdmCounterForEntity > {{start_from}}
		QUALIFY ROW_NUMBER() OVER (PARTITION BY stg.mdmTenantId, stg.mdmId ORDER BY stg.mdmCounterForEntity DESC) = 1`
	appSettings = `"fanOut": true, "sourceEntities": {"stagings": [{"connectorName": "erp", "stagingName": "items"}]}`
	appResults  = "SELECT id, n FROM deduplicated_items ORDER BY id"
)

// vendor is a fixture whose pipeline "p" is the app "shop", with the customers a and b.
type vendor struct {
	*fixture
	a, b *fixture
	// webhook takes the customers' subscriptions.
	webhook delivery.Sink
}

func newVendor(t *testing.T, settings ...string) *vendor {
	v := &vendor{fixture: newFixture(t)}
	v.publish(appScript, append(settings, appSettings)...)
	require.NoError(t, v.Catalog.SaveApp(t.Context(), catalog.App{ID: catalog.NewID(), TenantID: v.actor.Tenant.ID, Name: "shop"}))
	require.NoError(t, v.Unified().Adopt(t.Context(), v.actor, "shop", []string{"p"}))
	v.a, v.b = v.tenant("a"), v.tenant("b")
	require.NoError(t, errors.Join(v.install(v.a), v.install(v.b)))
	return v
}

// tenant makes an empty tenant, and acts as its admin.
func (v *vendor) tenant(name string) *fixture {
	tenant, err := access.Service{Catalog: v.Catalog}.CreateTenant(v.Context(), v.actor, "", catalog.Tenant{Name: name, Environment: catalog.Production})
	require.NoError(v, err)
	return &fixture{T: v.T, Runner: v.Runner, actor: catalog.Actor{Tenant: tenant, Key: catalog.Key{Role: catalog.TenantAdmin}}}
}

func (v *vendor) install(customer *fixture) error {
	_, err := v.Unified().Install(v.Context(), v.actor, unified.Request{App: "shop", Customer: customer.actor.Tenant.Name})
	return err
}

func (v *vendor) uninstall(customer *fixture) {
	require.NoError(v, v.Unified().Uninstall(v.Context(), customer.actor, unified.Request{App: "shop", Unified: v.actor.Tenant.Name}))
}

// runApp completes a run of "p" and its deliveries. It returns its log, and how many deliveries there were.
func (v *vendor) runApp(r task.Request) (log string, deliveries int) {
	v.Helper()
	r.Pipeline = "p"
	ended, log := v.complete(v.request(r))
	require.Equal(v, catalog.Completed, ended.Status, log)
	return log, v.fanOut()
}

// fanOut sees every delivery through.
func (v *vendor) fanOut() (tasks int) {
	v.Helper()
	deliverer := &delivery.Deliverer{Catalog: v.Catalog, Warehouse: v.Warehouse, Backoff: time.Millisecond, Log: zap.NewExample(), Sinks: map[catalog.DestinationKind]delivery.Sink{
		catalog.ToCustomer: unified.FanOut{Service: v.Unified()}, catalog.ToSubscription: v.webhook,
	}}
	for tries := 0; ; {
		busy, err := v.Catalog.BusyDestinations(v.Context())
		require.NoError(v, err)
		if len(busy) == 0 {
			return tasks
		}
		d := busy[0]
		wait, err := deliverer.Advance(v.Context(), d.TenantID, d.TaskID, 1)
		require.NoError(v, err)
		if time.Sleep(wait); wait == 0 {
			v.finish(run.Ref{Tenant: d.TenantID, Task: d.TaskID, Attempt: 1})
			tasks++
			continue
		}
		tries++
		require.Less(v, tries, 8, d.State.Error)
	}
}

// partOf is a customer's part of the unified model.
func (v *vendor) partOf(customer *fixture) string {
	return v.rows(fmt.Sprintf("SELECT id, n FROM deduplicated_items WHERE mdmTenantId = '%s' ORDER BY id", customer.actor.Tenant.ID))
}

// lostReplies fails some appends after they have landed, and refuses others.
type lostReplies struct {
	warehouse.Warehouse
	loses, refuses func(warehouse.Append) bool
}

func (w lostReplies) Append(ctx context.Context, request warehouse.Append) (warehouse.Receipt, error) {
	if w.refuses != nil && w.refuses(request) {
		return warehouse.Receipt{}, errors.New("the warehouse is down")
	}
	receipt, err := w.Warehouse.Append(ctx, request)
	if err == nil && w.loses != nil && w.loses(request) {
		return warehouse.Receipt{}, errors.New("the reply was lost")
	}
	return receipt, err
}

// changeLog is a sink that notes each change.
type changeLog struct{ changes []string }

func (*changeLog) Limits(context.Context, catalog.Destination) (delivery.Limits, error) {
	return delivery.Limits{}, nil
}
func (*changeLog) Remove(context.Context, catalog.Destination) error { return nil }
func (l *changeLog) Deliver(_ context.Context, _ catalog.Destination, batch delivery.Batch) error {
	for _, change := range batch.Changes {
		l.changes = append(l.changes, string(change.Op)+" "+change.Record)
	}
	return nil
}
