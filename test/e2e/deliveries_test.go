package e2e

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/secret"
	"github.com/eclusa-data/eclusa/internal/subscription"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
	"github.com/eclusa-data/eclusa/test/pgtest"
)

const webhookSecret = "the secret of the receiver"

// webhookReceiver follows docs/subscriptions.md.
type webhookReceiver struct {
	t *testing.T
	// troubles each take the place of one answer, after the batch was stored.
	troubles chan http.HandlerFunc

	mu        sync.Mutex
	records   map[string]string
	sequences map[string]int64
	changes   int
}

func (h *webhookReceiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	unpacked, err := gzip.NewReader(r.Body)
	var body []byte
	if err == nil {
		body, err = io.ReadAll(unpacked)
	}
	var payload subscription.Payload
	if err != nil || json.Unmarshal(body, &payload) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	assert.Equal(h.t, subscription.Sign(secret.NewText(webhookSecret), r.Header.Get("Eclusa-Timestamp"), body), r.Header.Get("Eclusa-Signature"))
	assert.Equal(h.t, "erp", r.Header.Get("X-System"))
	h.mu.Lock()
	for _, c := range payload.Changes {
		if h.changes++; c.Sequence > h.sequences[c.RecordID] {
			h.sequences[c.RecordID] = c.Sequence
			if delete(h.records, c.RecordID); c.Record != nil {
				h.records[c.RecordID] = fmt.Sprintf("[%q,%q]", c.Record["id"], c.Record["n"])
			}
		}
	}
	h.mu.Unlock()
	select {
	case trouble := <-h.troubles:
		trouble(w, r)
	default:
	}
}

func (h *webhookReceiver) state() (rows string, changes int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return "[" + strings.Join(slices.Sorted(maps.Values(h.records)), ",") + "]", h.changes
}

