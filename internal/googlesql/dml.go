package googlesql

import (
	"slices"
	"strings"

	gsql "github.com/goccy/go-googlesql"

	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
)

// A writer lowers a DML statement to a query of the rows that it changes, so that
// DML means exactly what queries do. UPDATE t SET b = b + 1 WHERE a > 0 becomes
//
//	SELECT rowid, TRUE, a, b + 1 FROM t WHERE a > 0
type writer struct {
	*copier
	name  string
	table *Table
	// scan reads the table's columns, and then its RowID.
	scan *resolved.Table
}

func (a *analysis) dml() any {
	target := a.outline.target()
	path, isPath := target.node.(*gsql.ASTPathExpression)
	if !isPath {
		a.refuse(target.node, "Writing to anything but a table")
	}
	name, table := a.workingTable(path, false)
	a.relations[strings.Join(pathOf(target), ".")] = a.working(name.Key, table)
	statement := a.analyze()

	w := &writer{copier: newCopier(a), name: name.Key, table: table}
	defer w.readWhole(statement)()
	switch s := statement.(type) {
	case *gsql.ResolvedInsertStmt:
		return Insert{Table: name, Rows: w.insert(s)}
	case *gsql.ResolvedUpdateStmt:
		return Change{Table: name, Rows: w.update(s)}
	case *gsql.ResolvedMergeStmt:
		rows, choice := w.merge(s)
		return Change{Table: name, Rows: rows, choice: choice}
	case *gsql.ResolvedDeleteStmt:
		w.bind(must(s.TableScan()))
		must(s.ColumnAccessList())
		return Change{Table: name, Rows: w.delete(must(s.WhereExpr()))}
	default:
		truncate := s.(*gsql.ResolvedTruncateStmt)
		w.bind(must(truncate.TableScan()))
		return Change{Table: name, Rows: w.delete(must(truncate.WhereExpr()))}
	}
}

// bind makes the analyzer's columns of the target those of a scan of all of it.
func (w *writer) bind(target *gsql.ResolvedTableScan) {
	w.scan = w.storedScan(w.name, w.table, schema.Field{Name: RowID, Type: int64Type})
	indexes := must(target.ColumnIndexList())
	for i, column := range must(target.MutableColumnList()) {
		w.columns[int(must(column.ColumnId()))] = w.scan.Columns[indexes[i]]
	}
	check(target.MarkFieldsAccessed())
}

func (w *writer) rowID() resolved.Expr { return ref(w.scan.Columns[len(w.table.Columns)]) }

func (w *writer) position(column resolved.Column) int {
	return slices.IndexFunc(w.scan.Columns, func(own resolved.Column) bool { return own.ID == column.ID })
}

func (w *writer) oldRow() []resolved.Expr { return each(w.scan.Columns[:len(w.table.Columns)], ref) }

// newRow has values in some columns, and NULL in the others.
func (w *writer) newRow(columns []*gsql.ResolvedColumn, values []resolved.Expr) []resolved.Expr {
	row := each(w.table.Columns, func(column Column) resolved.Expr { return literal(column.Type, nil) })
	for i, column := range columns {
		row[w.position(w.column(column))] = values[i]
	}
	return row
}

// assigned reads DEFAULT as NULL, since no column has another.
func (w *writer) assigned(value *gsql.ResolvedDMLValue) resolved.Expr {
	expr := must(value.Value())
	if _, isDefault := expr.(*gsql.ResolvedDMLDefault); isDefault {
		return literal(w.typeOf(must(expr.Type())), nil)
	}
	return w.expr(expr)
}

func (w *writer) insert(s *gsql.ResolvedInsertStmt) *resolved.Query {
	w.bind(must(s.TableScan()))
	must(s.ColumnAccessList())
	if must(s.InsertMode()) != gsql.ResolvedInsertStmtEnums_InsertModeOrError {
		w.refuse("INSERT with IGNORE, REPLACE or UPDATE")
	}
	var scan resolved.Scan
	var values []resolved.Expr
	if query := must(s.Query()); query != nil {
		scan, values = w.copier.scan(query), each(each(must(s.QueryOutputColumnList()), w.column), ref)
	} else {
		scan, values = w.values(each(must(s.RowList()), func(row *gsql.ResolvedInsertRow) []resolved.Expr {
			return each(must(row.ValueList()), w.assigned)
		}))
	}
	return w.rowsFor(w.table, scan, w.newRow(must(s.InsertColumnList()), values))
}

