package bigquery

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	bq "cloud.google.com/go/bigquery"
	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/internal/googlesql"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse/script"
)

// Every table is born to expire, so that a crash leaves none behind. One that lasts is reprieved
// just before the catalog gives it its name, which is the moment that DDL takes effect.
const expiring = "OPTIONS (expiration_timestamp = TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL 24 HOUR))"

func (s *session) table(stored string) *bq.Table { return s.w.working(s.script.Tenant, stored) }

// A filling makes a table with its rows, in one statement or, inside a transaction, in two.
type filling struct {
	rendered
	table                 *googlesql.Table
	definition, insertion *googlesql.Source
}

// filling names the table that a CREATE or an ALTER leaves. Its columns are stored under their own names, which DML uses.
func (s *session) filling(m *script.Mutation, versions []string) filling {
	if m.Target != nil {
		f := s.copying(m.Target, m.Created, versions...)
		f.statement = m.Statement
		return f
	}
	target := s.nameTable(m.Created, versions...)
	f := filling{rendered: s.prepared, table: m.Created, definition: s.prepared.Definition(target, expiring)}
	if m.Statement.Action.(googlesql.CreateTable).Rows != nil {
		f.insertion = s.prepared.Insertion(target)
	}
	return f
}

func (s *session) nameTable(table *googlesql.Table, origin ...string) (target string) {
	table.Stored, table.Columns = "work_"+s.name(origin...), slices.Clone(table.Columns)
	for i := range table.Columns {
		table.Columns[i].Stored = table.Columns[i].Name
	}
	return path(s.table(table.Stored))
}

// copying fills a table whose columns still have the stored names of another's, or none if they are new.
func (s *session) copying(from, to *googlesql.Table, versions ...string) filling {
	values := make([]string, len(to.Columns))
	for i, column := range to.Columns {
		if values[i] = sqltext.Identifier(column.Stored); column.Stored == "" {
			values[i] = "CAST(NULL AS " + column.Type.SQL() + ")"
		}
	}
	var f filling
	rows := " SELECT " + strings.Join(values, ", ") + " FROM " + s.site(func(stored string) { f.tables = []string{stored} }).Working(from.Stored)
	target := s.nameTable(to, append([]string{from.Stored}, versions...)...)
	f.table, f.definition, f.insertion = to, googlesql.NewSource(s.creation(to)+" AS"+rows), googlesql.NewSource("INSERT INTO "+target+rows)
	return f
}

// creation is the DDL of an empty table.
func (s *session) creation(table *googlesql.Table) string {
	columns := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		if columns[i] = sqltext.Identifier(column.Name) + " " + cmp.Or(column.Declared, column.Type.SQL()); column.NotNull {
			columns[i] += " NOT NULL"
		}
	}
	return "CREATE OR REPLACE TABLE " + path(s.table(table.Stored)) + " (" + strings.Join(columns, ", ") + ") " + expiring
}

func (s *session) fill(ctx context.Context, f filling, lasts bool) error {
	if !lasts {
		s.temporary = append(s.temporary, f.table.Stored)
	}
	if !s.buffer.changesAny(f.tables) {
		_, err := s.run(ctx, job{Name: f.table.Stored}, f.definition)
		return err
	}
	// Only the transaction's job sees the rows, and it may not run DDL.
	_, err := s.run(ctx, job{Name: f.table.Stored}, googlesql.NewSource(s.creation(f.table)))
	if err == nil {
		s.buffer.add(f.rendered, f.insertion, f.table)
	}
	return err
}

// Copy implements script.Executor.
func (s *session) Copy(ctx context.Context, borrowed *googlesql.Table) (*googlesql.Table, error) {
	own := &googlesql.Table{Columns: borrowed.Columns}
	return own, s.fill(ctx, s.copying(borrowed, own), false)
}

// dropTemporary leaves a Work's tables to expire, since a repeat of the call would need them.
func (s *session) dropTemporary(ctx context.Context) {
	if s.work.Task == "" {
		s.drop(ctx, s.temporary...)
	}
}

// drop removes tables that nothing names any more. The statement has succeeded whether or not this does.
func (s *session) drop(ctx context.Context, tables ...string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer cancel()
	for _, stored := range tables {
		if err := ignoring(http.StatusNotFound, do(ctx, s.table(stored).Delete)); err != nil {
			s.w.config.Log.Warn("an unused table was not dropped", zap.String("table", path(s.table(stored))), zap.Error(err))
		}
	}
}
