package translate

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
)

// Settings must be applied to a database before it runs what Query writes.
//
// DuckDB's depth limit is below the analyzer's, and three of its passes are unsound:
//
//	common_subexpressions  lifts an operand out of COALESCE, to fail on rows that never needed it
//	join_elimination       fails an assertion on a correlated ARRAY of an aggregate
//	projection_pullup      loses a LIMIT over a LEFT JOIN whose right side is known to be empty
const Settings = `SET GLOBAL disabled_optimizers = 'common_subexpressions,join_elimination,projection_pullup'; SET GLOBAL max_expression_depth = 10000`

// MaxSteps bounds a chain of filters, joins, windows, subqueries and the like. DuckDB
// walks its plan by recursion, and a deep one overflows the stack and ends the process.
// Planning time also grows with about the cube of this.
const MaxSteps = 600

// maxBytes bounds the translation, which repeats a view for each use of it.
const maxBytes = 16 << 20

// Query writes one SELECT whose outputs are c1, c2 and so on. Now is the value of
// CURRENT_TIMESTAMP. What has no exact translation is a fault.Unimplemented.
func Query(query *resolved.Query, now time.Time) (sql string, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *sqltext.Error:
			err = cause
		default:
			panic(cause)
		}
	}()
	t := &translator{now: now.UTC().Truncate(time.Microsecond), scope: newScope(), text: query.SQL}
	t.opaque, t.effects = map[string]bool{}, map[*resolved.SubqueryExpr]traits{}
	t.onlyTruthCounts = map[*resolved.SubqueryExpr]bool{}
	r := t.settleAll(t.scan(query.Scan))
	outputs := make([]string, len(query.Outputs))
	for i, output := range query.Outputs {
		if query.Internal {
			outputs[i] = "CAST(" + t.column(output.Column).sql + " AS " + t.typeName(output.Column.Type) + ") AS " + resolved.OutputName(i)
		} else {
			outputs[i] = t.output(output).sql + " AS " + resolved.OutputName(i)
		}
	}
	return t.withHoisted(r.selecting(outputs...) + orderBy(r.order)), nil
}

// A translator writes one statement. It refuses by panicking with a *sqltext.Error.
type translator struct {
	*scope
	now  time.Time
	text string
	// offset is the place of the expression at hand. Inside a view it stays put.
	offset, views int
	// names, draws and bytes count the names made, the volatile calls, and the text written.
	names, draws, bytes int
	// depth and lambdaCost estimate the height of DuckDB's plan, and its work on binding lambdas.
	depth, lambdaCost int
	rehearsing        bool
	laziness
	hoisting
}

// A scope gives meaning to the ids of one resolved.Query. Each use of a view has its own.
type scope struct {
	columns map[int]value
	// outer marks the columns that the subquery at hand takes from the queries around it.
	outer map[int]bool
	// risky tells, of pending columns, whether they may fail.
	risky map[int]bool
	// shared names the WITH entries that are read more than once.
	shared map[*resolved.WithEntry]sharedEntry
	// iterations names the rows that the step of each recursive query reads.
	iterations map[*resolved.Recursive]sharedEntry
}

func newScope() *scope {
	return &scope{
		columns: map[int]value{}, risky: map[int]bool{},
		shared: map[*resolved.WithEntry]sharedEntry{}, iterations: map[*resolved.Recursive]sharedEntry{},
	}
}

// fresh returns a name that is unique in the statement, so that none needs qualifying.
func (t *translator) fresh() string {
	t.names++
	return "v" + strconv.Itoa(t.names)
}

// declare gives a column its name in DuckDB.
func (t *translator) declare(column resolved.Column) string {
	v := variable(t.fresh(), column.Type)
	v.serial = t.names
	t.columns[column.ID] = v
	return v.sql
}

func (t *translator) column(column resolved.Column) value {
	if t.outer[column.ID] {
		t.dependencies++
	}
	v, declared := t.columns[column.ID]
	if !declared && t.rehearsing {
		return variable("pending", column.Type)
	} else if !declared {
		t.refuse("This use of a column")
	}
	return v
}

func (t *translator) columnNames(columns []resolved.Column) []string {
	return each(columns, func(column resolved.Column) string { return t.column(column).sql })
}

func (t *translator) at(offset int) (leave func()) {
	outer := t.offset
	if t.views == 0 {
		t.offset = offset
	}
	return func() { t.offset = outer }
}

func (t *translator) refuse(format string, args ...any) {
	t.stop(fault.Unimplemented("%s is not supported", fmt.Sprintf(format, args...)))
}

func (t *translator) stop(err error) { panic(sqltext.ErrorAt(t.text, t.offset, err)) }

// spend counts text that the input does not bound.
func (t *translator) spend(sql string) string {
	if t.bytes += len(sql); t.bytes > maxBytes {
		t.stop(fault.Exhausted("The query is too large once its views and types are written out"))
	}
	return sql
}

// deepen counts a step of the plan.
func (t *translator) deepen() {
	if t.depth++; t.depth > MaxSteps {
		t.stop(fault.Exhausted("The query is too complex: the limit is %d steps, each resting on the one before", MaxSteps))
	}
}

// sideBySide translates inputs that do not rest on each other.
func (t *translator) sideBySide(inputs int, translate func(index int)) {
	base, deepest := t.depth, t.depth
	for i := range inputs {
		t.depth = base
		translate(i)
		deepest = max(deepest, t.depth)
	}
	t.depth = deepest
}

// typeName is Type, for a type that may have no place in DuckDB.
func (t *translator) typeName(typ schema.Type) string {
	if contains(typ, func(part schema.Type) bool { return !isNested(part) && Type(part) == "" }) {
		t.refuse("Type %s", typ)
	}
	return t.spend(Type(typ))
}

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func commas(items []string) string { return strings.Join(items, ", ") }
