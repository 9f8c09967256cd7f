package translate

import (
	"fmt"

	"github.com/eclusa-data/eclusa/internal/schema"
)

func init() {
	register("Array", family{
		"$make_array":            {{"ANY...", func(c *call) value { return c.typed("[" + commas(args(0, len(c.args))) + "]") }}},
		"$array_at_offset":       {{"ARRAY INT64", sql(atOffset)}},
		"$array_at_ordinal":      {{"ARRAY INT64", sql(atOrdinal)}},
		"$safe_array_at_offset":  {{"ARRAY INT64", safely("$array_at_offset")}},
		"$safe_array_at_ordinal": {{"ARRAY INT64", safely("$array_at_ordinal")}},
		"array_length":           {{"ARRAY", sql("len($1)")}},
		"array_concat":           {{"ARRAY...", arrayConcat}},
		"array_reverse":          {{"ARRAY", sql("list_slice($1, -1, 1, -1)")}},
		"array_first":            {{"ARRAY", sql("CASE WHEN len($1) = 0 THEN @fail('ARRAY_FIRST cannot get the first element of an empty array') ELSE list_extract($1, 1) END")}},
		"array_last":             {{"ARRAY", sql("CASE WHEN len($1) = 0 THEN @fail('ARRAY_LAST cannot get the last element of an empty array') ELSE list_extract($1, -1) END")}},
		"array_to_string": {
			{"ARRAY STRING", sql(joinStrings)},
			{"ARRAY STRING STRING", func(c *call) value {
				filled := c.sql("CASE WHEN $3 IS NOT NULL THEN list_transform($1, lambda item: coalesce(item, $3)) END")
				return c.on(c.result, joinStrings, filled, c.args[1])
			}},
			{"ARRAY BYTES BYTES?", joinBytes},
		},
		"array_slice": {{"ARRAY INT64 INT64", sql(slice)}},
		"generate_array": {
			{"INT64 INT64 INT64?", sql(integerSeries).defaulting(3, int64Type, int64(1))},
			{"NUMERIC NUMERIC NUMERIC?", typed("@go_numeric_series($1, $2, $3)").defaulting(3, numericType, "1")},
			{"FLOAT64 FLOAT64 FLOAT64?", typed("@go_float_series($1, $2, $3)").defaulting(3, schema.Of(schema.Float64), 1.0)},
		},
		"generate_date_array":      {{"DATE DATE INT64? ENUM?", dateSeries}},
		"generate_timestamp_array": {{"TIMESTAMP TIMESTAMP INT64 ENUM", timestampSeries}},
	})
}

const (
	outOfBounds = "@fail('Array index ' || $2 || ' is out of bounds for an array of ' || len($1) || ' elements')"
	atOffset    = "CASE WHEN $2 >= 0 AND $2 < len($1) THEN list_extract($1, $2 + 1) ELSE " + outOfBounds + " END"
	atOrdinal   = "CASE WHEN $2 >= 1 AND $2 <= len($1) THEN list_extract($1, $2) ELSE " + outOfBounds + " END"

	joinStrings = "CASE WHEN list_count($1) = 0 AND $2 IS NOT NULL THEN '' WHEN list_count($1) > 0 AND $2 IS NOT NULL THEN " +
		"substr(list_aggregate(list_transform($1, lambda item: $2 || item), 'string_agg', ''), length($2) + 1) END"

	slice = "CASE WHEN $2 IS NOT NULL AND $3 IS NOT NULL THEN list_slice($1, " +
		"CASE WHEN $2 < 0 THEN greatest(len($1) + $2, 0) ELSE least($2, len($1)) END + 1, " +
		"CASE WHEN $3 < 0 THEN greatest(len($1) + $3, -1) ELSE least($3, len($1) - 1) END + 1) END"

	integerSeries = "generate_series($1, $2, CASE WHEN $1 IS NULL OR $2 IS NULL THEN NULL WHEN $3 = 0 THEN @fail('Sequence step cannot be 0') " +
		"WHEN (CAST($2 AS HUGEINT) - $1) // $3 >= 10000000 THEN @fail('Cannot generate arrays with more than 10000000 elements') " +
		"ELSE $3 END)"
)

func arrayConcat(c *call) value {
	return c.sql("CASE WHEN " + c.complete() + " THEN list_concat(" + commas(args(0, len(c.args))) + ") END")
}

func joinBytes(c *call) value {
	toHex := func(bytes value) value { return c.apply(stringType, "hex($1)", bytes) }
	texts := append([]value{c.mapArray(c.args[0], toHex)}, each(c.args[1:], toHex)...)
	return c.on(c.result, "unhex($1)", c.with(stringType, texts...).dispatch(c.name))
}

// stride converts a step to a smaller unit. One that would overflow is cut to one that still leaves the calendar.
func (c *call) stride(step value, unit int64) value {
	return c.on(int64Type, fmt.Sprintf("CASE WHEN $1 > %[1]d THEN %[1]d WHEN $1 < -%[1]d THEN -%[1]d ELSE $1 END * %[2]d", maxCount/unit, unit), step)
}

func dateSeries(c *call) value {
	step, part := c.constant(int64Type, int64(1)), "DAY"
	if len(c.args) > 2 {
		step, part = c.args[2], c.keyword(3)
	}
	if months, byMonths := monthsIn[part]; byMonths {
		return c.on(c.result, "CAST(@go_month_series(CAST($1 AS TIMESTAMP), CAST($2 AS TIMESTAMP), $3) AS DATE[])", c.args[0], c.args[1], c.stride(step, int64(months)))
	}
	days := microsIn[part] / microsPerDay
	if days == 0 {
		c.refuse("GENERATE_DATE_ARRAY by %s", part)
	}
	day := func(date value) value { return c.on(int64Type, "$1 - DATE '1970-01-01'", date) }
	series := c.on(c.result, integerSeries, day(c.args[0]), day(c.args[1]), c.stride(step, days))
	return c.on(c.result, "list_transform($1, lambda day: DATE '1970-01-01' + CAST(day AS INTEGER))", series)
}

func timestampSeries(c *call) value {
	unit := microsIn[c.keyword(3)]
	if unit == 0 || unit > microsPerDay {
		c.refuse("GENERATE_TIMESTAMP_ARRAY by %s", c.keyword(3))
	}
	micros := func(instant value) value { return c.on(int64Type, "epoch_us($1)", instant) }
	series := c.on(c.result, integerSeries, micros(c.args[0]), micros(c.args[1]), c.stride(c.args[2], unit))
	return c.on(c.result, "list_transform($1, lambda micros: make_timestamp(micros))", series)
}
