package tabular

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// sheet yields the rows that are not empty.
type sheet struct {
	book *workbook
	name string
	text *xmlText
	merges
	row gridRow
	// rowBytes counts shared and merged texts as often as the row has them.
	rowBytes int
	ended    bool
}

func (b *workbook) openSheet(entry sheetEntry) (*sheet, error) {
	text, err := b.openText(entry.part, maxSheetBytes)
	return &sheet{book: b, name: entry.name, text: text}, err
}

// sample reads the first rows, which tell a sheet's layout.
func (s *sheet) sample() (rows []gridRow, _ error) {
	for start := s.text.source.read; len(rows) < sampleRows && s.text.source.read-start < maxRowBytes; {
		row, err := s.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		row.cells = slices.Clone(row.cells)
		rows = append(rows, row)
	}
	return rows, nil
}

// glance samples a sheet that is not read any further.
func (s *sheet) glance() ([]gridRow, error) {
	defer s.text.Close()
	return s.sample()
}

func (s *sheet) next() (gridRow, error) {
	for !s.ended {
		if err := s.readRow(); err != nil {
			return gridRow{}, damagedWorkbook(err)
		}
		if slices.ContainsFunc(s.row.cells, func(c Cell) bool { return !isBlank(c.Text) }) {
			err := s.fillMerged()
			return s.row, err
		}
	}
	return gridRow{}, io.EOF
}

func (s *sheet) readRow() error {
	s.row.cells, s.row.addsUp, s.rowBytes = s.row.cells[:0], false, 0
	for column := 0; ; {
		token, err := s.text.token()
		if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.StartElement:
			switch place := attribute(t, "r"); t.Name.Local {
			case "row":
				if s.row.line++; place != "" {
					s.row.line, err = strconv.Atoi(place)
				}
			case "c":
				if column++; place != "" {
					column, _ = coordinates(place)
				}
				err = s.readCell(t, column)
			}
			if err != nil {
				return err
			}
		case xml.EndElement:
			if s.ended = t.Name.Local == "sheetData" || t.Name.Local == "worksheet"; s.ended || t.Name.Local == "row" {
				return s.text.settle()
			}
		}
	}
}

// storedCell is a cell as the sheet has it.
type storedCell struct {
	kind, style, value, formula string
	hasValue, hasFormula        bool
}

func (s *sheet) readCell(start xml.StartElement, column int) error {
	switch {
	case column == maxCells+1:
		return errWideRow(s.row.line, s.name)
	case column < 1 || column > maxCells:
		return fmt.Errorf("row %d has a cell outside the sheet", s.row.line)
	}
	c := storedCell{kind: attribute(start, "t"), style: attribute(start, "s")}
	for {
		token, err := s.text.token()
		switch t := token.(type) {
		case xml.StartElement:
			switch t.Name.Local {
			case "v", "is":
				c.hasValue = true
				c.value, err = s.text.textUntil(t.Name.Local)
			case "f":
				c.hasFormula = true
				c.formula, err = s.text.textUntil("f")
			}
		case xml.EndElement:
			if t.Name.Local == "c" {
				return s.store(c, column)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (s *sheet) store(c storedCell, column int) error {
	if c.hasFormula {
		s.row.addsUp = s.row.addsUp || sumsAbove(c.formula, column, s.row.line)
		// A total is rejected whatever its value.
		if !s.row.addsUp && (!c.hasValue || c.value == "" && c.kind != "str" || c.value == "0" && s.book.uncalculated) {
			return fault.Invalid("%s has a formula that was never calculated: open the workbook in a spreadsheet program, recalculate it and save it", s.place(column))
		}
	}
	if c.value == "" {
		return nil
	}
	cell, ok := s.book.cellOf(c)
	if !ok {
		return fault.Invalid("%s is damaged: save the workbook again", s.place(column))
	}
	return s.set(column, cell)
}

func (s *sheet) set(column int, cell Cell) error {
	if s.rowBytes += len(cell.Text); s.rowBytes > maxRowBytes {
		return fault.Exhausted("%s takes its row over %d MB: split it", s.place(column), maxRowBytes>>20)
	}
	for len(s.row.cells) < column {
		s.row.cells = append(s.row.cells, Cell{})
	}
	s.row.cells[column-1] = cell
	return nil
}

func (b *workbook) cellOf(c storedCell) (_ Cell, ok bool) {
	var format numberFormat
	if style, err := strconv.Atoi(cmp.Or(c.style, "0")); err == nil && style >= 0 && style < len(b.formats) {
		format = b.formats[style]
	}
	switch value := strings.TrimSpace(c.value); c.kind {
	case "s":
		i, err := strconv.Atoi(value)
		if err != nil || i < 0 || i >= len(b.strings) {
			return Cell{}, false
		}
		return Cell{Text: b.strings[i]}, true
	case "b":
		truth, err := strconv.ParseBool(value)
		return Cell{Text: strconv.FormatBool(truth)}, err == nil
	case "d":
		if day, clock, _ := strings.Cut(value, "T"); !format.clock && strings.Trim(clock, "0:.Z") == "" {
			value = day
		}
		return Cell{Text: value}, true
	case "", "n":
		return format.cellOf(value, b.from1904), true
	default: // text, or an error such as #N/A
		return Cell{Text: c.value}, true
	}
}

var sumFormula = regexp.MustCompile(`^(?i)[=+]?(?:SUM\(|SUBTOTAL\(\d+, ?)(?:([$A-Z]+\d*\$?\d+):([$A-Z]+\d+)|[^()]*\[[^()@#]*\])\)$`)

// sumsAbove reports whether a formula adds up cells above its own. Excel's tables do so with SUBTOTAL of a column's name.
func sumsAbove(formula string, column, row int) bool {
	found := sumFormula.FindStringSubmatch(formula)
	if found == nil {
		return false
	}
	if found[1] == "" {
		return strings.HasPrefix(formula, "SUBTOTAL(10")
	}
	left, top := coordinates(found[1])
	right, bottom := coordinates(found[2])
	return left == column && right == column && top < bottom && bottom < row
}

// coordinates reads B7 or $B$7 as 2 and 7. What is no cell has the column 0.
func coordinates(name string) (column, row int) {
	for i := range len(name) {
		switch c := name[i]; {
		case c == '$':
		case c|0x20 >= 'a' && c|0x20 <= 'z' && column <= maxCells:
			column = column*26 + int(c|0x20-'a') + 1
		default:
			if row, err := strconv.Atoi(name[i:]); err == nil {
				return column, row
			}
			return 0, 0
		}
	}
	return column, 0
}

func (s *sheet) place(column int) string {
	letters := ""
	for ; column > 0; column = (column - 1) / 26 {
		letters = string(rune('A'+(column-1)%26)) + letters
	}
	return fmt.Sprintf("cell %s%d of sheet %.80q", letters, s.row.line, s.name)
}
