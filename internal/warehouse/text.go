package warehouse

import "github.com/eclusa-data/eclusa/internal/schema"

// AsText is a GoogleSQL expression for a value of any kind as a STRING. NULL stays NULL.
func AsText(value string, kind schema.Kind) string {
	switch kind {
	case schema.String:
		return value
	case schema.Bytes:
		return "TO_BASE64(" + value + ")"
	case schema.Geography:
		return "ST_ASTEXT(" + value + ")"
	case schema.Array, schema.Struct, schema.JSON:
		return "IF(" + value + " IS NULL, NULL, TO_JSON_STRING(" + value + "))"
	default:
		return "CAST(" + value + " AS STRING)"
	}
}