func TestDestinationsEndEqualToTheViewAcrossFailuresAndAKill(t *testing.T) {
	hook := &webhookReceiver{t: t, troubles: make(chan http.HandlerFunc, 3), records: map[string]string{}, sequences: map[string]int64{}}
	receiver := httptest.NewServer(hook)
	t.Cleanup(receiver.Close)
	items := func(from, to, n int, deleted bool) string {
		var records []string
		for i := from; i < to; i++ {
			records = append(records, fmt.Sprintf(`{"id": "k%03d", "n": %d, "mdmDeleted": %t}`, i, n, deleted))
		}
		return "[" + strings.Join(records, ",") + "]"
	}
	dir := harness.Folder(t, map[string]string{
		"eclusa.yaml": `
lowLatency: true
connectors: {erp: {stagings: {items: {key: [id], fields: {id: STRING, n: LONG}}}}}
dataModels: {items: {lowLatency: true, fields: {id: STRING, n: LONG}}}
manifest: pipelines.json
data: {erp.items: [items.json]}`,
		"items.json": items(0, 60, 1, false),
		"p.csql": `SELECT id, n, mdmDeleted --metadata-- FROM stg_erp_items AS stg
			QUALIFY ROW_NUMBER() OVER (PARTITION BY mdmId ORDER BY mdmCounterForEntity DESC) = 1`,
		"pipelines.json": `{"version": "V2", "pipelines": [{"pipelineName": "p", "processScript": "p.csql", "outputDataModelName": "items",
			"sendTo": {"subscriptions": {"unified": true}, "lowLatency": {"unified": true}}}]}`,
	})
	postgres := pgtest.URL(t)
	install := harness.NewInstall(t)
	install.Env = []string{"ECLUSA_ALLOW_ADDRESSES=" + receiver.Listener.Addr().String(), "ECLUSA_LOW_LATENCY_URL=" + postgres, "TEST_SECRET=" + webhookSecret}
	install.Run("run", dir)
	install.Run("subscription", "create", "items", "erp", "--url", receiver.URL+"/hook", "--secret-env", "TEST_SECRET",
		"--header", "X-System: erp", "--compression", "gzip", "--batch-size", "10", "--in-flight", "2")
	if _, changes := hook.state(); install.Cluster == nil {
		require.Equal(t, 60, changes, "a command with no server waits for its deliveries")
	}

	server := install.Serve()
	key := server.Key("tenant-admin")
	api := server.API(key)
	settle := func() (tasks []string) {
		until(t, "both destinations are up to date", func() bool {
			var all pb.ListDestinationsResponse
			api.OK("GET", "/api/v1/destinations", "", &all)
			tasks = nil
			for _, d := range all.Destinations {
				if d.Status.State == pb.DeliveryStatus_UP_TO_DATE {
					tasks = append(tasks, d.Status.TaskId)
				}
			}
			return len(tasks) == 2
		})
		return tasks
	}
	settle()
	stalled := make(chan struct{})
	hook.troubles <- func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }
	hook.troubles <- func(http.ResponseWriter, *http.Request) { receiver.CloseClientConnections() } // as a restart does
	hook.troubles <- func(_ http.ResponseWriter, r *http.Request) { close(stalled); <-r.Context().Done() }
	api.Intake("erp.items", items(20, 100, 2, false))
	api.Run("p")
	select {
	case <-stalled:
	case <-time.After(2 * time.Minute):
		require.Fail(t, "the receiver was not tried again")
	}
	api.Intake("erp.items", items(10, 30, 0, true))
	api.Intake("erp.items", items(90, 110, 3, false))
	server.Run("pipeline", "run", "p") // A stalled receiver holds up neither the run nor its command.
	server.Kill()

	server = install.Serve()
	api = server.API(key)
	settle()
	view := api.Rows("SELECT id, n FROM deduplicated_items ORDER BY id")
	received, changes := hook.state()
	assert.JSONEq(t, view, received)
	assert.Equal(t, 90, strings.Count(received, "k"))
	table := pgtest.Column[string](t, postgres, `SELECT table_schema || '.' || quote_ident(table_name) FROM information_schema.columns WHERE column_name = 'record' AND table_schema LIKE 'eclusa%'`)
	require.Len(t, table, 1)
	copied := pgtest.Column[string](t, postgres, `SELECT json_build_array(record::json->>'id', record::json->>'n')::text FROM `+table[0]+` ORDER BY record::json->>'id'`)
	assert.JSONEq(t, view, "["+strings.Join(copied, ",")+"]")

	api.Run("p")
	for _, id := range settle() {
		task, _ := api.Await(id, pb.Task_COMPLETED)
		assert.Equal(t, pb.Task_DELIVERY, task.Kind)
		history := harness.API{T: t, URL: server.WebURL}.Do("GET", fmt.Sprintf("%s/workflows/task-%s-1/history", temporalAPI, id), "")
		assert.Equal(t, http.StatusOK, history.Status)
		assert.Less(t, strings.Count(history.Body, `"eventId"`), 30)
	}
	_, later := hook.state()
	assert.Equal(t, changes, later, "a rerun sends nothing")

	shown := server.Run("subscription", "show", "items", "erp") + server.Run("subscription", "list") + server.Run("destinations") +
		api.Do("GET", "/api/v1/models/items/subscriptions/erp", "").Body
	assert.Contains(t, shown, "up-to-date")
	assert.NotRegexp(t, "/hook|"+webhookSecret, shown+server.Log())
	member := server.API(server.Key("member"))
	assert.Equal(t, http.StatusForbidden, member.Do("PATCH", "/api/v1/models/items/subscriptions/erp", `{"batchSize": 20}`).Status)
	var updated pb.Subscription
	api.OK("PATCH", "/api/v1/models/items/subscriptions/erp", `{"batchSize": 20}`, &updated)
	assert.Equal(t, []int32{20, 2}, []int32{updated.BatchSize, updated.MaxInFlight})
}

func TestASubscriptionSaysWhenNoPipelineSendsToIt(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	install := harness.NewInstall(t)
	install.Env = []string{"ECLUSA_ALLOW_ADDRESSES=" + receiver.Listener.Addr().String()}
	server := install.Serve()
	notes := func(args ...string) string {
		_, stderr, err := server.Try(args...)
		require.NoError(t, err, stderr)
		return stderr
	}
	const warning = "warning: no pipeline sends the records of guiapedidos to its subscriptions"

	server.Run("run", harness.Example())
	assert.Contains(t, notes("subscription", "create", "guiapedidos", "erp", "--url", receiver.URL), warning)
	assert.Contains(t, notes("subscription", "show", "guiapedidos", "erp"), warning)

	server.Run("run", harness.Folder(t, map[string]string{"pipelines.json": `{"pipelines": [{
		"pipelineName": "guia_pedidos", "processScript": "guia_pedidos.csql", "outputDataModelName": "guiapedidos",
		"sourceEntities": {"stagings": [{"connectorName": "crm_demo", "stagingName": "pedidos"}]},
		"sendTo": {"subscriptions": {"unified": true}}}]}`}, harness.Example()))
	assert.NotContains(t, notes("subscription", "show", "guiapedidos", "erp"), "warning")
}
