package bench

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/eclusa-data/eclusa/test/harness"
)

const requestRows, clients = 500, 8

// readWithMetadata adds the columns that a staging table has beside its fields.
const readWithMetadata = `SELECT *, left(sha256('tenant/erp/orders/' || id), 32) AS mdmId, repeat('1', 32) AS mdmTenantId,
		repeat('2', 32) || '_orders' AS mdmEntityType, repeat('2', 32) AS mdmConnectorId, repeat('3', 32) AS mdmAuditId, false AS mdmDeleted,
		epoch_us(now()) AS mdmCounterForEntity, now() AS mdmCounterForEntity__DATETIME__, now() AS _ingestionDatetime, now() AS mdmCreated,
		now() AS mdmLastUpdated, NULL::VARCHAR AS mdmBatchId, NULL::BIGINT AS mdmBatchIdSequence
	FROM (` + readOrders + `)`

// The time is all of one command, which starts its own stack and stops it.
func BenchmarkIngest(b *testing.B) {
	file := standard.write(b)
	f, alike := figure{work: "Ingest one file", target: 1.5}, figure{work: "The same, with metadata in the floor"}
	for range 5 {
		install := published(b)
		took, peak := alone(b, install, "ingest", "erp.orders", file)
		f.add(took, bareLoad(b, readOrders, file))
		alike.add(took, bareLoad(b, readWithMetadata, file))
		f.held(peak)
		alike.held(peak)
		require.Contains(b, install.Run("sql", "--json", "SELECT COUNT(*) FROM stg_erp_orders"), fmt.Sprintf(`[["%d"]]`, standard.rows()))
	}
	f.report(b)
	alike.report(b)
}

// requests returns the first rows of the workload as gzipped bodies.
func requests(b *testing.B, count int) [][]byte {
	bodies := make([][]byte, count)
	zip := gzip.NewWriter(nil)
	for i := range bodies {
		var body bytes.Buffer
		zip.Reset(&body)
		_, _ = io.WriteString(zip, standard.array(i*requestRows, requestRows))
		require.NoError(b, zip.Close())
		bodies[i] = body.Bytes()
	}
	return bodies
}

// keepAlive keeps a connection for each client, where the default keeps two.
var keepAlive = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}

func send(api harness.API, body []byte) error {
	request, err := http.NewRequest("POST", api.URL+harness.IntakePath("erp.orders"), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + api.Key}, "Content-Encoding": {"gzip"}, "Content-Type": {"application/json"}}
	response, err := keepAlive.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, answer)
	}
	return err
}

// The server is killed after the last answer, so the count shows that every answer was durable.
func BenchmarkHTTPIntake(b *testing.B) {
	file, bodies := standard.write(b), requests(b, standard.rows()/requestRows)
	f := figure{work: "HTTP intake", target: 4}
	for range 3 {
		server := published(b).Serve()
		key := server.Key("member")
		var sent atomic.Int64
		var sending errgroup.Group
		took := timed(func() {
			for range clients {
				sending.Go(func() (err error) {
					for n := sent.Add(1); n <= int64(len(bodies)) && err == nil; n = sent.Add(1) {
						err = send(server.API(key), bodies[n-1])
					}
					return err
				})
			}
			require.NoError(b, sending.Wait())
		})
		f.held(harness.PeakMemory(server.PID()))
		server.Kill()
		server = server.Serve()
		countStaged(b, server.API(key), standard.rows())
		server.Stop()
		f.add(took, bareLoad(b, readOrders, file))
	}
	f.report(b)
}

// One client sends a request 10 ms after each answer, first alone and then for as long as another tenant's full run lasts.
// The figure is the 99th percentile of all rounds together.
func BenchmarkIntakeBesideARun(b *testing.B) {
	server := loaded(b).Serve()
	server.Run("apply", harness.Folder(b, project), "--tenant", "sender")
	runner, sender := server.API(server.Key("member")), server.API(server.Key("member", "--tenant", "sender"))
	bodies := requests(b, 100)
	require.NoError(b, send(sender, bodies[0]))
	during := func(work func()) (times []time.Duration) {
		var over atomic.Bool
		var sending errgroup.Group
		sending.Go(func() (err error) {
			for ; !over.Load() && err == nil; time.Sleep(10 * time.Millisecond) {
				times = append(times, timed(func() { err = send(sender, bodies[len(times)%len(bodies)]) }))
			}
			return err
		})
		work()
		over.Store(true)
		require.NoError(b, sending.Wait())
		return times
	}
	var idle, busy []time.Duration
	for range 6 {
		idle = append(idle, during(func() { time.Sleep(2 * time.Second) })...)
		busy = append(busy, during(func() { standard.run(b, runner) })...)
	}
	b.Logf("%d requests alone, with a median of %s; %d beside a run, with %s", len(idle), rounded(median(idle)), len(busy), rounded(median(busy)))
	f := figure{work: "Intake p99 beside a run", target: 5, peak: server.Stop()}
	f.add(percentile(busy, 99), percentile(idle, 99))
	f.report(b)
}
