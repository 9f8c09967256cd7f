package duckdb

import (
	"context"

	"github.com/eclusa-data/eclusa/internal/googlesql"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/script"
)

// workingLock stands for all of a tenant's working tables, views and functions.
const workingLock = "working objects"

func (db *database) loadObjects(ctx context.Context) error {
	rows, err := db.sql.QueryContext(ctx, `SELECT kind, name, definition FROM eclusa.objects`)
	if err != nil {
		return err
	}
	defer rows.Close()
	objects := googlesql.Objects{}.Clone()
	for rows.Next() {
		var object script.StoredObject
		if err := rows.Scan(&object.Kind, &object.Name, &object.Definition); err != nil {
			return err
		}
		if err := object.AddTo(objects); err != nil {
			return err
		}
	}
	db.objects.Store(&objects)
	return rows.Err()
}

// saveObjects stores what a statement did to the tenant's objects.
func (s *session) saveObjects(ctx context.Context, m script.Mutation) error {
	changed, err := m.Changed()
	for _, o := range changed {
		switch {
		case err != nil:
		case o.Definition == "":
			_, err = s.exec(ctx, `DELETE FROM eclusa.objects WHERE kind = ? AND name = ?`, o.Kind, o.Name)
		default:
			_, err = s.exec(ctx, `INSERT OR REPLACE INTO eclusa.objects VALUES (?, ?, ?)`, o.Kind, o.Name, o.Definition)
		}
	}
	return err
}

// Objects implements warehouse.Engine.
func (w *Warehouse) Objects(ctx context.Context, tenant string) ([]warehouse.Object, error) {
	db, release, err := w.acquire(ctx, tenant)
	if err != nil {
		return nil, err
	}
	defer release()
	return db.objects.Load().List(), nil
}

// Objects implements script.Executor.
func (s *session) Objects(context.Context) (*googlesql.Objects, error) {
	return s.db.objects.Load(), nil
}

// Lock implements script.Executor.
func (s *session) Lock(ctx context.Context) (unlock func(), err error) {
	return s.db.lock(ctx, workingLock)
}
