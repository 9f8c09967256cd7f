package expression

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/typing"
)

// Each holds the values of those before it.
var (
	numbers = []typing.Type{typing.Long, typing.Decimal, typing.Double}
	days    = []typing.Type{typing.Date, typing.Datetime}
)

// Null is the empty value of a type.
func Null(t typing.Type) string { return "CAST(NULL AS " + string(t.Kind()) + ")" }

var (
	exactDecimal = regexp.MustCompile(`^[-+]?0*\d{1,29}(\.\d{1,9}0*)?$`)
	timeLayouts  = []string{time.DateOnly, "2006-01-02 15:04", time.DateTime}
	zonedLayouts = append([]string{"2006-01-02 15:04Z07:00", time.DateTime + "Z07:00"}, timeLayouts...)
	examples     = map[typing.Type]string{
		typing.Long: "1234", typing.Decimal: "1234.56, with at most 9 places", typing.Double: "1234.56", typing.Boolean: "true or false",
		typing.Date: "2026-12-31", typing.Datetime: "2026-12-31 23:59:59", typing.Timestamp: "2026-12-31T23:59:59-03:00",
	}
)

// Literal writes a value that is given in plain decimal or ISO 8601. Blank text is NULL.
func Literal(t typing.Type, text string) (string, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return Null(t), nil
	}
	switch t {
	case typing.String:
		return sqltext.String(text), nil
	case typing.Long:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return strconv.FormatInt(n, 10), nil
		}
	case typing.Decimal:
		if exactDecimal.MatchString(text) {
			return "NUMERIC " + sqltext.String(text), nil
		}
	case typing.Double:
		if n, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(n, 0) && !math.IsNaN(n) {
			return strconv.FormatFloat(n, 'e', -1, 64), nil
		}
	case typing.Boolean:
		if word := strings.ToUpper(text); word == "TRUE" || word == "FALSE" {
			return word, nil
		}
	case typing.Date, typing.Datetime, typing.Timestamp:
		if at, ok := readTime(t, text); ok {
			layout := map[typing.Type]string{typing.Date: time.DateOnly, typing.Datetime: time.DateTime + ".999999", typing.Timestamp: time.DateTime + ".999999+00"}[t]
			return string(t) + " " + sqltext.String(at.Format(layout)), nil
		}
	}
	return "", fmt.Errorf("%q is not a %s: write it as %s", text, t, examples[t])
}

func readTime(t typing.Type, text string) (time.Time, bool) {
	layouts := map[typing.Type][]string{typing.Date: timeLayouts[:1], typing.Datetime: timeLayouts, typing.Timestamp: zonedLayouts}[t]
	for _, layout := range layouts {
		if at, err := time.Parse(layout, strings.Replace(text, "T", " ", 1)); err == nil {
			at = at.UTC()
			return at, at.Year() >= 1 && at.Year() <= 9999 && at.Nanosecond()%1000 == 0
		}
	}
	return time.Time{}, false
}

func (c *Compiler) literal(t typing.Type, text string) Value {
	sql, err := Literal(t, text)
	if err != nil {
		return c.fail("%w", err)
	}
	v := Value{SQL: sql, Type: t}
	if strings.HasPrefix(sql, "-") {
		v.binding = product
	}
	return v
}

// number types a literal by its spelling. It is never a DOUBLE.
func (c *Compiler) number(text string) Value {
	if _, err := Literal(typing.Long, text); err == nil {
		return c.literal(typing.Long, text)
	}
	return c.literal(typing.Decimal, text)
}

func (v Value) blank() bool { return v.Type == "" || v.text != nil && strings.TrimSpace(*v.text) == "" }

// convert gives a value a type that holds it.
func (c *Compiler) convert(v Value, t typing.Type) Value {
	switch {
	case v.blank():
		return Value{SQL: Null(t), Type: t}
	case v.text != nil:
		return c.literal(t, *v.text)
	case v.untidy:
		return c.combine(t, atom, Tidy(v.SQL), v)
	case v.Type == t:
		return v
	}
	v = c.settle(v)
	v.SQL, v.Type, v.binding = "CAST("+v.SQL+" AS "+string(t.Kind())+")", t, atom
	return v
}

// Common gives the type that holds the values of two others, if there is one.
func Common(a, b typing.Type) (typing.Type, bool) {
	for _, family := range [][]typing.Type{numbers, days} {
		if i, j := slices.Index(family, a), slices.Index(family, b); i >= 0 && j >= 0 {
			return family[max(i, j)], true
		}
	}
	return a, a == b
}

// unify gives some values one type.
func (c *Compiler) unify(values []Value) []Value {
	var t typing.Type
	for _, v := range values {
		if v.Type == "" || v.text != nil {
			continue
		}
		common, ok := Common(v.Type, t)
		if t != "" && !ok {
			c.fail("%s and %s do not go together%s", describe(Value{Type: t}), describe(v), mismatchHint(t, v.Type))
		}
		t = common
	}
	for _, v := range values {
		if t == typing.Long && v.text != nil && exactDecimal.MatchString(*v.text) {
			t = c.number(*v.text).Type
		}
	}
	if t == "" {
		t = typing.String
	}
	unified := make([]Value, len(values))
	for i, v := range values {
		unified[i] = c.convert(v, t)
	}
	return unified
}

func mismatchHint(a, b typing.Type) string {
	switch {
	case a == typing.String || b == typing.String:
		return ": put text in quotes, or give the column another type"
	case a.IsDate() && b.IsDate():
		return ": datetime(column, 'America/Sao_Paulo') gives a TIMESTAMP's local time"
	case a.IsDate() || b.IsDate():
		return ": write a date as '2026-12-31'"
	}
	return ""
}

// comparable is unify for a comparison, in which a date stands for its whole day.
func (c *Compiler) comparable(values []Value) []Value {
	isDay := func(v Value) bool {
		if v.text == nil {
			return v.Type == typing.Date
		}
		_, ok := readTime(typing.Date, strings.TrimSpace(*v.text))
		return ok
	}
	hasClock := func(v Value) bool { return v.text != nil && !isDay(v) }
	if slices.ContainsFunc(values, Value.blank) {
		c.fail("nothing compares with an empty value: write `is empty` or `is not empty`")
	}
	if slices.ContainsFunc(values, isDay) && !slices.ContainsFunc(values, hasClock) {
		values = slices.Clone(values)
		for i, v := range values {
			if v.Type.IsDate() {
				values[i] = c.day(v)
			}
		}
	}
	return c.unify(values)
}

func (c *Compiler) day(v Value) Value {
	if v.Type == typing.Date {
		return v
	}
	return c.combine(typing.Date, atom, "DATE("+v.SQL+")", v)
}
