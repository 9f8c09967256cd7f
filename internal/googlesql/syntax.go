package googlesql

import (
	"strings"

	gsql "github.com/goccy/go-googlesql"
)

// syntax is a node of the parser's tree. Its children are cached, since each call into the parser costs.
type syntax struct {
	node     gsql.ASTNode
	children []*syntax
}

func (s *syntax) walk(visit func(*syntax)) {
	visit(s)
	for _, child := range s.children {
		child.walk(visit)
	}
}

// pathOf returns the names in a path, in lower case, and nil for any other node.
func pathOf(s *syntax) []string {
	if _, isPath := s.node.(*gsql.ASTPathExpression); !isPath {
		return nil
	}
	return each(s.children, func(name *syntax) string { return identifier(name.node.(*gsql.ASTIdentifier)) })
}

// pathName returns the name in a path of one part, and "" for any other node.
func pathName(s *syntax) string {
	if _, isPath := s.node.(*gsql.ASTPathExpression); !isPath || len(s.children) != 1 {
		return ""
	}
	return identifier(s.children[0].node.(*gsql.ASTIdentifier))
}

func identifier(node *gsql.ASTIdentifier) string { return strings.ToLower(must(node.GetAsString())) }

// entryName is the first name in an entry of a WITH clause.
func entryName(entry *syntax) *gsql.ASTIdentifier {
	for len(entry.children) > 0 {
		entry = entry.children[0]
	}
	return entry.node.(*gsql.ASTIdentifier)
}

func statementName(node gsql.ASTNode) string {
	return keywords(strings.TrimSuffix(must(node.GetNodeKindString()), "Statement"))
}

// keywords turns the name of a node, "CreateTable", into "CREATE TABLE".
func keywords(name string) string {
	var words strings.Builder
	for i, char := range name {
		if i > 0 && 'A' <= char && char <= 'Z' {
			words.WriteByte(' ')
		}
		words.WriteRune(char)
	}
	return strings.ToUpper(words.String())
}
