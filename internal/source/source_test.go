package source

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/catalog/catalogtest"
	"github.com/eclusa-data/eclusa/internal/egress"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/secret"
	"github.com/eclusa-data/eclusa/internal/tabular"
)

// fixture is a tenant that may reach the test's servers. Its source is called erp.
type fixture struct {
	*testing.T
	Service
	actor catalog.Actor
}

func newFixture(t *testing.T) *fixture {
	loopback, err := egress.Parse("127.0.0.1")
	require.NoError(t, err)
	f := &fixture{T: t, Service: Service{
		Catalog: catalogtest.Open(t), Secrets: secret.Box{KeyFile: filepath.Join(t.TempDir(), "key")}, Egress: loopback, Buckets: &bucket.Opener{Dir: t.TempDir()},
	}}
	f.actor = f.addTenant("dev")
	return f
}

func (f *fixture) addTenant(name string) catalog.Actor {
	organization := catalog.Organization{ID: catalog.NewID(), Name: name}
	tenant := catalog.Tenant{ID: catalog.NewID(), OrganizationID: organization.ID, Name: name}
	require.NoError(f, f.Catalog.AddOrganization(f.Context(), organization))
	require.NoError(f, f.Catalog.AddTenant(f.Context(), tenant))
	return catalog.Actor{Tenant: tenant}
}

func hidden(text string) *secret.Text { return new(secret.NewText(text)) }

func (f *fixture) set(given Settings) catalog.Source {
	f.Helper()
	source, err := f.Set(f.Context(), f.actor, "erp", given)
	require.NoError(f, err)
	return source
}

func (f *fixture) test(target string) (string, error) {
	return f.Test(f.Context(), f.actor.Tenant.ID, "erp", target)
}

// result has each row as its cells between bars. A number starts with #.
type result struct {
	source, cursor, notes string
	columns, types, rows  []string
}

func (f *fixture) extract(table medallion.Table, cursor string) (*Extract, error) {
	table.Name, table.Source.Connection = "orders", "erp"
	return f.Read(f.Context(), Request{Tenant: f.actor.Tenant.ID, Pipeline: "sales", Stamp: "run1", Table: table, Cursor: cursor})
}

func (f *fixture) try(table medallion.Table, cursor string) (r result, err error) {
	e, err := f.extract(table, cursor)
	if err != nil {
		return r, err
	}
	for part, err := range e.Parts {
		for err == nil {
			var row tabular.Row
			if row, err = part.Rows.Next(); err == nil {
				r.rows = append(r.rows, showRow(row))
			}
		}
		if !errors.Is(err, io.EOF) {
			assert.Equal(f, cursor, e.Cursor(), "a failed read moves nothing")
			return r, err
		}
		r.source, r.columns, r.types = part.Source, part.Rows.Columns(), part.Types
	}
	r.cursor = e.Cursor()
	for _, note := range e.Notes() {
		r.notes += note.Message + "\n"
	}
	return r, nil
}

func showRow(row tabular.Row) string {
	var cells []string
	for _, cell := range row.Cells {
		cells = append(cells, map[tabular.CellKind]string{tabular.NumberCell: "#", tabular.NullCell: "NULL"}[cell.Kind]+cell.Text)
	}
	return strings.Join(cells, "|")
}

func (f *fixture) read(table medallion.Table, cursor string) result {
	f.Helper()
	r, err := f.try(table, cursor)
	require.NoError(f, err)
	return r
}

// fails returns the message of a read's fault.
func (f *fixture) fails(table medallion.Table) string {
	f.Helper()
	_, err := f.try(table, "")
	require.True(f, fault.Is(err), "%v", err)
	return err.Error()
}

// ids are the first cells.
func (r result) ids() string {
	var ids []string
	for _, row := range r.rows {
		id, _, _ := strings.Cut(strings.TrimPrefix(row, "#"), "|")
		ids = append(ids, id)
	}
	return strings.Join(ids, " ")
}

func TestSettingsHaveOneSpellingAndSafeDefaults(t *testing.T) {
	for url, want := range map[string]catalog.SourceSettings{
		" PostgreSQL://app@DB.example.com/erp ":             {URL: "postgres://db.example.com/erp", User: "app", TLS: "verify"},
		"postgres://app@db.example.com/erp?sslmode=require": {URL: "postgres://db.example.com/erp", User: "app", TLS: "verify"},
		"mariadb://a%40b@10.0.0.1:3307/erp?sslmode=disable": {URL: "mysql://10.0.0.1:3307/erp", User: "a@b", TLS: "off"},
		"mysql://app@localhost/erp":                         {URL: "mysql://localhost/erp", User: "app", TLS: "off"},
		"postgres://app@[::1]/erp":                          {URL: "postgres://[::1]/erp", User: "app", TLS: "off"},
		"https://api.example.com/v1/":                       {URL: "https://api.example.com/v1/", Auth: "bearer"},
		"https://app@api.example.com":                       {URL: "https://api.example.com", User: "app", Auth: "basic"},
	} {
		set, err := Settings{URL: &url}.applyTo(catalog.SourceSettings{})
		require.NoError(t, err, url)
		assert.Equal(t, want, Effective(set), url)
	}
}

