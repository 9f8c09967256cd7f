package lineage

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/manifest"
	"github.com/eclusa-data/eclusa/internal/model"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// history is every definition that a tenant's pipelines have had, since rows outlive the version that wrote them.
type history struct {
	// steps are listed by their output.
	steps map[string][]plan.Step
	// began is when each pipeline was first published, and versions the latest of each, by id.
	began    map[string]catalog.Time
	versions map[string]int
}

func publishedVersions(pipelines []catalog.Pipeline) map[string]int {
	versions := map[string]int{}
	for _, p := range pipelines {
		if p.PublishedVersion != 0 {
			versions[p.ID] = p.PublishedVersion
		}
	}
	return versions
}

func (s Source) history(ctx context.Context) (*history, error) {
	pipelines, err := s.Catalog.Pipelines(ctx, s.Tenant)
	h := &history{steps: map[string][]plan.Step{}, began: map[string]catalog.Time{}, versions: publishedVersions(pipelines)}
	for _, p := range pipelines {
		versions, err := s.Catalog.PipelineVersions(ctx, p.ID)
		if err != nil {
			return nil, err
		}
		for _, version := range versions {
			if version.Version == 1 {
				h.began[p.Name] = version.Created
			}
			for _, step := range modelSteps(version.Definition) {
				h.steps[step.Output] = append(h.steps[step.Output], step)
			}
		}
	}
	return h, err
}

func modelSteps(d plan.Definition) []plan.Step {
	if d.Medallion != nil {
		return nil
	}
	return plan.Compile(d).Steps
}

// Models lists the published models that are yet to be traced.
func (g *Graph) Models() []string { return slices.Sorted(maps.Keys(g.models)) }

// Trace adds the steps that wrote some models, and those that wrote the models read so far, and so on up.
// It runs SQL, so it must not be called while a query is being resolved.
func (g *Graph) Trace(ctx context.Context, models ...string) (err error) {
	for next := slices.Concat(models, g.unread()); len(next) > 0; next = g.unread() {
		for _, name := range next {
			if _, isLayer := g.layers[name]; isLayer {
				err = g.markLayer(ctx, name)
			}
			if err == nil && g.models[name] {
				err = g.traceModel(ctx, name)
			}
			if err != nil {
				return err
			}
		}
	}
	g.spread()
	return nil
}

// unread lists the tables that are a source and are not yet traced.
func (g *Graph) unread() []string {
	names := map[string]bool{}
	for _, sources := range g.sources {
		for source := range sources {
			if _, isLayer := g.layers[source.Table]; isLayer || g.models[source.Table] {
				names[source.Table] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// CheckCurrent fails if a version has been published since the trace, as its rows may be anything.
func (g *Graph) CheckCurrent(ctx context.Context) error {
	if g == nil || g.history == nil {
		return nil
	}
	pipelines, err := g.source.Catalog.Pipelines(ctx, g.source.Tenant)
	if err == nil && !maps.Equal(publishedVersions(pipelines), g.history.versions) {
		return fault.Conflict("a pipeline was published or deleted while the query ran, which may change what is personal: run it again")
	}
	return err
}

func (g *Graph) traceModel(ctx context.Context, name string) (err error) {
	delete(g.models, name)
	if g.history == nil {
		if g.history, err = g.source.history(ctx); err != nil {
			return err
		}
	}
	if err := g.addSteps(ctx, g.history.steps[name]); err != nil {
		return err
	}
	if !g.untraced[name] {
		g.untraced[name], err = g.hasOrphans(ctx, name)
	}
	g.known[name] = err == nil
	return err
}

// AddDefinition records the sources of the models that a definition fills, published or not.
func (g *Graph) AddDefinition(ctx context.Context, d plan.Definition) error {
	return g.addSteps(ctx, modelSteps(d))
}

func (g *Graph) addSteps(ctx context.Context, steps []plan.Step) error {
	for _, step := range steps {
		switch described, err := g.Describe(ctx, step); {
		case fault.Is(err):
			g.untraced[step.Output] = true
		case err != nil:
			return err
		default:
			g.Add(step.Output, described)
		}
	}
	return nil
}

var descriptions memory[warehouse.Description]

// Describe resolves a step's scripts against the tenant's tables as they are now.
func (g *Graph) Describe(ctx context.Context, step plan.Step) (warehouse.Description, error) {
	scripts, err := step.Expand(manifest.Params{})
	if err != nil {
		return warehouse.Description{}, err
	}
	query := scripts.Query(g.source.Tenant, warehouse.Tracing{Scope: g.source.Scope})
	key := digestOf(g.meaning, query.Preludes, query.SQL, query.Functions)
	if described, found := descriptions.recall(key); found {
		return described, nil
	}
	described, err := g.source.Warehouse.Describe(ctx, query)
	if err == nil && g.isSelfContained(ctx, query, described) {
		descriptions.keep(key, described)
	}
	return described, err
}

// isSelfContained reports whether a query uses nothing that the tenant's SQL has stored, which may change unseen.
func (g *Graph) isSelfContained(ctx context.Context, query warehouse.Query, described warehouse.Description) bool {
	for name := range described.Functions {
		if _, frozen := query.Functions[name]; !frozen {
			return false
		}
	}
	return len(described.WorkingTables) == 0 && !slices.ContainsFunc(described.Reads, func(name string) bool {
		relation, err := g.source.Scope.Relation(ctx, name)
		return err != nil || relation.Yields
	})
}

var withoutOrphans memory[struct{}]

// hasOrphans reports whether a model holds rows of a deleted pipeline, whose name another may have taken since.
func (g *Graph) hasOrphans(ctx context.Context, name string) (bool, error) {
	s := g.source
	target, err := model.Target(ctx, s.Catalog.Queries, s.Tenant, name)
	if err != nil {
		return false, err
	}
	// An app's results come with the marks that their own tenant traced.
	if _, err := s.Catalog.FedModel(ctx, target.ID); !fault.IsNotFound(err) {
		return false, err
	}
	// A pipeline that came and went since the last look has left only its audit events.
	latest, _, err := s.Catalog.AuditEvents(ctx, s.Tenant, catalog.Page{Size: 1})
	key := digestOf(target.ID, g.history.began, latest)
	if _, found := withoutOrphans.recall(key); found || err != nil {
		return false, err
	}
	if err := s.Warehouse.Ensure(ctx, s.Tenant, target.Stored()); err != nil {
		return false, err
	}
	page, err := s.Warehouse.Query(ctx, warehouse.Query{
		Tenant: s.Tenant, Scope: warehouse.Relations{"model": {Table: target.Stored()}}, Batch: true,
		Anew: true, SQL: fmt.Sprintf("SELECT IFNULL(%s, ''), MIN(%s) FROM model GROUP BY 1", warehouse.ColumnPipeline, warehouse.ColumnCounter),
	}, len(g.history.began)+1)
	if err != nil || page.NextToken != "" {
		return true, err
	}
	for _, row := range page.Rows {
		if began, exists := g.history.began[row[0].(string)]; !exists || row[1].(int64) < int64(began) {
			return true, nil
		}
	}
	withoutOrphans.keep(key, struct{}{})
	return false, nil
}
