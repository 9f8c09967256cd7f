package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *app) pipelineShadowCommand() *cobra.Command {
	var failOnChange bool
	cmd := a.command("shadow NAME", "Run the draft and the published version into scratch, and compare their outputs", func(ctx context.Context, c *client, args []string) error {
		// Seen through, so that an interruption finds a task to cancel.
		task, err := c.StartShadow(context.WithoutCancel(ctx), &pb.PipelineName{Name: args[0]})
		if err != nil {
			return err
		}
		if task, err = a.await(ctx, c, task); err != nil {
			return a.printOutcome(task, err)
		}
		shadow, err := c.GetShadow(ctx, &pb.TaskId{Id: task.Id})
		if err != nil {
			return err
		}
		if a.json {
			err = a.printJSON(withPlainCounts(shadow.ProtoReflect()))
		} else {
			err = a.printShadow(shadow)
		}
		if err == nil && failOnChange && shadow.Differs {
			return fmt.Errorf("the draft of %s changes its output", shadow.Pipeline)
		}
		return err
	})
	cmd.Flags().BoolVar(&failOnChange, "fail-on-change", false, "exit with an error if any record, rejection or column differs")
	return cmd
}

// printShadow writes a result for people to read, or says that there is none.
func (a *app) printShadow(s *pb.Shadow) error {
	if s == nil {
		a.sayf("This draft has had no shadow run: `eclusa pipeline shadow` shows what it does to the data.")
		return nil
	}
	against, costs := "no published version", [][]string{{"SIDE", "TOOK", "SOURCE ROWS", "RETURNED ROWS"}}
	if s.PublishedVersion != 0 {
		against, costs = versionName(s.PublishedVersion), append(costs, costRow("published", s.Published))
	}
	a.sayf("Shadow run %s: draft %.12s against %s, on the data of %s", s.TaskId, s.Checksum, against, localTime(s.ReadTime))
	if err := a.printTable(append(costs, costRow("draft", s.Draft))); err != nil {
		return err
	}
	if billed := describeUsage(s.Draft.GetUsage()); billed != "" {
		a.sayf("Billed for the draft: %s. For the published version: %s.", billed, cmp.Or(describeUsage(s.Published.GetUsage()), "nothing"))
	}
	for _, t := range s.Tables {
		a.sayf("")
		a.sayShadowCounts(t)
		if err := cmp.Or(a.printSection(columnRows(t)), a.printSection(sampleRows(t))); err != nil {
			return err
		}
		a.sayf("")
		if t.DiffTable == "" {
			a.sayf("The samples and the whole diff expired at %s", localTime(s.ExpireTime))
		} else {
			a.sayf("The whole diff, until %s: SELECT * FROM %s", localTime(s.ExpireTime), t.DiffTable)
		}
	}
	return nil
}

func costRow(side string, cost *pb.ShadowCost) []string {
	return []string{side, cost.Duration.AsDuration().Round(time.Millisecond).String(), fmt.Sprint(cost.SourceRows), fmt.Sprint(cost.ReturnedRows)}
}

func (a *app) sayShadowCounts(t *pb.ShadowTable) {
	a.sayf("Table %s: %d added, %d removed, %d changed, %d unchanged", t.Name, t.Added, t.Removed, t.Changed, t.Unchanged)
	if r := t.Rejections; r.Published+r.Draft > 0 {
		a.sayf("  Rejected: %d before, %d after, %d differently", r.Published, r.Draft, r.Changed)
	}
	if t.Outranked > 0 {
		a.sayf("  Records that get a lower counter, so that only a run with --rebuild would update them: %d", t.Outranked)
	}
	for _, c := range t.SchemaChanges {
		change := fmt.Sprintf("changes from %s to %s", c.Before, c.After)
		if c.Before == "" {
			change = "is added, as " + c.After
		} else if c.After == "" {
			change = "is removed"
		}
		if !c.Stored {
			change += " (the data model lacks it, so it is neither stored nor compared)"
		}
		a.sayf("  Column %s %s", c.Column, change)
	}
}

// printSection prints nothing for a header alone.
func (a *app) printSection(rows [][]string) error {
	if len(rows) == 1 {
		return nil
	}
	a.sayf("")
	return a.printTable(rows)
}

func columnRows(t *pb.ShadowTable) [][]string {
	rows := [][]string{{"COLUMN", "CHANGED", "SUM BEFORE", "SUM AFTER"}}
	for _, c := range t.Columns {
		if c.Changed > 0 || c.DraftSum != "" {
			rows = append(rows, []string{c.Name, fmt.Sprint(c.Changed), cmp.Or(c.PublishedSum, "-"), cmp.Or(c.DraftSum, "-")})
		}
	}
	return rows
}

func sampleRows(t *pb.ShadowTable) [][]string {
	rows := [][]string{{"SAMPLE", "ID", "BEFORE", "AFTER"}}
	for _, s := range t.Samples {
		var shown []string
		for _, c := range t.Columns {
			if len(s.ChangedColumns) == 0 || slices.Contains(s.ChangedColumns, c.Name) {
				shown = append(shown, c.Name)
			}
		}
		rows = append(rows, []string{s.Change, s.Id, sampleCell(s.Before, s.PublishedRows, shown), sampleCell(s.After, s.DraftRows, shown)})
	}
	return rows
}

func sampleCell(record *structpb.Struct, rows int64, columns []string) string {
	if record == nil {
		return "-"
	}
	var parts []string
	if rows == 0 {
		parts = []string{"(rejected)"}
	} else if rows > 1 {
		parts = []string{fmt.Sprintf("(%d rows)", rows)}
	}
	for _, name := range columns {
		parts = append(parts, name+"="+string(asJSON(record.Fields[name])))
	}
	return strings.Join(parts, " ")
}
