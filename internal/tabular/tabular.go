// Package tabular reads files as a stream of rows: CSV and Parquet as records for
// batch loads (Records), and those, XLSX and JSON as verbatim cells for Bronze (OpenCells).
//
// What is wrong with a file is a fault. Any other error is the source's, and is returned as it came.
package tabular

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// Reader yields a file's rows.
type Reader interface {
	// Columns names the values of each row.
	Columns() []string
	// Next returns a row, which the next call may overwrite, or io.EOF after the last.
	// A value is nil, a string, a bool, a Number, an Object, or a []any of values.
	Next() ([]any, error)
	io.Closer
}

// Number is a finite number in decimal digits, so that it stays exact.
type Number string

// Object is a nested record.
type Object struct {
	Names  []string
	Values []any
}

const (
	maxRowBytes = 16 << 20
	// maxCells is as wide as a spreadsheet can be.
	maxCells = 16 << 10
	// headBytes is how much of a file's start tells its format, and sampleBytes its layout.
	headBytes, sampleBytes = 4 << 10, 128 << 10
)

// Records returns inflated content as JSON. CSV and Parquet are converted to a
// record on each line, and the rest passes through. Closing it leaves content open.
// A Parquet file is copied to spoolDir, since its index is at its end.
func Records(ctx context.Context, name string, content io.Reader, spoolDir string) (_ io.ReadCloser, converted bool, _ error) {
	rows, untouched, err := open(ctx, name, content, spoolDir)
	switch {
	case err != nil:
		return nil, false, err
	case rows == nil:
		return io.NopCloser(untouched), false, nil
	default:
		return newNDJSON(rows), true, nil
	}
}

var (
	// A Thrift header follows the magic, which tells it from a column called PAR1.
	parquetStart = regexp.MustCompile(`^PAR[1E][\x00-\x08\x0e-\x1f]`)
	jsonStart    = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*[{\]])`)
	// Zip, which holds .xlsx, and the older .xls.
	zipStart, xlsStart = []byte("PK\x03\x04"), []byte("\xd0\xcf\x11\xe0")

	csvExtensions  = []string{".csv", ".tsv", ".tab", ".psv"}
	jsonExtensions = []string{".json", ".ndjson", ".jsonl"}
)

var errMisnamedParquet = fault.Invalid("the file is named as Parquet, and does not start as Parquet does: send it again, or rename it")

func extensionOf(name string) string {
	return path.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".gzip"))
}

func textOf(head []byte) []byte {
	text, _, _ := transform.Bytes(unicodeOf(head), head) // a cut character at the end does not matter
	return bytes.TrimSpace(text)
}

// newSpool makes a file with no name, which goes with the process, even one that is killed.
func newSpool(dir string) (*os.File, error) {
	spool, err := os.CreateTemp(dir, "rows-")
	if err != nil {
		return nil, fmt.Errorf("spool file: %w", err)
	}
	if err := os.Remove(spool.Name()); err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return spool, nil
}

// open returns either rows, or the content for a JSON reader to judge.
func open(ctx context.Context, name string, content io.Reader, spoolDir string) (rows Reader, untouched io.Reader, err error) {
	head, content, err := peek(content, headBytes)
	if err != nil {
		return nil, nil, err
	}
	extension, text := extensionOf(name), textOf(head)
	namedCSV := slices.Contains(csvExtensions, extension)
	switch {
	case parquetStart.Match(head):
		rows, err = openParquet(ctx, content, spoolDir)
	case jsonStart.Match(text), slices.Contains(jsonExtensions, extension):
		return nil, content, nil
	case extension == ".parquet":
		err = errMisnamedParquet
	case bytes.HasPrefix(head, zipStart), bytes.HasPrefix(head, xlsStart):
		err = fault.Invalid("the file is a zip archive or an Excel workbook: send CSV, JSON or Parquet, plain or gzip")
	case !namedCSV && (len(text) == 0 || text[0] == '{' || text[0] == '['):
		return nil, content, nil
	default:
		rows, err = openCSV(ctx, head, content)
		// Any text at all is a CSV of one column.
		if err == nil && !namedCSV && len(rows.Columns()) < 2 {
			return nil, nil, fault.Invalid("the file is not JSON, Parquet or CSV with a header: if it is CSV of one column, end its name with .csv")
		}
	}
	return rows, nil, err
}

// peek returns up to n bytes from the start of content, and a reader of all of it.
func peek(content io.Reader, n int) (head []byte, whole io.Reader, err error) {
	buffered := bufio.NewReaderSize(content, n)
	head, err = buffered.Peek(n)
	if errors.Is(err, io.EOF) {
		return head, bytes.NewReader(head), nil
	}
	return bytes.Clone(head), buffered, err
}
