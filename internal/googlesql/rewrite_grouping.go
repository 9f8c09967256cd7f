package googlesql

import (
	"slices"
	"strconv"
	"strings"

	gsql "github.com/goccy/go-googlesql"
)

// groupByPosition turns SELECT x + v … GROUP BY x + v into GROUP BY 1. The analyzer takes no two
// expressions for the same if they read a variable, or once an ANY TYPE function is written in.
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
		if !a.isUnmatchable(key) {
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

// isUnmatchable is false of a bare path, which may be an alias, and of a key
// with a subquery, whose own keys may be edited in the same round.
func (a *analysis) isUnmatchable(key *syntax) (found bool) {
	hasQuery := false
	key.walk(func(part *syntax) {
		switch part.node.(type) {
		case *gsql.ASTQuery:
			hasQuery = true
		case *gsql.ASTFunctionCall:
			function := a.function(strings.Join(pathOf(part.children[0]), "."))
			found = found || function != nil && function.isTemplate()
		case *gsql.ASTPathExpression:
			found = found || a.regroups && part != key.children[0] && a.env.Variables[pathOf(part)[0]] != nil
		}
	})
	return found && !hasQuery
}

// mayNeedRegrouping reports whether a variable in a key of GROUP BY may be the cause of an error. Only
// then do such keys become positions: the name may be a column's, and a query that resolves must stay as it is.
func (a *analysis) mayNeedRegrouping(err error) bool {
	return !a.regroups && len(a.env.Variables) > 0 && strings.Contains(err.Error(), "neither grouped nor aggregated")
}
