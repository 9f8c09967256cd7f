package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

func gzipped(t testing.TB, text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.String()
}

func TestAcknowledgedRowsSurviveKill(t *testing.T) {
	server, api := serveExample(t)
	const senders, rowsEach, killAfter = 4, 50, 60
	var acknowledged sync.Map
	var count atomic.Int64
	enough := make(chan struct{})
	var sending sync.WaitGroup
	for sender := range senders {
		sending.Go(func() {
			for n := 0; ; n++ {
				request := fmt.Sprintf("r%d-%d", sender, n)
				var body strings.Builder
				for row := range rowsEach {
					fmt.Fprintf(&body, `{"pedido_id": "%s-%d", "quantidade": %[1]q}`, request, row)
				}
				reply, err := api.Send("POST", harness.IntakePath(orders), body.String())
				if err != nil {
					return
				}
				if assert.Equal(t, http.StatusOK, reply.Status, reply.Body) {
					acknowledged.Store(request, true)
				}
				if count.Add(1) == killAfter {
					close(enough)
				}
			}
		})
	}
	<-enough
	server.Kill()
	sending.Wait()

	api = server.Serve().API(api.Key)
	stored := api.Rows("SELECT DISTINCT quantidade FROM stg_crm_demo_pedidos")
	for request := range acknowledged.Range {
		assert.Contains(t, stored, fmt.Sprintf("%q", request))
	}
	assert.Equal(t, `[]`, api.Rows(fmt.Sprintf(`
		SELECT quantidade FROM stg_crm_demo_pedidos WHERE quantidade LIKE 'r%%' GROUP BY 1
		HAVING COUNT(*) != %d OR COUNT(DISTINCT mdmCounterForEntity) != 1`, rowsEach)), "requests that were stored in part")
}

