package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/eclusa-data/eclusa/internal/bronze"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/tabular"
)

func readTable(ctx context.Context, c connection, r Request, e *Extract) (bronze.Part, error) {
	t := &tableReader{ctx: ctx, connection: c, request: r, extract: e}
	var err error
	if t.db, err = c.connect(ctx); err != nil {
		return bronze.Part{}, c.blame(err)
	}
	if err := t.start(); err != nil {
		t.db.close()
		return bronze.Part{}, t.failure(err)
	}
	part := bronze.Part{Source: c.name + ":" + r.Table.Source.Table, Rows: t}
	for _, column := range t.table.columns {
		part.Types = append(part.Types, column.typeName)
	}
	return part, nil
}

// tableReader streams one SELECT.
type tableReader struct {
	ctx        context.Context
	connection connection
	request    Request
	extract    *Extract

	db    database
	table relation
	names []string
	next  nextRow
	cells []tabular.Cell
	// ended is io.EOF, or what the read failed with.
	ended error
	// watermark, if the table has one that can be followed, is that of column number marked.
	watermark *watermark
	marked    int
}

func (t *tableReader) start() (err error) {
	if t.table, err = describe(t.ctx, t.db, t.request.Table.Source.Table); err != nil {
		return err
	}
	t.names, t.cells = t.table.names(), make([]tabular.Cell, len(t.table.columns))
	if err := t.findWatermark(); err != nil {
		return err
	}
	var values []string
	for _, c := range t.table.columns {
		values = append(values, c.value)
	}
	sql := "SELECT " + strings.Join(values, ", ") + " FROM " + t.table.sql
	if t.watermark != nil {
		condition, err := t.newRows()
		if err != nil {
			return err
		}
		sql += condition
	}
	// Of two rows that Silver cannot rank, the later stays, so their order must not be left to chance.
	if len(t.table.key) > 0 {
		sql += " ORDER BY " + strings.Join(t.table.key, ", ")
	}
	t.next, err = t.db.query(t.ctx, sql)
	return err
}

func (t *tableReader) findWatermark() error {
	table := t.request.Table
	name := watermarkOf(table)
	if name == "" {
		return nil
	}
	named := func(original string) bool { return medallion.ColumnName(original) == name }
	if t.marked = slices.IndexFunc(t.names, named); t.marked < 0 {
		return fault.Precondition("%.200s has no column %s, which is the watermark: its columns are %.1000s", table.Source.Table, name, strings.Join(t.names, ", "))
	}
	switch c := t.table.columns[t.marked]; {
	case slices.ContainsFunc(t.names[t.marked+1:], named):
		t.extract.notef("%s was read whole, as more than one of its columns could be the watermark %s", table.Source.Table, name)
	case c.form != exactForm && !c.form.isTime():
		t.extract.notef("%s was read whole, as its watermark %s is %s and not a date, a time, an integer or a decimal", table.Source.Table, name, c.typeName)
	default:
		// The columns count, so that one which is added reaches the old rows too.
		of := append([]string{t.connection.URL, t.connection.User, t.table.sql, c.name, c.typeName}, t.names...)
		t.watermark = newWatermark(t.request.Cursor, table.LookbackDays, time.Now(), of...)
	}
	return nil
}

// newRows is the WHERE clause of an append. Its literals are our own digits, never the source's text.
func (t *tableReader) newRows() (string, error) {
	table, c, w := t.request.Table, t.table.columns[t.marked], t.watermark
	since := func(value string) {
		t.extract.notef("%s was read from %s %s on", table.Source.Table, c.name, shown(table, value))
	}
	if from, ok := w.fromTime(); ok && c.form.isTime() {
		literal := from.Format(time.DateTime)
		if c.form == dateForm {
			literal = from.Format(time.DateOnly)
		}
		since(literal)
		// MySQL's zero date and PostgreSQL's -infinity say as little as NULL.
		return fmt.Sprintf(" WHERE %[1]s >= '%[2]s' OR %[1]s IS NULL OR %[1]s < '0001-01-02'", c.sql, literal), nil
	}
	from, ok := w.fromMark()
	if !ok {
		return "", nil
	}
	// Nothing tells a number "from the future", such as 999999 among ids in the hundreds, but the rows that then turn up below it.
	count, err := scalar(t.ctx, t.db, fmt.Sprintf("SELECT count(*) FROM %s WHERE %s < %s", t.table.sql, c.sql, from.Largest))
	if err != nil {
		return "", err
	}
	below, err := strconv.ParseInt(count, 10, 64)
	if err != nil {
		return "", errUnexpected
	}
	if below > from.Below {
		w.Marks = nil
		t.extract.notef("%s was read whole, as rows have appeared below %s %s", table.Source.Table, c.name, shown(table, from.Largest))
		return "", nil
	}
	w.numbers = below
	since(from.Largest)
	return fmt.Sprintf(" WHERE %[1]s >= %[2]s OR %[1]s IS NULL", c.sql, from.Largest), nil
}

func (t *tableReader) Columns() []string { return t.names }

func (t *tableReader) Next() (tabular.Row, error) {
	if t.ended != nil {
		return tabular.Row{}, t.ended
	}
	values, err := t.next()
	switch {
	case errors.Is(err, io.EOF):
		t.ended, t.extract.cursor = io.EOF, ""
		if t.watermark != nil {
			t.extract.cursor = t.watermark.next()
		}
	case err != nil || len(values) != len(t.cells):
		t.ended = t.failure(cmp.Or(err, errUnexpected))
	}
	if t.ended != nil {
		return tabular.Row{}, t.ended
	}
	for i, value := range values {
		t.cells[i] = t.table.columns[i].form.cell(value)
	}
	if w := t.watermark; w != nil && t.table.columns[t.marked].form.isTime() {
		w.seeTime(t.cells[t.marked].Text)
	} else if w != nil {
		w.seeNumber(t.cells[t.marked].Text)
	}
	return tabular.Row{Cells: t.cells}, nil
}

func (t *tableReader) failure(err error) error {
	if quoting, ok := errors.AsType[valueError](err); ok && len(t.request.Table.Personal) > 0 {
		err = fmt.Errorf("the read failed with the database's error %s, whose text is left out as it may quote personal data", quoting.code)
	}
	return cmp.Or(t.ctx.Err(), t.connection.blame(err))
}

func (t *tableReader) Close() error {
	t.db.close()
	return nil
}
