package chaos

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// example is the history at the top of model_test.go.
func example() (*history, *view) {
	h := &history{}
	v := newView("example", h)
	for _, w := range []write{{"a": false, "b": false}, {"b": true}} {
		n := h.add(w)
		h.acknowledge(n)
		v.arrived(n, w)
	}
	h.add(write{"a": false, "c": false})
	return h, v
}

var a1, b1, b2, a3, c3 = row{Key: "a", Write: 1}, row{Key: "b", Write: 1}, row{Key: "b", Write: 2, Deleted: true}, row{Key: "a", Write: 3}, row{Key: "c", Write: 3}

type faultCases map[string]struct {
	rows []row
	want error
}

func TestTheModelFindsFaultsInStoredRows(t *testing.T) {
	for name, c := range (faultCases{
		"without the unanswered write": {[]row{a1, b1, b2}, nil},
		"with it":                      {[]row{a1, b1, b2, a3, c3}, nil},
		"with part of it":              {[]row{a1, b1, b2, a3}, errLost},
		"a lost row":                   {[]row{a1, b2}, errLost},
		"a lost write":                 {[]row{a1, b1}, errLost},
		"a doubled write":              {[]row{a1, b1, b2, a3, c3, a3, c3}, errDoubled},
		"a tombstone stored as live":   {[]row{a1, b1, {Key: "b", Write: 2}}, errInvented},
	}) {
		h, _ := example()
		_, err := h.checkVersions(c.rows)
		assert.ErrorIs(t, err, c.want, name)
	}
}

func TestTheModelFindsFaultsInAView(t *testing.T) {
	for name, c := range (faultCases{
		"without the unanswered write": {[]row{a1}, nil},
		"with it":                      {[]row{a3, c3}, nil},
		"without its new record":       {[]row{a3}, errLost},
		"without its update":           {[]row{a1, c3}, errLost},
		"a lost record":                {nil, errLost},
		"a doubled record":             {[]row{a1, a1}, errDoubled},
		"a revived record":             {[]row{a1, b1}, errRevived},
		"an unknown record":            {[]row{a1, {Key: "z", Write: 4}}, errInvented},
	}) {
		_, v := example()
		assert.ErrorIs(t, v.check(v.known(), c.rows), c.want, name)
	}

	_, v := example()
	require.NoError(t, v.check(v.known(), []row{a3, c3}))
	assert.ErrorIs(t, v.check(v.known(), []row{a1}), errLost, "a view never goes back")
}

func TestTheModelFindsFaultsInRuns(t *testing.T) {
	runs := map[string]run{"first": {version: 1, written: 2}, "next": {version: 1, written: 1, incremental: true}, "full": {version: 2, written: 1}}
	by := func(task string, version int, r row) row {
		r.Task, r.Version = task, version
		return r
	}
	first, second, next, full := by("first", 1, a1), by("first", 1, b1), by("next", 1, b2), by("full", 2, a1)
	for name, c := range (faultCases{
		"each run once":              {[]row{first, second, next, full}, nil},
		"part of a run":              {[]row{first, next, full}, errLost},
		"a run twice":                {[]row{first, second, next, next, full}, errDoubled},
		"a run in two forms":         {[]row{first, second, next, by("next", 1, a3), full}, errDoubled},
		"a watermark left behind":    {[]row{first, second, by("next", 1, b1), full}, errDoubled},
		"two versions in a run":      {[]row{first, by("first", 2, b1), next, full}, errMixed},
		"a run that did not succeed": {[]row{first, second, next, full, by("failed", 2, a3)}, errInvented},
	}) {
		assert.ErrorIs(t, checkRuns(runs, c.rows), c.want, name)
	}
}

func TestTheReceiverFindsARevivedRecord(t *testing.T) {
	records := received{}
	require.NoError(t, records.apply("a", 1, &a3))
	require.NoError(t, records.apply("a", 1, &a1), "a repeated sequence is ignored")
	assert.ErrorIs(t, records.apply("a", 2, &a1), errLost)
	require.NoError(t, records.apply("a", 3, nil))
	assert.ErrorIs(t, records.apply("a", 4, &a3), errRevived)
}
