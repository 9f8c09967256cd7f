package profile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/typing"
)

var (
	// Numbers that are positions make no measure, and those that are rates make no sum.
	positionName = regexp.MustCompile(`(?:^|_)(?:ano|year|mes|month|dia|day|semana|week|hora|hour|trimestre|quarter|lat|latitude|lon|lng|longitude|versao|version|status|tipo|type|index|column)(?:_|$)|^(?:order|user|customer|product|item)id$`)
	rateName     = regexp.MustCompile(`(?:^|_)(?:preco|price|unit|unitario|taxa|rate|ratio|pct|percent|percentual|media|avg|average|idade|age|nota|score|rating|temperatura|temperature|saldo|balance)(?:_|$)`)
)

const (
	maxMeasures   = 5
	maxCategories = 50
)

// writeMarts totals the rows by month and by a category, as far as the file has them.
func (d *drafter) writeMarts() {
	d.linef("\ngold:")
	measures := d.measures()
	mart := func(suffix, step, by string) {
		d.linef("  %s_%s:\n    from: %s\n    steps:%s\n      - groupBy: {%smeasures: {%s}}", d.Name, suffix, scalar(d.Name), step, by, measures)
	}
	date, hasDate := d.first(func(c Column) bool { return c.Guess.Type.IsDate() })
	if hasDate {
		month := d.unused("month")
		mart("by_month", "\n      - dates: {column: "+scalar(date)+", format: YYYY-MM, into: "+month+"}", "by: ["+month+"], ")
	}
	category, hasCategory := d.first(func(c Column) bool {
		repeats := c.Distinct > 1 && c.Distinct <= maxCategories && c.Distinct*3 <= (d.rows-c.Nulls)*2
		return (c.Guess.Type == typing.String || c.Guess.Type == typing.Boolean) && repeats && !identifierName.MatchString(c.Name)
	})
	if hasCategory {
		suffix := "by_" + category
		if len(category) > 20 || !plainScalar.MatchString(category) || category == "month" {
			suffix = "by_category"
		}
		mart(suffix, "", "by: ["+scalar(category)+"], ")
	}
	if !hasDate && !hasCategory {
		mart("totals", "", "")
	}
}

// first names the first column that suits a purpose and is not personal.
func (d *drafter) first(suits func(Column) bool) (string, bool) {
	for _, column := range d.columns {
		if !column.Personal && suits(column) {
			return column.Name, true
		}
	}
	return "", false
}

func (d *drafter) measures() string {
	measures := []string{d.unused("row_count") + ": count()"}
	for _, c := range d.columns {
		if !c.Guess.Type.IsNumber() || c.Personal || identifierName.MatchString(c.Name) || positionName.MatchString(c.Name) || len(measures) > maxMeasures {
			continue
		}
		function := "sum"
		if rateName.MatchString(c.Name) && !strings.Contains(c.Name, "total") {
			function = "avg"
		}
		value := function + "(" + c.Name + ")"
		if !plainScalar.MatchString(c.Name) {
			value = scalar(value)
		}
		measures = append(measures, scalar(d.unused(function+"_"+c.Name))+": "+value)
	}
	return strings.Join(measures, ", ")
}

// unused lengthens a name until no column has it.
func (d *drafter) unused(name string) string {
	for slices.ContainsFunc(d.columns, func(c Column) bool { return c.Name == name }) {
		name += "_2"
	}
	return name
}
