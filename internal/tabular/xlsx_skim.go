package tabular

import (
	"bufio"
	"bytes"
	"iter"
	"regexp"
	"strconv"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// skim passes a part in blocks that end before a tag, and verifies its checksum. Searching
// them is about as quick as inflating, so a part is held to its limits before it is decoded.
func (b *workbook) skim(name string, limit uint64, see func(block []byte) error) error {
	part, err := b.open(name, limit)
	if err != nil {
		return err
	}
	defer part.Close()
	blocks := bufio.NewScanner(part)
	blocks.Buffer(make([]byte, blockBytes), blockBytes)
	blocks.Split(func(text []byte, ended bool) (int, []byte, error) {
		end := bytes.LastIndexByte(text, '<')
		if ended || end <= 0 && len(text) == blockBytes {
			end = len(text)
		}
		if end <= 0 {
			return 0, nil, nil
		}
		return end, text[:end], nil
	})
	for blocks.Scan() {
		if err := b.ctx.Err(); err != nil {
			return err
		}
		if err := see(blocks.Bytes()); err != nil {
			return err
		}
	}
	return blocks.Err()
}

// tags yields where each tag with a name starts, whatever its prefix, and whether it opens an element.
func tags(block []byte, name string) iter.Seq2[int, bool] {
	outsideName := func(c byte) bool { return c <= ' ' || c == '>' || c == '/' }
	return func(yield func(int, bool) bool) {
		for end, wanted := 0, []byte(name); ; {
			found := bytes.Index(block[end:], wanted)
			if found < 0 {
				return
			}
			at := end + found - 1
			if end += found + len(name); at < 0 || end == len(block) || !outsideName(block[end]) {
				continue
			}
			if block[at] == ':' {
				for at > 0 && block[at] != '<' && !outsideName(block[at]) {
					at--
				}
			}
			opens := block[at] != '/' || at == 0
			if !opens {
				at--
			}
			if block[at] == '<' && !yield(at, opens) {
				return
			}
		}
	}
}

// tagAt is a tag, and the text that follows it.
func tagAt(block []byte, at int) []byte {
	tag, _, _ := bytes.Cut(block[at+1:], []byte("<"))
	return tag
}

// countStrings skims the shared texts.
func (b *workbook) countStrings(name string) (count int, _ error) {
	size := 0
	err := b.skim(name, maxStringsBytes, func(block []byte) error {
		size += len(block)
		for _, opens := range tags(block, "si") {
			if size = 0; opens {
				count++
			}
		}
		switch {
		case count > maxStrings:
			return fault.Exhausted("the workbook has over %d different texts: save the sheet as CSV", maxStrings)
		case size > maxRowBytes:
			return fault.Exhausted("a text in the workbook is over %d MB: split it", maxRowBytes>>20)
		}
		return nil
	})
	return count, err
}

// skimSheet finds the merged cells, which are listed after the rows.
func (b *workbook) skimSheet(entry sheetEntry) (found merges, _ error) {
	rows := rowGauge{sheet: entry.name}
	err := b.skim(entry.part, maxSheetBytes, func(block []byte) error {
		if err := rows.see(block); err != nil {
			return err
		}
		return found.see(block, entry.name)
	})
	if err == nil {
		found.sort()
	}
	return found, err
}

// rowGauge measures the row that goes on from one block to the next. One that fits in a block is within the limits.
type rowGauge struct {
	sheet             string
	line, size, cells int
	ended             bool
}

var rowNumber = regexp.MustCompile(`^[^>]*\sr\s*=\s*["'](\d+)`)

func (g *rowGauge) see(block []byte) error {
	if g.ended {
		return nil
	}
	for at, opens := range tags(block, "sheetData") {
		if !opens {
			block, g.ended = block[:at], true
			break
		}
	}
	rest, lastRow := 0, -1
	for at, opens := range tags(block, "row") {
		if g.size > 0 {
			if err := g.add(block[:at]); err != nil {
				return err
			}
		}
		if rest, g.size, g.cells = at, 0, 0; opens {
			lastRow = at
			g.line++
		}
	}
	if lastRow >= 0 {
		if number := rowNumber.FindSubmatch(tagAt(block, lastRow)); number != nil {
			g.line, _ = strconv.Atoi(string(number[1])) // it only names the row
		}
	}
	return g.add(block[rest:])
}

func (g *rowGauge) add(text []byte) error {
	for _, opens := range tags(text, "c") {
		if opens {
			g.cells++
		}
	}
	switch g.size += len(text); {
	case g.cells > maxCells:
		return errWideRow(g.line, g.sheet)
	case g.size > maxRowBytes:
		return fault.Exhausted("row %d of sheet %.80q is over %d MB: split it", g.line, g.sheet, maxRowBytes>>20)
	}
	return nil
}

func errWideRow(line int, sheet string) error {
	return fault.Exhausted("row %d of sheet %.80q has over %d cells: split it", line, sheet, maxCells)
}
