package tabular

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/field"
)

// csvRows yields the rows that are not empty, in UTF-8.
type csvRows struct {
	splitter
	charset charset
}

// startCSV reads as far as the header, and returns it.
func startCSV(ctx context.Context, head []byte, content io.Reader) (rows *csvRows, header []string, line int, err error) {
	sample, text, err := peek(transform.NewReader(content, unicodeOf(head)), sampleBytes)
	if err != nil {
		return nil, nil, 0, err
	}
	l, err := findLayout(sample)
	if err != nil {
		return nil, nil, 0, err
	}
	if _, err := io.CopyN(io.Discard, text, int64(len(bytes.TrimRight(sepLine.Find(sample), "\r\n")))); err != nil {
		return nil, nil, 0, err
	}
	rows = &csvRows{splitter: splitter{ctx: ctx, text: text, delimiter: l.delimiter}}
	for line < l.headerLine {
		if header, line, err = rows.read(); errors.Is(err, io.EOF) {
			return nil, nil, 0, fault.Invalid("the file has no header, and may have been cut short: send it again")
		} else if err != nil {
			return nil, nil, 0, err
		}
	}
	return rows, header, line, nil
}

func (r *csvRows) read() (cells []string, line int, err error) {
	for !slices.ContainsFunc(cells, func(cell string) bool { return !isBlank(cell) }) {
		if cells, line, err = r.next(); err != nil {
			return nil, 0, err
		}
	}
	if r.ascii || r.valid && r.charset.isUTF8() {
		return cells, line, nil
	}
	return cells, line, r.charset.decode(cells, line)
}

// csvReader gives every cell as text, and guesses no types.
type csvReader struct {
	*csvRows
	// header has a name for each cell, which is empty for a column that must stay so.
	header, columns []string
	headerLine      int
	row             []any
}

func openCSV(ctx context.Context, head []byte, content io.Reader) (Reader, error) {
	rows, names, line, err := startCSV(ctx, head, content)
	if err != nil {
		return nil, err
	}
	r := &csvReader{csvRows: rows, headerLine: line}
	return r, r.setHeader(names)
}

func (r *csvReader) setHeader(names []string) error {
	seen := map[string]int{}
	for i, name := range names {
		name = strings.TrimSpace(name)
		if r.header = append(r.header, name); name == "" {
			continue
		}
		if first, twice := seen[field.Fold(name)]; twice {
			return fault.Invalid("line %d: columns %d and %d of the header are both called %.80q, and names ignore letter case: rename one", r.headerLine, first+1, i+1, name)
		}
		seen[field.Fold(name)] = i
		r.columns = append(r.columns, name)
	}
	return nil
}

func (r *csvReader) Columns() []string { return r.columns }

func (r *csvReader) Close() error { return nil }

func (r *csvReader) Next() ([]any, error) {
	cells, line, err := r.read()
	if errors.Is(err, io.EOF) && r.row == nil && slices.ContainsFunc(r.columns, numberLike.MatchString) {
		return nil, fault.Invalid("line %d is the only row, and has a number, so it may be a record: put a header above it", r.headerLine)
	}
	if err != nil {
		return nil, err
	}
	if len(r.columns) > 1 && slices.EqualFunc(cells, r.header, isName) {
		return nil, fault.Invalid("line %d repeats the header of line %d: remove it, or send the parts as separate files", line, r.headerLine)
	}
	r.row = r.row[:0]
	for i, cell := range cells {
		switch named := i < len(r.header) && r.header[i] != ""; {
		case named && cell == "":
			r.row = append(r.row, nil)
		case named:
			r.row = append(r.row, cell)
		case !isBlank(cell):
			return nil, fault.Invalid("line %d: cell %d has a value, and the header on line %d has no name for it: name the column, or put quotes around text that holds %q",
				line, i+1, r.headerLine, r.delimiter)
		}
	}
	for len(r.row) < len(r.columns) {
		r.row = append(r.row, nil)
	}
	return r.row, nil
}

func isName(cell, name string) bool { return bareName(cell) == name }
