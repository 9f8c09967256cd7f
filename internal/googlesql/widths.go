package googlesql

import (
	"cmp"
	"strings"

	gsql "github.com/goccy/go-googlesql"

	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
)

// widths follows names to their tables and estimates how many columns, nested ones
// included, each part of a query has. Thirty levels of SELECT *, * or of STRUCT(x, x)
// are short and shallow, and would have the analyzer walk a billion columns.
type widths struct {
	sql       string
	find      lookup
	relations map[string]*resolved.Relation
	// tables are the paths that led to relations.
	tables []*syntax
	// names holds the greatest width that each alias has had.
	names             map[string]int
	total, widestItem int
}

// A lookup returns nil for an unknown path.
type lookup func(path []string) *resolved.Relation

// named is a list of names and their widths, innermost first.
type named struct {
	name  string
	width int
	outer *named
}

func (n *named) find(name string) (width int, found bool) {
	for ; n != nil; n = n.outer {
		if n.name == name {
			return n.width, true
		}
	}
	return 0, false
}

// of returns the width of a query or of a part of FROM, given the WITH entries in reach.
func (w *widths) of(s *syntax, with *named) int {
	switch node := s.node.(type) {
	case *gsql.ASTQuery:
		return w.ofQuery(s, with)
	case *gsql.ASTSelect:
		return w.ofSelect(s, with, 0)
	case *gsql.ASTSetOperation:
		widest := 0
		for _, child := range s.children {
			widest = max(widest, w.of(child, with))
		}
		w.widenNulls(s)
		return widest
	case *gsql.ASTTablePathExpression:
		width, _ := w.ofSource(s, with, nil)
		return width
	case *gsql.ASTAlias, *gsql.ASTInList, *gsql.ASTInsertValuesRowList, *gsql.ASTOnClause, *gsql.ASTUsingClause, *gsql.ASTOrderBy, *gsql.ASTLimitOffset, *gsql.ASTPipeWhere:
		w.ofChildren(s, with)
		return 0
	case gsql.ASTExpressionNode:
		return w.ofExpr(s, with)
	default:
		width := w.count(node, w.ofChildren(s, with))
		w.remember(s, width)
		return width
	}
}

func (w *widths) ofChildren(s *syntax, with *named) (sum int) {
	for _, child := range s.children {
		sum += w.of(child, with)
	}
	return sum
}

func (w *widths) ofQuery(s *syntax, with *named) (width int) {
	for _, child := range s.children {
		switch node := child.node.(type) {
		case *gsql.ASTWithClause:
			with = w.withEntries(child, with, must(node.Recursive()))
		case *gsql.ASTPipeSelect:
			width = w.ofSelect(child.children[0], with, width)
		case *gsql.ASTPipeExtend:
			width = w.count(node, width+w.ofSelect(child.children[0], with, width))
		default:
			width = w.count(node, width+w.of(child, with))
		}
	}
	return width
}

func (w *widths) withEntries(clause *syntax, with *named, recursive bool) *named {
	if recursive {
		for _, entry := range clause.children {
			with = &named{identifier(entryName(entry)), 1, with}
		}
	}
	for _, entry := range clause.children {
		with = &named{identifier(entryName(entry)), w.of(entry, with), with}
	}
	return with
}

// ofSelect takes the width of a pipe's input, for a SELECT that has no FROM of its own.
func (w *widths) ofSelect(s *syntax, with *named, from int) (width int) {
	var aliases *named
	var items []*syntax
	for _, child := range s.children {
		switch child.node.(type) {
		case *gsql.ASTFromClause:
			from, aliases = w.ofSource(child, with, nil)
		case *gsql.ASTSelectList:
			items = child.children
		default:
			w.of(child, with)
		}
	}
	for _, item := range items {
		own := w.of(item, with)
		switch expr := item.children[0]; expr.node.(type) {
		case *gsql.ASTStar, *gsql.ASTStarWithModifiers:
			width += from
		case *gsql.ASTDotStar, *gsql.ASTDotStarWithModifiers:
			if source, isSource := aliases.find(pathName(expr.children[0])); isSource {
				own = source
			}
			width += own
		default:
			width, w.widestItem = width+own, max(w.widestItem, own)
		}
	}
	w.total += width
	return w.count(s.node, width)
}

// ofSource measures a part of FROM, and adds its range variables to aliases.
func (w *widths) ofSource(s *syntax, with, aliases *named) (int, *named) {
	width, alias := 0, ""
	switch s.node.(type) {
	case *gsql.ASTFromClause, *gsql.ASTJoin, *gsql.ASTParenthesizedJoin:
		for _, child := range s.children {
			var part int
			part, aliases = w.ofSource(child, with, aliases)
			width += part
		}
		return w.count(s.node, width), aliases
	case *gsql.ASTTablePathExpression:
		if path := pathOf(s.children[0]); path != nil {
			alias = path[len(path)-1]
			width = w.ofTable(s.children[0], path, with) + w.ofChildren(&syntax{children: s.children[1:]}, with)
			w.names[alias] = max(w.names[alias], width)
		} else {
			width = w.ofChildren(s, with)
		}
		w.total += width
	default:
		width = w.of(s, with)
	}
	alias = cmp.Or(w.remember(s, width), alias)
	return w.count(s.node, width), &named{alias, width, aliases}
}

func (w *widths) ofTable(s *syntax, path []string, with *named) int {
	name := strings.Join(path, ".")
	if width, found := with.find(name); found {
		return max(width, 1)
	}
	relation := w.relations[name]
	if relation == nil {
		if relation = w.find(path); relation == nil {
			// It may be an array of the row around it.
			return max(w.names[path[len(path)-1]], 1)
		}
		w.relations[name] = relation
	}
	w.tables = append(w.tables, s)
	return len(relation.Fields)
}

func (w *widths) count(node gsql.ASTNode, width int) int {
	if width > MaxColumns {
		stop(invalid(w.sql, startOf(node), "The query is too wide: the limit is %d columns", MaxColumns))
	}
	if w.total > MaxTotalColumns {
		stop(invalid(w.sql, startOf(node), "The query is too wide: the limit is %d columns in all its parts", MaxTotalColumns))
	}
	return width
}
