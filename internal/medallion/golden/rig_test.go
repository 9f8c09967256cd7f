// Package golden runs compiled definitions on DuckDB. It stands apart so that the compiler's other tests link quickly.
package golden

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/bronze"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/tabular"
	"github.com/eclusa-data/eclusa/internal/typing"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb"
)

const tenant = "one"

// rig does what a run does, with no catalog and no commit.
type rig struct {
	*testing.T
	engine   warehouse.Warehouse
	scope    warehouse.Relations
	spec     medallion.Spec
	readings medallion.Readings
	program  medallion.Program
}

func openEngine(t *testing.T) warehouse.Warehouse {
	engine, err := duckdb.Open(duckdb.Config{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, engine.Close()) })
	return engine
}

// run builds every table from some files, by name. It returns the first failure of a compiled query.
func run(t *testing.T, engine warehouse.Warehouse, definition string, files map[string]string) (*rig, error) {
	spec, err := medallion.Parse("pipeline.yaml", []byte(definition))
	require.NoError(t, err)
	r := &rig{T: t, engine: engine, scope: warehouse.Relations{}, spec: spec, readings: medallion.Readings{}}
	for _, table := range spec.Tables {
		r.load(table, files)
	}
	r.program, err = medallion.Compile(spec, r.readings)
	require.NoError(t, err)
	for _, node := range r.program.Nodes {
		if node.Layer == medallion.Bronze {
			continue
		}
		if err := r.build(node); err != nil {
			return r, err
		}
	}
	return r, nil
}

func (r *rig) load(table medallion.Table, files map[string]string) {
	file := path.Base(table.Source.Files[0])
	require.Contains(r, files, file)
	cells, err := tabular.OpenCells(r.Context(), file, strings.NewReader(files[file]), tabular.CellOptions{SpoolDir: r.TempDir()})
	require.NoError(r, err)
	defer func() { require.NoError(r, cells.Close()) }()
	loaded, err := bronze.Load(r.Context(), r.engine, bronze.Request{
		Tenant: tenant, Scratch: "scratch_bronze_" + table.Name, At: time.Date(2026, 12, 31, 12, 0, 0, 0, time.UTC),
		Parts: func(yield func(bronze.Part, error) bool) { yield(bronze.Part{Source: file, Rows: cells}, nil) },
	})
	require.NoError(r, err)
	r.scope[medallion.Bronze.Table(table.Name)] = loaded.Whole()

	readings := map[string]medallion.Reading{}
	r.readings[table.Name] = readings
	for _, column := range table.Sourced() {
		readings[column.Name] = medallion.Reading{Absent: !loaded.Has(column.Bronze())}
	}
	from, columns, err := medallion.Cleaned(table, r.readings)
	require.NoError(r, err)
	formats, err := typing.Infer(r.Context(), func(_ context.Context, sql string) ([][]any, error) { return r.query(sql).Rows, nil }, from, columns)
	require.NoError(r, err)
	for i, format := range formats {
		readings[columns[i].Name] = medallion.Reading{Format: format}
	}
}

// build shows a node only what it says that it reads, and holds it to the columns that it promises.
func (r *rig) build(node medallion.Node) error {
	scope := warehouse.Relations{}
	for _, name := range node.Reads {
		scope[name], scope[medallion.Whole(name)] = r.scope[name], r.scope[medallion.Whole(name)]
	}
	built, err := r.engine.Build(r.Context(), warehouse.Query{Tenant: tenant, SQL: node.SQL, Scope: scope}, "scratch_"+node.Name)
	if err != nil {
		return err
	}
	stored, items := slices.Clone(built.Table.Columns), make([]string, len(built.Names))
	for i, name := range built.Names {
		items[i], stored[i].Name = stored[i].Name+" AS "+sqltext.Identifier(name), name
	}
	require.Equal(r, node.Stored, stored, node.Name)
	whole := warehouse.Relation{Table: built.Table, View: "SELECT " + strings.Join(items, ", ") + " FROM " + warehouse.ViewSource}
	r.scope[node.Name], r.scope[medallion.Whole(node.Name)] = whole, whole
	if node.View != "" {
		r.scope[node.Name] = whole.Through(node.View)
	}
	return nil
}

func (r *rig) query(sql string) warehouse.Page {
	page, err := r.engine.Query(r.Context(), warehouse.Query{Tenant: tenant, SQL: sql, Scope: r.scope}, 0)
	require.NoError(r, err, sql)
	return page
}

// lines writes each row, with text in quotes.
func lines(page warehouse.Page) (rows []string) {
	for _, row := range page.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			switch at, isTime := cell.(time.Time); {
			case cell == nil:
				cells[i] = "NULL"
			case page.Columns[i].Type.Kind == schema.String:
				cells[i] = fmt.Sprintf("%q", cell)
			case page.Columns[i].Type.Kind == schema.Date:
				cells[i] = at.Format(time.DateOnly)
			case isTime:
				cells[i] = at.Format(time.DateTime)
			default:
				cells[i] = fmt.Sprint(cell)
			}
		}
		rows = append(rows, strings.Join(cells, " | "))
	}
	return rows
}
