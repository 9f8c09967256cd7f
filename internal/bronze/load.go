package bronze

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/tabular"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Request asks for a source's rows in a scratch table.
type Request struct {
	Tenant, Scratch string
	// At is what the rows are stamped with.
	At time.Time
	// Parts are read in turn, and not closed. An error of theirs or of their rows is returned as it is.
	Parts iter.Seq2[Part, error]
	// Before are the table's columns at its last run. Those whose names collided keep the names that they got.
	Before []Column
	// MaxBytesBilled is as in a warehouse.Query.
	MaxBytesBilled int64
}

func (r Request) query(scope warehouse.Scope, sql string) warehouse.Query {
	return warehouse.Query{Tenant: r.Tenant, Scope: scope, SQL: sql, MaxBytesBilled: r.MaxBytesBilled}
}

// Load stores all of the parts' rows, or none. A column that a part lacks is NULL in its rows.
func Load(ctx context.Context, w warehouse.Warehouse, request Request) (Table, error) {
	l := &loader{names: newNamer(request.Before), row: make([]warehouse.Value, stampCount)}
	l.row[ingestAt] = warehouse.Integer(request.At.UnixMicro())
	built, err := w.Fill(ctx, request.Tenant, request.Scratch, func(filler warehouse.Filler) error {
		l.filler = filler
		for _, stamp := range stamps {
			if err := filler.Widen(stamp.Type.Kind); err != nil {
				return err
			}
		}
		for part, err := range request.Parts {
			if err == nil {
				err = l.read(part)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return Table{}, err
	}
	return Table{Stored: built.Table, Columns: l.names.columns, Rows: built.Rows, Sequence: built.Rows, Escaped: l.escaped}, nil
}

type loader struct {
	filler            warehouse.Filler
	names             *namer
	row               []warehouse.Value
	sequence, escaped int64

	// places has the place among the table's columns of each of the part's.
	places []int
	// numbers are the places of the row's numbers, and listed those that its _numbers names.
	numbers, listed []int
	// calendar starts the part's _numbers.
	calendar string
}

func (l *loader) read(part Part) error {
	l.names.part++
	l.places = l.places[:0]
	clear(l.row[stampCount:])
	source, _ := escaped(part.Source)
	l.row[sourceAt] = warehouse.Text(source)
	if l.calendar = ""; part.Serials {
		l.calendar = medallion.Serials
	}
	l.list(nil)
	for number := int64(1); ; number++ {
		row, err := part.Rows.Next()
		if errors.Is(err, io.EOF) {
			return l.widen(part)
		}
		if err == nil && (number == 1 || len(row.Cells) > len(l.places)) {
			err = l.widen(part)
		}
		if err == nil {
			err = l.add(row, number)
		}
		if err != nil {
			return err
		}
	}
}

// widen takes in the columns that a part has come to know.
func (l *loader) widen(part Part) error {
	places, err := l.names.place(part.Rows.Columns(), part.Types, len(l.places))
	l.places = append(l.places, places...)
	for err == nil && len(l.row) < stampCount+len(l.names.columns) {
		l.row, err = append(l.row, warehouse.Value{}), l.filler.Widen(schema.String)
	}
	return err
}

func (l *loader) add(row tabular.Row, number int64) error {
	if len(row.Cells) > len(l.places) {
		return fmt.Errorf("a row has %d cells for %d columns", len(row.Cells), len(l.places))
	}
	l.sequence++
	l.row[sequenceAt], l.row[rowAt] = warehouse.Integer(l.sequence), warehouse.Integer(number)
	values := l.row[stampCount:]
	l.numbers = l.numbers[:0]
	for i, cell := range row.Cells {
		place := l.places[i]
		if !utf8.ValidString(cell.Text) {
			cell.Text = l.escape(cell.Text)
		}
		values[place].Text, values[place].Present = cell.Text, cell.Kind != tabular.NullCell
		if cell.Kind == tabular.NumberCell {
			l.numbers = append(l.numbers, place)
		}
	}
	for _, place := range l.places[len(row.Cells):] {
		values[place] = warehouse.Value{}
	}
	if !slices.Equal(l.numbers, l.listed) {
		l.list(l.numbers)
	}
	if l.row[extraAt].Present = len(row.Extra) > 0; len(row.Extra) > 0 {
		text, err := l.encodeExtra(row.Extra)
		if err != nil {
			return err
		}
		l.row[extraAt].Text = text
	}
	return l.filler.Add(l.row)
}

// list sets _numbers. Its names are sorted, so that equal rows stay equal when their columns move.
func (l *loader) list(places []int) {
	l.listed = append(l.listed[:0], places...)
	if len(places) == 0 {
		l.row[numbersAt] = warehouse.Text("")
		return
	}
	names := make([]string, len(places))
	for i, place := range places {
		names[i] = l.names.columns[place].Name + ","
	}
	slices.Sort(names)
	l.row[numbersAt] = warehouse.Text(l.calendar + "," + strings.Join(names, ""))
}

func (l *loader) encodeExtra(extra []string) (string, error) {
	cells := make([]string, len(extra))
	for i, cell := range extra {
		cells[i] = l.escape(cell)
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(cells)
	return strings.TrimSuffix(text.String(), "\n"), err
}

func (l *loader) escape(cell string) string {
	text, changed := escaped(cell)
	if changed {
		l.escaped++
	}
	return text
}

// escaped spells each byte that is not UTF-8 as \xNN. One sign for all would make different keys equal.
func escaped(text string) (_ string, changed bool) {
	if utf8.ValidString(text) {
		return text, false
	}
	var out []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			out = fmt.Appendf(out, `\x%02X`, text[0])
		} else {
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	return string(out), true
}
