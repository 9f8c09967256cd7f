package translate

import "strings"

// A NUMERIC takes 128 bits, and DuckDB is very slow to drop places of those. Below a billion
// it fits in 64 bits, so templates try that first: narrow is NULL for a value that does not fit.
func narrow(operand string) string { return "TRY_CAST(" + operand + " AS DECIMAL(18,9))" }

// A zero divisor fails in Go, since DuckDB takes its own error() for volatile, and runs a subquery that has one row by row.
const divideNumerics = "@go_numeric_divide($1, $2)"

func multiplyNumerics(c *call) value {
	for i, factor := range c.args {
		if whole, isWhole := wholeNumber(factor); isWhole {
			return c.on(numericType, "@try($1 * CAST($2 AS DECIMAL(38,0)))", c.args[1-i], whole)
		}
	}
	return c.sql("@go_numeric_multiply($1, $2)")
}

// The idle inner cast lets wholeNumber tell this from every other template.
const int64ToNumeric = "CAST($1::BIGINT AS DECIMAL(38,9))"

// wholeNumber sees through a NUMERIC that is a whole literal or was just an INT64. A product with one needs no rounding.
func wholeNumber(v value) (whole value, ok bool) {
	if text, isLiteral := constant[string](v); isLiteral {
		return v, !strings.Contains(text, ".")
	}
	before, after, _ := strings.Cut("("+int64ToNumeric+")", "$1")
	operand, hasBefore := strings.CutPrefix(v.sql, before)
	operand, hasAfter := strings.CutSuffix(operand, after)
	return value{sql: "(" + operand + ")", typ: int64Type, traits: v.traits}, hasBefore && hasAfter
}

// droppingPlaces writes a call of round, floor or the like, given what follows its first argument.
func droppingPlaces(function, rest string) string {
	// The bound leaves room to round up.
	return "CASE WHEN abs($1) < 100000000 THEN CAST(" + function + "(" + narrow("$1") + rest + ") AS DECIMAL(38,9)) " +
		"ELSE @try(CAST(" + function + "($1" + rest + ") AS DECIMAL(38,9))) END"
}
