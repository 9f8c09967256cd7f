// Package googlesql resolves GoogleSQL with Google's own analyzer, and is the
// only package that imports it.
//
// The analyzer is C++ turned into Go. It has one mutex for the whole process
// and overflows its stack without recovery, so text passes three gates:
//
//	checkText   size and brackets, from tokens alone
//	outline     depth and width, from the parser, which does not recurse
//	analyze     names and types; the tree is then copied into package resolved
package googlesql

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"

	gsql "github.com/goccy/go-googlesql"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Resolve analyzes one query over the tables of a scope, which may be nil.
func Resolve(ctx context.Context, sql string, scope warehouse.Scope) (query *resolved.Query, err error) {
	defer catch(&err)
	return newResolver(ctx, Environment{Scope: scope}).query(&Source{text: sql}), nil
}

// Resolve analyzes one statement of a script. It asks the scope for the tables
// that the text names, and holds no lock while it does. Bad or oversized SQL is
// a fault.Invalid, at its place in the script.
func (e Environment) Resolve(ctx context.Context, source *Source) (statement Statement, err error) {
	defer catch(&err)
	r := newResolver(ctx, e)
	r.within(source, func(a *analysis) { statement = Statement{Action: a.action(), Source: a.source} })
	return r.finished(statement, source), nil
}

func (r resolver) finished(statement Statement, written *Source) Statement {
	statement.Reads, statement.ReadsWorkingTables = slices.Sorted(maps.Keys(r.reads)), r.readsWorking
	statement.resolver, statement.written = r, written
	return statement
}

// A resolver resolves one statement, and the views and functions that it leads to.
type resolver struct {
	*progress
	env Environment
	// depth counts the views and functions around the text at hand.
	depth int
}

// progress is shared by all the texts of one statement.
type progress struct {
	ctx          context.Context
	reads        map[string]bool
	readsWorking bool
	reach        reach
	views        map[*Table]*resolved.Relation
	routines     map[*Function]*routine
	// scoped has the scope's answers, so that a name means one thing throughout. An unknown name has nil.
	scoped map[string]*warehouse.Relation
	// variables are the uses of variables that the analyzer's tree shows.
	variables map[use]bool
	// columns and calls count the column ids given out and the functions written in.
	columns, calls int
}

func newResolver(ctx context.Context, env Environment) resolver {
	return resolver{env: env, progress: &progress{
		ctx: ctx, reads: map[string]bool{}, views: map[*Table]*resolved.Relation{}, routines: map[*Function]*routine{},
		reach: newReach(), scoped: map[string]*warehouse.Relation{}, variables: map[use]bool{},
	}}
}

// An analysis is one text on its way through the analyzer.
type analysis struct {
	resolver
	// written is the text before its names were rewritten, and source the text after.
	written, source *Source
	outline         *outline
	relations       map[string]*resolved.Relation
	functions       map[string]*Function
	// hasTemplates is set once an ANY TYPE function was written in, and
	// templateParameters are those that a WITH clause may have read.
	hasTemplates       bool
	templateParameters []string
	// regroups is set in a second try, in which keys of GROUP BY that name a variable become positions.
	regroups bool
	// bodies remembers bodyOf.
	bodies map[*Function]string
	// output owns the analyzer's tree, and catalog what that points to.
	output  *gsql.AnalyzerOutput
	catalog gsql.CatalogNode
}

// within parses and rewrites a text, and hands it to work. An error is placed in the script.
func (r resolver) within(source *Source, work func(*analysis)) {
	for regroups := false; ; regroups = true {
		a := &analysis{resolver: r, written: source, source: source, regroups: regroups, functions: map[string]*Function{}, bodies: map[*Function]string{}}
		err := attempt(func() {
			a.read()
			work(a)
		})
		runtime.KeepAlive(a)
		if err == nil {
			return
		}
		if !a.mayNeedRegrouping(err) {
			stop(a.source.Locate(err))
		}
	}
}

func (r resolver) query(source *Source) (query *resolved.Query) {
	r.within(source, func(a *analysis) {
		if _, isQuery := a.outline.root.node.(*gsql.ASTQueryStatement); !isQuery {
			a.refuseStatement()
		}
		query = a.action().(*resolved.Query)
	})
	return query
}

// nested resolves the text of a view or a function, whose places mean nothing to whoever uses it.
func (r resolver) nested(what string, env Environment, work func(resolver)) {
	if r.depth++; r.depth > MaxNesting {
		stop(fault.Invalid("Views and functions are nested more than %d deep, or refer to themselves", MaxNesting))
	}
	r.env = env
	err := attempt(func() { work(r) })
	if placed, ok := errors.AsType[*sqltext.Error](err); ok {
		err = &fault.Error{Code: fault.Code(err), Message: "In " + what + ": " + placed.Err.Error()}
	}
	if err != nil {
		stop(err)
	}
}

// read gets the text ready for the analyzer, and finds what it names.
func (a *analysis) read() {
	a.rewrite()
	a.relations = a.outline.widths(a.relation).relations
}

func (a *analysis) analyze() gsql.ResolvedStatementNode {
	if err := context.Cause(a.ctx); err != nil {
		stop(err)
	}
	// A factory keeps every type that it ever made, so each text has its own.
	types := must(gsql.NewTypeFactory())
	a.catalog = a.newCatalog(types)
	var err error
	if a.output, err = gsql.AnalyzeStatement(a.source.text, bigQuery().analyzer, a.catalog, types); err != nil {
		failure := analysisError(a.source.text, err)
		placed, isPlaced := errors.AsType[*sqltext.Error](failure)
		if limit, found := a.templateLimit(err.Error()); found && isPlaced {
			failure = unsupported(a.source.text, placed.Offset, limit)
		}
		stop(failure)
	}
	return must(a.output.ResolvedStatement())
}

func (a *analysis) action() any {
	switch node := a.outline.root.node.(type) {
	case *gsql.ASTQueryStatement:
		return newCopier(a).query(a.analyze().(*gsql.ResolvedQueryStmt))
	case *gsql.ASTInsertStatement, *gsql.ASTUpdateStatement, *gsql.ASTDeleteStatement, *gsql.ASTMergeStatement, *gsql.ASTTruncateStatement:
		return a.dml()
	case *gsql.ASTCreateTableStatement:
		return a.createTable(node)
	case *gsql.ASTCreateViewStatement:
		return a.createView(node)
	case *gsql.ASTCreateFunctionStatement:
		return a.createFunction(node)
	case *gsql.ASTDropStatement:
		return a.drop(node)
	case *gsql.ASTDropFunctionStatement:
		return a.dropFunction(node)
	case *gsql.ASTAlterTableStatement:
		return a.alterTable(node)
	}
	a.refuseStatement()
	return nil
}

func (a *analysis) refuseStatement() {
	node := a.outline.root.node
	a.refuse(node, "The statement "+statementName(node))
}

func (a *analysis) refuse(node gsql.ASTNode, what string) {
	stop(unsupported(a.source.text, startOf(node), what))
}

func (a *analysis) fail(node gsql.ASTNode, err error) {
	stop(sqltext.ErrorAt(a.source.text, startOf(node), err))
}

func (p *progress) newColumn(t schema.Type) resolved.Column {
	p.columns++
	return resolved.Column{ID: p.columns, Type: t}
}
