package googlesql

import (
	"maps"
	"slices"
	"strings"
	"sync"

	gsql "github.com/goccy/go-googlesql"

	"github.com/eclusa-data/eclusa/internal/schema"
)

// newFunctionCatalog holds GoogleSQL's functions, and those that only BigQuery has.
func newFunctionCatalog(options *gsql.LanguageOptions) *gsql.SimpleCatalog {
	types := must(gsql.NewTypeFactory())
	catalog := must(gsql.NewSimpleCatalog("functions", types))
	check(catalog.AddBuiltinFunctionsAndTypes(&gsql.BuiltinFunctionOptions{LanguageOptions: options}))

	const once = 1
	of := func(kind schema.Kind) *gsql.FunctionArgumentType {
		return must(gsql.NewFunctionArgumentType3(analyzerType(types, schema.Of(kind)), once))
	}
	anyType := must(gsql.NewFunctionArgumentType4(gsql.SignatureArgumentKindArgTypeAny1, once))
	add := func(name string, result *gsql.FunctionArgumentType, args ...*gsql.FunctionArgumentType) {
		signatures := []*gsql.FunctionSignature{must(gsql.NewFunctionSignature3(result, args, 0))}
		check(catalog.AddFunction(must(gsql.NewFunction4(name, "bigquery", gsql.FunctionEnums_ModeScalar, signatures))))
	}
	add("contains_substr", of(schema.Bool), anyType, of(schema.String))

	// The binding cannot name an argument, so the form for BYTES borrows max_distance from the one for STRING.
	for _, function := range must(catalog.Functions()) {
		if must(function.Name()) == "edit_distance" {
			maxDistance := must(must(function.Signatures())[0].Argument(2))
			args := []*gsql.FunctionArgumentType{of(schema.Bytes), of(schema.Bytes), maxDistance}
			check(function.AddSignature(must(gsql.NewFunctionSignature3(of(schema.Int64), args, 0))))
		}
	}
	addExtremeAggregates(catalog)
	return catalog
}

// addExtremeAggregates adds MAX_BY and MIN_BY, which are ANY_VALUE with HAVING MAX and HAVING MIN.
func addExtremeAggregates(catalog *gsql.SimpleCatalog) {
	const once = 1
	value := must(gsql.NewFunctionArgumentType4(gsql.SignatureArgumentKindArgTypeAny1, once))
	rank := must(gsql.NewFunctionArgumentType4(gsql.SignatureArgumentKindArgTypeAny2, once))
	for _, name := range []string{"max_by", "min_by"} {
		signatures := []*gsql.FunctionSignature{must(gsql.NewFunctionSignature3(value, []*gsql.FunctionArgumentType{value, rank}, 0))}
		check(catalog.AddFunction(must(gsql.NewFunction4(name, "bigquery", gsql.FunctionEnums_ModeAggregate, signatures))))
	}
}

// Builtins lists the functions that the analyzer knows, in lower case and sorted. Operators' names start with $.
func Builtins() []string { return slices.Sorted(maps.Keys(builtinNames())) }

var builtinNames = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for _, name := range must(bigQuery().functions.FunctionNames()) {
		names[strings.ToLower(name)] = true
	}
	return names
})
