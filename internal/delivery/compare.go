package delivery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// comparisonSQL reads the model as it is now, in one statement, so that no purge or consolidation can leave
// it half a picture. Rows newer than the next cursor are compared again later, and found equal.
//
// A SKIP has position 0. It only enters the ledger, so that a record from before the start time has updates and a deletion.
const comparisonSQL = `
	WITH versions AS (
		SELECT * FROM model WHERE _eclusaRetired IS NULL AND {only}
	), replays AS (
		{replays}
	), touched AS (
		SELECT mdmTenantId, mdmId FROM versions WHERE mdmCounterForEntity > {cursor} UNION DISTINCT SELECT mdmTenantId, mdmId FROM replays
	), newest AS (
		SELECT versions.* FROM versions {narrow} WHERE TRUE
		QUALIFY ROW_NUMBER() OVER (PARTITION BY mdmTenantId, mdmId ORDER BY mdmStagingCounter DESC, mdmCounterForEntity DESC) = 1
	), latest AS (
		SELECT mdmTenantId, mdmId, NOT mdmDeleted AS live, mdmCounterForEntity AS written, mdmStagingCounter AS staged,
			mdmTaskId AS task, IFNULL(_eclusaPipeline, '') AS pipeline, {content} AS content, {aliases}
		FROM newest AS _row
	), given AS (
		SELECT mdmTenantId, mdmId, digest AS held, epoch FROM ledger {narrow} WHERE TRUE
		QUALIFY ROW_NUMBER() OVER (PARTITION BY mdmTenantId, mdmId ORDER BY mdmCounterForEntity DESC) = 1
	), paired AS (
		SELECT *, IF(live, TO_BASE64(SHA256(content)), NULL) AS digest
		FROM latest FULL JOIN given USING (mdmTenantId, mdmId) LEFT JOIN replays USING (mdmTenantId, mdmId)
	), judged AS (
		SELECT *, CASE
			WHEN live AND written < {since} THEN 'SKIP'
			WHEN written IS NOT NULL AND NOT ({sends}) THEN NULL
			WHEN digest IS NULL THEN IF(held IS NOT NULL OR replayed, 'DELETE', NULL)
			WHEN held IS NULL THEN 'INSERT'
			WHEN held != digest OR epoch != {epoch} OR replayed THEN 'UPDATE'
		END AS op FROM paired
	)
	SELECT IF(op = 'SKIP', 0, ROW_NUMBER() OVER (PARTITION BY op = 'SKIP' ORDER BY mdmTenantId, mdmId)), op, mdmTenantId, mdmId,
		IF(live, BYTE_LENGTH(content), 0) + BYTE_LENGTH(mdmId), written, staged, task, pipeline, digest, {values}
	FROM judged WHERE op IS NOT NULL`

// A comparison finds what a destination lacks.
type comparison struct {
	catalog.Destination
	fields  []schema.Field
	senders []string
	// replays is set if the scope has the records of dead letters.
	replays bool
}

func (c comparison) skipsOld() bool { return c.State.Cursor == 0 && c.Since != 0 }

