package googlesql

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/sqltext"
)

// Text is the statement, after the functions that it calls.
func (r Rendering) Text() *Source { return r.source.Around(r.functions, "") }

// Definition is a CREATE TABLE under another name, and with other options.
func (r Rendering) Definition(path, options string) *Source {
	return r.source.edited(
		edit{end: r.head, text: r.functions + "CREATE OR REPLACE TABLE " + path},
		edit{start: r.options, end: r.options, anchor: r.options, text: " " + options + " "},
	)
}

// Insertion turns a CREATE TABLE AS into an INSERT of its rows.
func (r Rendering) Insertion(path string) *Source {
	return r.source.edited(edit{end: r.options + len("AS"), text: r.functions + "INSERT INTO " + path})
}

// Calls reports whether it has any of some keywords or functions' names, its views and functions included.
func (r Rendering) Calls(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return mentions(r.functions+r.source.text, name) })
}

// Numbered is a query whose columns are c1, c2 and so on. Its rows are in no order.
func (r Rendering) Numbered(query *resolved.Query) *Source {
	return r.selecting(query, func(_ int, column string) string { return column })
}

// Selecting is a query of an expression of each column. It keeps the rows' order.
func (r Rendering) Selecting(query *resolved.Query, of func(index int, column string) string) *Source {
	if !r.isOrdered {
		return r.selecting(query, of)
	}
	list := make([]string, len(query.Outputs))
	for i := range list {
		list[i] = of(i, fmt.Sprintf("eclusa_row[OFFSET(%d)]", i)) + " AS " + resolved.OutputName(i)
	}
	// Unlike a query around it, these operators keep the order.
	return r.source.Around(r.functions, "\n|> SELECT * |> AS eclusa_row |> SELECT "+strings.Join(list, ", "))
}

func (r Rendering) selecting(query *resolved.Query, of func(index int, column string) string) *Source {
	fields := query.Fields()
	seen := map[string]bool{"": true}
	for _, field := range fields {
		seen[strings.ToLower(field.Name)] = true
	}
	byName := len(seen) == len(fields)+1
	list, nulls := make([]string, len(fields)), make([]string, len(fields))
	for i, field := range fields {
		column := resolved.OutputName(i)
		if byName {
			column = sqltext.Identifier(field.Name)
		}
		list[i], nulls[i] = of(i, column)+" AS "+resolved.OutputName(i), "CAST(NULL AS "+field.Type.SQL()+") AS "+resolved.OutputName(i)
	}
	before, after := " SELECT "+strings.Join(list, ", ")+" FROM (", "\n)"
	if !byName {
		// A union takes its names from its first query, and the rest by position.
		before, after = before+"(SELECT "+strings.Join(nulls, ", ")+" LIMIT 0) UNION ALL SELECT * FROM (", after+")"
	}
	// BigQuery wants WITH RECURSIVE outermost.
	end := len(r.source.text)
	return r.source.edited(edit{start: r.head, end: r.head, anchor: r.head, text: before}, edit{start: end, end: end, anchor: end, text: after}).Around(r.functions, "")
}

var bigQueryPlace = regexp.MustCompile(` at \[(\d+):(\d+)\]$`)

// Place moves an error that BigQuery found at a line and column of a job to its place in the script.
// The job's text is that of the parts, one after another.
func Place(err error, parts ...*Source) error {
	failure, isFault := errors.AsType[*fault.Error](err)
	if !isFault {
		return err
	}
	message := strings.TrimPrefix(failure.Message, "Query error: ")
	match := bigQueryPlace.FindStringSubmatch(message)
	if match == nil {
		return &fault.Error{Code: failure.Code, Message: message}
	}
	line, _ := strconv.Atoi(match[1])
	column, _ := strconv.Atoi(match[2])
	offset := offsetOf(Joined(parts...), line, column)
	for ; len(parts) > 1 && offset >= len(parts[0].text); parts = parts[1:] {
		offset -= len(parts[0].text)
	}
	return parts[0].Locate(&sqltext.Error{Offset: offset, Err: &fault.Error{Code: failure.Code, Message: strings.TrimSuffix(message, match[0])}})
}
