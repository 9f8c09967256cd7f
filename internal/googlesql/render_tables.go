package googlesql

import (
	"fmt"
	"slices"
	"strings"

	gsql "github.com/goccy/go-googlesql"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// table rewrites a path in FROM. Only the name of a WITH entry stays as it is.
func (w *renderer) table(s *syntax, hasAlias bool, with *named) {
	path := pathOf(s)
	if _, isEntry := with.find(path[0]); isEntry && len(path) == 1 {
		w.whole.names[path[0]] = true
		return
	}
	text, name := w.relationText(path)
	if text == "" {
		// Inside UNNEST, BigQuery cannot take it for a table.
		w.arrays = append(w.arrays, s)
		text, name = "UNNEST("+w.source.textOf(s.node)+")", path[len(path)-1]
	}
	if !hasAlias {
		w.whole.names[name] = true
		text += " AS " + sqltext.Identifier(lastName(s))
	}
	w.edits = append(w.edits, replace(s.node, text))
}

// lastName is a path's implicit alias, in the letter case that it was written in.
func lastName(path *syntax) string {
	name := must(path.children[len(path.children)-1].node.(*gsql.ASTIdentifier).GetAsString())
	return name[strings.LastIndex(name, ".")+1:]
}

// checkArrays refuses a path that is no table of the tenant's, and cannot be an array either.
func (w *renderer) checkArrays() {
	for _, s := range w.arrays {
		if path := pathOf(s); len(path) == 1 || w.whole.opaque && !w.whole.names[path[0]] {
			w.notFound(s)
		}
	}
}

func (w *renderer) notFound(s *syntax) {
	w.fail(s.node, fault.Invalid("Table not found: %.300s", strings.Join(pathOf(s), ".")))
}

// tableArgument rewrites TABLE t. BigQuery takes a query wherever it takes that.
func (w *renderer) tableArgument(clause *syntax, with *named) {
	path := pathOf(clause.children[0])
	if _, isEntry := with.find(path[0]); isEntry && len(path) == 1 {
		return
	}
	text, _ := w.relationText(path)
	if text == "" {
		w.notFound(clause.children[0])
	}
	start := startOf(clause.node)
	w.edits = append(w.edits, edit{start: start, end: endOf(clause.children[0].node), anchor: start, text: "(SELECT * FROM " + text + ")"})
}

// relationText is empty for a path that names nothing of the tenant's.
func (w *renderer) relationText(path []string) (text, name string) {
	name, table, found := w.find(path)
	switch {
	case !found:
		return "", ""
	case table == nil:
		return w.viewOf(*w.inScope(name)), name
	}
	w.whole.meet(table.Fields())
	if table.View != "" {
		return w.view(name, table), name
	}
	w.readsWorking = true
	text = w.whole.site.Working(table.Stored)
	if slices.ContainsFunc(table.Columns, func(column Column) bool { return column.Stored != column.Name }) {
		list := each(table.Columns, func(c Column) string { return sqltext.Identifier(c.Stored) + " AS " + sqltext.Identifier(c.Name) })
		text = "(SELECT " + strings.Join(list, ", ") + " FROM " + text + ")"
	}
	return text, name
}

func (whole *rendition) meet(columns []schema.Field) {
	for _, column := range columns {
		whole.names[strings.ToLower(column.Name)] = true
	}
}

func (w *renderer) view(name string, view *Table) string {
	if known := w.whole.views[view]; known != "" {
		return known
	}
	// SELECT * gives the fields of a SELECT AS STRUCT their columns, and a view no row of its own.
	text := "SELECT * FROM (" + w.inner("view "+name, w.env.lasting(), view.View) + "\n)"
	if len(view.Columns) > 0 {
		// An untyped NULL takes the type of the query that it is joined with.
		names := each(view.Columns, func(column Column) string { return "NULL AS " + sqltext.Identifier(column.Name) })
		text = "(SELECT " + strings.Join(names, ", ") + " LIMIT 0) UNION ALL " + text
	}
	w.whole.views[view] = "(" + text + ")"
	return w.whole.views[view]
}

// viewOf renders a relation of the scope.
func (w *renderer) viewOf(relation warehouse.Relation) string {
	w.whole.meet(relation.Table.Columns)
	if relation.View == "" {
		return declaredColumns(relation.Table.Columns, w.whole.site.Managed(relation.Table.Name))
	}
	// With a resolver of its own, the view's source does not count as read.
	platform := &renderer{analysis: &analysis{resolver: newResolver(w.ctx, Environment{})}, whole: w.whole}
	return "(" + platform.inner("a view of "+relation.Table.Name, Environment{Scope: viewScope(relation.Table)}, relation.View) + "\n)"
}

// declaredColumns reads a table as it was declared, though it may have gained columns and nested fields since.
func declaredColumns(columns []schema.Field, path string) string {
	list := each(columns, func(column schema.Field) string {
		name := sqltext.Identifier(column.Name)
		if len(structFields(column.Type)) == 0 {
			return name
		}
		return declaredValue("eclusa_stored."+name, column.Type, 0) + " AS " + name
	})
	return "(SELECT " + strings.Join(list, ", ") + " FROM " + path + " AS eclusa_stored)"
}

func declaredValue(value string, t schema.Type, depth int) string {
	if len(structFields(t)) == 0 {
		return value
	}
	if t.Kind == schema.Array {
		element := fmt.Sprintf("eclusa_e%d", depth)
		return fmt.Sprintf("ARRAY(SELECT %s FROM UNNEST(%s) AS %s WITH OFFSET AS %[3]s_at ORDER BY %[3]s_at)", declaredValue(element, *t.Elem, depth+1), value, element)
	}
	fields := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		if field.Name == "" {
			fields[i] = declaredValue(fmt.Sprintf("%s[OFFSET(%d)]", value, i), field.Type, depth)
		} else {
			fields[i] = declaredValue(value+"."+sqltext.Identifier(field.Name), field.Type, depth) + " AS " + sqltext.Identifier(field.Name)
		}
	}
	return "IF(" + value + " IS NULL, NULL, STRUCT(" + strings.Join(fields, ", ") + "))"
}

// target rewrites the table that DML writes.
func (w *renderer) target() {
	s := w.outline.target()
	path, isPath := s.node.(*gsql.ASTPathExpression)
	if !isPath {
		w.refuse(s.node, "Writing to anything but a table")
	}
	name, table := w.workingTable(path, false)
	w.whole.names[name.Key] = true
	w.whole.meet(table.Fields())
	text := w.whole.site.Working(table.Stored)
	switch root := w.outline.root; root.node.(type) {
	case *gsql.ASTInsertStatement, *gsql.ASTTruncateStatement:
	default:
		if !slices.ContainsFunc(root.children, func(part *syntax) bool { _, isAlias := part.node.(*gsql.ASTAlias); return isAlias }) {
			text += " AS " + sqltext.Identifier(lastName(s))
		}
	}
	w.edits = append(w.edits, replace(path, text))
}

func (w *renderer) model(s *syntax) {
	w.edits = append(w.edits, replace(s.node, w.whole.site.Model(w.modelName(s))))
}

func (a *analysis) modelName(s *syntax) string {
	dataset, rest := a.env.local(pathOf(s))
	if dataset == sessionDataset || len(rest) != 1 || !isTableName(rest[0]) {
		a.fail(s.node, fault.Invalid("Model not found: %.300s is not a name in this tenant's dataset", strings.Join(pathOf(s), ".")))
	}
	a.checkStored("model", rest[0])
	return rest[0]
}
