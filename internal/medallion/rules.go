package medallion

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/medallion/expression"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/typing"
)

// columnBroken numbers, from 1, the first breach of a Silver row. Users' SQL does not see it.
const columnBroken = "_broken"

// breach is one way in which a row is rejected.
type breach struct {
	reason, rule string
	columns      []rowColumn
}

// breach notes a way to be rejected, and gives its branch of a CASE.
func (r *rowSet) breach(condition, reason, rule string, columns ...string) string {
	b := breach{reason: reason, rule: rule}
	for _, name := range columns {
		b.columns = append(b.columns, r.columns[r.index(name)])
	}
	*r.breaches = append(*r.breaches, b)
	return fmt.Sprintf("WHEN %s THEN %d", condition, len(*r.breaches))
}

// overflows rejects the rows whose result does not fit its type. They neither fail the run nor pass as empty.
func (r *rowSet) overflows(f *expression.Compiler) []string {
	if len(f.Overflows) == 0 {
		return nil
	}
	return []string{r.breach(strings.Join(f.Overflows, " OR "), Invalid, "overflow", f.Reads...)}
}

func stillBroken(branches []string) string {
	return caseOf("CASE", append([]string{"WHEN " + columnBroken + " IS NOT NULL THEN " + columnBroken}, branches...)) + " AS " + columnBroken
}

const (
	// ExtraFieldsRule rejects a row that has cells past its header.
	ExtraFieldsRule = "extra_fields"
	// blankCells matches a JSON array of blank strings.
	blankCells = `r'^\[(\s*"([\s\pZ]|\\[tnr])*"\s*,?)*\]$'`
)

func (c *compiler) checkRules(table Table, text cleanText, key []string) error {
	r := text.rowSet
	var branches []string
	// This comes first, since cells that have moved explain whatever else is wrong.
	if !table.KeepExtraFields {
		*r.breaches = append(*r.breaches, breach{Invalid, ExtraFieldsRule, []rowColumn{{name: ColumnExtra, raw: ColumnExtra, personal: len(text.personal) > 0}}})
		branches = append(branches, "WHEN "+HasExtraFields+" THEN 1")
	}
	for _, column := range table.Columns {
		column.Required = column.Required || slices.Contains(key, column.Name)
		rules, err := c.columnRules(r, column)
		if err != nil {
			return fmt.Errorf("column %s: %w", column.Name, err)
		}
		for _, rule := range rules {
			if !text.absent[column.Name] {
				branches = append(branches, r.breach(rule.broken, Invalid, rule.name, column.Name))
			}
		}
	}
	for i, rule := range table.Rules {
		f := r.formula()
		condition := f.Condition(rule.Condition)
		if f.Err != nil {
			return fmt.Errorf("rule %s: %w", cmp.Or(rule.Name, fmt.Sprint(i+1)), f.Err)
		}
		branches = append(branches, r.overflows(f)...)
		branches = append(branches, r.breach("NOT ("+condition.SQL+")", Invalid, cmp.Or(rule.Name, "condition: "+rule.Condition), f.Reads...))
	}
	broken := expression.Null(typing.Long)
	if len(branches) > 0 {
		broken = caseOf("CASE", branches)
	}
	r.push("_checked", r.selecting([]string{"*", broken + " AS " + columnBroken}))
	return nil
}

// columnRule has the condition that is true of a row that breaks it. An empty value breaks only required.
type columnRule struct{ name, broken string }

func (c *compiler) columnRules(r *rowSet, column Column) ([]columnRule, error) {
	value := sqltext.Identifier(column.Name)
	text := value
	if column.Type != typing.String {
		text = sqltext.Identifier(textPrefix + column.Name)
	}
	var rules []columnRule
	if column.Required {
		if column.Optional {
			return nil, errors.New("it is required or in the key, so it cannot be optional")
		}
		r.needed[r.columns[r.index(column.Name)].declared] = true
		rules = append(rules, columnRule{"required", text + " IS NULL"})
	}
	if column.Type != typing.String {
		rules = append(rules, columnRule{"type", value + " IS NULL AND " + text + " IS NOT NULL"})
	}
	for _, rule := range []struct {
		name   string
		broken func() (string, error)
	}{
		{"range", func() (string, error) { return outOfRange(column) }},
		{"allowed", func() (string, error) { return notAllowed(column) }},
		{"pattern", func() (string, error) { return offPattern(column, text) }},
		{"length", func() (string, error) { return offLength(column, text) }},
		{"reference", func() (string, error) { return c.unreferenced(r, column) }},
	} {
		broken, err := rule.broken()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", rule.name, err)
		}
		if broken != "" {
			rules = append(rules, columnRule{rule.name, broken})
		}
	}
	return rules, nil
}

