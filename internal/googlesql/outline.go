package googlesql

import (
	"cmp"

	gsql "github.com/goccy/go-googlesql"

	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
)

// An outline is a parsed statement that is within the limits on depth.
type outline struct {
	sql  string
	root *syntax
	// parsed owns the nodes.
	parsed *gsql.ParserOutput

	selects, namedQueries int
}

func readOutline(lang *language, sql string) *outline {
	parsed, err := gsql.ParseStatement(sql, parserOptions())
	if err != nil {
		// The binding drops the place of this error. Analysis stops at the same one, and keeps it.
		_, placed := gsql.AnalyzeStatement(sql, lang.analyzer, lang.functions, must(gsql.NewTypeFactory()))
		stop(analysisError(sql, cmp.Or(placed, err)))
	}
	o := &outline{sql: sql, parsed: parsed}
	o.root = o.read(must(parsed.Statement()), 0, 0)
	return o
}

// Nothing here can be shared: the options keep all that they parse, the setter
// empties its argument, and those that the analyzer hands out are never freed.
func parserOptions() *gsql.ParserOptions {
	options := must(gsql.NewParserOptions())
	check(options.SetLanguageOptions(languageOptions()))
	return options
}

func (o *outline) read(node gsql.ASTNode, depth, subqueries int) *syntax {
	limit := func(count, most int, what string) {
		if count > most {
			stop(invalid(o.sql, startOf(node), "The query is too complex: the limit is %d %s", most, what))
		}
	}
	switch n := node.(type) {
	case *gsql.ASTHint:
		stop(unsupported(o.sql, startOf(node), "A hint"))
	case *gsql.ASTSelect:
		o.selects++
		limit(o.selects, MaxSelects, "SELECTs")
	case *gsql.ASTAliasedQuery:
		o.namedQueries++
		limit(o.namedQueries, MaxNamedQueries, "named subqueries")
	case *gsql.ASTPathExpression:
		// A path is flat here, and one level for each name once resolved.
		depth += int(must(n.NumNames()))
	case *gsql.ASTQuery:
		if _, inExpression := must(n.Parent()).(gsql.ASTExpressionNode); inExpression {
			subqueries++
			limit(subqueries, MaxSubqueryDepth, "levels of subqueries in expressions")
		}
	}
	limit(depth, MaxDepth, "levels of nested operators, calls, joins and subqueries")

	s := &syntax{node: node, children: make([]*syntax, must(node.NumChildren()))}
	_, isPipeline := node.(*gsql.ASTQuery)
	for i := range s.children {
		if isPipeline {
			// Each pipe operator wraps those before it.
			depth++
		}
		s.children[i] = o.read(must(node.Child(int32(i))), depth+1, subqueries)
	}
	return s
}

// widths looks up the tables that the statement names, and checks its width against theirs.
func (o *outline) widths(find lookup) *widths {
	w := &widths{sql: o.sql, find: find, relations: map[string]*resolved.Relation{}, names: map[string]int{}}
	w.of(o.root, nil)
	return w
}

// target returns the path of the table that a DML statement writes, or nil.
func (o *outline) target() *syntax {
	switch o.root.node.(type) {
	case *gsql.ASTInsertStatement, *gsql.ASTUpdateStatement, *gsql.ASTDeleteStatement, *gsql.ASTMergeStatement, *gsql.ASTTruncateStatement:
		return o.root.children[0]
	}
	return nil
}
