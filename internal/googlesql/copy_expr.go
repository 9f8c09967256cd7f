package googlesql

import (
	"strings"

	gsql "github.com/goccy/go-googlesql"

	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
)

var nullHandlings = map[gsql.ResolvedNonScalarFunctionCallBaseEnums_NullHandlingModifier]resolved.NullHandling{
	gsql.ResolvedNonScalarFunctionCallBaseEnums_NullHandlingModifierIgnoreNulls:  resolved.IgnoreNulls,
	gsql.ResolvedNonScalarFunctionCallBaseEnums_NullHandlingModifierRespectNulls: resolved.RespectNulls,
}

var boundKinds = map[gsql.ResolvedWindowFrameExprEnums_BoundaryType]resolved.BoundKind{
	gsql.ResolvedWindowFrameExprEnums_BoundaryTypeUnboundedPreceding: resolved.UnboundedPreceding,
	gsql.ResolvedWindowFrameExprEnums_BoundaryTypeOffsetPreceding:    resolved.Preceding,
	gsql.ResolvedWindowFrameExprEnums_BoundaryTypeCurrentRow:         resolved.CurrentRow,
	gsql.ResolvedWindowFrameExprEnums_BoundaryTypeOffsetFollowing:    resolved.Following,
	gsql.ResolvedWindowFrameExprEnums_BoundaryTypeUnboundedFollowing: resolved.UnboundedFollowing,
}

var subqueryKinds = map[gsql.ResolvedSubqueryExprEnums_SubqueryType]resolved.SubqueryKind{
	gsql.ResolvedSubqueryExprEnums_SubqueryTypeScalar: resolved.ScalarSubquery,
	gsql.ResolvedSubqueryExprEnums_SubqueryTypeArray:  resolved.ArraySubquery,
	gsql.ResolvedSubqueryExprEnums_SubqueryTypeExists: resolved.ExistsSubquery,
	gsql.ResolvedSubqueryExprEnums_SubqueryTypeIn:     resolved.InSubquery,
}

func (c *copier) expr(node gsql.ResolvedExprNode) resolved.Expr {
	if node == nil {
		return nil
	}
	defer c.enter(node)()
	if ref, ok := node.(*gsql.ResolvedColumnRef); ok {
		column := c.columnRef(ref)
		return &resolved.Ref{Node: resolved.Node{Type: column.Type, Offset: c.offset}, Column: column}
	}

	head := resolved.Node{Type: c.operandType(must(node.Type())), Offset: c.offset}
	switch n := node.(type) {
	case *gsql.ResolvedLiteral:
		return c.literal(head, n)
	case *gsql.ResolvedFunctionCall:
		return c.scalarCall(head, n)
	case *gsql.ResolvedConstant:
		return c.variable(head, n)
	case *gsql.ResolvedArgumentRef:
		return c.argument(head, n)
	case *gsql.ResolvedGetJsonField:
		return c.jsonField(head, n)
	case *gsql.ResolvedAggregateFunctionCall:
		return c.aggregateCall(head, n)
	case *gsql.ResolvedAnalyticFunctionCall:
		return c.windowCall(head, n)
	case *gsql.ResolvedCast:
		return c.cast(head, n)
	case *gsql.ResolvedMakeStruct:
		return &resolved.MakeStruct{Node: head, Fields: each(must(n.FieldList()), c.expr)}
	case *gsql.ResolvedGetStructField:
		return &resolved.GetField{Node: head, Struct: c.expr(must(n.Expr())), Index: int(must(n.FieldIdx()))}
	case *gsql.ResolvedWithExpr:
		return &resolved.Let{Node: head, Bindings: c.computedList(must(n.AssignmentList())), Body: c.expr(must(n.Expr()))}
	case *gsql.ResolvedSubqueryExpr:
		return c.capturingArguments(func() *resolved.SubqueryExpr { return c.subqueryExpr(head, n) })
	}
	c.refuseNode(node)
	return nil
}

func (c *copier) call(head resolved.Node, n *gsql.ResolvedFunctionCallBase) resolved.Call {
	// The arguments' types say all that the signature does.
	must(n.Signature())
	name := strings.Join(must(must(n.Function()).FunctionNamePath()), ".")
	if name == "collate" {
		c.refuse("COLLATE")
	}
	return resolved.Call{
		Node: head,
		Name: name,
		Args: each(must(n.ArgumentList()), c.expr),
		Safe: must(n.ErrorMode()) == gsql.ResolvedFunctionCallBaseEnums_ErrorModeSafeErrorMode,
	}
}

func (c *copier) aggregateCall(head resolved.Node, n *gsql.ResolvedAggregateFunctionCall) *resolved.AggregateCall {
	call := &resolved.AggregateCall{
		Call:     c.call(head, n.ResolvedFunctionCallBase),
		Distinct: must(n.Distinct()),
		Nulls:    nullHandlings[must(n.NullHandlingModifier())],
		Order:    each(must(n.OrderByItemList()), c.sortKey),
		Limit:    c.expr(must(n.Limit())),
	}
	switch having := must(n.HavingModifier()); {
	case call.Name == "max_by" || call.Name == "min_by":
		if having != nil || call.Distinct {
			c.refuse("A modifier in MAX_BY or MIN_BY")
		}
		call.Args, call.Having = call.Args[:1], &resolved.Having{Value: call.Args[1], Max: call.Name == "max_by"}
	case having != nil:
		call.Having = &resolved.Having{
			Value: c.expr(must(having.HavingExpr())),
			Max:   must(having.Kind()) == gsql.ResolvedAggregateHavingModifierEnums_HavingModifierKindMax,
		}
	}
	return call
}

func (c *copier) windowCall(head resolved.Node, n *gsql.ResolvedAnalyticFunctionCall) *resolved.WindowCall {
	call := &resolved.WindowCall{
		Call:     c.call(head, n.ResolvedFunctionCallBase),
		Distinct: must(n.Distinct()),
		Nulls:    nullHandlings[must(n.NullHandlingModifier())],
	}
	bound := func(end *gsql.ResolvedWindowFrameExpr) resolved.Bound {
		return resolved.Bound{Kind: boundKinds[must(end.BoundaryType())], Distance: c.expr(must(end.Expression()))}
	}
	if frame := must(n.WindowFrame()); frame != nil {
		call.Frame = &resolved.Frame{
			Range: must(frame.FrameUnit()) == gsql.ResolvedWindowFrameEnums_FrameUnitRange,
			Start: bound(must(frame.StartExpr())),
			End:   bound(must(frame.EndExpr())),
		}
	}
	return call
}

func (c *copier) subqueryExpr(head resolved.Node, n *gsql.ResolvedSubqueryExpr) *resolved.SubqueryExpr {
	kind, known := subqueryKinds[must(n.SubqueryType())]
	if !known {
		c.refuse("LIKE with a subquery")
	}
	return &resolved.SubqueryExpr{
		Node:     head,
		Kind:     kind,
		Needle:   c.expr(must(n.InExpr())),
		Outer:    each(must(n.ParameterList()), c.columnRef),
		Subquery: c.subquery(must(n.Subquery())),
	}
}

// jsonField reads json.name as json['name'].
func (c *copier) jsonField(head resolved.Node, n *gsql.ResolvedGetJsonField) resolved.Expr {
	name := &resolved.Literal{Node: resolved.Node{Type: schema.Of(schema.String), Offset: head.Offset}, Value: must(n.FieldName())}
	return &resolved.Call{Node: head, Name: "$subscript", Args: []resolved.Expr{c.expr(must(n.Expr())), name}}
}
