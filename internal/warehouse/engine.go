package warehouse

import (
	"context"
	"time"

	"github.com/eclusa-data/eclusa/internal/schema"
)

// Engine runs GoogleSQL for a tenant. It gives BigQuery's answer or a fault:
// Invalid for bad SQL, Unimplemented for what it cannot answer exactly,
// OutOfRange for a failure on the data, and Exhausted past a limit. A fault
// that has a place in the text is wrapped in a *sqltext.Error. Cancelling the
// context stops the query.
type Engine interface {
	// Describe resolves every statement of a script, and runs none.
	Describe(ctx context.Context, query Query) (Description, error)
	// Explain is Describe with the engine's plan for each statement.
	Explain(ctx context.Context, query Query) (Description, error)
	// Objects lists the tables, views and functions that the tenant's SQL has stored, by name.
	Objects(ctx context.Context, tenant string) ([]Object, error)
	// Query runs a script to its end, once, and returns the first page of its last result.
	Query(ctx context.Context, query Query, pageSize int) (Page, error)
	// NextPage continues a result. An expired token, or another tenant's, is NotFound.
	NextPage(ctx context.Context, tenant, token string, pageSize int) (Page, error)
	// Build stores the rows of a script's last query in a scratch table, replacing any of that name.
	// The table appears whole or not at all.
	Build(ctx context.Context, query Query, scratch string) (Built, error)
}

// Query is a GoogleSQL statement or script, with everything that it may reach.
type Query struct {
	Tenant string
	SQL    string
	Scope  Scope
	// Writable lets it change the tenant's working tables, views and functions.
	// Temporary ones need no leave, and the scope's tables are always read-only.
	Writable bool
	// Wrote, if set, is told the name of each lasting object that a statement has written to.
	Wrote func(name string)
	// Batch gives it the long time limit of a run.
	Batch bool
	// Anew marks a single query that one Work may ask twice, and whose tables may change in between.
	// It rejoins no job, and stops any earlier one that is still building the same table.
	Anew bool
	// Preludes run first, and may write. The script sees their temporary objects and variables.
	Preludes []string
	// Once, if set, names the execution. A repeat skips the writes that have landed, as far
	// as its statements are the same, and fails if one of those has changed what it reads first.
	Once string
	// Functions, by name in lower case, stand in for the tenant's stored functions of those names, if any.
	Functions map[string]Function
	// Now, if set, is the time that every statement sees as the present.
	Now time.Time
	// Sandbox, if set, keeps all that the scripts write to themselves, and forgets it afterwards.
	Sandbox *Sandbox
	// MaxBytesBilled, if set, lowers the tenant's ceiling on a Billed warehouse.
	MaxBytesBilled int64
}

// Sandbox is a private view of a tenant's working tables, views and functions.
type Sandbox struct {
	// Copies are scratch tables, each built by SELECT * from the working table of that name, which they stand in for.
	Copies map[string]Table
}

// Function is a SQL function, as its text.
type Function struct {
	Parameters []Parameter `json:"parameters"`
	// Returns is empty if the body decides.
	Returns string `json:"returns,omitempty"`
	Body    string `json:"body"`
	// Language is empty for SQL. With "js", Body is JavaScript.
	Language string `json:"language,omitempty"`
}

// Parameter is a function's parameter. An empty Type is ANY TYPE.
type Parameter struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
}

// PreludeError is the failure of one of a query's preludes.
type PreludeError struct {
	Index int
	Err   error
}

func (e *PreludeError) Error() string { return e.Err.Error() }
func (e *PreludeError) Unwrap() error { return e.Err }

// Object is something that a tenant's SQL has stored.
type Object struct {
	// Kind is TABLE, VIEW or FUNCTION.
	Kind, Name string
	// Function is set for a function.
	Function *Function
}

// Scope gives the platform's table names their meaning.
type Scope interface {
	// Relation resolves a bare table name, in any letter case. An unknown one is NotFound.
	Relation(ctx context.Context, name string) (Relation, error)
}

// Relation is the rows of a stored table, or a view of them.
type Relation struct {
	Table Table
	// View, if set, is a GoogleSQL query that reads Table under the name
	// ViewSource, and nothing else. The relation has its columns and rows.
	View string
	// Yields leaves the name to a working table or view, if the tenant has or makes one.
	Yields bool
}

// ViewSource is what a Relation's view calls its table.
const ViewSource = "stored"

// Description is what a query would return and read.
type Description struct {
	// Columns are named as the query names them: maybe twice, maybe not at all.
	Columns []schema.Field
	// Nulls marks the columns that are a bare NULL, whose type the query never chose.
	Nulls []bool
	// Origins lists, for each column, the columns of the scope's tables that its values may be computed from.
	Origins [][]Origin
	// Functions are the stored functions that it calls, however indirectly, and does not itself create.
	Functions map[string]Function
	// WorkingTables lists the working tables that exist now and that it reads or writes, sorted.
	WorkingTables []string
	// Reads lists the tables and views that it reads, in lower case and sorted.
	Reads []string
	// Plan is set by Explain.
	Plan string
}

// Origin is a column of a stored table, under the stored table's name.
type Origin struct{ Table, Column string }

// Page is a run of rows, with values as package schema describes them.
type Page struct {
	Columns   []schema.Field
	Rows      [][]any
	TotalRows int64
	// NextToken is empty on the last page.
	NextToken string
	// AffectedRows is how many rows the last statement changed, if it was DML.
	AffectedRows int64
}

// Built is a scratch table that holds a query's result.
type Built struct {
	// Table's columns are c1, c2 and so on, since the query's names need not be usable.
	Table Table `json:"table"`
	// Names are the query's own column names, by position.
	Names []string `json:"names"`
	// Nulls marks the columns that are a bare NULL, whose type the query never chose.
	Nulls []bool `json:"nulls"`
	Rows  int64  `json:"rows"`
}
