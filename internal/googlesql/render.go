package googlesql

import (
	"context"
	"runtime"
	"strings"
	"time"

	gsql "github.com/goccy/go-googlesql"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// Site is what a statement's names become on BigQuery. Each function returns a quoted path.
type Site struct {
	// Managed takes the stored name of a scope's table, Working that of a Table, and Model a model's name.
	Managed, Working, Model func(name string) string
	// Now, if set, replaces CURRENT_TIMESTAMP and its kin.
	Now time.Time
	// FunctionPrefix, if set, keeps its functions apart from those of other statements in one job.
	FunctionPrefix string
}

// A Rendering is a statement as the user wrote it, but needing nothing from its script or its tenant:
//
//	SELECT twice(n) FROM v WHERE n > least
//
//	CREATE TEMP FUNCTION eclusa_f1(`x` INT64) AS (x * 2);
//	SELECT eclusa_f1(n) FROM (SELECT n FROM `p.d.work_1` AS `w`) AS `v` WHERE n > CAST(3 AS INT64)
type Rendering struct {
	// functions are the statements that go before it.
	functions string
	source    *Source
	// head is where a recursive query's WITH clause ends, or a new table's name.
	head int
	// options is where a new table's definition has room for its options.
	options int
	// isOrdered is set for a query whose rows may have an order.
	isOrdered bool
}

// Render writes a query, DML, CREATE TABLE or Model statement for BigQuery.
func (s Statement) Render(ctx context.Context, site Site) (rendering Rendering, err error) {
	defer catch(&err)
	s.resolver.ctx = ctx
	return s.resolver.render(s.written, site, s.Opaque), nil
}

func (r resolver) render(source *Source, site Site, opaque bool) (rendering Rendering) {
	whole := &rendition{site: site, opaque: opaque, functions: map[*Function]string{}, views: map[*Table]string{}, names: map[string]bool{}}
	whole.write(r, source, func(w *renderer) {
		w.statement()
		w.variables()
		rendering = w.finish()
	})
	rendering.functions = whole.prelude.String()
	return rendering
}

// A rendition is shared by all the texts of one statement.
type rendition struct {
	site      Site
	opaque    bool
	prelude   strings.Builder
	functions map[*Function]string
	views     map[*Table]string
	// names has every column and alias that was met, in lower case.
	names map[string]bool
}

// A renderer collects the edits of one text.
type renderer struct {
	*analysis
	whole *rendition
	edits []edit
	// mentions are the paths that start with a variable's name, and arrays those in FROM that are no table.
	mentions []mention
	arrays   []*syntax
}

func (whole *rendition) write(r resolver, source *Source, work func(*renderer)) {
	a := &analysis{resolver: r, written: source, source: source}
	defer runtime.KeepAlive(a)
	err := attempt(func() {
		if err := checkText(source.text); err != nil {
			stop(err)
		}
		a.outline = readOutline(bigQuery(), source.text)
		work(&renderer{analysis: a, whole: whole})
	})
	if err != nil {
		stop(source.Locate(err))
	}
}

// inner renders the text of a view or a function.
func (w *renderer) inner(what string, env Environment, text string) (rendered string) {
	w.nested(what, env, func(r resolver) {
		w.whole.write(r, &Source{text: text}, func(inner *renderer) {
			inner.statement()
			rendered = inner.finish().source.text
		})
	})
	return rendered
}

func (w *renderer) statement() {
	root := w.outline.root
	parts := root.children
	switch root.node.(type) {
	case *gsql.ASTQueryStatement:
	case *gsql.ASTCreateTableStatement, *gsql.ASTCreateFunctionStatement:
		// Neither name is looked up.
		parts = parts[1:]
	case *gsql.ASTCreateModelStatement, *gsql.ASTDropStatement:
		w.model(parts[0])
		parts = parts[1:]
	default:
		if w.outline.target() == nil {
			w.refuseStatement()
		}
		w.target()
		parts = parts[1:]
	}
	for _, part := range parts {
		w.visit(part, root, nil)
	}
	w.checkArrays()
}

func (w *renderer) finish() (rendering Rendering) {
	root := w.outline.root
	start, end := startOf(root.node), endOf(root.node)
	head, options := start, end
	switch node := root.node.(type) {
	case *gsql.ASTQueryStatement:
		query := must(node.Query())
		if with := must(query.WithClause()); with != nil && must(with.Recursive()) {
			head = endOf(with)
		}
		rendering.isOrdered = isOrdered(root.children[0])
	case *gsql.ASTCreateTableStatement:
		head = endOf(must(node.Name()))
		if query := must(node.Query()); query != nil {
			options = w.last("AS", startOf(query))
		}
		if list := must(node.OptionsList()); list != nil {
			// What the analyzer lets through changes no answer.
			from := w.last("OPTIONS", startOf(list)+len("OPTIONS"))
			w.edits = append(w.edits, edit{start: from, end: endOf(list), anchor: from})
		}
	}
	w.edits = append(w.edits, edit{end: start, anchor: start}, edit{start: end, end: len(w.source.text), anchor: end})
	rendering.source = w.source.edited(w.edits...)
	rendering.head, rendering.options = moved(head, w.edits), moved(options, w.edits)
	if len(rendering.source.text)+w.whole.prelude.Len() > MaxBytes {
		w.fail(root.node, fault.Exhausted("With its views, functions and variables written in, the statement is longer than BigQuery's limit of 1 MB"))
	}
	return rendering
}

// moved is where an offset lies after some edits.
func moved(offset int, edits []edit) int {
	after := offset
	for _, e := range edits {
		if e.end <= offset {
			after += len(e.text) - (e.end - e.start)
		}
	}
	return after
}

func isOrdered(query *syntax) bool {
	for _, child := range query.children {
		switch child.node.(type) {
		case *gsql.ASTOrderBy, *gsql.ASTPipeOrderBy, *gsql.ASTPipeAggregate:
			return true
		case *gsql.ASTQuery:
			if isOrdered(child) {
				return true
			}
		}
	}
	return false
}

// visit takes the names of the WITH entries in reach. A path that it does not know the role of stays an expression.
func (w *renderer) visit(s, parent *syntax, with *named) {
	parts := s.children
	switch node := s.node.(type) {
	case *gsql.ASTQuery:
		w.query(s, with)
		return
	case *gsql.ASTTablePathExpression:
		if pathOf(parts[0]) != nil {
			w.table(parts[0], must(node.Alias()) != nil, with)
			parts = parts[1:]
		}
	case *gsql.ASTTableClause:
		if pathOf(parts[0]) != nil {
			w.tableArgument(s, with)
			parts = parts[1:]
		}
	case *gsql.ASTModelClause:
		w.model(parts[0])
		return
	case *gsql.ASTTVF:
		w.tableFunction(parts[0])
		parts = parts[1:]
	case *gsql.ASTFunctionCall:
		w.call(s)
		parts = parts[1:]
	case *gsql.ASTSystemVariableExpr:
		w.edits = append(w.edits, replace(node, typedLiteral(w.env.Variables[w.systemVariable(s)])))
		return
	case *gsql.ASTPathExpression:
		if name := pathOf(s)[0]; w.env.Variables[name] != nil {
			w.mentions = append(w.mentions, mention{s, use{name, w.source.offsetInScript(startOf(node))}, lendsName(s, parent)})
		}
		return
	case *gsql.ASTAlias:
		w.whole.names[identifier(must(node.Identifier()))] = true
	case *gsql.ASTOptionsEntry:
		if name := identifier(must(node.Name())); name == "model_path" || name == "library" {
			w.refuse(node, "The option "+name+", which reads a file,")
		}
	case *gsql.ASTOptionsList:
		if _, isTable := w.outline.root.node.(*gsql.ASTCreateTableStatement); isTable {
			return
		}
	case *gsql.ASTSimpleType:
		return
	case *gsql.ASTForSystemTime:
		w.refuse(node, "FOR SYSTEM_TIME AS OF")
	case *gsql.ASTConnectionClause, *gsql.ASTWithConnectionClause, *gsql.ASTParameterExpr,
		*gsql.ASTGraphTableQuery, *gsql.ASTSequenceArg, *gsql.ASTPipeInsert, *gsql.ASTPipeCreateTable, *gsql.ASTPipeExportData:
		w.refuse(node, statementName(node))
	}
	// The struct around a field without a name decides whether it takes one.
	if _, isField := s.node.(*gsql.ASTStructConstructorArg); !isField || len(parts) > 1 {
		parent = s
	}
	for _, part := range parts {
		w.visit(part, parent, with)
	}
}

func (w *renderer) query(s *syntax, with *named) {
	for _, part := range s.children {
		switch part.node.(type) {
		case *gsql.ASTWithClause:
			with = w.entries(part, with)
		case *gsql.ASTPipeWith:
			with = w.entries(part.children[0], with)
		default:
			w.visit(part, s, with)
		}
	}
}

func (w *renderer) entries(clause *syntax, with *named) *named {
	declare := func(entry *syntax) {
		name := identifier(entryName(entry))
		if strings.Contains(name, ".") {
			// BigQuery may take it for a table's path.
			w.refuse(entryName(entry), "A dot in the name of a WITH entry")
		}
		with = &named{name: name, outer: with}
	}
	if must(clause.node.(*gsql.ASTWithClause).Recursive()) {
		for _, entry := range clause.children {
			declare(entry)
		}
	}
	for _, entry := range clause.children {
		w.visit(entry, clause, with)
		declare(entry)
	}
	return with
}
