package medallion

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eclusa-data/eclusa/internal/sqltext"
)

func (c *compiler) dashboard() error {
	dashboard := c.spec.Dashboard
	if len(dashboard.KPIs)+len(dashboard.Charts) == 0 {
		dashboard = c.defaultDashboard()
	}
	for _, kpi := range dashboard.KPIs {
		figure, err := c.figure(kpi)
		if err != nil {
			return fmt.Errorf("KPI %q: %w", kpi.Label, err)
		}
		c.program.KPIs = append(c.program.KPIs, figure)
	}
	for _, chart := range dashboard.Charts {
		plot, err := c.plot(chart)
		if err != nil {
			return fmt.Errorf("chart %q: %w", chart.Title, err)
		}
		c.program.Charts = append(c.program.Charts, plot)
	}
	return nil
}

func personalFigure(column string) error {
	return fmt.Errorf("%s is personal, or computed from a personal column, and a dashboard is for everyone: only count and countDistinct may take it", column)
}

func (c *compiler) figure(kpi KPI) (Figure, error) {
	r, err := c.open(kpi.Mart, Gold)
	if err != nil {
		return Figure{}, err
	}
	value, err := r.aggregate(kpi.Function, kpi.Column)
	switch {
	case err != nil:
		return Figure{}, err
	case value.personal:
		return Figure{}, personalFigure(kpi.Column)
	case slices.ContainsFunc(c.program.KPIs, func(other Figure) bool { return other.Label == kpi.Label }):
		return Figure{}, errors.New("another has the same label")
	}
	return Figure{KPI: kpi, SQL: r.query([]string{value.sql + " AS value"})}, nil
}

// plot gives one row for each X. Where the mart has several, it adds them up if that is right.
func (c *compiler) plot(chart Chart) (Plot, error) {
	r, err := c.open(chart.Mart, Gold)
	if err != nil {
		return Plot{}, err
	}
	columns, err := r.useAll(append([]string{chart.X}, chart.Y...))
	switch {
	case err != nil:
		return Plot{}, err
	case !slices.Contains([]string{"bar", "line", "pie"}, chart.Type):
		return Plot{}, fmt.Errorf("type is bar, line or pie, not %q", chart.Type)
	case len(chart.Y) == 0 || chart.Type == "pie" && len(chart.Y) > 1:
		return Plot{}, errors.New("y needs a column, and in a pie only one")
	case len(personalNames(columns)) > 0:
		return Plot{}, personalFigure(personalNames(columns)[0])
	}
	x := sqltext.Identifier(columns[0].name)
	items, clauses := identifiers(columnNames(columns)), []string{"ORDER BY " + x}
	grouped := !r.uniqueOn([]string{columns[0].name})
	if grouped {
		clauses = []string{"GROUP BY " + x, clauses[0]}
	}
	for i, y := range columns[1:] {
		switch {
		case !y.typ.IsNumber():
			return Plot{}, fmt.Errorf("y needs a number, and %s is a %s", y.name, y.typ)
		case !grouped:
			continue
		case y.summary:
			return Plot{}, fmt.Errorf("%s may have several rows for one %s, and their %s cannot be added up: chart a mart that is grouped by %[2]s alone", r.name, columns[0].name, y.name)
		}
		total, err := r.aggregate(Sum, y.name)
		if err != nil {
			return Plot{}, err
		}
		items[i+1] = aliased(total.sql, y.name)
	}
	return Plot{Chart: chart, SQL: r.query(items, clauses...)}, nil
}

// defaultDashboard shows each mart's totals, and its first measure by a column of its grain.
func (c *compiler) defaultDashboard() (d Dashboard) {
	const most = 8
	for _, mart := range c.spec.Marts {
		r := c.built[Gold.Table(mart.Name)]
		kpis := r.defaultKPIs()
		for _, kpi := range kpis {
			if len(c.spec.Marts) > 1 {
				kpi.Label += " (" + mart.Name + ")"
			}
			if kpi.Mart = c.martName(mart); len(d.KPIs) < most {
				d.KPIs = append(d.KPIs, kpi)
			}
		}
		if chart, found := c.defaultChart(mart, r); found && r.grouped && len(d.Charts) < most {
			d.Charts = append(d.Charts, chart)
		}
	}
	return d
}

// martName is a mart's own name, unless that is also another's name in SQL.
func (c *compiler) martName(mart Mart) string {
	if _, err := c.resolve(mart.Name, Gold); err != nil {
		return Gold.Table(mart.Name)
	}
	return mart.Name
}

func (r *rowSet) defaultKPIs() (kpis []KPI) {
	single := r.uniqueOn(nil)
	for _, column := range r.columns {
		switch {
		case column.personal || !column.typ.IsNumber() || slices.Contains(r.grain(), column.name):
		case single:
			kpis = append(kpis, KPI{Label: column.name, Function: Maximum, Column: column.name})
		case column.measure != "" && !column.summary && len(column.repeated) == 0:
			kpis = append(kpis, KPI{Label: column.name, Function: Sum, Column: column.name})
		}
	}
	if len(kpis) == 0 && len(r.copied) == 0 {
		kpis = []KPI{{Label: "rows", Function: Count}}
	}
	return kpis
}

func (c *compiler) defaultChart(mart Mart, r *rowSet) (Chart, bool) {
	// Time comes first.
	for _, kind := range []string{"line", "bar"} {
		for _, x := range r.grain() {
			for _, y := range r.columns {
				if y.measure == "" && !y.summary || slices.Contains(r.grain(), y.name) || r.columns[r.index(x)].period != (kind == "line") {
					continue
				}
				chart := Chart{Title: y.name + " by " + x, Type: kind, Mart: c.martName(mart), X: x, Y: []string{y.name}}
				if _, err := c.plot(chart); err == nil && !y.period {
					return chart, true
				}
			}
		}
	}
	return Chart{}, false
}
