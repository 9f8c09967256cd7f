package tabular

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/eclusa-data/eclusa/internal/fault"
)

const maxMerges = 4 << 20

// merge is a cell that spans rows. Only its top row holds the value, which people read in all of them.
type merge struct {
	column, top, bottom int
	value               Cell
}

// merges are a sheet's: those that are still below, in order, and those that the last row was in.
type merges struct{ coming, open []merge }

var mergeTag = regexp.MustCompile(`^(?:\w+:)?mergeCell\s+ref\s*=\s*["']([$A-Z0-9]+):([$A-Z0-9]+)`)

func (m *merges) see(block []byte, sheet string) error {
	for at := range tags(block, "mergeCell") {
		if corners := mergeTag.FindSubmatch(tagAt(block, at)); corners != nil {
			column, top := coordinates(string(corners[1]))
			if _, bottom := coordinates(string(corners[2])); bottom > top && column > 0 && column <= maxCells {
				m.coming = append(m.coming, merge{column: column, top: top, bottom: bottom})
			}
		}
	}
	if len(m.coming) > maxMerges {
		return fault.Exhausted("sheet %.80q has over %d merged cells: unmerge them, and give each row its value", sheet, maxMerges)
	}
	return nil
}

func (m *merges) sort() {
	slices.SortFunc(m.coming, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
}

// fillMerged repeats text down a merged cell. A number could be a code for each row or an amount for them all.
func (s *sheet) fillMerged() error {
	cellAt := func(column int) Cell {
		if column > len(s.row.cells) {
			return Cell{}
		}
		return s.row.cells[column-1]
	}
	s.open = slices.DeleteFunc(s.open, func(m merge) bool { return m.bottom < s.row.line })
	for _, m := range s.open {
		if cellAt(m.column).Text != "" {
			continue
		}
		if m.value.Kind == NumberCell {
			return fault.Invalid("%s is merged with the number in row %d, which could count once or in each row: unmerge the cells, and fill each as it should count", s.place(m.column), m.top)
		}
		if err := s.set(m.column, m.value); err != nil {
			return err
		}
	}
	for ; len(s.coming) > 0 && s.coming[0].top <= s.row.line; s.coming = s.coming[1:] {
		m := s.coming[0]
		if m.value = cellAt(m.column); m.top == s.row.line && m.value.Text != "" && len(s.open) < maxCells {
			s.open = append(s.open, m)
		}
	}
	return nil
}