// values scans rows as an array of structs.
func (w *writer) values(rows [][]resolved.Expr) (resolved.Scan, []resolved.Expr) {
	row := schema.StructOf(each(rows[0], func(value resolved.Expr) schema.Field { return schema.Field{Type: value.Head().Type} })...)
	elements := each(rows, func(fields []resolved.Expr) resolved.Expr {
		return &resolved.MakeStruct{Node: resolved.Node{Type: row}, Fields: fields}
	})
	scan := &resolved.Unnest{Array: call("$make_array", schema.ArrayOf(row), elements...), Element: w.newColumn(row)}
	return scan, fieldsOf(ref(scan.Element))
}

func (w *writer) delete(where gsql.ResolvedExprNode) *resolved.Query {
	return w.changes(filter(w.scan, w.expr(where)), literal(boolType, false), w.newRow(nil, nil))
}

func (w *writer) update(s *gsql.ResolvedUpdateStmt) *resolved.Query {
	w.bind(must(s.TableScan()))
	must(s.ColumnAccessList())
	var scan resolved.Scan = w.scan
	if from := must(s.FromScan()); from != nil {
		scan = &resolved.Join{Kind: resolved.InnerJoin, Left: scan, Right: w.copier.scan(from)}
	}
	return w.changes(filter(scan, w.expr(must(s.WhereExpr()))), literal(boolType, true), w.updatedRow(must(s.UpdateItemList())))
}

func (w *writer) updatedRow(items []*gsql.ResolvedUpdateItem) []resolved.Expr {
	row := w.oldRow()
	for _, item := range items {
		value := must(item.SetValue())
		if must(item.ElementColumn()) != nil || value == nil {
			w.refuse("Updating an array's elements")
		}
		w.set(row, w.expr(must(item.Target())), func(resolved.Expr) resolved.Expr { return w.assigned(value) })
	}
	return row
}

// set changes a column, or a field at any depth of one.
func (w *writer) set(row []resolved.Expr, target resolved.Expr, change func(old resolved.Expr) resolved.Expr) {
	switch t := target.(type) {
	case *resolved.Ref:
		i := w.position(t.Column)
		row[i] = change(row[i])
	case *resolved.GetField:
		w.set(row, t.Struct, func(old resolved.Expr) resolved.Expr {
			typ := old.Head().Type
			whole := resolved.Computed{Column: w.newColumn(typ), Expr: old}
			fields := fieldsOf(ref(whole.Column))
			fields[t.Index] = change(fields[t.Index])
			body := call("if", typ, call("$is_null", boolType, ref(whole.Column)),
				failure(typ, "Cannot set field of NULL "+typ.String()), &resolved.MakeStruct{Node: resolved.Node{Type: typ}, Fields: fields})
			return &resolved.Let{Node: resolved.Node{Type: typ}, Bindings: []resolved.Computed{whole}, Body: body}
		})
	default:
		w.refuse("Updating anything but a column or a struct's field")
	}
}

func (w *writer) changes(scan resolved.Scan, adds resolved.Expr, row []resolved.Expr) *resolved.Query {
	return w.rowsFor(w.table, scan, row, w.rowID(), adds)
}

// rowsFor selects some leading values and then a table's row, whose names are for errors to use.
func (c *copier) rowsFor(table *Table, scan resolved.Scan, row []resolved.Expr, leading ...resolved.Expr) *resolved.Query {
	query := c.selecting(scan, append(leading, c.fit(table, row)...)...)
	for i, column := range table.Columns {
		query.Outputs[len(leading)+i].Name = column.Name
	}
	return query
}

// fit rounds and checks the values of the columns whose types have parameters.
func (c *copier) fit(table *Table, row []resolved.Expr) []resolved.Expr {
	for i, column := range table.Columns {
		if column.Declared != "" {
			cast := &Function{Parameters: []Parameter{{Name: "x", Type: column.Type.SQL()}}, Body: "CAST(x AS " + column.Declared + ")"}
			row[i] = c.inline(column.Declared, cast, row[i])
		}
	}
	return row
}