func TestBadSettingsAreRefusedWithoutBeingQuoted(t *testing.T) {
	const database, api = "postgres://app@db.example.com/erp", "https://api.example.com"
	for _, c := range []struct {
		given Settings
		want  string
	}{
		{Settings{}, "must look like"},
		{Settings{URL: new("postgres://app:hunter2@db.example.com/erp")}, "holds a password"},
		{Settings{URL: new("postgres://app:12/hunter2@db.example.com/erp")}, "must look like"},
		{Settings{URL: new("postgres://app:hunter2#@db.example.com/erp")}, "must look like"},
		{Settings{URL: new("postgres://app@/erp?host=/tmp")}, "must look like"},
		{Settings{URL: new("app:hunter2@tcp(db)/erp")}, "must look like"},
		{Settings{URL: new(database + "?password=hunter2")}, "only parameter"},
		{Settings{URL: new(database + "?sslmode=require&passfile=x")}, "only parameter"},
		{Settings{URL: new("mysql://app@db.example.com/erp?allowAllFiles=true")}, "only parameter"},
		{Settings{URL: new("mysql://db.example.com/erp")}, "needs a user"},
		{Settings{URL: new("mysql://app@db.example.com:70000/erp")}, "port"},
		{Settings{URL: new(database), User: new("other")}, "one user"},
		{Settings{URL: new(database), TLS: new("prefer")}, "tls is"},
		{Settings{URL: new(database), TLS: new("verify-ca")}, "needs a ca"},
		{Settings{URL: new(database), CA: new("hunter2")}, "PEM"},
		{Settings{URL: new(database), Auth: new("bearer")}, "for APIs"},
		{Settings{URL: new(api + "?key=hunter2")}, "has parameters"},
		{Settings{URL: new(api), Header: new("X-Key: hunter2")}, "name alone"},
		{Settings{URL: new(api), Auth: new("bearer"), User: new("app")}, "only with basic"},
		{Settings{URL: new(api), TLS: new("off")}, "for databases"},
	} {
		_, err := c.given.applyTo(catalog.SourceSettings{})
		require.ErrorContains(t, err, c.want)
		assert.Equal(t, codes.InvalidArgument, fault.Code(err))
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestASecretServesOnlyTheSettingsThatItCameWith(t *testing.T) {
	f := newFixture(t)
	given := Settings{URL: new("postgres://app@db.example.com/erp"), Secret: hidden("hunter2")}
	first := f.set(given)
	assert.Equal(t, first, f.set(given), "the same again changes nothing")
	assert.Equal(t, first, f.set(Settings{URL: given.URL}))

	for _, change := range []Settings{{URL: new("postgres://app@other.example.com/erp")}, {TLS: new("unverified")}, {User: new("root")}} {
		_, err := f.Set(t.Context(), f.actor, "ERP", change)
		require.ErrorContains(t, err, "give the secret again")
	}
	moved := first
	moved.Settings.URL = "postgres://other.example.com/erp"
	_, err := f.open(moved)
	require.ErrorContains(t, err, "cannot be decrypted")

	c, err := f.open(f.set(Settings{Secret: hidden(" new one ")}))
	require.NoError(t, err)
	assert.Equal(t, " new one ", c.secret.Reveal())
	assert.Equal(t, first.ID, c.id)
	assert.Empty(t, f.set(Settings{TLS: new("off"), Secret: hidden("")}).Secret)

	other := f.addTenant("other")
	assert.True(t, fault.IsNotFound(f.Delete(t.Context(), other, "erp")))
	require.NoError(t, f.Delete(t.Context(), f.actor, "erp"))
	assert.Contains(t, f.fails(whole("orders")), "eclusa source set erp")

	events, _, err := f.Catalog.AuditEvents(t.Context(), f.actor.Tenant.ID, catalog.Page{})
	require.NoError(t, err)
	require.Len(t, events, 4)
	assert.Equal(t, "erp: postgres://db.example.com/erp, a new secret", events[3].Subject)
}

func FuzzSettings(f *testing.F) {
	f.Add("postgres://app@db.example.com:5432/erp?sslmode=require")
	f.Add("https://app@[::1]/a%2Fb/")
	f.Fuzz(func(t *testing.T, url string) {
		set, err := Settings{URL: &url}.applyTo(catalog.SourceSettings{})
		if err != nil || len(set.URL) > maxSettingBytes {
			return
		}
		again, err := Settings{}.applyTo(set)
		require.NoError(t, err)
		require.Equal(t, set, again)
	})
}
