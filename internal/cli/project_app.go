package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/googleapis/gax-go/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/eclusa-data/eclusa/internal/project"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// applyApp gives a project's pipelines to its app, and installs that in its customers.
func (a *app) applyApp(ctx context.Context, c *client, declared *project.App, drafts []*pb.Pipeline) error {
	if declared == nil {
		return nil
	}
	if _, err := c.CreateApp(ctx, &pb.AppSettings{Name: declared.Name}); err != nil && status.Code(err) != codes.AlreadyExists {
		return err
	}
	adopted := &pb.AdoptPipelinesRequest{App: declared.Name}
	for _, draft := range drafts {
		adopted.Pipelines = append(adopted.Pipelines, draft.Name)
	}
	if _, err := c.AdoptPipelines(ctx, adopted); err != nil {
		return err
	}
	if err := a.ensureTenants(ctx, c, declared.Tenants()); err != nil {
		return err
	}
	for _, customer := range declared.Customers {
		i, err := c.InstallApp(ctx, &pb.InstallAppRequest{App: declared.Name, Customer: customer.Tenant.Name, Tables: declared.Shares})
		if err != nil {
			return err
		}
		a.sayf("%s", describeInstalled(i))
	}
	return nil
}

// ingestCustomers sends each customer's files to its own tenant. It shares them at
// once, because a script may read columns that a flexible table gains here.
func (a *app) ingestCustomers(ctx context.Context, c *client, declared *project.App, report *projectRun) (err error) {
	if declared == nil {
		return nil
	}
	for _, customer := range declared.Customers {
		t := target{tenant: customer.Tenant.Name}
		if report.of(t).Files, err = a.ingest(inTenant(ctx, t.tenant), c, customer.Data, true); err != nil {
			return t.blame(err)
		}
	}
	answer, err := c.SyncCustomers(ctx, empty)
	if err != nil {
		return err
	}
	// One customer's trouble holds up no other's results.
	if problems := syncProblems(answer); problems != nil {
		a.notef("warning: %v", problems)
	}
	return nil
}

// How often `eclusa run` asks whether the customers have their results, and for how long.
const fanOutPoll, fanOutPatience = 100 * time.Millisecond, 2 * time.Minute

func (a *app) awaitFanOut(ctx context.Context, c *client, app string) error {
	for deadline := time.Now().Add(fanOutPatience); ; {
		answer, err := c.ListInstallations(ctx, empty)
		if err != nil {
			return err
		}
		behind := slices.DeleteFunc(answer.Installations, func(i *pb.Installation) bool { return i.App != app || i.BehindSince == nil })
		if len(behind) == 0 || time.Now().After(deadline) {
			for _, i := range behind {
				a.notef("warning: customer %s does not have all its results yet: see `eclusa app installations`", i.Customer)
			}
			return nil
		}
		if err := gax.Sleep(ctx, fanOutPoll); err != nil {
			return err
		}
	}
}

// previewCustomers shows each customer's models, as that tenant sees them once the fan-out is over.
func (a *app) previewCustomers(ctx context.Context, c *client, p project.Project, report *projectRun) error {
	if p.App == nil {
		return nil
	}
	if err := a.awaitFanOut(ctx, c, p.App.Name); err != nil {
		return err
	}
	for _, customer := range p.App.Customers {
		t := target{tenant: customer.Tenant.Name}
		if !a.json {
			a.printf("\nCustomer %s\n", t.tenant)
		}
		for _, model := range p.Models {
			name := strings.ToLower(model.Name)
			if _, ran := report.Results[name]; !ran {
				continue
			}
			// A model that is not fanned out is not there.
			if err := a.preview(inTenant(ctx, t.tenant), c, name, report.Tenants[t.tenant]); err != nil && status.Code(err) != codes.NotFound {
				return t.blame(err)
			}
		}
	}
	return nil
}
