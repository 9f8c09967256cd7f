package duckdb

/*
#include <stdint.h>
#include <stdlib.h>

void eclusa_call_quick(void *info, void *input, void *output);
*/
import "C"

import (
	"database/sql"
	"errors"
	"reflect"
	"runtime/cgo"
	"sync"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/scalar"
)

// A function with a Quick form reads DuckDB's vectors in place, through a callback of our own.
// The driver's would allocate for each value, and its form for whole chunks has a race between threads.

// quickHandles has each such function's cgo.Handle, in C's memory, for as long as the process lasts.
var quickHandles = sync.OnceValue(func() map[string]unsafe.Pointer {
	handles := map[string]unsafe.Pointer{}
	for _, function := range scalar.All() {
		if function.Quick != nil {
			handles[function.Name] = C.malloc(C.sizeof_uintptr_t)
			*(*cgo.Handle)(handles[function.Name]) = cgo.NewHandle(function)
		}
	}
	return handles
})

func registerQuick(conn *sql.Conn, name string) error {
	numeric, err := logicalType(schema.Of(schema.Numeric))
	if err != nil {
		return err
	}
	defer mapping.DestroyLogicalType(&numeric)
	function := mapping.CreateScalarFunction()
	defer mapping.DestroyScalarFunction(&function)
	mapping.ScalarFunctionSetName(function, name)
	mapping.ScalarFunctionAddParameter(function, numeric)
	mapping.ScalarFunctionAddParameter(function, numeric)
	mapping.ScalarFunctionSetReturnType(function, numeric)
	mapping.ScalarFunctionSetFunction(function, C.eclusa_call_quick)
	mapping.ScalarFunctionSetExtraInfo(function, quickHandles()[name], nil)
	return conn.Raw(func(driverConn any) error {
		// The driver does not export its connection.
		handle := reflect.ValueOf(driverConn).Elem().FieldByName("conn")
		if !handle.IsValid() || handle.Type() != reflect.TypeFor[mapping.Connection]() {
			return errors.New("this version of the DuckDB driver has another kind of connection")
		}
		if mapping.RegisterScalarFunction(mapping.Connection{Ptr: handle.FieldByName("Ptr").UnsafePointer()}, function) == mapping.StateError {
			return errors.New("DuckDB refused it")
		}
		return nil
	})
}

//export eclusa_call_quick
func eclusa_call_quick(infoPointer, input, output unsafe.Pointer) {
	info := mapping.FunctionInfo{Ptr: infoPointer}
	function := (*cgo.Handle)(mapping.ScalarFunctionGetExtraInfo(info)).Value().(scalar.Function)
	if err := callQuick(function, mapping.DataChunk{Ptr: input}, mapping.Vector{Ptr: output}); err != nil {
		mapping.ScalarFunctionSetError(info, err.Error())
	}
}

// callQuick takes flat vectors, which is how DuckDB's C interface passes every argument.
func callQuick(function scalar.Function, input mapping.DataChunk, output mapping.Vector) error {
	rows := int(mapping.DataChunkGetSize(input))
	left, right, to := span{mapping.DataChunkGetVector(input, 0), 0, rows}, span{mapping.DataChunkGetVector(input, 1), 0, rows}, span{output, 0, rows}
	a, b, results := slotsOf[scalar.Stored](left), slotsOf[scalar.Stored](right), slotsOf[scalar.Stored](to)
	hasA, hasB := validityOf(left), validityOf(right)
	var valid validity
	for row := range results {
		if !hasA.has(row) || !hasB.has(row) {
			valid.clear(to, row)
			continue
		}
		var ok bool
		if results[row], ok = function.Quick(a[row], b[row]); ok {
			continue
		}
		result, err := function.Call([]any{a[row].Numeric(), b[row].Numeric()})
		if err != nil {
			return err
		}
		if result == nil {
			valid.clear(to, row)
		} else {
			results[row] = result.(scalar.Numeric).Stored()
		}
	}
	return nil
}
