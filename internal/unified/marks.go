package unified

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// inheritMarks gives a customer's model the marks of its feed. The unified tenant forgets a deleted pipeline
// once a clear has taken its rows, but the customer keeps them as older versions, and so keeps their marks.
func (s Service) inheritMarks(ctx context.Context, i catalog.Installation, m catalog.Model, f feed) error {
	known, err := s.Catalog.InheritedMarks(ctx, i.CustomerID)
	if err != nil {
		return err
	}
	var lapsed []string
	if at := slices.IndexFunc(known, func(k catalog.InheritedMarks) bool { return k.TableID == m.ID && k.SourceID == f.ID }); at >= 0 {
		lapsed = slices.DeleteFunc(known[at].Columns, func(column string) bool { return slices.Contains(f.personal, column) })
	}
	if len(lapsed) > 0 {
		if lapsed, err = s.stillNeeded(ctx, i, m, lapsed); err != nil {
			return err
		}
	}
	return s.Catalog.InheritMarks(ctx, i.CustomerID, catalog.InheritedMarks{TableID: m.ID, SourceID: f.ID, Columns: slices.Concat(f.personal, lapsed)})
}

// stillNeeded returns those of some marks that may cover rows which the unified tenant can no longer trace.
func (s Service) stillNeeded(ctx context.Context, i catalog.Installation, m catalog.Model, marks []string) (needed []string, err error) {
	// Such rows may yet be on their way.
	if d, err := s.Catalog.Destination(ctx, i.UnifiedID, m.Name, catalog.ToCustomer, i.CustomerID); err != nil && !fault.IsNotFound(err) || d.State.Outbox != nil {
		return marks, err
	}
	table := stored(m)
	if err := s.Warehouse.Ensure(ctx, i.CustomerID, table); err != nil {
		return nil, err
	}
	writers, err := warehouse.AllRows(ctx, s.Warehouse, warehouse.Query{
		Tenant: i.CustomerID, Scope: warehouse.Relations{"stg_fed": {Table: table}}, Batch: true,
		Anew: true, SQL: fmt.Sprintf("SELECT IFNULL(%s, ''), MIN(%s) FROM stg_fed GROUP BY 1", warehouse.ColumnPipeline, warehouse.ColumnCounter),
	})
	if err != nil {
		return nil, err
	}
	for _, row := range writers {
		name := strings.TrimPrefix(row[0].(string), pipelinePrefix)
		if name == "" {
			// The tombstones that follow a clear hold only an id.
			needed = slices.DeleteFunc(slices.Clone(marks), func(column string) bool { return column != warehouse.ColumnID })
		} else if deleted, err := s.isDeleted(ctx, i.UnifiedID, name, row[1].(int64)); err != nil || deleted {
			return marks, err
		}
	}
	return needed, nil
}

// isDeleted reports whether the pipeline that had a name at some instant is gone. Another may have taken the name since.
func (s Service) isDeleted(ctx context.Context, tenant, name string, instant int64) (bool, error) {
	p, err := s.Catalog.Pipeline(ctx, tenant, name)
	if fault.IsNotFound(err) || err == nil && p.PublishedVersion == 0 {
		return true, nil
	} else if err != nil {
		return false, err
	}
	first, err := s.Catalog.PipelineVersion(ctx, p.ID, 1)
	return instant < int64(first.Created), err
}
