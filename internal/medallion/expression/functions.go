package expression

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A definition compiles alike on a machine with no zone files.

	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/typing"
)

// A function takes from least to most arguments, and build returns no SQL if their types are wrong.
type function struct {
	usage       string
	least, most int
	build       func(c *Compiler, args []Value) Value
}

const many = 100

var functions = map[string]function{
	"abs":         {"abs(number)", 1, 1, ofNumber("ABS")},
	"floor":       {"floor(number)", 1, 1, ofNumber("FLOOR")},
	"ceil":        {"ceil(number)", 1, 1, ofNumber("CEIL")},
	"round":       {"round(number) or round(number, 2)", 1, 2, round},
	"least":       {"least(a, b, ...)", 2, many, ofAlike("LEAST")},
	"greatest":    {"greatest(a, b, ...)", 2, many, ofAlike("GREATEST")},
	"coalesce":    {"coalesce(a, b, ...)", 2, many, ofAlike("COALESCE")},
	"if":          {"if(condition, a, b)", 3, 3, choice},
	"length":      {"length(text)", 1, 1, ofText(typing.Long, "LENGTH(%s)")},
	"upper":       {"upper(text)", 1, 1, ofText(typing.String, "UPPER(%s)")},
	"lower":       {"lower(text)", 1, 1, ofText(typing.String, "LOWER(%s)")},
	"contains":    {"contains(text, 'part')", 2, 2, ofText(typing.Boolean, "(STRPOS(%s) > 0)")},
	"starts_with": {"starts_with(text, 'part')", 2, 2, ofText(typing.Boolean, "STARTS_WITH(%s)")},
	"ends_with":   {"ends_with(text, 'part')", 2, 2, ofText(typing.Boolean, "ENDS_WITH(%s)")},
	"matches":     {"matches(text, 'pattern')", 2, 2, matches},
	"concat":      {"concat(a, b, ...), of text, numbers and DATEs", 2, many, concat},
	"year":        {"year(date)", 1, 1, ofDate("YEAR")},
	"month":       {"month(date)", 1, 1, ofDate("MONTH")},
	"day":         {"day(date)", 1, 1, ofDate("DAY")},
	"date":        {"date(datetime) or date('2026-12-31')", 1, 1, date},
	"datetime":    {"datetime(timestamp, 'America/Sao_Paulo')", 2, 2, localTime},
}

func (c *Compiler) call(name string, args []Value) Value {
	f, known := functions[strings.ToLower(name)]
	if !known {
		return c.fail("there is no function %s; the functions are %s", name, strings.Join(slices.Sorted(maps.Keys(functions)), ", "))
	}
	if len(args) >= f.least && len(args) <= f.most {
		if v := f.build(c, args); v.SQL != "" {
			return v
		}
	}
	given := make([]string, len(args))
	for i, arg := range args {
		given[i] = describe(arg)
	}
	return c.fail("%s cannot take (%s): write %s", name, strings.Join(given, ", "), f.usage)
}

func ofNumber(name string) func(*Compiler, []Value) Value {
	return func(c *Compiler, args []Value) Value {
		switch v := args[0]; {
		case !v.Type.IsNumber():
			return Value{}
		case v.Type == typing.Long && name != "ABS":
			return v
		default:
			call := name + "(" + v.SQL + ")"
			return c.compute(v.Type, atom, call, "SAFE."+call, v)
		}
	}
}

func round(c *Compiler, args []Value) Value {
	if len(args) == 1 {
		return c.Round(args[0], 0)
	}
	places, err := strconv.Atoi(args[1].SQL)
	if err != nil {
		return Value{}
	}
	return c.Round(args[0], places)
}

