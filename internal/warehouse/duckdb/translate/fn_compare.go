package translate

import (
	"math"
	"strings"

	"github.com/eclusa-data/eclusa/internal/schema"
)

const (
	// ordered are the kinds that have an order, and plain those among them that DuckDB compares as GoogleSQL does.
	plain   = "INT64|NUMERIC|BOOL|STRING|BYTES|DATE|TIME|DATETIME|TIMESTAMP|INTERVAL"
	ordered = plain + "|FLOAT64"
)

func init() {
	register("Comparison", family{
		"$equal":                {{"ANY ANY", func(c *call) value { return c.equal(c.args[0], c.args[1]) }}},
		"$not_equal":            {{plain + " " + plain, sql("$1 <> $2")}, {"ANY ANY", as("$equal").then("NOT $1")}},
		"$less":                 {{ordered + " " + ordered, less("<", 0, 1)}},
		"$less_or_equal":        {{ordered + " " + ordered, less("<=", 0, 1)}},
		"$greater":              {{ordered + " " + ordered, less("<", 1, 0)}},
		"$greater_or_equal":     {{ordered + " " + ordered, less("<=", 1, 0)}},
		"$between":              {{plain + "...", sql("$1 >= $2 AND $1 <= $3")}, {ordered + "...", between}},
		"$is_distinct_from":     {{"ANY ANY", sql("$1 IS DISTINCT FROM $2")}},
		"$is_not_distinct_from": {{"ANY ANY", sql("$1 IS NOT DISTINCT FROM $2")}},
		"$is_null":              {{"ANY", sql("$1 IS NULL")}},
		"$is_true":              {{"BOOL", sql("$1 IS NOT DISTINCT FROM true")}},
		"$is_false":             {{"BOOL", sql("$1 IS NOT DISTINCT FROM false")}},
		"$in":                   {{plain + "...", inList}, {"ANY...", anyEqual}},
		"$in_array":             {{plain + " ARRAY", sql(inArray)}, {"ANY ARRAY", inArrayByEquality}},
		"greatest":              {{ordered + "...", extreme("greatest", "")}},
		"least":                 {{plain + "...", extreme("least", "")}, {"FLOAT64...", extreme("greatest", "-")}},
	})
}

// as emits the call as another function.
func as(name string) emitter { return func(c *call) value { return c.dispatch(name) } }

func (t *translator) equal(a, b value) value {
	switch {
	case a.typ.Kind == schema.Struct && len(a.typ.Fields) == 0:
		return t.apply(boolType, "$1 = $2", a, b)
	case a.typ.Kind == schema.Struct:
		return t.share([]value{a, b}, func(pair []value) value {
			fields := make([]value, len(a.typ.Fields))
			for i := range fields {
				fields[i] = t.equal(pair[0].field(i), pair[1].field(i))
			}
			return t.connect(" AND ", fields)
		})
	case a.typ.Kind == schema.Array || a.typ.Kind == schema.JSON:
		t.refuse("Equality of %s", a.typ.Kind)
	case mayBeNaN(a) && mayBeNaN(b):
		return t.apply(boolType, "$1 = $2 AND NOT (isnan($1) AND isnan($2))", a, b)
	}
	return t.apply(boolType, "$1 = $2", a, b)
}

// In DuckDB NaN equals itself and exceeds every number. In GoogleSQL it compares false with all.
func mayBeNaN(v value) bool {
	number, isLiteral := constant[float64](v)
	return v.typ.Kind == schema.Float64 && (!isLiteral || math.IsNaN(number))
}

func less(operator string, low, high int) emitter {
	return func(c *call) value { return c.less(operator, c.args[low], c.args[high]) }
}

func (t *translator) less(operator string, low, high value) value {
	if mayBeNaN(high) {
		return t.apply(boolType, "$1 "+operator+" $2 AND NOT (isnan($2) AND $1 IS NOT NULL)", low, high)
	}
	return t.apply(boolType, "$1 "+operator+" $2", low, high)
}

func between(c *call) value {
	return c.share(c.args[:1], func(x []value) value {
		return c.apply(boolType, "$1 AND $2", c.less("<=", c.args[1], x[0]), c.less("<=", x[0], c.args[2]))
	})
}

func inList(c *call) value {
	// DuckDB turns a list of this length into a join.
	const joinedItems = 5
	if len(c.args) > joinedItems && !c.rehearsing {
		c.deepen()
	}
	return c.sql("$$1 IN (" + commas(args(1, len(c.args))) + ")")
}

func anyEqual(c *call) value {
	return c.share(c.args[:1], func(needle []value) value {
		tests := each(c.args[1:], func(item value) value { return c.equal(needle[0], item) })
		return c.connect(" OR ", tests)
	})
}

const inArray = "CASE WHEN coalesce(len($2), 0) = 0 THEN false WHEN list_contains($2, $1) THEN true " +
	"WHEN $1 IS NOT NULL AND list_count($2) = len($2) THEN false END"

func inArrayByEquality(c *call) value {
	return c.share(c.args, func(shared []value) value {
		needle := shared[0]
		tests := c.mapArray(shared[1], func(element value) value { return c.equal(needle, element) })
		return c.apply(boolType, inArray, c.constant(boolType, true), tests)
	})
}

// extreme emits GREATEST or LEAST, which are NULL if any argument is, and else NaN if any is.
func extreme(function, sign string) emitter {
	return func(c *call) value {
		return c.sql("CASE WHEN " + c.complete() + " THEN " + sign + function + "(" + sign + strings.Join(args(0, len(c.args)), ", "+sign) + ") END")
	}
}
