// Package resolved is a GoogleSQL query after analysis, as plain Go values:
// every name is bound and every expression has a type. Its shape follows
// Google's resolved tree. A tree is shared between queries, so it never changes.
package resolved

import (
	"strconv"

	"github.com/eclusa-data/eclusa/internal/schema"
)

// Enum is the kind of a keyword argument, such as a date part. Its literals hold the name.
const Enum schema.Kind = "ENUM"

// Query is a query statement.
type Query struct {
	SQL     string
	Scan    Scan
	Outputs []Output
	// Internal marks rows that are neither stored nor returned, so their arrays may hold NULL.
	Internal bool
}

// Output is a column of the result.
type Output struct {
	// Name is empty if the query gives none.
	Name   string
	Column Column
	// BareNull marks a NULL whose type the query never chose.
	BareNull bool
}

// OutputName is c1, c2 and so on: a backend names a result's columns by position, since their own names may be missing or the same.
func OutputName(index int) string { return "c" + strconv.Itoa(index+1) }

// Fields returns the names and types of the result's columns.
func (q *Query) Fields() []schema.Field {
	fields := make([]schema.Field, len(q.Outputs))
	for i, output := range q.Outputs {
		fields[i] = schema.Field{Name: output.Name, Type: output.Column.Type}
	}
	return fields
}

// Relation is what a table name stands for: a stored table, or a view.
type Relation struct {
	Fields []schema.Field
	Table  string
	View   *Query
}

// Column is a value that each row has. Its ID is unique within one Query.
type Column struct {
	ID   int
	Type schema.Type
}

// Computed defines a column.
type Computed struct {
	Column Column
	Expr   Expr
}
