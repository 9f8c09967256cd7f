package bigquery

import (
	"context"
	"fmt"
	"slices"
	"strings"

	bq "cloud.google.com/go/bigquery"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/googlesql"
	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse/script"
)

// Query implements script.Executor. With no destination the query runs as it was written, which
// keeps its order, and BigQuery makes up any names that it lacks: its rows are read by position.
func (s *session) Query(ctx context.Context, statement googlesql.Statement, query *resolved.Query) error {
	r, err := s.render(ctx, statement)
	if err != nil {
		return err
	}
	text := r.Text()
	if s.destination != nil {
		text = r.Numbered(query)
	}
	if s.script.Rehearsing {
		return s.weigh(ctx, r, text)
	}
	if s.destination != nil && s.buffer.changesAny(r.tables) {
		return fault.Unimplemented("In a pipeline on BigQuery, a SELECT of a table that the open transaction has changed is not supported: commit first")
	}
	// The same SQL over another scope is another query.
	name := s.name(text.Text())
	if s.buffer != nil && s.destination == nil {
		name = s.name()
	}
	j := job{Name: name, Destination: s.destination}
	if s.script.Anew && s.destination != nil {
		j.Name, j.supersedes = "build/"+s.destination.TableID, true
	}
	done, err := s.look(ctx, j, r, text)
	if err == nil {
		s.result, s.lastText = done, text
	}
	return err
}

// look runs a query that sees what the open transaction, if any, has done.
func (s *session) look(ctx context.Context, j job, r rendered, text *googlesql.Source) (*bq.Job, error) {
	if !s.buffer.changesAny(r.tables) {
		return s.run(ctx, j, text)
	}
	if s.buffer.isRandom || s.buffer.makesIDs {
		return nil, errRandom("reading a table")
	}
	return s.replay(ctx, j.Name, text)
}

// Read implements script.Executor.
func (s *session) Read(ctx context.Context, statement googlesql.Statement, query *resolved.Query) ([][]any, error) {
	if row, isConstant := constantRow(query); isConstant && !s.script.Rehearsing {
		return [][]any{row}, nil
	}
	r, err := s.render(ctx, statement)
	if err != nil {
		return nil, err
	}
	columns, text := query.Fields(), r.Text()
	if s.script.Rehearsing {
		return nil, s.weigh(ctx, r, text)
	}
	if holdsArray(schema.StructOf(columns...)) {
		text = r.Selecting(query, func(i int, column string) string { return boxed(column, columns[i].Type, 0) })
	}
	done, err := s.look(ctx, job{Name: s.name()}, r, text)
	if err != nil {
		return nil, err
	}
	read, err := readSpan(ctx, done, span{rows: script.MaxHeldRows + 1, bytes: 2 * script.MaxHeldBytes})
	if err != nil {
		return nil, err
	}
	for _, row := range read.rows {
		unboxed(row, schema.StructOf(columns...))
	}
	if int64(len(read.rows)) < read.total {
		return nil, script.ErrHeld
	}
	return read.rows, script.CheckHeld(read.rows)
}

// constantRow spares a job for the likes of DECLARE n INT64 DEFAULT 0.
func constantRow(query *resolved.Query) (row []any, isConstant bool) {
	project, isProject := query.Scan.(*resolved.Project)
	if !isProject || len(project.Computed) != 1 || len(query.Outputs) != 1 {
		return nil, false
	}
	_, isSingle := project.Input.(*resolved.SingleRow)
	literal, isLiteral := project.Computed[0].Expr.(*resolved.Literal)
	if !isSingle || !isLiteral {
		return nil, false
	}
	return []any{literal.Value}, true
}

func holdsArray(t schema.Type) bool {
	return t.Kind == schema.Array || slices.ContainsFunc(t.Fields, func(field schema.Field) bool { return holdsArray(field.Type) })
}

// boxed gets a value out of BigQuery whole. A result has no NULL array and no NULL element,
// so an array travels as a struct, which may be NULL, and each element inside a struct of its own.
func boxed(value string, t schema.Type, depth int) string {
	if !holdsArray(t) {
		return value
	}
	var fields []string
	if t.Kind == schema.Array {
		element := fmt.Sprintf("eclusa_b%d", depth)
		fields = append(fields, fmt.Sprintf("ARRAY(SELECT AS STRUCT %s AS element FROM UNNEST(%s) AS %s WITH OFFSET AS %[3]s_at ORDER BY %[3]s_at) AS elements",
			boxed(element, *t.Elem, depth+1), value, element))
	}
	for i, field := range t.Fields {
		fields = append(fields, boxed(fmt.Sprintf("%s[OFFSET(%d)]", value, i), field.Type, depth)+" AS "+resolved.OutputName(i))
	}
	return "IF(" + value + " IS NULL, NULL, STRUCT(" + strings.Join(fields, ", ") + "))"
}

// unboxed undoes boxed, in place.
func unboxed(value any, t schema.Type) any {
	parts, isNested := value.([]any)
	if !isNested || !holdsArray(t) {
		return value
	}
	if t.Kind == schema.Array {
		elements, _ := parts[0].([]any)
		for i, box := range elements {
			elements[i] = unboxed(box.([]any)[0], *t.Elem)
		}
		return elements
	}
	for i, field := range t.Fields {
		parts[i] = unboxed(parts[i], field.Type)
	}
	return parts
}
