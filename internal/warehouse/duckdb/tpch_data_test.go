package duckdb_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/translate"
)

// tpchData is one set of TPC-H rows in three files, since a file has only one DuckDB and its settings.
type tpchData struct {
	engine *duckdb.Warehouse
	scope  warehouse.Relations
	// sameTables is a copy of the engine's file, and dbgenTables has dbgen's narrower types.
	sameTables, dbgenTables *sql.DB
}

var kindOfDbgenType = map[string]schema.Kind{
	"INTEGER": schema.Int64, "BIGINT": schema.Int64, "DECIMAL(15,2)": schema.Numeric, "VARCHAR": schema.String, "DATE": schema.Date,
}

// openTPCH generates the files, unless the folder has them.
func openTPCH(t testing.TB, dir string, scale float64) tpchData {
	dbgenFile, copyFile := filepath.Join(dir, "dbgen.duckdb"), filepath.Join(dir, "copy.duckdb")
	engineFile := filepath.Join(dir, "tenant_"+tenant+".duckdb")
	_, missing := os.Stat(engineFile)

	data := tpchData{dbgenTables: openNative(t, dbgenFile)}
	if missing != nil {
		execute(t, data.dbgenTables, fmt.Sprintf("CALL dbgen(sf = %g); CHECKPOINT", scale))
	}
	data.scope = dbgenScope(t, data.dbgenTables)
	if missing != nil {
		storeAsEclusaDoes(t, data.dbgenTables, data.scope, copyFile)
		content, err := os.ReadFile(copyFile)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(engineFile, content, 0o600))
	}
	data.sameTables = openNative(t, copyFile)
	data.engine = openEngine(t, func(config *duckdb.Config) { config.Dir = dir })
	return data
}

func openNative(t testing.TB, file string) *sql.DB {
	db, err := sql.Open("duckdb", file)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func execute(t testing.TB, db *sql.DB, statement string) {
	_, err := db.ExecContext(t.Context(), statement)
	require.NoError(t, err)
}

func nativeRows(t testing.TB, db *sql.DB, statement string) (all [][]any) {
	rows, err := db.QueryContext(t.Context(), statement)
	require.NoError(t, err, statement)
	defer func() { assert.NoError(t, rows.Close()) }()
	names, err := rows.Columns()
	require.NoError(t, err)
	for rows.Next() {
		row, targets := make([]any, len(names)), make([]any, len(names))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			t.Fatal(err)
		}
		all = append(all, row)
	}
	require.NoError(t, rows.Err())
	return all
}

func dbgenScope(t testing.TB, db *sql.DB) warehouse.Relations {
	scope := warehouse.Relations{}
	for _, row := range nativeRows(t, db, "SELECT table_name, column_name, data_type FROM information_schema.columns ORDER BY ordinal_position") {
		name := row[0].(string)
		column := schema.Field{Name: row[1].(string), Type: schema.Of(kindOfDbgenType[row[2].(string)])}
		scope[name] = warehouse.Relation{Table: warehouse.Table{Name: name, Columns: append(scope[name].Table.Columns, column)}}
	}
	return scope
}

func storeAsEclusaDoes(t testing.TB, source *sql.DB, scope warehouse.Relations, file string) {
	execute(t, source, "ATTACH "+translate.String(file)+" AS target")
	for name, relation := range scope {
		var list []string
		for _, column := range relation.Table.Columns {
			list = append(list, "CAST("+column.Name+" AS "+translate.Type(column.Type)+") AS "+column.Name)
		}
		execute(t, source, "CREATE TABLE target."+name+" AS SELECT "+strings.Join(list, ", ")+" FROM "+name)
	}
	execute(t, source, "CHECKPOINT target; DETACH target")
}
