package expression

import (
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/typing"
)

var lenientOperators = map[string]string{"+": "SAFE_ADD", "-": "SAFE_SUBTRACT", "*": "SAFE_MULTIPLY", "/": "SAFE_DIVIDE"}

func (c *Compiler) arithmetic(a Value, operator string, b Value) Value {
	switch {
	case operator == "-" && a.Type.IsDate() && (b.Type.IsDate() || b.text != nil), operator == "-" && a.text != nil && b.Type.IsDate():
		return c.daysBetween(a, b)
	case operator == "+" && a.Type == typing.Long && b.Type.IsDate():
		return c.moveDate(b, operator, a)
	case (operator == "+" || operator == "-") && a.Type.IsDate() && b.Type == typing.Long:
		return c.moveDate(a, operator, b)
	case !a.Type.IsNumber() || !b.Type.IsNumber():
		return c.fail("%s needs two numbers, and has %s and %s", operator, describe(a), describe(b))
	}
	t, _ := Common(a.Type, b.Type)
	if operator == "/" && t == typing.Long {
		// GoogleSQL would divide them as floats.
		t, a = typing.Decimal, c.convert(a, typing.Decimal)
	}
	lenient := lenientOperators[operator] + "(" + a.SQL + ", " + b.SQL + ")"
	switch operator {
	case "*":
		v := c.compute(t, product, a.within(product)+" * "+b.within(atom), lenient, a, b)
		v.Amount = a.times(b.Amount)
		return v
	case "/":
		v := c.compute(t, product, a.within(product)+" / NULLIF("+b.SQL+", 0)", lenient, a, b)
		v.given = append(v.given, b.within(sum)+" IS DISTINCT FROM 0")
		v.Amount = a.times(b.Amount)
		v.Ratio = v.Ratio || b.Varies
		return v
	default:
		return c.compute(t, sum, a.within(sum)+" "+operator+" "+b.within(product), lenient, a, b)
	}
}

func (c *Compiler) negative(v Value) Value {
	if !v.Type.IsNumber() {
		return c.fail("- needs a number, and has %s", describe(v))
	}
	return c.compute(v.Type, product, "-"+v.within(atom), "SAFE_NEGATE("+v.SQL+")", v)
}

func (c *Compiler) moveDate(date Value, operator string, count Value) Value {
	call := string(date.Type) + map[string]string{"+": "_ADD(", "-": "_SUB("}[operator] + date.SQL + ", INTERVAL " + count.within(atom) + " DAY)"
	return c.compute(date.Type, atom, call, "SAFE."+call, date, count)
}

func (c *Compiler) daysBetween(a, b Value) Value {
	ends := c.comparable([]Value{a, b})
	return c.combine(typing.Long, atom, "DATE_DIFF("+c.day(ends[0]).SQL+", "+c.day(ends[1]).SQL+", DAY)", ends...)
}

// Compare takes =, <>, <, <=, > or >=. To equal blank text or null is to be empty.
func (c *Compiler) Compare(a Value, operator string, b Value) Value {
	if a.blank() && (operator == "=" || operator == "<>") {
		a, b = b, a
	}
	if b.blank() && (operator == "=" || operator == "<>") {
		return c.empty(a, operator == "<>")
	}
	sides := c.comparable([]Value{a, b})
	return c.combine(typing.Boolean, comparison, sides[0].within(sum)+" "+operator+" "+sides[1].within(sum), sides...)
}

func not(negated bool) string {
	if negated {
		return " NOT"
	}
	return ""
}

func (c *Compiler) empty(v Value, negated bool) Value {
	v = c.unify([]Value{v})[0]
	return c.combine(typing.Boolean, comparison, v.within(sum)+" IS"+not(negated)+" NULL", v)
}

func (c *Compiler) among(v Value, negated bool, list []Value) Value {
	all := c.comparable(append([]Value{v}, list...))
	return c.combine(typing.Boolean, comparison, all[0].within(sum)+not(negated)+" IN ("+commas(all[1:])+")", all...)
}

func (c *Compiler) between(v Value, negated bool, low, high Value) Value {
	all := c.comparable([]Value{v, low, high})
	return c.combine(typing.Boolean, comparison, all[0].within(sum)+not(negated)+" BETWEEN "+all[1].within(sum)+" AND "+all[2].within(sum), all...)
}

func (c *Compiler) logical(operator string, b binding, operands []Value) Value {
	terms := make([]string, len(operands))
	for i, operand := range operands {
		if operand.Type != typing.Boolean {
			return c.fail("%s needs a condition, and has %s", strings.ToLower(operator), describe(operand))
		}
		terms[i] = operand.within(negation)
	}
	if b == negation {
		return c.combine(typing.Boolean, b, "NOT "+operands[0].within(atom), operands...)
	}
	return c.combine(typing.Boolean, b, strings.Join(terms, " "+operator+" "), operands...)
}

// Choose gives the result of the first condition that is true. The last result has no condition.
func (c *Compiler) Choose(conditions, results []Value) Value {
	results = c.unify(results)
	var sql strings.Builder
	for i, condition := range conditions {
		sql.WriteString(" WHEN " + condition.SQL + " THEN " + results[i].SQL)
	}
	v := c.combine(results[0].Type, atom, "CASE"+sql.String()+" ELSE "+results[len(conditions)].SQL+" END", slices.Concat(conditions, results)...)
	v.Amount = Amount{}
	for _, result := range results {
		v.Amount = v.plus(result.Amount)
	}
	return v
}

func commas(values []Value) string {
	list := make([]string, len(values))
	for i, v := range values {
		list[i] = v.SQL
	}
	return strings.Join(list, ", ")
}
