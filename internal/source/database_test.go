package source

import (
	"crypto/tls"
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/egress"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/test/mariatest"
	"github.com/eclusa-data/eclusa/test/pgtest"
)

// served is a fixture whose source is a real database.
type served struct {
	*fixture
	admin    *sql.DB
	given    Settings
	postgres bool
}

func onPostgres(t *testing.T) served {
	full := pgtest.URL(t)
	admin, err := sql.Open("pgx", full)
	require.NoError(t, err)
	t.Cleanup(func() { _ = admin.Close() })
	address, err := url.Parse(full)
	require.NoError(t, err)
	password, _ := address.User.Password()
	address.User, address.RawQuery = url.User(address.User.Username()), ""
	s := served{newFixture(t), admin, Settings{URL: new(address.String()), Secret: hidden(password)}, true}
	s.exec(fmt.Sprintf(`ALTER DATABASE %[1]s SET TimeZone = 'America/Sao_Paulo'; ALTER DATABASE %[1]s SET DateStyle = 'SQL, DMY';
		ALTER DATABASE %[1]s SET extra_float_digits = -3; ALTER DATABASE %[1]s SET bytea_output = escape`, address.Path[1:]))
	s.set(s.given)
	return s
}

func onMariaDB(t *testing.T) served {
	d := mariatest.New(t)
	s := served{newFixture(t), d.Open(t), Settings{URL: new(d.URL()), Secret: hidden(d.Password)}, false}
	s.set(s.given)
	return s
}

func onBoth(t *testing.T, test func(t *testing.T, s served)) {
	t.Run("PostgreSQL", func(t *testing.T) { test(t, onPostgres(t)) })
	t.Run("MariaDB", func(t *testing.T) { test(t, onMariaDB(t)) })
}

func (s served) exec(statements string) {
	s.Helper()
	_, err := s.admin.ExecContext(s.Context(), statements)
	require.NoError(s, err)
}

func (s served) either(postgres, mariaDB string) string {
	if s.postgres {
		return postgres
	}
	return mariaDB
}

func whole(table string) medallion.Table {
	return medallion.Table{Mode: medallion.Full, Source: medallion.Source{Table: table}}
}

func appended(watermark string, days int) medallion.Table {
	return medallion.Table{Mode: medallion.Append, Watermark: watermark, LookbackDays: days, Source: medallion.Source{Table: "orders"}}
}

// checkValues takes a type, a literal and the cell that it must give.
func (s served) checkValues(cases [][3]string) result {
	var columns, values, nulls []string
	for i, c := range cases {
		columns, values, nulls = append(columns, fmt.Sprintf("c%d %s NULL", i, c[0])), append(values, c[1]), append(nulls, "NULL")
	}
	s.exec(fmt.Sprintf("CREATE TABLE orders (%s); INSERT INTO orders VALUES (%s), (%s)", strings.Join(columns, ","), strings.Join(values, ","), strings.Join(nulls, ",")))
	r := s.read(whole("orders"), "")
	require.Len(s, r.rows, 2)
	for i, cell := range strings.Split(r.rows[0], "|") {
		assert.Equal(s, cases[i][2], cell, cases[i][0])
	}
	assert.Equal(s, strings.Join(nulls, "|"), r.rows[1])
	return r
}

func TestPostgresValuesAreExact(t *testing.T) {
	s := onPostgres(t)
	s.exec(`CREATE DOMAIN price AS numeric(9, 2); CREATE TYPE pair AS (a int, b text); CREATE TYPE mood AS ENUM ('ok')`)
	r := s.checkValues([][3]string{
		{"bigint", "-9223372036854775808", "#-9223372036854775808"},
		{"numeric", "1884518522.16842672410000", "#1884518522.16842672410000"},
		{"numeric", "'NaN'", "NaN"},
		{"price", "0.5", "#0.50"},
		{"money", "1234.56", "#1234.56"},
		{"float8", "0.30000000000000004", "#0.30000000000000004"},
		{"float8", "'-Infinity'", "-Infinity"},
		{"real", "1.1", "#1.1"},
		{"bool", "false", "false"},
		{"text", "''", ""},
		{"text", "' 007 ação 😀'", " 007 ação 😀"},
		{"bytea", `'\x00ff'`, "AP8="},
		{"date", "'2026-02-01'", "2026-02-01"},
		{"timestamp", "'2026-02-01 03:04:05.000006'", "2026-02-01T03:04:05.000006"},
		{"timestamptz", "'2026-02-01 23:00:00-03'", "2026-02-02T02:00:00Z"},
		{"timestamptz", "'infinity'", "infinity"},
		{"interval", "'1 day 2 hours'", "P1DT2H"},
		{"jsonb", `'{"a": 1.10}'`, `{"a": 1.10}`},
		{"numeric[]", "'{1.10,NULL}'", "[1.10,null]"},
		{"pair", "ROW(1, 'x')", `{"a":1,"b":"x"}`},
		{"mood", "'ok'", "ok"},
	})
	assert.Equal(t, []string{"bigint", "numeric"}, r.types[:2])
	assert.Equal(t, "erp:orders", r.source)
}

