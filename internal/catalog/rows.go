package catalog

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// NewID returns 32 random hex digits.
func NewID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// Time is epoch microseconds. Zero is "not yet".
type Time int64

// Now returns the present.
func Now() Time { return Time(time.Now().UnixMicro()) }

// row is a pointer to a struct that lists the destinations of its columns.
type row[T any] interface {
	*T
	columns() []any
}

// The rows of one column.
type (
	textRow string
	intRow  int64
)

func (t *textRow) columns() []any { return []any{t} }
func (i *intRow) columns() []any  { return []any{(*int64)(i)} }

func list[T any, P row[T]](ctx context.Context, q Queries, query string, args ...any) (all []T, err error) {
	if args, err = storable(args); err != nil {
		return nil, q.failed(err)
	}
	read := func() error {
		all, err = scan[T, P](ctx, q, query, args)
		return q.failed(err)
	}
	if q.catalog != nil {
		err = retryConflicts(ctx, read) // the query may write too
	} else {
		err = read()
	}
	return all, err
}

func scan[T any, P row[T]](ctx context.Context, q Queries, query string, args []any) ([]T, error) {
	rows, err := q.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var item T
		if err := rows.Scan(P(&item).columns()...); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// one returns the first row, or NotFound with the subject's name.
func one[T any, P row[T]](ctx context.Context, q Queries, subject, query string, args ...any) (item T, err error) {
	all, err := list[T, P](ctx, q, query, args...)
	if err != nil {
		return item, err
	}
	if len(all) == 0 {
		return item, fault.NotFound("%s not found", subject)
	}
	return all[0], nil
}

func named(noun, name string) string { return fmt.Sprintf("%s %.200q", noun, name) }

func (q Queries) exec(ctx context.Context, query string, args ...any) error {
	if q.catalog != nil {
		// PostgreSQL serializes a transaction only against others that are serializable.
		return q.catalog.Update(ctx, func(q Queries) error { return q.exec(ctx, query, args...) })
	}
	args, err := storable(args)
	if err == nil {
		_, err = q.db.ExecContext(ctx, query, args...)
	}
	return q.failed(err)
}

// failed notes a statement's error, if it has one, for the transaction.
func (q Queries) failed(err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("catalog: %w", err)
	if q.failure != nil && *q.failure == nil {
		*q.failure = err
	}
	return err
}

// document is a column that holds a value as JSON.
type document struct{ value any }

func (d document) Value() (driver.Value, error) {
	encoded, err := json.Marshal(d.value)
	return string(encoded), err
}

func (d document) Scan(source any) error {
	text, ok := source.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T", source)
	}
	return json.Unmarshal([]byte(text), d.value)
}

// Page asks for part of a list that runs from newest to oldest.
type Page struct {
	Size  int
	Token string
}

const defaultPageSize, maxPageSize = 50, 1000

// paged runs a query that ends in a WHERE clause, on a table with created_at and id.
func paged[T any, P row[T]](ctx context.Context, q Queries, page Page, position func(T) (Time, string), query string, args ...any) (items []T, next string, err error) {
	size := min(page.Size, maxPageSize)
	if size <= 0 {
		size = defaultPageSize
	}
	before, beforeID := int64(math.MaxInt64), ""
	if page.Token != "" {
		at, id, _ := strings.Cut(page.Token, "-")
		if before, err = strconv.ParseInt(at, 10, 64); err != nil {
			return nil, "", fault.Invalid("the page token is not one that this list gave")
		}
		beforeID = id
	}
	query += fmt.Sprintf(" AND (created_at, id) < ($%d, $%d) ORDER BY created_at DESC, id DESC LIMIT %d", len(args)+1, len(args)+2, size+1)
	if items, err = list[T, P](ctx, q, query, append(args, before, beforeID)...); err != nil || len(items) <= size {
		return items, "", err
	}
	at, id := position(items[size-1])
	return items[:size], fmt.Sprintf("%d-%s", at, id), nil
}

// valuesPerStatement is small because SQLite's driver binds in quadratic time.
const valuesPerStatement = 100

// inChunks runs a statement that ends in IN, for some of the values at a time.
func inChunks(query string, args []any, values []string, run func(query string, args []any) error) error {
	for chunk := range slices.Chunk(values, valuesPerStatement) {
		all, places := slices.Clone(args), make([]string, len(chunk))
		for i, value := range chunk {
			all = append(all, value)
			places[i] = fmt.Sprintf("$%d", len(all))
		}
		if err := run(query+" ("+strings.Join(places, ", ")+")", all); err != nil {
			return err
		}
	}
	return nil
}

func (q Queries) execIn(ctx context.Context, values []string, query string, args ...any) error {
	return inChunks(query, args, values, func(query string, args []any) error { return q.exec(ctx, query, args...) })
}

func listIn[T any, P row[T]](ctx context.Context, q Queries, values []string, query string, args ...any) (all []T, err error) {
	err = inChunks(query, args, values, func(query string, args []any) error {
		some, err := list[T, P](ctx, q, query, args...)
		all = append(all, some...)
		return err
	})
	return all, err
}
