package bqserver_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	bq "cloud.google.com/go/bigquery"
	"github.com/stretchr/testify/require"
)

func column(name string, kind bq.FieldType, fields ...*bq.FieldSchema) *bq.FieldSchema {
	return &bq.FieldSchema{Name: name, Type: kind, Schema: fields}
}

func list(column *bq.FieldSchema) *bq.FieldSchema {
	column.Repeated = true
	return column
}

func TestASchemaOnlyGrows(t *testing.T) {
	p := start(t)
	at, x, y := column("at", bq.DateTimeFieldType), column("x", bq.IntegerFieldType), column("y", bq.StringFieldType)
	require.NoError(t, p.table("t").Create(t.Context(), &bq.TableMetadata{
		Schema:           bq.Schema{at, list(column("r", bq.RecordFieldType, x))},
		TimePartitioning: &bq.TimePartitioning{Field: "at"}, Clustering: &bq.Clustering{Fields: []string{"at"}},
	}))
	p.rows("INSERT ~t~ (r) VALUES ([STRUCT(2), STRUCT(1)])")
	before := p.metadata("t")
	require.Equal(t, []any{uint64(1), "at"}, []any{before.NumRows, before.TimePartitioning.Field})
	update := func(etag string, columns ...*bq.FieldSchema) error {
		_, err := p.table("t").Update(t.Context(), bq.TableMetadataToUpdate{Schema: columns}, etag)
		return err
	}
	wider := list(column("r", bq.RecordFieldType, x, y))
	require.NoError(t, update(before.ETag, at, wider))
	requireReason(t, "conditionNotMet", update(before.ETag, at, wider, y))
	require.NoError(t, update("", at, wider, y))
	requireReason(t, "invalid", update("", at, wider))
	requireReason(t, "invalid", update("", at, wider, column("y", bq.DateFieldType)))
	requireReason(t, "invalid", update("", at, wider, y, column("Y", bq.StringFieldType)))
	requireReason(t, "invalid", update("", at, wider, y, column("_partition_a", bq.StringFieldType)))
	require.Equal(t, [][]bq.Value{{nil, []bq.Value{[]bq.Value{int64(2), nil}, []bq.Value{int64(1), nil}}, nil}}, p.rows("SELECT * FROM ~t~"))
}

func TestTablesAreListedRenamedAndExpire(t *testing.T) {
	p := start(t)
	for i := range 3 {
		p.rows(fmt.Sprintf("CREATE TABLE ~t%d~ (a INT64) OPTIONS (expiration_timestamp = TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL 1 DAY))", i))
	}
	require.WithinDuration(t, time.Now().Add(24*time.Hour), p.metadata("t0").ExpirationTime, time.Hour)
	_, err := p.table("t0").Update(t.Context(), bq.TableMetadataToUpdate{ExpirationTime: time.Now().Add(-time.Second)}, "")
	require.NoError(t, err)
	p.rows("ALTER TABLE ~t1~ RENAME TO u")
	require.NoError(t, p.table("v").Create(t.Context(), &bq.TableMetadata{ViewQuery: "SELECT a FROM d.u"}))

	var names []string
	tables := p.client.Dataset("d").Tables(t.Context())
	tables.PageInfo().MaxSize = 2
	for table, err := tables.Next(); err == nil; table, err = tables.Next() {
		names = append(names, table.TableID)
	}
	require.Equal(t, []string{"t2", "u", "v"}, names)
	require.NoError(t, p.table("u").Delete(t.Context()))
	require.Error(t, p.try("SELECT * FROM ~v~"))
	requireReason(t, "resourceInUse", p.client.Dataset("d").Delete(t.Context()))
	require.NoError(t, p.client.Dataset("d").DeleteWithContents(t.Context()))
}

func TestAnAccountHasOnlyWhatItIsGranted(t *testing.T) {
	const account = "tenant@eclusa-test.iam.gserviceaccount.com"
	p := start(t)
	p.rows("CREATE TABLE ~t~ AS SELECT 1 AS a")
	grant := func(role bq.AccessRole) *bq.AccessEntry {
		return &bq.AccessEntry{Role: role, EntityType: bq.UserEmailEntity, Entity: account}
	}
	require.NoError(t, p.client.Dataset("work").Create(t.Context(), &bq.DatasetMetadata{Access: []*bq.AccessEntry{grant(bq.WriterRole)}}))
	p.rows("CREATE VIEW work.v AS SELECT * FROM ~t~")
	tenant := p.as(account)
	requireReason(t, "accessDenied", tenant.try("SELECT * FROM ~t~"))
	requireReason(t, "accessDenied", tenant.try("SELECT * FROM work.v"))

	meta, err := p.client.Dataset("d").Metadata(t.Context())
	require.NoError(t, err)
	_, err = p.client.Dataset("d").Update(t.Context(), bq.DatasetMetadataToUpdate{Access: slices.Concat(meta.Access, []*bq.AccessEntry{grant(bq.ReaderRole)})}, meta.ETag)
	require.NoError(t, err)
	require.NoError(t, tenant.try("CREATE TABLE work.copy AS SELECT * FROM work.v"))
	for _, sql := range []string{
		"INSERT INTO ~t~ (a) VALUES (2)", "TRUNCATE TABLE ~t~", "DROP TABLE IF EXISTS d.t", "CREATE FUNCTION ~f~() AS (1)",
		"IF true THEN DELETE FROM `eclusa-test`.d.t WHERE true; END IF", "MERGE INTO ~t~ USING work.copy ON true WHEN MATCHED THEN DELETE",
	} {
		requireReason(t, "accessDenied", tenant.try(sql))
	}
	query := tenant.query("SELECT 1 AS a")
	query.Dst = tenant.table("made")
	requireReason(t, "accessDenied", tenant.wait(tenant.submit(query)).Err())
}
