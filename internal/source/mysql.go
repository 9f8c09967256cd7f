package source

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/tabular"
)

var beginMySQL = []string{
	// A server may have a limit on every SELECT, and by default gives up on a reader that pauses for a minute.
	`SET NAMES utf8mb4, time_zone = '+00:00', sql_select_limit = 18446744073709551615, net_write_timeout = 3600`,
	`SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ`,
	`START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY`,
}

var mysqlForms = map[string]form{
	"TINYINT": exactForm, "SMALLINT": exactForm, "MEDIUMINT": exactForm, "INT": exactForm, "BIGINT": exactForm, "DECIMAL": exactForm, "YEAR": exactForm,
	"FLOAT": singleForm, "DOUBLE": floatForm, "BIT": bitsForm, "DATE": dateForm, "DATETIME": datetimeForm, "TIMESTAMP": instantForm,
	"BINARY": bytesForm, "VARBINARY": bytesForm, "TINYBLOB": bytesForm, "BLOB": bytesForm, "MEDIUMBLOB": bytesForm, "LONGBLOB": bytesForm,
	"GEOMETRY": bytesForm, "VECTOR": bytesForm,
}

// mysqlDatabase uses the driver without database/sql, which would reconnect outside the snapshot and drain a result to close it.
type mysqlDatabase struct {
	conn   driver.Conn
	socket meteredSocket
}

// meteredSocket bounds the size of a row, which the driver does not.
type meteredSocket struct {
	net.Conn
	read int
}

func (s *meteredSocket) Read(p []byte) (int, error) {
	if s.read > maxRowBytes {
		return 0, errLongRow
	}
	n, err := s.Conn.Read(p)
	s.read += n
	return n, err
}

func connectMySQL(ctx context.Context, c connection) (_ database, err error) {
	db := &mysqlDatabase{}
	defer func() {
		if err != nil {
			db.close()
		}
	}()
	defer db.explain(&err)
	// The defaults send the server no local file, and no password in the clear.
	config := mysql.NewConfig()
	config.Addr, config.DBName, config.User, config.Passwd = c.hostPort(), c.databaseName(), c.User, c.secret.Reveal()
	config.TLS, config.Logger = c.tlsConfig(), &mysql.NopLogger{}
	config.DialFunc = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		db.socket.Conn, err = c.dial(ctx, network, address)
		return &db.socket, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	if db.conn, err = connector.Connect(ctx); err != nil {
		return nil, err
	}
	for _, statement := range beginMySQL {
		if _, err := db.conn.(driver.ExecerContext).ExecContext(ctx, statement, nil); err != nil {
			return nil, err
		}
	}
	return db, nil
}

func (m *mysqlDatabase) close() {
	if m.conn != nil {
		_ = m.conn.Close() // the socket closes in any case
	} else if m.socket.Conn != nil {
		_ = m.socket.Close()
	}
}

// explain is deferred round the driver's calls. It recovers, because the driver panics on a packet that is too short.
func (m *mysqlDatabase) explain(err *error) {
	refusal, isRefusal := errors.AsType[*mysql.MySQLError](*err)
	switch {
	case recover() != nil:
		*err = errUnexpected
	case *err == nil || fault.Is(*err):
	case m.socket.read > maxRowBytes:
		*err = errLongRow
	case isRefusal && slices.Contains([]string{"22", "45", "HY"}, string(refusal.SQLState[:2])) && m.conn != nil:
		*err = valueError{fmt.Sprint(refusal.Number), refusal.Message}
	case isRefusal:
		*err = errors.New(refusal.Message)
	case errors.Is(*err, mysql.ErrInvalidConn) || errors.Is(*err, driver.ErrBadConn):
		*err = errors.New("the connection to the database was lost")
	}
}

func (m *mysqlDatabase) start(ctx context.Context, sql string) (_ driver.Rows, err error) {
	defer m.explain(&err)
	m.socket.read = 0
	return m.conn.(driver.QueryerContext).QueryContext(ctx, sql, nil)
}

func (m *mysqlDatabase) describe(ctx context.Context, name []string) (r relation, err error) {
	defer m.explain(&err)
	r.sql = quote("`", name...)
	rows, err := m.start(ctx, "SELECT * FROM "+r.sql+" LIMIT 0")
	if err != nil {
		return r, err
	}
	for i, name := range rows.Columns() {
		typeName := rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		c := column{name: name, typeName: strings.ToLower(typeName), sql: quote("`", name), form: mysqlForms[strings.TrimPrefix(typeName, "UNSIGNED ")]}
		if c.value = c.sql; c.form == singleForm {
			c.value += " + 0e0" // the server writes only six digits of a FLOAT
		}
		r.columns = append(r.columns, c)
	}
	if err := rows.Close(); err != nil {
		return r, err
	}
	const columnName = 4
	key, err := all(ctx, m, "SHOW KEYS FROM "+r.sql+" WHERE Key_name = 'PRIMARY'")
	for _, row := range key {
		if len(row) <= columnName {
			return r, errUnexpected
		}
		// An invisible column is part of the key, and may be ordered by, though it is not selected.
		r.key = append(r.key, quote("`", row[columnName]))
	}
	return r, err
}

func (m *mysqlDatabase) query(ctx context.Context, sql string) (nextRow, error) {
	rows, err := m.start(ctx, sql)
	if err != nil {
		return nil, err
	}
	width := len(rows.Columns())
	parsed, values, digits := make([]driver.Value, width), make([][]byte, width), make([][]byte, width)
	return func() (_ [][]byte, err error) {
		defer m.explain(&err)
		m.socket.read = 0
		if err := rows.Next(parsed); errors.Is(err, io.EOF) {
			return nil, cmp.Or(rows.Close(), io.EOF)
		} else if err != nil {
			return nil, err
		}
		for i, value := range parsed {
			switch value := value.(type) {
			case nil:
				values[i] = nil
				continue
			case []byte:
				values[i] = value
				continue
			case int64:
				digits[i] = strconv.AppendInt(digits[i][:0], value, 10)
			case uint64:
				digits[i] = strconv.AppendUint(digits[i][:0], value, 10)
			case float64:
				digits[i] = tabular.AppendFloat(digits[i][:0], value, 64)
			default:
				return nil, errUnexpected
			}
			values[i] = digits[i]
		}
		return values, nil
	}, nil
}
