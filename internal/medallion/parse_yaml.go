package medallion

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/manifest"
	"github.com/eclusa-data/eclusa/internal/sqltext"
)

// A definition is read node by node, to keep the order of its columns, the text of its numbers and the place of a mistake.

const (
	maxSpecBytes = 1 << 20
	// maxSpecExpansion bounds what aliases may multiply a file to.
	maxSpecExpansion = 4 * maxSpecBytes
	maxSpecMerges    = 16
)

// specFile keeps the first mistake. After one, every value reads as absent.
type specFile struct {
	err      error
	expanded int
}

// specValue is what a key was given. Its node is nil if the key is missing or null.
type specValue struct {
	file *specFile
	key  string
	node *yaml.Node
	// place is the node, or the mapping that lacks it.
	place *yaml.Node
}

// JSON is YAML, but for an escaped slash and the pairs of escapes that spell a character past U+FFFF.
var jsonOnlyEscapes = regexp.MustCompile(`\\[\\/]|\\u[dD][89abAB]..\\u[dD][c-fC-F]..`)

func readSpecFile(content []byte) (specValue, error) {
	if len(content) > maxSpecBytes {
		return specValue{}, fault.Invalid("a definition has at most 1 MiB: split it into several pipelines")
	}
	text, err := manifest.Text(content)
	if err != nil {
		return specValue{}, err
	}
	if json.Valid([]byte(text)) {
		text = jsonOnlyEscapes.ReplaceAllStringFunc(strings.ReplaceAll(text, "\t", " "), func(escape string) string {
			var character string
			if escape == `\\` || json.Unmarshal([]byte(`"`+escape+`"`), &character) != nil {
				return escape
			}
			return character
		})
	}
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); len(documents) < 2; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return specValue{}, syntaxMistake(err)
		}
		if root := document.Content[0]; root.Tag != "!!null" {
			documents = append(documents, root)
		}
	}
	switch len(documents) {
	case 0:
		return specValue{}, fault.Invalid("the file is empty: give the pipeline a name and tables, or start with `eclusa init FILE`")
	case 1:
		return specValue{file: &specFile{}}.child("the definition", documents[0]), nil
	}
	return specValue{}, mistakeAt(documents[1].Line, 1, fault.Invalid("line %d starts a second document: give each pipeline a file of its own", documents[1].Line))
}

// A mistake says its place in words, and unwraps to a *sqltext.Error that has it as numbers.
type mistake struct{ at *sqltext.Error }

func mistakeAt(line, column int, err error) error {
	return mistake{&sqltext.Error{Line: line, Column: column, Err: err}}
}

func (m mistake) Error() string { return m.at.Err.Error() }
func (m mistake) Unwrap() error { return m.at }

// syntaxMistake reads the line from the decoder's words, since its errors have no fields.
func syntaxMistake(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	err = fault.Invalid(`%.300s; indent with spaces, and put quotes around text that has any of , : # { } [ ] or starts with a sign`, message)
	var line int
	if found, _ := fmt.Sscanf(message, "line %d:", &line); found == 1 {
		return mistakeAt(line, 1, err)
	}
	return err
}

func (v specValue) fail(format string, args ...any) {
	if v.file.err == nil {
		v.file.err = mistakeAt(v.place.Line, v.place.Column, fault.Invalid("line %d, column %d: %s", v.place.Line, v.place.Column, fmt.Sprintf(format, args...)))
	}
}

// check gives an error this value's place.
func (v specValue) check(err error) {
	if err != nil {
		v.fail("%v", err)
	}
}

func (v specValue) child(key string, node *yaml.Node) specValue {
	child := specValue{file: v.file, key: key, node: node, place: node}
	if node.Kind == yaml.AliasNode {
		child.node = node.Alias
	}
	if v.file.expanded += 1 + len(child.node.Value); v.file.expanded > maxSpecExpansion {
		child.fail("aliases make the definition larger than 4 MiB: split it into several pipelines")
	}
	if tag := child.node.Tag; tag == "!!null" {
		child.node = nil
	} else if !strings.HasPrefix(tag, "!!") {
		child.fail("text that starts with ! needs quotes")
	}
	return child
}

func (v specValue) given() bool { return v.node != nil && v.file.err == nil }

// isNull tells a key that was given null from one that is missing.
func (v specValue) isNull() bool { return v.place.Tag == "!!null" }

func (v specValue) is(kind yaml.Kind) bool { return v.given() && v.node.Kind == kind }

// needed fails, with an example, if the value is absent.
func (v specValue) needed(example string) specValue {
	if !v.given() {
		v.fail("%.100s needs a value, such as %s", v.key, example)
	}
	return v
}

// items takes anything but a list as a list of one.
func (v specValue) items() (items []specValue) {
	switch {
	case !v.given():
		return nil
	case v.node.Kind != yaml.SequenceNode:
		return []specValue{v}
	}
	for _, node := range v.node.Content {
		item := v.child(v.key, node)
		if !item.given() {
			item.fail("%.100s has an empty item: remove it, or put quotes around it if it is text", v.key)
			return nil
		}
		items = append(items, item)
	}
	return items
}

// eachSpecItem reads every item of a list.
func eachSpecItem[T any](v specValue, read func(specValue) T) (list []T) {
	for _, item := range v.items() {
		list = append(list, read(item))
	}
	return list
}
