package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/tabular"
)

const (
	maxChunkBytes, maxLandedBytes = 64 << 20, 20 << 30

	// keepLanded leaves a run's pages to look at, and outlasts any run that could still be reading them.
	keepLanded = 24 * time.Hour
	landedKey  = "landed"

	chunkStart, chunkEnd = "[\n", "\n]\n"
)

// landing writes one read's records as chunks, each a JSON array.
type landing struct {
	bucket    bucket.Bucket
	folder    string
	chunkRows int

	chunks      []bucket.Object
	pending     bytes.Buffer
	pendingRows int
	rows        int
	bytes       int64
}

func (s Service) openLanding(ctx context.Context, sourceID string, r Request, e *Extract) (*landing, error) {
	api := r.Table.Source.API
	prefix := cmp.Or(strings.Trim(api.Prefix, "/"), r.Pipeline)
	root := "landing/" + prefix + "/_saas/" + sourceID + "/"
	folder := root + r.Stamp + "/" + r.Table.Name
	if !fs.ValidPath(folder) {
		return nil, fault.Invalid("%.200q cannot be a prefix in the landing bucket: write it as FOLDER or FOLDER/FOLDER", prefix)
	}
	if s.Buckets.CanLand() != nil {
		return nil, fault.Precondition("an API's pages need a landing bucket: an operator must set landing to gs://BUCKET/PREFIX on every gateway and worker")
	}
	area, err := s.Buckets.Landing(ctx, r.Tenant)
	if err != nil {
		return nil, err
	}
	l := &landing{bucket: area, folder: folder + "/", chunkRows: api.ChunkRows}
	if err := l.tidy(ctx, root); err != nil && !fault.IsNotFound(err) {
		e.warnf("older pages could not be removed from %s", root)
	}
	return l, nil
}

// tidy removes old runs' chunks, and those of an earlier attempt at this read.
func (l *landing) tidy(ctx context.Context, root string) error {
	var stale []bucket.Object
	for object, err := range l.bucket.List(ctx, root) {
		if err != nil {
			return err
		}
		landed, err := time.Parse(time.RFC3339, object.Metadata[landedKey])
		if err == nil && time.Since(landed) > keepLanded || strings.HasPrefix(object.Name, l.folder) {
			stale = append(stale, object)
		}
	}
	for _, object := range stale {
		if err := l.bucket.Delete(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

func (l *landing) add(ctx context.Context, record []byte) error {
	if l.bytes += int64(len(record)); l.bytes > maxLandedBytes {
		return fault.Exhausted("the API's records are larger than %d GiB, so none were loaded: ask for fewer with the table's query", maxLandedBytes>>30)
	}
	if l.pendingRows == 0 {
		l.pending.WriteString(chunkStart)
	} else {
		l.pending.WriteString(",\n")
	}
	l.pending.Write(record)
	l.rows++
	if l.pendingRows++; l.pendingRows < l.chunkRows && l.pending.Len() < maxChunkBytes {
		return nil
	}
	return l.flush(ctx)
}

func (l *landing) flush(ctx context.Context) error {
	if l.pendingRows == 0 {
		return nil
	}
	l.pending.WriteString(chunkEnd)
	name := path.Join(l.folder, fmt.Sprintf("chunk-%04d.json", len(l.chunks)+1))
	chunk, err := l.bucket.Write(ctx, name, map[string]string{landedKey: time.Now().UTC().Format(time.RFC3339)}, &l.pending)
	if err != nil {
		return fmt.Errorf("land %s: %w", name, err)
	}
	l.chunks, l.pendingRows = append(l.chunks, chunk), 0
	l.pending.Reset()
	return nil
}

// open reads all the chunks as one array.
func (l *landing) open(ctx context.Context) (tabular.CellReader, error) {
	pieces := []io.Reader{}
	for i, chunk := range l.chunks {
		separator := ","
		if i == 0 {
			separator = "["
		}
		pieces = append(pieces, strings.NewReader(separator), &lazyReader{load: func() ([]byte, error) { return l.records(ctx, chunk) }})
	}
	return tabular.OpenCells(ctx, "pages.json", io.MultiReader(append(pieces, strings.NewReader("]"))...), tabular.CellOptions{})
}

// records is a chunk without its brackets.
func (l *landing) records(ctx context.Context, chunk bucket.Object) ([]byte, error) {
	file, err := l.bucket.Open(ctx, chunk)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", chunk.Name, err)
	}
	content := make([]byte, chunk.Size)
	_, err = io.ReadFull(file, content)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, fmt.Errorf("read %s: %w", chunk.Name, err)
	}
	return content[len(chunkStart) : len(content)-len(chunkEnd)], nil
}

// lazyReader keeps one chunk in memory at a time.
type lazyReader struct {
	load    func() ([]byte, error)
	content *bytes.Reader
}

func (r *lazyReader) Read(p []byte) (int, error) {
	if r.content == nil {
		content, err := r.load()
		if err != nil {
			return 0, err
		}
		r.content = bytes.NewReader(content)
	}
	return r.content.Read(p)
}
