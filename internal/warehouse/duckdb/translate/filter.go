package translate

import (
	"maps"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
)

// filter applies the terms of a condition that cannot fail, and then the others, so
// that no row which is dropped anyway can fail the query.
//
// DuckDB would move a term below joins and ahead of other terms. It moves none through
// a projection that computes it with a volatile function, so that is where they go.
func (t *translator) filter(r relation, condition resolved.Expr) relation {
	return t.filterBy(r, conjuncts(condition))
}

func (t *translator) filterBy(r relation, terms []resolved.Expr) relation {
	t.assess(r)
	var plain, subqueries, risky []resolved.Expr
	for _, term := range terms {
		// A join on such a term must stay a join, and not become a filtered cross product.
		if t.mayFail(term) && !t.isEquijoin(r, term) {
			risky = append(risky, term)
		} else if holdsCorrelatedSubquery(term) {
			subqueries = append(subqueries, term)
		} else {
			plain = append(plain, term)
		}
	}
	// A volatile subquery in the same WHERE would keep DuckDB from joining on the other terms.
	r = t.where(t.where(r, plain), subqueries)
	if len(risky) == 0 || !r.sifted {
		return t.where(r, risky)
	}
	r, verdict := t.judge(t.settle(r, risky...), risky)
	r.seams = nil
	return t.refine(r, " WHERE "+verdict)
}

func holdsCorrelatedSubquery(expr resolved.Expr) bool {
	subquery, isSubquery := expr.(*resolved.SubqueryExpr)
	return isSubquery && len(subquery.Outer) > 0 || slices.ContainsFunc(resolved.Operands(expr), holdsCorrelatedSubquery)
}

// assess notes which pending columns may fail.
func (t *translator) assess(r relation) {
	for _, computed := range r.pending {
		if _, known := t.risky[computed.Column.ID]; !known {
			t.risky[computed.Column.ID] = t.mayFail(computed.Expr)
		}
	}
}

// judge computes a condition as a column that DuckDB will not move.
func (t *translator) judge(r relation, terms []resolved.Expr) (judged relation, column string) {
	column = t.fresh()
	r, condition := t.allOf(r, terms)
	return r.extend("CASE WHEN random() < 2 THEN " + condition + " END AS " + column), column
}

func (t *translator) where(r relation, terms []resolved.Expr) relation {
	if len(terms) == 0 {
		return r
	}
	r, condition := t.allOf(t.settle(r, terms...), terms)
	return t.refine(r, " WHERE "+condition)
}

func (t *translator) allOf(r relation, terms []resolved.Expr) (relation, string) {
	var list []string
	r = t.perRow(r, func() { list = each(terms, func(term resolved.Expr) string { return t.condition(term).sql }) })
	return r, strings.Join(list, " AND ")
}

// condition keeps AND and OR plain. DuckDB short-circuits them in a filter, and finds a join's keys in them.
func (t *translator) condition(expr resolved.Expr) value {
	if subquery, isSubquery := expr.(*resolved.SubqueryExpr); isSubquery {
		t.onlyTruthCounts[subquery] = true
	}
	node, isCall := expr.(*resolved.Call)
	if !isCall || node.Name != "$and" && node.Name != "$or" {
		return t.expr(expr)
	}
	operator := " " + strings.TrimPrefix(node.Name, "$") + " "
	return t.connect(operator, each(node.Args, t.condition))
}

func conjuncts(condition resolved.Expr) []resolved.Expr {
	if condition == nil {
		return nil
	}
	and, isCall := condition.(*resolved.Call)
	if !isCall || and.Name != "$and" {
		return []resolved.Expr{condition}
	}
	var terms []resolved.Expr
	for _, operand := range and.Args {
		terms = append(terms, conjuncts(operand)...)
	}
	return terms
}

// isEquijoin reports whether a term equates two inputs of a join, or a subquery and the query around it.
func (t *translator) isEquijoin(r relation, term resolved.Expr) bool {
	equal, isCall := term.(*resolved.Call)
	if !isCall || equal.Name != "$equal" {
		return false
	}
	left, right := t.inputsOf(r, equal.Args[0]), t.inputsOf(r, equal.Args[1])
	return len(left) > 0 && len(right) > 0 && !maps.Equal(left, right)
}

const outerInput = -1

// inputsOf returns the inputs of a relation's joins that an expression reads, numbered from the left.
func (t *translator) inputsOf(r relation, expr resolved.Expr) map[int]bool {
	inputs := map[int]bool{}
	var visit func(resolved.Column)
	followed := map[int]bool{}
	visit = func(column resolved.Column) {
		switch v, declared := t.columns[column.ID]; {
		case t.outer[column.ID]:
			inputs[outerInput] = true
		case declared:
			input, _ := slices.BinarySearch(r.seams, v.serial)
			inputs[input] = true
		case !followed[column.ID]:
			followed[column.ID] = true
			if i := slices.IndexFunc(r.pending, func(c resolved.Computed) bool { return c.Column.ID == column.ID }); i >= 0 {
				resolved.Reads(r.pending[i].Expr, visit)
			}
		}
	}
	resolved.Reads(expr, visit)
	return inputs
}

// mayFail reports whether a term, or a pending column that it needs, can fail on some rows and not on others.
func (t *translator) mayFail(term resolved.Expr) bool {
	risky := t.rehearse(term).failsByRow
	resolved.Reads(term, func(column resolved.Column) { risky = risky || t.risky[column.ID] })
	return risky
}

// rehearse translates an expression for its traits alone. Subqueries are left out,
// or those in nested conditions would be translated twice at each level.
func (t *translator) rehearse(expr resolved.Expr) traits {
	t.rehearsing = true
	defer func() { t.rehearsing = false }()
	return t.expr(expr).traits
}
