package scalar

import (
	"math/big"
	"math/bits"
)

// Stored is a NUMERIC as DuckDB holds it: its billionths, in two's complement.
type Stored struct{ Lower, Upper uint64 }

// storedBound is numericBound, 10^38.
var storedBound = Stored{Lower: 0x098a224000000000, Upper: 0x4b3b4ca85a86c47a}

const billionthsInOne = 1_000_000_000

// Negated returns -n.
func (n Stored) Negated() Stored {
	lower, borrow := bits.Sub64(0, n.Lower, 0)
	return Stored{lower, -n.Upper - borrow}
}

func (n Stored) isNegative() bool { return int64(n.Upper) < 0 }

func (n Stored) negatedIf(negate bool) Stored {
	if negate {
		return n.Negated()
	}
	return n
}

func (n Stored) magnitude() Stored { return n.negatedIf(n.isNegative()) }

// Numeric returns the same value, in the form that has no bound.
func (n Stored) Numeric() Numeric {
	billionths := big.NewInt(int64(n.Upper))
	return Numeric{billionths.Lsh(billionths, 64).Add(billionths, new(big.Int).SetUint64(n.Lower))}
}

// Stored returns the same value, as DuckDB holds it.
func (n Numeric) Stored() Stored {
	upper, lower := new(big.Int).DivMod(n.Billionths, new(big.Int).Lsh(big.NewInt(1), 64), new(big.Int))
	return Stored{lower.Uint64(), uint64(upper.Int64())}
}

// multiplyStored needs one factor below 2^64 billionths, which is 18 billion.
func multiplyStored(a, b Stored) (Stored, bool) {
	wide, narrow := a.magnitude(), b.magnitude()
	if narrow.Upper != 0 {
		wide, narrow = narrow, wide
	}
	result, ok := scale(wide, narrow.Lower, billionthsInOne)
	return result.negatedIf(a.isNegative() != b.isNegative()), ok && narrow.Upper == 0
}

// divideStored needs such a divisor.
func divideStored(a, b Stored) (Stored, bool) {
	divisor := b.magnitude()
	result, ok := scale(a.magnitude(), billionthsInOne, divisor.Lower)
	return result.negatedIf(a.isNegative() != b.isNegative()), ok && divisor.Upper == 0
}

// scale rounds n * times / over half up, in 192 bits. It fails if over is zero, or the result is no NUMERIC.
func scale(n Stored, times, over uint64) (result Stored, ok bool) {
	middle, low := bits.Mul64(n.Lower, times)
	high, part := bits.Mul64(n.Upper, times)
	middle, carry := bits.Add64(middle, part, 0)
	// Half the divisor, added first, rounds the quotient.
	low, rounding := bits.Add64(low, over/2, 0)
	middle, rounding = bits.Add64(middle, 0, rounding)
	if high += carry + rounding; high >= over {
		return Stored{}, false
	}
	if high != 0 || middle >= over {
		result.Upper, middle = bits.Div64(high, middle, over)
	}
	result.Lower, _ = bits.Div64(middle, low, over)
	return result, result.Upper < storedBound.Upper || result.Upper == storedBound.Upper && result.Lower < storedBound.Lower
}
