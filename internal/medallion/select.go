package medallion

import (
	"strings"

	"github.com/eclusa-data/eclusa/internal/sqltext"
)

// A column of a table's own name would stand for the whole row, so tables go by an alias that no column can have.
func tableSource(name string) string { return sqltext.Identifier(name) + " AS _rows" }

func allReplacing(items []string) string {
	switch {
	case len(items) == 0:
		return "*"
	case len(items) == 1 && !strings.Contains(items[0], "\n"):
		return "* REPLACE (" + items[0] + ")"
	}
	return "* REPLACE (\n" + indented(strings.Join(items, ",\n")) + "\n)"
}

func selectFrom(items []string, from string, clauses ...string) string {
	const width = 110
	list := " " + strings.Join(items, ", ")
	if len(list) > width || strings.Contains(list, "\n") {
		list = "\n" + indented(strings.Join(items, ",\n"))
	}
	return strings.Join(append([]string{"SELECT" + list, "FROM " + from}, clauses...), "\n")
}

func caseOf(head string, branches []string) string {
	return head + "\n" + indented(strings.Join(branches, "\n")) + "\nEND"
}

// indented is for the compiler's own SQL, in which no literal spans lines.
func indented(sql string) string { return "  " + strings.ReplaceAll(sql, "\n", "\n  ") }

func aliased(sql, name string) string { return sql + " AS " + sqltext.Identifier(name) }

func identifiers(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = sqltext.Identifier(name)
	}
	return quoted
}
