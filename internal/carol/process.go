package carol

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/manifest"
	"github.com/eclusa-data/eclusa/internal/model"
	"github.com/eclusa-data/eclusa/internal/pipeline"
	"github.com/eclusa-data/eclusa/internal/task"
)

// Processing is a script to run once, on all data, into a model.
type Processing struct {
	Model, SQL                       string
	Clear, Subscriptions, LowLatency bool
}

func processingPrefix(model string) string { return "processQuery-" + model + "-" }

// Process publishes a script as a pipeline with no schedule, and starts it. So it has a run's checks and commit, and
// its rows have a lineage. The name comes from the whole request, so a task never runs the script of a later call.
func (s Service) Process(ctx context.Context, actor catalog.Actor, p Processing) (catalog.Task, error) {
	if p.Model == "" || strings.TrimSpace(p.SQL) == "" {
		return catalog.Task{}, fault.Invalid("name the data model in ?entityTemplateName=, and send the SQL as the body")
	}
	target, err := model.Target(ctx, s.Catalog.Queries, actor.Tenant.ID, p.Model)
	if err != nil {
		return catalog.Task{}, err
	}
	p.Model = target.Name
	digest := sha256.Sum256(fmt.Appendf(nil, "%t %t %t %s", p.Clear, p.Subscriptions, p.LowLatency, p.SQL))
	name := fmt.Sprintf("%s%x", processingPrefix(p.Model), digest[:8])

	const script = "query.csql"
	everywhere := func(on bool) manifest.Tenants { return manifest.Tenants{Unified: on, Customer: on} }
	type entry struct {
		Name   string                `json:"pipelineName"`
		Script string                `json:"processScript"`
		Model  string                `json:"outputDataModelName"`
		SendTo manifest.Destinations `json:"sendTo"`
		Clear  manifest.Destinations `json:"clear"`
	}
	text, err := json.Marshal(map[string][]entry{"pipelines": {{
		Name: name, Script: script, Model: p.Model, Clear: manifest.Destinations{BigQuery: everywhere(p.Clear)},
		SendTo: manifest.Destinations{BigQuery: everywhere(true), Subscriptions: everywhere(p.Subscriptions), LowLatency: everywhere(p.LowLatency)},
	}}})
	if err != nil {
		return catalog.Task{}, err
	}
	release, err := s.pipelines().Prepare(ctx, actor.Tenant.ID, "processQuery", string(text), map[string]string{script: p.SQL}, nil)
	if err != nil {
		return catalog.Task{}, err
	}
	// The request itself says whether to clear.
	approval := pipeline.Approval{Checksum: release.Checksum(), Destructive: len(release.Destructive())}
	return s.Tasks.Start(ctx, actor, "pipeline.run", func(q catalog.Queries) (catalog.Task, bool, error) {
		if _, err := release.Publish(ctx, q, actor, "", approval); err != nil {
			return catalog.Task{}, false, err
		}
		return task.Open(ctx, q, task.Request{Tenant: actor.Tenant.ID, Pipeline: name, AllData: true})
	})
}

// ProcessingPipelines lists the pipelines that Process made for a model. It fails if any other writes to it.
func (s Service) ProcessingPipelines(ctx context.Context, tenant, model string) (names []string, err error) {
	pipelines, err := s.Catalog.Pipelines(ctx, tenant)
	for _, p := range pipelines {
		switch {
		case !strings.EqualFold(p.Published.Entry.OutputModel, model):
		case strings.HasPrefix(p.Name, processingPrefix(model)):
			names = append(names, p.Name)
		default:
			return nil, fault.Precondition("pipeline %s writes to data model %s: delete the pipeline first", p.Name, model)
		}
	}
	return names, err
}
