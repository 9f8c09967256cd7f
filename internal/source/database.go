package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/eclusa-data/eclusa/internal/fault"
)

const maxRowBytes = 64 << 20

var errLongRow = fault.Exhausted("a row is larger than %d MiB: read a view that leaves its large columns out", maxRowBytes>>20)

// database is one read-only snapshot.
type database interface {
	// describe finds a table by the parts of its name.
	describe(ctx context.Context, name []string) (relation, error)
	// query starts a statement, whose rows must be read to their end before the next one.
	query(ctx context.Context, sql string) (nextRow, error)
	// close does not wait for rows that are still unread.
	close()
}

// nextRow gives a row's values as text, with nil for NULL, or io.EOF. They last until the next call.
type nextRow func() ([][]byte, error)

// relation is a table or view, in its database's SQL.
type relation struct {
	sql     string
	columns []column
	key     []string
}

type column struct {
	name, typeName string
	// sql is the quoted name, and value the expression that is selected.
	sql, value string
	form       form
}

// valueError is a failure whose text may quote a row's value.
type valueError struct{ code, message string }

func (e valueError) Error() string { return e.message }

func (c connection) connect(ctx context.Context) (database, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	connect := connectPostgres
	if c.address.Scheme == mysqlScheme {
		connect = connectMySQL
	}
	db, err := connect(ctx, c)
	switch {
	case err == nil || fault.Is(err):
		return db, err
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s did not answer in %s", c.hostPort(), connectTimeout)
	case strings.Contains(err.Error(), "x509:"):
		return nil, fmt.Errorf("%w: give the source the ca that signed the database's certificate, and tls verify-ca if that is for another name", err)
	case strings.Contains(err.Error(), "server refused TLS"), strings.Contains(err.Error(), "does not support TLS"):
		return nil, errors.New("the database offers no TLS: switch it on there or, on a private network, set the source's tls to off")
	}
	return nil, err
}

// all runs a statement that gives few rows.
func all(ctx context.Context, db database, sql string) (rows [][]string, err error) {
	const most = 10_000
	next, err := db.query(ctx, sql)
	for err == nil && len(rows) <= most {
		var values [][]byte
		if values, err = next(); err == nil {
			row := make([]string, len(values))
			for i, value := range values {
				row[i] = string(value)
			}
			rows = append(rows, row)
		}
	}
	if errors.Is(err, io.EOF) {
		return rows, nil
	}
	return nil, cmp.Or(err, errUnexpected)
}

var errUnexpected = errors.New("the database gave an answer of an unexpected shape")

// scalar runs a statement that gives one value.
func scalar(ctx context.Context, db database, sql string) (string, error) {
	rows, err := all(ctx, db, sql)
	if err != nil || len(rows) != 1 || len(rows[0]) != 1 {
		return "", cmp.Or(err, errUnexpected)
	}
	return rows[0][0], nil
}

const namePart = "(\"(?:[^\"\\x00]|\"\")+\"|`(?:[^`\\x00]|``)+`|[^.\"`\\x00]+)"

var tableName = regexp.MustCompile(`^(?:` + namePart + `\.)?` + namePart + `$`)

// splitName reads TABLE or SCHEMA.TABLE. A part needs quotes only if it has a dot or a quote.
func splitName(text string) (parts []string, err error) {
	match := tableName.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return nil, fault.Invalid("%.200q does not name a table: write TABLE or SCHEMA.TABLE, with double quotes round a name that has a dot", text)
	}
	for _, part := range match[1:] {
		if part == "" {
			continue
		}
		if q := part[:1]; q == `"` || q == "`" {
			part = strings.ReplaceAll(part[1:len(part)-1], q+q, q)
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// quote writes a name's parts between a database's quotes.
func quote(q string, parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = q + strings.ReplaceAll(part, q, q+q) + q
	}
	return strings.Join(quoted, ".")
}

func describe(ctx context.Context, db database, table string) (relation, error) {
	name, err := splitName(table)
	if err != nil {
		return relation{}, err
	}
	return db.describe(ctx, name)
}

func (c connection) testDatabase(ctx context.Context, table string) (string, error) {
	db, err := c.connect(ctx)
	if err != nil {
		return "", err
	}
	defer db.close()
	version, err := scalar(ctx, db, "SELECT version()")
	version, _, _ = strings.Cut(version, " on ")
	answer := fmt.Sprintf("signed in as %s to %.100s, with tls %s", c.User, version, c.TLS)
	if err != nil || table == "" {
		return answer, err
	}
	found, err := describe(ctx, db, table)
	return fmt.Sprintf("%s; %s has the columns %.1000s", answer, table, strings.Join(found.names(), ", ")), err
}

func (r relation) names() (names []string) {
	for _, c := range r.columns {
		names = append(names, c.name)
	}
	return names
}
