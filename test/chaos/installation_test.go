package chaos

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

const connector = "protheus_carol"

// A table is a staging table, with a pipeline and a data model of the same name.
type table struct {
	name string
	// fromFiles is whether batch loads fill it and wake its pipeline. Otherwise intake does, and the test starts the runs.
	fromFiles bool
	// consolidated tables lose their old versions, so rows are counted in the others.
	consolidated bool

	history        history
	staging, model *view
	// published is the pipeline's version, which its script writes into each row.
	published int
}

func (t *table) stagingName() string { return "stg_" + connector + "_" + t.name }

type tenant struct {
	client
	name   string
	tables []*table
	bucket dropper
}

// installation is what the actors share.
type installation struct {
	tenants  []*tenant
	receiver *receiver
	progress *tally
}

// install gives each tenant a table of each kind, whose model has a subscription or a low-latency copy.
func install(fleet *harness.Fleet, hooks *receiver, progress *tally) *installation {
	in, operator := &installation{receiver: hooks, progress: progress}, fleet.Operator()
	operator.OK("POST", "/api/v1/tenants", `{"name": "other"}`)
	for _, name := range []string{"dev", "other"} {
		t := &tenant{name: name, client: client{operator.With("X-Eclusa-Tenant", name)}, tables: []*table{
			{name: "sent"}, {name: "sentmerged", consolidated: true},
			{name: "filed", fromFiles: true}, {name: "filedmerged", fromFiles: true, consolidated: true},
		}}
		fleet.Run("apply", harness.Folder(fleet.T, map[string]string{"eclusa.yaml": project(t.tables)}), "--tenant", name)
		for _, table := range t.tables {
			table.staging, table.model = newView(table.stagingName(), &table.history), newView(table.name, &table.history)
			require.NoError(fleet.T, t.publish(fleet.T.Context(), table))
			if table.consolidated {
				t.api.OK("POST", "/api/v1/models/"+table.name+"/subscriptions",
					fmt.Sprintf(`{"name": "hook", "settings": {"url": %q, "batchSize": 10, "maxInFlight": 2}}`, hooks.url+hookPath(t, table)))
			}
		}
		in.tenants = append(in.tenants, t)
	}
	connect(fleet, in.tenants)
	return in
}

func project(tables []*table) string {
	var stagings, models strings.Builder
	for _, t := range tables {
		fmt.Fprintf(&stagings, "%s: {key: [id], consolidate: %t, fields: {id: STRING, n: LONG}}, ", t.name, t.consolidated)
		fmt.Fprintf(&models, "%s: {consolidate: %t, lowLatency: %t, fields: {id: STRING, n: LONG, version: LONG}}, ", t.name, t.consolidated, !t.consolidated)
	}
	return fmt.Sprintf("lowLatency: true\nconnectors: {%s: {stagings: {%s}}}\ndataModels: {%s}\n", connector, &stagings, &models)
}

// draft is the pipeline's next version.
func (t *table) draft() *pb.ApplyManifestRequest {
	manifest := fmt.Sprintf(`{"version": "V2", "pipelines": [{
		"pipelineName": %[1]q, "processScript": "script.csql", "outputDataModelName": %[1]q, "useBatchNotification": %t,
		"sourceEntities": {"stagings": [{"connectorName": %q, "stagingName": %[1]q}]},
		"sendTo": {"subscriptions": {"unified": true}, "lowLatency": {"unified": true}}}]}`, t.name, t.fromFiles, connector)
	script := fmt.Sprintf(`SELECT id, n, %d AS version, mdmDeleted --metadata--
		FROM %s AS stg WHERE mdmCounterForEntity > {{start_from}}
		QUALIFY ROW_NUMBER() OVER (PARTITION BY mdmId ORDER BY mdmCounterForEntity DESC) = 1`, t.published+1, t.stagingName())
	return &pb.ApplyManifestRequest{
		Manifest: &pb.SourceFile{Path: "pipelines.json", Text: manifest},
		Scripts:  []*pb.SourceFile{{Path: "script.csql", Text: script}},
	}
}
