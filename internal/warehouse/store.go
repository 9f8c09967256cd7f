package warehouse

import (
	"context"
	"iter"

	"github.com/eclusa-data/eclusa/internal/schema"
)

// Store writes the versioned tables that the platform manages.
//
// Each tenant has one clock of epoch microseconds, which never runs backwards.
// A write takes its counter from it and holds its tables until it commits, so
// a table's rows become visible in counter order. The store fills the columns
// that Stamps lists.
type Store interface {
	// Ensure creates a table, or adds the columns and nested fields that it
	// lacks. It never removes or retypes anything, and is cheap to repeat.
	Ensure(ctx context.Context, tenant string, table Table) error
	// Drop removes tables. A missing one is no error. A versioned table is
	// NotFound from then on, so that a late write cannot bring it back.
	Drop(ctx context.Context, tenant string, tables ...string) error
	// Append stores all of a request's records durably, or none of them.
	// It is a Conflict while a new column that it fills is not yet writable.
	Append(ctx context.Context, request Append) (Receipt, error)
	// Pin returns an instant that splits the tenant's writes: those that have
	// begun have a lower counter, and every later one gets a higher counter.
	Pin(ctx context.Context, tenant string) (int64, error)
	// Await returns once a table's writes up to an instant are over. It holds none up.
	Await(ctx context.Context, tenant, table string, instant int64) error
	// Commit lands a run's rows and its watermark together, once for each ID.
	Commit(ctx context.Context, commit Commit) (Receipt, error)
	// Receipt finds the write with an ID. It is NotFound if none has landed.
	Receipt(ctx context.Context, tenant, id string) (Receipt, error)
	// Watermark returns the instant of a pipeline's last commit to a table. It is
	// 0 if there is none, or if another pipeline has cleared the table since.
	Watermark(ctx context.Context, tenant, pipeline, table string) (int64, error)
	// LastChange returns the counter of a table's last write up to an instant, or 0.
	LastChange(ctx context.Context, tenant, table string, instant int64) (int64, error)
	// Consolidate removes superseded versions, all at once and without holding up intake.
	Consolidate(ctx context.Context, request Consolidation) (Consolidated, error)
	// Purge removes the rows that were retired up to an instant.
	Purge(ctx context.Context, tenant, table string, instant int64) error
	// Fill stores the rows that write gives in a scratch table, replacing any of that name. The table appears
	// whole or not at all. write is called once, and its error is returned as it is. Built has no Names.
	Fill(ctx context.Context, tenant, scratch string, write func(Filler) error) (Built, error)
	// Keep turns a scratch table into a lasting one, with as's name, Layout and, by position, column names. The
	// scratch table is gone afterwards. A kept table needs no Ensure, takes no write, and lasts until Drop.
	// A repeat is done if only the kept table is left, and replaces it if the scratch table was made again.
	// It is NotFound if there is neither.
	Keep(ctx context.Context, tenant string, scratch, as Table) error
	// Scratch lists the tables that Build and Fill made, and creates nothing for a tenant that has no data.
	Scratch(ctx context.Context, tenant string) ([]string, error)
	// Size measures all that a tenant stores, runs no query, and creates nothing for a tenant that has no data.
	Size(ctx context.Context, tenant string) (Size, error)
}

// Append is one intake request.
type Append struct {
	Tenant string
	Table  Table
	// ID, if set, makes the write happen once: a repeat returns the first receipt.
	ID string
	// Bulk marks a package of files, which a backend may take by a slower and cheaper way.
	Bulk bool
	// Verbatim stores tombstones as they are, with nothing from a previous version. It is never taken in bulk.
	Verbatim bool
	// Ingests marks rows that come from outside the platform. They are metered if and when they land.
	Ingests bool
	// Constants are the columns that have one value in every record.
	Constants []Constant
	// Fields are the columns that Record.Values fills, in order.
	Fields []schema.Field
	// Batches yields the records, whose values must then stay as they are. An error ends the write, and is returned as it is.
	Batches iter.Seq2[[]Record, error]
}

// Constant is a column and its value: a string, an int64 or nil.
type Constant struct {
	Column string
	Value  any
}

// Record is one version of a record.
type Record struct {
	ID string
	// Step is added to the request's counter, to order the repeats of an ID.
	Step int64
	// Deleted makes a tombstone. Its nil values are copied from the record's previous version.
	Deleted bool
	Values  []any
}

// Commit is the result of a run.
type Commit struct {
	Tenant  string
	ID      string
	Inserts []Insert
	// Pipeline's watermark moves to Watermark.
	Pipeline  string
	Watermark int64
	// Marks, if set, name the watermarks that move in its place. Each starts with Pipeline, and a Clear spares all that do.
	Marks []string
}

// Moved names the watermarks that the commit moves.
func (c Commit) Moved() []string {
	if len(c.Marks) > 0 {
		return c.Marks
	}
	return []string{c.Pipeline}
}

// Insert adds a query's rows to a table, matching columns by name.
type Insert struct {
	Table Table
	Query Query
	// Clear retires the table's rows first: it sets their ColumnRetired to the
	// commit's counter. They stay for the runs that began before, until Purge.
	Clear bool
	// Replaces, if set, retires only some rows.
	Replaces *Written
	// Tenants, if set, keeps Clear and Replaces to the rows with one of these in ColumnTenantID.
	Tenants []string
	// Afresh leaves the pipeline with no watermark on the table.
	Afresh bool
}

// Written is the rows that a pipeline, by its name, wrote after an instant.
type Written struct {
	Pipeline string `json:"pipeline"`
	After    int64  `json:"after"`
}

// Consolidation asks for all but each record's latest version to go. Tombstones are versions too.
type Consolidation struct {
	Tenant string
	Table  Table
	// Rank, if set, is an INT64 column that orders versions before their counter does.
	Rank string
	// Horizon is the earliest instant that a run may still read as of. Later writes count for nothing.
	Horizon int64
	// Spare, if set, also keeps each record's latest among the versions that it matches.
	Spare *Prefixed
}

// Prefixed matches the rows whose STRING column starts with a prefix.
type Prefixed struct{ Column, Prefix string }

// Consolidated is a table's size before and after, leaving out what arrived meanwhile.
type Consolidated struct {
	// Skipped is set if the table had nothing new, and was not read.
	Skipped     bool  `json:"skipped,omitempty"`
	RowsBefore  int64 `json:"rowsBefore"`
	RowsAfter   int64 `json:"rowsAfter"`
	BytesBefore int64 `json:"bytesBefore"`
	BytesAfter  int64 `json:"bytesAfter"`
}

// Receipt is the proof of a write.
type Receipt struct {
	// Counter is the lowest counter of the write.
	Counter int64
	Rows    int64
	// Repeated is set when the write had already landed.
	Repeated bool
}
