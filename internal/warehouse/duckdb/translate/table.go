package translate

import (
	"cmp"

	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
)

func (t *translator) table(s *resolved.Table) relation {
	if s.Relation.View != nil {
		return t.view(s)
	}
	list := make([]string, len(s.Columns))
	for i, column := range s.Columns {
		stored := variable("stored."+Identifier(s.Relation.Fields[s.Indexes[i]].Name), column.Type)
		typeName := t.typeName(column.Type)
		if contains(column.Type, func(part schema.Type) bool { return part.Kind == schema.Struct }) {
			// The stored struct may have gained fields since this one was declared.
			stored = t.apply(column.Type, "CAST($1 AS "+typeName+")", stored)
		}
		list[i] = t.withoutNullArrays(stored).sql + " AS " + t.declare(column)
	}
	if len(list) == 0 {
		list = []string{"1 AS " + t.fresh()}
	}
	return t.admit(relation{from: t.spend("(SELECT " + commas(list) + " FROM " + Identifier(s.Relation.Table) + " AS stored)")})
}

// withoutNullArrays reads a value as BigQuery would have stored it.
func (t *translator) withoutNullArrays(v value) value {
	switch {
	case !contains(v.typ, isArray):
		return v
	case v.typ.Kind == schema.Struct:
		return t.mapStruct(v.typ, v, func(_ int, field value) value { return t.withoutNullArrays(field) })
	case contains(*v.typ.Elem, isArray):
		v = t.mapArray(v, t.withoutNullArrays)
	}
	return t.apply(v.typ, "coalesce($1, [])", v)
}

func (t *translator) view(s *resolved.Table) relation {
	view, outer := s.Relation.View, t.scope
	t.scope = newScope()
	t.views++
	outputs := each(s.Indexes, func(index int) resolved.Column { return view.Outputs[index].Column })
	r := t.settle(t.scan(view.Scan), refs(outputs)...)
	values := each(outputs, t.column)
	t.views--
	t.scope = outer

	for i, column := range s.Columns {
		t.columns[column.ID] = values[i]
	}
	return relation{from: t.spend(t.source(r)), sifted: r.sifted}
}

// output is a column of the result, in which BigQuery allows no NULL as an array's element.
func (t *translator) output(output resolved.Output) value {
	v := t.column(output.Column)
	v = t.apply(v.typ, "CAST($1 AS "+t.typeName(v.typ)+")", v)
	if !contains(v.typ, isArray) {
		return v
	}
	message := "Array cannot have a null element; error in writing field " + cmp.Or(output.Name, "without a name")
	return t.apply(v.typ, "CASE WHEN $1 THEN @fail("+String(message)+") ELSE $2 END", t.hasNullElement(t.column(output.Column)), v)
}

func (t *translator) hasNullElement(v value) value {
	if v.typ.Kind == schema.Array {
		if !contains(*v.typ.Elem, isArray) {
			return t.apply(boolType, "list_count($1) < len($1)", v)
		}
		return t.apply(boolType, "list_count($1) < len($1) OR list_contains($2, true)", v, t.mapArray(v, t.hasNullElement))
	}
	var fields []value
	for i, field := range v.typ.Fields {
		if contains(field.Type, isArray) {
			fields = append(fields, t.hasNullElement(v.field(i)))
		}
	}
	return t.connect(" OR ", fields)
}
