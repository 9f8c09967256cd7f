package tabular

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/transform"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// CellOptions say where in a file its rows are. Each is ignored by the formats that have no use for it.
type CellOptions struct {
	// Sheet names a workbook's sheet.
	Sheet string
	// Records is the dotted path to the rows in JSON, or "." if each document is one row.
	Records string
	// SpoolDir takes a copy of a file that cannot be read from start to end.
	SpoolDir string
}

const maxInflatedBytes = 64 << 30

var (
	gzipStart     = []byte{0x1f, 0x8b}
	documentStart = regexp.MustCompile(`^(?i)(%PDF-|<(\?xml|!doctype|html|head|meta|table|body|div|style)\b)`)
)

// OpenCells reads CSV, XLSX, JSON or Parquet, plain or gzip. It tells the format by
// the content first, and by the name second. Closing the reader leaves content open.
func OpenCells(ctx context.Context, name string, content io.Reader, options CellOptions) (CellReader, error) {
	head, content, err := peek(content, headBytes)
	if err == nil && bytes.HasPrefix(head, gzipStart) {
		head, content, err = peek(&inflater{packed: watched{Reader: content}}, headBytes)
	}
	if err != nil {
		return nil, err
	}
	switch extension, text := extensionOf(name), textOf(head); {
	case len(head) == 0:
		return nil, fault.Invalid("the file is empty, and may have been cut short: send it again, with a header even if it has no rows")
	case parquetStart.Match(head):
		rows, err := openParquet(ctx, content, options.SpoolDir)
		if err != nil {
			return nil, err
		}
		return &valueCells{Reader: rows}, nil
	case bytes.HasPrefix(head, zipStart):
		return openWorkbook(ctx, content, options)
	case bytes.HasPrefix(head, xlsStart):
		return nil, fault.Invalid("the file is an Excel 97-2003 workbook, or has a password: save it as .xlsx with no password, or as CSV")
	case documentStart.Match(text):
		return nil, fault.Invalid("the file is a web page, XML or PDF: save its table as CSV or .xlsx")
	case jsonStart.Match(text), slices.Contains(jsonExtensions, extension), bytes.HasPrefix(text, []byte(`[[`)):
		if extension == ".ndjson" || extension == ".jsonl" {
			options.Records = orItself(options.Records)
		}
		return openJSONCells(ctx, transform.NewReader(content, unicodeOf(head)), options)
	case extension == ".parquet":
		return nil, errMisnamedParquet
	default:
		return openCSVCells(ctx, head, content)
	}
}

// watched remembers a source's failure, to tell it from what a decoder makes of it.
type watched struct {
	io.Reader
	failure error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.failure = err
	}
	return n, err
}

type inflater struct {
	packed watched
	plain  *gzip.Reader
	size   int64
}

func (f *inflater) Read(p []byte) (n int, err error) {
	if f.plain == nil {
		f.plain, err = gzip.NewReader(&f.packed)
	}
	if err == nil {
		n, err = f.plain.Read(p)
	}
	switch f.size += int64(n); {
	case f.packed.failure != nil:
		return n, f.packed.failure
	case f.size > maxInflatedBytes:
		return n, fault.Exhausted("the file is over %d GB once inflated: split it", maxInflatedBytes>>30)
	case err != nil && !errors.Is(err, io.EOF):
		return n, fault.Invalid("the gzip data is damaged or cut short (%v): send it again", err)
	}
	return n, err
}

// metered stops a decoder from buffering a value of any size. Its reader moves mark as it goes.
type metered struct {
	watched
	read, mark int64
}

func (m *metered) Read(p []byte) (int, error) {
	if m.read-m.mark > maxRowBytes {
		m.failure = fault.Exhausted("a row or value is over %d MB: split it", maxRowBytes>>20)
		return 0, m.failure
	}
	n, err := m.watched.Read(p[:min(len(p), blockBytes)])
	m.read += int64(n)
	return n, err
}
