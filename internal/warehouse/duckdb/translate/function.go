package translate

import (
	"maps"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
)

// A family is a table of functions. A key is the analyzer's name for one, then any synonyms.
type family map[string][]form

// A form translates the calls whose arguments match its signature. The first match wins.
type form struct {
	// signature lists the arguments' kinds: "STRING|BYTES INT64 INT64?", "ANY...".
	signature string
	emit      emitter
}

type emitter func(c *call) value

// A call is one use of a function.
type call struct {
	*translator
	name   string
	args   []value
	result schema.Type
	safe   bool
	// group is set for aggregate and window functions.
	group *group
}

var families = map[string]family{}

var functions = map[string][]form{}

// register runs at start-up. Tables cannot be plain variables, since their entries lead back to the lookup.
func register(name string, table family) {
	families[name] = table
	for names, forms := range table {
		for name := range strings.FieldsSeq(names) {
			if functions[name] != nil {
				panic("translate: two entries for " + name)
			}
			functions[name] = forms
		}
	}
}

// Function describes what the translator accepts, for documentation.
type Function struct {
	Family string
	// Names are the analyzer's. Those of operators start with $.
	Names      []string
	Signatures []string
}

// Functions lists every supported function, by family and name.
func Functions() []Function {
	var list []Function
	for _, name := range slices.Sorted(maps.Keys(families)) {
		for _, names := range slices.Sorted(maps.Keys(families[name])) {
			signatures := each(families[name][names], func(f form) string { return f.signature })
			list = append(list, Function{Family: name, Names: strings.Fields(names), Signatures: signatures})
		}
	}
	return list
}

func (t *translator) call(node *resolved.Call, args []value, group *group) value {
	c := &call{translator: t, name: node.Name, args: args, result: node.Type, safe: node.Safe, group: group}
	if slices.Contains(signReaders, node.Name) {
		t.signReads++
	}
	return c.dispatch(node.Name)
}

// dispatch translates the call as the named function would.
func (c *call) dispatch(name string) value {
	forms, known := functions[name]
	if !known {
		c.refuse("%s", displayName(c.name))
	}
	for _, form := range forms {
		if form.matches(c.args) {
			result := form.emit(c)
			result.typ = c.result
			return result
		}
	}
	kinds := each(c.args, func(v value) string { return string(v.typ.Kind) })
	c.refuse("%s(%s)", displayName(c.name), commas(kinds))
	return value{}
}

func displayName(name string) string {
	if operator, isOperator := strings.CutPrefix(name, "$"); isOperator {
		return "Operator " + strings.ToUpper(strings.ReplaceAll(operator, "_", " "))
	}
	return "Function " + strings.ToUpper(name)
}

func (f form) matches(args []value) bool {
	for pattern := range strings.FieldsSeq(f.signature) {
		kinds := strings.Split(strings.TrimRight(pattern, "?."), "|")
		fits := func() bool {
			return len(args) > 0 && (kinds[0] == "ANY" || slices.Contains(kinds, string(args[0].typ.Kind)))
		}
		switch {
		case strings.HasSuffix(pattern, "..."):
			for fits() {
				args = args[1:]
			}
		case fits():
			args = args[1:]
		case !strings.HasSuffix(pattern, "?"):
			return false
		}
	}
	return len(args) == 0
}

// sql emits a template, whose DuckDB type must be that of the result.
func sql(source string) emitter {
	return func(c *call) value { return c.sql(source) }
}

// typed emits a template whose DuckDB type may be narrower than that of the result.
func typed(source string) emitter {
	return func(c *call) value { return c.typed(source) }
}

// then passes an emitter's result through a template, as $1.
func (first emitter) then(source string) emitter {
	return func(c *call) value { return c.on(c.result, source, first(c)) }
}

// defaulting fills in a last argument that the call leaves out.
func (emit emitter) defaulting(count int, typ schema.Type, fallback any) emitter {
	return func(c *call) value {
		if len(c.args) < count {
			c.args = append(c.args, c.constant(typ, fallback))
		}
		return emit(c)
	}
}

func (c *call) sql(source string) value { return c.on(c.result, source, c.args...) }

func (c *call) typed(source string) value {
	return c.sql("CAST(" + source + " AS " + c.typeName(c.result) + ")")
}

// on fills in a template with other values than the call's arguments.
func (c *call) on(typ schema.Type, source string, args ...value) value {
	return c.expand(typ, c.parseTemplate(typ, source, c.safe), args)
}

// with returns the same call on other arguments.
func (c *call) with(result schema.Type, args ...value) *call {
	other := *c
	other.result, other.args = result, args
	return &other
}

// complete tests that no argument is NULL.
func (c *call) complete() string {
	return strings.Join(args(0, len(c.args)), " IS NOT NULL AND ") + " IS NOT NULL"
}

func (c *call) null() value { return c.constant(c.result, nil) }

// keyword returns an argument such as a date part.
func (c *call) keyword(index int) string {
	name, ok := constant[string](c.args[index])
	if !ok {
		c.refuse("%s with a computed option", displayName(c.name))
	}
	return name
}
