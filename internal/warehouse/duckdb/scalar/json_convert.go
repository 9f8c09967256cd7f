package scalar

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/scalar/jsondoc"
)

func init() {
	register(map[string]Function{
		"parse_json":     failing(binary(parseJSON)),
		"json_respell":   ofJSON(jsonOrNull),
		"json_indent":    unary(jsondoc.Indent),
		"json_quote":     total(jsondoc.Quote),
		"float_to_json":  total(jsondoc.SpellFloat),
		"number_to_json": unary(exactJSONNumber),

		"json_type":    ofJSON(func(v *jsondoc.Value) (string, error) { return string(v.Kind), nil }),
		"json_bool":    ofJSON(func(v *jsondoc.Value) (bool, error) { return v.Text == "true", expectJSON(v, jsondoc.Boolean) }),
		"json_string":  ofJSON(func(v *jsondoc.Value) (string, error) { return v.Text, expectJSON(v, jsondoc.String) }),
		"json_int64":   ofJSON(jsonInt64),
		"json_float64": ofJSONAnd(jsonFloat64),

		"lax_bool":    ofJSON(laxBool),
		"lax_int64":   ofJSON(laxInt64),
		"lax_float64": ofJSON(laxFloat64),
		"lax_string":  ofJSON(laxString),
	})
}

func wideNumberMode(name string) (jsondoc.WideNumbers, error) {
	switch name {
	case "exact":
		return jsondoc.Reject, nil
	case "round":
		return jsondoc.Round, nil
	default:
		return 0, fmt.Errorf("invalid `wide_number_mode` specified: %s", name)
	}
}

func parseJSON(text, modeName string) (string, error) {
	mode, err := wideNumberMode(modeName)
	if err != nil {
		return "", err
	}
	v, err := jsondoc.Parse(text, mode)
	if err != nil {
		return "", err
	}
	return v.String(), nil
}

// exactJSONNumber is NULL for a decimal that JSON cannot hold.
func exactJSONNumber(plain string) (string, error) {
	spelling, err := jsondoc.SpellNumber(plain, jsondoc.Reject)
	if err != nil {
		return "", errNull
	}
	return spelling, nil
}

func expectJSON(v *jsondoc.Value, kind jsondoc.Kind) error {
	if v.Kind != kind {
		return fmt.Errorf("the provided JSON input is not a %s", kind)
	}
	return nil
}

// floatOfJSON reads a number. A stored one may be beyond any float, and is then infinite.
func floatOfJSON(v *jsondoc.Value) float64 {
	number, _ := strconv.ParseFloat(v.Text, 64)
	return number
}

func jsonInt64(v *jsondoc.Value) (int64, error) {
	if v.Kind == jsondoc.Number {
		if number, err := laxInt64(v); err == nil && float64(number) == floatOfJSON(v) {
			return number, nil
		}
	}
	return 0, errors.New("the provided JSON input is not an integer")
}

func jsonFloat64(v *jsondoc.Value, modeName string) (float64, error) {
	mode, err := wideNumberMode(modeName)
	if err != nil {
		return 0, err
	} else if err := expectJSON(v, jsondoc.Number); err != nil {
		return 0, err
	}
	if mode == jsondoc.Reject && jsondoc.IsInteger(v.Text) {
		if size, err := strconv.ParseInt(strings.TrimPrefix(v.Text, "-"), 10, 64); err != nil || size > 1<<53 {
			return 0, fmt.Errorf("JSON number: %s cannot be converted to FLOAT64 without loss of precision", v.Text)
		}
	}
	return floatOfJSON(v), nil
}

func laxBool(v *jsondoc.Value) (bool, error) {
	if v.Kind == jsondoc.Number {
		return floatOfJSON(v) != 0, nil
	} else if word := strings.ToLower(v.Text); word == "true" || word == "false" {
		return word == "true", nil
	}
	return false, errNull
}

// The exponent is short, so that no text asks for a number of a million digits. It is slow to compile, so that waits for its first use.
var laxDecimal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[+-]?(\d{1,999}\.?\d{0,999}|\.\d{1,999})([eE][+-]?0*\d{1,4})?$`)
})

func laxInt64(v *jsondoc.Value) (int64, error) {
	var exact *big.Rat
	switch text := strings.Trim(v.Text, asciiSpace); {
	case v.Kind == jsondoc.Boolean && text == "true":
		return 1, nil
	case v.Kind == jsondoc.Boolean:
		return 0, nil
	case v.Kind == jsondoc.Number && !jsondoc.IsInteger(text):
		exact = new(big.Rat).SetFloat64(floatOfJSON(v))
	case laxDecimal().MatchString(text):
		exact, _ = new(big.Rat).SetString(text)
	}
	if exact != nil {
		if number, err := strconv.ParseInt(exact.FloatString(0), 10, 64); err == nil {
			return number, nil
		}
	}
	return 0, errNull
}

func laxFloat64(v *jsondoc.Value) (float64, error) {
	if v.Kind != jsondoc.Number && v.Kind != jsondoc.String {
		return 0, errNull
	}
	return textToFloat(v.Text)
}

// laxString writes a float as CAST does.
func laxString(v *jsondoc.Value) (string, error) {
	if !v.Kind.IsScalar() {
		return "", errNull
	} else if v.Kind != jsondoc.Number || jsondoc.IsInteger(v.Text) {
		return v.Text, nil
	}
	number := floatOfJSON(v)
	if number == 0 {
		number = math.Abs(number)
	}
	short := strconv.FormatFloat(number, 'g', 15, 64)
	if again, _ := strconv.ParseFloat(short, 64); again == number {
		return short, nil
	}
	return strconv.FormatFloat(number, 'g', 17, 64), nil
}
