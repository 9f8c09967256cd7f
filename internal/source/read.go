package source

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/eclusa-data/eclusa/internal/bronze"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/medallion"
)

// Request asks for one table's rows.
type Request struct {
	// Stamp names the run in the landing bucket. A repeated read has the same one.
	Tenant, Pipeline, Stamp string
	Table                   medallion.Table
	// Cursor is that of the last committed read. Without one, everything is read.
	Cursor string
}

// Extract is one read.
type Extract struct {
	// Parts has one part, whose reader is closed when the loop moves on.
	Parts  iter.Seq2[bronze.Part, error]
	cursor string
	notes  []catalog.LogLine
}

// Cursor is what the next read starts from. It moves only once the last row has been read.
func (e *Extract) Cursor() string { return e.cursor }

// Notes are for the run's log, once the parts are drained.
func (e *Extract) Notes() []catalog.LogLine { return e.notes }

func (e *Extract) notef(format string, args ...any) {
	e.notes = append(e.notes, catalog.LogLine{Level: catalog.Info, Message: fmt.Sprintf(format, args...)})
}

func (e *Extract) warnf(format string, args ...any) {
	e.notes = append(e.notes, catalog.LogLine{Level: catalog.Warn, Message: fmt.Sprintf(format, args...)})
}

// Read prepares a read with the connection as it is now. The source is reached when the parts are asked for.
func (s Service) Read(ctx context.Context, r Request) (*Extract, error) {
	from := r.Table.Source
	source, err := s.Get(ctx, r.Tenant, from.Connection)
	if fault.IsNotFound(err) {
		return nil, fault.Precondition("there is no source %.200s: list it under sources in eclusa.yaml, or run `eclusa source set %.200[1]s --url URL`", from.Connection)
	}
	if err != nil {
		return nil, err
	}
	c, err := s.open(source)
	switch {
	case err != nil:
		return nil, err
	case c.isAPI() && from.API == nil:
		return nil, fault.Precondition("source %s is an API: give table %s a path", c.name, r.Table.Name)
	case !c.isAPI() && from.Table == "":
		return nil, fault.Precondition("source %s is a database: give table %s the name of one of its tables", c.name, r.Table.Name)
	}
	read := readTable
	if c.isAPI() {
		read = s.readAPI
	}
	e := &Extract{cursor: r.Cursor}
	e.Parts = func(yield func(bronze.Part, error) bool) {
		e.cursor, e.notes = r.Cursor, nil
		part, err := read(ctx, c, r, e)
		if err != nil {
			yield(bronze.Part{}, cmp.Or(ctx.Err(), err))
			return
		}
		defer func() { _ = part.Rows.Close() }() // nothing was written through it
		yield(part, nil)
	}
	return e, nil
}

// watermarkOf gives the watermark's name in Bronze. It is empty for a table that is always read whole.
func watermarkOf(table medallion.Table) string {
	if table.Mode != medallion.Append || table.Watermark == "" {
		return ""
	}
	return medallion.ColumnName(table.BronzeName(table.Watermark))
}

// shown is a watermark's value as a log may have it.
func shown(table medallion.Table, value string) string {
	watermark := watermarkOf(table)
	if slices.ContainsFunc(table.Personal, func(mark string) bool { return mark == watermark || table.BronzeName(mark) == watermark }) {
		return "***"
	}
	return value
}
