package bqserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/eclusa-data/eclusa/internal/schema"
)

// scalarReader follows the Storage Write API's table of types. It is nil if the field cannot fill such a column.
func scalarReader(field protoreflect.FieldDescriptor, kind schema.Kind) valueReader {
	switch field.Kind() {
	case protoreflect.StringKind:
		return readerOf(protoreflect.Value.String, fromText[kind])
	case protoreflect.BytesKind:
		return readerOf(protoreflect.Value.Bytes, fromBytes[kind])
	case protoreflect.BoolKind:
		return readerOf(protoreflect.Value.Bool, fromBool[kind])
	case protoreflect.DoubleKind, protoreflect.FloatKind:
		return readerOf(protoreflect.Value.Float, fromFloat[kind])
	case protoreflect.Int32Kind, protoreflect.Int64Kind:
		return readerOf(protoreflect.Value.Int, fromInteger[kind])
	default:
		return nil
	}
}

func readerOf[T any](get func(protoreflect.Value) T, convert func(T) (any, error)) valueReader {
	if convert == nil {
		return nil
	}
	return func(v protoreflect.Value) (any, error) { return convert(get(v)) }
}

type conversions[T any] map[schema.Kind]func(T) (any, error)

func same[T any](value T) (any, error) { return value, nil }

var (
	fromBool  = conversions[bool]{schema.Bool: same[bool]}
	fromBytes = conversions[[]byte]{schema.Bytes: same[[]byte], schema.Numeric: packedNumeric}
	fromFloat = conversions[float64]{
		schema.Float64: same[float64],
		schema.Numeric: func(f float64) (any, error) { return parseNumeric(fmt.Sprint(f)) },
	}
	fromInteger = conversions[int64]{
		schema.Int64:     same[int64],
		schema.Bool:      func(n int64) (any, error) { return n != 0, nil },
		schema.Numeric:   func(n int64) (any, error) { return parseNumeric(fmt.Sprint(n)) },
		schema.Date:      func(days int64) (any, error) { return inRange(time.Unix(min(max(days, -1<<31), 1<<31)*86400, 0)) },
		schema.Timestamp: func(micros int64) (any, error) { return inRange(time.UnixMicro(micros)) },
		schema.Datetime:  packedDatetime,
		// A time is packed as a datetime is, without the date.
		schema.Time: func(packed int64) (any, error) { return packedDatetime(1970<<46 | 1<<42 | 1<<37 | packed) },
	}
	fromText = conversions[string]{
		schema.String:    checked(utf8.ValidString, "the string is not UTF-8"),
		schema.JSON:      checked(func(s string) bool { return json.Valid([]byte(s)) }, "the string is not JSON"),
		schema.Geography: checked(func(s string) bool { return strings.HasPrefix(s, "POINT") }, "the test server stores only points"),
		schema.Bytes:     func(s string) (any, error) { return []byte(s), nil },
		schema.Numeric:   parseNumeric,
		schema.Date:      parsedAs(time.DateOnly),
		schema.Time:      parsedAs(time.TimeOnly),
		schema.Datetime:  parsedAs(time.DateTime, "2006-01-02T15:04:05", time.DateOnly),
		schema.Timestamp: parsedAs(time.RFC3339, "2006-01-02 15:04:05Z07:00", time.DateTime),
	}
)

func checked(valid func(string) bool, complaint string) func(string) (any, error) {
	return func(text string) (any, error) {
		if !valid(text) {
			return nil, errors.New(complaint)
		}
		return text, nil
	}
}

func parsedAs(layouts ...string) func(string) (any, error) {
	return func(text string) (any, error) {
		for _, layout := range layouts {
			if t, err := time.Parse(layout, text); err == nil && layout == time.TimeOnly {
				return inRange(t.AddDate(1970, 0, 0))
			} else if err == nil {
				return inRange(t)
			}
		}
		return nil, fmt.Errorf("%q is not of the form %s", text, layouts[0])
	}
}

func inRange(t time.Time) (any, error) {
	if t = t.UTC().Truncate(time.Microsecond); t.Year() < 1 || t.Year() > 9999 {
		return nil, errors.New("the time is out of range")
	}
	return t, nil
}

// packedDatetime reads bit fields: year, month (4), day (5), hour (5), minute (6), second (6) and microsecond (20).
func packedDatetime(packed int64) (any, error) {
	bits := func(shift, width int) int { return int(packed >> shift & (1<<width - 1)) }
	parts := [...]int{int(packed >> 46), bits(42, 4), bits(37, 5), bits(32, 5), bits(26, 6), bits(20, 6)}
	t := time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], bits(0, 20)*1000, time.UTC)
	if parts != [...]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second()} {
		return nil, fmt.Errorf("%d is not a packed civil time", packed)
	}
	return inRange(t)
}

const numericScale, numericWholeDigits = 9, 29

// packedNumeric reads billionths in two's complement, least significant byte first.
func packedNumeric(packed []byte) (any, error) {
	bytes := slices.Clone(packed)
	slices.Reverse(bytes)
	billionths := new(big.Int).SetBytes(bytes)
	if len(bytes) > 0 && bytes[0] >= 0x80 {
		billionths.Sub(billionths, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
	}
	return numeric(new(big.Rat).SetFrac(billionths, big.NewInt(1e9)))
}

func parseNumeric(text string) (any, error) {
	value, ok := new(big.Rat).SetString(text)
	if !ok || strings.Trim(text, "0123456789+-.eE") != "" {
		return nil, fmt.Errorf("%q is not a NUMERIC", text)
	}
	return numeric(value)
}

func numeric(value *big.Rat) (any, error) {
	text := value.FloatString(numericScale)
	if strings.IndexByte(strings.TrimPrefix(text, "-"), '.') > numericWholeDigits {
		return nil, errors.New("the value is out of NUMERIC's range")
	}
	return text, nil
}
