package bigquery

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"time"

	bq "cloud.google.com/go/bigquery"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// largestUpload is BigQuery's limit on a compressed file.
const largestUpload = 4_000_000_000

// Fill implements warehouse.Store, by one load job. It reads objects in the landing
// bucket or, if BigQuery cannot read the landing, a file that is sent with the job.
func (w *Warehouse) Fill(ctx context.Context, tenant, scratch string, write func(warehouse.Filler) error) (warehouse.Built, error) {
	if !isScratch(scratch) {
		return warehouse.Built{}, fmt.Errorf("fill %s: it is not a scratch table", scratch)
	}
	if err := w.prepare(ctx, tenant); err != nil {
		return warehouse.Built{}, err
	}
	area, readable, err := w.landingOf(ctx, tenant)
	if err != nil {
		return warehouse.Built{}, err
	}
	f := &filler{ctx: ctx}
	if readable {
		f.area, f.folder = area, folderOf(warehouse.WorkOf(ctx).Task)+catalog.NewID()+"/"
		defer w.tidy(ctx, tenant, area, f.folder)
	} else {
		if f.file, err = spoolFile(); err != nil {
			return warehouse.Built{}, err
		}
		defer func() { _ = f.file.Close() }()
	}
	if err := f.gather(write); err != nil {
		return warehouse.Built{}, err
	}
	if err := w.loadFilled(ctx, tenant, w.working(tenant, scratch), f); err != nil {
		return warehouse.Built{}, err
	}
	return warehouse.Built{Table: warehouse.Table{Name: scratch, Columns: f.columns}, Rows: f.rows}, nil
}

// filler writes rows as gzipped NDJSON, to file if it is set and otherwise to objects.
type filler struct {
	ctx     context.Context
	columns []schema.Field
	rows    int64

	line     []byte
	content  bytes.Buffer
	deflater *gzip.Writer

	area   landing
	folder string
	uris   []string

	file     *os.File
	fileSize int64
}

func (f *filler) gather(write func(warehouse.Filler) error) (err error) {
	if f.deflater, err = gzip.NewWriterLevel(&f.content, gzip.BestSpeed); err != nil {
		return err
	}
	if err := write(f); err != nil {
		return err
	}
	if len(f.columns) == 0 {
		return errors.New("a filled table needs a column")
	}
	if f.rows == 0 {
		return nil
	}
	return f.store(true)
}

// Widen implements warehouse.Filler.
func (f *filler) Widen(kind schema.Kind) (err error) {
	f.columns, err = warehouse.Widened(f.columns, kind)
	return err
}

// Add implements warehouse.Filler.
func (f *filler) Add(row []warehouse.Value) error {
	if err := cmp.Or(f.ctx.Err(), f.encode(row)); err != nil {
		return err
	}
	// Storing first leaves no object without a row.
	if f.content.Len() >= objectBytes {
		if err := f.store(false); err != nil {
			return err
		}
	}
	f.rows++
	_, err := f.deflater.Write(f.line)
	return err
}

func (f *filler) encode(row []warehouse.Value) (err error) {
	if len(row) != len(f.columns) {
		return fmt.Errorf("a row has %d values for %d columns", len(row), len(f.columns))
	}
	line := append(f.line[:0], '{')
	for i, value := range row {
		if !value.Present {
			continue
		}
		if len(line) > 1 {
			line = append(line, ',')
		}
		line = append(append(append(line, '"'), f.columns[i].Name...), '"', ':')
		switch f.columns[i].Type.Kind {
		case schema.Int64:
			line = append(strconv.AppendInt(append(line, '"'), value.Integer, 10), '"')
		case schema.Timestamp:
			line = append(time.UnixMicro(value.Integer).UTC().AppendFormat(append(line, '"'), datetimeLayout), '"')
		default:
			if line, err = appendString(line, value.Text); err != nil {
				return err
			}
		}
	}
	if f.line = append(line, '}', '\n'); len(f.line) > largestLine {
		return fault.Exhausted("a row takes %d bytes, and BigQuery loads at most %d", len(f.line), largestLine)
	}
	return nil
}

// store empties content. Each object is a gzip stream of its own, and the file is a single one.
func (f *filler) store(last bool) error {
	defer f.content.Reset()
	if last || f.file == nil {
		if err := f.deflater.Close(); err != nil {
			return err
		}
		f.deflater.Reset(&f.content)
	}
	if f.file != nil {
		if f.fileSize += int64(f.content.Len()); f.fileSize > largestUpload {
			return fault.Exhausted("the rows take more than 4 GB compressed, which BigQuery loads only from Cloud Storage: start Eclusa with --landing gs://BUCKET")
		}
		_, err := f.file.Write(f.content.Bytes())
		return err
	}
	if len(f.uris) == mostURIs {
		return fault.Exhausted("the rows take more than %d GiB compressed, which is too much for one load job", mostURIs*objectBytes>>30)
	}
	name := fmt.Sprintf("%s%05d.json.gz", f.folder, len(f.uris))
	f.uris = append(f.uris, f.area.URI(name))
	return f.area.put(f.ctx, name, f.content.Bytes())
}

func (f *filler) source() bq.LoadSource {
	config := bq.FileConfig{SourceFormat: bq.JSON, Schema: toSchema(f.columns)}
	if f.file == nil {
		objects := bq.NewGCSReference(f.uris...)
		objects.FileConfig = config
		return objects
	}
	file := bq.NewReaderSource(io.NewSectionReader(f.file, 0, f.fileSize))
	file.FileConfig = config
	return file
}

// fillJob is a load job that reads its file from the start at each try.
type fillJob struct {
	*bq.Loader
	filler *filler
}

// Run ignores the time limit of a call if it has a file to send, which takes as long as it takes.
func (l fillJob) Run(ctx context.Context) (*bq.Job, error) {
	if l.filler.file != nil {
		ctx = l.filler.ctx
	}
	l.Src = l.filler.source()
	return l.Loader.Run(ctx)
}

func (w *Warehouse) loadFilled(ctx context.Context, tenant string, table *bq.Table, f *filler) error {
	j := job{Tenant: tenant, Name: "fill/" + table.TableID, supersedes: true}
	if f.rows == 0 {
		return w.replaceWithEmpty(ctx, j, table, f.columns)
	}
	loader := table.LoaderFrom(nil)
	loader.CreateDisposition, loader.WriteDisposition = bq.CreateIfNeeded, bq.WriteTruncate
	loader.Labels, loader.JobTimeout = labels(tenant, warehouse.WorkOf(ctx).Task), longestJob
	done, err := w.persist(ctx, j, &loader.JobIDConfig, fillJob{loader, f})
	if err != nil && f.file != nil {
		return jobError(j, 0, err)
	} else if err != nil {
		return loadError(j, err)
	}
	if statistics := done.LastStatus().Statistics; statistics != nil {
		if load, ok := statistics.Details.(*bq.LoadStatistics); ok && load.OutputRows == f.rows {
			return nil
		}
	}
	return errors.Join(fmt.Errorf("job %s did not load all of %d rows", done.ID(), f.rows), ignoring(http.StatusNotFound, do(ctx, table.Delete)))
}

// replaceWithEmpty runs a query, which reads no table, since a load of nothing is not sure to make one.
func (w *Warehouse) replaceWithEmpty(ctx context.Context, j job, table *bq.Table, columns []schema.Field) error {
	j.Destination, j.Batch = table, true
	j.SQL = "SELECT * FROM UNNEST(ARRAY<" + schema.StructOf(columns...).SQL() + ">[])"
	_, err := w.run(ctx, j)
	return err
}
