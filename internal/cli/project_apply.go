package cli

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/eclusa-data/eclusa/internal/project"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *app) applyCommand() *cobra.Command {
	return a.command("apply DIR", "Create or update a project's tables, and its pipelines' drafts", func(ctx context.Context, c *client, args []string) error {
		p, err := project.Load(args[0])
		if err != nil {
			return err
		}
		targets, err := a.applyProject(ctx, c, p)
		if err != nil || !a.json {
			return err
		}
		if len(p.Tenants) == 0 {
			return a.printJSON(asJSON(targets[0].drafts))
		}
		byTenant := map[string]json.RawMessage{}
		for _, t := range targets {
			byTenant[t.tenant] = asJSON(t.drafts)
		}
		return a.printJSON(map[string]map[string]json.RawMessage{"tenants": byTenant})
	})
}

// target is a tenant that a project is applied in. Its name is empty for the command's own.
type target struct {
	tenant string
	drafts *pb.ApplyManifestResponse
}

// blame says in which tenant something failed, if there may be several.
func (t target) blame(err error) error {
	if err == nil || t.tenant == "" {
		return err
	}
	return fmt.Errorf("tenant %s: %w", t.tenant, err)
}

func (a *app) applyProject(ctx context.Context, c *client, p project.Project) (_ []target, err error) {
	if err := a.ensureTenants(ctx, c, p.Tenants); err != nil {
		return nil, err
	}
	targets := make([]target, max(1, len(p.Tenants)))
	for i := range targets {
		t, where := &targets[i], ""
		if len(p.Tenants) > 0 {
			t.tenant, where = p.Tenants[i].Name, " in "+p.Tenants[i].Name
		}
		if t.drafts, err = a.apply(inTenant(ctx, t.tenant), c, p); err != nil {
			return nil, t.blame(err)
		}
		a.sayf("%s%s", describeApplied(p, t.drafts), where)
	}
	if err := a.applyApp(ctx, c, p.App, targets[0].drafts.Pipelines); err != nil {
		return nil, err
	}
	return targets, a.applyConnections(ctx, c, p)
}

func describeApplied(p project.Project, drafts *pb.ApplyManifestResponse) string {
	if len(p.Medallions) > 0 && len(p.Stagings)+len(p.Models) == 0 {
		return "Applied " + english.Plural(len(drafts.Pipelines), "pipeline draft", "")
	}
	return fmt.Sprintf("Applied %s, %s and %s", english.Plural(len(p.Stagings), "staging table", ""),
		english.Plural(len(p.Models), "data model", ""), english.Plural(len(drafts.Pipelines), "pipeline draft", ""))
}

func (a *app) apply(ctx context.Context, c *client, p project.Project) (*pb.ApplyManifestResponse, error) {
	for _, name := range p.Connectors {
		if _, err := c.ApplyConnector(ctx, &pb.ApplyConnectorRequest{Name: name}); err != nil {
			return nil, err
		}
	}
	for _, table := range p.Stagings {
		if _, err := c.ApplyStagingTable(ctx, table); err != nil {
			return nil, err
		}
	}
	for _, model := range p.Models {
		if _, err := c.ApplyModel(ctx, model); err != nil {
			return nil, err
		}
		if _, err := c.PublishModel(ctx, &pb.ModelName{Name: model.Name}); err != nil {
			return nil, err
		}
	}
	if err := a.applyLowLatency(ctx, c, p); err != nil {
		return nil, err
	}
	if err := a.applySources(ctx, c, p); err != nil {
		return nil, err
	}
	drafts, err := applyDrafts(ctx, c, p)
	a.noteWarnings(drafts.GetWarnings())
	return drafts, err
}

// applyDrafts lists the medallion pipelines first, since a script may read their tables and they read no model.
func applyDrafts(ctx context.Context, c *client, p project.Project) (*pb.ApplyManifestResponse, error) {
	drafts := &pb.ApplyManifestResponse{}
	if len(p.Medallions) > 0 {
		request := &pb.ApplyMedallionRequest{}
		for _, m := range p.Medallions {
			request.Definitions = append(request.Definitions, m.File)
		}
		applied, err := c.ApplyMedallion(ctx, request)
		if err != nil {
			return nil, err
		}
		drafts.Pipelines, drafts.Warnings = applied.Pipelines, applied.Warnings
	}
	if p.Manifest != nil {
		applied, err := c.ApplyManifest(ctx, p.Manifest)
		if err != nil {
			return nil, err
		}
		proto.Merge(drafts, applied)
	}
	return drafts, nil
}
