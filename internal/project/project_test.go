package project

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

const sample = `
connectors:
  erp:
    stagings:
      orders:
        key: id
        Flexible: yes
        fields: &shared
          id: string
          no: array<long>
dataModels:
  orders:
    fields:
      <<: *shared
      items: {type: NESTED, description: Lines, fields: {sku: {type: STRING, personal: true}}}
data:
  erp.orders: [b.json, a.json]
`

func TestParseKeepsOrderAndReadsEveryForm(t *testing.T) {
	p, _, err := parse(sample)
	require.NoError(t, err)
	shared := []*pb.Field{{Name: "id", Type: pb.Field_STRING}, {Name: "no", Type: pb.Field_LONG, Repeated: true}}
	assert.Equal(t, []*pb.StagingTable{{Connector: "erp", Name: "orders", Key: []string{"id"}, Flexible: true, Fields: shared}}, p.Stagings)
	assert.Equal(t, append(shared, &pb.Field{
		Name: "items", Type: pb.Field_OBJECT, Repeated: true, Description: "Lines", Fields: []*pb.Field{{Name: "sku", Type: pb.Field_STRING, Personal: true}},
	}), p.Models[0].Fields)
	assert.Equal(t, []string{"b.json", "a.json"}, []string{p.Data[0].Path, p.Data[1].Path})
}

func TestOwnKeysWinOverMergedOnes(t *testing.T) {
	p, _, err := parse(`
dataModels:
  a: &base {label: A, consolidate: true, fields: &shared {id: STRING, n: STRING}}
  b: &other {consolidate: false, <<: *base, fields: {<<: *shared, n: LONG}}
  c: {<<: [*other, *base], label: C}
`)
	require.NoError(t, err)
	fields := []*pb.Field{{Name: "id", Type: pb.Field_STRING}, {Name: "n", Type: pb.Field_LONG}}
	assert.Equal(t, []*pb.Model{{Name: "b", Label: "A", Fields: fields}, {Name: "c", Label: "C", Fields: fields}}, p.Models[1:])
}

func TestMistakesNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"":                  "the file is empty",
		"connector: {}":     `line 1, column 1: unknown key "connector": use one of app, batchIngestion, connections, connectors, data, dataModels, lowLatency, manifest, pipelines, sources, tenants`,
		"connectors: [erp]": `line 1, column 13: expected "name: value"`,
		"dataModels:\n  m:\n    fields: {a: TEXT}":  `line 3, column 17: field a has type "TEXT"`,
		"dataModels:\n  m:\n    consolidate: maybe": "line 3, column 18: expected true or false",
		"dataModels:\n  m: {}\n  m: {}":             `line 3: mapping key "m" already defined`,
		"data: {orders: a.json}":                    "write CONNECTOR.TABLE",
		"dataModels: {m: &m {fields: {a: *m}}}":     "contains itself",
	} {
		_, _, err := parse(text)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		p, _, err := parse(text)
		for _, file := range p.Data {
			require.True(t, err != nil || file.Table.Connector != "" && file.Table.Name != "")
		}
	})
}

func TestParseReadsTenantsAndConnections(t *testing.T) {
	p, _, err := parse(`
tenants: {North: {id: 00000000000000000000000000000012, environment: production}, south: }
connections:
  erp: {preset: Smartlink, provider: folder, root: in, paused: false, tenants: north, metadata: {batchId: Lote}}
`)
	require.NoError(t, err)
	assert.Equal(t, []*pb.CreateTenantRequest{{Name: "north", Id: "00000000000000000000000000000012", Environment: pb.Tenant_PRODUCTION}, {Name: "south"}}, p.Tenants)
	assert.Equal(t, []*pb.ConnectionSettings{{
		Name: "erp", Preset: pb.ConnectionSettings_SMARTLINK, Provider: pb.ConnectionSettings_FOLDER, Root: "in",
		Paused: new(false), Tenants: []string{"north"}, Metadata: &pb.MetadataKeys{BatchId: "Lote"},
	}}, p.Connections)

	_, _, err = parse("connections: {erp: {provider: s3}}")
	assert.EqualError(t, err, "line 1, column 31: expected gcs or folder")
}
