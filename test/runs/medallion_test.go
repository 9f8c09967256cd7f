package runs

import (
	"archive/zip"
	"context"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/layers"
	"github.com/eclusa-data/eclusa/internal/manifest"
	"github.com/eclusa-data/eclusa/internal/pipeline"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/run"
	"github.com/eclusa-data/eclusa/internal/scope"
	"github.com/eclusa-data/eclusa/internal/shadow"
	"github.com/eclusa-data/eclusa/internal/task"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

const twoSales, twoSalesGold = salesHeader + "1;a;1,50;1\n2;b;2,25;1\n", `[["a","1.5"],["b","2.25"]]`

func TestEveryBronzeRowIsAccountedFor(t *testing.T) {
	f := newMedallion(t)
	f.load(salesHeader + "1;a;1.000,10;1\n2;a;9,00;1\n2;a;0,20;1\n3;b;-1,00;1\n4;test;5,00;1\n5;b;3,00\n6;b;4;50;1\n")

	assert.Equal(t, `[["a","1000.3"],["b","3"]]`, f.rows(goldRows))
	assert.Equal(t, `[["",null,6],["50","[\"1\"]",7]]`, f.rows("SELECT units, _extra, _row FROM bronze_sales WHERE _row > 5 ORDER BY _row"))
	assert.Equal(t, `[[2,"duplicate"],[4,"invalid"],[5,"filtered"],[7,"invalid"]]`, f.rows("SELECT _row, _reason FROM rejected_sales ORDER BY 1"))
	d, report := f.dashboard()
	assert.Equal(t, catalog.RefreshTotals{Bronze: 7, Silver: 3, Gold: 3, Marts: 2, Rejections: plan.Rejections{Invalid: 2, Duplicate: 1, Filtered: 1}}, report.Totals())
	assert.Positive(t, report.Took)
	assert.Equal(t, "1003.3", *report.KPIs[0].Value)
	assert.Equal(t, [][]string{{"a", "1000.3"}, {"b", "3"}}, d.Charts[0].Points)
}

func TestMedallionTablesSwitchTogetherAndOnce(t *testing.T) {
	f := newMedallion(t)
	f.load(twoSales)
	const everything = `SELECT (SELECT COUNT(*) FROM bronze_sales), (SELECT COUNT(*) FROM silver_sales),
		(SELECT SUM(total) FROM gold_shops), (SELECT SUM(total) FROM gold_overall)`
	const before, after = `[[2,2,"3.75","3.75"]]`, `[[1,1,"7.5","7.5"]]`
	built := func() run.Ref {
		ref := f.request(task.Request{Pipeline: "p"})
		steps, err := f.Begin(t.Context(), ref)
		require.NoError(t, err)
		for step := range 2 * steps {
			require.NoError(t, f.Build(t.Context(), ref, step/2))
			f.restart()
			f.connect()
		}
		return ref
	}
	f.upload(salesHeader + "3;c;7,50;1\n")

	abandoned := built()
	real := f.Warehouse
	f.Warehouse = neverCommits{real}
	require.Error(t, f.Commit(t.Context(), abandoned))
	f.Warehouse = real
	assert.Equal(t, before, f.rows(everything))
	ended, _ := f.finish(abandoned)
	assert.Equal(t, catalog.Failed, ended.Status)
	assert.Equal(t, before, f.rows(everything))
	assert.Len(t, f.generations(), 5)

	pinned, err := f.Warehouse.Pin(t.Context(), abandoned.Tenant)
	require.NoError(t, err)
	ref := built()
	for range 2 {
		require.NoError(t, f.Commit(t.Context(), ref))
		assert.Equal(t, after, f.rows(everything), "the receipt decides, before the task has ended")
	}
	f.finish(ref)
	assert.Equal(t, after, f.rows(everything))
	old, err := f.Warehouse.Query(t.Context(), warehouse.Query{
		Tenant: ref.Tenant, SQL: everything, Scope: scope.Tenant{Catalog: f.Catalog, Store: f.Warehouse, ID: ref.Tenant, Instant: pinned},
	}, 0)
	require.NoError(t, err)
	assert.Equal(t, []any{int64(2), int64(2), "3.75", "3.75"}, old.Rows[0], "a run that began earlier reads what was there")

	require.NoError(t, layers.Keeper{Catalog: f.Catalog, Store: f.Warehouse, Tenant: ref.Tenant}.Sweep(t.Context(), math.MaxInt64))
	assert.Len(t, f.generations(), 5)
	assert.Equal(t, after, f.rows(everything))
	scratch, err := f.Warehouse.Scratch(t.Context(), ref.Tenant)
	require.NoError(t, err)
	assert.Empty(t, scratch)
}

type neverCommits struct{ warehouse.Warehouse }

func (neverCommits) Commit(context.Context, warehouse.Commit) (warehouse.Receipt, error) {
	return warehouse.Receipt{}, assert.AnError
}

func TestDriftAndChecksKeepTheLastGoodGold(t *testing.T) {
	f := newMedallion(t, "    key: [id]", "    key: [id]\n    checks: {minRows: 2, maxRejectedShare: 0.4, unique: [[shop]]}")
	f.load(twoSales)
	for want, files := range map[string][]string{
		"the source has no column price":             {"id;shop;cost;units\n1;a;1,50;1\n2;b;2,25;1\n"},
		"b.csv has no column price":                  {twoSales, "id;shop;units\n3;c;1\n"},
		"column price is declared DECIMAL, but 2 of": {salesHeader + "1;a;cheap;1\n2;b;dear;1\n"},
		"column price":                               {salesHeader + "1;a;1.500;1\n2;b;2.250;1\n"},
		"it has 1 row, and minRows is 2":             {salesHeader + "1;a;1,50;1\n"},
		"Rejected: 2 by rule":                        {twoSales + "3;c;-1,00;1\n4;d;-1,00;1\n"},
		`(shop) must be unique`:                      {twoSales + "3;a;1,00;1\n"},
	} {
		assert.Contains(t, f.fail(files...), want)
		assert.Equal(t, twoSalesGold, f.rows(goldRows), want)
	}

	log := f.load("id;shop;price;note\n1;a;1,50;x\n2;b;2,25;y\n")
	assert.Contains(t, log, "column note appeared")
	_, report := f.dashboard()
	assert.Equal(t, []plan.Drift{
		{Table: "sales", Column: "note", Change: plan.Appeared, After: "STRING"}, {Table: "sales", Column: "units", Change: plan.Vanished, Before: "LONG"},
	}, report.Drift)
	assert.Equal(t, `[["x"]]`, f.rows("SELECT MIN(note) FROM bronze_sales"))

	f.load(twoSales)
	assert.Contains(t, f.load(salesHeader+"1;a;1,50;one\n2;b;2,25;two\n"), "column units changed type from LONG to STRING")
	assert.Equal(t, twoSalesGold, f.rows(goldRows), "a column that nothing needs rejects no row by changing its type")
}

func TestAnAppendDoublesNothingAndKeepsItsHistory(t *testing.T) {
	f := newMedallion(t)
	f.load(twoSales)
	f.declare("mode: full", "mode: append")
	f.upload(twoSales + "3;a;1,00;1\n")
	f.upload(salesHeader + "3;a;1,00;1\n2;b;4,00;1\n")
	const want = `[["a","2.5"],["b","4"]]`
	for _, request := range []task.Request{{}, {}, {AllData: true}, {Rebuild: true}} {
		request.Pipeline = "p"
		ended, log := f.complete(f.request(request))
		require.Equal(t, catalog.Completed, ended.Status, log)
		assert.Equal(t, want, f.rows(goldRows))
		assert.Equal(t, `[[4]]`, f.rows("SELECT COUNT(*) FROM bronze_sales"))
	}
}

func TestAStagingTableIsASourceAndMartsAreSourcesToo(t *testing.T) {
	f := newMedallion(t, "{file: sales.csv}", "{staging: erp.items}", "mode: full", "mode: append",
		"shop: STRING", "shop: {type: STRING, from: id}", "min: 0}", "from: v}")
	f.send(`[{"id": "a", "v": "1,50"}, {"id": "b", "v": "2,25"}]`)
	f.increment("p")
	for _, price := range []string{"9,00", "2,25"} {
		f.send(`{"id": "b", "v": "` + price + `"}`)
		f.increment("p")
	}
	assert.Equal(t, twoSalesGold, f.rows(goldRows))

	f.publishAll(map[string]string{"q.csql": "SELECT shop AS __mdmId, shop AS id, total AS price FROM gold_shops"}, entry("q", "items"))
	f.increment("q")
	assert.Equal(t, twoSalesGold, f.rows("SELECT id, price FROM deduplicated_items ORDER BY 1"))
}

func TestAMedallionDraftIsShadowedAndRolledBack(t *testing.T) {
	f := newMedallion(t)
	f.load(twoSales + "3;test;5,00;1\n")
	edits := []string{"shop != 'test'", "shop != 'b'", "units: LONG", "units: DECIMAL", "  overall:", "  everything:", "    key: [id]", "    key: [id]\n    personal: [units]"}
	f.draft(edits...)

	ended, tables := f.completeShadow(f.startShadow())
	require.Equal(t, catalog.Completed, ended.Status, ended.Error)
	got := map[string][4]int64{}
	for _, table := range tables {
		got[table.Name] = [4]int64{table.Added, table.Removed, table.Changed, table.Unchanged}
	}
	assert.Equal(t, map[string][4]int64{
		"silver_sales": {1, 1, 0, 1}, "gold_shops": {1, 1, 0, 1}, "gold_overall": {0, 1, 0, 0}, "gold_everything": {1, 0, 0, 0},
	}, got)
	silver := tables[3]
	assert.EqualValues(t, 2, silver.Rejections.Changed)
	assert.True(t, silver.Columns[3].Masked)
	assert.Len(t, silver.Schema, 1)
	assert.Equal(t, twoSalesGold, f.rows(goldRows))

	f.declare(edits...)
	f.increment("p")
	assert.Equal(t, `[["3.75","6.5"]]`, f.rows("SELECT a.total, b.total FROM gold_overall AS a, gold_everything AS b"), "a mart that left the definition stays")
	for _, dryRun := range []bool{true, false} {
		assert.Equal(t, `[["a","1.5"],["test","5"]]`, f.rows(goldRows))
		started, err := f.pipelines().Rollback(t.Context(), f.actor, f.tasks(), pipeline.Rollback{Pipeline: "p", Version: 1, DryRun: dryRun, Confirmed: !dryRun})
		require.NoError(t, err)
		ended, log := f.complete(run.RefOf(started))
		require.Equal(t, catalog.Completed, ended.Status, log)
	}
	assert.Equal(t, twoSalesGold, f.rows(goldRows))
	_, err := f.query("SELECT * FROM gold_everything")
	assert.ErrorContains(t, err, "not found")
}

// breaksAt fails the build that reads a table.
type breaksAt struct {
	warehouse.Warehouse
	table string
}

func (w breaksAt) Build(ctx context.Context, query warehouse.Query, scratch string) (warehouse.Built, error) {
	if strings.Contains(query.SQL, w.table) {
		return warehouse.Built{}, io.ErrUnexpectedEOF
	}
	return w.Warehouse.Build(ctx, query, scratch)
}

func TestARepeatedShadowComparesBothSidesOnOneRead(t *testing.T) {
	onBothWarehouses(t, func(base *fixture) {
		f := medallionFixture{base, &bucket.Opener{Dir: base.TempDir()}}
		f.connect()
		f.declare()
		f.draft("label: Total", "label: Sum")
		f.upload(salesHeader + "1;a;1,50;1\n")
		ref := f.startShadow()
		ctx := warehouse.WithWork(f.Context(), warehouse.Work{Task: ref.Task, Attempt: ref.Attempt})
		require.NoError(f, f.shadows().Begin(ctx, ref))
		broken := f.shadows()
		broken.Warehouse = breaksAt{f.Warehouse, "gold_shops"}
		require.ErrorIs(f, broken.Build(ctx, ref, shadow.Draft), io.ErrUnexpectedEOF)

		f.upload(salesHeader + "1;a;7,25;1\n")
		require.NoError(f, f.shadows().Build(ctx, ref, shadow.Draft))
		ended, tables := f.completeShadow(ref)
		require.Equal(f, catalog.Completed, ended.Status, ended.Error)
		require.Len(f, tables, 3)
		for _, table := range tables {
			assert.Equal(f, [4]int64{0, 0, 0, 1}, [4]int64{table.Added, table.Removed, table.Changed, table.Unchanged}, table.Name)
		}
	})
}

func TestAMedallionTableTakesNoNameThatIsInUse(t *testing.T) {
	f := newMedallion(t)
	f.load(twoSales)
	f.sql("CREATE TABLE gold_mine AS SELECT 1 AS n")
	assert.Equal(t, `[[1]]`, f.rows("SELECT n FROM gold_mine"))
	for want, text := range map[string]string{
		"belongs to pipeline p":          strings.Replace(sales, "name: p", "name: other", 1),
		"is the name of a working table": strings.Replace(sales, "  overall:", "  mine:", 1),
	} {
		drafts, _, err := f.pipelines().ApplyMedallion(t.Context(), f.actor, manifest.File{Path: "p.yaml", Text: text})
		require.NoError(t, err)
		_, err = f.pipelines().Publish(t.Context(), f.actor, drafts[0].Name, pipeline.Approval{})
		assert.ErrorContains(t, err, want)
	}

	keeper := layers.Keeper{Catalog: f.Catalog, Store: f.Warehouse, Tenant: f.actor.Tenant.ID}
	require.ErrorContains(t, keeper.Drop(t.Context(), f.actor, "gold_shops"), "pipeline p writes")
	require.NoError(t, f.pipelines().Delete(t.Context(), f.actor, "p"))
	assert.Equal(t, twoSalesGold, f.rows(goldRows))
	require.NoError(t, keeper.Drop(t.Context(), f.actor, "gold_shops"))
	_, err := f.query(goldRows)
	assert.ErrorContains(t, err, "not found")
}

func TestAMisspelledPersonalMarkFailsTheRun(t *testing.T) {
	f := newMedallion(t, "    key: [id]", "    key: [id]\n    personal: [emial]")
	assert.Contains(t, f.fail("id;shop;price;units;email\n1;a;1,50;1;a@example.com\n"), "emial is marked as personal")
}

func TestAMarkThatIsMisspelledLaterFailsTheRunToo(t *testing.T) {
	const withEmail = "id;shop;price;units;email\n1;a;1,50;1;a@example.com\n"
	f := newMedallion(t)
	f.load(withEmail)
	f.declare("    key: [id]", "    key: [id]\n    personal: [emial]")
	assert.Contains(t, f.fail(withEmail), "emial is marked as personal")

	f.declare("    key: [id]", "    key: [id]\n    personal: [email]")
	for _, content := range []string{withEmail, twoSales, twoSales} {
		f.load(content)
	}
}

func TestTheLastUploadWinsUnlessItWasLoadedBefore(t *testing.T) {
	f := newMedallion(t, "mode: full", "mode: append")
	file := func(rows ...string) string { return salesHeader + strings.Join(rows, ";1\n") + ";1\n" }
	for i, c := range []struct {
		files []string
		want  string
	}{
		{[]string{file("1;a;1")}, "1"},
		{[]string{file("1;a;2")}, "2"},
		{[]string{file("1;a;1")}, "2"},
		{[]string{file("1;a;1", "2;b;1")}, "1"},
		{[]string{file("1;a;2")}, "1"},
		{[]string{file("1;a;3", "1;a;2")}, "2"},
		// A folder is sent whole as it gains a file, and again after its first file is edited.
		{[]string{file("1;a;4"), file("1;a;5")}, "5"},
		{[]string{file("1;a;4"), file("1;a;5"), file("1;a;4", "3;b;1")}, "4"},
		{[]string{file("1;a;6"), file("1;a;7")}, "7"},
		{[]string{file("1;a;6", "4;b;1"), file("1;a;7")}, "7"},
	} {
		f.upload(c.files...)
		f.increment("p")
		assert.Equal(t, `[["`+c.want+`"]]`, f.rows("SELECT total FROM gold_shops WHERE shop = 'a'"), "upload %d", i+1)
	}
}

func TestAnOptionalColumnMayBeLeftOut(t *testing.T) {
	f := newMedallion(t, "mode: full", "mode: append")
	f.load(`[{"id": "1", "shop": "a", "price": 1.5}]`)
	assert.Contains(t, f.fail(`[{"id": "2", "shop": "b"}]`), "`optional: true`")
	f.declare("mode: full", "mode: append", "min: 0", "optional: true")
	f.increment("p")
	assert.Equal(t, `[["a","1.5"],["b",null]]`, f.rows(goldRows))

	_, _, err := f.pipelines().ApplyMedallion(t.Context(), f.actor, manifest.File{Path: "p.yaml", Text: strings.Replace(sales, "id: STRING", "id: {optional: true}", 1)})
	assert.ErrorContains(t, err, "cannot be optional")
}

func TestAnAppendWithNoNewFileStillNeedsItsColumns(t *testing.T) {
	f := newMedallion(t, "mode: full", "mode: append")
	f.load(twoSales)
	f.declare("mode: full", "mode: append", "min: 0", "from: prize")
	assert.Contains(t, f.fail(twoSales), "the source has no column prize")
	assert.Equal(t, twoSalesGold, f.rows(goldRows))
}

// workbookOf has one sale, whose units are a number with no format.
func workbookOf(t *testing.T, settings, units string) string {
	relation := func(kind, target string) string {
		return `<Relationships><Relationship Id="r" Type="` + kind + `" Target="` + target + `"/></Relationships>`
	}
	texts := func(cells ...string) string {
		return `<c t="str"><v>` + strings.Join(cells, `</v></c><c t="str"><v>`) + "</v></c>"
	}
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"_rels/.rels":         relation("officeDocument", "book.xml"),
		"book.xml":            `<workbook xmlns:r="r">` + settings + `<sheets><sheet name="Sales" r:id="r"/></sheets></workbook>`,
		"_rels/book.xml.rels": relation("worksheet", "sheet.xml"),
		"sheet.xml": "<worksheet><sheetData><row>" + texts("id", "shop", "price", "units") + "</row><row>" +
			texts("1", "a", "1") + "<c><v>" + units + "</v></c></row></sheetData></worksheet>",
	} {
		part, err := archive.Create(name)
		require.NoError(t, err)
		_, err = part.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return file.String()
}

func TestASerialIsADateOnlyWhereItsCalendarIsKnown(t *testing.T) {
	f := newMedallion(t, "units: LONG", "units: {type: DATE, required: true}")
	f.load(workbookOf(t, "", "46387"))
	assert.Equal(t, `[["2026-12-31"]]`, f.rows("SELECT CAST(units AS STRING) FROM silver_sales"))
	for _, content := range []string{
		workbookOf(t, `<workbookPr date1904="1"/>`, "44925"), `[{"id": "1", "shop": "a", "price": 1, "units": 20818}]`, salesHeader + "1;a;1;46387\n",
	} {
		assert.Contains(t, f.fail(content), "column units is declared DATE")
	}
}

func TestARollbackThatLosesRowsOrShowsThemNeedsConfirming(t *testing.T) {
	f := newMedallion(t)
	f.declare("mode: full", "mode: append\n    personal: [units]")
	_, err := f.pipelines().Rollback(t.Context(), f.actor, f.tasks(), pipeline.Rollback{Pipeline: "p", Version: 1})
	assert.ErrorContains(t, err, "from append to full")
	assert.ErrorContains(t, err, "no longer marks column units")
	status, err := f.pipelines().Get(t.Context(), f.actor.Tenant.ID, "p")
	require.NoError(t, err)
	assert.Equal(t, 2, status.PublishedVersion)
}

// ceilings notes the ceiling of each query.
type ceilings struct {
	warehouse.Warehouse
	bySQL map[string]int64
}

func (w ceilings) Query(ctx context.Context, query warehouse.Query, pageSize int) (warehouse.Page, error) {
	w.bySQL[query.SQL] = query.MaxBytesBilled
	return w.Warehouse.Query(ctx, query, pageSize)
}

func (w ceilings) Build(ctx context.Context, query warehouse.Query, scratch string) (warehouse.Built, error) {
	w.bySQL[query.SQL] = query.MaxBytesBilled
	return w.Warehouse.Build(ctx, query, scratch)
}

func TestEveryQueryOfAMedallionRunHasItsCeiling(t *testing.T) {
	f := newMedallion(t, "name: p", "name: p\nmaximumBytesBilled: 20000000", "{file: sales.csv}", "{staging: erp.items}", "mode: full", "mode: append",
		"shop: STRING", "shop: {type: STRING, from: id}", "min: 0}", "from: v}")
	f.send(`{"id": "a", "v": "1,50"}`)
	noted := ceilings{f.Warehouse, map[string]int64{}}
	f.Warehouse = noted
	f.increment("p")
	require.NotEmpty(t, noted.bySQL)
	for sql, ceiling := range noted.bySQL {
		assert.EqualValues(t, 20_000_000, ceiling, sql)
	}
}

func TestAMartsColumnMayBeNamedLikeMetadata(t *testing.T) {
	onBothWarehouses(t, func(base *fixture) {
		f := medallionFixture{base, &bucket.Opener{Dir: base.TempDir()}}
		f.connect()
		edits := []string{
			"      units: LONG", "      mdmid: {type: STRING, from: id}\n      mdmcounterforentity: {type: LONG, from: units}\n      mdmcreated: DATE",
			"gold:", "gold:\n  plain: {from: sales, partitionBy: mdmcreated, clusterBy: [mdmid]}",
		}
		f.declare(edits...)
		for _, units := range []string{"7", "8"} {
			f.load("id;shop;price;units;mdmCreated\nx;a;1,50;" + units + ";2026-01-31\n")
			assert.Equal(f, `[["x",`+units+`,"2026-01-31"]]`, f.rows("SELECT mdmid, mdmcounterforentity, CAST(mdmcreated AS STRING) FROM gold_plain"))
		}
		for _, g := range f.generations() {
			if g.Name == "gold_plain" {
				assert.Equal(f, warehouse.Layout{PartitionBy: "_mdmcreated", ClusterBy: []string{"_mdmid"}}, g.Stored.Layout)
			}
		}
		f.draft(append(edits, "from: id}", "from: shop}")...)
		ended, tables := f.completeShadow(f.startShadow())
		require.Equal(f, catalog.Completed, ended.Status, ended.Error)
		changed := map[string]int64{}
		for _, table := range tables {
			changed[table.Name] = table.Changed
		}
		assert.Equal(f, map[string]int64{"silver_sales": 1, "gold_plain": 1, "gold_shops": 0, "gold_overall": 0}, changed)
	})
}
