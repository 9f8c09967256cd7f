package warehouse

import (
	"context"
	"iter"
)

// Pages yields a query's rows a page at a time, and no empty page. A failure is the last thing that it yields.
func Pages(ctx context.Context, engine Engine, query Query, pageSize int) iter.Seq2[[][]any, error] {
	return func(yield func([][]any, error) bool) {
		page, err := engine.Query(ctx, query, pageSize)
		for ; err == nil; page, err = engine.NextPage(ctx, query.Tenant, page.NextToken, pageSize) {
			if len(page.Rows) > 0 && !yield(page.Rows, nil) || page.NextToken == "" {
				return
			}
		}
		yield(nil, err)
	}
}

// AllRows reads every page of a query whose result is known to be small.
func AllRows(ctx context.Context, engine Engine, query Query) (all [][]any, _ error) {
	for rows, err := range Pages(ctx, engine, query, 0) {
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}