func TestMariaDBValuesAreExact(t *testing.T) {
	r := onMariaDB(t).checkValues([][3]string{
		{"bigint unsigned", "18446744073709551615", "#18446744073709551615"},
		{"decimal(30,14)", "1884518522.1684267241", "#1884518522.16842672410000"},
		{"decimal(6,2) zerofill", "0.5", "#0.50"},
		{"double", "0.30000000000000004", "#0.30000000000000004"},
		{"double", "1e30", "#1e+30"},
		{"float", "1234567", "#1234567"},
		{"float(7,2)", "1.1", "#1.1"},
		{"boolean", "true", "#1"},
		{"bit(10)", "513", "#513"},
		{"year", "2026", "#2026"},
		{"text", "''", ""},
		{"varchar(20)", "' 007 ação 😀'", " 007 ação 😀"},
		{"varchar(20) character set latin1", "'ação'", "ação"},
		{"varchar(20) collate utf8mb4_bin", "'ação'", "ação"},
		{"blob", "x'00ff'", "AP8="},
		{"date", "'0000-00-00'", "0000-00-00"},
		{"datetime(6)", "'2026-02-01 03:04:05.000006'", "2026-02-01T03:04:05.000006"},
		{"timestamp", "'2026-02-01 23:00:00'", "2026-02-02T02:00:00Z"},
		{"time", "'-100:00:01'", "-100:00:01"},
		{"json", `'{"a": 1.10}'`, `{"a": 1.10}`},
		{"enum('ok')", "'ok'", "ok"},
		{"uuid", "'123e4567-e89b-12d3-a456-426614174000'", "123e4567-e89b-12d3-a456-426614174000"},
	})
	assert.Equal(t, []string{"unsigned bigint", "decimal"}, r.types[:2])
}

func TestNamesStayNames(t *testing.T) {
	onBoth(t, func(t *testing.T, s served) {
		q := s.either(`"`, "`")
		table, column := "Odd.na\"m`e'; --", "Atualizado \"às\" `?`"
		s.exec(fmt.Sprintf("CREATE TABLE %[1]s (%[2]s date PRIMARY KEY); INSERT INTO %[1]s VALUES ('2020-02-02'), ('2020-01-01')", quote(q, table), quote(q, column)))
		wanted := appended("changed", 1)
		wanted.Source.Table, wanted.Columns = quote(`"`, table), []medallion.Column{{Name: "changed", From: "atualizado_as"}}
		first := s.read(wanted, "")
		assert.Equal(t, []string{column}, first.columns)
		assert.Equal(t, "2020-01-01 2020-02-02", first.ids(), "in the key's order")
		assert.Equal(t, "2020-02-02", s.read(wanted, first.cursor).ids())

		assert.Contains(t, s.fails(whole("orders; DROP TABLE x")), s.either("no table or view", "doesn't exist"))
		assert.Contains(t, s.fails(whole("a.b.c")), "SCHEMA.TABLE")
		wanted.Watermark = "other"
		assert.Contains(t, s.fails(wanted), "has no column other")
		assert.Contains(t, s.fails(medallion.Table{Source: medallion.Source{API: &medallion.API{}}}), "is a database")
	})
	s := onPostgres(t)
	s.exec(`CREATE SCHEMA shop; CREATE TABLE shop.orders AS SELECT 1 id; CREATE VIEW shop."Orders" AS SELECT 2 id`)
	assert.Equal(t, "2", s.read(whole("shop.Orders"), "").ids())
	assert.Equal(t, "1", s.read(whole("SHOP.ORDERS"), "").ids())
}

