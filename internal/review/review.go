// Package review says, in plain sentences, how a draft differs from the published version.
package review

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/plan"
)

// Side is a definition, with what its SQL reads and fills. The zero Side is a pipeline that does not exist.
type Side struct {
	Definition plan.Definition
	// Outline lacks the steps whose SQL does not resolve.
	Outline []plan.Outline
}

// Change is one difference.
type Change struct {
	Table, Description string
	// Destructive marks a change that needs confirmation, and Logic one that leaves existing records out of date.
	Destructive, Logic bool
	// Irreversible marks a destructive one that no later version makes good: rows are lost, or seen.
	Irreversible bool
	// Diff is a unified diff, if SQL changed.
	Diff string
}

// Changes are the differences between two sides.
type Changes []Change

// Destructive returns those that need confirmation.
func (c Changes) Destructive() Changes {
	return slices.DeleteFunc(slices.Clone(c), func(change Change) bool { return !change.Destructive })
}

// Table is what a side does to one table.
type Table struct {
	Name      string
	Sources   []string
	WriteMode string
	// Origin is a Bronze table's.
	Origin Origin
}

// Origin is where a Bronze table's rows come from.
type Origin struct {
	// Name is the staging table or the connection, and Part the connection's table or its API's path.
	Kind, Name, Part string
}

// The kinds of origin.
const (
	FromFile       = "file"
	FromStaging    = "staging"
	FromConnection = "connection"
)

// The write modes.
const (
	Merge   = "merge"
	Replace = "replace"
	Append  = "append"
)

func (s Side) exists() bool { return s.Definition.Entry.Name != "" }

func (s Side) steps() []plan.Step {
	if !s.exists() {
		return nil
	}
	return plan.Compile(s.Definition).Steps
}

func (s Side) step(table string) (step plan.Step, found bool) {
	for _, step := range s.steps() {
		if step.Output == table {
			return step, true
		}
	}
	return step, false
}

func (s Side) outline(table string) (outline plan.Outline, found bool) {
	for _, outline := range s.Outline {
		if outline.Table == table {
			return outline, true
		}
	}
	return outline, false
}

// Tables lists what the side writes.
func (s Side) Tables() (tables []Table) {
	if s.Definition.Medallion != nil {
		return s.medallionTables()
	}
	for _, step := range s.steps() {
		outline, _ := s.outline(step.Output)
		table := Table{Name: step.Output, Sources: outline.Sources, WriteMode: Merge}
		if step.Clear {
			table.WriteMode = Replace
		}
		tables = append(tables, table)
	}
	return tables
}

// Limits says what bounds the side's runs.
func (s Side) Limits() []string {
	if spec := s.Definition.Medallion; spec != nil {
		return medallionLimits(*spec)
	}
	compiled := plan.Compile(s.Definition)
	limits := []string{"A run's scripts may take 6 hours."}
	if compiled.Overlap > 0 {
		limits = append(limits, fmt.Sprintf("An increment reads %s before its watermark again.", english.Plural(int(compiled.Overlap.Minutes()), "minute", "")))
	}
	if compiled.NeedsNewData {
		limits = append(limits, "A run is skipped if its declared sources have nothing new.")
	}
	if compiled.AwaitsBatches {
		limits = append(limits, "A run stops short of unfinished batches.")
	}
	return limits
}

// without returns the items that are not among the excluded.
func without(items, excluded []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(excluded, item) })
}

func series(items []string) string {
	if len(items) == 0 {
		return "nothing"
	}
	return english.WordSeries(items, "and")
}
