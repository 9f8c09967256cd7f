package translate

import (
	"maps"
	"strings"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/scalar/jsondoc"
)

// A jsonStyle has a template for each kind of scalar. It is NULL for a NULL.
type jsonStyle map[schema.Kind]string

const (
	// A number is quoted if a float could not hold it.
	exactInJSON     = "$1 >= -9007199254740992 AND $1 <= 9007199254740992"
	nonFiniteInJSON = ` WHEN isnan($1) THEN '"NaN"' WHEN $1 > 0 THEN '"Infinity"' WHEN $1 < 0 THEN '"-Infinity"' END`
)

// jsonStringStyle is that of TO_JSON_STRING.
var jsonStringStyle = jsonStyle{
	schema.Bool:    "CAST($1 AS VARCHAR)",
	schema.Int64:   "CASE WHEN " + exactInJSON + ` THEN CAST($1 AS VARCHAR) ELSE '"' || $1 || '"' END`,
	schema.Numeric: "CASE WHEN " + exactInJSON + " AND $1 = trunc($1) THEN " + numericToString + ` ELSE '"' || ` + numericToString + ` || '"' END`,
	schema.Float64: "CASE WHEN isfinite($1) THEN " + floatToString + nonFiniteInJSON,
	schema.String: `CASE WHEN regexp_matches($1, '[\x00-\x1f\x{2028}\x{2029}]') THEN @go_json_quote($1) ` +
		`ELSE '"' || replace(replace($1, '\', '\\'), '"', '\"') || '"' END`,
	schema.Bytes:     `'"' || base64($1) || '"'`,
	schema.Date:      `'"' || $1 || '"'`,
	schema.Time:      `strftime(DATE '1970-01-01' + $1, '"%H:%M:%S') || ` + fraction + ` || '"'`,
	schema.Datetime:  `strftime($1, '"%Y-%m-%dT%H:%M:%S') || ` + fraction + ` || '"'`,
	schema.Timestamp: `strftime($1, '"%Y-%m-%dT%H:%M:%S') || ` + fraction + ` || 'Z"'`,
	schema.JSON:      "@go_json_respell($1)",
}

// These two are TO_JSON's, without and with stringify_wide_numbers. What they write has yet to be respelled.
var (
	jsonTypeStyle = jsonStringStyle.with(jsonStyle{
		schema.Int64:   "CAST($1 AS VARCHAR)",
		schema.Numeric: "coalesce(@go_number_to_json(" + numericToString + "), @fail('JSON cannot hold this NUMERIC without loss of precision: ' || $1))",
		schema.Float64: "CASE WHEN $1 = 0 THEN '0.0' WHEN isfinite($1) THEN @go_float_to_json($1)" + nonFiniteInJSON,
		schema.JSON:    "$1",
	})
	jsonWideStyle = jsonTypeStyle.with(jsonStyle{
		schema.Int64: jsonStringStyle[schema.Int64],
		schema.Numeric: "coalesce(CASE WHEN " + exactInJSON + " OR $1 < -9223372036854775808 OR $1 > 18446744073709551615 " +
			"THEN @go_number_to_json(" + numericToString + `) END, '"' || ` + numericToString + ` || '"')`,
	})
)

func (style jsonStyle) with(changes jsonStyle) jsonStyle {
	changed := maps.Clone(style)
	maps.Copy(changed, changes)
	return changed
}

// jsonOfStrings takes DuckDB's own text of an array, which is five times faster, wherever that is ASCII with no escape.
func (c *call) jsonOfStrings(array value) value {
	return c.share([]value{array}, func(shared []value) value {
		own := c.apply(stringType, "CAST(to_json($1) AS VARCHAR)", shared[0])
		text := c.standIn(own)
		return c.let([]binding{{text.sql, own}}, c.apply(stringType,
			`CASE WHEN strlen($1) = length($1) AND NOT contains($1, '\') THEN $1 ELSE $2 END`, text, c.jsonText(shared[0], jsonStringStyle)))
	})
}

func toJSONString(c *call) value {
	var compact value
	if c.args[0].typ.Equal(schema.ArrayOf(stringType)) {
		compact = c.jsonOfStrings(c.args[0])
	} else {
		compact = c.jsonText(c.args[0], jsonStringStyle)
	}
	if pretty, isLiteral := constant[bool](c.args[1]); isLiteral && !pretty {
		return compact
	}
	return c.apply(stringType, "CASE WHEN $2 THEN @go_json_indent($1) WHEN NOT $2 THEN $1 END", compact, c.args[1])
}

func toJSON(c *call) value {
	if stringify, isLiteral := constant[bool](c.args[1]); isLiteral && !stringify {
		return c.on(c.result, "@go_json_respell($1)", c.jsonText(c.args[0], jsonTypeStyle))
	}
	return c.share(c.args[:1], func(shared []value) value {
		return c.on(c.result, "@go_json_respell(CASE WHEN $1 THEN $2 WHEN NOT $1 THEN $3 END)",
			c.args[1], c.jsonText(shared[0], jsonWideStyle), c.jsonText(shared[0], jsonTypeStyle))
	})
}

// jsonText writes a value without blanks. It is never NULL.
func (c *call) jsonText(v value, style jsonStyle) value {
	switch v.typ.Kind {
	case schema.Array:
		return c.apply(stringType, "coalesce('[' || "+listJoined(",")+" || ']', 'null')",
			c.mapArray(v, func(element value) value { return c.jsonText(element, style) }))
	case schema.Struct:
		return c.share([]value{v}, func(whole []value) value {
			operands, members := whole, []string{"''"}
			for i, field := range v.typ.Fields {
				operands = append(operands, c.jsonText(whole[0].field(i), style))
				members = append(members, String(strings.Repeat(",", min(i, 1))+jsondoc.Quote(field.Name)+":"), arg(i+1))
			}
			return c.apply(stringType, "CASE WHEN $1 IS NULL THEN 'null' ELSE concat('{', "+commas(members)+", '}') END", operands...)
		})
	}
	source, known := style[v.typ.Kind]
	if !known {
		c.refuse("%s of %s", displayName(c.name), v.typ)
	}
	result := c.apply(stringType, "coalesce("+source+", 'null')", v)
	if c.safe && v.typ.Kind == schema.Numeric && strings.Contains(source, "@fail") {
		// Text that is no JSON makes the whole call NULL, where a NULL here would be written as null.
		result = c.on(stringType, "CASE WHEN $1 IS NULL THEN 'null' ELSE coalesce("+source+", '?') END", v)
	}
	c.spend(result.sql)
	return result
}

// listJoined is a template for a list of strings that holds no NULL.
func listJoined(separator string) string {
	return "CASE WHEN len($1) = 0 THEN '' ELSE list_aggregate($1, 'string_agg', " + String(separator) + ") END"
}
