package cli

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/eclusa-data/eclusa/internal/project"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// projectRun is what `eclusa run --json` prints, as far as it got.
type projectRun struct {
	Files   []ingested                 `json:"files"`
	Tasks   []json.RawMessage          `json:"tasks"`
	Results map[string]json.RawMessage `json:"results"`
	Loads   []json.RawMessage          `json:"loads,omitempty"`
	// Refreshes have the counts and KPIs of each medallion pipeline.
	Refreshes []json.RawMessage `json:"refreshes,omitempty"`
	// Tenants has the files, tasks and results of each tenant or customer that the project lists.
	Tenants map[string]*projectRun `json:"tenants,omitempty"`
}

func newProjectRun() *projectRun {
	return &projectRun{Files: []ingested{}, Tasks: []json.RawMessage{}, Results: map[string]json.RawMessage{}, Tenants: map[string]*projectRun{}}
}

func (r *projectRun) of(t target) *projectRun {
	if t.tenant == "" {
		return r
	}
	r.Tenants[t.tenant] = newProjectRun()
	return r.Tenants[t.tenant]
}

func (a *app) runCommand() *cobra.Command {
	var given consent
	cmd := a.command("run DIR", "Apply a project, ingest and load its files, publish and run its pipelines, and show the results",
		func(ctx context.Context, c *client, args []string) error {
			report := newProjectRun()
			err := a.runProject(ctx, c, args[0], given, report)
			if a.json {
				err = errors.Join(err, a.printJSON(report))
			}
			return err
		})
	given.declare(cmd)
	return cmd
}

func (a *app) runProject(ctx context.Context, c *client, dir string, given consent, report *projectRun) error {
	p, err := project.Load(dir)
	if err != nil {
		return err
	}
	targets, err := a.applyProject(ctx, c, p)
	if err != nil {
		return err
	}
	// One tenant's failure holds up no other's results.
	err = a.runConnections(ctx, c, p, report)
	for _, t := range targets {
		if err != nil && ctx.Err() != nil {
			break
		}
		if t.tenant != "" && !a.json {
			a.printf("\nTenant %s\n", t.tenant)
		}
		err = errors.Join(err, t.blame(a.runApplied(inTenant(ctx, t.tenant), c, p, t.drafts.Pipelines, given, report.of(t))))
	}
	return err
}

func (a *app) runApplied(ctx context.Context, c *client, p project.Project, drafts []*pb.Pipeline, given consent, report *projectRun) (err error) {
	// Before publishing, because a script may read columns that a flexible table gains here.
	if report.Files, err = a.ingest(ctx, c, p.Data, true); err != nil {
		return err
	}
	if err := a.ingestCustomers(ctx, c, p.App, report); err != nil {
		return err
	}
	if err := a.uploadListed(ctx, c, p); err != nil {
		return err
	}
	rounds, err := publishingRounds(ctx, c, drafts[:len(p.Medallions)], drafts[len(p.Medallions):])
	if err != nil {
		return err
	}
	for _, round := range rounds {
		if err := a.publishAndRun(ctx, c, round, given, report); err != nil {
			return err
		}
	}
	return a.previewCustomers(ctx, c, p, report)
}

// uploadListed sends nothing unless every table's files are there.
func (a *app) uploadListed(ctx context.Context, c *client, p project.Project) error {
	uploads, err := p.Uploads()
	if err != nil {
		return err
	}
	for _, u := range uploads {
		if err := a.uploadFiles(ctx, c, u.Pipeline, u.Table, u.Paths); err != nil {
			return err
		}
	}
	return nil
}

// publishingRounds keeps the drafts together, unless a script does not resolve: what it lacks may be a table that a medallion's run makes.
func publishingRounds(ctx context.Context, c *client, medallions, scripts []*pb.Pipeline) ([][]*pb.Pipeline, error) {
	if len(medallions) == 0 {
		return [][]*pb.Pipeline{scripts}, nil
	}
	for _, draft := range scripts {
		r, err := c.ReviewPipeline(ctx, &pb.PipelineName{Name: draft.Name})
		if err != nil || len(r.Problems) > 0 {
			return [][]*pb.Pipeline{medallions, scripts}, err
		}
	}
	return [][]*pb.Pipeline{slices.Concat(medallions, scripts)}, nil
}

func (a *app) publishAndRun(ctx context.Context, c *client, drafts []*pb.Pipeline, given consent, report *projectRun) error {
	published, err := a.publishAll(ctx, c, drafts, given)
	if err != nil {
		return err
	}
	var models []string
	for _, pipeline := range sourcesFirst(published) {
		// Every run of a medallion pipeline rebuilds Silver and Gold, so its sources need not be read again.
		isMedallion := pipeline.Kind == pb.Pipeline_MEDALLION
		task, err := a.runPipeline(ctx, c, &pb.RunPipelineRequest{Name: pipeline.Name, AllData: !isMedallion, Alone: true})
		if task != nil {
			report.Tasks = append(report.Tasks, asJSON(task))
		}
		if err != nil {
			return err
		}
		if isMedallion {
			if err := a.previewMedallion(ctx, c, pipeline, report); err != nil {
				return err
			}
		} else if model := strings.ToLower(pipeline.OutputModel); !slices.Contains(models, model) {
			models = append(models, model)
		}
	}
	for _, model := range models {
		if err := a.preview(ctx, c, model, report); err != nil {
			return err
		}
	}
	return nil
}

// sourcesFirst puts each pipeline after those that write the other models it
// reads. Otherwise, and within a cycle, the manifest's order stands.
func sourcesFirst(published []*pb.PublishPipelineResponse) []*pb.Pipeline {
	var ordered []*pb.Pipeline
	for waiting := slices.Clone(published); len(waiting) > 0; {
		unwritten := map[string]bool{}
		for _, p := range waiting {
			unwritten[strings.ToLower(p.Pipeline.OutputModel)] = true
		}
		next := max(0, slices.IndexFunc(waiting, func(p *pb.PublishPipelineResponse) bool {
			return !slices.ContainsFunc(p.SourceModels, func(model string) bool {
				return unwritten[model] && !strings.EqualFold(model, p.Pipeline.OutputModel)
			})
		}))
		ordered = append(ordered, waiting[next].Pipeline)
		waiting = slices.Delete(waiting, next, next+1)
	}
	return ordered
}
