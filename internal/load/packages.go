package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/intake"
	"github.com/eclusa-data/eclusa/internal/run"
	"github.com/eclusa-data/eclusa/internal/staging"
)

// Packages are large, since BigQuery takes 1,500 loads for each table in a day.
const (
	maxPackageFiles = 1000
	maxPackageBytes = 256 << 20
)

// Load stores the rows of the landed files, table by table, in order of batch and sequence.
func (s Service) Load(ctx context.Context, ref run.Ref) error { return s.stage(ctx, ref, (*job).load) }

func (j *job) load(ctx context.Context) error {
	packed, err := j.filesIn(ctx, catalog.FilePacked)
	if err != nil {
		return err
	}
	// A table that the warehouse refuses holds no other up.
	refused := map[string]error{}
	for _, files := range groupBy(inOrder(packed), func(f catalog.LoadFile) string { return f.PackageID }) {
		if err := j.resume(ctx, files); fault.Is(err) {
			refused[files[0].TableID] = fmt.Errorf("%s.%s: %w", files[0].Connector, files[0].Table, err)
		} else if err != nil {
			return err
		}
	}
	landed, err := j.filesIn(ctx, catalog.FileLanded)
	if err != nil {
		return err
	}
	routes, err := j.resolve(ctx, landed)
	if err != nil {
		return err
	}
	earlier, err := j.Catalog.LoadedFiles(ctx, j.tenant.ID, batchesOf(landed))
	if err != nil {
		return err
	}
	loaded := map[delivery]bool{}
	for _, f := range earlier {
		loaded[deliveryOf(f.TableID, f)] = true
	}
	for _, r := range routes {
		if refused[r.table.ID] != nil {
			continue
		}
		if err := j.loadTable(ctx, r.table, inOrder(r.files), loaded); fault.Is(err) {
			refused[r.table.ID] = fmt.Errorf("%s: %w", r.table, err)
		} else if err != nil {
			return err
		}
	}
	return errors.Join(slices.Collect(maps.Values(refused))...)
}

func comparePositions(a, b catalog.Position) int {
	return intake.CompareOrder(a.BatchID, a.Sequence, b.BatchID, b.Sequence)
}

// inOrder sorts files. Of those in one position, the last to be written comes last.
func inOrder(files []catalog.LoadFile) []catalog.LoadFile {
	slices.SortFunc(files, func(a, b catalog.LoadFile) int {
		return cmp.Or(comparePositions(a.Position, b.Position), cmp.Compare(a.Created, b.Created), cmp.Compare(a.Name, b.Name))
	})
	return files
}

type tableFiles struct {
	table catalog.Staging
	files []catalog.LoadFile
}

// resolve finds the files' tables, and fails those that have none.
func (j *job) resolve(ctx context.Context, landed []catalog.LoadFile) (routes []tableFiles, err error) {
	var failures []failure
	for _, files := range groupBy(landed, func(f catalog.LoadFile) [2]string { return [2]string{f.Connector, f.Table} }) {
		if files[0].Table == "" {
			for _, f := range files {
				failures = append(failures, failure{f, f.Reason})
			}
			continue
		}
		table, err := j.Catalog.Staging(ctx, j.tenant.ID, files[0].Connector, files[0].Table)
		if fault.IsNotFound(err) {
			for _, f := range files {
				failures = append(failures, failure{f, err.Error() + ": create it, then retry the file"})
			}
			continue
		}
		if err == nil && table.Definition.Provisional {
			// A request must not reshape the table under the load.
			table, err = staging.Service{Catalog: j.Catalog, Store: j.Warehouse}.Settle(ctx, catalog.Actor{Tenant: j.tenant}, table, table.Definition.Fields)
		}
		if err != nil {
			return nil, err
		}
		// A connector answers to its name and to its id.
		if i := slices.IndexFunc(routes, func(r tableFiles) bool { return r.table.ID == table.ID }); i >= 0 {
			routes[i].files = append(routes[i].files, files...)
		} else {
			routes = append(routes, tableFiles{table, files})
		}
	}
	slices.SortFunc(routes, func(a, b tableFiles) int { return cmp.Compare(a.table.SQLName, b.table.SQLName) })
	for some := range slices.Chunk(failures, filesPerWrite) {
		if err := j.Change(ctx, j.ref, func(q catalog.Queries, t *catalog.Task) error { return fail(ctx, q, t, some) }); err != nil {
			return nil, err
		}
	}
	return routes, nil
}

// A delivery is what two files share if one is the other sent again.
type delivery struct {
	table, batch   string
	sequence, size int64
	crc32c         uint32
}

