package typing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// evidence is what one value says about a choice between two ways of reading its column.
type evidence int

const (
	// Only the first way reads the value, or only the second.
	forFirst evidence = iota
	forSecond
	// Both read it: as two values, or as the same.
	twoWay
	forEither
	kindsOfEvidence
)

func (e evidence) sql() string { return strconv.Itoa(int(e)) }

// A choice is a setting that has two values.
type choice struct {
	setting, subject string
	values, meanings [2]string
}

var (
	markChoice  = choice{"decimal", "numbers", [2]string{Point, Comma}, [2]string{"a decimal point", "a decimal comma"}}
	orderChoice = choice{"dateOrder", "dates", [2]string{DayFirst, MonthFirst}, [2]string{"the day first", "the month first"}}
)

// settle picks the value that some evidence allows. It is empty if no value needs one.
func (c choice) settle(seen func(evidence) bool) (value string, settled bool) {
	switch {
	case seen(forFirst) && seen(forSecond):
		return "", false
	case seen(forFirst):
		return c.values[0], true
	case seen(forSecond):
		return c.values[1], true
	case seen(twoWay):
		return "", false
	case seen(forEither):
		return c.values[0], true
	default:
		return "", true
	}
}

// refusal explains why a column was not settled, given a value for each kind of evidence.
func (c choice) refusal(column Column, examples []any) error {
	show := func(e evidence) string {
		if column.Personal {
			return `"***"`
		}
		return fmt.Sprintf("%.60q", examples[e])
	}
	settings := fmt.Sprintf("%s: %q or %[1]s: %[3]q", c.setting, c.values[0], c.values[1])
	if examples[forFirst] != nil {
		return fault.Invalid("column %s spells %s in two ways: %s has %s, and %s has %s. Mend the source, or give the column %s, which rejects the rows that only the other way reads",
			column.Name, c.subject, show(forFirst), c.meanings[0], show(forSecond), c.meanings[1], settings)
	}
	return fault.Invalid("column %s is ambiguous: %s can be read with %s or with %s, and no other value decides. Give the column %s",
		column.Name, show(twoWay), c.meanings[0], c.meanings[1], settings)
}

// question is the setting that a column leaves open.
type question struct {
	choice
	column int
	answer *string
	// evidence is an expression over the column's aliases.
	evidence string
}

func aliases(column int) (text, isNumber string) {
	return fmt.Sprintf("text%d", column), fmt.Sprintf("number%d", column)
}

// Infer completes each column's format from all of its values, reading them once from a table or parenthesized query.
// If every format is declared or needless, it asks nothing. The columns that it cannot settle are an Invalid fault.
func Infer(ctx context.Context, ask Ask, from string, columns []Column) ([]Format, error) {
	formats := make([]Format, len(columns))
	var questions []question
	for i, column := range columns {
		formats[i] = column.Format
		text, isNumber := aliases(i)
		switch {
		case column.Decimal == "" && column.Type.IsNumber():
			questions = append(questions, question{markChoice, i, &formats[i].Decimal, markEvidence(column.Type, text, isNumber)})
		case column.DateOrder == "" && column.Type.IsDate():
			questions = append(questions, question{orderChoice, i, &formats[i].DateOrder, orderEvidence(text)})
		}
	}
	var refusals []error
	for batch := range slices.Chunk(questions, ColumnsPerQuery) {
		rows, err := ask(ctx, evidenceQuery(from, columns, batch))
		if err != nil {
			return nil, err
		}
		for i, q := range batch {
			examples := rows[0][i*int(kindsOfEvidence):]
			var settled bool
			if *q.answer, settled = q.settle(func(e evidence) bool { return examples[e] != nil }); !settled {
				refusals = append(refusals, q.refusal(columns[q.column], examples))
			}
		}
	}
	if len(refusals) > 0 {
		return nil, together(refusals)
	}
	return formats, nil
}

// together makes one fault of the first few, so that one edit can mend them all.
func together(refusals []error) error {
	const shown = 10
	if more := len(refusals) - shown; more > 0 {
		refusals = append(refusals[:shown], fmt.Errorf("and so on, for %d more", more))
	}
	return fault.Invalid("%v", errors.Join(refusals...))
}

// evidenceQuery returns one row, with a value or NULL for each question and kind of evidence.
func evidenceQuery(from string, columns []Column, questions []question) string {
	var cells, judged, examples []string
	for _, q := range questions {
		text, isNumber := aliases(q.column)
		cells = append(cells, columns[q.column].Text+" AS "+text, cmp.Or(columns[q.column].IsNumber, "FALSE")+" AS "+isNumber)
		judged = append(judged, text, fmt.Sprintf("%s AS evidence%d", q.evidence, q.column))
		for e := range kindsOfEvidence {
			examples = append(examples, fmt.Sprintf("MIN(IF(evidence%d = %d, %s, NULL))", q.column, e, text))
		}
	}
	return fmt.Sprintf("SELECT %s\nFROM (SELECT %s\nFROM (SELECT %s\nFROM %s))",
		strings.Join(examples, ", "), strings.Join(judged, ", "), strings.Join(cells, ", "), from)
}
