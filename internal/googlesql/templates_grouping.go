package googlesql

import (
	"slices"
	"strconv"
	"strings"

	gsql "github.com/goccy/go-googlesql"
)

// groupByPosition turns SELECT f(x) … GROUP BY f(x) into GROUP BY 1 if f takes ANY TYPE,
// since the analyzer would not see the two as one expression once f is written in.
func (a *analysis) groupByPosition(query *syntax) (edits []edit) {
	var items, keys []*syntax
	for _, clause := range query.children {
		switch clause.node.(type) {
		case *gsql.ASTSelectList:
			items = clause.children
		case *gsql.ASTGroupBy:
			keys = clause.children
		}
	}
	for _, key := range keys {
		if !a.callsTemplate(key) {
			continue
		}
		for i, item := range items {
			if isStar(item.children[0].node) {
				// The positions after it are not known yet.
				break
			}
			if slices.Equal(a.tokensOf(item.children[0]), a.tokensOf(key)) {
				edits = append(edits, replace(key.node, strconv.Itoa(i+1)))
				break
			}
		}
	}
	return edits
}

func isStar(node gsql.ASTNode) bool {
	switch node.(type) {
	case *gsql.ASTStar, *gsql.ASTStarWithModifiers, *gsql.ASTDotStar, *gsql.ASTDotStarWithModifiers:
		return true
	}
	return false
}

// callsTemplate is false of a key with a subquery, whose own keys may be edited in the same round.
func (a *analysis) callsTemplate(s *syntax) (found bool) {
	hasQuery := false
	s.walk(func(part *syntax) {
		switch part.node.(type) {
		case *gsql.ASTQuery:
			hasQuery = true
		case *gsql.ASTFunctionCall:
			function := a.function(strings.Join(pathOf(part.children[0]), "."))
			found = found || function != nil && function.isTemplate()
		}
	})
	return found && !hasQuery
}
