package review

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/manifest"
	"github.com/eclusa-data/eclusa/internal/medallion"
)

// A medallion pipeline is compared by its definition, and not by its SQL: one edit may change the SQL of every table after it.

func compareMedallion(published, draft Side) (changes Changes) {
	whole := comparison{subject: "Pipeline " + draft.Definition.Entry.Name, changes: &changes}
	old, now := published.Definition.Medallion, draft.Definition.Medallion
	switch {
	case published.exists() && (old == nil || now == nil):
		whole.add(Change{Destructive: true, Logic: true}, "changes its kind: it writes %s in place of %s", series(draft.outputs()), series(published.outputs()))
		return changes
	case old == nil:
		old = &medallion.Spec{}
	}
	before, after := published.nodes(), draft.nodes()
	match(old.Tables, now.Tables, func(t medallion.Table) string { return t.Name }, func(name string, old, now *medallion.Table) {
		switch c, silver := changes.ofTable(name), medallion.Silver.Table(name); {
		case now == nil:
			c.add(Change{Destructive: true, Logic: true, Irreversible: old.Mode == medallion.Append}, "is removed, with its Bronze, Silver and rejected rows")
		case old == nil:
			c.add(Change{Logic: true}, "is now loaded, from %s, in %s mode", sourceName(now.Source), now.Mode)
		default:
			c.medallionTable(*old, *now, before[silver], after[silver])
		}
	})
	match(old.Marts, now.Marts, func(m medallion.Mart) string { return m.Name }, func(name string, old, now *medallion.Mart) {
		switch c, gold := (comparison{name, "Mart " + name, &changes}), medallion.Gold.Table(name); {
		case now == nil:
			c.add(Change{Destructive: true, Logic: true}, "is removed, so %s can no longer be queried", gold)
		case old == nil:
			c.add(Change{Logic: true}, "is now built, from %s", now.From)
		default:
			c.mart(*old, *now, before[gold], after[gold])
		}
	})
	if !published.exists() {
		return changes
	}
	whole.functions(published.Definition.Functions, draft.Definition.Functions)
	if before, after := times(old.Cron, old.TimeZone), times(now.Cron, now.TimeZone); before != after {
		whole.add(Change{}, "has its definition's schedule changed from %s to %s", before, after)
	}
	whole.setting(Change{}, "description", old.Description, now.Description)
	whole.setting(Change{}, "estimatedGbPerMonth", old.EstimatedGBPerMonth, now.EstimatedGBPerMonth)
	whole.setting(Change{}, "maximumBytesBilled", old.MaxBytesBilled, now.MaxBytesBilled)
	whole.dashboard(old.Dashboard, now.Dashboard)
	if len(changes) == 0 && written(old) != written(now) {
		whole.add(Change{}, "lists the same things in another order")
	}
	return changes
}

// match visits what was removed, and then the rest in its new order. The side that lacks an item has nil.
func match[T any](old, now []T, nameOf func(T) string, visit func(name string, old, now *T)) {
	index := func(items []T) map[string]*T {
		byName := map[string]*T{}
		for i, item := range items {
			byName[nameOf(item)] = &items[i]
		}
		return byName
	}
	before, after := index(old), index(now)
	for i, item := range old {
		if after[nameOf(item)] == nil {
			visit(nameOf(item), &old[i], nil)
		}
	}
	for i, item := range now {
		visit(nameOf(item), before[nameOf(item)], &now[i])
	}
}

// setting tells of a value that changed.
func (c comparison) setting(change Change, name string, old, now any) {
	if before, after := spelled(old), spelled(now); before != after {
		c.add(change, "has %s changed from %s to %s", name, before, after)
	}
}

