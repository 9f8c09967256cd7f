package medallion

import (
	"cmp"
	_ "embed" // the JSON Schema
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/eclusa-data/eclusa/internal/typing"
)

// JSONSchema describes a definition's file, in the spellings that the manual uses.
//
//go:embed schema.json
var JSONSchema string

// Parse reads a definition in YAML or JSON, and checks that it compiles. path names it in errors.
func Parse(path string, text []byte) (Spec, error) {
	spec, err := readSpec(text)
	if m, ok := errors.AsType[mistake](err); ok {
		m.at.File = path
	}
	if err == nil {
		err = spec.Check()
	}
	if err == nil {
		_, err = Compile(spec, nil)
	}
	if err != nil {
		return Spec{}, fmt.Errorf("%s: %w", cmp.Or(path, "the definition"), err)
	}
	return spec, nil
}

func readSpec(text []byte) (Spec, error) {
	root, err := readSpecFile(text)
	if err != nil {
		return Spec{}, err
	}
	get := root.settings("name", "version", "description", "schedule", "estimatedGbPerMonth", "maximumBytesBilled|maxBytesBilled", "tables", "gold|marts", "dashboard", "$schema")
	schedule := get("schedule").short("cron").settings("cron", "timeZone|zone")
	spec := Spec{
		Version: get("version").countOr(Version), Name: get("name").needed("vendas").trimmed(), Description: get("description").trimmed(),
		Cron:     eachSpecItem(schedule("cron"), func(v specValue) string { return strings.Join(strings.Fields(v.text()), " ") }),
		TimeZone: cmp.Or(schedule("timeZone").trimmed(), "UTC"), EstimatedGBPerMonth: get("estimatedGbPerMonth").trimmed(),
		MaxBytesBilled: int64(get("maximumBytesBilled").countOr(0)),
	}
	get("version").check(spec.checkVersion())
	get("schedule").check(spec.checkSchedule())
	get("estimatedGbPerMonth").check(spec.checkEstimate())
	for _, entry := range get("tables").needed("{vendas: {source: {file: vendas.csv}}}").named() {
		spec.Tables = append(spec.Tables, entry.table())
	}
	for _, entry := range get("gold").named() {
		spec.Marts = append(spec.Marts, entry.mart())
	}
	spec.Dashboard = get("dashboard").dashboard()
	spec.dropLayerPrefixes()
	return spec, root.file.err
}

func (e specEntry) table() Table {
	get := e.value.settings("source", "mode", "watermark", "lookbackDays", "keepExtraFields", "columns", "personal", "clean", "rules", "key", "order|orderBy", "steps", "checks", "partitionBy", "clusterBy")
	t := Table{
		Name: e.name.name(), Source: get("source").needed("{file: vendas.csv}").source(),
		Mode: cmp.Or(Mode(get("mode").choice("full", "append|incremental")), Full), Watermark: get("watermark").name(),
		KeepExtraFields: get("keepExtraFields").flag(), Personal: get("personal").names(),
		Clean: eachSpecItem(get("clean"), specValue.step), Key: get("key").names(), Order: get("order").order(),
		Steps: eachSpecItem(get("steps"), specValue.step), Checks: get("checks").checks(),
		Layout: Layout{PartitionBy: get("partitionBy").name(), ClusterBy: get("clusterBy").names()},
	}
	if t.Watermark != "" {
		t.LookbackDays = defaultLookbackDays
	}
	t.LookbackDays = get("lookbackDays").countOr(t.LookbackDays)
	for _, entry := range get("columns").named() {
		column, personal := entry.column()
		if t.Columns = append(t.Columns, column); personal {
			t.Personal = append(t.Personal, column.Name)
		}
	}
	slices.Sort(t.Personal)
	t.Personal = slices.Compact(t.Personal)
	for _, entry := range get("rules").named() {
		t.Rules = append(t.Rules, Rule{Name: entry.name.name(), Condition: entry.value.needed("entrega >= pedido").trimmed()})
	}
	e.name.check(t.checkLoad())
	return t
}

func (e specEntry) column() (_ Column, personal bool) {
	get := e.value.short("type").settings("type", "from", "decimal", "dateOrder", "personal", "required", "optional", "min|minimum", "max|maximum", "allowed|enum", "pattern", "minLength", "maxLength", "references|reference")
	c := Column{
		Name: e.name.name(), From: get("from").name(), Type: cmp.Or(get("type").columnType(), typing.String),
		Format:   typing.Format{Decimal: get("decimal").decimalSign(), DateOrder: get("dateOrder").choice("DMY|DD/MM/YYYY|DDMMYYYY|DD/MM/AAAA", "MDY|MM/DD/YYYY|MMDDYYYY")},
		Required: get("required").flag(), Optional: get("optional").flag(), Min: get("min").trimmed(), Max: get("max").trimmed(),
		Allowed: eachSpecItem(get("allowed"), specValue.text), Pattern: get("pattern").text(),
		MinLength: get("minLength").countOr(0), MaxLength: get("maxLength").countOr(0),
	}
	if c.From == c.Name {
		c.From = ""
	}
	if v := get("maxLength"); v.given() && c.MaxLength == 0 {
		v.fail("maxLength is at least 1")
	}
	if v := get("references"); v.given() {
		table, column, found := strings.Cut(v.text(), ".")
		if !found {
			v.fail("references takes TABLE.COLUMN, such as clientes.id")
		}
		c.References = v.nameOf(table) + "." + v.nameOf(column)
	}
	return c, get("personal").flag()
}

