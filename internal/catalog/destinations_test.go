package catalog_test

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/test/pgtest"
)

func TestThePollForDeliveriesReadsNoEndedTask(t *testing.T) {
	query := strings.NewReplacer("$1", "'"+string(catalog.DeliveryRun)+"'", "$2", "'"+string(catalog.Ready)+"'").Replace(catalog.ReadyTasks)
	t.Run("sqlite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "catalog.db")
		c, err := catalog.Open(t.Context(), path)
		require.NoError(t, err)
		require.NoError(t, c.Close())
		db, err := sql.Open("sqlite", path)
		require.NoError(t, err)
		defer db.Close()
		var plan string
		require.NoError(t, db.QueryRowContext(t.Context(), "EXPLAIN QUERY PLAN "+query).Scan(new(int), new(int), new(int), &plan))
		assert.Contains(t, plan, "tasks_unfinished")
	})
	t.Run("postgres", func(t *testing.T) {
		s, url := onPostgres(t)
		s.task("first")
		pgtest.Exec(t, url, `INSERT INTO tasks SELECT old.* FROM tasks, generate_series(1, 5000) AS n,
			json_populate_record(tasks, json_build_object('id', n, 'ended_at', n)) AS old; ANALYZE tasks`)
		assert.Contains(t, strings.Join(pgtest.Column[string](t, url, "EXPLAIN "+query), "\n"), "tasks_unfinished")
	})
}
