package tabular

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/eclusa-data/eclusa/internal/fault"
)

var errLeft = errors.New("the reader was closed")

// jsonWalk goes through the documents of a file, and pauses at each row.
type jsonWalk struct {
	*jsonText
	path []string
	// atRow returns once the row's object has been read to its end.
	atRow func() bool
}

// documents ends with io.EOF if all is well.
func (w *jsonWalk) documents() error {
	for n := 0; ; n++ {
		start, err := w.token()
		switch {
		case n == 0 && errors.Is(err, io.EOF):
			return fault.Invalid("the file is empty, and may have been cut short: send it again, as [] if it has no rows")
		case err != nil:
		case start.Kind() == '[':
			err = w.elements()
		case start.Kind() == '{' && len(w.path) > 0:
			err = w.descend(w.path)
		default:
			err = w.row(start)
		}
		if err != nil {
			return err
		}
	}
}

func (w *jsonWalk) row(start jsontext.Token) error {
	if start.Kind() != '{' {
		return fault.Invalid(`line %d: a row is not a JSON object: write each as {"column": value}, or send CSV`, w.line())
	}
	if !w.atRow() {
		return errLeft
	}
	return nil
}

func (w *jsonWalk) elements() error {
	for {
		start, err := w.token()
		if err != nil || start.Kind() == ']' {
			return err
		}
		if err := w.row(start); err != nil {
			return err
		}
	}
}

// descend reads the rest of an object, in which a path must lead to an array, once.
func (w *jsonWalk) descend(path []string) error {
	for found := false; ; {
		key, err := w.token()
		switch {
		case err != nil:
			return err
		case key.Kind() == '}' && found:
			return nil
		case key.Kind() == '}':
			return fault.Invalid("line %d: the document has nothing at %.200q: set `records` to the path of its rows", w.line(), strings.Join(w.path, "."))
		case !strings.EqualFold(key.String(), path[0]):
			err = w.skip()
		case found:
			return fault.Invalid("line %d: the document has %.80q twice, in any letter case: rename one", w.line(), path[0])
		default:
			found, err = true, w.enter(path[1:])
		}
		if err != nil {
			return err
		}
	}
}

func (w *jsonWalk) enter(rest []string) error {
	switch start, err := w.token(); {
	case err != nil:
		return err
	case len(rest) == 0 && start.Kind() == '[':
		return w.elements()
	case len(rest) > 0 && start.Kind() == '{':
		return w.descend(rest)
	}
	return fault.Invalid("line %d: %.200q does not lead to an array: set `records` to the path of the rows", w.line(), strings.Join(w.path, "."))
}
