package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *app) reviewPipeline(ctx context.Context, c *client, args []string) error {
	r, err := c.ReviewPipeline(ctx, &pb.PipelineName{Name: args[0]})
	if err != nil {
		return err
	}
	if a.json {
		err = a.printJSON(asJSON(r))
	} else {
		err = a.printReview(r)
	}
	return cmp.Or(err, problemOf(r))
}

func problemOf(r *pb.Review) error {
	if len(r.Problems) == 0 {
		return nil
	}
	return fmt.Errorf("pipeline %s cannot be published: %s", r.Pipeline.Name, strings.Join(r.Problems, "\n"))
}

func listed(items []string) string { return cmp.Or(strings.Join(items, ", "), "none") }

func (a *app) printReview(r *pb.Review) error {
	rows := [][]string{{"Pipeline", r.Pipeline.Name}, {"Published", versionName(r.Pipeline.PublishedVersion)}, {"Draft's checksum", r.Checksum}}
	for _, table := range r.Tables {
		if r.Pipeline.Kind == pb.Pipeline_MEDALLION {
			rows = append(rows, []string{"Table", fmt.Sprintf("%s, from %s (%s)", table.Name, listed(table.Sources), table.WriteMode)})
			continue
		}
		rows = append(rows, []string{"Source", listed(table.Sources)}, []string{"Destination", table.Name}, []string{"Write mode", table.WriteMode})
	}
	rows = append(rows, []string{"Schedule", scheduleStatus(r.Schedule)}, []string{"Limits", strings.Join(r.Limits, " ")}, []string{"Downstream", listed(r.Downstream)})
	if e := r.Estimate; e != nil {
		bound := "about"
		if e.Partial {
			bound = "at least"
		}
		rows = append(rows, []string{"Estimate", fmt.Sprintf("A full run reads %s %s. One query may be billed for %s.", bound, humanize.IBytes(uint64(e.Bytes)), humanize.IBytes(uint64(e.MaxBytesBilled)))})
	}
	if err := a.printTable(rows); err != nil {
		return err
	}
	a.noteWarnings(r.Warnings)
	if !r.Pipeline.HasUnpublishedChanges && len(r.Changes) == 0 {
		a.printf("\nThe draft is the published version.\n")
		return nil
	}
	a.printf("\n%s, %d of them destructive:\n", english.Plural(len(r.Changes), "change", ""), r.DestructiveChanges)
	for _, change := range r.Changes {
		a.sayChange(change)
		if change.Diff != "" {
			a.printf("\n%s\n", printableLines(change.Diff))
		}
	}
	a.printf("\n")
	for _, effect := range r.Effects {
		a.sayf("%s", effect)
	}
	a.printf("\n")
	return a.printShadow(r.Shadow)
}

func (a *app) sayChange(change *pb.Change) {
	if change.Destructive {
		a.sayf("  ! DESTRUCTIVE: %s", change.Description)
	} else {
		a.sayf("  - %s", change.Description)
	}
}

// sayChanges is a review in short, for commands that publish many pipelines.
func (a *app) sayChanges(r *pb.Review) {
	if len(r.Changes) == 0 || r.Pipeline.PublishedVersion == 0 && r.DestructiveChanges == 0 {
		return
	}
	a.sayf("Changes to pipeline %s:", r.Pipeline.Name)
	for _, change := range r.Changes {
		a.sayChange(change)
	}
	for _, effect := range r.Effects {
		a.sayf("  %s", effect)
	}
}
