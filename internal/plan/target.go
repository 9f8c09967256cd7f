package plan

import (
	"fmt"
	"strings"

	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// The metadata columns that only data models have.
const (
	ColumnStagingCounter = "mdmStagingCounter"
	ColumnTaskID         = "mdmTaskId"
	ColumnErrors         = "mdmErrors"
	columnSourceNames    = "mdmSourceEntityNames"
	columnCrosswalk      = "mdmCrosswalk"
)

// IsRejected is true of a model's row that is a tombstone with an active error.
const IsRejected = "(mdmDeleted AND EXISTS (SELECT 1 FROM UNNEST(mdmErrors) AS reason WHERE reason.mdmActive))"

var (
	text       = schema.Of(schema.String)
	errorsType = schema.ArrayOf(schema.StructOf(
		schema.Field{Name: "mdmStage", Type: text},
		schema.Field{Name: "mdmErrorMsg", Type: text},
		schema.Field{Name: "mdmActive", Type: schema.Of(schema.Bool)},
	))
)

// Target is a published data model, which steps write to.
type Target struct {
	ID, Name string
	Fields   []field.Field
}

// Metadata lists the columns that the platform adds to a data model.
func Metadata() []schema.Field {
	return append(warehouse.Metadata(),
		schema.Field{Name: ColumnStagingCounter, Type: schema.Of(schema.Int64)},
		schema.Field{Name: ColumnTaskID, Type: text},
		schema.Field{Name: warehouse.ColumnStagingRecord, Type: text},
		schema.Field{Name: columnSourceNames, Type: text},
		schema.Field{Name: columnCrosswalk, Type: text},
		schema.Field{Name: "mdmPreviousIds", Type: text},
		schema.Field{Name: "mdmApplicationIdMasterRecordId", Type: text},
		schema.Field{Name: ColumnErrors, Type: errorsType},
		schema.Field{Name: warehouse.ColumnPipeline, Type: text},
		schema.Field{Name: warehouse.ColumnRetired, Type: schema.Of(schema.Int64)},
	)
}

// Stored returns the warehouse table that holds the model's versions.
func (t Target) Stored() warehouse.Table {
	return warehouse.Table{Name: warehouse.StoredName(t.Name, t.ID), Columns: append(field.Columns(t.Fields), Metadata()...)}
}

// Versions selects the rows of a model's table that SQL sees as of an instant, or
// now if that is 0. It leaves out those that a pipeline wrote, if one is named.
func Versions(instant int64, withoutPipeline string) string {
	if withoutPipeline == "" {
		return versionsWithout(instant, nil)
	}
	return versionsWithout(instant, &warehouse.Written{Pipeline: withoutPipeline})
}

// VersionsWithoutTasks is Versions less the rows that some runs wrote.
func VersionsWithoutTasks(instant int64, tasks []string) string {
	literals := make([]string, len(tasks))
	for i, id := range tasks {
		literals[i] = sqltext.String(id)
	}
	return fmt.Sprintf("%s AND IFNULL(%s, '') NOT IN (%s)", versionsWithout(instant, nil), ColumnTaskID, strings.Join(literals, ", "))
}

func versionsWithout(instant int64, rows *warehouse.Written) string {
	condition := visibleAt(instant)
	if rows != nil {
		condition += " AND NOT " + isAmong(*rows)
	}
	return fmt.Sprintf("SELECT * EXCEPT (%s, %s) FROM %s WHERE %s", warehouse.ColumnPipeline, warehouse.ColumnRetired, warehouse.ViewSource, condition)
}

func visibleAt(instant int64) string {
	if instant == 0 {
		return warehouse.ColumnRetired + " IS NULL"
	}
	return fmt.Sprintf("mdmCounterForEntity <= %d AND (%s IS NULL OR %[2]s > %[1]d)", instant, warehouse.ColumnRetired)
}

func isAmong(rows warehouse.Written) string {
	return fmt.Sprintf("(%s = %s AND mdmCounterForEntity > %d)", warehouse.ColumnPipeline, sqltext.String(rows.Pipeline), rows.After)
}
