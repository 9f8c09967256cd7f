package bigquery

import (
	"context"
	"errors"
	"slices"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/googlesql"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/script"
)

// Views and functions are text in the catalog, and unknown to BigQuery, so that the tables inside them are pinned as the statement's own are.

// Objects implements warehouse.Engine.
func (w *Warehouse) Objects(ctx context.Context, tenant string) ([]warehouse.Object, error) {
	objects, err := w.newSession(warehouse.Query{Tenant: tenant}).Objects(ctx)
	if err != nil {
		return nil, err
	}
	return objects.List(), nil
}

// Objects implements script.Executor.
func (s *session) Objects(ctx context.Context) (*googlesql.Objects, error) {
	definitions, err := s.w.config.Catalog.SQLObjects(ctx, s.script.Tenant)
	if err != nil || s.objects != nil && slices.Equal(definitions, s.definitions) {
		return s.objects, err
	}
	objects := googlesql.Objects{}.Clone()
	for _, d := range definitions {
		if err := script.StoredObject(d).AddTo(objects); err != nil {
			return nil, err
		}
	}
	s.objects, s.definitions = &objects, definitions
	return s.objects, nil
}

// Lock implements script.Executor. saveObjects notices if it was lost.
func (s *session) Lock(ctx context.Context) (unlock func(), err error) {
	_, unlock, err = s.w.config.Catalog.Lock(ctx, "working objects/"+s.script.Tenant)
	return unlock, err
}

// saveObjects stores what DDL did, and its receipt with it.
func (s *session) saveObjects(ctx context.Context, m script.Mutation) error {
	changed, err := m.Changed()
	if err != nil {
		return err
	}
	return s.w.config.Catalog.Update(ctx, func(q catalog.Queries) error {
		current, err := q.SQLObjects(ctx, s.script.Tenant)
		if err != nil {
			return err
		}
		if !slices.Equal(current, s.definitions) {
			return errors.New("another process changed the tenant's objects while this one held their lock")
		}
		for _, object := range changed {
			if err := q.PutSQLObject(ctx, s.script.Tenant, catalog.SQLObject(object)); err != nil {
				return err
			}
		}
		return s.putReceipts(ctx, q, s.receipts(m, -1), true)
	})
}
