package medallion

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/sqltext"
)

// sqlInput is what a sql step calls the rows so far.
const sqlInput = "input"

func (c *compiler) rawSQL(r *rowSet, step SQL) error {
	query, tokens, err := singleQuery(step.Query)
	if err != nil {
		return fmt.Errorf("query: %w", err)
	}
	words := make([]string, len(tokens))
	for i, token := range tokens {
		words[i] = unquoted(token)
	}
	// Stamps come only where they are named, so that SELECT DISTINCT * means what it seems to.
	shown := func(rows *rowSet) []rowColumn {
		return slices.DeleteFunc(slices.Clone(rows.columns), func(c rowColumn) bool { return c.hidden && !slices.Contains(words, c.name) })
	}
	tables, sources := []string{sqlInput}, shown(r)
	entries := []string{sqlInput + " AS (SELECT " + sqltext.Identifiers(columnNames(sources)) + " FROM " + r.from + ")"}
	reads, err := c.namedTables(step.Reads, words)
	if err != nil {
		return err
	}
	for _, name := range reads {
		other, err := c.open(name, Silver, Gold)
		if err != nil {
			return fmt.Errorf("reads: %w", err)
		}
		r.reads, sources = including(r.reads, other.name), append(sources, shown(other)...)
		if name != other.name && !slices.Contains(tables, name) {
			entries = append(entries, sqltext.Identifier(name)+" AS (SELECT "+sqltext.Identifiers(columnNames(shown(other)))+" FROM "+other.from+")")
		}
		tables = including(tables, name, other.name)
	}

	personal, wholesale := false, readsWholeRows(tokens, tables)
	for _, source := range sources {
		if wholesale || slices.Contains(words, source.name) {
			personal, c.needed[source.declared] = personal || source.personal, true
		}
	}
	columns, items, err := c.outputs(step.Columns, sources, personal)
	if err != nil {
		return fmt.Errorf("columns: %w", err)
	}
	// The query keeps its own lines, since indenting would change a literal that spans them.
	r.push(r.stage, indented("WITH "+strings.Join(entries, ",\n")+"\n"+selectFrom(items, "("))+"\n"+query+"\n  )")
	r.columns, r.copied, r.grouped = columns, nil, true
	grain, err := r.useKey(step.Grain)
	if err != nil {
		return fmt.Errorf("grain: %w", err)
	}
	for i, column := range r.columns {
		r.columns[i].repeated = stillRepeated(column.repeated, grain)
	}
	r.keys = [][]string{columnNames(grain)}
	return nil
}

// outputs describes a query's columns. One that has the name of a source is taken to be that column.
func (c *compiler) outputs(declared []Output, sources []rowColumn, personal bool) (columns []rowColumn, items []string, err error) {
	if len(declared) == 0 {
		return nil, nil, errors.New("list what the query returns, with the types")
	}
	for _, output := range declared {
		if err := checkName(output.Name); err != nil {
			return nil, nil, err
		}
		if slices.Contains(columnNames(columns), output.Name) {
			return nil, nil, fmt.Errorf("%s is named twice", output.Name)
		}
		if output.Type.Kind() == "" {
			return nil, nil, fmt.Errorf("%s cannot have the type %q", output.Name, output.Type)
		}
		// Nothing says that its numbers can be added up.
		column := rowColumn{name: output.Name, typ: output.Type, personal: personal, summary: true, period: output.Type.IsDate()}
		for _, source := range sources {
			if source.name == output.Name {
				c.needed[source.declared] = true
				column.personal, column.period = column.personal || source.personal, column.period || source.period
				column.repeated, column.steady = including(column.repeated, source.repeated...), including(column.steady, source.steady...)
			}
		}
		columns = append(columns, column)
		items = append(items, aliased("CAST("+sqltext.Identifier(output.Name)+" AS "+string(output.Type.Kind())+")", output.Name))
	}
	return columns, items, nil
}

// verifyGrain fails the query if a sql step's rows are not as it declares, where no check of the finished mart could tell.
func (r *rowSet) verifyGrain(place string) {
	partition, complaint := "", " returned several rows, and declares no grain"
	if grain := r.grain(); len(grain) > 0 {
		partition, complaint = "PARTITION BY "+sqltext.Identifiers(grain), " returned several rows for one "+listed(grain)+", which it declares as its grain"
	}
	r.push(r.stage+"_verified", r.selecting([]string{"*"}, "WHERE TRUE",
		"QUALIFY IF(COUNT(*) OVER ("+partition+") = 1, TRUE, ERROR("+sqltext.String(place+complaint)+"))"))
}

var stageName = regexp.MustCompile(`^_step_\d+_`)

