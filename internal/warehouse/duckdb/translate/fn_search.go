package translate

import (
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/scalar"
)

const foldedForSearch = "CASE WHEN " + isASCII + " THEN lower($1) WHEN $1 IS NOT NULL THEN @go_fold_for_search($1) END"

func containsSubstr(c *call) value {
	if wanted, isLiteral := constant[string](c.args[1]); isLiteral {
		return c.search(c.args[0], c.constant(stringType, scalar.FoldForSearch(wanted)))
	} else if c.args[1].isNull() {
		c.stop(fault.Invalid("The second argument of CONTAINS_SUBSTR must not be NULL"))
	} else if c.args[1].varies || c.args[1].subquery {
		c.refuse("CONTAINS_SUBSTR with a search value that is not constant")
	}
	folded := c.apply(stringType, "coalesce("+foldedForSearch+", @fail('The second argument of CONTAINS_SUBSTR must not be NULL'))", c.args[1])
	return c.share([]value{folded}, func(folded []value) value { return c.search(c.args[0], folded[0]) })
}

// search is true if any scalar in a value holds the text, and else NULL if any is NULL.
func (t *translator) search(v, folded value) value {
	switch v.typ.Kind {
	case schema.Struct:
		if len(v.typ.Fields) == 0 {
			return t.apply(boolType, "CASE WHEN $1 IS NOT NULL THEN false END", v)
		}
		return t.share([]value{v}, func(whole []value) value {
			fields := make([]value, len(v.typ.Fields))
			for i := range fields {
				fields[i] = t.search(whole[0].field(i), folded)
			}
			return t.connect(" OR ", fields)
		})
	case schema.Array:
		found := t.mapArray(v, func(element value) value { return t.search(element, folded) })
		return t.apply(boolType, "CASE WHEN list_contains($1, true) THEN true WHEN list_count($1) = len($1) THEN false END", found)
	case schema.JSON:
		return t.apply(boolType, "@go_json_search($1, $2)", v, folded)
	default:
		return t.apply(boolType, "contains("+foldedForSearch+", $2)", t.cast(v, stringType, false), folded)
	}
}
