package bench

import (
	"database/sql"
	"path/filepath"
	"testing"
	"time"

	_ "github.com/duckdb/duckdb-go/v2" // the floors are the bare engine, with its default settings
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/test/harness"
)

const (
	orderColumns = `{"id": "VARCHAR", "customer": "VARCHAR", "status": "VARCHAR", "day": "VARCHAR", "quantity": "VARCHAR", "price": "VARCHAR"}`
	readOrders   = "SELECT * FROM read_json(?, format = 'newline_delimited', columns = " + orderColumns + ")"
)

// bareLoad times DuckDB alone, storing a query over files in a new database file.
func bareLoad(b *testing.B, query, files string) time.Duration {
	db, err := sql.Open("duckdb", filepath.Join(b.TempDir(), "floor.duckdb"))
	require.NoError(b, err)
	defer db.Close()
	return timed(func() {
		var stored int
		require.NoError(b, db.QueryRow("CREATE TABLE orders AS "+query, files).Scan(&stored))
		require.Equal(b, standard.rows(), stored)
		_, err := db.Exec("CHECKPOINT")
		require.NoError(b, err)
	})
}

// bareOn times DuckDB alone on a copy of an installation's warehouse. work is given the name of its staging table.
func bareOn(b *testing.B, install *harness.Install, work func(db *sql.DB, staging string)) time.Duration {
	files, err := filepath.Glob(filepath.Join(copyOf(b, install).Dir, "warehouse", "*.duckdb"))
	require.NoError(b, err)
	db, err := sql.Open("duckdb", files[0])
	require.NoError(b, err)
	defer db.Close()
	var staging string
	require.NoError(b, db.QueryRow(`SELECT table_name FROM duckdb_tables() WHERE table_name LIKE 'stg%'`).Scan(&staging))
	return timed(func() { work(db, staging) })
}
