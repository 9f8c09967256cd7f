package googlesql

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	gsql "github.com/goccy/go-googlesql"

	"github.com/eclusa-data/eclusa/internal/sqltext"
)

// Source is SQL text that remembers where in the user's script it came from.
type Source struct {
	text   string
	origin *Source
	// edits turned the origin's text into this one. They are in order and do not overlap.
	edits []edit
}

// NewSource starts a text that is a script of its own.
func NewSource(sql string) *Source { return &Source{text: sql} }

// Text returns the SQL.
func (s *Source) Text() string { return s.text }

// Joined is the text of some parts, one after another.
func Joined(parts ...*Source) string { return strings.Join(each(parts, (*Source).Text), "") }

// Position is where this text starts in its script.
func (s *Source) Position() int { return s.offsetInScript(0) }

// An edit replaces the bytes from start to end. A place in its text maps to anchor.
type edit struct {
	start, end, anchor int
	text               string
}

func replace(node gsql.ASTNode, text string) edit {
	start := startOf(node)
	return edit{start: start, end: endOf(node), anchor: start, text: text}
}

func (s *Source) edited(edits ...edit) *Source {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var text strings.Builder
	at := 0
	for _, e := range edits {
		text.WriteString(s.text[at:e.start])
		text.WriteString(e.text)
		at = e.end
	}
	text.WriteString(s.text[at:])
	return &Source{text: text.String(), origin: s, edits: edits}
}

// cut keeps one node's text.
func (s *Source) cut(node gsql.ASTNode) *Source {
	start, end := startOf(node), endOf(node)
	return s.edited(edit{end: start, anchor: start}, edit{start: end, end: len(s.text), anchor: end})
}

// Around puts other text before and after this one.
func (s *Source) Around(before, after string) *Source {
	end := len(s.text)
	return s.edited(edit{text: before}, edit{start: end, end: end, anchor: end, text: after})
}

func (s *Source) textOf(node gsql.ASTNode) string { return s.text[startOf(node):endOf(node)] }

// ErrorAtStart places an error where this text starts in the script.
func (s *Source) ErrorAtStart(err error) error { return s.Locate(&sqltext.Error{Err: err}) }

// Locate moves an error that is placed in this text to its place in the script.
func (s *Source) Locate(err error) error {
	placed, ok := errors.AsType[*sqltext.Error](err)
	if !ok {
		return err
	}
	script := s
	for script.origin != nil {
		script = script.origin
	}
	return sqltext.ErrorAt(script.text, s.offsetInScript(placed.Offset), placed.Err)
}

func (s *Source) offsetInScript(offset int) int {
	for ; s.origin != nil; s = s.origin {
		offset = s.offsetInOrigin(offset)
	}
	return offset
}

func (s *Source) offsetInOrigin(offset int) int {
	for _, e := range s.edits {
		if offset < e.start {
			break
		}
		if offset < e.start+len(e.text) {
			return e.anchor
		}
		offset += e.end - e.start - len(e.text)
	}
	return offset
}

func startOf(node gsql.ASTNode) int { return int(must(must(node.StartLocation()).GetByteOffset())) }
func endOf(node gsql.ASTNode) int   { return int(must(must(node.EndLocation()).GetByteOffset())) }