func deliveryOf(tableID string, f catalog.LoadFile) delivery {
	d := delivery{table: tableID, batch: f.BatchID, sequence: -1, size: f.Size, crc32c: f.CRC32C}
	if f.Sequence != nil {
		d.sequence = *f.Sequence
	}
	return d
}

func (j *job) loadTable(ctx context.Context, table catalog.Staging, queue []catalog.LoadFile, loaded map[delivery]bool) error {
	for len(queue) > 0 {
		var files, repeats []catalog.LoadFile
		files, repeats, queue = nextPackage(table.ID, queue, loaded)
		packing := catalog.FileOutcome{State: catalog.FilePacked, TableID: table.ID, PackageID: "package/" + catalog.NewID()}
		err := j.Change(ctx, j.ref, func(q catalog.Queries, t *catalog.Task) error {
			t.Progress.Redelivered += int64(len(repeats))
			return errors.Join(
				q.SetFileOutcome(ctx, idsOf(repeats), catalog.FileOutcome{State: catalog.FileRedelivered, TableID: table.ID}),
				noteBatches(ctx, q, t.TenantID, repeats),
				q.SetFileOutcome(ctx, idsOf(files), packing))
		})
		if err != nil {
			return err
		}
		for i := range files {
			files[i].FileOutcome = packing
		}
		if files, err = j.write(ctx, &table, files); err != nil {
			return err
		}
		for _, f := range files {
			loaded[deliveryOf(table.ID, f)] = true
		}
	}
	return nil
}

// nextPackage takes a package off a queue, with the redeliveries among its files.
// A twin of one of its own files stays in the queue, since that one may yet fail.
func nextPackage(tableID string, queue []catalog.LoadFile, loaded map[delivery]bool) (files, repeats, rest []catalog.LoadFile) {
	var size int64
	var twins []catalog.LoadFile
	taken := map[delivery]bool{}
	for ; len(queue) > 0 && len(files) < maxPackageFiles; queue = queue[1:] {
		f := queue[0]
		switch d := deliveryOf(tableID, f); {
		case loaded[d]:
			repeats = append(repeats, f)
		case taken[d]:
			twins = append(twins, f)
		// In a mixed package, a tombstone with no sequence would take that of the version before it.
		case len(files) > 0 && (size+f.Size > maxPackageBytes || (f.Sequence == nil) != (files[0].Sequence == nil)):
			return files, repeats, append(twins, queue...)
		default:
			files, size, taken[d] = append(files, f), size+f.Size, true
		}
	}
	return files, repeats, append(twins, queue...)
}

// resume writes a package that an interrupted stage had recorded.
func (j *job) resume(ctx context.Context, files []catalog.LoadFile) error {
	table, exists, err := j.tableOf(ctx, files[0])
	if err != nil {
		return err
	}
	if !exists {
		return j.unpack(ctx, files)
	}
	_, err = j.write(ctx, &table, files)
	return err
}

// tableOf finds the table that a file was packed for. If that was deleted, whatever the package stored went with it.
func (j *job) tableOf(ctx context.Context, f catalog.LoadFile) (table catalog.Staging, exists bool, err error) {
	if table, err = j.Catalog.Staging(ctx, j.tenant.ID, f.Connector, f.Table); fault.IsNotFound(err) {
		return table, false, nil
	}
	return table, table.ID == f.TableID, err
}