func TestIntake(t *testing.T) {
	server, api := serveExample(t)
	server.Run("apply", harness.Folder(t, map[string]string{"eclusa.yaml": `
connectors:
  erp:
    stagings:
      loose: {key: id, flexible: true, fields: {id: STRING}}
      typed:
        key: [filial, id]
        fields:
          filial: STRING
          id: LONG
          preço-final: DECIMAL
          ratio: DOUBLE
          active: BOOLEAN
          seen: DATE
          tags: ARRAY<STRING>
          address: {type: OBJECT, fields: {city: STRING}}
          items: {type: NESTED, fields: {sku: STRING, price: DECIMAL}}
`}))

	t.Run("values are exact", func(t *testing.T) {
		api := api.For(t)
		api.Intake("erp.typed", `{"filial": 1884518522.1684267241, "id": 9007199254740993, "preço-final": 12345678901234567890123456789.123456789,
			"ratio": 0.1, "active": true, "seen": "2026-12-31T21:30:00.000001-03:00", "tags": [1.10, false, "ç\u0000"],
			"address": {"city": "São Paulo"}, "items": [{"sku": "007", "price": 0.10}]}`)
		assert.JSONEq(t, `[["1884518522.1684267241", "9007199254740993", "12345678901234567890123456789.123456789", 0.1, true,
			"2027-01-01T00:30:00.000001", ["1.10", "false", "ç\u0000"], {"city": "São Paulo"}, [{"sku": "007", "price": "0.1"}]]]`,
			api.Rows("SELECT filial, id, preco_final, ratio, active, seen, tags, address, items FROM stg_erp_typed"))
	})

	t.Run("a refused request stores nothing", func(t *testing.T) {
		api := api.For(t)
		const good = `{"pedido_id": "ok", "quantidade": "1"}`
		for body, want := range map[string]string{
			`[` + good + `, {"pedido_id": "x", "cor": "azul"}]`:     `row 2 (line 1), field \"cor\"`,
			`[` + good + `, {"quantidade": "1"}]`:                   `row 2 (line 1), field \"pedido_id\"`,
			`[` + good + `, {"pedido_id": "x", "quantidade": [1]}]`: `row 2 (line 1), field \"quantidade\"`,
			`[` + good + ",\n" + `{"pedido_id": `:                   `row 2 (line 2)`,
		} {
			reply := api.Do("POST", harness.IntakePath(orders), body)
			assert.Equal(t, http.StatusBadRequest, reply.Status)
			assert.Contains(t, reply.Body, want)
			assert.Contains(t, reply.Body, `"errorMessage"`)
		}
		padding := `{"pedido_id": "x", "quantidade": "` + strings.Repeat("9", 1<<20) + `"}`
		for _, body := range []string{good + strings.Repeat(padding, 10), gzipped(t, good+strings.Repeat(padding, 101))} {
			assert.Equal(t, http.StatusRequestEntityTooLarge, api.With("Expect", "100-continue").Do("POST", harness.IntakePath(orders), body).Status)
		}
		assert.Equal(t, `[["3"]]`, api.Rows("SELECT COUNT(*) FROM stg_crm_demo_pedidos"))
	})

	t.Run("the last occurrence of a key wins", func(t *testing.T) {
		api := api.For(t)
		response := &pb.IntakeResponse{}
		api.With("Content-Encoding", "gzip").OK("POST", harness.IntakePath(orders)+"&returnData=True&batchId=b1&batchIdSequence=7", gzipped(t, `[
			{"pedido_id": "k", "quantidade": "1"}, {"pedido_id": "K", "quantidade": "2", "mdmTenantId": "forged"},
			{"pedido_id": "k", "quantidade": "3"}, {"pedido_id": "k", "mdmDeleted": true}]`), response)
		assert.EqualValues(t, 1, response.IgnoredMetadata)
		require.Len(t, response.MdmIds, 4)
		assert.Equal(t, `[["k","1","0",false],["K","2","0",false],["k","3","1",false],["k","3","2",true]]`, api.Rows(fmt.Sprintf(`
			SELECT pedido_id, quantidade, mdmCounterForEntity - %d, mdmDeleted FROM ingestion_stg_crm_demo_pedidos
			WHERE mdmBatchId = 'b1' AND mdmBatchIdSequence = 7 AND mdmTenantId != 'forged'
				AND _ingestionDatetime >= DATETIME(TIMESTAMP_MICROS(mdmCounterForEntity))
			ORDER BY 3, 2`, response.Counter)))
		assert.Equal(t, fmt.Sprintf(`[[%q]]`, response.MdmIds[1]), api.Rows("SELECT mdmId FROM deduplicated_stg_crm_demo_pedidos WHERE mdmBatchId = 'b1'"))
	})

	t.Run("a flexible table gains columns", func(t *testing.T) {
		api := api.For(t)
		assert.Equal(t, http.StatusBadRequest, api.Do("POST", harness.IntakePath("erp.loose"), `[{"id": 1, "never": 1}, {}]`).Status)
		assert.Equal(t, []string{"n", "lines"}, api.Intake("erp.loose", `{"id": 1, "n": 1, "lines": [{"a": 1}]}`).AddedFields)
		assert.Equal(t, []string{"lines.b"}, api.Intake("erp.loose", `{"id": 2, "N": "007", "lines": [{"b": 1.50}]}`).AddedFields)
		assert.JSONEq(t, `[["1", [{"a": "1", "b": null}]], ["007", [{"a": null, "b": "1.50"}]]]`, api.Rows("SELECT n, lines FROM stg_erp_loose ORDER BY id"))
		assert.Equal(t, http.StatusBadRequest, api.Query("SELECT never FROM stg_erp_loose").Status)
	})

	t.Run("colliding SQL names are refused", func(t *testing.T) {
		api := api.For(t)
		api.OK("PUT", "/api/v1/connectors/crm", "")
		reply := api.Do("PUT", "/api/v1/connectors/crm/stagings/demo_pedidos", `{"key": ["id"], "fields": [{"name": "id", "type": "STRING"}]}`)
		assert.Equal(t, http.StatusConflict, reply.Status)
		assert.Contains(t, reply.Body, "stg_crm_demo_pedidos")
	})
}
