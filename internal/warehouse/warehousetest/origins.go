package warehousetest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

var people = warehouse.Table{Name: "stored_people", Columns: []schema.Field{
	{Name: "id", Type: schema.Of(schema.String)},
	{Name: "email", Type: schema.Of(schema.String)},
	{Name: "phones", Type: schema.ArrayOf(schema.StructOf(schema.Field{Name: "number", Type: schema.Of(schema.String)}))},
}}

var peopleScope = warehouse.Relations{
	"t":      {Table: people},
	"latest": {Table: people, View: "SELECT email AS address, id FROM stored QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY email) = 1"},
}

// checkOrigins takes lines such as "PRELUDE | SCRIPT => id, email+id, -", with "-" for a column that has no origin.
func (f *fixture) checkOrigins(cases string) {
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		scripts, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		query := f.scripts(strings.Split(scripts, " | ")...)
		query.Scope = peopleScope
		var columns []string
		for _, origins := range f.describe(query).Origins {
			var names []string
			for _, origin := range origins {
				assert.Equal(f, people.Name, origin.Table, scripts)
				names = append(names, origin.Column)
			}
			columns = append(columns, cmp.Or(strings.Join(names, "+"), "-"))
		}
		assert.Equal(f, want, strings.Join(columns, ", "), scripts)
	}
}

func testQueryOrigins(f *fixture) {
	f.checkOrigins(`
		SELECT *, 1, UPPER(email) || id FROM t => id, email, phones, -, email+id
		SELECT * FROM latest => email, id
		SELECT a.id FROM t a JOIN t b USING (email) WHERE a.email > '' QUALIFY RANK() OVER (ORDER BY a.email) = 1 ORDER BY a.email => id
		SELECT CASE WHEN email = '' THEN id END, IF(email IS NULL, 1, 0), SAFE_CAST(email AS INT64) FROM t => email+id, email, email
		SELECT email, MAX(id), COUNT(*), STRING_AGG(id ORDER BY email), GROUPING(email) FROM t GROUP BY ROLLUP (email) => email, id, -, id, -
		SELECT LAG(id, 1, email) OVER w, MAX(id) OVER (PARTITION BY email), RANK() OVER w FROM t WINDOW w AS (ORDER BY email) => email+id, id, email
		SELECT (SELECT MAX(id) FROM t b WHERE b.email = a.email), (SELECT a.email), ARRAY(SELECT email FROM t) FROM t a => id, email, email
		SELECT id IN (SELECT email FROM t), EXISTS (SELECT * FROM t WHERE email = '') FROM t => email+id, email
		WITH a AS (SELECT email AS x, id AS y FROM t), b AS (SELECT y, x FROM a) SELECT * FROM b => id, email
		WITH RECURSIVE r AS (SELECT '' a, '' b, email c, id FROM t UNION ALL SELECT b, c, c, id FROM r WHERE a = '') SELECT a, id FROM r => email, id
		SELECT id, id FROM t UNION ALL SELECT email, '' FROM t => email+id, id
		SELECT id FROM t EXCEPT DISTINCT SELECT email FROM t => id
		SELECT id, number, part FROM t, UNNEST(phones), UNNEST(SPLIT(email)) part => id, phones, email
		SELECT TO_JSON_STRING(t), STRUCT(id, email).id, TO_JSON(STRUCT(id, email)).id FROM t => email+id+phones, id, email+id
		SELECT ARRAY_AGG(t ORDER BY email LIMIT 1)[OFFSET(0)].* FROM t => id, email, phones
		SELECT [STRUCT(id AS a), STRUCT('')][OFFSET(LENGTH(email))].a, IF(TRUE, (id, email), (email, id)) FROM t => email+id, email+id
		SELECT AS STRUCT email, id FROM t => email, id
		SELECT e.* FROM t, UNNEST([STRUCT(id AS a, '' AS b), ('', email)]) e => id, email`)
}

