package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *app) taskCommand() *cobra.Command {
	return group("task", "List, follow, cancel and retry runs, consolidations and loads",
		a.taskListCommand(),
		a.command("show ID", "Show a task", a.showTask),
		a.command("logs ID", "Print a task's log", a.printTaskLogs),
		a.command("follow ID", "Print a task's log as it runs, until it ends", func(ctx context.Context, c *client, args []string) error {
			return a.printOutcome(completed(a.follow(ctx, c, args[0], new(int))))
		}),
		a.command("cancel ID", "Stop a task and wait for it to end", a.cancelTask),
		a.command("retry ID", "Run a failed or cancelled task again and wait for it", func(ctx context.Context, c *client, args []string) error {
			task, err := c.RetryTask(context.WithoutCancel(ctx), &pb.TaskId{Id: args[0]})
			if err != nil {
				return err
			}
			return a.printOutcome(a.await(ctx, c, task))
		}),
	)
}

func (a *app) taskListCommand() *cobra.Command {
	request := &pb.ListTasksRequest{}
	var statusName string
	cmd := a.command("list", "List tasks, newest first", func(ctx context.Context, c *client, _ []string) (err error) {
		if request.Status, err = enumValue[pb.Task_Status]("status", statusName, pb.Task_Status_name); err != nil {
			return err
		}
		answer, err := c.ListTasks(ctx, request)
		if err != nil {
			return err
		}
		defer a.noteNextPage(answer.NextPageToken)
		return list(a, answer, answer.Tasks, []string{"ID", "WORK", "STATUS", "CREATED", "TOOK", "ROWS"}, func(t *pb.Task) []string {
			return []string{t.Id, work(t), t.Status.String(), localTime(t.CreateTime), took(t), fmt.Sprint(t.Rows.GetWritten())}
		})
	})
	cmd.Flags().StringVar(&request.Pipeline, "pipeline", "", "only the tasks of the pipeline with this `name`")
	cmd.Flags().StringVar(&statusName, "status", "", "only tasks that are ready, running, completed, failed or canceled")
	pageFlags(cmd, &request.PageSize, &request.PageToken)
	return cmd
}

func work(t *pb.Task) string {
	switch {
	case t.Kind != pb.Task_PIPELINE_RUN:
		return strings.TrimSpace(t.Pipeline + t.Connection + t.Table + t.Destination + " (" + enumWord(t.Kind.String()) + ")")
	case t.DryRun:
		return t.Pipeline + " (rollback dry run)"
	case t.RollbackTo != 0:
		return t.Pipeline + " (rollback)"
	case t.Rebuild:
		return t.Pipeline + " (rebuild)"
	default:
		return t.Pipeline
	}
}

// describeUsage is empty if nothing was billed.
func describeUsage(u *pb.Usage) string {
	if u.GetBytesBilled() == 0 && u.GetSlotMillis() == 0 {
		return ""
	}
	return fmt.Sprintf("%s, and %s of slot time", humanize.IBytes(uint64(u.BytesBilled)), time.Duration(u.SlotMillis)*time.Millisecond)
}

func describeProgress(p *pb.TaskProgress) string {
	if p.Tenants > 0 {
		return fmt.Sprintf("%d%%: %d of %d tenants, %d files", p.Percent, p.TenantsDone, p.Tenants, p.FilesDone)
	}
	return fmt.Sprintf("%d%%: package %d, %d of %d files", p.Percent, p.Packages, p.FilesDone, p.Files)
}

func took(t *pb.Task) string {
	if t.StartTime == nil || t.EndTime == nil {
		return "-"
	}
	return t.EndTime.AsTime().Sub(t.StartTime.AsTime()).Round(time.Millisecond).String()
}

func (a *app) showTask(ctx context.Context, c *client, args []string) error {
	t, err := c.GetTask(ctx, &pb.TaskId{Id: args[0]})
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(asJSON(t))
	}
	rows := [][]string{
		{"Task", fmt.Sprintf("%s (attempt %d)", t.Id, t.Attempt)}, {"Work", work(t)}, {"Version", versionName(t.Version)}, {"Status", t.Status.String()},
		{"Created", localTime(t.CreateTime)}, {"Started", localTime(t.StartTime)}, {"Ended", localTime(t.EndTime)},
		{"Rows", fmt.Sprintf("%d returned, %d repeated, %d written (%d tombstones, %d of them rejected)",
			t.Rows.Returned, t.Rows.Repeated, t.Rows.Written, t.Rows.Deleted, t.Rows.Rejected)},
		{"History", t.HistoryUrl},
	}
	if t.Rebuild || t.RollbackTo != 0 {
		rows = append(rows, []string{"Replaced", fmt.Sprintf("%d rows, and %d records retired", t.Rows.Replaced, t.Rows.Retired)})
	}
	if p := t.Progress; p != nil {
		rows = append(rows, []string{"Progress", describeProgress(p)},
			[]string{"Files", fmt.Sprintf("%d loaded, %d redelivered, %d failed; %d rows superseded", p.FilesLoaded, p.FilesRedelivered, p.FilesFailed, p.RowsSuperseded)})
	}
	if billed := describeUsage(t.Usage); billed != "" {
		rows = append(rows, []string{"Billed", billed})
	}
	if t.Error != "" {
		rows = append(rows, []string{"Error", t.Error})
	}
	return a.printTable(rows)
}

func (a *app) printTaskLogs(ctx context.Context, c *client, args []string) error {
	answer, err := c.ListTaskLogs(ctx, &pb.TaskId{Id: args[0]})
	if err != nil {
		return err
	}
	return list(a, answer, answer.Logs, []string{"TIME", "ATTEMPT", "LEVEL", "MESSAGE"}, func(line *pb.TaskLog) []string {
		return []string{localTime(line.Time), fmt.Sprint(line.Attempt), line.Level, line.Message}
	})
}

func (a *app) cancelTask(ctx context.Context, c *client, args []string) error {
	if _, err := c.CancelTask(ctx, &pb.TaskId{Id: args[0]}); err != nil {
		return err
	}
	task, err := a.follow(ctx, c, args[0], new(int))
	if err == nil && task.Status != pb.Task_CANCELED {
		err = fmt.Errorf("task %s ended as %s before it could be stopped", task.Id, task.Status)
	}
	return a.printOutcome(task, err)
}
