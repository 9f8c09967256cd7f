package googlesql

import (
	"regexp"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	gsql "github.com/goccy/go-googlesql"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

func creation(node *gsql.ASTCreateStatement) Create {
	return Create{Name: Name{Temporary: must(node.IsTemp())}, OrReplace: must(node.IsOrReplace()), IfNotExists: must(node.IsIfNotExists())}
}

var tableNameLetters = regexp.MustCompile(`^[\pL\pM\pN_ -]+$`)

// isTableName counts outside the pattern, where a counted repeat would slow the start of every command.
func isTableName(name string) bool {
	return utf8.RuneCountInString(name) <= 300 && tableNameLetters.MatchString(name)
}

// ownTable names a table that the statement may write. A temporary one hides any other.
func (a *analysis) ownTable(node *gsql.ASTPathExpression, temporary func(key string) bool) Name {
	path := must(node.ToIdentifierVector())
	dataset, rest := a.env.local(path)
	if len(rest) != 1 || !isTableName(rest[0]) {
		a.fail(node, fault.Invalid("Table not found: %.300s is not a name in this tenant's dataset", strings.Join(path, ".")))
	}
	name := Name{Key: rest[0], Temporary: dataset == sessionDataset || dataset == "" && temporary(rest[0])}
	if !name.Temporary && (warehouse.IsReserved(name.Key) || a.isManaged(name.Key)) {
		a.fail(node, fault.Denied("%s is a name that the platform manages, and is read-only to SQL: write to a working table", name.Key))
	}
	return name
}

func (a *analysis) isTemporary(key string) bool { return a.env.Temporary.Tables[key] != nil }

// Table returns the working table or view with a name, or nil.
func (e Environment) Table(name Name) *Table {
	if name.Temporary {
		return e.Temporary.Tables[name.Key]
	}
	return e.Stored.Tables[name.Key]
}

func (a *analysis) createTable(node *gsql.ASTCreateTableStatement) CreateTable {
	create := CreateTable{Create: creation(node.ASTCreateStatement)}
	create.Name = a.ownTable(must(node.Name()), func(string) bool { return create.Temporary })
	if must(node.LikeTableName()) != nil || must(node.CloneDataSource()) != nil || must(node.CopyDataSource()) != nil {
		a.refuse(node, "CREATE TABLE with LIKE, COPY or CLONE")
	}
	declared := a.declaredTypes()
	c := newCopier(a)
	switch statement := a.analyze().(type) {
	case *gsql.ResolvedCreateTableStmt:
		create.Table.Columns = c.columnDefinitions(must(statement.ColumnDefinitionList()), declared)
	case *gsql.ResolvedCreateTableAsSelectStmt:
		create.Table.Columns = c.columnDefinitions(must(statement.ColumnDefinitionList()), declared)
		query := must(statement.Query())
		done := c.readWhole(query)
		create.Rows = c.outputs(c.scan(query), must(statement.OutputColumnList()), must(statement.IsValueTable()))
		done()
		if must(statement.IsValueTable()) {
			create.Table.Columns = each(create.Rows.Fields(), func(field schema.Field) Column { return Column{Field: field} })
		}
		values := each(create.Rows.Outputs, func(output resolved.Output) resolved.Expr { return ref(output.Column) })
		create.Rows = c.rowsFor(&create.Table, create.Rows.Scan, values)
	}
	a.checkColumns(create.Table.Fields())
	return create
}

// What a definition may say without changing any answer.
var harmlessOptions = []string{"description", "friendly_name", "labels"}

// declaredTypes refuses the parts of a definition that nothing here honours, and returns
// the types that have parameters, by column.
func (a *analysis) declaredTypes() map[string]string { return a.declaredTypesIn(a.outline.root) }

func (a *analysis) declaredTypesIn(definition *syntax) map[string]string {
	declared := map[string]string{}
	definition.walk(func(s *syntax) {
		switch node := s.node.(type) {
		case *gsql.ASTOptionsEntry:
			if name := identifier(must(node.Name())); !slices.Contains(harmlessOptions, name) {
				a.refuse(node, "The option "+name)
			}
		case *gsql.ASTPrimaryKey, *gsql.ASTForeignKey, *gsql.ASTCheckConstraint, *gsql.ASTPrimaryKeyColumnAttribute,
			*gsql.ASTForeignKeyColumnAttribute, *gsql.ASTCollate, *gsql.ASTGeneratedColumnInfo:
			a.refuse(node, "A key, a check, a collation or a generated column")
		case *gsql.ASTColumnDefinition:
			column := must(node.Schema())
			if must(column.DefaultExpression()) != nil {
				a.refuse(node, "A column's DEFAULT")
			}
			s.children[1].walk(func(part *syntax) {
				switch part.node.(type) {
				case *gsql.ASTTypeParameterList:
					if !slices.Contains(s.children[1].children, part) {
						a.refuse(part.node, "A type with parameters inside an array or a struct")
					}
					declared[identifier(must(node.Name()))] = a.source.text[startOf(column) : a.next(")", part)+1]
				case *gsql.ASTColumnAttributeList:
					if !slices.Contains(s.children[1].children, part) {
						a.refuse(part.node, "NOT NULL inside an array or a struct")
					}
				}
			})
		}
	})
	return declared
}

func (c *copier) columnDefinitions(definitions []*gsql.ResolvedColumnDefinition, declared map[string]string) []Column {
	return each(definitions, func(definition *gsql.ResolvedColumnDefinition) Column {
		name, annotations := must(definition.Name()), must(definition.Annotations())
		return Column{
			Field:    schema.Field{Name: name, Type: c.typeOf(must(definition.Type()))},
			NotNull:  annotations != nil && must(annotations.NotNull()),
			Declared: declared[strings.ToLower(name)],
		}
	})
}

func (a *analysis) checkColumns(fields []schema.Field) {
	seen := map[string]bool{}
	for i, field := range fields {
		name := strings.ToLower(field.Name)
		if name == "" || name[0] == '$' || seen[name] {
			a.fail(a.outline.root.node, fault.Invalid("Column %d needs a name of its own", i+1))
		}
		seen[name] = true
	}
}

func (a *analysis) createView(node *gsql.ASTCreateViewStatement) CreateTable {
	create := CreateTable{Create: creation(node.ASTCreateStatement)}
	if create.Temporary || must(node.Recursive()) {
		a.refuse(node, "A temporary or recursive view")
	}
	create.Name = a.ownTable(must(node.Name()), func(string) bool { return false })
	a.declaredTypes()
	statement := a.analyzeIn(a.env.lasting()).(*gsql.ResolvedCreateViewStmt)
	if must(statement.HasExplicitColumns()) {
		create.Table.Columns = newCopier(a).columnDefinitions(must(statement.ColumnDefinitionList()), nil)
	}
	written := readOutline(bigQuery(), a.written.text)
	create.Table.View = a.written.textOf(must(written.root.node.(*gsql.ASTCreateViewStatement).Query()))
	runtime.KeepAlive(written)
	a.checkColumns(a.working(create.Key, &create.Table).Fields)
	return create
}

// analyzeIn starts again with only the names that the definition will have when it is used.
func (a *analysis) analyzeIn(env Environment) gsql.ResolvedStatementNode {
	a.env, a.source, a.functions = env, a.written, map[string]*Function{}
	a.read()
	return a.analyze()
}

func (a *analysis) drop(node *gsql.ASTDropStatement) Drop {
	kind, known := map[gsql.SchemaObjectKind]ObjectKind{gsql.SchemaObjectKindKTable: TableKind, gsql.SchemaObjectKindKView: ViewKind}[must(node.SchemaObjectKind())]
	if !known {
		a.refuse(node, "DROP of anything but a table, a view or a function")
	}
	return Drop{Name: a.ownTable(must(node.Name()), a.isTemporary), Kind: kind, IfExists: must(node.IsIfExists())}
}

// workingTable finds a table to change. With ifExists, it may return nil.
func (a *analysis) workingTable(path *gsql.ASTPathExpression, ifExists bool) (Name, *Table) {
	name := a.ownTable(path, a.isTemporary)
	table := a.env.Table(name)
	switch {
	case table == nil && !ifExists:
		a.fail(path, fault.Invalid("Table not found: %s", name.Key))
	case table != nil && table.View != "":
		a.fail(path, fault.Invalid("%s is a view, not a table", name.Key))
	}
	return name, table
}