func testScriptOrigins(f *fixture) {
	require.NoError(f, f.w.Ensure(f.Context(), f.tenant, warehouse.Table{Name: people.Name, Columns: slices.Concat(people.Columns, warehouse.Metadata())}))
	f.answer(warehouse.Query{Tenant: f.tenant, Scope: peopleScope, Writable: true, SQL: `
		CREATE TABLE w (a STRING, b STRING);
		CREATE VIEW v AS SELECT address AS a, id AS b FROM latest;
		CREATE FUNCTION second(x STRING, y STRING) AS (y);
		CREATE FUNCTION generic(x ANY TYPE) AS (x.email);
		CREATE FUNCTION email_of(k STRING) AS ((SELECT MAX(email) FROM t WHERE id = k))`})
	f.checkOrigins(`
		SELECT * FROM v => email, id
		SELECT second(email, id), generic(t), email_of(id) FROM t => id, email, email
		DECLARE x, y DEFAULT (SELECT MAX(email) FROM t); DECLARE z DEFAULT 1 | SELECT y, z => email, -
		DECLARE x, y STRING; SET (x, y) = (SELECT AS STRUCT id, email FROM t); SELECT x, y => id, email
		DECLARE x, y, z STRING; LOOP SET x = y; SET y = z; SET z = email_of(''); END LOOP; SELECT x => email
		DECLARE x, y INT64; IF email_of('') = 'a' THEN SET x = 1; END IF; SET y = 1; SELECT x, y => email, -
		DECLARE x INT64; CASE email_of('') WHEN 'a' THEN SET x = 1; END CASE; SELECT x => email
		DECLARE x DEFAULT 0; LOOP SET x = x + 1; IF x = LENGTH(email_of('')) THEN BREAK; END IF; END LOOP; SELECT x => email
		DECLARE x STRING; BEGIN SELECT ERROR(email) FROM t; EXCEPTION WHEN ERROR THEN SET x = @@error.message; END; SELECT x => email+id+phones
		FOR r IN (SELECT id, email FROM t) DO INSERT w VALUES (r.email, r.id); END FOR | SELECT * FROM w => email, id
		CREATE TEMP TABLE x AS SELECT email, id FROM t | SELECT * FROM x => email, id
		INSERT w (b) SELECT id FROM t; UPDATE w SET a = t.email FROM t WHERE t.email = b | SELECT * FROM w => email, id
		CREATE TEMP TABLE earlier AS SELECT * FROM w; INSERT w (a) SELECT email FROM t | SELECT * FROM earlier => email, -
		MERGE w USING t ON a = email WHEN MATCHED AND a != email THEN UPDATE SET a = email WHEN NOT MATCHED THEN INSERT VALUES (email, id) | SELECT * FROM w => email, id
		MERGE w USING t ON a = id WHEN MATCHED AND email = '' THEN UPDATE SET b = 'no' WHEN MATCHED THEN UPDATE SET b = 'yes' | SELECT * FROM w => -, email
		INSERT w SELECT email, id FROM t; ALTER TABLE w RENAME COLUMN a TO c; ALTER TABLE w RENAME TO x | SELECT c, b FROM x => email, id
		LOOP BEGIN INSERT x SELECT email, '' FROM t; BREAK; EXCEPTION WHEN ERROR THEN CREATE TEMP TABLE x (a STRING, b STRING); END; END LOOP | SELECT * FROM x => email, -
		SELECT email FROM t | SELECT email FROM t; SELECT id FROM t => id
		IF RAND() < 0.5 THEN SELECT email, 1 FROM t; ELSE SELECT id, 2 FROM t; END IF => email+id, -
		SELECT email FROM t; IF RAND() < 0.5 THEN RETURN; END IF; SELECT id FROM t => email+id
		IF RAND() < 0.5 THEN CREATE TEMP TABLE x AS SELECT email a, 1 b FROM t; ELSE CREATE TEMP TABLE x AS SELECT id a, 1 b FROM t; END IF; SELECT * FROM x => email+id, -
		CREATE OR REPLACE VIEW v AS SELECT 'none' AS a | SELECT a FROM v => -
		IF RAND() < 0.5 THEN CREATE OR REPLACE VIEW v AS SELECT 'none' AS a; END IF | SELECT a FROM v => email+id+phones
		IF RAND() < 0.5 THEN CREATE OR REPLACE FUNCTION email_of(k STRING) AS (k); END IF | SELECT email_of('') => email+id+phones
		IF RAND() < 0.5 THEN CREATE TEMP TABLE t (email STRING); END IF; SELECT email FROM t => email+id+phones`)
}
