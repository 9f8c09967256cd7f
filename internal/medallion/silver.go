package medallion

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/eclusa-data/eclusa/internal/medallion/expression"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/typing"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// textPrefix names a typed column's text, which its rules still need.
const textPrefix = "_text_"

func stampColumns() []rowColumn {
	return []rowColumn{
		{name: ColumnIngestAt, typ: typing.Timestamp, hidden: true, period: true},
		{name: ColumnSource, typ: typing.String, hidden: true},
		{name: ColumnRow, typ: typing.Long, hidden: true},
	}
}

// silver adds a table's nodes. No stage drops a row: each only notes the first thing that it broke.
func (c *compiler) silver(table Table) (*rowSet, error) {
	if len(table.Columns) == 0 {
		return nil, c.bronzeAlone(table)
	}
	text, err := cleanTable(table, c.readings[table.Name], c.needed)
	if err != nil {
		return nil, err
	}
	r := text.rowSet
	r.breaches = new([]breach)
	text.read(table, c.readings[table.Name])
	key, err := r.useKey(table.Key)
	if err != nil {
		return nil, fmt.Errorf("key: %w", err)
	}
	if err := c.checkRules(table, text, columnNames(key)); err != nil {
		return nil, err
	}
	if err := r.deduplicate(table, columnNames(key)); err != nil {
		return nil, err
	}
	if err := r.each("step", table.Steps, r.apply); err != nil {
		return nil, err
	}

	shown := slices.Concat(r.visible(), stampColumns())
	node := Node{
		Name: Silver.Table(table.Name), Declared: table.Name, Layer: Silver, Reads: r.reads,
		SQL:     r.query(append(identifiers(columnNames(shown)), ColumnSequence, verdictOf(*r.breaches)+" AS "+ColumnVerdict, columnBroken)),
		Stored:  append(fieldsOf(shown), fieldOf(ColumnSequence, schema.Int64), fieldOf(ColumnVerdict, schema.String), fieldOf(columnBroken, schema.Int64)),
		View:    viewOf(fieldsOf(shown), "WHERE "+ColumnVerdict+" IS NULL"),
		Columns: fieldsOf(shown), Grain: columnNames(key), Personal: personalNames(shown),
	}
	// A step that rewrites the key may make two keys one.
	if len(key) > 0 && !r.uniqueOn(node.Grain) {
		node.Unique, r.keys = [][]string{node.Grain}, [][]string{node.Grain}
	}
	if err := r.finish(&node, table.Checks, table.Layout); err != nil {
		return nil, err
	}
	var used []string
	for _, column := range table.Columns {
		if !text.made[column.Name] && !text.absent[column.Name] {
			used = including(used, column.Bronze())
		}
	}
	c.program.Nodes = append(c.program.Nodes, bronzeNode(table.Name, used, text.personal), node, rejectedNode(table, text, used))
	return r, nil
}

// read types the columns.
func (t cleanText) read(table Table, readings map[string]Reading) {
	var typed, kept []string
	for i, column := range table.Columns {
		t.columns[i].typ, t.columns[i].period = column.Type, column.Type.IsDate()
		if column.Type == typing.String {
			continue
		}
		name, sql := sqltext.Identifier(column.Name), expression.Null(column.Type)
		if reading := readings[column.Name]; !t.absent[column.Name] {
			format := typing.Format{Decimal: cmp.Or(column.Decimal, reading.Decimal), DateOrder: cmp.Or(column.DateOrder, reading.DateOrder)}
			sql = typing.Read(column.Type, format, name, t.isNumber(column))
		}
		typed, kept = append(typed, aliased(sql, column.Name)), append(kept, aliased(name, textPrefix+column.Name))
	}
	if len(typed) > 0 {
		t.push("_typed", t.selecting(append([]string{allReplacing(typed)}, kept...)))
	}
	t.columns = append(t.columns, stampColumns()...)
}

