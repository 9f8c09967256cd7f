package duckdb

import (
	"fmt"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/scalar"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/translate"
)

var appenderScalars = map[schema.Kind]duckdb.Type{
	schema.Int64:     duckdb.TYPE_BIGINT,
	schema.Float64:   duckdb.TYPE_DOUBLE,
	schema.Bool:      duckdb.TYPE_BOOLEAN,
	schema.String:    duckdb.TYPE_VARCHAR,
	schema.Bytes:     duckdb.TYPE_BLOB,
	schema.Date:      duckdb.TYPE_DATE,
	schema.Time:      duckdb.TYPE_TIME,
	schema.Datetime:  duckdb.TYPE_TIMESTAMP,
	schema.Timestamp: duckdb.TYPE_TIMESTAMP,
}

func appenderType(t schema.Type) (duckdb.TypeInfo, error) {
	switch t.Kind {
	case schema.Numeric:
		return duckdb.NewDecimalInfo(scalar.NumericPrecision, scalar.NumericScale)
	case schema.Array:
		elem, err := appenderType(*t.Elem)
		if err != nil {
			return nil, err
		}
		return duckdb.NewListInfo(elem)
	case schema.Struct:
		entries := make([]duckdb.StructEntry, len(t.Fields))
		for i, field := range t.Fields {
			info, err := appenderType(field.Type)
			if err != nil {
				return nil, err
			}
			if entries[i], err = duckdb.NewStructEntry(info, translate.FieldName(i)); err != nil {
				return nil, err
			}
		}
		return duckdb.NewStructInfo(entries[0], entries[1:]...)
	}
	scalar, ok := appenderScalars[t.Kind]
	if !ok {
		return nil, fmt.Errorf("records cannot hold %s", t)
	}
	return duckdb.NewTypeInfo(scalar)
}

// logicalType is appenderType for the C interface. The caller must destroy it.
func logicalType(t schema.Type) (mapping.LogicalType, error) {
	switch t.Kind {
	case schema.Numeric:
		return mapping.CreateDecimalType(scalar.NumericPrecision, scalar.NumericScale), nil
	case schema.Array:
		elem, err := logicalType(*t.Elem)
		if err != nil {
			return elem, err
		}
		defer mapping.DestroyLogicalType(&elem)
		return mapping.CreateListType(elem), nil
	case schema.Struct:
		var names []string
		var members []mapping.LogicalType
		defer func() { destroyTypes(members) }()
		for i, field := range t.Fields {
			member, err := logicalType(field.Type)
			if err != nil {
				return member, err
			}
			names, members = append(names, translate.FieldName(i)), append(members, member)
		}
		return mapping.CreateStructType(members, names), nil
	}
	scalar, ok := appenderScalars[t.Kind]
	if !ok {
		return mapping.LogicalType{}, fmt.Errorf("records cannot hold %s", t)
	}
	return mapping.CreateLogicalType(scalar), nil
}

func destroyTypes(types []mapping.LogicalType) {
	for i := range types {
		mapping.DestroyLogicalType(&types[i])
	}
}
