package medallion

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/eclusa-data/eclusa/internal/manifest"
)

// specEntry is a key, as text with a place, and its value.
type specEntry struct{ name, value specValue }

// entries lists a mapping in order. Two keys are the same if fold makes them so.
func (v specValue) entries(fold func(string) string) []specEntry { return v.merged(fold, 0) }

func (v specValue) merged(fold func(string) string, depth int) (entries []specEntry) {
	if !v.is(yaml.MappingNode) {
		if v.given() {
			v.fail(`%.100s takes "name: value" entries`, v.key)
		}
		return nil
	}
	if depth > maxSpecMerges {
		v.fail("<< merges at most %d levels deep, and no mapping into itself", maxSpecMerges)
		return nil
	}
	// An entry of the mapping's own beats one that << brought, and takes its place in the order.
	index, own := map[string]int{}, map[string]bool{}
	add := func(entry specEntry, isOwn bool) {
		name := fold(entry.name.text())
		switch i, seen := index[name]; {
		case !seen:
			index[name], entries = len(entries), append(entries, entry)
		case isOwn && own[name]:
			entry.name.fail("%.100q repeats %.100q of line %d: keep one", entry.name.text(), entries[i].name.text(), entries[i].name.place.Line)
		case isOwn:
			entries[i] = entry
		}
		own[name] = own[name] || isOwn
	}
	for pair := range slices.Chunk(v.node.Content, 2) {
		if pair[0].Tag == "!!merge" {
			for _, other := range v.child("<<", pair[1]).items() {
				for _, entry := range other.merged(fold, depth+1) {
					add(entry, false)
				}
			}
			continue
		}
		name := v.child("a key", pair[0])
		if name.node == nil {
			name.node = pair[0] // A column may be called null.
		}
		add(specEntry{name, v.child(name.text(), pair[1])}, true)
	}
	return entries
}

var specWordBreaks = strings.NewReplacer("_", "", "-", "", " ", "")

// specWord makes lookbackDays, lookback_days and LookbackDays one word.
func specWord(word string) string { return specWordBreaks.Replace(strings.ToLower(word)) }

// specOptions are the words that may be written somewhere. Each is "name", or "name|alias|alias".
type specOptions []string

func (o specOptions) find(word string) (name string, found bool) {
	word = specWord(word)
	for _, option := range o {
		for spelling := range strings.SplitSeq(option, "|") {
			if strings.EqualFold(spelling, word) {
				name, _, _ = strings.Cut(option, "|")
				return name, true
			}
		}
	}
	return "", false
}

func (o specOptions) advice(word string) string {
	names := make([]string, len(o))
	for i, option := range o {
		names[i], _, _ = strings.Cut(option, "|")
	}
	return fmt.Sprintf("did you mean %s? Use one of: %s", manifest.Nearest(fmt.Sprintf("%.100s", word), names), strings.Join(names, ", "))
}

// settings reads a mapping whose keys are known, and returns the way to look one up.
func (v specValue) settings(known ...string) func(key string) specValue {
	options, values := specOptions(known), map[string]specValue{}
	for _, entry := range v.entries(func(key string) string {
		if name, found := options.find(key); found {
			return name
		}
		return key
	}) {
		key, found := options.find(entry.name.text())
		switch {
		case found:
			values[key] = entry.value
		case v.node.Style&yaml.FlowStyle != 0 && !entry.value.given():
			entry.name.fail(`%.100q is not a key with a value: inside { }, text with a comma needs quotes, a list needs [ ], and a colon a space after it`, entry.name.text())
		default:
			entry.name.fail("unknown key %.100q in %.100s: %s", entry.name.text(), v.key, options.advice(entry.name.text()))
		}
	}
	return func(key string) specValue {
		if value, found := values[key]; found {
			return value
		}
		return specValue{file: v.file, key: key, place: v.place}
	}
}

// short lets a plain value stand for a mapping with that one key.
func (v specValue) short(key string) specValue {
	if v.is(yaml.ScalarNode) {
		name := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key, Line: v.place.Line, Column: v.place.Column}
		v.node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{name, v.place}}
	}
	return v
}

// named lists a mapping whose keys are the user's names.
func (v specValue) named() []specEntry { return v.entries(ColumnName) }
