package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/connection"
	"github.com/eclusa-data/eclusa/internal/run"
	"github.com/eclusa-data/eclusa/internal/task"
)

// DueTenants starts a run, and returns the ids of some tenants that it has yet to load.
// When there are none, it has decided the run's outcome.
func (s Service) DueTenants(ctx context.Context, ref run.Ref, limit int) (due []string, err error) {
	err = s.Change(ctx, ref, func(q catalog.Queries, t *catalog.Task) error {
		due = nil
		c, err := connectionOf(ctx, q, *t)
		if err != nil {
			return err
		}
		tenants, err := connection.Tenants(ctx, q, c)
		if err == nil {
			tenants, err = withoutStopped(ctx, q, *t, tenants)
		}
		if err != nil {
			return err
		}
		ended, err := q.EndedLoads(ctx, *t)
		if err != nil {
			return err
		}
		t.Progress, t.Rows.Written = catalog.Progress{}, 0
		done := map[string]bool{}
		for _, child := range ended {
			done[child.TenantID] = true
			t.AddTenantLoad(child)
		}
		for _, tenant := range tenants {
			if !done[tenant.ID] {
				due = append(due, tenant.ID)
			}
		}
		t.Progress.Tenants = int64(len(ended) + len(due))
		if t.Status == catalog.Ready {
			t.Status, t.Started = catalog.Running, catalog.Now()
			if err := q.Log(ctx, *t, catalog.Info, fmt.Sprintf("Loading %s with connection %s", english.Plural(len(due), "tenant", ""), c.Name)); err != nil {
				return err
			}
		}
		if len(due) > 0 {
			return nil
		}
		return concludeRun(ctx, q, t, ended)
	})
	return due[:min(len(due), limit)], err
}

// concludeRun names the tenants that did not complete. Why they did not is for those who may read their tasks.
func concludeRun(ctx context.Context, q catalog.Queries, t *catalog.Task, ended []catalog.Task) error {
	var names []string
	for _, child := range ended {
		if child.Status == catalog.Completed {
			continue
		}
		tenant, err := q.Tenant(ctx, child.TenantID)
		if err != nil {
			return err
		}
		names = append(names, fmt.Sprintf("%s (task %s)", tenant.Name, child.ID))
	}
	slices.Sort(names)
	if t.Done = len(names) == 0; !t.Done {
		t.Error = fmt.Sprintf("%d of %s did not complete: %s", len(names), english.Plural(len(ended), "tenant", ""), someOf(names))
	}
	return q.Log(ctx, *t, catalog.Info, summary(*t))
}

// OpenTenant records a tenant's task for a run, once. In a later attempt at the run, it retries one that did not complete.
func (s Service) OpenTenant(ctx context.Context, ref run.Ref, tenantID string) (launch run.Launch, err error) {
	err = s.Catalog.Update(ctx, func(q catalog.Queries) error {
		parent, err := run.Wanted(ctx, q, ref)
		if err != nil {
			return err
		}
		tenant, err := q.Tenant(ctx, tenantID)
		if err != nil {
			return err
		}
		child, created, err := task.Record(ctx, q, catalog.TaskRequest{TenantID: tenantID, Kind: catalog.BatchLoad, Subject: parent.Subject, ParentID: parent.ID}, "load:"+parent.ID)
		if err != nil {
			return err
		}
		source := child.ID
		if created {
			source = parent.ID
		}
		recorded, err := q.LoadTask(ctx, source)
		if err != nil {
			return err
		}
		if recorded.RunAttempt < ref.Attempt && child.HasEnded() && child.Status != catalog.Completed {
			child = child.NextAttempt()
			if err := q.SaveTask(ctx, child); err != nil {
				return err
			}
		}
		// The switch may have been turned since the tenant was found due.
		if err = q.CheckSwitch(ctx, tenantID, catalog.IngestionSwitch); catalog.IsSwitchedOff(err) && child.HasEnded() {
			err = nil
		} else if catalog.IsSwitchedOff(err) {
			err = task.CancelFor(ctx, q, &child, err)
		}
		if err != nil {
			return err
		}
		launch, recorded.TaskID, recorded.RunAttempt = run.LaunchOf(child, tenant), child.ID, ref.Attempt
		return q.SaveLoadTask(ctx, recorded)
	})
	return launch, err
}
