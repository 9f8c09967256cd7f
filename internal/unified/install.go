package unified

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
)

// Request names an installation. A tenant that it leaves empty is the caller's.
type Request struct {
	App, Unified, Customer string
	// Tables are the staging tables to share, as CONNECTOR.TABLE. By default the unified
	// tenant asks for those that the app's pipelines declare, and the customer gives those asked for.
	Tables []string
}

// sides is a request's two tenants, and which of them its caller speaks for.
type sides struct {
	unified, customer       catalog.Tenant
	forUnified, forCustomer bool
}

func sidesOf(ctx context.Context, q catalog.Queries, actor catalog.Actor, r Request) (s sides, err error) {
	find := func(name string) (catalog.Tenant, error) {
		return q.TenantIn(ctx, actor.Tenant.OrganizationID, cmp.Or(strings.ToLower(strings.TrimSpace(name)), actor.Tenant.ID))
	}
	if s.unified, err = find(r.Unified); err != nil {
		return s, err
	}
	if s.customer, err = find(r.Customer); err != nil {
		return s, err
	}
	both := actor.Key.Role.Includes(catalog.OrganizationAdmin)
	s.forUnified, s.forCustomer = both || s.unified.ID == actor.Tenant.ID, both || s.customer.ID == actor.Tenant.ID
	switch {
	case s.unified.ID == s.customer.ID:
		return s, fault.Invalid("an app is installed in another tenant than its own: name the customer, or the unified tenant")
	case !s.forUnified && !s.forCustomer:
		return s, fault.Denied("this key belongs to tenant %q, which is neither the unified tenant nor the customer", actor.Tenant.Name)
	}
	return s, nil
}

func (s sides) installation(ctx context.Context, q catalog.Queries, app string) (catalog.Installation, error) {
	all, err := q.Installations(ctx, s.customer.ID)
	if err != nil {
		return catalog.Installation{}, err
	}
	for _, i := range all {
		if i.App == app && i.UnifiedID == s.unified.ID && i.CustomerID == s.customer.ID {
			return i, nil
		}
	}
	return catalog.Installation{}, fault.NotFound("tenant %s has not offered app %.80q to tenant %s", s.unified.Name, app, s.customer.Name)
}

// audit tells both tenants.
func (s sides) audit(ctx context.Context, q catalog.Queries, key catalog.Key, action, subject string) error {
	if err := q.Audit(ctx, actorIn(key, s.unified.ID), action, subject); err != nil {
		return err
	}
	return q.Audit(ctx, actorIn(key, s.customer.ID), action, subject)
}

// lock keeps a unified tenant's installations as they are, and has one process copy for it at a time.
func (s Service) lock(ctx context.Context, unified string) (context.Context, func(), error) {
	return s.Catalog.Lock(ctx, "unified/"+unified)
}

// Install gives the consent of each side that the caller speaks for: the unified tenant
// offers, and the customer then accepts. With both, it makes what either side lacks.
func (s Service) Install(ctx context.Context, actor catalog.Actor, r Request) (i catalog.Installation, err error) {
	q := s.Catalog.Queries
	between, err := sidesOf(ctx, q, actor, r)
	if err != nil {
		return i, err
	}
	ctx, unlock, err := s.lock(ctx, between.unified.ID)
	if err != nil {
		return i, err
	}
	defer unlock()
	before, err := between.installation(ctx, q, r.App)
	if err != nil && (!fault.IsNotFound(err) || !between.forUnified) {
		return i, err
	}
	if i, err = s.consent(ctx, between, before, r); err != nil {
		return i, err
	}
	var feeds []feed
	if i.IsActive() {
		if feeds, err = s.provide(ctx, actor.Key, i); err != nil {
			return i, fmt.Errorf("app %s was not installed in %s: %w", i.App, i.Customer, err)
		}
	}
	action, tables := "app.offer", i.Offered
	if between.forCustomer {
		action, tables = "app.install", i.Shared()
	}
	return i, s.Catalog.Update(ctx, func(q catalog.Queries) error {
		for _, f := range feeds {
			if err := connect(ctx, q, i, f); err != nil {
				return err
			}
		}
		if err := q.SaveInstallation(ctx, i); err != nil || reflect.DeepEqual(i, before) {
			return err
		}
		return between.audit(ctx, q, actor.Key, action, fmt.Sprintf("%s of %s in %s: %s", i.App, i.Unified, i.Customer, strings.Join(tables, ", ")))
	})
}

