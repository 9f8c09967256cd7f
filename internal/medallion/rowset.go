package medallion

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/medallion/expression"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/typing"
)

// rowSet is what is known of a table's rows after some steps, and the SQL that has led to them.
type rowSet struct {
	columns []rowColumn
	// keys are sets of columns that tell rows apart. An empty one means that there is only one row.
	keys [][]string
	// copied are the joins that have multiplied the rows themselves.
	copied []*fanOut
	// grouped is set once a step has chosen the grain.
	grouped bool

	// name is the table that the rows were opened from, and from what the next SELECT reads.
	name, from string
	// stages are the entries of the WITH clause, and stage the name for the next.
	stages []string
	stage  string
	reads  []string

	// breaches is set where a row that a step turns down stays, with the number of what it broke.
	breaches *[]breach
	// marked are the names that are personal whatever is written to them.
	marked []string
	needed map[origin]bool
}

// rowColumn is a column of a rowSet.
type rowColumn struct {
	name string
	typ  typing.Type
	// hidden is set for Bronze's stamps, which a mart has only if it names them.
	hidden   bool
	personal bool
	// declared is set while the values are those of a column that a source must supply.
	declared origin
	// raw is the column of Bronze that a rejected row shows for this one.
	raw string
	// repeated are the joins that have copied its values to several rows, and steady those whose copies agree on it.
	repeated, steady []*fanOut
	// constant is set for a flag or a rate that the definition wrote. Multiplying by it undoes no repetition.
	constant bool
	// measure is the aggregate that made it, if any, and summary is set if adding it up means little.
	measure Function
	summary bool
	// period is set if it stands for a time, and sorts as time does.
	period bool
}

func (r *rowSet) index(name string) int {
	return slices.IndexFunc(r.columns, func(c rowColumn) bool { return c.name == name })
}

// find looks up a column by any spelling of its name.
func (r *rowSet) find(name string) (rowColumn, error) {
	for _, spelling := range []string{strings.ToLower(name), ColumnName(name)} {
		if at := r.index(spelling); at >= 0 {
			return r.columns[at], nil
		}
	}
	return rowColumn{}, fmt.Errorf("there is no column %q; the columns are %s", name, listed(columnNames(r.visible())))
}

// use is find for a column that the result depends on.
func (r *rowSet) use(name string) (rowColumn, error) {
	column, err := r.find(name)
	if err == nil {
		r.needed[column.declared] = true
	}
	return column, err
}

func (r *rowSet) useAll(names []string) ([]rowColumn, error) {
	var columns []rowColumn
	for _, name := range names {
		column, err := r.use(name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(columnNames(columns), column.name) {
			return nil, fmt.Errorf("%s is named twice", column.name)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// useKey is useAll for columns that tell rows apart.
func (r *rowSet) useKey(names []string) ([]rowColumn, error) {
	columns, err := r.useAll(names)
	for _, column := range columns {
		if column.typ == typing.Double {
			return nil, fmt.Errorf("%s is a DOUBLE, which is too inexact to tell rows apart: make it a DECIMAL", column.name)
		}
	}
	return columns, err
}

func (r *rowSet) visible() []rowColumn {
	return slices.DeleteFunc(slices.Clone(r.columns), func(c rowColumn) bool { return c.hidden })
}

// uniqueOn reports whether no two rows can agree on some columns.
func (r *rowSet) uniqueOn(names []string) bool {
	return slices.ContainsFunc(r.keys, func(key []string) bool { return containsAll(names, key) })
}

func (r *rowSet) grain() []string {
	if len(r.keys) == 0 {
		return nil
	}
	return r.keys[0]
}

// formula starts the expressions of one step.
func (r *rowSet) formula() *expression.Compiler {
	return &expression.Compiler{Lenient: r.breaches != nil, Find: func(name string) (expression.Column, error) {
		column, err := r.use(name)
		return expression.Column{Name: column.name, Type: column.typ, Repeated: len(column.repeated) > 0, Constant: column.constant}, err
	}}
}

// push adds a query to the WITH clause, and goes on from its rows.
func (r *rowSet) push(name, query string) {
	r.stages = append(r.stages, name+" AS (\n"+query+"\n)")
	r.from = name
}

// selecting writes a SELECT of the rows so far, for push.
func (r *rowSet) selecting(items []string, clauses ...string) string {
	return indented(selectFrom(items, r.from, clauses...))
}

// query writes the whole statement.
func (r *rowSet) query(items []string, clauses ...string) string {
	if len(r.stages) == 0 {
		return selectFrom(items, r.from, clauses...)
	}
	return "WITH " + strings.Join(r.stages, ",\n") + "\n" + selectFrom(items, r.from, clauses...)
}

// assignment is a column and the SQL of its new value.
type assignment struct {
	rowColumn
	sql string
}

// assign adds a stage that sets some columns. The others pass through.
func (r *rowSet) assign(assignments []assignment, broken ...string) error {
	var replaced, added, names []string
	for _, a := range assignments {
		if err := checkName(a.name); err != nil {
			return fmt.Errorf("into: %w", err)
		}
		if slices.Contains(names, a.name) {
			return fmt.Errorf("into: %s is named twice", a.name)
		}
		names = append(names, a.name)
		a.personal = a.personal || slices.Contains(r.marked, a.name)
		if at := r.index(a.name); at >= 0 {
			r.columns[at], replaced = a.rowColumn, append(replaced, aliased(a.sql, a.name))
			r.keys = slices.DeleteFunc(r.keys, func(key []string) bool { return slices.Contains(key, a.name) })
		} else {
			r.columns, added = append(r.columns, a.rowColumn), append(added, aliased(a.sql, a.name))
		}
	}
	if len(broken) > 0 {
		replaced = append(replaced, stillBroken(broken))
	}
	r.push(r.stage, r.selecting(append([]string{allReplacing(replaced)}, added...)))
	return nil
}

func columnNames(columns []rowColumn) []string {
	var names []string
	for _, column := range columns {
		names = append(names, column.name)
	}
	return names
}

func personalNames(columns []rowColumn) []string {
	return columnNames(slices.DeleteFunc(slices.Clone(columns), func(c rowColumn) bool { return !c.personal }))
}

func fieldOf(name string, kind schema.Kind) schema.Field {
	return schema.Field{Name: name, Type: schema.Of(kind)}
}

func fieldsOf(columns []rowColumn) []schema.Field {
	fields := make([]schema.Field, len(columns))
	for i, column := range columns {
		fields[i] = fieldOf(column.name, column.typ.Kind())
	}
	return fields
}
