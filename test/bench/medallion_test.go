package bench

import (
	"bufio"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/test/harness"
)

const salesRows = 3_000_000

// The formats of price and date are left to inference.
const salesPipeline = `
version: 1
name: sales
tables:
  sales:
    source: {file: sales.csv}
    key: [id]
    columns:
      id: {type: STRING, required: true}
      day: {type: DATE, required: true}
      customer: STRING
      category: STRING
      price: {type: DECIMAL, required: true, min: 0}
      quantity: {type: LONG, required: true, min: 1}
    steps:
      - dates: {column: day, format: YYYY-MM, into: month}
      - replace: {column: category, find: "", with: None}
      - arithmetic: {expression: price * quantity, into: revenue}
gold:
  monthly:
    from: sales
    steps:
      - groupBy: {by: [month], measures: {revenue: sum(revenue), orders: count()}}`

// The floor is told the file's formats, and reads no other spelling. Like Eclusa, it stores Silver with a
// verdict for every row, which spares a second copy. Its decimals are as wide as NUMERIC.
// It takes rowid for a row's number, since row_number() would read the file on one thread.
var bareMedallion = []string{
	`CREATE TABLE bronze AS
	SELECT *, now() AS _ingest_at, 'sales.csv' AS _source
	FROM read_csv($1, delim = ';', header = true, all_varchar = true, allow_quoted_nulls = false)`,

	`CREATE TABLE judged AS
	WITH typed AS (
		SELECT nullif(trim(id), '') AS id, try_strptime(trim(day), '%d/%m/%Y')::DATE AS day,
			nullif(trim(customer), '') AS customer, nullif(trim(category), '') AS category,
			try_cast(replace(replace(trim(price), '.', ''), ',', '.') AS DECIMAL(18, 9))::DECIMAL(38, 9) AS price,
			try_cast(trim(quantity) AS BIGINT) AS quantity, _ingest_at, _source, rowid AS _row
		FROM bronze
	), checked AS (
		SELECT *, CASE WHEN id IS NULL THEN 'id' WHEN day IS NULL THEN 'day'
			WHEN price IS NULL OR price < 0 THEN 'price' WHEN quantity IS NULL OR quantity < 1 THEN 'quantity' END AS broken
		FROM typed
	)
	SELECT * REPLACE (coalesce(category, 'None') AS category), strftime(day, '%Y-%m') AS month, price * quantity AS revenue,
		CASE WHEN broken IS NOT NULL THEN 'invalid'
			WHEN row_number() OVER (PARTITION BY id, broken IS NULL ORDER BY _row DESC) > 1 THEN 'duplicate' END AS verdict
	FROM checked`,

	`CREATE TABLE rejected AS SELECT verdict, broken, _row, bronze.* FROM judged JOIN bronze ON bronze.rowid = _row WHERE verdict IS NOT NULL`,
	`CREATE TABLE gold_monthly AS SELECT month, sum(revenue) AS revenue, count(*) AS orders FROM judged WHERE verdict IS NULL GROUP BY month`,
	`CHECKPOINT`,
}

type salesTotals struct{ cents, orders, rejected int64 }

// writeSales writes a file as a Brazilian spreadsheet would. In each hundred rows, two are invalid and two repeat a key.
func writeSales(b *testing.B) (path string, want salesTotals) {
	path = filepath.Join(b.TempDir(), "sales.csv")
	file, err := os.Create(path)
	require.NoError(b, err)
	out := bufio.NewWriter(file)
	_, _ = out.WriteString("id;day;customer;category;price;quantity\n")
	categories := []string{"", "Books", "Food", "Garden", "Toys", "Tools", "Música"}
	for n := range salesRows {
		id, cents, quantity := n, n*7919%250_000, n%9+1
		day, price := fmt.Sprintf("%02d/%02d/2026", n%28+1, n/7%12+1), fmt.Sprintf("%d,%02d", cents/100, cents%100)
		if cents >= 100_000 {
			price = price[:1] + "." + price[1:]
		}
		want.rejected++
		switch n % 100 {
		case 10:
			day = "31/02/2026"
		case 20:
			quantity = 0
		case 30, 40:
			id += 50 // a later row has this key, and wins
		default:
			want = salesTotals{want.cents + int64(cents*quantity), want.orders + 1, want.rejected - 1}
		}
		_, _ = fmt.Fprintf(out, "P%07d;%s;customer-%05d;%s;%s;%d\n", id, day, n*31%50_000, categories[n%len(categories)], price, quantity)
	}
	require.NoError(b, out.Flush())
	require.NoError(b, file.Close())
	return path, want
}

// bareSales times DuckDB alone, with its default settings, in a new database file.
func bareSales(b *testing.B, file string, want salesTotals) time.Duration {
	db, err := sql.Open("duckdb", filepath.Join(b.TempDir(), "floor.duckdb"))
	require.NoError(b, err)
	defer db.Close()
	took := timed(func() {
		args := []any{file}
		for _, statement := range bareMedallion {
			_, err := db.Exec(statement, args...)
			require.NoError(b, err)
			args = nil
		}
	})
	var got salesTotals
	require.NoError(b, db.QueryRow("SELECT (sum(revenue) * 100)::BIGINT, sum(orders)::BIGINT, (SELECT count(*) FROM rejected) FROM gold_monthly").
		Scan(&got.cents, &got.orders, &got.rejected))
	require.Equal(b, want, got)
	return took
}

// The time is that of `eclusa pipeline upload` and `eclusa pipeline run`, on a server that is already up.
func BenchmarkMedallion(b *testing.B) {
	file, want := writeSales(b)
	project := harness.Folder(b, map[string]string{"eclusa.yaml": "pipelines: [sales.yaml]", "sales.yaml": salesPipeline})
	f := figure{work: "Medallion", target: 1.5}
	for range 5 {
		server := harness.NewInstall(b).Serve()
		server.Run("apply", project)
		server.Run("pipeline", "publish", "sales")
		took := timed(func() {
			server.Run("pipeline", "upload", "sales", "sales", file)
			server.Run("pipeline", "run", "sales")
		})
		require.Contains(b,
			server.Run("sql", "--json", "SELECT SUM(revenue) * 100, SUM(orders), (SELECT COUNT(*) FROM rejected_sales) FROM gold_monthly"),
			fmt.Sprintf(`[["%d","%d","%d"]]`, want.cents, want.orders, want.rejected))
		f.held(server.Stop())
		f.add(took, bareSales(b, file, want))
	}
	f.report(b)
}
