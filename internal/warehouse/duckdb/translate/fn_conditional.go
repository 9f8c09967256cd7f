package translate

import "strings"

func init() {
	register("Logical and conditional", family{
		"$and":             {{"BOOL...", shortCircuit(" AND ", "false")}},
		"$or":              {{"BOOL...", shortCircuit(" OR ", "true")}},
		"$not":             {{"BOOL", negate}},
		"if":               {{"BOOL ANY ANY", sql("CASE WHEN $1 THEN $2 ELSE $3 END")}},
		"coalesce ifnull":  {{"ANY...", variadic("coalesce")}},
		"nullif":           {{"ANY ANY", nullIf}},
		"$case_no_value":   {{"ANY...", func(c *call) value { return c.choose(c.args) }}},
		"$case_with_value": {{"ANY...", caseWithValue}},
		"error":            {{"STRING", typed("@fail(coalesce($1, 'ERROR function called with NULL'))")}},
	})
}

// joined emits the arguments with an operator between them.
func joined(operator string) emitter {
	return func(c *call) value { return c.sql(strings.Join(args(0, len(c.args)), operator)) }
}

// connect puts AND or OR between some tests.
func (t *translator) connect(operator string, tests []value) value {
	return t.apply(boolType, strings.Join(args(0, len(tests)), operator), tests...)
}

// shortCircuit emits AND or OR. An operand that fails on some rows is left out where those
// before it decide, since scripts guard it that way: x <> 0 AND 1 / x > 1.
func shortCircuit(operator, decisive string) emitter {
	return func(c *call) value {
		before := []value{c.args[0]}
		for _, operand := range c.args[1:] {
			if operand.failsByRow && !operand.subquery {
				guard := joined(operator)(c.with(boolType, before...))
				operand = c.apply(boolType, "CASE WHEN $1 = "+decisive+" THEN "+decisive+" ELSE $1"+operator+"$2 END", guard, operand)
				before = nil
			}
			before = append(before, operand)
		}
		return joined(operator)(c.with(boolType, before...))
	}
}

// variadic emits a DuckDB function on all the arguments.
func variadic(function string) emitter {
	return func(c *call) value { return c.sql(function + "(" + commas(args(0, len(c.args))) + ")") }
}

func nullIf(c *call) value {
	return c.share(c.args[:1], func(x []value) value {
		return c.apply(c.result, "CASE WHEN $1 THEN NULL ELSE $2 END", c.equal(x[0], c.args[1]), x[0])
	})
}

// choose takes conditions and results in turn, and then the ELSE.
func (c *call) choose(parts []value) value {
	var source strings.Builder
	last := len(parts) - 1
	for i := 0; i < last; i += 2 {
		source.WriteString(" WHEN " + arg(i) + " THEN " + arg(i+1))
	}
	return c.apply(c.result, "CASE"+source.String()+" ELSE "+arg(last)+" END", parts...)
}

func caseWithValue(c *call) value {
	return c.share(c.args[:1], func(x []value) value {
		parts := c.args[1:]
		for i := 0; i < len(parts)-1; i += 2 {
			parts[i] = c.equal(x[0], parts[i])
		}
		return c.choose(parts)
	})
}
