package medallion

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// Compile checks a definition's columns and steps, and gives its SQL. The same arguments always give the same bytes.
func Compile(spec Spec, readings Readings) (Program, error) {
	c := compiler{spec: spec, readings: readings}
	if err := c.compile(); err != nil {
		return Program{}, fault.Invalid("%s", err)
	}
	return c.program, nil
}

// CompileTable gives Compile's nodes for one table or mart, by the name of any of its layers, and for those that it reads.
// A name that the definition lacks has none.
func CompileTable(spec Spec, readings Readings, name string) ([]Node, error) {
	if layer, declared, _ := strings.Cut(name, "_"); Layer(layer) != Gold {
		name = Silver.Table(declared)
	}
	c := compiler{spec: spec, readings: readings}
	err := c.declareAll()
	if err == nil && c.builders[name] != nil {
		_, err = c.build(name)
	}
	if err != nil {
		return nil, fault.Invalid("%s", err)
	}
	return c.program.Nodes, nil
}

type compiler struct {
	spec     Spec
	readings Readings
	program  Program
	// declared are the SQL names of the Silver tables and marts, and builders what compiles each.
	declared []string
	builders map[string]func() (*rowSet, error)
	built    map[string]*rowSet
	// building is the chain of tables that wait for the one at hand.
	building []string
	needed   map[origin]bool
}

// origin is a declared column of a table.
type origin struct{ table, column string }

// placedError says which table or mart is wrong. It passes unchanged through those that read it.
type placedError struct{ error }

func placed(place string, err error) error {
	if inner, ok := errors.AsType[placedError](err); ok {
		return inner
	}
	return placedError{fmt.Errorf("%s: %w", place, err)}
}

func (c *compiler) compile() error {
	if err := c.declareAll(); err != nil {
		return err
	}
	for _, name := range c.declared {
		if _, err := c.build(name); err != nil {
			return err
		}
	}
	if err := c.dashboard(); err != nil {
		return err
	}
	c.program.Needed = map[string][]string{}
	for _, table := range c.spec.Tables {
		for _, column := range table.Columns {
			if c.needed[origin{table.Name, column.Name}] {
				c.program.Needed[table.Name] = append(c.program.Needed[table.Name], column.Name)
			}
		}
	}
	return nil
}

func (c *compiler) declareAll() error {
	c.builders, c.built, c.needed = map[string]func() (*rowSet, error){}, map[string]*rowSet{}, map[origin]bool{}
	for _, table := range c.spec.Tables {
		if err := c.declare(Silver, "table", table.Name, func() (*rowSet, error) { return c.silver(table) }); err != nil {
			return err
		}
	}
	for _, mart := range c.spec.Marts {
		if err := c.declare(Gold, "mart", mart.Name, func() (*rowSet, error) { return c.gold(mart) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) declare(layer Layer, noun, name string, build func() (*rowSet, error)) error {
	if err := checkName(name); err != nil {
		return fmt.Errorf("a %s: %w", noun, err)
	}
	if c.builders[layer.Table(name)] != nil {
		return fmt.Errorf("%s %s is declared twice", noun, name)
	}
	c.declared = append(c.declared, layer.Table(name))
	c.builders[layer.Table(name)] = func() (*rowSet, error) {
		rows, err := build()
		if err != nil {
			return nil, placed(noun+" "+name, err)
		}
		return rows, nil
	}
	return nil
}

// build compiles a table after all that it reads. It gives nil for one that ends in Bronze.
func (c *compiler) build(name string) (*rowSet, error) {
	if rows, done := c.built[name]; done {
		return rows, nil
	}
	if at := slices.Index(c.building, name); at >= 0 {
		return nil, fmt.Errorf("tables cannot read each other in a circle: %s reads %s", strings.Join(c.building[at:], " reads "), name)
	}
	c.building = append(c.building, name)
	rows, err := c.builders[name]()
	c.building = c.building[:len(c.building)-1]
	c.built[name] = rows
	return rows, err
}

// resolve gives the SQL name of a table in one of some layers. A mart that shares its name with a table means that table.
func (c *compiler) resolve(name string, layers ...Layer) (string, error) {
	var found, known []string
	for _, declared := range c.declared {
		layer, own, _ := strings.Cut(declared, "_")
		if !slices.Contains(layers, Layer(layer)) {
			continue
		}
		known = append(known, declared)
		if wanted := ColumnName(name); wanted == declared || wanted == own {
			found = append(found, declared)
		}
	}
	if len(found) > 1 && len(c.building) > 0 {
		found = slices.DeleteFunc(found, func(other string) bool { return other == c.building[len(c.building)-1] })
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("there is no table %q here; the known ones are %s", name, listed(known))
	case 1:
		return found[0], nil
	default:
		return "", fmt.Errorf("%q could be %s: write the one that is meant", name, strings.Join(found, " or "))
	}
}

// open gives a table's rows, ready for further steps.
func (c *compiler) open(name string, layers ...Layer) (*rowSet, error) {
	name, err := c.resolve(name, layers...)
	if err != nil {
		return nil, err
	}
	rows, err := c.build(name)
	if err != nil {
		return nil, err
	}
	if rows == nil {
		return nil, fmt.Errorf("table %s ends in Bronze: declare its columns to use it", strings.TrimPrefix(name, Silver.Table("")))
	}
	return &rowSet{
		name: name, from: tableSource(name), reads: []string{name}, needed: c.needed,
		columns: slices.Clone(rows.columns), keys: slices.Clone(rows.keys), copied: rows.copied, grouped: rows.grouped,
	}, nil
}

// listed writes names for a message, up to a number that can still be read.
func listed(names []string) string {
	const most = 60
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// pick looks up a step's option.
func pick[V any](option, name string, choices map[string]V) (V, error) {
	choice, known := choices[name]
	if !known {
		return choice, fmt.Errorf("%s cannot be %q; the choices are %s", option, name, listed(slices.Sorted(maps.Keys(choices))))
	}
	return choice, nil
}

// including adds to a list what it lacks, and never writes to the old one.
func including[T comparable](list []T, items ...T) []T {
	list = slices.Clip(list)
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func containsAll[T comparable](list, items []T) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !slices.Contains(list, item) })
}
