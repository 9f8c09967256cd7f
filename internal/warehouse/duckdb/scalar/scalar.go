// Package scalar holds the functions that DuckDB cannot compute exactly, in plain
// Go. Each costs a call per row, so templates keep them for rare inputs, unless they have a Quick form.
package scalar

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
)

// SafePrefix starts the name of the twin that a failing function has. It gives NULL for the error.
const SafePrefix = "safe_"

// Function is NULL if any argument is, so Call sees none. Its values are as
// package schema describes them, but for NUMERIC, which is a Numeric.
type Function struct {
	Name   string
	Args   []schema.Kind
	Result schema.Kind
	// Fails is set if Call can return an error.
	Fails bool
	Call  func(args []any) (any, error)
	// Quick, if set, gives Call's result for most pairs of NUMERICs, fast enough to be called on every row.
	Quick func(a, b Stored) (result Stored, ok bool)
}

// Strings is an ARRAY<STRING>, the one kind of array that a Function knows. An item may be nil.
type Strings = []any

// Go's memory is outside the tenant's limit, so these bound what goes into a call and what comes out.
const (
	maxValueBytes = 32 << 20
	maxListItems  = 2_000_000
)

var errLargeValue = fault.Unimplemented("A value of more than %d bytes or %d elements is not supported in this function", maxValueBytes, maxListItems)

func tooLarge(value any) bool {
	items, _ := value.(Strings)
	return len(items) > maxListItems || byteSize(value) > maxValueBytes
}

func byteSize(value any) (size int) {
	switch v := value.(type) {
	case string:
		return len(v)
	case []byte:
		return len(v)
	case Strings:
		for _, item := range v {
			size += byteSize(item)
		}
	}
	return size
}

// errNull makes a function's result NULL.
var errNull = errors.New("no value")

var functions = map[string]Function{}

func register(table map[string]Function) {
	for name, function := range table {
		function.Name = "go_" + name
		functions[function.Name] = function
	}
}

// Find returns a function that must exist.
func Find(name string) Function {
	function, known := functions[name]
	if !known {
		panic("scalar: no function " + name)
	}
	return function
}

// All lists the functions and their safe twins.
func All() []Function {
	all := slices.Collect(maps.Values(functions))
	for _, function := range functions {
		if function.Fails {
			all = append(all, function.safe())
		}
	}
	slices.SortFunc(all, func(a, b Function) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// A fault is a refusal, which SAFE must not turn into an answer.
func (f Function) safe() Function {
	call := f.Call
	f.Name = SafePrefix + f.Name
	f.Call = func(args []any) (any, error) {
		result, err := call(args)
		if err != nil && !fault.Is(err) {
			return nil, nil
		}
		return result, err
	}
	return f
}

func failing(f Function) Function {
	f.Fails = true
	return f
}

func quickened(f Function, quick func(a, b Stored) (Stored, bool)) Function {
	f.Quick = quick
	return f
}

type argument interface {
	bool | int64 | float64 | string | []byte | time.Time | Numeric | Strings
}

func kindOf[T argument]() schema.Kind {
	switch any(*new(T)).(type) {
	case bool:
		return schema.Bool
	case Strings:
		return schema.Array
	case int64:
		return schema.Int64
	case float64:
		return schema.Float64
	case string:
		return schema.String
	case []byte:
		return schema.Bytes
	case time.Time:
		return schema.Timestamp
	default:
		return schema.Numeric
	}
}

func define[R argument](call func(args []any) (R, error), args ...schema.Kind) Function {
	return Function{Args: args, Result: kindOf[R](), Call: func(args []any) (any, error) {
		if slices.ContainsFunc(args, tooLarge) {
			return nil, errLargeValue
		}
		result, err := call(args)
		if errors.Is(err, errNull) {
			return nil, nil
		} else if tooLarge(result) {
			return nil, errLargeValue
		}
		return result, err
	}}
}

func total[A, R argument](f func(A) R) Function {
	return unary(func(a A) (R, error) { return f(a), nil })
}

func unary[A, R argument](f func(A) (R, error)) Function {
	return define(func(v []any) (R, error) { return f(v[0].(A)) }, kindOf[A]())
}

func binary[A, B, R argument](f func(A, B) (R, error)) Function {
	return define(func(v []any) (R, error) { return f(v[0].(A), v[1].(B)) }, kindOf[A](), kindOf[B]())
}

func ternary[A, B, C, R argument](f func(A, B, C) (R, error)) Function {
	return define(func(v []any) (R, error) { return f(v[0].(A), v[1].(B), v[2].(C)) }, kindOf[A](), kindOf[B](), kindOf[C]())
}

func quaternary[A, B, C, D, R argument](f func(A, B, C, D) (R, error)) Function {
	return define(func(v []any) (R, error) { return f(v[0].(A), v[1].(B), v[2].(C), v[3].(D)) }, kindOf[A](), kindOf[B](), kindOf[C](), kindOf[D]())
}
