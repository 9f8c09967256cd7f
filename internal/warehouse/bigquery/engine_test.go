package bigquery

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/warehousetest"
	"github.com/eclusa-data/eclusa/test/bqserver"
	"github.com/eclusa-data/eclusa/test/pgtest"
)

func writable(sql string) warehouse.Query {
	return warehouse.Query{Tenant: rigTenant, SQL: sql, Writable: true}
}

func (r *rig) answer(query warehouse.Query) string {
	r.Helper()
	page, err := r.w.Query(r.Context(), query, 0)
	require.NoError(r, err, query.SQL)
	return strings.Join(warehousetest.RenderRows(page), "; ")
}

// The embedded engine's cases show that rewriting keeps a statement's meaning.
func TestTextCases(t *testing.T) {
	const tenant = "a"
	r := newRig(t)
	scope := warehousetest.SampleScope(t, r.w, tenant)
	files := warehousetest.ReadCases(t, "../duckdb/testdata/sql/*.txt")
	for _, name := range []string{"queries", "recursion", "refusals", "routines", "scripts", "tables"} {
		t.Run(name, func(t *testing.T) {
			cases := files[filepath.Join("../duckdb/testdata/sql", name+".txt")]
			require.NotEmpty(t, cases)
			for _, c := range cases {
				if strings.Contains(c.SQL, "LANGUAGE js") {
					// Only the embedded engine refuses it.
					continue
				}
				page, err := r.w.Query(t.Context(), warehouse.Query{Tenant: tenant, SQL: c.SQL, Scope: scope, Writable: true, Now: warehousetest.CaseTime}, 0)
				c.Check(t, page, err)
			}
		})
	}
}

func TestEveryJobIsInUTCWhateverTheProjectsDefault(t *testing.T) {
	r := newRig(t)
	r.answer(writable("CREATE TABLE days AS SELECT CURRENT_DATE() AS day; SELECT day FROM days"))
	require.NotEmpty(t, r.server.Jobs())
	for _, job := range r.server.Jobs() {
		assert.Equal(t, "UTC", job.TimeZone, job.SQL)
	}
}

func TestARepeatedBuildRejoinsEveryJob(t *testing.T) {
	query := warehouse.Query{Tenant: rigTenant, Once: "run", SQL: "SELECT SUM(n) * 1000 FROM todo", Preludes: []string{`
		DECLARE extra DEFAULT (SELECT MAX(n) + 10 FROM seen);
		CREATE TEMP TABLE todo AS SELECT n FROM UNNEST([1, 2, 3]) AS n WHERE n NOT IN (SELECT n FROM seen);
		FOR r IN (SELECT 1 UNION ALL SELECT 1) DO INSERT todo VALUES (extra); END FOR;
		CREATE TABLE made AS SELECT 77 AS n;
		INSERT seen SELECT n + 0 FROM todo;
		BEGIN TRANSACTION; DELETE seen WHERE n = 1; INSERT seen VALUES (100); COMMIT`}}
	for _, held := range []string{"NOT IN", "VALUES (CAST(11", "SELECT 77", "n + 0", "COMMIT", "* 1000"} {
		t.Run(held, func(t *testing.T) {
			r := newRig(t)
			r.answer(writable("CREATE TABLE seen AS SELECT 1 AS n"))
			ctx := r.work("task")
			r.interrupt(ctx, held, func(ctx context.Context) error {
				_, err := r.w.Build(ctx, query, "scratch_out")
				return err
			}).Release()
			var built warehouse.Built
			for range 2 {
				var err error
				built, err = r.other.Build(ctx, query, "scratch_out")
				require.NoError(t, err)
			}
			assert.Len(t, r.server.Jobs(), 1+9)
			read := writable("SELECT c1, (SELECT SUM(n) FROM seen), n FROM built, made")
			read.Scope = warehouse.Relations{"built": {Table: built.Table}}
			assert.Equal(t, "27000, 127, 77", r.answer(read))
		})
	}
}

func TestALaterAttemptLearnsWhatBecameOfAWrite(t *testing.T) {
	for _, abandoned := range []bool{false, true} {
		r := newRig(t)
		r.answer(writable("CREATE TABLE log (n INT64)"))
		query := warehouse.Query{Tenant: rigTenant, Once: "run", Preludes: []string{"INSERT log VALUES (41 + 1)"}, SQL: "SELECT n FROM log"}
		hold := r.interrupt(r.work("task"), "41 + 1", func(ctx context.Context) error {
			_, err := r.w.Query(ctx, query, 0)
			return err
		})
		if abandoned {
			require.NoError(t, r.other.Abandon(t.Context(), rigTenant, "task"))
		}
		hold.Release()
		page, err := r.other.Query(warehouse.WithWork(t.Context(), warehouse.Work{Task: "task", Attempt: 2}), query, 0)
		require.NoError(t, err)
		assert.Equal(t, [][]any{{int64(42)}}, page.Rows)
	}
}