func TestAnAppendFindsTiesLateCommitsAndRowsBehindAFutureOne(t *testing.T) {
	onBoth(t, func(t *testing.T, s served) {
		s.exec(`CREATE TABLE orders (id int PRIMARY KEY, changed ` + s.either("timestamptz", "datetime") + `);
			INSERT INTO orders VALUES (1, '2020-01-01 10:00'), (2, '2020-01-10 10:00'), (3, NULL), (4, '2999-01-01')`)
		late, err := s.admin.BeginTx(t.Context(), nil)
		require.NoError(t, err)
		_, err = late.ExecContext(t.Context(), `INSERT INTO orders VALUES (5, '2020-01-09 10:00')`)
		require.NoError(t, err)
		first := s.read(appended("changed", 1), "")
		require.NoError(t, late.Commit())
		assert.Equal(t, "1 2 3 4", first.ids())

		s.exec(`INSERT INTO orders VALUES (6, '2020-01-10 10:00'), (7, '2020-01-11'), (8, ` + s.either("'-infinity'", "'0000-00-00'") + `)`)
		second := s.read(appended("changed", 1), first.cursor)
		assert.Equal(t, "2 3 4 5 6 7 8", second.ids())
		assert.Contains(t, second.notes, "from changed 2020-01-09")
		assert.Equal(t, "2 3 4 6 7 8", s.read(appended("changed", 0), first.cursor).ids())

		private := appended("changed", 1)
		private.Personal = []string{"changed"}
		assert.NotContains(t, s.read(private, first.cursor).notes, "2020")
		private.Columns, private.Personal = []medallion.Column{{Name: "renamed", From: "changed"}}, []string{"renamed"}
		assert.Contains(t, s.read(private, first.cursor).notes, "from changed ***")

		full := appended("changed", 1)
		full.Mode = medallion.Full
		all := s.read(full, second.cursor)
		assert.Len(t, all.rows, 8, "no filter survives into a full read")
		assert.Empty(t, all.cursor)

		s.exec(`ALTER TABLE orders ADD note int DEFAULT 1`)
		assert.Len(t, s.read(appended("changed", 1), second.cursor).rows, 8, "a new column reaches the old rows")
	})
}

func TestAnAppendByNumberNoticesRowsBelowIt(t *testing.T) {
	onBoth(t, func(t *testing.T, s served) {
		s.exec(`CREATE TABLE orders (id bigint PRIMARY KEY, code varchar(9)); INSERT INTO orders (id) VALUES (1), (2), (9007199254740993)`)
		assert.Len(t, s.read(appended("id", 1), s.read(appended("id", 1), "").cursor).rows, 3, "no mark is a day old")

		table := appended("id", 0)
		second := s.read(table, s.read(table, "").cursor)
		assert.Equal(t, "9007199254740993", second.ids())
		third := s.read(table, second.cursor)
		assert.Equal(t, "9007199254740993", third.ids())
		s.exec(`INSERT INTO orders (id) VALUES (3)`)
		fourth := s.read(table, third.cursor)
		assert.Equal(t, "1 2 3 9007199254740993", fourth.ids())
		assert.Contains(t, fourth.notes, "rows have appeared below")

		byText := s.read(appended("code", 0), "")
		assert.Contains(t, byText.notes, "read whole")
		assert.Empty(t, byText.cursor)
	})
}

const manyRows = 200_000

func (s served) fill() {
	s.exec(`CREATE TABLE orders (id int PRIMARY KEY, pad text); INSERT INTO orders SELECT seq, repeat('x', 200) FROM ` +
		fmt.Sprintf(s.either("generate_series(1, %d) seq", "seq_1_to_%d"), manyRows))
}

