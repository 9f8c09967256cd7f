package scalar

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

func init() {
	register(map[string]Function{
		"numeric_multiply": quickened(failing(binary(multiply)), multiplyStored),
		"numeric_divide":   quickened(failing(binary(divide)), divideStored),
		"round_numeric":    failing(ternary(roundNumeric)),
		"text_to_numeric":  unary(textToNumeric),
		"parse_numeric":    failing(unary(parseNumeric)),
	})
}

// The digits of a NUMERIC: in all, and after the point.
const (
	NumericPrecision = 38
	NumericScale     = 9
)

// Numeric is a NUMERIC value.
type Numeric struct{ Billionths *big.Int }

var (
	billion      = powerOfTen(NumericScale)
	numericBound = powerOfTen(NumericPrecision)

	errNumericOverflow = errors.New("numeric overflow")
)

// String writes plain decimal notation, without trailing zeros.
func (n Numeric) String() string {
	digits, negative := strings.CutPrefix(n.Billionths.String(), "-")
	digits = strings.Repeat("0", max(NumericScale+1-len(digits), 0)) + digits
	point := len(digits) - NumericScale
	text := strings.TrimSuffix(digits[:point]+"."+strings.TrimRight(digits[point:], "0"), ".")
	if negative {
		return "-" + text
	}
	return text
}

func powerOfTen(exponent int64) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(exponent), nil)
}

func product(a, b *big.Int) *big.Int { return new(big.Int).Mul(a, b) }

func inRange(billionths *big.Int) (Numeric, error) {
	if billionths.CmpAbs(numericBound) >= 0 {
		return Numeric{}, errNumericOverflow
	}
	return Numeric{billionths}, nil
}

// The ways to round, under the analyzer's names.
const (
	halfAway = "ROUND_HALF_AWAY_FROM_ZERO"
	halfEven = "ROUND_HALF_EVEN"
	toZero   = "TRUNC"
)

func quotient(dividend, divisor *big.Int, mode string) *big.Int {
	whole, rest := new(big.Int).QuoRem(dividend, divisor, new(big.Int))
	half := rest.Lsh(rest, 1).CmpAbs(divisor)
	if mode == toZero || half < 0 || half == 0 && mode == halfEven && whole.Bit(0) == 0 {
		return whole
	}
	return whole.Add(whole, big.NewInt(int64(dividend.Sign()*divisor.Sign())))
}

func multiply(a, b Numeric) (Numeric, error) {
	return inRange(quotient(product(a.Billionths, b.Billionths), billion, halfAway))
}

func divide(a, b Numeric) (Numeric, error) {
	if b.Billionths.Sign() == 0 {
		return Numeric{}, fmt.Errorf("division by zero: %s / 0", a)
	}
	return inRange(quotient(product(a.Billionths, billion), b.Billionths, halfAway))
}

func roundNumeric(n Numeric, places int64, mode string) (Numeric, error) {
	if mode != halfAway && mode != halfEven && mode != toZero {
		return Numeric{}, fmt.Errorf("invalid rounding mode %s", mode)
	}
	unit := powerOfTen(NumericScale - min(max(places, -NumericPrecision), NumericScale))
	return inRange(product(quotient(n.Billionths, unit, mode), unit))
}

// PARSE_NUMERIC allows commas among the whole digits, and a sign at either end.
var looseNumeric = regexp.MustCompile(`^[\t-\r ]*([+-]?)[\t-\r ]*((?:,*\d[\d,]*(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)[\t-\r ]*([+-]?)[\t-\r ]*$`)

func parseNumeric(text string) (Numeric, error) {
	if match := looseNumeric.FindStringSubmatch(text); match != nil && (match[1] == "" || match[3] == "") {
		if n, err := textToNumeric(match[1] + match[3] + strings.ReplaceAll(match[2], ",", "")); err == nil {
			return n, nil
		}
	}
	return Numeric{}, fmt.Errorf("invalid input to PARSE_NUMERIC: %q", text)
}

// textToNumeric takes text that is already known to be a decimal number.
func textToNumeric(text string) (Numeric, error) {
	mantissa, exponentText, _ := strings.Cut(strings.ToLower(strings.Trim(text, asciiSpace)), "e")
	// An absent exponent reads as 0, and a huge one as the nearest that fits.
	exponent, _ := strconv.ParseInt(exponentText, 10, 32)
	whole, fraction, _ := strings.Cut(strings.TrimLeft(mantissa, "+-"), ".")
	digits := strings.TrimLeft(whole+fraction, "0")

	// One digit more than is kept decides the rounding.
	kept := int64(len(digits)-len(fraction)) + exponent + NumericScale + 1
	switch {
	case digits == "" || kept <= 0:
		return Numeric{new(big.Int)}, nil
	case kept > NumericPrecision+1:
		return Numeric{}, errNull
	}
	tenths, _ := new(big.Int).SetString((digits + strings.Repeat("0", int(kept)))[:kept], 10)
	if strings.HasPrefix(mantissa, "-") {
		tenths.Neg(tenths)
	}
	n, err := inRange(quotient(tenths, big.NewInt(10), halfAway))
	if err != nil {
		return Numeric{}, errNull
	}
	return n, nil
}