func (c comparison) sql() string {
	only, narrow, sends, since := "TRUE", "JOIN touched USING (mdmTenantId, mdmId)", "FALSE", catalog.Time(0)
	if c.Only != "" {
		only = "mdmTenantId = " + sqltext.String(c.Only)
	}
	if s := c.State; s.Cursor == 0 || s.FullAt > s.Served || !slices.Equal(s.Pipelines, c.senders) {
		narrow = ""
	}
	if c.skipsOld() {
		since = c.Since
	}
	var names, aliases, values []string
	for _, name := range c.senders {
		names = append(names, sqltext.String(name))
	}
	if len(names) > 0 {
		sends = "pipeline IN (" + strings.Join(names, ", ") + ")"
	}
	for i, column := range slices.Concat(c.fields, MetadataColumns()) {
		aliases = append(aliases, "_row."+sqltext.Identifier(column.Name)+" AS "+valueName(i))
		values = append(values, valueName(i))
	}
	replays := "SELECT mdmTenantId, mdmId, TRUE AS replayed FROM ledger WHERE FALSE"
	if c.replays {
		replays = "SELECT DISTINCT c1 AS mdmTenantId, c2 AS mdmId, TRUE AS replayed FROM dead"
	}
	return strings.NewReplacer(
		"{only}", only, "{replays}", replays, "{cursor}", fmt.Sprint(c.State.Cursor), "{narrow}", narrow,
		"{content}", contentOf("_row", c.fields, 0), "{aliases}", strings.Join(aliases, ", "), "{values}", strings.Join(values, ", "),
		"{since}", fmt.Sprint(since), "{sends}", sends, "{epoch}", fmt.Sprint(c.State.Epoch),
	).Replace(comparisonSQL)
}

// compare answers the requests that d had when it was read, with a new outbox if anything differs.
func (t turn) compare(ctx context.Context, d catalog.Destination, limits Limits) error {
	target, err := targetOf(ctx, t.Catalog.Queries, d)
	if err != nil {
		return err
	}
	c := comparison{Destination: d, fields: field.Columns(target.Fields)}
	if c.senders, err = Senders(ctx, t.Catalog.Queries, d); err != nil {
		return err
	}
	model, ledger := target.Stored(), ledgerOf(d)
	for _, table := range []warehouse.Table{model, ledger} {
		if err := t.Warehouse.Ensure(ctx, d.TenantID, table); err != nil {
			return err
		}
	}
	instant, err := t.Warehouse.Pin(ctx, d.TenantID)
	if err != nil {
		return err
	}
	if err := t.Warehouse.Await(ctx, d.TenantID, model.Name, instant); err != nil {
		return err
	}
	// Named for the instant, since the job of a worker that died may still be filling an earlier one.
	scratch := fmt.Sprintf("%s%s_%d", warehouse.ScratchPrefix, t.task.ID, instant)
	defer func() { _ = t.Warehouse.Drop(ctx, d.TenantID, scratch, scratch+"_dead") }() // a sweep takes what this leaves

	scope := warehouse.Relations{"model": {Table: model}, "ledger": {Table: ledger}}
	letters, err := t.Catalog.ReplayingDeadLetters(ctx, d.ID)
	if err != nil {
		return err
	}
	if c.replays = len(letters) > 0; c.replays {
		dead, err := t.fillWithRecords(ctx, letters, scratch+"_dead")
		if err != nil {
			return err
		}
		scope["dead"] = warehouse.Relation{Table: dead.Table}
	}
	built, err := t.Warehouse.Build(ctx, warehouse.Query{Tenant: d.TenantID, Anew: true, SQL: c.sql(), Scope: scope, Batch: true}, scratch)
	if err != nil {
		return err
	}
	var outbox *catalog.Outbox
	if built.Rows > 0 {
		if outbox, err = t.keep(ctx, c, built, limits); err != nil {
			return err
		}
	}
	return t.change(ctx, func(q catalog.Queries, now *catalog.Destination) error {
		s := &now.State
		if s.Sequence != d.State.Sequence || s.Cursor != d.State.Cursor {
			return catalog.ErrLockLost
		}
		s.Served, s.Cursor, s.Pipelines, s.Outbox = d.State.Woken, instant, c.senders, outbox
		s.Failures, s.Error = 0, ""
		for _, letter := range letters {
			if err := q.DeleteDeadLetter(ctx, letter.ID); err != nil {
				return err
			}
		}
		if outbox == nil {
			return q.Log(ctx, t.task, catalog.Info, "No record differs from what was sent before")
		}
		s.Sequence++
		return q.Log(ctx, t.task, catalog.Info, fmt.Sprintf("Changes to send, with sequence %d: %d", s.Sequence, outbox.Changes))
	})
}

