// Package pipeline keeps pipelines' drafts and publishes them as versions.
package pipeline

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/manifest"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/quartz"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Service manages pipelines.
type Service struct {
	Catalog   *catalog.Catalog
	Warehouse warehouse.Warehouse
}

// A name is one segment of a URL's path.
var validName = regexp.MustCompile(`^[^/\pC]+$`)

func checkName(name string) error {
	if utf8.RuneCountInString(name) > 200 || !validName.MatchString(name) {
		return fault.Invalid("a pipeline's name has 1 to 200 characters, and no slash")
	}
	return nil
}

// Apply makes or replaces the draft of every pipeline in a manifest, or of none.
// scripts holds their texts by path.
func (s Service) Apply(ctx context.Context, actor catalog.Actor, path, text string, scripts map[string]string) (_ []Status, warnings []string, err error) {
	drafts, warnings, err := defineAll(path, text, scripts)
	if err != nil {
		return nil, nil, err
	}
	statuses, unknowns, err := s.saveDrafts(ctx, actor, drafts)
	return statuses, append(warnings, unknowns...), err
}

// ApplyMedallion makes or replaces the draft of every file's pipeline, or of none.
func (s Service) ApplyMedallion(ctx context.Context, actor catalog.Actor, files ...manifest.File) (_ []Status, warnings []string, err error) {
	if len(files) == 0 {
		return nil, nil, fault.Invalid("send at least one definition")
	}
	drafts, paths := make([]plan.Definition, len(files)), map[string]string{}
	for i, file := range files {
		spec, err := medallion.Parse(file.Path, []byte(file.Text))
		if err != nil {
			return nil, nil, err
		}
		if err := checkName(spec.Name); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", file.Path, err)
		}
		if other, taken := paths[spec.Name]; taken {
			return nil, nil, fault.Invalid("%s and %s both define pipeline %s: rename one", other, file.Path, spec.Name)
		}
		drafts[i], paths[spec.Name] = plan.OfMedallion(spec), file.Path
		missing, err := s.missingConnections(ctx, actor.Tenant.ID, spec)
		if err != nil {
			return nil, nil, err
		}
		warnings = slices.Concat(warnings, missing, undeclaredMarks(drafts[i]))
	}
	statuses, _, err := s.saveDrafts(ctx, actor, drafts)
	return statuses, warnings, err
}

func (s Service) missingConnections(ctx context.Context, tenant string, spec medallion.Spec) (warnings []string, err error) {
	for _, table := range spec.Tables {
		if table.Source.Connection == "" {
			continue
		}
		if _, err := s.Catalog.Source(ctx, tenant, table.Source.Connection); fault.IsNotFound(err) {
			warnings = append(warnings, fmt.Sprintf("pipeline %s: table %s: %v", spec.Name, table.Name, err))
		} else if err != nil {
			return nil, err
		}
	}
	return warnings, nil
}

// undeclaredMarks warns of personal marks that may be misspelled, and would then hide nothing.
func undeclaredMarks(draft plan.Definition) (warnings []string) {
	known := map[string]bool{}
	for _, step := range plan.Compile(draft).Steps {
		if step.Node.Layer == medallion.Silver {
			for _, column := range step.Node.Columns {
				known[step.Node.Declared+"."+column.Name] = true
			}
		}
	}
	for _, table := range draft.Medallion.Tables {
		for _, name := range table.Personal {
			if len(table.Columns) > 0 && !known[table.Name+"."+name] && !slices.ContainsFunc(table.Columns, func(c medallion.Column) bool { return c.From == name }) {
				warnings = append(warnings, fmt.Sprintf("pipeline %s: table %s marks %s as personal and declares no such column: check that the source spells it so", draft.Entry.Name, table.Name, name))
			}
		}
	}
	return warnings
}

