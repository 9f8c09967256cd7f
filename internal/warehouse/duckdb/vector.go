package duckdb

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"runtime"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/scalar"
)

// The layouts of DuckDB's C interface.
type (
	// textSlot is duckdb_string_t: a length, then a short text itself, or a long one's first four bytes and its address.
	textSlot struct {
		length uint32
		bytes  [12]byte
	}
	listSlot struct{ offset, length uint64 }
)

const (
	textBlockBytes = 128 << 10
	// maxLentBytes is where a cgo call starts to cost less than a second copy.
	maxLentBytes = 1 << 10
)

// vectorFiller writes Go values straight into DuckDB's vectors, which borrow their long texts from it until release.
type vectorFiller struct {
	block  []byte
	pinner runtime.Pinner
	// bytes estimates the memory of what has been filled.
	bytes int
}

func (f *vectorFiller) release() {
	f.pinner.Unpin()
	f.block, f.bytes = f.block[:0], 0
}

// span is some rows of a vector.
type span struct {
	vector      mapping.Vector
	start, rows int
}

func slotsOf[T any](s span) []T {
	return unsafe.Slice((*T)(mapping.VectorGetData(s.vector)), s.start+s.rows)[s.start:]
}

// fill sets a vector's unused rows from start to values, as package schema describes them.
func (f *vectorFiller) fill(vector mapping.Vector, start int, t schema.Type, values []any) error {
	if len(values) == 0 {
		return nil
	}
	to := span{vector, start, len(values)}
	f.bytes += len(values) * int(unsafe.Sizeof(textSlot{}))
	markNulls(to, values)
	switch t.Kind {
	case schema.String:
		slots := slotsOf[textSlot](to)
		return each(values, func(row int, text string) { f.setText(to, slots, row, text) })
	case schema.Bytes:
		clear(slotsOf[textSlot](to))
		return each(values, func(row int, blob []byte) {
			f.bytes += len(blob)
			mapping.VectorAssignStringElementLen(vector, mapping.IdxT(start+row), blob)
		})
	case schema.Int64:
		return convert(to, values, func(n int64) int64 { return n })
	case schema.Float64:
		return convert(to, values, func(x float64) float64 { return x })
	case schema.Bool:
		return convert(to, values, func(b bool) bool { return b })
	case schema.Numeric:
		return convert(to, values, billionths)
	case schema.Datetime, schema.Timestamp:
		return convert(to, values, time.Time.UnixMicro)
	case schema.Date:
		return convert(to, values, func(t time.Time) int32 { return int32(t.Truncate(24*time.Hour).Unix() / (24 * 60 * 60)) })
	case schema.Time:
		return convert(to, values, func(t time.Time) int64 { return t.Sub(t.Truncate(24 * time.Hour)).Microseconds() })
	case schema.Array:
		return f.fillList(to, *t.Elem, values)
	case schema.Struct:
		return f.fillStruct(to, t.Fields, values)
	default:
		return fmt.Errorf("records cannot hold %s", t)
	}
}

// validity has a bit for each of a vector's rows that is not NULL. It is nil while none is.
type validity []uint64

func validityOf(s span) validity {
	if mask := mapping.VectorGetValidity(s.vector); mask != nil {
		return unsafe.Slice((*uint64)(mask), (s.start+s.rows+63)/64)
	}
	return nil
}

func (v validity) has(row int) bool { return v == nil || v[row/64]&(1<<(row%64)) != 0 }

// clear makes a row of a span NULL.
func (v *validity) clear(to span, row int) {
	if *v == nil {
		mapping.VectorEnsureValidityWritable(to.vector)
		*v = validityOf(to)
	}
	(*v)[(to.start+row)/64] &^= 1 << ((to.start + row) % 64)
}

func markNulls(to span, values []any) {
	var valid validity
	for row, value := range values {
		if value == nil {
			valid.clear(to, row)
		}
	}
}

// each visits every row. A NULL is the zero value, so that no slot keeps what an earlier chunk left there.
func each[V any](values []any, visit func(row int, value V)) error {
	for row, value := range values {
		typed, ok := value.(V)
		if !ok && value != nil {
			return fmt.Errorf("a value is a %T, not a %T", value, typed)
		}
		visit(row, typed)
	}
	return nil
}

func convert[V, S any](to span, values []any, slot func(V) S) error {
	slots := slotsOf[S](to)
	return each(values, func(row int, value V) { slots[row] = slot(value) })
}

func (f *vectorFiller) setText(to span, slots []textSlot, row int, text string) {
	slot := &slots[row]
	f.bytes += len(text)
	if len(text) > maxLentBytes || !utf8.ValidString(text) {
		*slot = textSlot{}
		mapping.VectorAssignStringElement(to.vector, mapping.IdxT(to.start+row), text)
		return
	}
	*slot = textSlot{length: uint32(len(text))}
	if copy(slot.bytes[:], text) == len(text) {
		return
	}
	if cap(f.block)-len(f.block) < len(text) {
		f.block = make([]byte, 0, min(2*(cap(f.block)+len(text)), textBlockBytes))
	}
	start := len(f.block)
	f.block = append(f.block, text...)
	if start == 0 {
		f.pinner.Pin(&f.block[0])
	}
	binary.NativeEndian.PutUint64(slot.bytes[4:], uint64(uintptr(unsafe.Pointer(&f.block[start]))))
}

func (f *vectorFiller) fillList(to span, elem schema.Type, values []any) error {
	slots := slotsOf[listSlot](to)
	start := int(mapping.ListVectorGetSize(to.vector))
	var elements []any
	err := each(values, func(row int, list []any) {
		slots[row] = listSlot{offset: uint64(start + len(elements)), length: uint64(len(list))}
		elements = append(elements, list...)
	})
	if err != nil {
		return err
	}
	size := mapping.IdxT(start + len(elements))
	if mapping.ListVectorReserve(to.vector, size) == mapping.StateError || mapping.ListVectorSetSize(to.vector, size) == mapping.StateError {
		return fmt.Errorf("no room for %d array elements", size)
	}
	return f.fill(mapping.ListVectorGetChild(to.vector), start, elem, elements)
}

func (f *vectorFiller) fillStruct(to span, fields []schema.Field, values []any) error {
	members := make([]any, len(values))
	for i, field := range fields {
		clear(members)
		err := each(values, func(row int, parts []any) {
			if i < len(parts) {
				members[row] = parts[i]
			}
		})
		if err != nil {
			return err
		}
		if err := f.fill(mapping.StructVectorGetChild(to.vector, mapping.IdxT(i)), to.start, field.Type, members); err != nil {
			return err
		}
	}
	return nil
}

// billionths scales a NUMERIC in plain decimal notation to the integer that DuckDB stores.
func billionths(plain string) (n scalar.Stored) {
	unsigned, negative := strings.CutPrefix(plain, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	for _, digits := range [...]string{whole, fraction, "000000000"[len(fraction):]} {
		for i := range len(digits) {
			high, low := bits.Mul64(n.Lower, 10)
			low, carry := bits.Add64(low, uint64(digits[i]-'0'), 0)
			n = scalar.Stored{Lower: low, Upper: n.Upper*10 + high + carry}
		}
	}
	if negative {
		return n.Negated()
	}
	return n
}