func outOfRange(column Column) (string, error) {
	if column.Min+column.Max == "" {
		return "", nil
	}
	if !column.Type.IsNumber() && !column.Type.IsDate() {
		return "", fmt.Errorf("min and max are for numbers and dates, and this is a %s; minLength and maxLength bound text", column.Type)
	}
	f := expression.Compiler{Find: func(name string) (expression.Column, error) {
		return expression.Column{Name: name, Type: column.Type}, nil
	}}
	var sides []string
	for _, bound := range [][2]string{{"<", column.Min}, {">", column.Max}} {
		if bound[1] != "" {
			sides = append(sides, f.Compare(f.Column(column.Name), bound[0], expression.Text(bound[1])).SQL)
		}
	}
	if f.Err == nil && len(sides) == 2 && inverted(column) {
		return "", fmt.Errorf("min, %s, is above max, %s", column.Min, column.Max)
	}
	return strings.Join(sides, " OR "), f.Err
}

func inverted(column Column) bool {
	if column.Type.IsDate() {
		// The text of a TIMESTAMP does not sort as time does, since it may have any zone.
		return column.Type != typing.Timestamp && fmt.Sprintf("%.10s", column.Min) > fmt.Sprintf("%.10s", column.Max)
	}
	low, _, lowErr := big.ParseFloat(column.Min, 10, 256, big.ToNearestEven)
	high, _, highErr := big.ParseFloat(column.Max, 10, 256, big.ToNearestEven)
	return lowErr == nil && highErr == nil && low.Cmp(high) > 0
}

func notAllowed(column Column) (string, error) {
	var values []string
	for _, text := range column.Allowed {
		if strings.TrimSpace(text) == "" {
			continue
		}
		value, err := expression.Literal(column.Type, text)
		if err != nil {
			return "", err
		}
		values = append(values, value)
	}
	switch {
	case len(values) > 0:
		return sqltext.Identifier(column.Name) + " NOT IN (" + strings.Join(values, ", ") + ")", nil
	case len(column.Allowed) > 0:
		return "", errors.New("it lists only the empty value, which is allowed unless the column is required")
	}
	return "", nil
}

func offPattern(column Column, text string) (string, error) {
	if column.Pattern == "" {
		return "", nil
	}
	pattern, err := expression.Pattern(column.Pattern)
	return "NOT REGEXP_CONTAINS(" + text + ", " + pattern + ")", err
}

func offLength(column Column, text string) (string, error) {
	if column.MinLength < 0 || column.MaxLength < 0 || column.MaxLength > 0 && column.MinLength > column.MaxLength {
		return "", fmt.Errorf("no text has from %d to %d characters", column.MinLength, column.MaxLength)
	}
	var sides []string
	if column.MinLength > 0 {
		sides = append(sides, fmt.Sprintf("LENGTH(%s) < %d", text, column.MinLength))
	}
	if column.MaxLength > 0 {
		sides = append(sides, fmt.Sprintf("LENGTH(%s) > %d", text, column.MaxLength))
	}
	return strings.Join(sides, " OR "), nil
}

func (c *compiler) unreferenced(r *rowSet, column Column) (string, error) {
	if column.References == "" {
		return "", nil
	}
	table, name, found := strings.Cut(column.References, ".")
	if !found {
		return "", fmt.Errorf("write %q as TABLE.COLUMN", column.References)
	}
	other, err := c.open(table, Silver)
	if err != nil {
		return "", err
	}
	target, err := other.use(name)
	if err != nil {
		return "", fmt.Errorf("in %s: %w", other.name, err)
	}
	if err := checkMatch(rowColumn{name: column.Name, typ: column.Type}, target, other.name); err != nil {
		return "", err
	}
	r.reads = including(r.reads, other.name)
	return fmt.Sprintf("%[1]s IS NOT NULL AND %[1]s NOT IN (SELECT %[2]s FROM %[3]s WHERE %[2]s IS NOT NULL)",
		sqltext.Identifier(column.Name), sqltext.Identifier(target.name), other.from), nil
}

// HasExtraFields is true of a row of Bronze that breaks ExtraFieldsRule.
const HasExtraFields = "NOT REGEXP_CONTAINS(" + ColumnExtra + ", " + blankCells + ")"
