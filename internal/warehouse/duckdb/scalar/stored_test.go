package scalar

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// edgyNumeric is at or next to a power of two or ten, or half of one, or else has any number of random bits.
func edgyNumeric(random *rand.Rand) Numeric {
	n := Stored{random.Uint64(), random.Uint64() >> 2}.Numeric().Billionths
	switch random.IntN(4) {
	case 0:
		n.Lsh(big.NewInt(1), random.UintN(127))
	case 1:
		n.Rsh(powerOfTen(random.Int64N(NumericPrecision+1)), random.UintN(2))
	default:
		n.Rsh(n, random.UintN(127))
	}
	if n.Add(n, big.NewInt(random.Int64N(3)-1)); random.IntN(2) == 0 {
		n.Neg(n)
	}
	return Numeric{n}
}

func TestQuickArithmeticIsExactWhereverItApplies(t *testing.T) {
	require.Equal(t, Numeric{numericBound}.Stored(), storedBound)
	random := rand.New(rand.NewPCG(1, 2))
	isNarrow := func(n Numeric) bool { return n.Billionths.BitLen() <= 64 }
	for range 100_000 {
		a, b := edgyNumeric(random), edgyNumeric(random)
		require.Zero(t, a.Billionths.Cmp(a.Stored().Numeric().Billionths), a)
		for name, applies := range map[string]bool{"go_numeric_multiply": isNarrow(a) || isNarrow(b), "go_numeric_divide": isNarrow(b)} {
			want, err := Find(name).Call([]any{a, b})
			got, ok := Find(name).Quick(a.Stored(), b.Stored())
			if ok != (applies && err == nil) || ok && got != want.(Numeric).Stored() {
				t.Fatalf("%s(%s, %s) is %s, %t; want %s, %v", name, a, b, got.Numeric(), ok, want, err)
			}
		}
	}
}