func TestARepeatedBuildNoticesThatItsTableIsGone(t *testing.T) {
	r := newRig(t)
	for range 2 {
		built, err := r.w.Build(r.work("task"), writable("SELECT 1"), "scratch_out")
		require.NoError(t, err)
		assert.EqualValues(t, 1, built.Rows)
		require.NoError(t, r.w.Drop(t.Context(), rigTenant, "scratch_out"))
	}
}

func TestOnlyNamedTablesStay(t *testing.T) {
	r := newRig(t)
	r.answer(writable("CREATE TEMP TABLE t AS SELECT 1 AS n; CREATE TABLE w AS SELECT * FROM t; ALTER TABLE w ADD COLUMN m INT64; CREATE TABLE x (n INT64); DROP TABLE x"))
	_, err := r.w.Query(r.work("task"), writable("CREATE TEMP TABLE t AS SELECT 1 AS n"), 0)
	require.NoError(t, err)
	var expire []bool
	tables := r.w.workingDataset(rigTenant).Tables(t.Context())
	for table, err := tables.Next(); err == nil; table, err = tables.Next() {
		found, err := table.Metadata(t.Context())
		require.NoError(t, err)
		expire = append(expire, !found.ExpirationTime.IsZero())
	}
	assert.ElementsMatch(t, []bool{false, true}, expire)
	assert.False(t, slices.ContainsFunc(r.server.Jobs(), func(j bqserver.Job) bool { return j.Account != r.w.account(rigTenant) }))
}

func TestATokenWorksInAnyProcessUntilItExpires(t *testing.T) {
	r := newRig(t)
	first, err := r.w.Query(t.Context(), writable("SELECT n FROM UNNEST([1, 2]) AS n ORDER BY n"), 1)
	require.NoError(t, err)
	second, err := r.other.NextPage(t.Context(), rigTenant, first.NextToken, 0)
	require.NoError(t, err)
	assert.Equal(t, [][]any{{int64(2)}}, second.Rows)

	r.other.config.Now = func() time.Time { return time.Now().Add(time.Hour) }
	_, err = r.other.NextPage(t.Context(), rigTenant, first.NextToken, 0)
	assert.True(t, fault.IsNotFound(err))
}

func TestAQueryStopsAtItsTimeLimit(t *testing.T) {
	r := newRig(t)
	r.answer(writable("SELECT 0"))
	r.w.config.QueryTimeout = 300 * time.Millisecond
	r.server.Inject(bqserver.Fault{Kind: bqserver.Hold, Match: "SELECT 1"})
	_, err := r.w.Query(t.Context(), writable("SELECT 1"), 0)
	assert.Equal(t, codes.ResourceExhausted, fault.Code(err), err)
}

func TestATransactionRefusesWhatAReplayCouldGetWrong(t *testing.T) {
	r := newRig(t)
	r.answer(writable("CREATE TABLE w (id STRING)"))
	const start = "BEGIN TRANSACTION; INSERT w VALUES (GENERATE_UUID()); "
	_, err := r.w.Query(t.Context(), writable(start+"SELECT id FROM w; COMMIT"), 0)
	assert.Equal(t, codes.Unimplemented, fault.Code(err), err)
	assert.Equal(t, "1", r.answer(writable(start+"COMMIT; SELECT COUNT(*) FROM w")))
}

func TestEstimate(t *testing.T) {
	r := newRig(t)
	r.answer(writable("CREATE TABLE w AS SELECT 1 AS n"))
	jobs := len(r.server.Jobs())
	for sql, want := range map[string]struct {
		tables  int64
		partial bool
	}{
		"SELECT 1":                              {},
		"SELECT * FROM w; DELETE w WHERE n = 1": {2, false},
		"CREATE TEMP TABLE t AS SELECT * FROM w; SELECT * FROM t, w": {2, true},
		"CREATE TABLE x (n INT64); INSERT x SELECT * FROM w":         {0, true},
		"DECLARE least DEFAULT 1; SELECT * FROM w WHERE n > least":   {1, true},
		"WHILE TRUE DO UPDATE w SET n = n + 1 WHERE TRUE; END WHILE": {1, true},
	} {
		got, err := r.w.Estimate(t.Context(), writable(sql))
		require.NoError(t, err, sql)
		assert.Equal(t, warehouse.Estimate{Bytes: want.tables * warehouse.LeastBytesBilled, Partial: want.partial, Ceiling: DefaultMaxBytesBilled}, got, sql)
	}
	explained, err := r.w.Explain(t.Context(), writable("SELECT * FROM w"))
	require.NoError(t, err)
	assert.Equal(t, "10485760 bytes: SELECT * FROM w", explained.Plan)
	assert.Len(t, r.server.Jobs(), jobs)
}

