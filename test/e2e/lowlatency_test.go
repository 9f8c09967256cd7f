package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

func TestRecordsAreReadFromALowLatencyCopy(t *testing.T) {
	server := harness.NewInstall(t).Serve()
	server.Run("run", harness.Folder(t, map[string]string{
		"eclusa.yaml": `
lowLatency: true
dataModels:
  orders:
    lowLatency: {indexes: [city, total]}
    fields: {city: STRING, total: DECIMAL, buyer: {type: STRING, personal: true}}
manifest: pipelines.json`,
		"pipelines.json": `{"pipelines": [{"pipelineName": "orders", "processScript": "orders.csql", "outputDataModelName": "orders", "sendTo": {"lowLatency": {"unified": true}}}]}`,
		"orders.csql": `SELECT 'a/1' AS __mdmId, 'Recife' AS city, NUMERIC '100.000000001' AS total, 'secret' AS buyer
			UNION ALL SELECT 'b', 'Recife', 9, 'secret' UNION ALL SELECT 'c', NULL, 250, 'secret'`,
	}))
	viewer, member := server.API(server.Key("viewer")), server.API(server.Key("member"))
	until(t, "the copy is loaded", func() bool { return viewer.Do("GET", "/api/v1/models/orders/records/b", "").Status == http.StatusOK })

	var one pb.GetRecordResponse
	viewer.OK("GET", "/api/v1/models/orders/record?id=a/1", "", &one)
	assert.Equal(t, "100.000000001", one.Record.AsMap()["total"])
	assert.Equal(t, "***", one.Record.AsMap()["buyer"])
	assert.Equal(t, http.StatusNotFound, member.Do("GET", "/api/v1/models/orders/records/z", "").Status)

	const find = "/api/v1/models/orders/records/find"
	var found pb.FindRecordsResponse
	member.OK("POST", find, `{"filters": [{"field": "city", "value": null}]}`, &found)
	require.Len(t, found.Records, 1)
	assert.Equal(t, "secret", found.Records[0].AsMap()["buyer"])
	assert.Contains(t, member.Do("POST", find, `{"filters": [{"field": "city"}]}`).Body, "needs a value")

	assert.Regexp(t, `^mdmId +mdmTenantId +city +total +buyer\nb .*\na/1 .*\n$`, server.Run("low-latency", "find", "orders", "total >= 9", "City=Recife"))
	assert.Regexp(t, `total +250\n`, server.Run("low-latency", "get", "orders", "c"))
	assert.Contains(t, server.Fail("low-latency", "find", "orders", "city<>Recife"), "is no operator")
	assert.Regexp(t, `orders +current +city, total`, server.Run("low-latency", "status"))

	assert.Equal(t, http.StatusForbidden, member.Do("PUT", "/api/v1/lowLatency", `{"enabled": false}`).Status)
	server.Run("low-latency", "off")
	assert.Contains(t, server.Fail("low-latency", "get", "orders", "c"), "off in this tenant")
}
