package tabular

import (
	"bytes"
	"context"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// A file of one object may be a wrapper, as {"count": 2, "orders": [...]} is, or one
// row with a nested list, as {"id": 7, "lines": [...]} is. Its keys tell which.
var (
	rowsKey    = regexp.MustCompile(`^(?i)(data|dados|rows|linhas|records|registros|results?|resultados?|values?|content)$`)
	wrapperKey = regexp.MustCompile(`(?i)^[@$_]|meta|count|pag(e|in)|next|prev|cursor|offset|limit|more|links|schema|vers|generated|gerado|export|` +
		`^(total|status|success|ok|message|errors?|source|object|kind)$`)
)

const maxWrapperDepth, maxWrapperKeys = 4, 1000

// survey is what a document's outer objects hold.
type survey struct {
	*jsonText
	// lists are the paths to arrays of objects, and empties those to empty arrays.
	lists, empties [][]string
	// others are the keys of the top object's other members. plain counts those that are neither objects nor arrays.
	others []string
	plain  int
}

// findRecords gives the path to the rows of a file that is one wrapper, and all its text again.
func findRecords(ctx context.Context, text io.Reader, spoolDir string) (path []string, whole io.Reader, spool *os.File, err error) {
	head, text, err := peek(text, headBytes)
	if err != nil || !bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) {
		return nil, text, nil, err
	}
	if spool, err = newSpool(spoolDir); err != nil {
		return nil, nil, nil, err
	}
	s := &survey{jsonText: newJSONText(ctx, io.TeeReader(text, spool))}
	if err = s.explain(s.object(nil)); err == nil && s.PeekKind() == 0 {
		if err = s.source.failure; err == nil {
			path, err = s.path()
		}
	}
	if err == nil {
		_, err = spool.Seek(0, io.SeekStart)
	}
	if err != nil {
		_ = spool.Close() // nothing in it is wanted
		return nil, nil, nil, err
	}
	return path, io.MultiReader(spool, text), spool, nil
}

func (s *survey) object(path []string) error {
	if _, err := s.token(); err != nil {
		return err
	}
	for {
		key, err := s.token()
		if err != nil || key.Kind() == '}' {
			return err
		}
		inner, known := append(slices.Clip(path), key.String()), len(s.lists)
		kind := s.PeekKind()
		switch {
		case len(s.lists)+len(s.empties)+len(s.others) > maxWrapperKeys:
			err = s.skip()
		case kind == '{' && len(inner) < maxWrapperDepth:
			err = s.object(inner)
		case kind == '[':
			err = s.array(inner)
		default:
			err = s.skip()
		}
		if err != nil {
			return err
		}
		if path == nil && len(s.lists) == known && len(s.others) <= maxWrapperKeys {
			if s.others = append(s.others, inner[0]); kind != '{' && kind != '[' {
				s.plain++
			}
		}
	}
}

func (s *survey) array(path []string) error {
	_, err := s.token()
	switch s.PeekKind() {
	case '{':
		s.lists = append(s.lists, path)
	case ']':
		s.empties = append(s.empties, path)
	}
	for err == nil && s.PeekKind() != ']' {
		err = s.skip()
	}
	if err == nil {
		_, err = s.token()
	}
	return err
}

func (s *survey) path() ([]string, error) {
	const asOneRow = "or set `records: .` if the whole object is one row"
	wraps := func(path []string) bool {
		return !slices.ContainsFunc(s.others, func(key string) bool {
			return key != path[0] && !wrapperKey.MatchString(key) && (!rowsKey.MatchString(path[0]) || strings.EqualFold(key, "id"))
		})
	}
	switch {
	case len(s.lists) == 1 && wraps(s.lists[0]):
		return s.lists[0], nil
	case len(s.lists) > 0:
		var paths []string
		for _, path := range s.lists[:min(len(s.lists), 10)] {
			paths = append(paths, strings.Join(path, "."))
		}
		return nil, fault.Invalid("the file is one object, and its rows could be at %.300s: name the path with `records`, %s", strings.Join(paths, " or "), asOneRow)
	}
	if i := slices.IndexFunc(s.empties, wraps); i >= 0 {
		return s.empties[i], nil
	}
	if s.plain == 0 {
		return nil, fault.Invalid("the file is one object, with no array of rows: write it as an array with an object for each row, %s", asOneRow)
	}
	return nil, nil
}
