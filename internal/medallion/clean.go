package medallion

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/medallion/expression"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/typing"
)

// Cleaned gives a table's Bronze after its clean steps, as a query in brackets, and how to read
// each declared column that is not absent from it. Their formats are the declared ones.
func Cleaned(table Table, readings Readings) (from string, columns []typing.Column, err error) {
	text, err := cleanTable(table, readings[table.Name], map[origin]bool{})
	if err != nil {
		return "", nil, fault.Invalid("table %s: %s", table.Name, err)
	}
	for i, column := range table.Columns {
		if !text.absent[column.Name] {
			columns = append(columns, typing.Column{
				Name: column.Name, Type: column.Type, Format: column.Format,
				Text: sqltext.Identifier(column.Name), IsNumber: text.isNumber(column), Personal: text.columns[i].personal,
			})
		}
	}
	return "(" + text.query([]string{"*"}) + ")", columns, nil
}

// Sourced lists the declared columns that Bronze supplies. The others are made by a clean step.
func (t Table) Sourced() []Column {
	text, err := cleanTable(t, nil, map[origin]bool{})
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return err == nil && text.made[c.Name] })
}

// IsOptional reports whether the source may leave a declared column out.
func (t Table) IsOptional(name string) bool {
	return slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Name == name && c.Optional })
}

// Bronze is the column's name in Bronze.
func (c Column) Bronze() string { return cmp.Or(ColumnName(c.From), c.Name) }

// BronzeName is a column's name in Bronze, whether it is declared or not.
func (t Table) BronzeName(name string) string {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return t.Columns[i].Bronze()
	}
	return name
}

// cleanText is a table's declared columns as text, in their order.
type cleanText struct {
	*rowSet
	// edited are the columns that a clean step writes, and made those that it writes before any reads them.
	edited, made, absent map[string]bool
	// personal are the marked names, as Bronze has them.
	personal []string
}

func cleanTable(table Table, readings map[string]Reading, needed map[origin]bool) (cleanText, error) {
	bronze := Bronze.Table(table.Name)
	text := cleanText{
		rowSet: &rowSet{from: "_text", reads: []string{bronze}, needed: needed},
		edited: map[string]bool{}, made: map[string]bool{}, absent: map[string]bool{},
	}
	if err := text.declare(table); err != nil {
		return text, err
	}
	if err := text.each("clean", table.Clean, text.edit); err != nil {
		return text, err
	}
	var items []string
	for _, column := range table.Columns {
		text.absent[column.Name] = readings[column.Name].Absent && !text.made[column.Name]
		sql := expression.Tidy(sqltext.Identifier(column.Bronze()))
		if text.made[column.Name] || text.absent[column.Name] {
			sql = expression.Null(typing.String)
		}
		items = append(items, aliased(sql, column.Name))
		if text.edited[column.Name] && !text.made[column.Name] && column.Type != typing.String {
			items = append(items, aliased(sql, uneditedPrefix+column.Name))
		}
	}
	items = append(items, ColumnNumbers+", "+ColumnExtra+", "+ColumnIngestAt+", "+ColumnSource+", "+ColumnRow+", "+ColumnSequence)
	first := rowSet{from: tableSource(bronze)}
	first.push("_text", first.selecting(items))
	text.stages = append(first.stages, text.stages...)
	return text, nil
}

const uneditedPrefix = "_was_"

// markedNames are a table's personal columns, and those whose text a step copies into one.
func markedNames(table Table) (names []string) {
	for _, name := range table.Personal {
		names = including(names, ColumnName(name))
	}
	for _, step := range slices.Backward(slices.Concat(table.Clean, table.Steps)) {
		var from string
		var into []string
		switch {
		case step.Replace != nil:
			from, into = step.Replace.Column, []string{step.Replace.Into}
		case step.Text != nil:
			from, into = step.Text.Column, []string{step.Text.Into}
		case step.Split != nil:
			from, into = step.Split.Column, step.Split.Into
		}
		if slices.ContainsFunc(into, func(name string) bool { return slices.Contains(names, name) }) {
			names = including(names, ColumnName(from))
		}
	}
	return names
}

func (t *cleanText) declare(table Table) error {
	t.marked = markedNames(table)
	t.personal = t.marked
	for _, column := range table.Columns {
		if slices.Contains(t.marked, column.Name) {
			t.personal = including(t.personal, column.Bronze())
		}
	}
	for _, column := range table.Columns {
		if err := checkName(column.Name); err != nil {
			return fmt.Errorf("a column: %w", err)
		}
		switch {
		case t.index(column.Name) >= 0:
			return fmt.Errorf("column %s is declared twice", column.Name)
		case column.Type.Kind() == "":
			return fmt.Errorf("column %s: %q is not STRING, LONG, DECIMAL, DOUBLE, BOOLEAN, DATE, DATETIME or TIMESTAMP", column.Name, column.Type)
		case !slices.Contains([]string{"", ".", ","}, column.Decimal):
			return fmt.Errorf(`column %s: decimal is "." or ",", not %q`, column.Name, column.Decimal)
		case !slices.Contains([]string{"", "DMY", "MDY"}, column.DateOrder):
			return fmt.Errorf("column %s: dateOrder is DMY or MDY, not %q", column.Name, column.DateOrder)
		}
		t.columns = append(t.columns, rowColumn{
			name: column.Name, typ: typing.String, declared: origin{table.Name, column.Name}, raw: column.Bronze(),
			personal: slices.Contains(t.personal, column.Bronze()),
		})
	}
	return nil
}

func (t cleanText) edit(step Step) error {
	if step.Replace == nil && step.Text == nil && step.Split == nil && step.Conditional == nil {
		return errors.New("clean sees only text, and takes replace, text, split and conditional: move this to steps")
	}
	before := slices.Clone(t.columns)
	if err := t.apply(step); err != nil {
		return err
	}
	for i, column := range t.columns {
		switch {
		case i >= len(before):
			return fmt.Errorf("into: declare %s among the columns, with its type", column.name)
		case column.typ != typing.String:
			// The text of a number has a decimal point, whatever the column's format.
			return fmt.Errorf("clean works on text, and %s would be a %s: put the value in quotes", column.name, column.typ)
		case column.declared != before[i].declared:
			t.edited[column.name], t.made[column.name] = true, !t.needed[before[i].declared]
		}
	}
	return nil
}

// isNumber holds where the source had a real number, and no clean step has changed its text.
// For a date, the number must also count days in a known calendar.
func (t cleanText) isNumber(column Column) string {
	if t.made[column.Name] {
		return "FALSE"
	}
	listed := HeldAsNumber(column.Bronze())
	if column.Type.IsDate() {
		listed += " AND STARTS_WITH(" + ColumnNumbers + ", " + sqltext.String(Serials) + ")"
	}
	if t.edited[column.Name] && column.Type != typing.String {
		listed += " AND " + sqltext.Identifier(column.Name) + " IS NOT DISTINCT FROM " + sqltext.Identifier(uneditedPrefix+column.Name)
	}
	return "(" + listed + ")"
}
