package translate

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/scalar"
)

func init() {
	single := func(measure string, degree int) []form {
		return []form{{"FLOAT64", floatStatistic(measure, degree)}, {"NUMERIC", numericStatistic(measure)}}
	}
	paired := func(measure string, degree int) []form {
		return []form{{"FLOAT64 FLOAT64", floatStatistic(measure, degree)}, {"NUMERIC NUMERIC", numericStatistic(measure)}}
	}
	register("Statistical aggregate", family{
		"var_pop":            single("var_pop", 2),
		"var_samp variance":  single("var_samp", 2),
		"stddev_pop":         single("stddev_pop", 1),
		"stddev_samp stddev": single("stddev_samp", 1),
		"covar_pop":          paired("covar_pop", 1),
		"covar_samp":         paired("covar_samp", 1),
		"corr":               paired("corr", 0),
	})
}

// enough tests whether a measure has as many rows as it needs.
func (c *call) enough(measure string) string {
	count := c.foldWhere("count", "$1", c.complete())
	if strings.HasSuffix(measure, "_pop") {
		return count + " > 0"
	}
	return count + " > 1"
}

// floatStatistic emits a measure that grows with each argument to the power of degree.
// GoogleSQL has a wider exponent for the squares on the way, so extreme inputs are scaled.
func floatStatistic(measure string, degree int) emitter {
	return func(c *call) value {
		var finite, flat, magnitudes []string
		for _, operand := range args(0, len(c.args)) {
			low, high := c.foldWhere("min", operand, c.complete()), c.foldWhere("max", operand, c.complete())
			finite = append(finite, "isfinite("+low+") AND isfinite("+high+")")
			flat = append(flat, low+" = "+high)
			magnitudes = append(magnitudes, "greatest(-"+low+", "+high+")")
		}
		const nan = "CAST('nan' AS DOUBLE)"
		ofFlat := "CAST(0 AS DOUBLE)"
		if measure == "corr" {
			ofFlat = nan
		}

		var scaled func(operands []string, exponent int) string
		scaled = func(operands []string, exponent int) string {
			i := len(operands)
			if i == len(c.args) {
				// The whole factor may be beyond a double.
				half := powerOfTwo(exponent * degree / 2)
				return c.fold(measure, commas(operands)) + " * " + half + " * " + half
			}
			by := func(shift int) string {
				return scaled(append(operands[:i:i], arg(i)+" * "+powerOfTwo(-shift)), exponent+shift)
			}
			return "CASE WHEN " + magnitudes[i] + " > 1e60 THEN " + by(600) + " WHEN " + magnitudes[i] + " < 1e-60 THEN " + by(-600) + " ELSE " + by(0) + " END"
		}
		return c.aggregated(c.result, "CASE WHEN NOT "+c.enough(measure)+" THEN NULL WHEN NOT ("+strings.Join(finite, " AND ")+") THEN "+nan+
			" WHEN "+strings.Join(flat, " OR ")+" THEN "+ofFlat+" ELSE "+scaled(nil, 0)+" END")
	}
}

func powerOfTwo(exponent int) string {
	return strconv.FormatFloat(math.Ldexp(1, exponent), 'e', -1, 64)
}

// numericStatistic sums the arguments and their products exactly, and leaves the last
// step to Go. A value is three digits in base 10^13, so that no sum leaves a HUGEINT.
func numericStatistic(measure string) emitter {
	return func(c *call) value {
		digits := make([][]string, len(c.args))
		total := func(term string) string { return c.foldWhere("sum", term, c.complete()) }
		if c.group.distinct {
			// Distinct values do not have distinct digits.
			digits[0] = digitsOf("units")
			total = func(term string) string {
				return "list_sum(list_transform(" + c.fold("list", billionthsOf("$1")) + ", lambda units: " + term + "))"
			}
		} else {
			for i, v := range c.args {
				units := c.stage(c.group.below, 1, billionthsOf(v.sql))
				digits[i] = each(digitsOf(units), func(digit string) string { return c.stage(c.group.below, 2, digit) })
			}
		}
		sum := func(terms []string) string { return "concat_ws(' ', " + commas(each(terms, total)) + ")" }

		x, y := digits[0], digits[len(digits)-1]
		sums := []string{sum(x), sum(y), sum(productDigits(x, y))}
		if measure == "corr" {
			sums = append(sums, sum(productDigits(x, x)), sum(productDigits(y, y)))
		}
		return c.aggregated(c.result, fmt.Sprintf("CASE WHEN %s THEN @go_numeric_statistic('%s', %s, concat_ws(',', %s)) END",
			c.enough(measure), measure, c.foldWhere("count", "$1", c.complete()), commas(sums)))
	}
}

// digitsOf lists the least significant digit first.
func digitsOf(units string) []string {
	base := strconv.Itoa(scalar.SumBase)
	return []string{"(" + units + " % " + base + ")", "(" + units + " // " + base + " % " + base + ")", "(" + units + " // " + base + " // " + base + ")"}
}

// productDigits multiplies without carrying.
func productDigits(x, y []string) []string {
	terms := make([][]string, len(x)+len(y)-1)
	for i := range x {
		for j := range y {
			terms[i+j] = append(terms[i+j], x[i]+" * "+y[j])
		}
	}
	return each(terms, func(products []string) string { return strings.Join(products, " + ") })
}