func TestUncheckedSQLNeedsATenantsAccount(t *testing.T) {
	const javaScript = "CREATE FUNCTION js(x FLOAT64) RETURNS FLOAT64 LANGUAGE js AS 'return x'"
	r := newRig(t)
	r.answer(writable(javaScript))
	_, err := r.w.Query(t.Context(), warehouse.Query{Tenant: rigTenant, SQL: "CREATE MODEL m OPTIONS (model_type = 'kmeans') AS SELECT 1 AS n"}, 0)
	assert.Equal(t, codes.PermissionDenied, fault.Code(err), err)
	_, err = r.w.Query(t.Context(), warehouse.Query{Tenant: rigTenant, SQL: "CREATE TEMP TABLE t (x FLOAT64); INSERT t VALUES (js(1))"}, 0)
	assert.Equal(t, codes.PermissionDenied, fault.Code(err), err)
	_, err = r.w.Query(t.Context(), writable("SELECT BIGNUMERIC '1',\n  missing"), 0)
	assert.ErrorContains(t, err, "Unrecognized name: missing [at 2:3]")

	r.other.config.TenantAccount = NoTenantAccount
	r.server.Inject(bqserver.Fault{Kind: bqserver.Denied, Call: bqserver.InsertJob, Times: -1})
	for _, sql := range []string{javaScript, "SELECT js(1)", "SELECT BIGNUMERIC '1'", "DROP MODEL m", "SELECT * FROM ML.PREDICT(MODEL m, (SELECT 1 AS n))"} {
		_, err := r.other.Query(t.Context(), writable(sql), 0)
		assert.Equal(t, codes.Unimplemented, fault.Code(err), "%s: %v", sql, err)
	}
}

func TestObjectsReceiptsAndTokensOnPostgreSQL(t *testing.T) {
	definitions, err := catalog.OpenPostgres(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, definitions.Close()) })
	w := openWarehouse(t, configFor(bqserver.New(t), definitions))
	query := warehouse.Query{Tenant: rigTenant, Once: "run", SQL: "SELECT n FROM log ORDER BY n", Preludes: []string{
		"CREATE TABLE log (n INT64); INSERT log VALUES (1), (2); CREATE VIEW v AS SELECT 1 AS n; DROP VIEW v",
	}}
	for attempt := range 2 {
		first, err := w.Query(warehouse.WithWork(t.Context(), warehouse.Work{Task: "task", Attempt: attempt}), query, 1)
		require.NoError(t, err)
		rest, err := w.NextPage(t.Context(), rigTenant, first.NextToken, 0)
		require.NoError(t, err)
		assert.Equal(t, [][]any{{int64(2)}}, rest.Rows)
	}
}

func TestARepeatedCreationKeepsWhatWasWrittenMeanwhile(t *testing.T) {
	for between, want := range map[string]string{
		"SELECT 1":            "10",
		"INSERT t VALUES (2)": "30",
		"CREATE OR REPLACE TABLE t AS SELECT 5 AS n": "50",
	} {
		r := newRig(t)
		r.answer(writable("CREATE TABLE t AS SELECT 1 AS n"))
		run := func(ctx context.Context) error {
			_, err := r.w.Query(ctx, writable("CREATE OR REPLACE TABLE t AS SELECT n * 10 AS n FROM t"), 0)
			return err
		}
		r.interrupt(r.work("task"), "n * 10", run).Release()
		require.Eventually(t, func() bool { return r.jobs("n * 10")[0].State == "DONE" }, time.Minute, time.Millisecond)
		r.answer(writable(between))
		require.NoError(t, run(r.work("task")))
		assert.Equal(t, want, r.answer(writable("SELECT SUM(n) FROM t")), between)
		assert.Equal(t, want == "10", len(r.jobs("n * 10")) == 1, "only an untouched table's job is rejoined")
	}
}
