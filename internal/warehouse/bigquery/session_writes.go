package bigquery

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	bq "cloud.google.com/go/bigquery"

	"github.com/eclusa-data/eclusa/internal/googlesql"
	"github.com/eclusa-data/eclusa/internal/warehouse/script"
)

// Prepare implements script.Executor.
func (s *session) Prepare(ctx context.Context, statement googlesql.Statement) (_ string, err error) {
	s.prepared, err = s.render(ctx, statement)
	return "", err
}

// Apply implements script.Executor.
func (s *session) Apply(ctx context.Context, m script.Mutation) (int64, error) {
	if !m.Defines {
		return s.change(ctx, m)
	}
	if err := s.define(ctx, &m); err != nil || !m.Lasts {
		return -1, err
	}
	if err := s.saveObjects(ctx, m); err != nil {
		return -1, err
	}
	if m.Dropped != nil {
		s.drop(ctx, m.Dropped.Stored)
	}
	return -1, nil
}

// change runs DML.
func (s *session) change(ctx context.Context, m script.Mutation) (int64, error) {
	text := s.prepared.Text()
	switch {
	case s.script.Rehearsing && s.isImagined(m.Target.Stored):
		return 0, s.weigh(ctx, s.prepared, nil)
	case s.script.Rehearsing:
		return 0, s.weigh(ctx, s.prepared, text)
	case s.buffer != nil:
		return s.putOff(ctx, m, text)
	}
	receipts := s.receipts(m, 0)
	var rows int64
	err := s.journalled(ctx, s.name(), receipts, func(j job) error {
		done, err := s.run(ctx, j, text)
		if err == nil {
			rows, err = affectedRows(ctx, done)
		}
		if len(receipts) > 0 {
			receipts[0].Rows = rows
		}
		return err
	})
	return rows, err
}

// affectedRows looks at the child jobs too, in case temporary functions have made a script of the statement.
func affectedRows(ctx context.Context, done *bq.Job) (int64, error) {
	if statistics := done.LastStatus().Statistics; statistics == nil || statistics.NumChildJobs == 0 {
		return statisticsOf(done).NumDMLAffectedRows, nil
	}
	return call(ctx, func(ctx context.Context) (int64, error) {
		// The latest comes first.
		last, err := done.Children(ctx).Next()
		if err != nil {
			return 0, err
		}
		return statisticsOf(last).NumDMLAffectedRows, nil
	})
}

// define does BigQuery's part of DDL.
func (s *session) define(ctx context.Context, m *script.Mutation) error {
	if _, isModel := m.Statement.Action.(googlesql.Model); isModel {
		return s.model(ctx, m.Statement)
	}
	if m.Created == nil {
		return nil
	}
	if m.Target != nil && slices.EqualFunc(m.Target.Columns, m.Created.Columns, isUnchanged) {
		m.Created.Stored = m.Target.Stored
		return nil
	}
	versions, err := s.versions(ctx, m)
	if err != nil {
		return err
	}
	f := s.filling(m, versions)
	if s.script.Rehearsing {
		defer func() { s.imagined[m.Created.Stored] = m.Created }()
		if create, isCreate := m.Statement.Action.(googlesql.CreateTable); isCreate && create.Rows == nil {
			return nil
		}
		return s.weigh(ctx, f.rendered, f.definition)
	}
	if err := s.fill(ctx, f, m.Lasts); err != nil || !m.Lasts {
		return err
	}
	m.Dropped = cmp.Or(m.Dropped, m.Target)
	return platformError(do(ctx, func(ctx context.Context) error {
		_, err := s.table(m.Created.Stored).Update(ctx, bq.TableMetadataToUpdate{ExpirationTime: bq.NeverExpire}, "")
		return err
	}))
}

// versions tells the state of the tables that lasting DDL reads or replaces. It is part of the new table's name,
// so that a repeat rejoins the job only if no other script has written them since.
func (s *session) versions(ctx context.Context, m *script.Mutation) (versions []string, err error) {
	if !m.Lasts || s.work.Task == "" {
		return nil, nil
	}
	var tables []string
	if m.Target == nil {
		tables = slices.Clone(s.prepared.tables)
	}
	if old := cmp.Or(m.Target, m.Dropped); old != nil {
		tables = append(tables, old.Stored)
	}
	for _, stored := range slices.Compact(slices.Sorted(slices.Values(tables))) {
		found, err := metadataOf(ctx, s.table(stored))
		if err == nil {
			versions = append(versions, fmt.Sprint(stored, "@", found.LastModifiedTime.UnixMilli()))
		} else if !hasStatus(err, http.StatusNotFound) {
			return nil, platformError(err)
		}
	}
	return versions, nil
}

func isUnchanged(old, altered googlesql.Column) bool {
	return altered.Stored == old.Stored && altered.Name == old.Name
}

func (s *session) model(ctx context.Context, statement googlesql.Statement) error {
	r, err := s.render(ctx, statement)
	if err != nil {
		return err
	}
	if s.script.Rehearsing {
		return s.weigh(ctx, r, nil)
	}
	_, err = s.run(ctx, job{Name: s.name()}, r.Text())
	return err
}
