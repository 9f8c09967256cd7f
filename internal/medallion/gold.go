package medallion

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/typing"
)

func (c *compiler) gold(mart Mart) (*rowSet, error) {
	r, err := c.open(mart.From, Silver, Gold)
	if err != nil {
		return nil, fmt.Errorf("from: %w", err)
	}
	node := Node{Name: Gold.Table(mart.Name), Declared: mart.Name, Layer: Gold}
	left := len(mart.Steps)
	err = r.each("step", mart.Steps, func(step Step) error {
		left--
		switch {
		case step.GroupBy != nil:
			return r.groupBy(*step.GroupBy)
		case step.Join != nil:
			return c.join(r, *step.Join, mart.Name)
		case step.SQL == nil:
			return r.apply(step)
		}
		if err := c.rawSQL(r, *step.SQL); err != nil {
			return err
		}
		if left == 0 && len(r.grain()) > 0 {
			node.Unique = [][]string{r.grain()}
		} else {
			r.verifyGrain(fmt.Sprintf("mart %s: step %d (sql)", mart.Name, len(mart.Steps)-left))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.columns = r.visible()
	for _, column := range r.columns {
		c.needed[column.declared] = true
	}
	if mart.Checks.MaxRejectedShare != "" {
		return nil, errors.New("checks: a mart rejects no rows, so maxRejectedShare belongs to a table")
	}
	if err := r.finish(&node, mart.Checks, mart.Layout); err != nil {
		return nil, err
	}
	node.Reads, node.SQL = r.reads, r.query(identifiers(columnNames(r.columns)))
	node.Stored, node.Columns, node.Grain, node.Personal = fieldsOf(r.columns), fieldsOf(r.columns), r.grain(), personalNames(r.columns)
	node.Single = r.uniqueOn(nil)
	c.program.Nodes = append(c.program.Nodes, node)
	return r, nil
}

func (r *rowSet) groupBy(step GroupBy) error {
	by, err := r.useAll(step.By)
	if err != nil {
		return fmt.Errorf("by: %w", err)
	}
	if len(by)+len(step.Measures) == 0 {
		return errors.New("it needs by or measures")
	}
	key := columnNames(by)
	items, columns := identifiers(key), slices.Clone(by)
	for _, measure := range step.Measures {
		if err := checkName(measure.Name); err != nil {
			return fmt.Errorf("a measure: %w", err)
		}
		if slices.Contains(columnNames(columns), measure.Name) {
			return fmt.Errorf("%s is named twice", measure.Name)
		}
		a, err := r.aggregate(measure.Function, measure.Column)
		if err != nil {
			return fmt.Errorf("measure %s: %w", measure.Name, err)
		}
		a.name = measure.Name
		items, columns = append(items, aliased(a.sql, a.name)), append(columns, a.rowColumn)
	}
	for i, column := range columns {
		columns[i].hidden, columns[i].repeated = false, stillRepeated(column.repeated, by)
	}
	var clauses []string
	if len(key) > 0 {
		clauses = []string{"GROUP BY " + sqltext.Identifiers(key)}
	}
	r.push(r.stage, r.selecting(items, clauses...))
	// A key that is a part of the grouping still holds.
	r.keys = append([][]string{key}, slices.DeleteFunc(r.keys, func(old []string) bool { return !containsAll(key, old) })...)
	r.columns, r.copied, r.grouped = columns, nil, true
	return nil
}

var aggregateFormats = map[string]string{
	string(Sum): "SUM(%s)", string(Count): "COUNT(%s)", string(CountDistinct): "COUNT(DISTINCT %s)",
	string(Average): "AVG(%s)", string(Minimum): "MIN(%s)", string(Maximum): "MAX(%s)",
}

// aggregate describes a measure, unless a join has made it wrong.
func (r *rowSet) aggregate(function Function, name string) (assignment, error) {
	format, err := pick("the function", string(function), aggregateFormats)
	if err != nil {
		return assignment{}, err
	}
	a := assignment{rowColumn: rowColumn{typ: typing.Long, measure: function, summary: function != Sum && function != Count}}
	if name == "" {
		if function != Count {
			return a, fmt.Errorf("%s needs a column", function)
		}
		if len(r.copied) > 0 {
			return a, fmt.Errorf("count() could mean the rows of either side, because %s: count a column of the other side, or countDistinct a key of this one", r.copied[0].cause)
		}
		a.sql = "COUNT(*)"
		return a, nil
	}
	column, err := r.use(name)
	if err != nil {
		return a, err
	}
	call, operand := fmt.Sprintf("%s(%s)", function, column.name), sqltext.Identifier(column.name)
	adds := function == Sum || function == Average
	switch {
	case adds && !column.typ.IsNumber():
		return a, fmt.Errorf("%s needs a number, and %s is a %s", call, column.name, column.typ)
	case (adds || function == Count) && len(column.repeated) > 0:
		return a, column.repeated[0].refusal(call)
	}
	a.repeated = column.repeated
	if function != Count && function != CountDistinct {
		a.typ, a.personal, a.period, a.summary = column.typ, column.personal, column.period, a.summary || column.summary
	}
	if function == Average && column.typ == typing.Long {
		// GoogleSQL would average them as floats.
		a.typ, operand = typing.Decimal, "CAST("+operand+" AS NUMERIC)"
	}
	a.sql = fmt.Sprintf(format, operand)
	return a, nil
}
