package refine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/bronze"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/typing"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// sample is the condition for the rows of a read that tell its columns' types.
const sample = medallion.ColumnRow + " <= 2000"

// compare gives a read its shape, reports how that differs from the last one, and fails if a required column is missing.
func (j *Job) compare(ctx context.Context, table medallion.Table, last plan.Extraction, read *plan.Extraction, required []string) (err error) {
	// An empty JSON array, or an append with no new file, says nothing of the columns.
	if read.Shape, read.First = last.Shape, last.Shape == nil; len(read.Table.Columns) == 0 {
		if table.Mode == medallion.Append && last.Table.Rows > 0 {
			return checkRequired(table, last.Table, required)
		}
		return nil
	}
	if read.Shape, err = j.shapeOf(ctx, read.Table, last.Shape); err != nil {
		return err
	}
	if !read.First {
		j.report(table, last.Shape, read.Shape)
	}
	return checkRequired(table, read.Table, required)
}

func checkRequired(table medallion.Table, read bronze.Table, required []string) error {
	missing := slices.DeleteFunc(slices.Clone(required), read.Has)
	if len(missing) == 0 {
		return nil
	}
	var names []string
	for _, column := range read.Columns {
		names = append(names, column.Name)
	}
	// A file that has lost its header names its columns after its first row's values.
	has := fmt.Sprintf(" Its columns are %.600s.", strings.Join(names, ", "))
	if len(table.Personal) > 0 && !slices.ContainsFunc(required, read.Has) {
		has = ""
	}
	return fault.Precondition("schema drift: the source has no column %s, which the pipeline needs.%s "+
		"Mend the source, name the new column with `from:`, or give it `optional: true` if the source leaves it out when it is empty. The last good tables stay", strings.Join(missing, " and no column "), has)
}

func (j *Job) report(table medallion.Table, before, after []bronze.Column) {
	// With no name in common, it is likelier that a row was taken for the header.
	hide := len(table.Personal) > 0 && !slices.ContainsFunc(after, func(c bronze.Column) bool { return indexOf(before, c.Name) >= 0 })
	for _, column := range after {
		switch i := indexOf(before, column.Name); {
		case i < 0 && !hide:
			j.drift(plan.Drift{Table: table.Name, Column: column.Name, Change: plan.Appeared, After: column.Type})
		case i >= 0 && before[i].Type != "" && before[i].Type != column.Type:
			j.drift(plan.Drift{Table: table.Name, Column: column.Name, Change: plan.Retyped, Before: before[i].Type, After: column.Type})
		}
	}
	for _, column := range before {
		if indexOf(after, column.Name) < 0 {
			j.drift(plan.Drift{Table: table.Name, Column: column.Name, Change: plan.Vanished, Before: column.Type})
		}
	}
}

func (j *Job) drift(d plan.Drift) {
	j.Drift = append(j.Drift, d)
	change := d.Change
	if change == plan.Retyped {
		change = fmt.Sprintf("changed type from %s to %s", d.Before, d.After)
	}
	j.log(catalog.Warn, "Schema drift in %s: column %s %s", d.Table, d.Column, change)
}

func indexOf(columns []bronze.Column, name string) int {
	return slices.IndexFunc(columns, func(c bronze.Column) bool { return c.Name == name })
}

// shapeOf guesses the types that the source does not declare.
func (j *Job) shapeOf(ctx context.Context, read bronze.Table, before []bronze.Column) ([]bronze.Column, error) {
	shape := slices.Clone(read.Columns)
	var unknown []typing.Column
	for _, column := range shape {
		if column.Type == "" {
			unknown = append(unknown, typing.Column{
				Name: column.Name, Text: sqltext.Identifier(column.Name), IsNumber: medallion.HeldAsNumber(column.Name),
			})
		}
	}
	if len(unknown) == 0 {
		return shape, nil
	}
	guesses, err := typing.Guess(ctx, j.asker(warehouse.Relations{"_read": read.Whole()}), "(SELECT * FROM _read WHERE "+sample+")", unknown)
	for i, guess := range guesses {
		var was typing.Type
		if at := indexOf(before, unknown[i].Name); at >= 0 {
			was = typing.Type(before[at].Type)
		}
		if guess.Values == 0 || wider[guess.Type] == was && was != "" {
			guess.Type = was
		}
		shape[indexOf(shape, unknown[i].Name)].Type = string(guess.Type)
	}
	return shape, err
}

// wider has the types that hold another's values, so that a day of whole prices is no change.
var wider = map[typing.Type]typing.Type{typing.Long: typing.Decimal, typing.Date: typing.Datetime}
