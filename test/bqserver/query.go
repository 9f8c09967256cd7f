package bqserver

import (
	"cmp"
	"context"
	"slices"

	api "google.golang.org/api/bigquery/v2"
)

const mebibyte, minBilledPerTable = 1 << 20, 10 << 20

func checkQuery(config *api.JobConfigurationQuery) error {
	switch {
	case config.UseLegacySql == nil || *config.UseLegacySql:
		return unsupported("legacy SQL")
	case len(config.QueryParameters) > 0:
		return unsupported("query parameters")
	case config.CreateSession:
		return unsupported("sessions")
	case len(config.ConnectionProperties) > 1 || len(config.ConnectionProperties) == 1 && timeZoneOf(config) != "UTC":
		return unsupported("connection properties other than the time zone UTC")
	case len(config.SchemaUpdateOptions) > 0 || len(config.TableDefinitions) > 0:
		return unsupported("schema update options or external tables")
	}
	return nil
}

func timeZoneOf(config *api.JobConfigurationQuery) string {
	for _, property := range config.ConnectionProperties {
		if property.Key == "time_zone" {
			return property.Value
		}
	}
	return ""
}

func (s *Server) runQuery(ctx context.Context, j *job) (out outcome, err error) {
	config := j.config.Query
	script, err := s.scan(config.Query)
	if err != nil {
		return out, err
	}
	out.statistics.StatementType = script.statementType
	if config.DestinationTable != nil && script.statementType != "SELECT" {
		return out, invalid("configuration.query.destinationTable cannot be set for %s statements", script.statementType)
	}
	scanned, err := s.authorize(j.account, script)
	if err != nil {
		return out, err
	}
	billed, err := s.estimate(ctx, scanned, &out.statistics)
	if err != nil {
		return out, err
	}
	if limit := config.MaximumBytesBilled; j.config.DryRun || limit > 0 && billed > limit {
		// Bad SQL is reported before its price.
		if err := s.describe(ctx, script, &out); err != nil || j.config.DryRun {
			return out, err
		}
		return out, fail("bytesBilledLimitExceeded", "Query exceeded limit for bytes billed: %d. %d or higher required.", limit, billed)
	}

	release, err := s.admit(script)
	if err != nil {
		return out, err
	}
	defer release()
	if err := s.faults.beforeJob(ctx, j.id, script); err != nil {
		return out, err
	}
	s.mu.Lock()
	j.executions++
	s.mu.Unlock()
	if config.DestinationTable != nil {
		err = s.selectInto(ctx, j, script, &out)
	} else {
		err = s.execute(ctx, j, script, &out)
	}
	if err == nil {
		out.statistics.TotalBytesBilled = billed
	}
	return out, script.explain(err)
}

// authorize checks every name in a script, and in the views that it reads. It returns the tables that would be scanned.
func (s *Server) authorize(a account, script *script) (scanned []*table, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := map[*table]bool{}
	for pending := slices.Clone(script.uses); len(pending) > 0; pending = pending[1:] {
		u, needed := pending[0], writer
		if u.action == reading || u.action == calling {
			needed = reader
		}
		d, err := s.dataset(a, u.id.dataset, needed)
		if err != nil {
			return nil, err
		}
		t := d.tables[u.id.table]
		if t == nil || seen[t] || u.action != reading && u.action != mutating {
			continue
		}
		if seen[t] = true; !t.isView {
			scanned = append(scanned, t)
		}
		for _, id := range t.reads {
			pending = append(pending, use{id: id})
		}
	}
	return scanned, nil
}

func (s *Server) estimate(ctx context.Context, scanned []*table, statistics *api.JobStatistics2) (billed int64, err error) {
	for _, t := range scanned {
		size, err := s.sizeOf(ctx, t)
		if err != nil {
			return 0, err
		}
		statistics.ReferencedTables = append(statistics.ReferencedTables, t.id.reference())
		statistics.TotalBytesProcessed += size.bytes
		billed += max(minBilledPerTable, (size.bytes+mebibyte-1)/mebibyte*mebibyte)
	}
	return billed, nil
}

func (s *Server) describe(ctx context.Context, script *script, out *outcome) error {
	description, err := s.storage.engine.Describe(ctx, statement(script.sql, true))
	if err == nil && script.statementType == "SELECT" {
		out.statistics.Schema = &api.TableSchema{Fields: columnsOf(description.Columns)}
	}
	return script.explain(err)
}

// execute runs a script whose result, if it has one, is anonymous.
func (s *Server) execute(ctx context.Context, j *job, script *script, out *outcome) error {
	page, err := s.storage.run(ctx, statement(script.sql, script.writes()))
	// A script that fails may have written all the same.
	if err := cmp.Or(err, s.catchUp(script, err == nil)); err != nil {
		return err
	}
	if len(page.Columns) > 0 {
		c := columnsOf(page.Columns)
		for _, row := range page.Rows {
			if err := checkElements(row, c); err != nil {
				return err
			}
		}
		out.statistics.Schema = &api.TableSchema{Fields: c}
		out.destination, out.rows = tableID{anonymousDataset, j.id}, page.Rows
	}
	out.affected = page.AffectedRows
	switch script.statementType {
	case "INSERT":
		out.statistics.DmlStats = &api.DmlStatistics{InsertedRowCount: out.affected}
	case "UPDATE":
		out.statistics.DmlStats = &api.DmlStatistics{UpdatedRowCount: out.affected}
	case "DELETE", "TRUNCATE_TABLE":
		out.statistics.DmlStats = &api.DmlStatistics{DeletedRowCount: out.affected}
	}
	if script.statementType != "SCRIPT" {
		out.statistics.NumDmlAffectedRows = out.affected
	}
	return nil
}

// checkElements refuses a NULL in an array, which no table can hold, and so no result.
func checkElements(row []any, c columns) error {
	for i, column := range c {
		values := row[i : i+1]
		if column.Mode == repeated {
			values, _ = row[i].([]any)
		}
		for _, value := range values {
			if value == nil && column.Mode == repeated {
				return fail("invalidQuery", "Array cannot have a null element; error in writing field %s", column.Name)
			}
			if record, ok := value.([]any); ok {
				if err := checkElements(record, column.Fields); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
