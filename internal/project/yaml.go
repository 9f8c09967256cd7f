package project

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The file is read node by node, to keep the order of its fields and the place of each mistake.

type reader func(*yaml.Node) error

type keys map[string]reader

func parseYAML(text string) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	// Decoding is what catches repeated keys, and aliases that loop or multiply.
	if err := document.Decode(new(any)); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return nil, fmt.Errorf("the file is empty: define pipelines, connectors, dataModels, a manifest or data")
	}
	return document.Content[0], nil
}

func errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d, column %d: %s", node.Line, node.Column, fmt.Sprintf(format, args...))
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// pairs visits a mapping in order, with the mappings that "<<" merges into it.
func pairs(node *yaml.Node, visit func(key, value *yaml.Node) error) error {
	return pairsWithout(node, map[string]bool{}, visit)
}

// pairsWithout leaves out the keys that are taken, and takes the rest. As YAML has
// it, a mapping's own keys win wherever they stand, and then those merged first.
func pairsWithout(node *yaml.Node, taken map[string]bool, visit func(key, value *yaml.Node) error) error {
	if node = resolve(node); node.Tag == "!!null" {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		return errorAt(node, `expected "name: value" entries`)
	}
	own := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		if name := strings.ToLower(resolve(pair[0]).Value); !taken[name] {
			own[name], taken[name] = true, true
		}
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := resolve(pair[0]), resolve(pair[1])
		var err error
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			for _, merged := range value.Content {
				err = cmp.Or(err, pairsWithout(merged, taken, visit))
			}
		case key.Tag == "!!merge":
			err = pairsWithout(value, taken, visit)
		case own[strings.ToLower(key.Value)]:
			err = visit(key, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// entries reads a mapping whose keys are the user's names.
func entries(read func(name string, value *yaml.Node) error) reader {
	return func(node *yaml.Node) error {
		return pairs(node, func(key, value *yaml.Node) error { return read(key.Value, value) })
	}
}

// settings reads a mapping whose keys are known, in any letter case.
func settings(node *yaml.Node, known keys) error {
	return pairs(node, func(key, value *yaml.Node) error {
		for name, read := range known {
			if strings.EqualFold(name, key.Value) {
				return read(value)
			}
		}
		return errorAt(key, "unknown key %q: use one of %s", key.Value, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	})
}

func into[T string | bool](target *T) reader {
	return func(node *yaml.Node) error {
		if node.Decode(target) == nil {
			return nil
		}
		if _, isBool := any(*target).(bool); isBool {
			return errorAt(node, "expected true or false")
		}
		return errorAt(node, "expected text")
	}
}

func oneOrMore(target *[]string) reader {
	return func(node *yaml.Node) error {
		if node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
			*target = []string{node.Value}
		} else if node.Decode(target) != nil {
			return errorAt(node, "expected a name, or a list of names")
		}
		return nil
	}
}
