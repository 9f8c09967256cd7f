package googlesql

import (
	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
)

// These build the parts of a tree that no text wrote.

var boolType, int64Type = schema.Of(schema.Bool), schema.Of(schema.Int64)

func literal(t schema.Type, value any) resolved.Expr {
	return &resolved.Literal{Node: resolved.Node{Type: t}, Value: value}
}

func ref(column resolved.Column) resolved.Expr {
	return &resolved.Ref{Node: resolved.Node{Type: column.Type}, Column: column}
}

func call(name string, t schema.Type, args ...resolved.Expr) resolved.Expr {
	return &resolved.Call{Node: resolved.Node{Type: t}, Name: name, Args: args}
}

func failure(t schema.Type, message string) resolved.Expr {
	return call("error", t, literal(schema.Of(schema.String), message))
}

func fieldsOf(whole resolved.Expr) []resolved.Expr {
	fields := make([]resolved.Expr, len(whole.Head().Type.Fields))
	for i, field := range whole.Head().Type.Fields {
		fields[i] = &resolved.GetField{Node: resolved.Node{Type: field.Type}, Struct: whole, Index: i}
	}
	return fields
}

func filter(scan resolved.Scan, condition resolved.Expr) resolved.Scan {
	if condition == nil {
		return scan
	}
	return &resolved.Filter{Input: scan, Condition: condition}
}

func (c *copier) selecting(scan resolved.Scan, values ...resolved.Expr) *resolved.Query {
	project := &resolved.Project{Input: scan, Ordered: true}
	query := &resolved.Query{SQL: c.sql, Scan: project}
	for _, value := range values {
		column := c.newColumn(value.Head().Type)
		project.Computed = append(project.Computed, resolved.Computed{Column: column, Expr: value})
		query.Outputs = append(query.Outputs, resolved.Output{Column: column})
	}
	return query
}
