package tabular

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

const (
	secondsPerDay    = 24 * 60 * 60
	julianDayOf1970  = 2_440_588
	maxDecimalDigits = 1000
	clockLayout      = "15:04:05.999999999"
)

func fromInteger(logical schema.LogicalType, signed int64, unsigned uint64) (any, error) {
	switch t := logical.(type) {
	case schema.DecimalLogicalType:
		return fromDecimal(big.NewInt(signed), int(t.Scale()))
	case schema.DateLogicalType:
		return time.Unix(signed*secondsPerDay, 0).UTC().Format(time.DateOnly), nil
	case schema.TimeLogicalType:
		if at := instant(signed, t.TimeUnit()); at.Unix() != secondsPerDay {
			return at.Format(clockLayout), nil
		}
		return "24:00:00", nil
	case schema.TimestampLogicalType:
		if t.IsAdjustedToUTC() {
			return instant(signed, t.TimeUnit()).Format(time.RFC3339Nano), nil
		}
		return instant(signed, t.TimeUnit()).Format(time.DateOnly + "T" + clockLayout), nil
	case schema.IntLogicalType:
		if !t.IsSigned() {
			return Number(strconv.FormatUint(unsigned, 10)), nil
		}
	}
	return Number(strconv.FormatInt(signed, 10)), nil
}

func instant(count int64, unit schema.TimeUnitType) time.Time {
	switch unit {
	case schema.TimeUnitMillis:
		return time.UnixMilli(count).UTC()
	case schema.TimeUnitMicros:
		return time.UnixMicro(count).UTC()
	default:
		return time.Unix(0, count).UTC()
	}
}

// fromInt96 reads the timestamps of Spark and Hive: the nanoseconds of a day, and its Julian number.
func fromInt96(v parquet.Int96) (any, error) {
	day := int64(binary.LittleEndian.Uint32(v[8:])) - julianDayOf1970
	return time.Unix(day*secondsPerDay, int64(binary.LittleEndian.Uint64(v[:8]))).UTC().Format(time.RFC3339Nano), nil
}

func fromFloat(v float64, bits int) any {
	switch {
	case math.IsNaN(v):
		return "NaN"
	case math.IsInf(v, 1):
		return "Infinity"
	case math.IsInf(v, -1):
		return "-Infinity"
	default:
		return Number(AppendFloat(nil, v, bits))
	}
}

func fromBytes(logical schema.LogicalType, v []byte) (any, error) {
	switch t := logical.(type) {
	case schema.StringLogicalType, schema.EnumLogicalType, schema.JSONLogicalType:
		if !utf8.Valid(v) {
			return nil, errors.New("the text is not UTF-8: write it as UTF-8, or as binary")
		}
		return string(v), nil
	case schema.DecimalLogicalType:
		unscaled := new(big.Int).SetBytes(v)
		if len(v) > 0 && v[0] >= 0x80 { // two's complement
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v))))
		}
		return fromDecimal(unscaled, int(t.Scale()))
	case schema.UUIDLogicalType:
		return fmt.Sprintf("%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:]), nil
	case schema.Float16LogicalType:
		return fromFloat(float64(float16.FromLEBytes(v).Float32()), 32), nil
	case schema.IntervalLogicalType:
		months, days, milliseconds := binary.LittleEndian.Uint32(v), binary.LittleEndian.Uint32(v[4:]), binary.LittleEndian.Uint32(v[8:])
		return fmt.Sprintf("P%dM%dDT%d.%03dS", months, days, milliseconds/1000, milliseconds%1000), nil
	default:
		return base64.StdEncoding.EncodeToString(v), nil
	}
}

func fromDecimal(unscaled *big.Int, scale int) (any, error) {
	const maxBitsPerDigit = 4
	if scale < 0 || scale > maxDecimalDigits || unscaled.BitLen() > maxBitsPerDigit*maxDecimalDigits {
		return nil, fmt.Errorf("the decimal has over %d digits: write it as text", maxDecimalDigits)
	}
	digits, negative := strings.CutPrefix(unscaled.String(), "-")
	if scale > 0 {
		digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	if negative {
		digits = "-" + digits
	}
	return Number(digits), nil
}
