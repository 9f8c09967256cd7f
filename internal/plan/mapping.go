package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Run is what a run adds to the rows that its scripts return.
type Run struct {
	Tenant, TaskID, Pipeline string
	// Customers, if set, are the only tenants whose rows it keeps.
	Customers []string
}

// Mapping says how a script's columns fill a model's.
type Mapping struct {
	// Dropped are the script's columns that the model lacks, and Missing the
	// model's fields that the script does not return.
	Dropped, Missing []string
	// Deletes is false if the script can never delete a record.
	Deletes bool

	selects   []string
	customers []string
	// counted is false if the script returns no counter.
	counted bool
	// content are the columns that make two rows of one record different.
	content []string
}

// mapper builds a Mapping. It reads the script's columns as c1, c2 and so on.
type mapper struct {
	Mapping
	outputs []schema.Field
	nulls   []bool
	used    []bool
	err     error
}

// Map matches a script's columns to a model's by name, or says which cannot
// fit. nulls marks the columns that are a bare NULL.
func Map(outputs []schema.Field, nulls []bool, target Target, run Run) (Mapping, error) {
	m := mapper{outputs: outputs, nulls: nulls, used: make([]bool, len(outputs))}
	m.customers = run.Customers
	m.identity(run)
	for _, column := range field.Columns(target.Fields) {
		if value, found := m.take(column.Name, column.Type); found {
			m.setContent(column.Name, value)
		} else {
			m.Missing = append(m.Missing, column.Name)
		}
	}
	m.tombstone()
	m.lineage(target, run)
	if m.err != nil {
		return Mapping{}, fmt.Errorf("the output does not fit data model %s: %w", target.Name, m.err)
	}
	for i, output := range outputs {
		if output.Name == "" {
			m.Dropped = append(m.Dropped, "column "+strconv.Itoa(i+1))
		} else if !m.used[i] {
			m.Dropped = append(m.Dropped, output.Name)
		}
	}
	return m.Mapping, nil
}

func (m *mapper) identity(run Run) {
	id, found := m.take(warehouse.OutputID, text)
	if !found {
		m.fail(fault.Invalid("the script returns no __mdmId: put --metadata-v2-- after its last column, or return the id under that name"))
	}
	m.set(warehouse.ColumnID, id)

	tenant := sqltext.String(run.Tenant)
	if value, found := m.take("__mdmTenantId", text); found {
		tenant = "IFNULL(" + value + ", " + tenant + ")"
	}
	m.set(warehouse.ColumnTenantID, tenant)

	counter, found := m.take("__mdmCounterForEntity", schema.Of(schema.Int64))
	m.counted = found
	m.set(ColumnStagingCounter, cmp.Or(counter, "0"))
}

func (m *mapper) tombstone() {
	deleted := "FALSE"
	if value, found := m.take(warehouse.ColumnDeleted, schema.Of(schema.Bool)); found {
		deleted, m.Deletes = "IFNULL("+value+", FALSE)", true
	}
	m.setContent(warehouse.ColumnDeleted, deleted)
	if value, found := m.take(ColumnErrors, errorsType); found {
		m.setContent(ColumnErrors, value)
	}
}

func (m *mapper) lineage(target Target, run Run) {
	m.set(warehouse.ColumnEntityType, sqltext.String(target.Name+"Golden"))
	m.set(ColumnTaskID, sqltext.String(run.TaskID))
	m.set(warehouse.ColumnPipeline, sqltext.String(run.Pipeline))
	m.find("__mdmTaskId")
	m.find("__mdmSourceOperationTaskId")
	for _, pair := range [][2]string{
		{warehouse.OutputStagingIDs, warehouse.ColumnStagingRecord},
		{"__mdmSourceEntityNames", columnSourceNames},
		{"__mdmCrosswalk", columnCrosswalk},
	} {
		if i := m.find(pair[0]); i >= 0 && !m.nulls[i] {
			m.set(pair[1], asText(outputColumn(i), m.outputs[i].Type))
		}
	}
}

func asText(value string, t schema.Type) string {
	if t.Kind == schema.String {
		return value
	}
	return "TO_JSON_STRING(" + value + ")"
}

func outputColumn(index int) string { return "c" + strconv.Itoa(index+1) }

// find returns the position of the one output with a name, or -1.
func (m *mapper) find(name string) int {
	i := schema.Index(m.outputs, name)
	if i < 0 {
		return -1
	}
	if schema.Index(m.outputs[i+1:], name) >= 0 {
		m.fail(fault.Invalid("the script returns two columns named %s: keep one", name))
	}
	m.used[i] = true
	return i
}

// take returns an output as a value of the wanted type.
func (m *mapper) take(name string, want schema.Type) (value string, found bool) {
	i := m.find(name)
	switch {
	case i < 0:
		return "", false
	case m.nulls[i]:
		return null(want), true
	default:
		return m.convert(operand{sql: outputColumn(i), path: name, have: m.outputs[i].Type}, want), true
	}
}

func (m *mapper) set(column, value string) {
	m.selects = append(m.selects, value+" AS "+sqltext.Identifier(column))
}

func (m *mapper) setContent(column, value string) {
	m.set(column, value)
	m.content = append(m.content, column)
}

func (m *mapper) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

// rows selects a script's output as rows of the model.
func (m Mapping) rows() string {
	rows := "SELECT " + strings.Join(m.selects, ", ") + " FROM " + outputName
	if len(m.customers) == 0 {
		return rows
	}
	return "SELECT * FROM (" + rows + ") WHERE " + warehouse.OfTenants(m.customers)
}

// rejected is the condition that one of those rows is a rejection.
func (m Mapping) rejected() string {
	if slices.Contains(m.content, ColumnErrors) {
		return IsRejected
	}
	return "FALSE"
}