func (v specValue) columnType() typing.Type {
	return typing.Type(v.choice("STRING|TEXT|VARCHAR", "LONG|INT64|INT|INTEGER|BIGINT", "DECIMAL|NUMERIC|NUMBER", "DOUBLE|FLOAT64|FLOAT", "BOOLEAN|BOOL", "DATE", "DATETIME", "TIMESTAMP"))
}

func (v specValue) decimalSign() string {
	return map[string]string{"comma": ",", "point": "."}[v.choice("comma|,", "point|.|dot")]
}

var specDirection = regexp.MustCompile(`(?is)^(.*\S)\s+(asc|ascending|desc|descending)$`)

// order reads "a desc", "-a" and "a: desc".
func (v specValue) order() (order []Sort) {
	for _, item := range v.items() {
		if item.is(yaml.MappingNode) {
			for _, entry := range item.named() {
				order = append(order, Sort{Column: entry.name.name(), Descending: entry.value.choice("asc|ascending", "desc|descending") == "desc"})
			}
			continue
		}
		name, descending := strings.CutPrefix(item.trimmed(), "-")
		if match := specDirection.FindStringSubmatch(name); match != nil {
			name, descending = match[1], strings.HasPrefix(strings.ToLower(match[2]), "desc")
		}
		order = append(order, Sort{Column: item.nameOf(name), Descending: descending})
	}
	return order
}

func (v specValue) checks() Checks {
	get := v.settings("unique", "minRows", "maxRows", "maxRejectedShare")
	checks := Checks{
		Unique: eachSpecItem(get("unique"), specValue.names), MinRows: get("minRows").count(), MaxRows: get("maxRows").count(),
		MaxRejectedShare: get("maxRejectedShare").trimmed(),
	}
	if percent, found := strings.CutSuffix(checks.MaxRejectedShare, "%"); found && specDecimal.MatchString(percent) {
		share, _ := new(big.Rat).SetString(percent + "e-2")
		digits, _ := share.FloatPrec()
		checks.MaxRejectedShare = share.FloatString(digits)
	}
	v.check(checkBounds(checks))
	return checks
}

func (e specEntry) mart() Mart {
	get := e.value.settings("from", "steps", "checks", "partitionBy", "clusterBy")
	return Mart{
		Name: e.name.name(), From: get("from").needed("a table's or mart's name").name(), Steps: eachSpecItem(get("steps"), specValue.step),
		Checks: get("checks").checks(), Layout: Layout{PartitionBy: get("partitionBy").name(), ClusterBy: get("clusterBy").names()},
	}
}

func (v specValue) dashboard() Dashboard {
	get := v.settings("title", "kpis", "charts")
	return Dashboard{Title: get("title").trimmed(), KPIs: eachSpecItem(get("kpis"), specValue.kpi), Charts: eachSpecItem(get("charts"), specValue.chart)}
}

func (v specValue) kpi() KPI {
	get := v.settings("label", "mart", "value")
	k := KPI{Label: get("label").needed("Receita").trimmed(), Mart: get("mart").needed("a mart's name").name()}
	k.Function, k.Column = get("value").aggregate()
	return k
}

func (v specValue) chart() Chart {
	get := v.settings("title", "type", "mart", "x", "y")
	return Chart{
		Title: get("title").needed("Receita por mês").trimmed(), Type: cmp.Or(get("type").choice("bar", "line", "pie"), "bar"),
		Mart: get("mart").needed("a mart's name").name(), X: get("x").needed("a column's name").name(), Y: get("y").needed("a column's name").names(),
	}
}

// dropLayerPrefixes spells silver_a and gold_a as a, where that can mean nothing else.
func (s *Spec) dropLayerPrefixes() {
	uses, bare := map[string]int{}, map[string]string{}
	for _, t := range s.Tables {
		uses[t.Name]++
		bare[Silver.Table(t.Name)] = t.Name
	}
	for _, m := range s.Marts {
		uses[m.Name]++
		bare[Gold.Table(m.Name)] = m.Name
	}
	drop := func(name *string) {
		if own := bare[*name]; uses[own] == 1 && uses[*name] == 0 && bare[own] == "" {
			*name = own
		}
	}
	for i := range s.Marts {
		drop(&s.Marts[i].From)
		for _, step := range s.Marts[i].Steps {
			if step.Join != nil {
				drop(&step.Join.Table)
			}
		}
	}
	for i := range s.Dashboard.KPIs {
		drop(&s.Dashboard.KPIs[i].Mart)
	}
	for i := range s.Dashboard.Charts {
		drop(&s.Dashboard.Charts[i].Mart)
	}
}