func (s Service) consent(ctx context.Context, between sides, i catalog.Installation, r Request) (catalog.Installation, error) {
	tables, err := tableNames(r.Tables)
	if err != nil {
		return i, err
	}
	if between.forUnified {
		app, err := s.Catalog.App(ctx, between.unified.ID, r.App)
		if err == nil && len(tables) == 0 {
			tables, err = s.declaredTables(ctx, app)
		}
		if err != nil {
			return i, err
		}
		i.AppID, i.App, i.Offered, i.OfferedAt = app.ID, app.Name, tables, cmp.Or(i.OfferedAt, catalog.Now())
		i.UnifiedID, i.Unified, i.CustomerID, i.Customer = between.unified.ID, between.unified.Name, between.customer.ID, between.customer.Name
	}
	if !between.forCustomer {
		return i, nil
	}
	if len(tables) == 0 {
		tables = i.Offered
	}
	for _, table := range tables {
		if !slices.Contains(i.Offered, table) {
			return i, fault.Precondition("app %s does not ask for %s: it asks for %s", i.App, table, cmp.Or(strings.Join(i.Offered, ", "), "no table"))
		}
	}
	i.Accepted, i.AcceptedAt = tables, cmp.Or(i.AcceptedAt, catalog.Now())
	return i, nil
}

func tableNames(written []string) (names []string, err error) {
	for _, text := range written {
		name := strings.ToLower(strings.TrimSpace(text))
		if connector, table, _ := strings.Cut(name, "."); connector == "" || table == "" {
			return nil, fault.Invalid("%.200q does not name a staging table: write CONNECTOR.TABLE", text)
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (s Service) declaredTables(ctx context.Context, app catalog.App) ([]string, error) {
	pipelines, err := pipelinesOf(ctx, s.Catalog.Queries, app.TenantID, app.Name)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, p := range pipelines {
		for _, declared := range slices.Concat(p.Published.Entry.Stagings, p.Draft.Entry.Stagings) {
			names = append(names, declared.Connector+"."+declared.Table)
		}
	}
	return tableNames(names)
}

// provide makes the tables and models that either side lacks. The models come first, as only they can still clash.
func (s Service) provide(ctx context.Context, key catalog.Key, i catalog.Installation) ([]feed, error) {
	var pairs []pair
	for _, name := range i.Shared() {
		p, err := findPair(ctx, s.Catalog.Queries, i.UnifiedID, i.CustomerID, name)
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, p)
	}
	pipelines, err := pipelinesOf(ctx, s.Catalog.Queries, i.UnifiedID, i.App)
	if err != nil {
		return nil, err
	}
	feeds, err := s.feedsOf(ctx, i.UnifiedID, pipelines)
	if err != nil {
		return nil, err
	}
	for _, f := range feeds {
		if _, err := s.provideModel(ctx, key, i, f); err != nil {
			return nil, err
		}
	}
	for _, p := range pairs {
		if err := s.completePair(ctx, key, &p); err != nil {
			return nil, err
		}
	}
	return feeds, nil
}

// Uninstall ends an installation or an offer, for either side. The rows that each side has stay.
func (s Service) Uninstall(ctx context.Context, actor catalog.Actor, r Request) error {
	between, err := sidesOf(ctx, s.Catalog.Queries, actor, r)
	if err != nil {
		return err
	}
	ctx, unlock, err := s.lock(ctx, between.unified.ID)
	if err != nil {
		return err
	}
	defer unlock()
	return s.Catalog.Update(ctx, func(q catalog.Queries) error {
		i, err := between.installation(ctx, q, r.App)
		if err != nil {
			return err
		}
		if err := q.DeleteInstallation(ctx, i); err != nil {
			return err
		}
		destinations, err := q.Destinations(ctx, i.UnifiedID, "", catalog.ToCustomer)
		if err != nil {
			return err
		}
		for _, d := range slices.DeleteFunc(destinations, func(d catalog.Destination) bool { return d.Only != i.CustomerID }) {
			if err := disconnect(ctx, q, d); err != nil {
				return err
			}
		}
		return between.audit(ctx, q, actor.Key, "app.uninstall", fmt.Sprintf("%s of %s in %s", i.App, i.Unified, i.Customer))
	})
}
