package bqserver

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb"
)

// tenant is the engine's one tenant. Each table of the project is a working table of it.
const tenant = "bqserver"

// storage keeps the project's rows in the engine.
type storage struct {
	engine *duckdb.Warehouse
	// salt keeps SQL from naming a table in any way but by its dataset.
	salt string
	turn chan struct{}
}

func newStorage(engine *duckdb.Warehouse) *storage {
	return &storage{engine: engine, salt: newID(), turn: make(chan struct{}, 1)}
}

// name is the engine's name for a table or a function. Its names ignore case, and BigQuery's do not.
func (s *storage) name(id tableID) string {
	return fmt.Sprintf("t%.10x", sha256.Sum256([]byte(s.salt+id.String())))
}

// exclusively lets work change a table's rows and its metadata as one step.
func (s *storage) exclusively(ctx context.Context, work func() error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		return work()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// statement is a batch query, so that the engine neither queues nor times it.
func statement(sql string, writes bool, sources ...warehouse.Table) warehouse.Query {
	scope := warehouse.Relations{}
	for _, stored := range sources {
		scope[stored.Name] = warehouse.Relation{Table: stored}
	}
	return warehouse.Query{Tenant: tenant, SQL: sql, Writable: writes, Batch: true, Scope: scope}
}

// run returns every row of a script's result.
func (s *storage) run(ctx context.Context, query warehouse.Query) (warehouse.Page, error) {
	const pageRows = 100_000
	all, err := s.engine.Query(ctx, query, pageRows)
	for err == nil && all.NextToken != "" {
		var page warehouse.Page
		page, err = s.engine.NextPage(ctx, tenant, all.NextToken, pageRows)
		all.Rows, all.NextToken = append(all.Rows, page.Rows...), page.NextToken
	}
	return all, err
}

func (s *storage) read(ctx context.Context, sql string) (warehouse.Page, error) {
	return s.run(ctx, statement(sql, false))
}

func (s *storage) write(ctx context.Context, sql string, sources ...warehouse.Table) error {
	_, err := s.run(ctx, statement(sql, true, sources...))
	return err
}

func definition(column int, of columns) string {
	text := sqltext.Identifier(of[column].Name) + " " + typeOf(of[column]).SQL()
	if of[column].Mode == required {
		text += " NOT NULL"
	}
	return text
}

func definitions(c columns) string {
	list := make([]string, len(c))
	for i := range c {
		list[i] = definition(i, c)
	}
	return "(" + strings.Join(list, ", ") + ")"
}

func (s *storage) create(ctx context.Context, id tableID, c columns) error {
	return s.write(ctx, "CREATE TABLE "+s.name(id)+" "+definitions(c))
}

func (s *storage) createView(ctx context.Context, id tableID, query string) ([]schema.Field, error) {
	description, err := s.engine.Describe(ctx, statement(query, false))
	if err != nil {
		return nil, err
	}
	return description.Columns, s.write(ctx, "CREATE OR REPLACE VIEW "+s.name(id)+" AS "+query)
}

func (s *storage) drop(ctx context.Context, id tableID, isView bool) error {
	if isView {
		return s.write(ctx, "DROP VIEW IF EXISTS "+s.name(id))
	}
	return s.write(ctx, "DROP TABLE IF EXISTS "+s.name(id))
}

// widen gives a table a schema that checkAdditive allows.
func (s *storage) widen(ctx context.Context, id tableID, before, after columns) error {
	if definitions(before) != definitions(after[:len(before)]) {
		// The engine alters no column, so the table is written again.
		rows := source{from: s.name(id), fields: before.fields(), column: func(i int) string { return sqltext.Identifier(before[i].Name) }}
		return s.replace(ctx, id, after, rows)
	}
	var additions []string
	for i := len(before); i < len(after); i++ {
		additions = append(additions, "ADD COLUMN "+definition(i, after))
	}
	if len(additions) == 0 {
		return nil
	}
	return s.write(ctx, "ALTER TABLE "+s.name(id)+" "+strings.Join(additions, ", "))
}

func (s *storage) replace(ctx context.Context, id tableID, c columns, rows source) error {
	return s.write(ctx, "CREATE OR REPLACE TABLE "+s.name(id)+" "+definitions(c)+" AS "+rows.selectAs(c.fields()), rows.stored)
}

// insert adds all of the sources' rows, or none.
func (s *storage) insert(ctx context.Context, id tableID, c columns, sources ...source) error {
	var selects []string
	var stored []warehouse.Table
	for _, rows := range sources {
		selects, stored = append(selects, rows.selectAs(c.fields())), append(stored, rows.stored)
	}
	return s.write(ctx, "INSERT INTO "+s.name(id)+" "+strings.Join(selects, " UNION ALL "), stored...)
}

// stage puts rows where SQL can read them. Tables of one shape share an inbox, which is never emptied.
func (s *storage) stage(ctx context.Context, fields []schema.Field, rows [][]any) (source, error) {
	staged := source{column: func(i int) string { return fmt.Sprintf("v%d", i) }}
	var values []schema.Field
	for i, field := range fields {
		staged.fields = append(staged.fields, schema.Field{Name: field.Name, Type: carried(field.Type)})
		values = append(values, schema.Field{Name: staged.column(i), Type: staged.fields[i].Type})
	}
	staged.stored = warehouse.Table{
		Name:    s.name(tableID{"", schema.StructOf(values...).SQL()}),
		Columns: slices.Concat(warehouse.Metadata(), values),
	}
	records := make([]warehouse.Record, len(rows))
	for i, row := range rows {
		records[i].Values = row
	}
	receipt, err := s.engine.Append(ctx, warehouse.Append{
		Tenant: tenant, Table: staged.stored, Fields: values,
		Batches: func(yield func([]warehouse.Record, error) bool) { yield(records, nil) },
	})
	staged.from = fmt.Sprintf("%s WHERE %s = %d", staged.stored.Name, warehouse.ColumnCounter, receipt.Counter)
	return staged, err
}

type size struct{ rows, bytes int64 }

// measure follows BigQuery's logical sizes for top-level text and bytes, and guesses the rest from their types.
func (s *storage) measure(ctx context.Context, id tableID, fields []schema.Field) (size, error) {
	sums, perRow := []string{"COUNT(*)"}, int64(0)
	for _, field := range fields {
		switch name := sqltext.Identifier(field.Name); field.Type.Kind {
		case schema.String, schema.Bytes:
			sums, perRow = append(sums, "SUM(BYTE_LENGTH("+name+"))"), perRow+2
		default:
			perRow += typicalBytes(field.Type)
		}
	}
	page, err := s.read(ctx, "SELECT "+strings.Join(sums, ", ")+" FROM "+s.name(id))
	if fault.Code(err) == codes.InvalidArgument {
		// DDL has dropped or replaced the table meanwhile.
		return size{}, nil
	} else if err != nil {
		return size{}, err
	}
	measured := size{rows: page.Rows[0][0].(int64)}
	measured.bytes = measured.rows * perRow
	for _, sum := range page.Rows[0][1:] {
		bytes, _ := sum.(int64)
		measured.bytes += bytes
	}
	return measured, nil
}

func typicalBytes(t schema.Type) (bytes int64) {
	switch t.Kind {
	case schema.Bool:
		return 1
	case schema.Numeric, schema.String, schema.Bytes, schema.JSON, schema.Geography:
		return 16
	case schema.Array:
		return typicalBytes(*t.Elem)
	case schema.Struct:
		for _, field := range t.Fields {
			bytes += typicalBytes(field.Type)
		}
		return bytes
	default:
		return 8
	}
}
