package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *app) consolidateCommand() *cobra.Command {
	var everyTenant bool
	cmd := a.command("consolidate [TABLE]", "Remove superseded versions from one table, or from those whose setting is on",
		func(ctx context.Context, c *client, args []string) error {
			if everyTenant && len(args) > 0 {
				return errors.New("--all-tenants takes no table")
			}
			// The data directory's operator means every tenant by naming none.
			report, err := a.consolidate(ctx, c, args, everyTenant || len(args) == 0 && a.tenant == "" && a.apiKey == "")
			if report == nil {
				return err
			}
			if err == nil && len(report.Failures) > 0 {
				err = errors.New(strings.Join(report.Failures, "\n"))
			}
			if len(report.Tables) == 0 && err == nil {
				return a.confirm(report, "No table has consolidate: true; name one to consolidate it regardless")
			}
			return errors.Join(err, list(a, report, report.Tables, []string{"TENANT", "TABLE", "ROWS", "SIZE"}, reportRow))
		})
	cmd.Flags().BoolVar(&everyTenant, "all-tenants", false, "consolidate every tenant, with the operator's key")
	return cmd
}

func (a *app) consolidate(ctx context.Context, c *client, args []string, everyTenant bool) (*pb.ConsolidationReport, error) {
	if everyTenant {
		spinner := a.progress(-1, "Consolidating every tenant")
		defer func() { _ = spinner.Finish() }()
		return c.ConsolidateTenants(ctx, empty)
	}
	task, err := c.StartConsolidation(context.WithoutCancel(ctx), &pb.StartConsolidationRequest{Table: firstOrNone(args)})
	if err != nil {
		return nil, err
	}
	_, err = a.await(ctx, c, task)
	report, reportErr := c.GetConsolidation(context.WithoutCancel(ctx), &pb.TaskId{Id: task.Id})
	return report, errors.Join(err, reportErr)
}

func reportRow(t *pb.ConsolidatedTable) []string {
	before, after := humanize.IBytes(uint64(t.BytesBefore)), humanize.IBytes(uint64(t.BytesAfter))
	if t.Skipped {
		return []string{t.Tenant, t.Table, fmt.Sprintf("%d (nothing new)", t.RowsBefore), before}
	}
	return []string{t.Tenant, t.Table, fmt.Sprintf("%d -> %d", t.RowsBefore, t.RowsAfter), before + " -> " + after}
}
