// Package refine builds a medallion pipeline's tables in scratch, one at a time, for a run or a shadow run.
package refine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/layers"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/source"
	"github.com/eclusa-data/eclusa/internal/typing"
	"github.com/eclusa-data/eclusa/internal/upload"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Sources are where rows come from, staging tables aside.
type Sources struct {
	Uploads     upload.Service
	Connections source.Service
}

// Job is one definition's work for one task.
type Job struct {
	Catalog    *catalog.Catalog
	Warehouse  warehouse.Warehouse
	Sources    Sources
	Task       catalog.Task
	PipelineID string
	Spec       medallion.Spec
	Functions  map[string]warehouse.Function
	// Built are the tables so far. Build adds to them.
	Built plan.Layers
	// Reads, if not nil, keeps each read of a source by its origin, for another job that would make the same one.
	Reads map[string]plan.Extraction
	// Lines are for the task's log, even if Build fails.
	Lines []catalog.LogLine
	// Drift is what Build found.
	Drift []plan.Drift

	// loaded is set once it has read files or a connection, where an earlier try may have found other rows.
	loaded bool
}

// Build makes and checks one table. Any other scratch table that it leaves is ReadTable(scratch).
func (j *Job) Build(ctx context.Context, name, scratch string) (table plan.LayerTable, err error) {
	if err := j.Catalog.CheckSwitch(ctx, j.Task.TenantID, catalog.IngestionSwitch); err != nil {
		return table, err
	}
	if j.Spec, err = layers.Marked(ctx, j.Catalog.Queries, j.Task.TenantID, j.Spec); err != nil {
		return table, err
	}
	// Only a table and those built after it need its columns, so no reading changes that.
	planned, err := medallion.Planned(j.Spec)
	if err != nil {
		return table, err
	}
	nodes, err := medallion.CompileTable(j.Spec, j.readings(), name)
	if err != nil {
		return table, err
	}
	node := nodeOf(nodes, name)
	switch node.Layer {
	case medallion.Bronze:
		table, err = j.bronze(ctx, planned, node, scratch)
	case medallion.Silver:
		table, err = j.silver(ctx, node, planned.Needed[node.Declared], scratch)
	default:
		if table, err = j.build(ctx, node, scratch); err == nil && node.Layer == medallion.Gold {
			j.log(catalog.Info, "%s has %s", name, english.Plural(int(table.Rows), "row", ""))
		}
	}
	if err != nil {
		return table, fmt.Errorf("%s: %w%s", name, err, j.withdrawal(node, err))
	}
	j.Built = append(j.Built, table)
	// Silver is checked once its rejects are there to say why.
	switch table.Layer {
	case medallion.Rejected:
		err = j.check(ctx, nodeOf(nodes, medallion.Silver.Table(table.Declared)))
	case medallion.Bronze, medallion.Gold:
		err = j.check(ctx, node)
	}
	return table, err
}

// withdrawal gives the way out for an append table, whose bad upload stays in line even after a mended one is sent.
func (j *Job) withdrawal(node medallion.Node, err error) string {
	if !fault.Is(err) || node.Layer != medallion.Bronze && node.Layer != medallion.Silver {
		return ""
	}
	table := j.declared(node)
	if table.Mode != medallion.Append || len(table.Source.Files) == 0 {
		return ""
	}
	return fmt.Sprintf(" (to drop an upload that is at fault: `eclusa pipeline withdraw %s %s`)", j.Spec.Name, table.Name)
}

// ReadTable names the scratch table of an append's new rows.
func ReadTable(scratch string) string { return scratch + "_read" }

func nodeOf(nodes []medallion.Node, name string) medallion.Node {
	return nodes[slices.IndexFunc(nodes, func(n medallion.Node) bool { return n.Name == name })]
}

func (j *Job) declared(node medallion.Node) medallion.Table {
	return j.Spec.Tables[slices.IndexFunc(j.Spec.Tables, func(t medallion.Table) bool { return t.Name == node.Declared })]
}

func (j *Job) readings() medallion.Readings {
	readings := medallion.Readings{}
	for _, table := range j.Built {
		if table.Layer == medallion.Silver {
			readings[table.Declared] = table.Readings
		}
	}
	return readings
}

// build runs a node's SQL.
func (j *Job) build(ctx context.Context, node medallion.Node, scratch string) (plan.LayerTable, error) {
	built, err := j.Warehouse.Build(ctx, j.query(j.Built.Scope(), node.SQL), scratch)
	table := plan.LayerTableOf(node, built.Table)
	table.Rows = built.Rows
	return table, err
}

func (j *Job) query(scope warehouse.Scope, sql string) warehouse.Query {
	return warehouse.Query{
		Tenant: j.Task.TenantID, SQL: sql, Scope: scope, Batch: true, Anew: j.loaded,
		Functions: j.Functions, MaxBytesBilled: j.Spec.MaxBytesBilled, Now: j.now(),
	}
}

func (j *Job) now() time.Time { return time.UnixMicro(j.Task.Instant).UTC() }

func (j *Job) asker(scope warehouse.Scope) typing.Ask {
	return func(ctx context.Context, sql string) ([][]any, error) {
		return warehouse.AllRows(ctx, j.Warehouse, j.query(scope, sql))
	}
}

func (j *Job) log(level catalog.Level, format string, args ...any) {
	j.Lines = append(j.Lines, catalog.LogLine{Level: level, Message: fmt.Sprintf(format, args...)})
}
