package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

func TestATenantPastItsRateIsToldToComeBack(t *testing.T) {
	install := harness.NewEmbedded(t)
	install.Run("apply", harness.Example())
	key, otherKey := install.Key("member"), install.Key("member", "--tenant", "other")
	server := install.Serve("--request-rate", "1")
	api := server.API(key)
	const refusal = "at most 1 requests a second"

	stored := 0
	for _, route := range []struct{ method, path, body string }{
		{"POST", harness.IntakePath(orders), `{"pedido_id": "a"}`},
		{"PUT", "/api/v1/connectors/crm_demo/stagings/pedidos/files/a.json", `{"pedido_id": "a"}`},
		{"GET", "/api/v1/tasks", ""},
	} {
		until(t, route.path+" is refused", func() bool {
			request, err := http.NewRequest(route.method, server.URL+route.path, strings.NewReader(route.body))
			require.NoError(t, err)
			request.Header.Set("Authorization", "Bearer "+key)
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			defer response.Body.Close()
			if response.StatusCode != http.StatusOK {
				assert.Equal(t, http.StatusTooManyRequests, response.StatusCode)
				assert.Equal(t, "1", response.Header.Get("Retry-After"))
			} else if route.body != "" {
				stored++
			}
			return response.StatusCode != http.StatusOK
		})
	}
	conn := dialGRPC(t, server)
	until(t, "gRPC is refused", func() bool {
		return strings.Contains(callGRPC(conn, api, pb.TaskService_ListTasks_FullMethodName, &pb.ListTasksRequest{}).Body, refusal)
	})
	server.API(otherKey).OK("GET", "/api/v1/tasks", "")
	server.API("").OK("GET", "/readyz", "")

	var reply harness.Reply
	until(t, "the tenant is let in again", func() bool {
		reply = api.Query("SELECT COUNT(*) FROM stg_crm_demo_pedidos")
		return reply.Status != http.StatusTooManyRequests
	})
	assert.Equal(t, fmt.Sprintf(`[["%d"]]`, stored), rowsOf(t, reply.Body), "a refused request stores nothing")
}
