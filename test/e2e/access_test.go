package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
	"github.com/eclusa-data/eclusa/test/pgtest"
)

func TestEveryRouteButHealthNeedsAKey(t *testing.T) {
	server := harness.NewInstall(t).Serve()
	key, stranger := server.Key("viewer"), server.API("")
	assert.Equal(t, http.StatusOK, stranger.Do("GET", "/healthz", "").Status)
	assert.Equal(t, http.StatusUnauthorized, stranger.Do("GET", "/api/openapi.json", "").Status)

	var document struct {
		Paths map[string]map[string]json.RawMessage
	}
	require.NoError(t, json.Unmarshal([]byte(server.API(key).Do("GET", "/api/openapi.json", "").Body), &document))
	require.Contains(t, document.Paths, "/api/v6/staging/intake/{table}")
	for path, methods := range document.Paths {
		for method := range methods {
			path := pathParameter.ReplaceAllString(path, "x")
			for _, caller := range []harness.API{stranger, server.API("ecl_unknown")} {
				assert.Equal(t, http.StatusUnauthorized, caller.Do(strings.ToUpper(method), path, "{}").Status, "%s %s", method, path)
			}
		}
	}

	conn := dialGRPC(t, server)
	services := func(key string) (string, error) {
		stream, err := reflection.NewServerReflectionClient(conn).ServerReflectionInfo(metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+key))
		require.NoError(t, err)
		// If the call was refused, Recv says why.
		_ = stream.Send(&reflection.ServerReflectionRequest{MessageRequest: &reflection.ServerReflectionRequest_ListServices{}})
		answer, err := stream.Recv()
		return answer.String(), err
	}
	_, err := services("")
	assert.Equal(t, codes.Unauthenticated, status.Code(err))
	listed, err := services(key)
	require.NoError(t, err)
	assert.Contains(t, listed, "eclusa.v1.PipelineService")
}

func TestRolesAndAudit(t *testing.T) {
	server, member := serveExample(t)
	viewer, admin := server.API(server.Key("viewer")), server.API(server.Key("tenant-admin", "--name", "deploys"))
	assert.Equal(t, firstTotals, viewer.Rows(totals))
	for _, denied := range []harness.Reply{
		viewer.Do("POST", harness.IntakePath(orders), `{"pedido_id": "x"}`),
		viewer.Do("POST", "/api/v1/pipelines/guia_pedidos/run", "{}"),
		member.Do("POST", "/api/v1/keys", `{"role": "VIEWER"}`),
		member.Do("DELETE", "/api/v1/connectors/crm_demo/stagings/pedidos", ""),
		admin.Do("POST", "/api/v1/keys", `{"role": "ORGANIZATION_ADMIN"}`),
		admin.Do("POST", "/api/v1/tenants", `{"name": "x"}`),
		server.API(server.Key("organization-admin")).Do("POST", "/api/v1/organizations", `{"name": "x"}`),
	} {
		assert.Equal(t, http.StatusForbidden, denied.Status, denied.Body)
	}

	made := &pb.CreateKeyResponse{}
	admin.OK("POST", "/api/v1/keys", `{"role": "VIEWER"}`, made)
	server.API("").With("X-Auth-Key", made.Secret).OK("GET", "/api/v1/tenant", "")
	admin.OK("POST", "/api/v1/keys/"+made.Key.Id+"/revoke", "")
	assert.Equal(t, http.StatusUnauthorized, server.API(made.Secret).Do("GET", "/api/v1/tenant", "").Status)

	audit := &pb.ListAuditEventsResponse{}
	admin.OK("GET", "/api/v1/audit", "", audit)
	newest := audit.Events[0]
	assert.Equal(t, []string{"deploys", "key.revoke", made.Key.Id}, []string{newest.KeyName, newest.Action, newest.Subject})
	for _, action := range []string{"connector.create", "staging.create", "model.publish", "pipeline.publish", "pipeline.run"} {
		assert.Contains(t, audit.String(), action)
	}

	server.Stop()
	assert.False(t, strings.Contains(contentOf(t, server.Dir), member.Key), "a key is stored in the clear")
	if server.Cluster != nil {
		assert.False(t, strings.Contains(pgtest.Dump(t, server.Cluster.CatalogURL), member.Key), "a key is stored in the clear")
		return
	}
	info, err := os.Stat(filepath.Join(server.Dir, "operator.key"))
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
}

func TestATenantReachesOnlyItsOwnData(t *testing.T) {
	server, first := serveExample(t)
	task := first.Run("guia_pedidos")
	tenant, connectors, page := &pb.Tenant{}, &pb.ListConnectorsResponse{}, &pb.QueryResponse{}
	first.OK("GET", "/api/v1/tenant", "", tenant)
	first.OK("GET", "/api/v1/connectors", "", connectors)
	first.OK("POST", "/api/v1/query", `{"sql": "SELECT pedido_id FROM guiapedidos", "pageSize": 1}`, page)
	require.NotEmpty(t, page.NextPageToken)

	second := server.API(server.Key("tenant-admin", "--tenant", "other"))
	outsider := server.API(strings.TrimSpace(server.Run("organization", "create", "acme")))
	assert.Equal(t, http.StatusForbidden, second.With("X-Eclusa-Tenant", "dev").Do("GET", "/api/v1/tasks", "").Status)
	assert.Equal(t, http.StatusNotFound, outsider.With("X-Eclusa-Tenant", tenant.Id).Do("GET", "/api/v1/tasks", "").Status)

	file := filepath.Join(harness.Folder(t, map[string]string{"private.csv": "a\n1\n"}), "private.csv")
	for _, api := range []harness.API{second, outsider} {
		for _, reply := range []harness.Reply{
			api.Do("GET", "/api/v1/tasks/"+task.Id, ""),
			api.Do("GET", "/api/v1/tasks/"+task.Id+"/logs", ""),
			api.Do("POST", "/api/v1/tasks/"+task.Id+"/cancel", ""),
			api.Do("GET", "/api/v1/pipelines/guia_pedidos", ""),
			api.Do("POST", harness.IntakePath(connectors.Connectors[0].Id+".pedidos"), `{"pedido_id": "x"}`),
			api.Do("POST", "/api/v1/query", fmt.Sprintf(`{"pageToken": %q}`, page.NextPageToken)),
		} {
			assert.Equal(t, http.StatusNotFound, reply.Status, reply.Body)
		}
		for _, source := range []string{
			"guiapedidos", "stg_crm_demo_pedidos", "`" + tenant.Id + "`.guiapedidos", "tenant_" + tenant.Id + ".main.ingestion_guiapedidos",
			"eclusa.receipts", "stored", "duckdb_tables", "duckdb_settings()", "read_csv('" + file + "')", "`" + file + "`",
		} {
			reply := api.Query("SELECT * FROM " + source)
			assert.Contains(t, []int{http.StatusBadRequest, http.StatusNotImplemented}, reply.Status, "%s: %s", source, reply.Body)
		}
	}

	// The same project in both tenants makes different records.
	server.Run("run", harness.Example(), "--tenant", "other")
	second.Intake(orders, `{"pedido_id": "P002", "mdmDeleted": true}`)
	second.Run("guia_pedidos")
	assert.Equal(t, firstTotals, first.Rows(totals))
	const idOfP001 = "SELECT mdmId FROM stg_crm_demo_pedidos WHERE pedido_id = 'P001'"
	assert.NotEqual(t, first.Rows(idOfP001), second.Rows(idOfP001))
}