// saveDrafts warns of the sources that the tenant lacks.
func (s Service) saveDrafts(ctx context.Context, actor catalog.Actor, drafts []plan.Definition) (_ []Status, unknowns []string, err error) {
	var applied []catalog.Pipeline
	err = s.Catalog.Update(ctx, func(q catalog.Queries) error {
		applied, unknowns = nil, nil
		for _, draft := range drafts {
			p, err := saveDraft(ctx, q, actor, draft)
			if err != nil {
				return err
			}
			applied = append(applied, p)
			unknown, err := unknownSources(ctx, q, actor.Tenant.ID, draft.Entry)
			if err != nil {
				return err
			}
			unknowns = append(unknowns, unknown...)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	statuses, err := s.statuses(ctx, actor.Tenant.ID, applied...)
	return statuses, unknowns, err
}

func defineAll(path, text string, scripts map[string]string) (drafts []plan.Definition, warnings []string, err error) {
	parsed, err := manifest.Parse(path, []byte(text))
	if err != nil {
		return nil, nil, err
	}
	warnings = parsed.Warnings
	drafts = make([]plan.Definition, len(parsed.Pipelines))
	for i, entry := range parsed.Pipelines {
		if drafts[i], err = define(entry, scripts); err != nil {
			return nil, nil, fmt.Errorf("%s: pipeline %.200q: %w", path, entry.Name, err)
		}
		warnings = append(warnings, inertSettings(entry)...)
	}
	return drafts, warnings, nil
}

func define(entry manifest.Pipeline, scripts map[string]string) (plan.Definition, error) {
	definition := plan.Definition{Entry: entry, Scripts: map[string]string{}}
	if err := checkName(entry.Name); err != nil {
		return definition, err
	}
	if entry.ProcessScript == "" || entry.OverlapMinutes < 0 {
		return definition, fault.Invalid("a pipeline needs a process script, and an overlap that is not negative")
	}
	if _, err := quartz.New(entry.Cron, entry.TimeZone); err != nil {
		return definition, err
	}
	for _, path := range entry.Scripts() {
		text, found := scripts[path]
		if !found {
			return definition, fault.Invalid("script %s was not sent with the manifest", path)
		}
		definition.Scripts[path] = text
	}
	return definition, nil
}

// inertSettings names what an entry asks for and nothing acts on.
func inertSettings(entry manifest.Pipeline) (warnings []string) {
	none := manifest.Tenants{}
	if entry.Clear.Subscriptions != none && entry.SendTo.Subscriptions == none {
		warnings = append(warnings, fmt.Sprintf("pipeline %s: clear.subscriptions sends none of its records, since sendTo.subscriptions is not set", entry.Name))
	}
	return warnings
}

// unknownSources warns of the declared sources that the tenant lacks.
func unknownSources(ctx context.Context, q catalog.Queries, tenant string, entry manifest.Pipeline) (warnings []string, err error) {
	var lookups []error
	for _, source := range entry.Stagings {
		_, err := q.Staging(ctx, tenant, source.Connector, source.Table)
		lookups = append(lookups, err)
	}
	for _, source := range entry.Models {
		_, err := q.Model(ctx, tenant, source)
		lookups = append(lookups, err)
	}
	for _, err := range lookups {
		if fault.IsNotFound(err) {
			warnings = append(warnings, fmt.Sprintf("pipeline %s: sourceEntities: %v", entry.Name, err))
		} else if err != nil {
			return nil, err
		}
	}
	return warnings, nil
}

func saveDraft(ctx context.Context, q catalog.Queries, actor catalog.Actor, draft plan.Definition) (catalog.Pipeline, error) {
	p, err := q.Pipeline(ctx, actor.Tenant.ID, draft.Entry.Name)
	if fault.IsNotFound(err) {
		p = catalog.Pipeline{ID: catalog.NewID(), Name: draft.Entry.Name}
	} else if err != nil || p.Draft.Checksum() == draft.Checksum() {
		return p, err
	}
	p.Draft = draft
	if err := q.SavePipeline(ctx, actor.Tenant.ID, p); err != nil {
		return p, err
	}
	return p, q.Audit(ctx, actor, "pipeline.apply", p.Name)
}

// Delete removes a pipeline that is not running. The rows that it wrote stay.
func (s Service) Delete(ctx context.Context, actor catalog.Actor, name string) error {
	return s.Catalog.Update(ctx, func(q catalog.Queries) error {
		p, err := q.Pipeline(ctx, actor.Tenant.ID, name)
		if err != nil {
			return err
		}
		for _, status := range []catalog.Status{catalog.Ready, catalog.Running} {
			tasks, _, err := q.Tasks(ctx, actor.Tenant.ID, catalog.TaskFilter{Pipeline: name, Status: status}, catalog.Page{Size: 1})
			if err != nil {
				return err
			}
			if len(tasks) > 0 {
				return fault.Precondition("task %s is running pipeline %s: wait for it, or cancel it", tasks[0].ID, name)
			}
		}
		if err := q.DeletePipeline(ctx, p.ID); err != nil {
			return err
		}
		return q.Audit(ctx, actor, "pipeline.delete", name)
	})
}
