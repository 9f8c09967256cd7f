package googlesql

import (
	"fmt"
	"slices"
	"strings"

	gsql "github.com/goccy/go-googlesql"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/sqltext"
)

// inlineTemplate writes an ANY TYPE function into its call, since the binding
// cannot declare a result type that depends on the arguments:
//
//	f(x, y)    WITH(`1` AS x, `2` AS y, a AS `1`, b AS `2`, body)
//
// The numbered names keep one argument from seeing another's parameter.
func (a *analysis) inlineTemplate(call *syntax, name string, f *Function) []edit {
	node := call.node.(*gsql.ASTFunctionCall)
	arguments := call.children[1:]
	named := slices.ContainsFunc(arguments, func(s *syntax) bool { _, isNamed := s.node.(*gsql.ASTNamedArgument); return isNamed })
	if named || must(node.HasModifiers(false)) || must(node.Distinct()) || must(node.IsChainedCall()) {
		a.refuse(node, "This way of calling a function with ANY TYPE")
	}
	if len(arguments) != len(f.Parameters) {
		a.fail(node, fault.Invalid("Function %s takes %d arguments, not %d", name, len(f.Parameters), len(arguments)))
	}
	a.hasTemplates = true
	body := a.bodyOf(f)
	start, end := startOf(node), endOf(node)
	var edits []edit
	var closing, parameters string
	for i, parameter := range f.Parameters {
		slot := fmt.Sprintf("`argument %d`", i+1)
		e := edit{start: start, end: a.next("(", call.children[0]) + 1, anchor: start, text: "WITH("}
		if i > 0 {
			comma := a.next(",", arguments[i-1])
			e = edit{start: comma, end: comma + 1, anchor: start, text: closing + ", "}
		}
		var opening string
		opening, closing = coercing(parameter.Type)
		e.text += slot + " AS " + opening
		edits = append(edits, e)
		if mentions(body, "WITH") {
			a.templateParameters = append(a.templateParameters, strings.ToLower(parameter.Name))
		}
		parameters += ", " + sqltext.Identifier(parameter.Name) + " AS " + slot
	}
	before, after := coercing(f.Returns)
	return append(edits, edit{start: end - 1, end: end, anchor: start, text: closing + parameters + ", " + before + body + after + ")"})
}

// templateLimit names the valid SQL that writing a function into its call cannot express, if that is what failed.
func (a *analysis) templateLimit(message string) (limit string, found bool) {
	if a.hasTemplates && strings.Contains(message, "WITH expression expression references") {
		return "Repeating a call of an ANY TYPE function in GROUP BY and inside another expression (group by its alias instead)", true
	}
	_, rest, _ := strings.Cut(message, "Unrecognized name: ")
	if name, _, _ := strings.Cut(strings.ReplaceAll(rest, ";", " "), " "); slices.Contains(a.templateParameters, strings.ToLower(name)) {
		return "Reading an ANY TYPE function's parameter inside a WITH entry that recurses or that a subquery reads (give its parameters types instead)", true
	}
	return "", false
}
