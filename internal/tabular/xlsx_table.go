package tabular

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// choose finds the named sheet, or the only visible one with a table. Lines of notes are no table.
func (b *workbook) choose(name string) (sheetEntry, error) {
	if name = strings.TrimSpace(name); name != "" {
		i := slices.IndexFunc(b.sheets, func(s sheetEntry) bool { return strings.EqualFold(strings.TrimSpace(s.name), name) })
		if i < 0 {
			return sheetEntry{}, fault.Invalid("the workbook has no sheet %.80q: set `sheet` to one of %s", name, sheetNames(b.sheets))
		}
		return b.sheets[i], nil
	}
	var tables, filled []sheetEntry
	for _, entry := range b.sheets {
		if entry.hidden {
			continue
		}
		s, err := b.openSheet(entry)
		if err != nil {
			return entry, err
		}
		rows, err := s.glance()
		if len(rows) > 0 || err != nil {
			filled = append(filled, entry)
		}
		// A sheet that cannot be read may well be the one that is meant.
		if wide := slices.DeleteFunc(rows, func(row gridRow) bool { return shapeOf(textsOf(row.cells), 0).filled < 2 }); len(wide) > 1 || err != nil {
			tables = append(tables, entry)
		}
		if len(tables) > maxNamedSheets {
			break
		}
	}
	if len(tables) == 0 {
		tables = filled
	}
	switch len(tables) {
	case 0:
		return sheetEntry{}, fault.Invalid("the workbook has no visible sheet with cells: fill one, or name a hidden one with `sheet`")
	case 1:
		return tables[0], nil
	}
	return sheetEntry{}, fault.Invalid("the workbook has several sheets with data: set `sheet` to one of %s", sheetNames(tables))
}

const maxNamedSheets = 20

func sheetNames(sheets []sheetEntry) string {
	var names []string
	for _, s := range sheets[:min(len(sheets), maxNamedSheets)] {
		names = append(names, fmt.Sprintf("%.40q", s.name))
	}
	if len(sheets) > maxNamedSheets {
		names = append(names, "and more")
	}
	return strings.Join(names, ", ")
}

// sheetTable is a sheet from its header down.
type sheetTable struct {
	sheet   *sheet
	sampled []gridRow
}

func (b *workbook) openTable(entry sheetEntry) (CellReader, error) {
	s, err := b.openSheet(entry)
	if err != nil {
		return nil, err
	}
	// What is wrong with the first rows need not wait for the whole sheet to be skimmed.
	if rows, err := s.glance(); err != nil {
		return nil, err
	} else if len(rows) == 0 {
		return nil, fault.Invalid("sheet %.80q is empty: give it a header, or name another with `sheet`", entry.name)
	}
	if s, err = b.openSheet(entry); err != nil {
		return nil, err
	}
	if s.merges, err = b.skimSheet(entry); err != nil {
		return nil, err
	}
	rows, err := s.sample()
	if err != nil {
		return nil, err
	}
	shapes := make([]shape, len(rows))
	for i, row := range rows {
		shapes[i] = shapeOf(textsOf(row.cells), row.line)
		shapes[i].cells, shapes[i].afterGap = maxCells, i > 0 && row.line > rows[i-1].line+1
	}
	rows = rows[titleRows(shapes):]
	return newGrid(&sheetTable{sheet: s, sampled: rows[1:]}, textsOf(rows[0].cells), rows[0].line, "row", maxCells)
}

// CountsDaysFrom1900 reports whether rows are a workbook's, in Excel's usual calendar.
func CountsDaysFrom1900(rows CellReader) bool {
	if g, ok := rows.(*grid); ok {
		table, ok := g.gridSource.(*sheetTable)
		return ok && !table.sheet.book.from1904
	}
	return false
}

func (t *sheetTable) next() (gridRow, error) {
	if len(t.sampled) == 0 {
		return t.sheet.next()
	}
	row := t.sampled[0]
	t.sampled = t.sampled[1:]
	return row, nil
}

func (t *sheetTable) Close() error {
	return errors.Join(t.sheet.text.Close(), t.sheet.book.spool.Close())
}
