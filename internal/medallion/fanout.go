package medallion

// A join copies a row once for each row that it matches:
//
//	orders        lines          joined
//	id  total     id  amount     id  total  amount
//	1   100       1   60         1   100    60
//	              1   40         1   100    40
//
// Each column remembers the joins that repeated it. A sum of total is refused from here on, in this mart and
// in those that read it, and a sum of amount is not. Grouping by id puts all the copies of an order
// in one group, so max(total) is whole again. Grouping by anything on which the copies differ does not.

import (
	"fmt"
	"slices"

	"github.com/eclusa-data/eclusa/internal/medallion/expression"
)

// fanOut is one side of a join, whose rows may each match several of the other's.
type fanOut struct{ cause, remedy string }

func (f *fanOut) refusal(what string) error {
	return fmt.Errorf("%s would count some values more than once, because %s: %s", what, f.cause, f.remedy)
}

func (c *rowColumn) repeat(f *fanOut) {
	c.repeated, c.steady = including(c.repeated, f), including(c.steady, f)
}

// renewFanOuts keeps apart the copies of two sides that both come from the same mart.
func (r *rowSet) renewFanOuts() {
	renewed := map[*fanOut]*fanOut{}
	renew := func(old []*fanOut) (list []*fanOut) {
		for _, f := range old {
			if renewed[f] == nil {
				renewed[f] = new(*f)
			}
			list = append(list, renewed[f])
		}
		return list
	}
	for i, column := range r.columns {
		r.columns[i].repeated, r.columns[i].steady = renew(column.repeated), renew(column.steady)
	}
}

// steadyIn keeps the joins whose copies agree on all of some columns.
func steadyIn(fanOuts []*fanOut, columns []rowColumn) []*fanOut {
	return slices.DeleteFunc(slices.Clone(fanOuts), func(f *fanOut) bool {
		return slices.ContainsFunc(columns, func(c rowColumn) bool { return !slices.Contains(c.steady, f) })
	})
}

// stillRepeated keeps the joins whose copies may fall in several groups.
func stillRepeated(fanOuts []*fanOut, by []rowColumn) []*fanOut {
	gathered := steadyIn(fanOuts, by)
	return slices.DeleteFunc(slices.Clone(fanOuts), func(f *fanOut) bool { return slices.Contains(gathered, f) })
}

// computed describes a column that is worked out from others in the same row.
func (r *rowSet) computed(name string, v expression.Value, reads []string) assignment {
	a := assignment{rowColumn: rowColumn{name: name, typ: v.Type, summary: v.Ratio, period: v.Type.IsDate()}, sql: v.SQL}
	inputs, fanOuts := make([]rowColumn, len(reads)), r.copied
	for i, read := range reads {
		input := r.columns[r.index(read)]
		inputs[i], fanOuts = input, including(fanOuts, input.steady...)
		a.personal, a.summary = a.personal || input.personal, a.summary || input.summary && v.Varies
		if slices.Contains(v.Repeated, read) {
			a.repeated = including(a.repeated, input.repeated...)
		}
		if a.raw == "" || read == name {
			a.raw = input.raw
		}
	}
	a.steady = steadyIn(fanOuts, inputs)
	if !v.Varies {
		// To add up ones and zeros is to count rows.
		a.constant, a.repeated = true, including(a.repeated, steadyIn(r.copied, inputs)...)
	}
	if len(inputs) == 1 && v.Varies && v.Type == inputs[0].typ {
		a.measure = inputs[0].measure
	}
	return a
}
