package translate

import (
	"strings"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/scalar"
)

// onBytes runs a function of strings on BYTES, of which DuckDB has few functions.
// Each byte goes in as the character of the same number, and comes back from it.
func onBytes(emit emitter) emitter {
	return func(c *call) value {
		result := emit(c.with(bytesAsString(c.result), each(c.args, c.fromLatin1)...))
		result.typ = bytesAsString(c.result)
		if !contains(c.result, isBytes) {
			return result
		}
		return c.convertLeaves(result, schema.Of(schema.Bytes), "@go_to_latin1($1)")
	}
}

// orBytes gives a function's forms for STRING and for BYTES. TEXT in the signature stands for either.
func orBytes(signature string, emit emitter) []form {
	return []form{{withText(signature, schema.String), emit}, {withText(signature, schema.Bytes), onBytes(emit)}}
}

func bytesAsString(typ schema.Type) schema.Type {
	if isArray(typ) {
		return schema.ArrayOf(bytesAsString(*typ.Elem))
	} else if isBytes(typ) {
		return stringType
	}
	return typ
}

func (t *translator) fromLatin1(v value) value {
	if content, isLiteral := constant[[]byte](v); isLiteral {
		return t.constant(stringType, scalar.FromLatin1(content))
	} else if v.isNull() {
		return t.constant(bytesAsString(v.typ), nil)
	} else if !contains(v.typ, isBytes) {
		return v
	}
	return t.convertLeaves(v, stringType, "@go_from_latin1($1)")
}

// convertLeaves applies a template to a scalar, or to each element of an array.
func (t *translator) convertLeaves(v value, to schema.Type, source string) value {
	if isArray(v.typ) {
		return t.mapArray(v, func(element value) value { return t.apply(to, source, element) })
	}
	return t.apply(to, source, v)
}

func withText(signature string, kind schema.Kind) string {
	return strings.ReplaceAll(signature, "TEXT", string(kind))
}