// spelled writes a setting as a definition does. A plain 0 is one that is not set.
func spelled(value any) string {
	switch value := value.(type) {
	case []string:
		return series(value)
	case int, int64:
		if fmt.Sprint(value) == "0" {
			return "nothing"
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if written(value) == "nothing" || encoder.Encode(value) != nil {
		return "nothing"
	}
	return strings.TrimSpace(text.String())
}

func (c comparison) dashboard(old, now medallion.Dashboard) {
	c.setting(Change{}, "its dashboard's title", old.Title, now.Title)
	figure := func(k *medallion.KPI) string { return fmt.Sprintf("%s(%s) of %s", k.Function, k.Column, k.Mart) }
	match(old.KPIs, now.KPIs, func(k medallion.KPI) string { return k.Label }, func(label string, old, now *medallion.KPI) {
		shown(c, fmt.Sprintf("KPI %q", label), old, now, figure)
	})
	plot := func(p *medallion.Chart) string {
		return fmt.Sprintf("a %s chart of %s by %s in %s", p.Type, series(p.Y), p.X, p.Mart)
	}
	match(old.Charts, now.Charts, func(p medallion.Chart) string { return p.Title }, func(title string, old, now *medallion.Chart) {
		shown(c, fmt.Sprintf("%q", title), old, now, plot)
	})
}

func shown[T any](c comparison, name string, old, now *T, describe func(*T) string) {
	switch {
	case now == nil:
		c.add(Change{}, "no longer shows %s", name)
	case old == nil:
		c.add(Change{}, "now shows %s, %s", name, describe(now))
	case describe(old) != describe(now):
		c.add(Change{}, "shows %s as %s in place of %s", name, describe(now), describe(old))
	}
}

func (s Side) outputs() (names []string) {
	for _, step := range s.steps() {
		names = append(names, step.Output)
	}
	return names
}

func (s Side) nodes() map[string]medallion.Node {
	nodes := map[string]medallion.Node{}
	for _, step := range s.steps() {
		nodes[step.Output] = *step.Node
	}
	return nodes
}

func (s Side) medallionTables() (tables []Table) {
	declared := s.Definition.Medallion.Tables
	for _, step := range s.steps() {
		table := Table{Name: step.Output, Sources: step.Node.Reads, WriteMode: Replace}
		if step.Node.Layer == medallion.Bronze {
			t := declared[slices.IndexFunc(declared, func(t medallion.Table) bool { return t.Name == step.Node.Declared })]
			if table.Sources, table.Origin = []string{sourceName(t.Source)}, OriginOf(t.Source); t.Mode == medallion.Append {
				table.WriteMode = Append
			}
		}
		tables = append(tables, table)
	}
	return tables
}

func medallionLimits(spec medallion.Spec) []string {
	limits := []string{"Its author gives no estimate of its volume."}
	if spec.EstimatedGBPerMonth != "" {
		limits[0] = fmt.Sprintf("Its author estimates %s GB a month.", spec.EstimatedGBPerMonth)
	}
	if spec.MaxBytesBilled > 0 {
		limits = append(limits, fmt.Sprintf("One query may be billed for %s.", humanize.IBytes(uint64(spec.MaxBytesBilled))))
	}
	for _, t := range spec.Tables {
		if api := t.Source.API; api != nil {
			limits = append(limits, fmt.Sprintf("A run takes at most %s rows of %s, %s a chunk.", humanize.Comma(int64(api.MaxRows)), t.Name, humanize.Comma(int64(api.ChunkRows))))
		}
		if t.Mode == medallion.Append && t.Watermark != "" && t.Source.Connection != "" {
			limits = append(limits, fmt.Sprintf("An append to %s reads %s before its watermark again.", t.Name, english.Plural(t.LookbackDays, "day", "")))
		}
	}
	return limits
}

// OriginOf leaves out an API's query, which viewers must not read a key in.
func OriginOf(s medallion.Source) Origin {
	switch {
	case s.Staging != "":
		return Origin{Kind: FromStaging, Name: s.Staging}
	case s.API != nil:
		path, _, _ := strings.Cut(s.API.Path, "?")
		return Origin{Kind: FromConnection, Name: s.Connection, Part: path}
	case s.Connection != "":
		return Origin{Kind: FromConnection, Name: s.Connection, Part: s.Table}
	default:
		return Origin{Kind: FromFile}
	}
}

func sourceName(s medallion.Source) string {
	var name string
	switch origin := OriginOf(s); origin.Kind {
	case FromStaging:
		name = "staging table " + origin.Name
	case FromConnection:
		name = origin.Part + " of connection " + origin.Name
	default:
		name = series(s.Files)
	}
	if part := cmp.Or(s.Sheet, s.Records); part != "" {
		name += " (" + part + ")"
	}
	return name
}

// attachDiff gives a table's diff to the last of its changes of logic, from the one at start.
func (c comparison) attachDiff(start int, old, now medallion.Node) {
	script := func(n medallion.Node) manifest.Script {
		return manifest.Script{Path: cmp.Or(old.Name, now.Name) + ".sql", Text: n.SQL}
	}
	for i := len(*c.changes) - 1; i >= start; i-- {
		if change := &(*c.changes)[i]; change.Logic {
			change.Diff = diff(script(old), script(now))
			return
		}
	}
}
