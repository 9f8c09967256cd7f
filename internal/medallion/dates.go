package medallion

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/typing"
)

var dateExtractions = map[string]string{
	"year": "EXTRACT(YEAR FROM %s)", "quarter": "EXTRACT(QUARTER FROM %s)", "month": "EXTRACT(MONTH FROM %s)",
	"week": "EXTRACT(ISOWEEK FROM %s)", "day": "EXTRACT(DAY FROM %s)", "weekday": "MOD(EXTRACT(DAYOFWEEK FROM %s) + 5, 7) + 1",
	"hour": "EXTRACT(HOUR FROM %s)", "minute": "EXTRACT(MINUTE FROM %s)",
}

var dateTruncations = map[string]string{
	"year": "YEAR", "quarter": "QUARTER", "month": "MONTH", "week": "ISOWEEK", "day": "DAY", "hour": "HOUR", "minute": "MINUTE",
}

func (r *rowSet) dates(step Dates) error {
	column, err := r.use(step.Column)
	if err != nil {
		return err
	}
	if !column.typ.IsDate() {
		return fmt.Errorf("%s is a %s: declare it as a DATE, DATETIME or TIMESTAMP", column.name, column.typ)
	}
	name, part := sqltext.Identifier(column.name), step.Extract+step.Truncate
	result, sql, clock := column.typ, "", part == "hour" || part == "minute"
	switch {
	case step.Format != "" && part == "":
		sql, clock, err = dateFormat(step.Format)
		result, sql = typing.String, fmt.Sprintf("FORMAT_%s(%s, %s)", column.typ, sqltext.String(sql), name)
	case step.Extract != "" && step.Format+step.Truncate == "":
		sql, err = pick("extract", part, dateExtractions)
		result, sql = typing.Long, fmt.Sprintf(sql, name)
	case step.Truncate != "" && step.Format+step.Extract == "":
		if !clock && result != typing.Date {
			result, name = typing.Date, "DATE("+name+")"
		}
		sql, err = pick("truncate", part, dateTruncations)
		sql = fmt.Sprintf("%s_TRUNC(%s, %s)", result, name, sql)
	default:
		return errors.New("it needs exactly one of format, extract and truncate")
	}
	if err != nil {
		return err
	}
	if clock && column.typ == typing.Date {
		return fmt.Errorf("%s is a DATE, which has no time of day", column.name)
	}
	a := r.derived(column, step.Into, result, sql)
	a.period, a.summary = step.Format == "" || strings.HasPrefix(strings.ToUpper(step.Format), "YY"), true
	return r.assign([]assignment{a})
}

var (
	dateFormatPiece = regexp.MustCompile(`(?is)"[^"]*"|HH(24)?|Y+|A+|MI|M+|D+|S+|.`)
	dateElements    = map[string]string{
		"YYYY": "%Y", "AAAA": "%Y", "YY": "%y", "AA": "%y", "Q": "%Q", "MM": "%m", "DD": "%d", "HH": "%H", "HH24": "%H", "MI": "%M", "SS": "%S", "T": "T",
	}
	dateSeparator = regexp.MustCompile(`^[^\pL"%]$`)
)

// dateFormat turns a format such as YYYY-MM into GoogleSQL's. As in a spreadsheet, MM after the hour or before the second is the minute.
func dateFormat(format string) (elements string, clock bool, err error) {
	pieces := dateFormatPiece.FindAllString(strings.TrimSpace(format), -1)
	previous, month := "", -1
	for i, piece := range pieces {
		element, known := dateElements[strings.ToUpper(piece)]
		switch {
		case known:
			if element == "%m" && previous == "%H" {
				element = "%M"
			} else if element == "%m" {
				month = i
			} else if element == "%S" && previous == "%m" {
				pieces[month] = "%M"
			}
			pieces[i], previous = element, element
			clock = clock || element == "%H" || element == "%M" || element == "%S"
		case len(piece) > 1 && piece[0] == '"':
			pieces[i] = strings.ReplaceAll(piece[1:len(piece)-1], "%", "%%")
		case !dateSeparator.MatchString(piece):
			return "", false, fmt.Errorf(`format: %s is not one of YYYY, YY, Q, MM, DD, HH, MI and SS; put other letters in "quotes"`, piece)
		}
	}
	if previous == "" {
		return "", false, errors.New("format: it needs a part of the date, as in YYYY-MM")
	}
	return strings.Join(pieces, ""), clock, nil
}