// keep makes the differences the next outbox. It counts for nothing until the catalog has it.
func (t turn) keep(ctx context.Context, c comparison, built warehouse.Built, limits Limits) (*catalog.Outbox, error) {
	outbox := &catalog.Outbox{
		Columns: c.fields, Epoch: c.State.Epoch, Changes: built.Rows,
		BatchSize: cmp.Or(limits.BatchSize, defaultBatchSize), BatchBytes: cmp.Or(limits.BatchBytes, defaultBatchBytes),
	}
	if c.skipsOld() {
		rows, err := warehouse.AllRows(ctx, t.Warehouse, warehouse.Query{
			Tenant: c.TenantID, SQL: "SELECT MAX(c1) FROM differences", Scope: warehouse.Relations{"differences": {Table: built.Table}}, Batch: true,
		})
		if err != nil {
			return nil, err
		}
		outbox.Changes, _ = rows[0][0].(int64)
	}
	// A crash may have left the last one behind.
	if err := t.Warehouse.Drop(ctx, c.TenantID, outboxName(c.Destination, c.State.Sequence)); err != nil {
		return nil, err
	}
	return outbox, t.Warehouse.Keep(ctx, c.TenantID, built.Table, outboxOf(c.Destination, c.State.Sequence+1, c.fields))
}

func (t turn) fillWithRecords(ctx context.Context, letters []catalog.DeadLetter, scratch string) (warehouse.Built, error) {
	return t.Warehouse.Fill(ctx, t.task.TenantID, scratch, func(to warehouse.Filler) error {
		for range 2 {
			if err := to.Widen(schema.String); err != nil {
				return err
			}
		}
		for _, listed := range letters {
			letter, err := t.Catalog.DeadLetter(ctx, listed.DestinationID, listed.ID)
			if err != nil {
				return err
			}
			for _, r := range letter.Records {
				if err := to.Add([]warehouse.Value{warehouse.Text(r.Tenant), warehouse.Text(r.Record)}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// compactEvery is how many outboxes a ledger takes in before its older versions go.
const compactEvery = 16

// closeOutbox enters a drained outbox in the ledger, and drops it.
func (t turn) closeOutbox(ctx context.Context, d catalog.Destination) error {
	s, ledger := d.State, ledgerOf(d)
	outbox := outboxOf(d, s.Sequence, s.Outbox.Columns)
	if err := t.Warehouse.Ensure(ctx, d.TenantID, ledger); err != nil {
		return err
	}
	_, err := t.Warehouse.Commit(ctx, warehouse.Commit{Tenant: d.TenantID, ID: outbox.Name, Pipeline: d.ID, Inserts: []warehouse.Insert{{
		Table: ledger,
		Query: warehouse.Query{Tenant: d.TenantID, Scope: warehouse.Relations{"outbox": {Table: outbox}}, Batch: true, SQL: fmt.Sprintf(
			"SELECT mdmTenantId, mdmId, digest IS NULL AS mdmDeleted, digest, %d AS epoch FROM outbox", s.Outbox.Epoch)},
	}}})
	if err != nil {
		return err
	}
	if s.Sequence%compactEvery == 0 {
		horizon, err := t.Warehouse.Pin(ctx, d.TenantID)
		if err == nil {
			_, err = t.Warehouse.Consolidate(ctx, warehouse.Consolidation{Tenant: d.TenantID, Table: ledger, Horizon: horizon})
		}
		if err != nil {
			return err
		}
	}
	err = t.change(ctx, func(_ catalog.Queries, now *catalog.Destination) error {
		if now.State.Sequence != s.Sequence {
			return catalog.ErrLockLost
		}
		now.State.Outbox = nil
		return nil
	})
	if err != nil {
		return err
	}
	return t.Warehouse.Drop(ctx, d.TenantID, outbox.Name)
}
