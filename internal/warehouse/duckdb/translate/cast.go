package translate

import (
	"slices"

	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
)

type conversion struct{ from, to schema.Kind }

// casts holds a template for each pair of scalar kinds. Those from STRING are in cast_text.go.
var casts = map[conversion]string{
	{schema.Int64, schema.Float64}: "CAST($1 AS DOUBLE)",
	{schema.Int64, schema.Numeric}: int64ToNumeric,
	{schema.Int64, schema.Bool}:    "$1 <> 0",
	{schema.Int64, schema.String}:  "CAST($1 AS VARCHAR)",

	// DuckDB's own cast rounds half to even.
	{schema.Float64, schema.Int64}:   "coalesce(TRY_CAST(round($1) AS BIGINT), @fail('int64 out of range: ' || $1))",
	{schema.Float64, schema.Numeric}: floatToNumeric,
	{schema.Float64, schema.String}:  floatToString,

	{schema.Numeric, schema.Int64}:   "coalesce(CAST(" + narrow("$1") + " AS BIGINT), TRY_CAST($1 AS BIGINT), @fail('int64 out of range: ' || $1))",
	{schema.Numeric, schema.Float64}: numericToFloat,
	{schema.Numeric, schema.String}:  numericToString,

	{schema.Bool, schema.Int64}:  "CAST($1 AS BIGINT)",
	{schema.Bool, schema.String}: "CAST($1 AS VARCHAR)",

	{schema.String, schema.Int64}:     textToInt64,
	{schema.String, schema.Float64}:   textToFloat,
	{schema.String, schema.Numeric}:   textToNumeric,
	{schema.String, schema.Bool}:      textToBool,
	{schema.String, schema.Bytes}:     "encode($1)",
	{schema.String, schema.Date}:      textToDate,
	{schema.String, schema.Time}:      textToTime,
	{schema.String, schema.Datetime}:  textToDatetime,
	{schema.String, schema.Timestamp}: textToTimestamp,
	{schema.Bytes, schema.String}:     "@try(decode($1))",

	{schema.Date, schema.String}:    "CAST($1 AS VARCHAR)",
	{schema.Date, schema.Datetime}:  "CAST($1 AS TIMESTAMP)",
	{schema.Date, schema.Timestamp}: "CAST($1 AS TIMESTAMP)",

	{schema.Time, schema.String}: "strftime(DATE '1970-01-01' + $1, '%H:%M:%S') || " + fraction,

	{schema.Datetime, schema.String}:    "strftime($1, '%Y-%m-%d %H:%M:%S') || " + fraction,
	{schema.Datetime, schema.Date}:      "CAST($1 AS DATE)",
	{schema.Datetime, schema.Time}:      "CAST($1 AS TIME)",
	{schema.Datetime, schema.Timestamp}: "$1",

	{schema.Timestamp, schema.String}:   "strftime($1, '%Y-%m-%d %H:%M:%S') || " + fraction + " || '+00'",
	{schema.Timestamp, schema.Date}:     "CAST($1 AS DATE)",
	{schema.Timestamp, schema.Time}:     "CAST($1 AS TIME)",
	{schema.Timestamp, schema.Datetime}: "$1",

	{resolved.Interval, schema.String}: intervalToString,
}

const (
	// A fraction of a second has no digits, three or six.
	fraction = "CASE WHEN microsecond($1) % 1000000 = 0 THEN '' WHEN microsecond($1) % 1000 = 0 " +
		"THEN printf('.%03d', millisecond($1) % 1000) ELSE printf('.%06d', microsecond($1) % 1000000) END"

	// Fifteen digits if they give the number back, and else seventeen.
	floatToString = "CASE WHEN isnan($1) THEN 'nan' WHEN $1 = 0 THEN '0' " +
		"WHEN TRY_CAST(printf('%.15g', $1) AS DOUBLE) = $1 THEN printf('%.15g', $1) ELSE printf('%.17g', $1) END"

	numericToString = "rtrim(rtrim(CAST($1 AS VARCHAR), '0'), '.')"

	// DuckDB's own cast multiplies as a float, and so misses the exact value. Printing is exact,
	// but rounds a tie to even. The only ties are odd multiples of 1/1024, which ten places hold.
	floatToNumeric = "coalesce(TRY_CAST(CASE WHEN $1 * 1024 = trunc($1 * 1024) THEN printf('%.10f', $1) ELSE printf('%.9f', $1) END AS DECIMAL(38,9)), " +
		"@fail('numeric out of range: ' || $1))"

	// Up to 2^53 billionths, DuckDB's cast is one exact division. Beyond, it rounds twice.
	numericToFloat = "CASE WHEN abs($1) < 9000000 THEN CAST($1 AS DOUBLE) ELSE CAST(CAST($1 AS VARCHAR) AS DOUBLE) END"
)

func (t *translator) cast(v value, to schema.Type, safe bool) value {
	switch {
	case sameKinds(v.typ, to):
		v.typ, v.literal = to, nil
		return v
	case v.isNull():
		return t.constant(to, nil)
	case v.typ.Kind == schema.Struct && to.Kind == schema.Struct:
		return t.castStruct(v, to, safe)
	}
	source, known := casts[conversion{v.typ.Kind, to.Kind}]
	if !known {
		t.refuse("CAST from %s to %s", v.typ, to)
	}
	return t.expand(to, t.parseTemplate(to, source, safe), []value{v})
}

// castStruct casts each field. Under SAFE_CAST, one that fails makes the whole struct NULL.
func (t *translator) castStruct(v value, to schema.Type, safe bool) value {
	castFields := func(whole value) value {
		return t.mapStruct(to, whole, func(i int, field value) value { return t.cast(field, to.Fields[i].Type, safe) })
	}
	if !safe {
		return castFields(v)
	}
	return t.share([]value{v}, func(before []value) value {
		return t.share([]value{castFields(before[0])}, func(after []value) value {
			kept := make([]value, len(to.Fields))
			for i := range kept {
				kept[i] = t.apply(boolType, "$1 IS NULL OR $2 IS NOT NULL", before[0].field(i), after[0].field(i))
			}
			return t.apply(to, "CASE WHEN $1 THEN $2 END", t.connect(" AND ", kept), after[0])
		})
	})
}

// sameKinds reports whether two types differ at most in the names of fields.
func sameKinds(a, b schema.Type) bool {
	if a.Kind == schema.Array && b.Kind == schema.Array {
		return sameKinds(*a.Elem, *b.Elem)
	}
	return a.Kind == b.Kind && slices.EqualFunc(a.Fields, b.Fields, func(x, y schema.Field) bool { return sameKinds(x.Type, y.Type) })
}
