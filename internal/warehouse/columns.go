package warehouse

import (
	"strings"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
)

// The metadata columns that every versioned table has, under Carol's names.
const (
	ColumnID          = "mdmId"
	ColumnTenantID    = "mdmTenantId"
	ColumnEntityType  = "mdmEntityType"
	ColumnDeleted     = "mdmDeleted"
	ColumnCounter     = "mdmCounterForEntity"
	ColumnCounterTime = "mdmCounterForEntity__DATETIME__"
	ColumnIngested    = "_ingestionDatetime"
	ColumnCreated     = "mdmCreated"
	ColumnUpdated     = "mdmLastUpdated"
)

// Stamps are the columns that a store derives from a row's counter: the
// counter itself, and the same instant as a time.
func Stamps() []schema.Field {
	return []schema.Field{
		{Name: ColumnCounter, Type: schema.Of(schema.Int64)},
		{Name: ColumnCounterTime, Type: schema.Of(schema.Datetime)},
		{Name: ColumnIngested, Type: schema.Of(schema.Datetime)},
		{Name: ColumnCreated, Type: schema.Of(schema.Timestamp)},
		{Name: ColumnUpdated, Type: schema.Of(schema.Timestamp)},
	}
}

// Metadata lists the columns that every versioned table has.
func Metadata() []schema.Field {
	return append([]schema.Field{
		{Name: ColumnID, Type: schema.Of(schema.String)},
		{Name: ColumnTenantID, Type: schema.Of(schema.String)},
		{Name: ColumnEntityType, Type: schema.Of(schema.String)},
		{Name: ColumnDeleted, Type: schema.Of(schema.Bool)},
	}, Stamps()...)
}

// OfTenants is a GoogleSQL condition for the rows of some tenants, or with none for all rows.
func OfTenants(ids []string) string {
	if len(ids) == 0 {
		return "TRUE"
	}
	literals := make([]string, len(ids))
	for i, id := range ids {
		literals[i] = sqltext.String(id)
	}
	return ColumnTenantID + " IN (" + strings.Join(literals, ", ") + ")"
}

// The columns of a table that commits write to. Users' SQL never sees them.
const (
	// ColumnRetired is the counter of the commit that took a row away, or NULL.
	ColumnRetired = "_eclusaRetired"
	// ColumnPipeline names the pipeline that wrote a row.
	ColumnPipeline = "_eclusaPipeline"
)

// ColumnStagingRecord lists the ids of the staging rows behind a model's row.
const ColumnStagingRecord = "mdmStagingRecord"

// The columns in which a script returns ColumnID and ColumnStagingRecord.
const (
	OutputID         = "__mdmId"
	OutputStagingIDs = "__mdmStagingRecordIds"
)

// HoldsIDs reports whether a table's column, or a script's, has a different hash in nearly every row.
func HoldsIDs(column string) bool {
	switch column {
	case ColumnID, ColumnStagingRecord, OutputID, OutputStagingIDs:
		return true
	default:
		return false
	}
}
