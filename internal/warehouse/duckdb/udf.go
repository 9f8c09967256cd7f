package duckdb

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/scalar"
)

// An error crosses DuckDB as text. The driver adds one prefix, and a refusal is told by the other.
const (
	driverPrefix  = "database/sql/driver: API error: "
	refusalPrefix = "[unimplemented] "
)

// udf is a function of package scalar, as the driver wants it.
type udf struct {
	function scalar.Function
	config   duckdb.ScalarFuncConfig
}

func registerScalars(conn *sql.Conn) error {
	for _, function := range scalar.All() {
		if err := registerScalar(conn, function); err != nil {
			return fmt.Errorf("register %s: %w", function.Name, err)
		}
	}
	return nil
}

func registerScalar(conn *sql.Conn, function scalar.Function) (err error) {
	if function.Quick != nil {
		return registerQuick(conn, function.Name)
	}
	infos := make([]duckdb.TypeInfo, len(function.Args)+1)
	for i, kind := range append([]schema.Kind{function.Result}, function.Args...) {
		typ := schema.Of(kind)
		if kind == schema.Array {
			typ = schema.ArrayOf(schema.Of(schema.String))
		}
		if infos[i], err = appenderType(typ); err != nil {
			return err
		}
	}
	config := duckdb.ScalarFuncConfig{ResultTypeInfo: infos[0], InputTypeInfos: infos[1:]}
	return duckdb.RegisterScalarUDF(conn, function.Name, &udf{function, config})
}

func (u *udf) Config() duckdb.ScalarFuncConfig { return u.config }

func (u *udf) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: u.call}
}

func (u *udf) call(values []driver.Value) (result any, err error) {
	// A panic on one of DuckDB's threads would end the process.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s%s cannot take these values: %v", refusalPrefix, u.function.Name, cause)
		}
	}()
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = value
		if decimal, ok := value.(duckdb.Decimal); ok {
			args[i] = scalar.Numeric{Billionths: decimal.Value}
		}
	}
	result, err = u.function.Call(args)
	if fault.Is(err) {
		return nil, errors.New(refusalPrefix + err.Error())
	}
	if numeric, ok := result.(scalar.Numeric); ok {
		result = numeric.Billionths
	}
	return result, err
}