// write stores a package, less its bad files, and returns those that it loaded.
func (j *job) write(ctx context.Context, table *catalog.Staging, files []catalog.LoadFile) ([]catalog.LoadFile, error) {
	loader := intake.Service{Catalog: j.Catalog, Store: j.Warehouse, SpoolDir: j.SpoolDir}
	for len(files) > 0 {
		p, err := j.pack(ctx, *table, files)
		if err != nil {
			return nil, err
		}
		stored, err := loader.Load(ctx, p)
		if unfit, ok := errors.AsType[*intake.Unfit](err); ok {
			if files, err = j.fit(ctx, table, files, unfit); err != nil {
				return nil, err
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		return files, j.markLoaded(ctx, files, func(q catalog.Queries, t *catalog.Task) error {
			p := &t.Progress
			p.Packages, p.Loaded, p.Superseded = p.Packages+1, p.Loaded+int64(len(files)), p.Superseded+stored.Superseded
			t.Rows.Written += stored.Rows
			return q.Log(ctx, *t, catalog.Info, fmt.Sprintf("Package %d: %s from %s into %s. %d of %d files done (%d%%)",
				p.Packages, english.Plural(int(stored.Rows), "row", ""), english.Plural(len(files), "file", ""), table, p.FilesDone(), p.Files, p.Percent()))
		})
	}
	return nil, nil
}

func (j *job) pack(ctx context.Context, table catalog.Staging, files []catalog.LoadFile) (intake.Package, error) {
	mark, err := j.Catalog.LoadMark(ctx, table.ID)
	marked := err == nil
	if err != nil && !fault.IsNotFound(err) {
		return intake.Package{}, err
	}
	reader, err := j.Catalog.ConnectionByID(ctx, files[0].ConnectionID)
	if err != nil {
		return intake.Package{}, err
	}
	p := intake.Package{
		Tenant: j.tenant.ID, Table: table, ID: files[0].PackageID, Loader: intake.LoaderPrefix + j.task.ID,
		RecordPath: reader.Settings.RecordPath, DeletedField: reader.Settings.DeletedField,
	}
	for _, f := range files {
		p.Files = append(p.Files, intake.PackedFile{
			Name: f.Name, BatchID: f.BatchID, Sequence: f.Sequence, Late: marked && comparePositions(f.Position, mark) < 0,
			Open: func(ctx context.Context) (io.ReadCloser, error) { return j.open(ctx, f) },
		})
	}
	return p, nil
}

func (j *job) open(ctx context.Context, f catalog.LoadFile) (io.ReadCloser, error) {
	content, err := j.landing.Open(ctx, bucket.Object{Name: nameIn(f.Area, f)})
	if fault.Is(err) && !fault.IsNotFound(err) {
		// A landing that refuses is no fault of the file's.
		return nil, errors.New("read the landing: " + err.Error())
	}
	return content, err
}

// fit fails a package's bad files, adds the fields of its good ones, and returns those.
func (j *job) fit(ctx context.Context, table *catalog.Staging, files []catalog.LoadFile, unfit *intake.Unfit) (good []catalog.LoadFile, err error) {
	var failures []failure
	var lost []catalog.LoadFile
	for i, f := range files {
		cause, bad := unfit.BadFiles[i]
		if !bad {
			good = append(good, f)
		} else if _, err := j.landing.Stat(ctx, nameIn(f.Area, f)); fault.IsNotFound(err) {
			lost = append(lost, f) // as to a power cut
		} else if err != nil {
			return nil, err
		} else {
			failures = append(failures, failure{f, cause.Error()})
		}
	}
	grown := *table
	err = j.Change(ctx, j.ref, func(q catalog.Queries, t *catalog.Task) (err error) {
		if err = errors.Join(fail(ctx, q, t, failures), copyAgain(ctx, q, t, lost)); err == nil && len(unfit.Fields) > 0 {
			grown, err = j.changeSchema(ctx, q, *t, *table, unfit.Fields)
		}
		return err
	})
	*table = grown
	return good, err
}

// copyAgain leaves files whose copies are gone for the next run.
func copyAgain(ctx context.Context, q catalog.Queries, t *catalog.Task, lost []catalog.LoadFile) error {
	if len(lost) == 0 {
		return nil
	}
	t.Progress.Left += int64(len(lost))
	return errors.Join(
		q.SetFileOutcome(ctx, idsOf(lost), catalog.FileOutcome{State: catalog.FileListed}),
		q.Log(ctx, *t, catalog.Warn, "Left for the next run, as gone from the landing: "+english.Plural(len(lost), "file", "")))
}

// markLoaded records that a package has landed, and moves its table's mark.
func (j *job) markLoaded(ctx context.Context, files []catalog.LoadFile, tally func(catalog.Queries, *catalog.Task) error) (err error) {
	outcome := catalog.FileOutcome{State: catalog.FileLoaded, TableID: files[0].TableID, PackageID: files[0].PackageID}
	if outcome.Instant, err = j.Warehouse.Pin(ctx, j.tenant.ID); err != nil {
		return err
	}
	last := slices.MaxFunc(files, func(a, b catalog.LoadFile) int { return comparePositions(a.Position, b.Position) }).Position
	return j.Change(ctx, j.ref, func(q catalog.Queries, t *catalog.Task) error {
		mark, err := q.LoadMark(ctx, outcome.TableID)
		if fault.IsNotFound(err) || err == nil && comparePositions(mark, last) < 0 {
			err = q.SaveLoadMark(ctx, outcome.TableID, last)
		}
		return errors.Join(err, q.SetFileOutcome(ctx, idsOf(files), outcome), noteBatches(ctx, q, t.TenantID, files), tally(q, t))
	})
}
