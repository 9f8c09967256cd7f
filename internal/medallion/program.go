package medallion

import (
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/typing"
)

// Layer starts the SQL name of each of its tables.
type Layer string

// The layers. Rejected has the rows of Bronze that Silver lacks.
const (
	Bronze   Layer = "bronze"
	Silver   Layer = "silver"
	Rejected Layer = "rejected"
	Gold     Layer = "gold"
)

// Table gives a table's or mart's name in SQL.
func (l Layer) Table(name string) string { return string(l) + "_" + name }

// The columns that Bronze adds to a source's. A source's own never start with an underscore and a letter.
const (
	ColumnIngestAt = "_ingest_at" // TIMESTAMP
	ColumnSource   = "_source"    // STRING
	ColumnRow      = "_row"       // INT64, from 1 in each file or read
	// ColumnExtra is a JSON array of the cells past the header, or NULL.
	ColumnExtra = "_extra"
	// ColumnSequence is unique, and rises in order of arrival. Users' SQL does not see it.
	ColumnSequence = "_sequence"
	// ColumnNumbers lists, as ",a,b,", the row's cells that the source held as numbers, whose
	// point is a decimal point whatever the column's text uses. It is never NULL, and users' SQL does not see it.
	ColumnNumbers = "_numbers"
)

// HeldAsNumber is true of a row of Bronze whose ColumnNumbers lists a column.
func HeldAsNumber(column string) string {
	return "STRPOS(" + ColumnNumbers + ", " + sqltext.String(","+column+",") + ") > 0"
}

// Serials starts ColumnNumbers where a number that is a date counts days as Excel does, from 1900.
const Serials = "1900"

// ColumnVerdict is NULL in a Silver row that stays, and otherwise one of the reasons.
const ColumnVerdict = "_verdict"

// The reasons for rejecting a row.
const (
	Invalid   = "invalid"
	Duplicate = "duplicate"
	Filtered  = "filtered"
)

// Reading is what a run found out about a declared column.
type Reading struct {
	typing.Format
	// Absent makes the column NULL, and drops its rules.
	Absent bool `json:"absent,omitempty"`
}

// Readings go by a table's name and then a column's. One that is missing is as declared.
type Readings map[string]map[string]Reading

// Program is a compiled definition.
type Program struct {
	// Nodes come after all that they read. A Rejected one directly follows its Silver.
	Nodes  []Node
	KPIs   []Figure
	Charts []Plot
	// Needed lists, by a table's name, the declared columns that a key, rule, step, check, mart or chart depends on.
	Needed map[string][]string
}

// Node is one table of a program.
type Node struct {
	// Name is its name in SQL, and Declared that of its table or mart in the definition.
	Name, Declared string
	Layer          Layer
	// Reads are the nodes that SQL names. It sees Bronze's hidden columns, and all of a node's Stored as Whole(name).
	Reads []string
	// SQL returns Stored, in order. It is empty for Bronze, whose Stored are only those that the definition uses.
	SQL    string
	Stored []schema.Field
	// View, if set, selects the rows and Columns that users and other nodes see, from warehouse.ViewSource.
	View    string
	Columns []schema.Field
	// Grain are the Columns that tell rows apart. If there are none, a row is a row of Bronze, or the only one.
	Grain []string
	// Single is set for a mart that has one row at most.
	Single bool
	// Personal are the Columns that are marked, or computed from one that is.
	Personal []string
	// Unique are the sets of Columns that a run must verify: those that are declared, and not so by construction.
	Unique [][]string
	Checks Checks
	Layout
}

// Whole names a node without its View.
func Whole(name string) string { return "whole_" + name }

// Figure is a KPI, with a query of one value.
type Figure struct {
	KPI
	SQL string
}

// Plot is a chart, with a query of its X and then each Y, in order.
type Plot struct {
	Chart
	SQL string
}
