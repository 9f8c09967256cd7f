// Package translate turns resolved GoogleSQL into DuckDB SQL with the same meaning.
package translate

import (
	"strconv"
	"strings"

	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
)

// Tables are stored with these types, so they are part of the file format.
// A TIMESTAMP is kept as its UTC wall time, which keeps ICU off the common path.
var scalarTypes = map[schema.Kind]string{
	schema.Int64:      "BIGINT",
	schema.Float64:    "DOUBLE",
	schema.Numeric:    "DECIMAL(38,9)",
	schema.Bool:       "BOOLEAN",
	schema.String:     "VARCHAR",
	schema.Bytes:      "BLOB",
	schema.Date:       "DATE",
	schema.Time:       "TIME",
	schema.Datetime:   "TIMESTAMP",
	schema.Timestamp:  "TIMESTAMP",
	schema.JSON:       "VARCHAR",
	resolved.Interval: "INTERVAL",
	schema.Geography:  "VARCHAR",
}

// Type returns the DuckDB type that holds a GoogleSQL type.
func Type(t schema.Type) string {
	switch t.Kind {
	case schema.Array:
		return Type(*t.Elem) + "[]"
	case schema.Struct:
		if len(t.Fields) == 0 {
			return "STRUCT(" + fillerField + " BOOLEAN)"
		}
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = FieldName(i) + " " + Type(field.Type)
		}
		return "STRUCT(" + strings.Join(fields, ", ") + ")"
	default:
		return scalarTypes[t.Kind]
	}
}

// fillerField is always true. It stands in a struct with no fields, for which DuckDB has no type name.
const fillerField = "f0"

// FieldName names a struct's field by its position: GoogleSQL matches fields by
// position and lets names repeat or be absent, and DuckDB does neither.
func FieldName(index int) string { return "f" + strconv.Itoa(index+1) }

// Identifier quotes a name for DuckDB.
func Identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// String writes text as a DuckDB expression.
func String(text string) string {
	literal := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, "\x00") {
		// A NUL byte would end the statement on its way through the C API.
		return "(" + strings.ReplaceAll(literal, "\x00", "' || chr(0) || '") + ")"
	}
	return literal
}

func isNested(typ schema.Type) bool { return typ.Kind == schema.Array || typ.Kind == schema.Struct }

func isArray(typ schema.Type) bool { return typ.Kind == schema.Array }

// contains reports whether a type, or any type inside it, matches.
func contains(typ schema.Type, match func(schema.Type) bool) bool {
	if match(typ) || typ.Elem != nil && contains(*typ.Elem, match) {
		return true
	}
	for _, field := range typ.Fields {
		if contains(field.Type, match) {
			return true
		}
	}
	return false
}

func isBytes(typ schema.Type) bool { return typ.Kind == schema.Bytes }
