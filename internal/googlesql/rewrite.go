package googlesql

import (
	"slices"
	"strings"

	gsql "github.com/goccy/go-googlesql"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/sqltext"
)

// rewrite edits the text until the analyzer can take its names:
//
//	`carol-1f….1f….orders`   `1f…`.`orders`
//	`some-project.lib`.hash  `some-project.lib.hash`, one name in the catalog
//	@@error.message          `@@error.message`, a variable
//	first(a)                 WITH(…, body), if first takes ANY TYPE
//
// The edits follow the parser's tree, and each new text passes the limits again.
func (a *analysis) rewrite() {
	for round := 0; ; round++ {
		if err := checkText(a.source.text); err != nil {
			stop(err)
		}
		a.outline = readOutline(bigQuery(), a.source.text)
		edits := a.edits()
		if len(edits) == 0 {
			return
		}
		if round > MaxNesting {
			stop(invalid(a.source.text, edits[0].start, "Functions are nested more than %d deep, or call themselves", MaxNesting))
		}
		a.source = a.source.edited(edits...)
	}
}

// edits lists one round's edits, which must not overlap.
func (a *analysis) edits() (edits []edit) {
	a.outline.root.walk(func(s *syntax) {
		if _, isSelect := s.node.(*gsql.ASTSelect); isSelect {
			edits = append(edits, a.groupByPosition(s)...)
		}
	})
	if len(edits) > 0 {
		return edits
	}
	if target := a.outline.target(); target != nil {
		edits = a.qualifyTable(target)
	}
	a.outline.root.walk(func(s *syntax) { edits = append(edits, a.editsOf(s)...) })
	return edits
}

func (a *analysis) editsOf(s *syntax) []edit {
	switch node := s.node.(type) {
	case *gsql.ASTTablePathExpression:
		return a.qualifyTable(s.children[0])
	case *gsql.ASTFunctionCall:
		return a.nameFunction(s)
	case *gsql.ASTSystemVariableExpr:
		return []edit{replace(node, sqltext.Identifier(a.systemVariable(s)))}
	}
	return nil
}

// systemVariable returns a name such as @@row_count, and refuses one that has no value here.
func (a *analysis) systemVariable(s *syntax) string {
	name := "@@" + strings.Join(pathOf(s.children[0]), ".")
	if a.env.Variables[name] == nil {
		a.refuse(s.node, "The system variable "+name+" here")
	}
	return name
}

func (a *analysis) qualifyTable(s *syntax) []edit {
	path := pathOf(s)
	if slices.Contains(strings.Split(strings.Join(path, "."), "."), "information_schema") {
		a.refuse(s.node, "INFORMATION_SCHEMA")
	}
	dataset, rest := a.env.local(path)
	if dataset == "" || slices.Equal(path, []string{dataset, rest[0]}) {
		return nil
	}
	return []edit{replace(s.node, qualified(dataset, rest[0]))}
}

func qualified(dataset, name string) string {
	return sqltext.Identifier(dataset) + "." + sqltext.Identifier(name)
}

func (a *analysis) nameFunction(call *syntax) []edit {
	path := pathOf(call.children[0])
	name := strings.Join(path, ".")
	function := a.function(name)
	if unsafe, isSafe := strings.CutPrefix(name, "safe."); function == nil && isSafe && a.function(unsafe) != nil {
		a.fail(call.node, fault.Invalid("SAFE. applies only to built-in functions"))
	}
	switch {
	case function == nil:
		return nil
	case function.Language != "":
		a.refuse(call.node, "A function in JavaScript")
	case function.isTemplate():
		return a.inlineTemplate(call, name, function)
	}
	a.functions[name] = function
	if len(path) == 1 {
		return nil
	}
	return []edit{replace(call.children[0].node, sqltext.Identifier(name))}
}

// function finds a user's function. A stored one never hides a built-in one.
func (a *analysis) function(name string) *Function {
	if known := a.functions[name]; known != nil {
		return known
	}
	if identity := coercion(name); identity != nil {
		return identity
	}
	if temporary := a.env.Temporary.Functions[name]; temporary != nil {
		return temporary
	}
	_, rest := a.env.local([]string{name})
	key := strings.Join(rest, ".")
	stored := a.env.storedFunction(key)
	if stored == nil || builtinNames()[name] {
		return nil
	}
	a.reach.functions[key] = stored
	return stored
}