// Round keeps some decimal places. Halves go away from zero.
func (c *Compiler) Round(v Value, places int) Value {
	switch {
	case !v.Type.IsNumber():
		return c.fail("round needs a number, and has %s", describe(v))
	case places < 0 || places > 9:
		return c.fail("round keeps from 0 to 9 places, not %d", places)
	case v.Type == typing.Long:
		return v
	}
	call := "ROUND(" + v.SQL + ", " + strconv.Itoa(places) + ")"
	return c.compute(v.Type, atom, call, "SAFE."+call, v)
}

func ofAlike(name string) func(*Compiler, []Value) Value {
	return func(c *Compiler, args []Value) Value {
		args = c.unify(args)
		return c.combine(args[0].Type, atom, name+"("+commas(args)+")", args...)
	}
}

func choice(c *Compiler, args []Value) Value {
	if args[0].Type != typing.Boolean {
		return Value{}
	}
	return c.Choose(args[:1], args[1:])
}

func ofText(result typing.Type, format string) func(*Compiler, []Value) Value {
	return func(c *Compiler, args []Value) Value {
		if slices.ContainsFunc(args, func(v Value) bool { return v.Type != typing.String }) {
			return Value{}
		}
		v := c.combine(result, atom, fmt.Sprintf(format, commas(args)), args...)
		v.untidy = result == typing.String && (args[0].untidy || args[0].text != nil)
		return v
	}
}

// Pattern checks a regular expression, and gives the literal that matches it against a whole text.
func Pattern(pattern string) (string, error) {
	whole := "^(?:" + pattern + ")$"
	for _, source := range []string{pattern, whole} {
		if _, err := regexp.Compile(source); err != nil {
			return "", fmt.Errorf("the pattern is not valid RE2: %w", err)
		}
	}
	return sqltext.String(whole), nil
}

func matches(c *Compiler, args []Value) Value {
	if args[0].Type != typing.String || args[1].text == nil {
		return Value{}
	}
	pattern, err := Pattern(*args[1].text)
	if err != nil {
		return c.fail("%w", err)
	}
	return c.combine(typing.Boolean, atom, "REGEXP_CONTAINS("+args[0].SQL+", "+pattern+")", args[0])
}

func concat(c *Compiler, args []Value) Value {
	parts := make([]string, len(args))
	for i, arg := range args {
		switch {
		case arg.text != nil:
			parts[i] = arg.SQL
		case arg.Type == typing.String:
			parts[i] = "IFNULL(" + arg.SQL + ", '')"
		case arg.Type.IsNumber() || arg.Type == typing.Date:
			parts[i] = "IFNULL(CAST(" + arg.SQL + " AS STRING), '')"
		default:
			return Value{}
		}
	}
	v := c.combine(typing.String, atom, "CONCAT("+strings.Join(parts, ", ")+")", args...)
	v.untidy = true
	return v
}

func ofDate(part string) func(*Compiler, []Value) Value {
	return func(c *Compiler, args []Value) Value {
		if !args[0].Type.IsDate() {
			return Value{}
		}
		return c.combine(typing.Long, atom, "EXTRACT("+part+" FROM "+args[0].SQL+")", args[0])
	}
}

func date(c *Compiler, args []Value) Value {
	switch v := args[0]; {
	case v.text != nil && !v.blank():
		return c.convert(v, typing.Date)
	case v.Type.IsDate():
		return c.day(v)
	}
	return Value{}
}

var zoneName = regexp.MustCompile(`^(UTC|[A-Z][A-Za-z]+(/[A-Z][\w+-]+)+)$`)

func localTime(c *Compiler, args []Value) Value {
	if args[0].Type != typing.Timestamp || args[1].text == nil {
		return Value{}
	}
	zone := *args[1].text
	if _, err := time.LoadLocation(zone); err != nil || !zoneName.MatchString(zone) {
		return c.fail("%q is not a time zone such as America/Sao_Paulo", zone)
	}
	call := "DATETIME(" + args[0].SQL + ", " + args[1].SQL + ")"
	return c.compute(typing.Datetime, atom, call, "SAFE."+call, args[0])
}
