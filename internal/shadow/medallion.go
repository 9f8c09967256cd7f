package shadow

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/run"
)

// buildMedallion makes all of a side's tables, as its next run would. Silver and Gold are compared.
func (s Service) buildMedallion(ctx context.Context, a attempt, side Side, compiled plan.Plan, result *catalog.ShadowSide) error {
	job := s.Job(a.task, a.PipelineID, compiled)
	if job.Reads = (map[string]plan.Extraction{}); a.Progress.Draft != nil {
		maps.Copy(job.Reads, a.Progress.Draft.Reads)
	}
	start := time.Now()
	for i, step := range compiled.Steps {
		table, err := job.Build(ctx, step.Output, run.RefOf(a.task).Scratch(string(side), i))
		if err != nil {
			return fmt.Errorf("%s: %w", a.nameOf(side), err)
		}
		switch table.Layer {
		case medallion.Bronze:
			result.SourceRows += table.Rows
		case medallion.Silver, medallion.Gold:
			result.ReturnedRows += table.Rows
			result.Outputs[table.Name] = table.Output(*step.Node)
		}
	}
	result.Took, result.Reads = time.Since(start), job.Reads
	return nil
}

// isPersonal reports whether either side marks a medallion table's column.
func (a attempt) isPersonal(table, column string) bool {
	return slices.Contains(a.Progress.Published.Outputs[table].Personal, column) || slices.Contains(a.Progress.Draft.Outputs[table].Personal, column)
}