func TestAReadIsOneSnapshotAndALostConnectionIsNotItsEnd(t *testing.T) {
	onBoth(t, func(t *testing.T, s served) {
		s.fill()
		// during acts after the first row, while most are still unsent.
		during := func(act func()) (rows int, cursor string, err error) {
			e, err := s.extract(appended("id", 0), "")
			require.NoError(t, err)
			for part, failure := range e.Parts {
				require.NoError(t, failure)
				for _, err = part.Rows.Next(); err == nil; _, err = part.Rows.Next() {
					if rows++; rows == 1 {
						act()
					}
				}
			}
			return rows, e.Cursor(), err
		}
		rows, _, err := during(func() { s.exec(fmt.Sprintf("DELETE FROM orders WHERE id > %d", manyRows-10)) })
		require.ErrorIs(t, err, io.EOF)
		assert.Equal(t, manyRows, rows)

		_, cursor, err := during(func() {
			s.exec(s.either(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'eclusa' AND datname = current_database()`,
				`EXECUTE IMMEDIATE CONCAT('KILL USER ', DATABASE())`))
		})
		assert.True(t, fault.Is(err), "%v", err)
		assert.Empty(t, cursor)

		e, err := s.extract(appended("id", 0), "")
		require.NoError(t, err)
		for part, err := range e.Parts {
			require.NoError(t, err)
			_, err = part.Rows.Next()
			require.NoError(t, err)
		}
		assert.Empty(t, e.Cursor(), "nor does a read that is given up move anything")
	})
}

func TestAReadWritesNothingAndHidesPersonalValues(t *testing.T) {
	s := onPostgres(t)
	s.exec(`CREATE SEQUENCE n; CREATE VIEW writes AS SELECT nextval('n');
		CREATE TABLE people AS SELECT 'a@example.com' email; CREATE VIEW broken AS SELECT email::int FROM people`)
	assert.Contains(t, s.fails(whole("writes")), "read-only")
	broken := whole("broken")
	assert.Contains(t, s.fails(broken), "a@example.com")
	broken.Personal = []string{"email"}
	assert.NotContains(t, s.fails(broken), "a@example.com")
}

func TestAPasswordIsTheSourcesOwn(t *testing.T) {
	onBoth(t, func(t *testing.T, s served) {
		s.exec(`CREATE TABLE orders (id int, total int)`)
		for name, value := range map[string]string{
			"PGPASSWORD": s.given.Secret.Reveal(), "PGOPTIONS": "-c nonsense=1", "PGSSLMODE": "verify-full", "PGSSLROOTCERT": "absent.pem", "PGTARGETSESSIONATTRS": "standby",
		} {
			// A subtest's variables are gone before the database is dropped.
			t.Run(name, func(t *testing.T) {
				t.Setenv(name, value)
				for _, wrong := range []string{"", "not the password"} {
					s.set(Settings{Secret: hidden(wrong)})
					assert.Contains(t, s.fails(whole("orders")), s.either("password authentication failed", "Access denied"))
				}
				s.set(s.given)
				answer, err := s.test("orders")
				require.NoError(t, err)
				assert.Contains(t, answer, "orders has the columns id, total")
			})
		}
	})
}

func TestOnlyTheOperatorsSourceReachesLoopbackUnlisted(t *testing.T) {
	onBoth(t, func(t *testing.T, s served) {
		s.Egress = egress.Policy{}
		_, err := s.test("")
		require.EqualError(t, err, "source erp: 127.0.0.1 is not a public address: the server's operator can allow it with the allow-addresses setting")

		s.actor.Key.Operator = true
		s.set(s.given)
		s.actor.Key.Operator = false
		s.set(Settings{Secret: s.given.Secret})
		_, err = s.test("")
		require.NoError(t, err)

		s.set(Settings{URL: new(*s.given.URL + "2"), Secret: s.given.Secret})
		_, err = s.test("")
		require.ErrorContains(t, err, "not a public address", "a member changed it")
	})
}

func TestMariaDBsCertificateIsVerified(t *testing.T) {
	d, f := mariatest.New(t), newFixture(t)
	d.Exec(t, "ALTER USER "+d.User+" REQUIRE SSL")
	f.set(Settings{URL: new(d.URL()), TLS: new("verify"), Secret: hidden(d.Password)})
	_, err := f.test("")
	require.ErrorContains(t, err, "give the source the ca")
	f.set(Settings{TLS: new(""), CA: &d.CA, Secret: hidden(d.Password)})
	answer, err := f.test("")
	require.NoError(t, err)
	assert.Contains(t, answer, "MariaDB")
}

func TestPostgresNeverFallsBackFromTLS(t *testing.T) {
	s := onPostgres(t)
	s.set(Settings{TLS: new("verify"), Secret: s.given.Secret})
	_, err := s.test("")
	require.ErrorContains(t, err, "offers no TLS")

	certificate, key := mariatest.Certificate("db.example.com")
	stranger, _ := mariatest.Certificate("db.example.com")
	address, err := url.Parse(*s.given.URL)
	require.NoError(t, err)
	address.Host = terminateTLS(t, address.Host, certificate, key)
	for _, c := range []struct{ mode, ca, failure string }{
		{"verify", string(certificate), "verify-ca"}, {"verify-ca", string(stranger), "unknown authority"},
		{"verify-ca", string(certificate), ""}, {"unverified", "", ""},
	} {
		s.set(Settings{URL: new(address.String()), TLS: &c.mode, CA: &c.ca, Secret: s.given.Secret})
		if _, err := s.test(""); c.failure == "" {
			require.NoError(t, err, c.mode)
		} else {
			require.ErrorContains(t, err, c.failure)
		}
	}
}

// terminateTLS stands before a PostgreSQL server, as a provider's proxy does.
func terminateTLS(t *testing.T, server string, certificate, key []byte) (address string) {
	pair, err := tls.X509KeyPair(certificate, key)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	forward := func(client net.Conn) {
		defer client.Close()
		_, _ = io.ReadFull(client, make([]byte, 8)) // the request for TLS
		_, _ = client.Write([]byte("S"))
		secure := tls.Server(client, &tls.Config{Certificates: []tls.Certificate{pair}})
		if plain, err := new(net.Dialer).DialContext(t.Context(), "tcp", server); err == nil {
			defer plain.Close()
			go func() { _, _ = io.Copy(secure, plain) }()
			_, _ = io.Copy(plain, secure)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go forward(client)
		}
	}()
	return listener.Addr().String()
}

func FuzzTableName(f *testing.F) {
	f.Add(`public."a.""b"`)
	f.Add("`a``b`")
	f.Fuzz(func(t *testing.T, text string) {
		if parts, err := splitName(text); err == nil {
			again, err := splitName(quote(`"`, parts...))
			require.NoError(t, err)
			require.Equal(t, parts, again)
		}
	})
}