// deduplicate ranks the valid rows of each key ahead of the others, so that one window serves.
func (r *rowSet) deduplicate(table Table, key []string) error {
	order := table.Order
	if len(key) == 0 {
		if len(order) > 0 {
			return errors.New("order chooses among the rows of one key, so it needs a key")
		}
		return nil
	}
	if len(order) == 0 && table.Mode == Append && table.Watermark != "" {
		watermark := ColumnName(table.Watermark)
		at := slices.IndexFunc(table.Columns, func(c Column) bool { return c.Bronze() == watermark })
		if at >= 0 && r.index(watermark) < 0 {
			watermark = table.Columns[at].Name
		}
		if _, err := r.find(watermark); err != nil {
			return fmt.Errorf("watermark: %w", err)
		}
		order = []Sort{{Column: watermark, Descending: true}}
	}
	terms := []string{columnBroken}
	for _, sort := range order {
		column, err := r.use(sort.Column)
		if err != nil {
			return fmt.Errorf("order: %w", err)
		}
		// A row without a value comes last either way.
		if name := sqltext.Identifier(column.name); sort.Descending {
			terms = append(terms, name+" DESC")
		} else {
			terms = append(terms, name+" IS NULL", name)
		}
	}
	rank := fmt.Sprintf("ROW_NUMBER() OVER (PARTITION BY %s ORDER BY %s, %s DESC) AS _rank", sqltext.Identifiers(key), strings.Join(terms, ", "), ColumnSequence)
	r.push("_ranked", r.selecting([]string{"*", rank}))
	r.stage, r.keys = "_deduplicated", [][]string{key}
	return r.assign(nil, r.breach("_rank > 1", Duplicate, "key", key...))
}

func verdictOf(breaches []breach) string {
	branches := []string{"WHEN " + columnBroken + " IS NULL THEN NULL"}
	for _, reason := range []string{Duplicate, Filtered} {
		var numbers []string
		for i, b := range breaches {
			if b.reason == reason {
				numbers = append(numbers, strconv.Itoa(i+1))
			}
		}
		if len(numbers) > 0 {
			branches = append(branches, "WHEN "+columnBroken+" IN ("+strings.Join(numbers, ", ")+") THEN "+sqltext.String(reason))
		}
	}
	return caseOf("CASE", append(branches, "ELSE "+sqltext.String(Invalid)))
}

func viewOf(fields []schema.Field, clauses ...string) string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return selectFrom(identifiers(names), tableSource(warehouse.ViewSource), clauses...)
}

func bronzeNode(table string, used, personal []string) Node {
	var shown []schema.Field
	for _, name := range append(slices.Clip(used), ColumnExtra) {
		shown = append(shown, fieldOf(name, schema.String))
	}
	shown = append(shown, fieldsOf(stampColumns())...)
	if len(personal) > 0 {
		// A stray separator moves a row's last cells there.
		personal = including(personal, ColumnExtra)
	}
	return Node{
		Name: Bronze.Table(table), Declared: table, Layer: Bronze, Columns: shown, Personal: personal,
		Stored: append(slices.Clip(shown), fieldOf(ColumnSequence, schema.Int64), fieldOf(ColumnNumbers, schema.String)),
	}
}

// bronzeAlone adds the node of a table with no columns, whose settings name those of Bronze.
func (c *compiler) bronzeAlone(table Table) error {
	if len(table.Clean)+len(table.Rules)+len(table.Steps)+len(table.Order) > 0 || table.Checks.MaxRejectedShare != "" {
		return errors.New("it has no columns, so it ends in Bronze: declare them to use clean, rules, order, steps or maxRejectedShare")
	}
	r := rowSet{columns: stampColumns(), needed: c.needed}
	var used []string
	for _, name := range slices.Concat(table.Key, slices.Concat(table.Checks.Unique...), table.ClusterBy) {
		if _, err := r.find(name); err != nil && ColumnName(name) != "" {
			used = append(used, ColumnName(name))
			r.columns = append(r.columns, rowColumn{name: ColumnName(name), typ: typing.String})
		}
	}
	if table.PartitionBy != "" && table.PartitionBy != ColumnIngestAt {
		return fmt.Errorf("partitionBy: Bronze is text, so it can only be %s; declare columns to partition Silver by one of them", ColumnIngestAt)
	}
	node := bronzeNode(table.Name, used, markedNames(table))
	err := r.finish(&node, table.Checks, table.Layout)
	c.program.Nodes = append(c.program.Nodes, node)
	return err
}
