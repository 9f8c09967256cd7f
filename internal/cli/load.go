package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *app) loadCommand() *cobra.Command {
	return group("load", "Load files from the tenants' buckets",
		a.command("enable [ORGANIZATION]", "Switch batch ingestion on, as the operator", func(ctx context.Context, c *client, args []string) error {
			return a.switchBatchIngestion(ctx, c, &pb.BatchIngestion{Organization: firstOrNone(args), Enabled: true}, "on")
		}),
		a.command("disable [ORGANIZATION]", "Switch batch ingestion off, as the operator", func(ctx context.Context, c *client, args []string) error {
			return a.switchBatchIngestion(ctx, c, &pb.BatchIngestion{Organization: firstOrNone(args)}, "off")
		}),
		a.createConnectionCommand(), a.updateConnectionCommand(),
		a.command("show NAME", "Show a connection", a.showConnection),
		a.command("list", "List the organization's connections", a.listConnections),
		a.command("pause NAME", "Stop a connection's schedule", func(ctx context.Context, c *client, args []string) error {
			return a.confirmConnection("Paused")(c.PauseConnection(ctx, &pb.ConnectionName{Name: args[0]}))
		}),
		a.command("resume NAME", "Start a connection's schedule again", func(ctx context.Context, c *client, args []string) error {
			return a.confirmConnection("Resumed")(c.ResumeConnection(ctx, &pb.ConnectionName{Name: args[0]}))
		}),
		a.command("delete NAME", "Remove a connection and its schedule; what it loaded stays", a.deleteConnection),
		a.command("preview NAME", "List each tenant's bucket", a.previewConnection),
		a.command("grant NAME", "Print the command with which the customer grants access", a.printGrant),
		a.command("test NAME [TENANT]", "List and read one tenant's bucket", a.testConnection),
		a.command("run NAME", "Load what is new, and wait for each tenant's outcome", func(ctx context.Context, c *client, args []string) error {
			report, err := a.runConnection(ctx, c, args[0])
			if report != nil {
				err = errors.Join(err, a.printLoad(report))
			}
			return err
		}),
		a.command("report TASK", "Show each tenant's outcome in a run", func(ctx context.Context, c *client, args []string) error {
			report, err := c.GetLoad(ctx, &pb.TaskId{Id: args[0]})
			if err != nil {
				return err
			}
			return a.printLoad(report)
		}),
		a.loadFilesCommand(), a.retryFilesCommand(),
	)
}

func (a *app) switchBatchIngestion(ctx context.Context, c *client, wanted *pb.BatchIngestion, word string) error {
	state, err := c.SetBatchIngestion(ctx, wanted)
	if err != nil {
		return err
	}
	return a.confirm(state, "Batch ingestion is %s for organization %s", word, state.Organization)
}

// runConnection returns the report of a run that failed too.
func (a *app) runConnection(ctx context.Context, c *client, name string) (*pb.Load, error) {
	started, err := c.RunConnection(context.WithoutCancel(ctx), &pb.RunConnectionRequest{Name: name})
	if err != nil {
		return nil, err
	}
	ctx = inTenant(ctx, started.HomeTenantId)
	_, err = a.await(ctx, c, started.Task)
	report, reportErr := c.GetLoad(context.WithoutCancel(ctx), &pb.TaskId{Id: started.Task.Id})
	return report, errors.Join(err, reportErr)
}

func (a *app) printLoad(report *pb.Load) error {
	header := []string{"TENANT", "STATUS", "FILES", "REDELIVERED", "FAILED", "ROWS", "SUPERSEDED"}
	err := list(a, report, report.Tenants, header, func(t *pb.TenantLoad) []string {
		row := []string{t.Tenant, t.Task.Status.String()}
		for _, count := range []int64{t.FilesLoaded, t.FilesRedelivered, t.FilesFailed, t.RowsWritten, t.RowsSuperseded} {
			row = append(row, fmt.Sprint(count))
		}
		return row
	})
	for _, t := range report.Tenants {
		if t.Task.Error != "" {
			a.sayf("%s: %s", t.Tenant, t.Task.Error)
		}
	}
	return err
}

func (a *app) loadFilesCommand() *cobra.Command {
	request := &pb.ListLoadFilesRequest{}
	var state string
	cmd := a.command("files", "List the tenant's files, newest first, with the reasons of failures", func(ctx context.Context, c *client, _ []string) (err error) {
		if request.State, err = enumValue[pb.LoadFile_State]("state", state, pb.LoadFile_State_name); err != nil {
			return err
		}
		answer, err := c.ListLoadFiles(ctx, request)
		if err != nil {
			return err
		}
		defer a.noteNextPage(answer.NextPageToken)
		return list(a, answer, answer.Files, []string{"NAME", "TABLE", "BATCH", "SEQUENCE", "STATE", "REASON"}, func(f *pb.LoadFile) []string {
			sequence := "-"
			if f.Sequence != nil {
				sequence = fmt.Sprint(*f.Sequence)
			}
			return []string{f.Name, cmp.Or(f.Table, "-"), cmp.Or(f.BatchId, "-"), sequence, f.State.String(), f.Reason}
		})
	})
	cmd.Flags().StringVar(&state, "state", "", "only files that are loaded, failed, redelivered, replaced, listed, landed or packed")
	fileFlags(cmd, &request.TaskId, &request.BatchId, &request.Name)
	pageFlags(cmd, &request.PageSize, &request.PageToken)
	return cmd
}

func (a *app) retryFilesCommand() *cobra.Command {
	request := &pb.RetryLoadFilesRequest{}
	cmd := a.command("retry", "Have the next run try the tenant's failed files again", func(ctx context.Context, c *client, _ []string) error {
		answer, err := c.RetryLoadFiles(ctx, request)
		if err != nil {
			return err
		}
		if answer.Files == 0 {
			return a.confirm(answer, "There is no failed file to retry")
		}
		return a.confirm(answer, "The next run will try %s again", english.Plural(int(answer.Files), "file", ""))
	})
	fileFlags(cmd, &request.TaskId, &request.BatchId, &request.Name)
	return cmd
}

func fileFlags(cmd *cobra.Command, task, batch, name *string) {
	cmd.Flags().StringVar(task, "task", "", "only the files of the tenant's task with this `id`")
	cmd.Flags().StringVar(batch, "batch", "", "only the files of the batch with this `id`")
	cmd.Flags().StringVar(name, "name", "", "only the object with this full `name`")
}
