// Package plan turns a pipeline's definition into steps, and a step's output
// into rows that fit its data model.
package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"time"

	"github.com/eclusa-data/eclusa/internal/manifest"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Definition is everything that a version freezes.
type Definition struct {
	Entry manifest.Pipeline `json:"entry"`
	// Scripts holds the text of each script that the entry names, by path.
	Scripts map[string]string `json:"scripts"`
	// Functions are the stored functions that the scripts call. A draft has only those that were imported with it.
	Functions map[string]warehouse.Function `json:"functions,omitempty"`
	// Medallion, if set, takes the place of scripts. Entry then has only what every pipeline has.
	Medallion *medallion.Spec `json:"medallion,omitempty"`
}

// Checksum is the same for equal definitions.
func (d Definition) Checksum() string {
	encoded, _ := json.Marshal(d) // plain data always encodes
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:])
}

// Script returns the script that computes the pipeline's rows.
func (d Definition) Script() manifest.Script {
	return manifest.Script{Path: d.Entry.ProcessScript, Text: d.Scripts[d.Entry.ProcessScript]}
}

// Plan is what a run does: it builds each step, then commits them together.
type Plan struct {
	Steps []Step
	// Stagings and Models are the declared sources.
	Stagings []manifest.StagingRef
	Models   []string
	// Overlap is how far before its watermark an increment starts.
	Overlap time.Duration
	// NeedsNewData skips a run whose sources have nothing new, and
	// AwaitsBatches keeps it from reading an intake batch until that is finished.
	NeedsNewData, AwaitsBatches bool
	// Next are the pipelines that start once it completes.
	Next []string
	// Medallion is set if the steps are its nodes.
	Medallion *medallion.Spec
}

// Outputs names the tables that it writes.
func (p Plan) Outputs() []string {
	names := make([]string, len(p.Steps))
	for i, step := range p.Steps {
		names[i] = step.Output
	}
	return names
}

// Step builds the new rows of one data model, or one of a medallion pipeline's tables.
type Step struct {
	Prepare []manifest.Script
	Script  manifest.Script
	// Functions stand in for the tenant's stored ones.
	Functions map[string]warehouse.Function
	Output    string
	// MaxBytesBilled, if set, bounds each query of its scripts.
	MaxBytesBilled int64
	// Clear makes the new rows replace all that the model has.
	Clear bool
	// Node is set for a medallion table. Its Script is the node's SQL before a run has inferred any format. Plans share it.
	Node *medallion.Node
}

// Withdraws reports whether the step has no script, and only takes a pipeline's rows out of its output.
func (s Step) Withdraws() bool { return s.Node == nil && s.Script == manifest.Script{} }

// Outline is what a step was found to read and fill when its SQL was resolved.
type Outline struct {
	Table string `json:"table"`
	// Sources are named as in SQL, without the prefixes that choose a view.
	Sources []string `json:"sources"`
	Fields  []string `json:"fields"`
}

// Compile makes a definition's plan.
func Compile(d Definition) Plan {
	if d.Medallion != nil {
		return compileMedallion(d)
	}
	entry := d.Entry
	// A customer's records are always its part of the unified tenant's, so either flag clears both.
	step := Step{
		Script: d.Script(), Functions: d.Functions, MaxBytesBilled: entry.MaxBytesBilled,
		Output: strings.ToLower(entry.OutputModel), Clear: entry.Clear.BigQuery != manifest.Tenants{},
	}
	for _, path := range entry.PrepareScripts {
		step.Prepare = append(step.Prepare, manifest.Script{Path: path, Text: d.Scripts[path]})
	}
	return Plan{
		Steps: []Step{step}, Stagings: entry.Stagings, Models: entry.Models, Next: entry.NextPipelines,
		Overlap:      time.Duration(entry.OverlapMinutes) * time.Minute,
		NeedsNewData: entry.CheckExistsData, AwaitsBatches: entry.UseBatchNotification || entry.UseBatchSQLEfficiency,
	}
}

// RowCounts accounts for a script's rows: Returned = Written + Repeated.
type RowCounts struct {
	Returned int64 `json:"returned"`
	Repeated int64 `json:"repeated"`
	Written  int64 `json:"written"`
	// Deleted are the written tombstones, and Rejected those of them with an active error.
	Deleted  int64 `json:"deleted"`
	Rejected int64 `json:"rejected"`
	// Outdated are the records whose version in the model is newer than any that was written.
	Outdated int64 `json:"outdated"`
	// Replaced are the stored rows that a rebuild or rollback removed, and Retired the records that it ended.
	Replaced int64 `json:"replaced,omitempty"`
	Retired  int64 `json:"retired,omitempty"`
}

// Add adds another step's counts.
func (c *RowCounts) Add(other RowCounts) {
	c.Returned += other.Returned
	c.Repeated += other.Repeated
	c.Written += other.Written
	c.Deleted += other.Deleted
	c.Rejected += other.Rejected
	c.Outdated += other.Outdated
	c.Replaced += other.Replaced
	c.Retired += other.Retired
}
