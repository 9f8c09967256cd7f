package googlesql

import (
	"slices"
	"strings"

	gsql "github.com/goccy/go-googlesql"

	"github.com/eclusa-data/eclusa/internal/fault"
)

func (a *analysis) alterTable(node *gsql.ASTAlterTableStatement) any {
	name, table := a.workingTable(must(node.Path()), must(node.IsIfExists()))
	if table == nil {
		return Nothing{}
	}
	alter := AlterTable{Name: name, NewKey: name.Key, Columns: slices.Clone(table.Columns)}
	find := func(column *gsql.ASTIdentifier, mayLack bool) int {
		i := slices.IndexFunc(alter.Columns, func(c Column) bool { return strings.EqualFold(c.Name, identifier(column)) })
		if i < 0 && !mayLack {
			a.fail(column, fault.Invalid("Table %s has no column %s", name.Key, identifier(column)))
		}
		return i
	}
	// Each action is checked, or a later one would take whichever of two namesakes comes first.
	checkFree := func(name *gsql.ASTIdentifier, own int) {
		if i := find(name, true); i >= 0 && i != own {
			a.fail(name, fault.Invalid("Column already exists: %s", alter.Columns[i].Name))
		}
	}
	for _, s := range a.outline.root.children[1].children {
		switch action := s.node.(type) {
		case *gsql.ASTAddColumnAction:
			definition := must(action.ColumnDefinition())
			if find(must(definition.Name()), true) < 0 || !must(action.IsIfNotExists()) {
				checkFree(must(definition.Name()), -1)
				alter.Columns = append(alter.Columns, a.addedColumn(definition))
			}
		case *gsql.ASTDropColumnAction:
			if i := find(must(action.ColumnName()), must(action.IsIfExists())); i >= 0 {
				alter.Columns = slices.Delete(alter.Columns, i, i+1)
			}
		case *gsql.ASTRenameColumnAction:
			if i := find(must(action.ColumnName()), must(action.IsIfExists())); i >= 0 {
				checkFree(must(action.NewColumnName()), i)
				alter.Columns[i].Name = must(must(action.NewColumnName()).GetAsString())
			}
		case *gsql.ASTRenameToClause:
			alter.NewKey = a.ownTable(must(action.NewName()), func(string) bool { return name.Temporary }).Key
		default:
			a.refuse(action, "ALTER TABLE with "+strings.TrimSuffix(statementName(action), " ACTION"))
		}
	}
	if len(alter.Columns) == 0 {
		a.fail(node, fault.Invalid("A table needs at least one column"))
	}
	a.checkColumns((&Table{Columns: alter.Columns}).Fields())
	return alter
}

func (a *analysis) addedColumn(definition *gsql.ASTColumnDefinition) (column Column) {
	whole := &Source{text: a.source.text}
	a.within(whole.cut(definition).Around("CREATE TEMP TABLE t (", ")"), func(b *analysis) {
		column = b.action().(CreateTable).Table.Columns[0]
	})
	if column.NotNull {
		a.fail(definition, fault.Invalid("A column that is added cannot be NOT NULL"))
	}
	return column
}
