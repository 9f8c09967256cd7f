package tabular

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// itself is the path of a document that is a row.
const itself = "."

func orItself(records string) string { return cmp.Or(records, itself) }

// jsonCells has a column for each key, in order of first appearance.
type jsonCells struct {
	text  *jsonText
	spool *os.File
	// find moves to just inside the next row's object.
	find func() (error, bool)
	stop func()

	columns []string
	places  map[string]int
	// spans locate a row's cells in values, which becomes one string.
	spans  []span
	values []byte
	cells  []Cell
	// first is read when the file is opened, so that Columns has its keys.
	first    *Row
	firstErr error
}

type span struct {
	start, end int
	kind       CellKind
	seen       bool
}

func openJSONCells(ctx context.Context, text io.Reader, options CellOptions) (_ CellReader, err error) {
	r := &jsonCells{places: map[string]int{}}
	var path []string
	switch records := strings.TrimPrefix(strings.TrimSpace(options.Records), "$"); records {
	case itself:
	case "":
		if path, text, r.spool, err = findRecords(ctx, text, options.SpoolDir); err != nil {
			return nil, err
		}
	default:
		path = strings.Split(strings.Trim(records, "."), ".")
	}
	r.text = newJSONText(ctx, text)
	r.find, r.stop = iter.Pull(func(yield func(error) bool) {
		w := &jsonWalk{jsonText: r.text, path: path, atRow: func() bool { return yield(nil) }}
		if err := w.documents(); !errors.Is(err, errLeft) {
			yield(err)
		}
	})
	first, err := r.Next()
	if err != nil && !errors.Is(err, io.EOF) {
		_ = r.Close() // nothing in it is wanted
		return nil, err
	}
	r.first, r.firstErr = &first, err
	return r, nil
}

func (r *jsonCells) Columns() []string { return r.columns }

func (r *jsonCells) Close() error {
	if r.stop(); r.spool != nil {
		return r.spool.Close()
	}
	return nil
}

func (r *jsonCells) Next() (Row, error) {
	if first := r.first; first != nil {
		r.first = nil
		return *first, r.firstErr
	}
	err, more := r.find()
	if !more {
		return Row{}, io.EOF
	}
	if err == nil {
		err = r.readMembers()
	}
	if err != nil {
		return Row{}, r.text.explain(err)
	}
	values := string(r.values)
	r.cells = r.cells[:0]
	for _, s := range r.spans {
		if !s.seen {
			s.kind = NullCell
		}
		r.cells = append(r.cells, Cell{Text: values[s.start:s.end], Kind: s.kind})
	}
	return Row{Cells: r.cells}, nil
}

func (r *jsonCells) readMembers() error {
	clear(r.spans)
	r.values = r.values[:0]
	for r.text.PeekKind() != '}' {
		column, err := r.readKey()
		if err != nil {
			return err
		}
		value, err := r.text.ReadValue()
		if err != nil {
			return err
		}
		s := span{start: len(r.values), seen: true}
		switch value.Kind() {
		case 'n':
			s.kind = NullCell
		case '"':
			r.values, err = jsontext.AppendUnquote(r.values, value)
		case '0':
			r.values, s.kind = append(r.values, value...), NumberCell
		default:
			value = value.Clone()
			err = value.Compact()
			r.values = append(r.values, value...)
		}
		if err != nil {
			return err
		}
		s.end = len(r.values)
		r.spans[column] = s
	}
	_, err := r.text.ReadToken()
	return err
}

func (r *jsonCells) readKey() (column int, err error) {
	quoted, err := r.text.ReadValue()
	if err != nil {
		return 0, err
	}
	scratch, err := jsontext.AppendUnquote(r.values, quoted)
	if err != nil {
		return 0, err
	}
	key := scratch[len(r.values):]
	r.values = scratch[:len(r.values)]
	column, known := r.places[string(key)]
	switch {
	case known && r.spans[column].seen:
		return 0, fault.Invalid("line %d: an object has the key %.80q twice: rename or remove one", r.text.line(), key)
	case known:
		return column, nil
	case len(r.columns) == maxCells:
		return 0, fault.Exhausted("line %d: the rows have over %d different keys: put values in values, and not in keys", r.text.line(), maxCells)
	}
	column, r.columns, r.spans = len(r.columns), append(r.columns, string(key)), append(r.spans, span{})
	r.places[r.columns[column]] = column
	return column, nil
}
