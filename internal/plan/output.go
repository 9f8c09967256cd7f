package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// ColumnRejected marks an Output's rejections. No field can have the name.
const ColumnRejected = "__mdmRejected"

// Output is a script's whole output as a model would hold it, for reading and not for a commit.
type Output struct {
	Scratch warehouse.Table `json:"scratch"`
	// View selects, from Scratch, the rows of each record's latest version, tombstones and exact repeats included.
	// It has the record's tenant, id and counter, mdmDeleted, ColumnRejected and Columns.
	View string `json:"view"`
	// Columns are the model's columns that the script fills.
	Columns []schema.Field `json:"columns"`
	// Aliases are View's names for those of a medallion table's Columns that have the name of one of View's own.
	Aliases map[string]string `json:"aliases,omitempty"`
	// Returned are the script's own columns, without the run's metadata.
	Returned []ReturnedColumn `json:"returned"`
	// Repeats is set if a record may have several rows, and Counted if the script returns a counter.
	Repeats bool `json:"repeats,omitempty"`
	Counted bool `json:"counted,omitempty"`
	// Personal are a medallion table's personal columns, with mdmId if it is made from one.
	Personal []string `json:"personal,omitempty"`
}

// ReturnedColumn is a column as a script returns it.
type ReturnedColumn struct {
	Name string `json:"name"`
	// Type is nil for a bare NULL.
	Type *schema.Type `json:"type,omitempty"`
	// Stored is false if the model lacks the column.
	Stored bool `json:"stored"`
}

// Inspect fits a built script to its model and checks it as a run does. It reads none of the model's rows.
func Inspect(ctx context.Context, engine warehouse.Engine, built warehouse.Built, target Target, run Run) (Output, error) {
	outputs := built.Outputs()
	mapping, err := Map(outputs, built.Nulls, target, run)
	if err != nil {
		return Output{}, err
	}
	output := Output{Scratch: built.Table, View: mapping.view(), Counted: mapping.counted}
	for _, column := range append(field.Columns(target.Fields), schema.Field{Name: ColumnErrors, Type: errorsType}) {
		if slices.Contains(mapping.content, column.Name) {
			output.Columns = append(output.Columns, column)
		}
	}
	output.Returned = mapping.returned(outputs, built.Nulls)

	// With as many identified records as rows, no check can fail and there is no version to choose.
	checker := Checker{Engine: engine, Tenant: run.Tenant, Mapping: mapping, Scratch: built.Table, Target: target.Stored(), Clear: true}
	records, err := checker.first(ctx, fmt.Sprintf(`SELECT COUNT(*) FROM (
		SELECT DISTINCT mdmTenantId, mdmId FROM (%s) WHERE mdmId IS NOT NULL AND mdmStagingCounter IS NOT NULL)`, mapping.rows()))
	if err != nil || records[0] == built.Rows {
		return output, err
	}
	result, err := checker.Check(ctx)
	output.Repeats = result.Rows.Repeated > 0
	output.View = fmt.Sprintf("SELECT * FROM (%s) QUALIFY mdmStagingCounter = MAX(mdmStagingCounter) OVER (PARTITION BY mdmTenantId, mdmId)", output.View)
	return output, err
}

func (m Mapping) view() string {
	return fmt.Sprintf("SELECT *, %s AS %s FROM (SELECT %s FROM %s)", m.rejected(), ColumnRejected, strings.Join(m.selects, ", "), warehouse.ViewSource)
}

func (m Mapping) returned(outputs []schema.Field, nulls []bool) (columns []ReturnedColumn) {
	for i, output := range outputs {
		stored := slices.ContainsFunc(m.content, func(name string) bool { return strings.EqualFold(name, output.Name) })
		metadata := strings.HasPrefix(strings.ToLower(output.Name), "__mdm") || schema.Index(Metadata(), output.Name) >= 0
		if output.Name == "" || metadata && !stored || schema.Index(outputs, output.Name) != i {
			continue
		}
		column := ReturnedColumn{Name: output.Name, Stored: stored}
		if !nulls[i] {
			column.Type = &output.Type
		}
		columns = append(columns, column)
	}
	return columns
}

var metadataColumns = map[string]string{
	"__mdmid": warehouse.ColumnID, "__mdmtenantid": warehouse.ColumnTenantID, "__mdmcounterforentity": ColumnStagingCounter,
	"__mdmstagingrecordids": warehouse.ColumnStagingRecord, "__mdmsourceentitynames": columnSourceNames, "__mdmcrosswalk": columnCrosswalk,
}

// StoredAs names, in lower case, the model's column that a script's column fills.
func StoredAs(output string) string {
	if column, found := metadataColumns[strings.ToLower(output)]; found {
		output = column
	}
	return strings.ToLower(output)
}
