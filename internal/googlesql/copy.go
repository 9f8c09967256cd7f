package googlesql

import (
	"regexp"
	"strings"

	gsql "github.com/goccy/go-googlesql"

	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
)

// A copier turns the analyzer's tree into plain values.
//
// The analyzer records which fields were read. A field that changes the meaning,
// is set, and was never read fails the copy, so nothing is ignored by oversight.
type copier struct {
	*analysis
	// sql is the text that was analyzed, and statement the one that errors are placed in.
	// They differ inside a function's body.
	sql, statement string
	// offset is the place of the innermost node that has one. In a body it stays at the call.
	offset int
	// unfolded is the text of a literal while it is resolved again. Its nodes have no place in sql.
	unfolded string

	columns   map[int]resolved.Column
	bareNulls map[int]bool
	entries   map[string]*resolved.WithEntry
	typeNodes int
	// recursion is the innermost recursive query whose step is being copied.
	recursion *resolved.Recursive
	// arguments is set in a function's body, and argumentReads lists those read so far.
	arguments     map[string]resolved.Column
	argumentReads []resolved.Column
}

func newCopier(a *analysis) *copier {
	return &copier{
		analysis: a, sql: a.source.text, statement: a.source.text,
		columns: map[int]resolved.Column{}, bareNulls: map[int]bool{}, entries: map[string]*resolved.WithEntry{},
	}
}

var unreadField = regexp.MustCompile(`Resolved(\w+)::(\w+)`)

func (c *copier) query(statement *gsql.ResolvedQueryStmt) *resolved.Query {
	defer c.readWhole(statement)()
	return c.outputs(c.scan(must(statement.Query())), must(statement.OutputColumnList()), must(statement.IsValueTable()))
}

func (c *copier) outputs(scan resolved.Scan, outputs []*gsql.ResolvedOutputColumn, isValueTable bool) *resolved.Query {
	query := &resolved.Query{SQL: c.sql, Scan: scan}
	for _, output := range outputs {
		name, column := must(output.Name()), c.column(must(output.Column()))
		if strings.HasPrefix(name, "$") {
			name = ""
		}
		query.Outputs = append(query.Outputs, resolved.Output{Name: name, Column: column, BareNull: c.bareNulls[column.ID]})
	}
	if isValueTable && len(query.Outputs[0].Column.Type.Fields) > 0 {
		c.spreadStruct(query)
	}
	return query
}

// readWhole returns a function that refuses whatever under a node was not read in between.
func (c *copier) readWhole(node gsql.ResolvedNode) (done func()) {
	check(node.ClearFieldsAccessed())
	return func() {
		if cause := recover(); cause != nil {
			panic(cause)
		}
		if err := node.CheckFieldsAccessed(); err != nil {
			match := unreadField.FindStringSubmatch(err.Error())
			if match == nil {
				check(err)
			}
			c.refuse(strings.ToUpper(strings.ReplaceAll(match[2], "_", " ")) + " in " + keywords(match[1]))
		}
	}
}

// spreadStruct gives each field of a top-level SELECT AS STRUCT a column, as BigQuery does.
func (c *copier) spreadStruct(query *resolved.Query) {
	row := query.Outputs[0].Column
	spread := c.selecting(query.Scan, fieldsOf(ref(row))...)
	query.Scan, query.Outputs = spread.Scan, spread.Outputs
	for i, field := range row.Type.Fields {
		query.Outputs[i].Name = field.Name
	}
}

// enter moves the copier's place to a node, until the returned function is called.
func (c *copier) enter(node gsql.ResolvedNode) (leave func()) {
	outer := c.offset
	if place := must(node.GetParseLocationRangeOrNULL()); place != nil && c.unfolded == "" && c.arguments == nil {
		c.offset = int(must(must(place.Start()).GetByteOffset()))
	}
	return func() { c.offset = outer }
}

func (c *copier) refuse(what string) { stop(unsupported(c.statement, c.offset, what)) }

func (c *copier) refuseNode(node gsql.ResolvedNode) {
	c.refuse(keywords(strings.TrimSuffix(must(node.NodeKindString()), "Scan")))
}

func (c *copier) column(column *gsql.ResolvedColumn) resolved.Column {
	id := int(must(column.ColumnId()))
	copied, seen := c.columns[id]
	if !seen {
		copied = c.newColumn(c.typeOf(must(column.Type())))
		c.columns[id] = copied
	}
	return copied
}

func (c *copier) columnRef(ref *gsql.ResolvedColumnRef) resolved.Column {
	// Ids are unique, so whether a column is an outer one follows from the tree.
	must(ref.IsCorrelated())
	return c.column(must(ref.Column()))
}

func (c *copier) computed(node gsql.ResolvedComputedColumnBaseNode) resolved.Computed {
	source := must(node.Expr())
	computed := resolved.Computed{Expr: c.expr(source), Column: c.column(must(node.Column()))}
	if literal, ok := source.(*gsql.ResolvedLiteral); ok && must(must(literal.Value()).IsNull()) {
		c.bareNulls[computed.Column.ID] = !must(literal.HasExplicitType()) && computed.Column.Type.Kind == schema.Int64
	}
	return computed
}

func (c *copier) computedList(nodes []*gsql.ResolvedComputedColumn) []resolved.Computed {
	return each(nodes, func(node *gsql.ResolvedComputedColumn) resolved.Computed { return c.computed(node) })
}

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
