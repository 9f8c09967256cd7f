package googlesql

import (
	"strings"

	"github.com/eclusa-data/eclusa/internal/sqltext"
)

// The parser's tree has no node for a keyword or a symbol, so these look in the text.

// next returns the offset of the first such symbol after a node.
func (a *analysis) next(symbol string, after *syntax) int {
	end := endOf(after.node)
	for token := range sqltext.Tokens(a.source.text[end:]) {
		if token.Text == symbol {
			return end + token.Offset
		}
	}
	a.refuse(after.node, "This syntax")
	return 0
}

// last finds the last use of a keyword that starts before an offset.
func (a *analysis) last(keyword string, before int) (offset int) {
	for token := range sqltext.Tokens(a.source.text) {
		if token.Offset < before && strings.EqualFold(token.Text, keyword) {
			offset = token.Offset
		}
	}
	return offset
}

func (a *analysis) tokensOf(s *syntax) (texts []string) {
	for token := range sqltext.Tokens(a.source.textOf(s.node)) {
		texts = append(texts, token.Text)
	}
	return texts
}

func mentions(sql, keyword string) bool {
	for token := range sqltext.Tokens(sql) {
		if strings.EqualFold(token.Text, keyword) {
			return true
		}
	}
	return false
}