// namedTables adds to a step's reads the tables that its query calls by their SQL names.
func (c *compiler) namedTables(declared, words []string) (reads []string, err error) {
	for _, name := range declared {
		if ColumnName(name) == sqlInput {
			return nil, fmt.Errorf("reads: %s is the rows so far; name a table of that name by its layer, as in silver_%[1]s", sqlInput)
		}
		reads = including(reads, ColumnName(name))
	}
	for _, word := range words {
		layer, own, _ := strings.Cut(word, "_")
		raw := (layer == string(Bronze) || layer == string(Rejected)) && c.builders[Silver.Table(own)] != nil
		if raw || word == Whole(own) && c.builders[own] != nil || stageName.MatchString(word) {
			return nil, fmt.Errorf("query: it may read %s, Silver tables and marts, and not %s", sqlInput, word)
		}
		if c.builders[word] != nil {
			reads = including(reads, word)
		}
	}
	return reads, nil
}

// singleQuery checks that a text stays inside the brackets that are put around it, and drops its last semicolon.
// Words are its tokens in lower case.
func singleQuery(text string) (query string, words []string, err error) {
	depth, end, closed := 0, len(text), false
	for token := range sqltext.Tokens(text + "\n)") {
		word := strings.ToLower(token.Text)
		switch {
		case token.Offset > len(text):
			closed = true
			continue
		case token.Kind == sqltext.Comment:
			continue
		case end < len(text):
			return "", nil, errors.New("it must be one query, and there is more after the semicolon")
		case word == ";":
			end = token.Offset
			continue
		case word == "(":
			depth++
		case word == ")":
			if depth--; depth < 0 {
				return "", nil, errors.New("it closes a bracket that it never opened")
			}
		case word[0] == '`' && strings.Contains(word, `\`):
			return "", nil, fmt.Errorf("write the name %s without escapes", token.Text)
		}
		words = append(words, word)
	}
	switch {
	case !closed || depth > 0:
		return "", nil, errors.New("a quote, a comment or a bracket is never closed")
	case len(words) == 0 || !slices.Contains([]string{"select", "with", "from", "("}, words[0]):
		return "", nil, errors.New("it must be a query, such as SELECT ... FROM " + sqlInput)
	}
	return strings.TrimSpace(text[:end]), words, nil
}

func unquoted(word string) string { return strings.Trim(word, "`") }

// tableEnders may follow a table's name or alias in a plain query.
var tableEnders = []string{
	"", ")", ",", "where", "group", "having", "qualify", "window", "order", "limit", "union", "intersect", "except",
	"join", "inner", "left", "right", "full", "cross", "on", "using",
}

// readsWholeRows reports whether a query may take a column's value to an output of another name, without naming it.
// It answers no only where it is sure: each table is named after a SELECT's FROM or a JOIN, and otherwise only
// before a column; and a star is COUNT(*), a product, or the outermost select list's, with no set operation.
func readsWholeRows(words, tables []string) bool {
	at := func(i int) string {
		if i < 0 || i >= len(words) {
			return ""
		}
		return words[i]
	}
	ranges, introduced := slices.Clone(tables), map[int]bool{}
	selects, stars, combined := []bool{false}, false, false
	for i, word := range words {
		inSelect := &selects[len(selects)-1]
		switch {
		case word == "(":
			selects = append(selects, false)
		case word == ")":
			selects = selects[:len(selects)-1]
		case word == "select":
			*inSelect = true
			if at(i+1) == "as" || at(i+2) == "as" && (at(i+1) == "distinct" || at(i+1) == "all") {
				return true
			}
		case word == "|" && at(i+1) == ">", word == "from" && !*inSelect && at(i-3) != "extract", word == "pivot", word == "unpivot":
			return true
		case word == "union", word == "intersect", word == "except" && at(i-1) != "*":
			combined = true
		case word == "*" && at(i-1) != "(" && slices.Contains([]string{"from", ",", "except", "replace", ")", ""}, at(i+1)):
			if stars = true; len(selects) > 1 {
				return true
			}
		case slices.Contains(tables, unquoted(word)) && *inSelect && (at(i-1) == "join" || at(i-1) == "from" && at(i-2) != "distinct"):
			introduced[i] = true
			next := i + 1
			if at(next) == "as" {
				next++
			}
			if next > i+1 || !slices.Contains(tableEnders, at(next)) {
				ranges, introduced[next] = append(ranges, unquoted(at(next))), true
				if !slices.Contains(tableEnders, at(next+1)) {
					return true
				}
			}
		}
	}
	for i, word := range words {
		if slices.Contains(ranges, unquoted(word)) && !introduced[i] && at(i+1) != "." {
			return true
		}
	}
	return stars && combined
}
