package intake

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/staging"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// A query names records by the start of their ids, so that many fit in BigQuery's 1 MB of text.
// The few others that match are passed over.
const idPrefixLength, prefixesPerQuery = 8, 80_000

// rowVersion is a record's id, and the place of its file in the order of loads.
type rowVersion struct {
	id, batch   string
	sequence    int64
	hasSequence bool
}

// versionOf takes values that end with mdmBatchId and mdmBatchIdSequence.
func versionOf(id string, values []any) rowVersion {
	v := rowVersion{id: id}
	v.batch, _ = values[len(values)-2].(string)
	v.sequence, v.hasSequence = values[len(values)-1].(int64)
	return v
}

func (v *rowVersion) sequenceOrNil() *int64 {
	if !v.hasSequence {
		return nil
	}
	return &v.sequence
}

// latestVersions holds the latest loaded version of the records that have one.
type latestVersions map[string]rowVersion

func (l latestVersions) supersede(v rowVersion) bool {
	latest, loaded := l[v.id]
	return loaded && CompareOrder(v.batch, v.sequenceOrNil(), latest.batch, latest.sequenceOrNil()) < 0
}

// setAside lists the late rows that are older than their record's latest loaded version, and says which
// they are. late is ranged over twice, and its last two fields are mdmBatchId and mdmBatchIdSequence.
//
// A record's latest loaded version only moves forward, so a repeat drops all that was listed before a
// crash, and lists none of it again. If another package has landed since, what that supersedes is added.
func (s Service) setAside(ctx context.Context, p Package, late iter.Seq2[[]warehouse.Record, error], fields []schema.Field) (drop func(warehouse.Record) bool, count int64, err error) {
	writes, count, err := s.supersededWrites(ctx, p)
	if err != nil {
		return nil, 0, err
	}
	unlisted := map[rowVersion]bool{}
	for batch, err := range late {
		if err != nil {
			return nil, 0, err
		}
		for _, record := range batch {
			// A copy, or the id would keep alive the block that it was cut from.
			unlisted[versionOf(strings.Clone(record.ID), record.Values)] = true
		}
	}
	latest, err := s.latestLoaded(ctx, p, maps.Keys(unlisted))
	if err != nil {
		return nil, 0, fmt.Errorf("find the latest loaded versions: %w", err)
	}
	maps.DeleteFunc(unlisted, func(v rowVersion, _ bool) bool { return !latest.supersede(v) })
	for _, write := range writes {
		condition := fmt.Sprintf("%s = %d", warehouse.ColumnCounter, write.Counter)
		if err := s.eachVersion(ctx, p.Tenant, staging.Superseded(p.Table), condition, func(v rowVersion) { delete(unlisted, v) }); err != nil {
			return nil, 0, fmt.Errorf("read the superseded rows: %w", err)
		}
	}
	request := supersededAppend(p, len(writes), fields, supersededRows(late, unlisted, latest))
	for wait := firstColumnWait; len(unlisted) > 0; {
		receipt, err := s.Store.Append(ctx, request)
		if err == nil {
			count += receipt.Rows
			break
		} else if !awaitColumns(ctx, err, &wait) {
			return nil, 0, err
		}
	}
	return func(record warehouse.Record) bool { return latest.supersede(versionOf(record.ID, record.Values)) }, count, nil
}

func supersededWriteID(p Package, n int) string { return fmt.Sprintf("%s/superseded/%d", p.ID, n) }

// supersededWrites finds what a package has listed so far.
func (s Service) supersededWrites(ctx context.Context, p Package) (writes []warehouse.Receipt, rows int64, err error) {
	for {
		receipt, err := s.Store.Receipt(ctx, p.Tenant, supersededWriteID(p, len(writes)))
		if fault.IsNotFound(err) {
			return writes, rows, nil
		} else if err != nil {
			return nil, 0, err
		}
		writes, rows = append(writes, receipt), rows+receipt.Rows
	}
}

func (s Service) latestLoaded(ctx context.Context, p Package, versions iter.Seq[rowVersion]) (latestVersions, error) {
	var ids []string
	for v := range versions {
		ids = append(ids, v.id)
	}
	slices.Sort(ids)
	latest := latestVersions{}
	for chunk := range slices.Chunk(slices.Compact(ids), prefixesPerQuery) {
		prefixes := make([]string, len(chunk))
		for i, id := range chunk {
			prefixes[i] = id[:min(len(id), idPrefixLength)]
		}
		condition := fmt.Sprintf(`STARTS_WITH(%s, %s) AND SUBSTR(%s, 1, %d) IN (SELECT prefix FROM UNNEST(SPLIT(%s, ',')) AS prefix)
			QUALIFY ROW_NUMBER() OVER (PARTITION BY %[3]s ORDER BY %[6]s DESC) = 1`, staging.ColumnAuditID, sqltext.String(LoaderPrefix),
			warehouse.ColumnID, idPrefixLength, sqltext.String(strings.Join(prefixes, ",")), warehouse.ColumnCounter)
		err := s.eachVersion(ctx, p.Tenant, staging.Stored(p.Table), condition, func(v rowVersion) {
			if _, wanted := slices.BinarySearch(chunk, v.id); wanted {
				latest[v.id] = v
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return latest, nil
}

func (s Service) eachVersion(ctx context.Context, tenant string, table warehouse.Table, condition string, visit func(rowVersion)) error {
	const pageRows = 100_000
	if err := s.Store.Ensure(ctx, tenant, table); err != nil {
		return err
	}
	sql := fmt.Sprintf("SELECT %s, %s, %s FROM stg_versions WHERE %s", warehouse.ColumnID, staging.ColumnBatchID, staging.ColumnBatchSequence, condition)
	query := warehouse.Query{Tenant: tenant, Anew: true, SQL: sql, Scope: warehouse.Relations{"stg_versions": {Table: table}}, Batch: true}
	for rows, err := range warehouse.Pages(ctx, s.Store, query, pageRows) {
		if err != nil {
			return err
		}
		for _, row := range rows {
			visit(versionOf(row[0].(string), row))
		}
	}
	return nil
}

func supersededAppend(p Package, n int, fields []schema.Field, batches iter.Seq2[[]warehouse.Record, error]) warehouse.Append {
	return warehouse.Append{
		Tenant:    p.Tenant,
		Table:     staging.Superseded(p.Table),
		ID:        supersededWriteID(p, n),
		Bulk:      true,
		Constants: constants(p.Tenant, p.Table, p.Loader),
		Fields:    slices.Concat(fields, staging.SupersededColumns()),
		Batches:   batches,
	}
}

// supersededRows gives the wanted rows one counter, by which a repeat finds them.
func supersededRows(late iter.Seq2[[]warehouse.Record, error], wanted map[rowVersion]bool, latest latestVersions) iter.Seq2[[]warehouse.Record, error] {
	return func(yield func([]warehouse.Record, error) bool) {
		for batch, err := range late {
			var rows []warehouse.Record
			for _, record := range batch {
				if !wanted[versionOf(record.ID, record.Values)] {
					continue
				}
				by := latest[record.ID]
				var sequence any
				if by.hasSequence {
					sequence = by.sequence
				}
				rows = append(rows, warehouse.Record{ID: record.ID, Values: slices.Concat(record.Values, []any{by.batch, sequence, record.Deleted})})
			}
			if (len(rows) > 0 || err != nil) && !yield(rows, err) {
				return
			}
		}
	}
}
