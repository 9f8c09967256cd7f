package bronze

import "strings"

// The tests are a package of their own, since BigQuery's client needs the catalog, which imports this one.

const MaxNameLength = maxNameLength

func Merging(t Table, key ...string) string { return t.merging(key, true, 1) }

// Named gives the columns of parts that have some headers.
func Named(before []Column, headers ...string) ([]Column, error) {
	n := newNamer(before)
	for _, header := range headers {
		n.part++
		if _, err := n.place(strings.Split(header, ","), nil, 0); err != nil {
			return nil, err
		}
	}
	return n.columns, nil
}
