package googlesql

import (
	"maps"
	"runtime"

	gsql "github.com/goccy/go-googlesql"

	"github.com/eclusa-data/eclusa/internal/sqltext"
)

// bodyOf returns the text of an ANY TYPE function, ready to go into a call.
//
// There its parameters are outer columns, which a WITH entry cannot read. So each
// entry is written in where it is used, which is also how BigQuery runs one:
//
//	WITH q AS (SELECT a) SELECT * FROM q      SELECT * FROM (SELECT a) AS q
func (a *analysis) bodyOf(f *Function) string {
	if !mentions(f.Body, "WITH") {
		return f.Body
	}
	if a.bodies[f] == "" {
		a.bodies[f] = withoutEntries(f.Body)
	}
	return a.bodies[f]
}

func withoutEntries(expression string) string {
	const before, after = "SELECT (", "\n)"
	w := &entryWriter{source: &Source{text: before + expression + after}}
	parsed := readOutline(bigQuery(), w.source.text)
	defer runtime.KeepAlive(parsed)
	whole := w.source.edited(w.edits(parsed.root, nil, 0)...).text
	if w.keepsWith {
		return expression
	}
	return whole[len(before) : len(whole)-len(after)]
}

type entryWriter struct {
	source *Source
	// keepsWith is set if writing entries in could change what a name means.
	keepsWith bool
	// written counts the bytes of entries written in.
	written int
}

// A withEntry is a query's text, and how many expressions are around it.
type withEntry struct {
	text  string
	level int
}

func (w *entryWriter) edits(s *syntax, entries map[string]withEntry, level int) (edits []edit) {
	if _, isExpression := s.node.(gsql.ASTExpressionNode); isExpression {
		level++
	}
	if _, isTable := s.node.(*gsql.ASTTablePathExpression); isTable {
		edits = w.reference(s, entries, level)
	}
	for _, child := range s.children {
		if clause, isWith := child.node.(*gsql.ASTWithClause); isWith {
			entries = w.declare(child, entries, level)
			w.keepsWith = w.keepsWith || must(clause.Recursive())
			edits = append(edits, replace(clause, ""))
		} else {
			edits = append(edits, w.edits(child, entries, level)...)
		}
	}
	return edits
}

func (w *entryWriter) declare(clause *syntax, outer map[string]withEntry, level int) map[string]withEntry {
	entries := map[string]withEntry{}
	maps.Copy(entries, outer)
	for _, entry := range clause.children {
		named := entry.children[0]
		if _, isQuery := named.node.(*gsql.ASTAliasedQuery); !isQuery {
			w.keepsWith = true
			continue
		}
		name, query := identifier(named.children[0].node.(*gsql.ASTIdentifier)), named.children[1]
		start, end := endOf(named.children[0].node), endOf(named.node)
		text := w.source.edited(append(w.edits(query, entries, level), edit{end: start}, edit{start: end, end: len(w.source.text)})...).text
		for token := range sqltext.Tokens(text) {
			if token.Text == "(" {
				entries[name] = withEntry{text[token.Offset:], level}
				break
			}
		}
	}
	return entries
}

func (w *entryWriter) reference(table *syntax, entries map[string]withEntry, level int) []edit {
	path := pathOf(table.children[0])
	if len(path) != 1 {
		return nil
	}
	entry, isEntry := entries[path[0]]
	if !isEntry {
		return nil
	}
	// Further in, an outer column could take a parameter's name.
	if w.written += len(entry.text); entry.level != level || w.written > MaxBytes {
		w.keepsWith = true
		return nil
	}
	if must(table.node.(*gsql.ASTTablePathExpression).Alias()) == nil {
		entry.text += " AS " + w.source.textOf(table.children[0].node)
	}
	return []edit{replace(table.children[0].node, entry.text)}
}
