package medallion

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// text is a scalar as it was written, whatever YAML would make of it.
func (v specValue) text() string {
	if !v.is(yaml.ScalarNode) {
		if v.given() {
			v.fail("%.100s takes one value: if that starts with [ or {, put quotes around it", v.key)
		}
		return ""
	}
	return v.node.Value
}

func (v specValue) trimmed() string { return strings.TrimSpace(v.text()) }

// choice is empty if the value is absent.
func (v specValue) choice(options ...string) string {
	name, found := specOptions(options).find(v.text())
	if !found && v.given() {
		v.fail("%.100s cannot be %.100q: %s", v.key, v.text(), specOptions(options).advice(v.text()))
	}
	return name
}

func (v specValue) flag() bool { return v.choice("true|yes|on|sim", "false|no|off|nao|não") == "true" }

// count is a whole number that is not negative, or nil.
func (v specValue) count() *int64 {
	if !v.given() {
		return nil
	}
	n, err := strconv.ParseUint(strings.ReplaceAll(v.trimmed(), "_", ""), 10, 63)
	if err != nil {
		v.fail("%.100s takes a whole number from 0, with no point or comma, and not %.100q", v.key, v.text())
	}
	return new(int64(n))
}

func (v specValue) countOr(otherwise int) int {
	if n := v.count(); n != nil {
		return int(*n)
	}
	return otherwise
}

func (v specValue) name() string { return v.nameOf(v.text()) }

func (v specValue) names() []string { return eachSpecItem(v, specValue.name) }

// nameOf spells a name as Bronze does.
func (v specValue) nameOf(text string) string {
	if stamp := strings.ToLower(strings.TrimSpace(text)); slices.Contains([]string{ColumnIngestAt, ColumnSource, ColumnRow, ColumnExtra}, stamp) {
		return stamp
	}
	name := ColumnName(text)
	if name == "" && v.given() {
		v.fail("%.100q is not a name: it needs a letter or a digit", text)
	}
	return name
}
