package tabular

import (
	"io"
	"math"
	"strconv"
)

// Cell is a value as the text that its source held.
type Cell struct {
	Text string
	Kind CellKind
}

// CellKind is what the source knew of a cell.
type CellKind uint8

// A NumberCell is written as in JSON. Dates are text in ISO 8601, and nested values text in JSON.
const (
	TextCell CellKind = iota
	NumberCell
	NullCell
)

// Row is a cell for each column known so far, and the cells that came after them.
type Row struct {
	Cells []Cell
	Extra []string
}

// CellReader yields a source's rows verbatim.
type CellReader interface {
	// Columns are named as the source names them: maybe twice, maybe not at all. Next may add to the end.
	Columns() []string
	// Next returns a row, or io.EOF after the last. The next call may overwrite its slices, but never its strings.
	Next() (Row, error)
	io.Closer
}

// AppendFloat writes a NumberCell's text: the fewest digits that give the same float, with an exponent only where JSON would have one.
func AppendFloat(to []byte, number float64, bits int) []byte {
	if size := math.Abs(number); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(to, number, 'e', -1, bits)
	}
	return strconv.AppendFloat(to, number, 'f', -1, bits)
}
