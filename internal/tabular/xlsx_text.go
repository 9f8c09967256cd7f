package tabular

import (
	"context"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// xmlText is a part of a workbook that may be too large to decode at once.
type xmlText struct {
	io.Closer
	ctx     context.Context
	source  metered
	decoder *xml.Decoder
}

func (b *workbook) openText(name string, limit uint64) (*xmlText, error) {
	part, err := b.open(name, limit)
	if err != nil {
		return nil, err
	}
	x := &xmlText{Closer: part, ctx: b.ctx, source: metered{watched: watched{Reader: part}}}
	x.decoder = xml.NewDecoder(&x.source)
	return x, nil
}

// settle starts the limit on a row's size afresh.
func (x *xmlText) settle() error {
	x.source.mark = x.source.read
	return x.ctx.Err()
}

// token is for a place where the text must go on.
func (x *xmlText) token() (xml.Token, error) {
	token, err := x.decoder.RawToken()
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return token, err
}

// shallowText is for a decoder that keeps every open element in memory.
type shallowText struct {
	*xmlText
	depth int
}

func (s *shallowText) Token() (xml.Token, error) {
	if err := s.settle(); err != nil {
		return nil, err
	}
	token, err := s.token()
	switch token.(type) {
	case xml.StartElement:
		if s.depth++; s.depth > maxNesting {
			return nil, fault.Exhausted("the workbook's XML is nested over %d levels deep: save it again", maxNesting)
		}
	case xml.EndElement:
		s.depth--
	}
	return token, err
}

// textUntil reads to the end of an element. In a string, only the runs count, and not the guides to their reading.
func (x *xmlText) textUntil(end string) (string, error) {
	var text []byte
	isString := end == "si" || end == "is"
	for counts, guide := !isString, false; ; {
		token, err := x.token()
		if err != nil {
			return "", err
		}
		switch t := token.(type) {
		case xml.CharData:
			if counts {
				text = append(text, t...)
			}
		case xml.StartElement:
			guide = guide || t.Name.Local == "rPh"
			counts = t.Name.Local == "t" && !guide
		case xml.EndElement:
			if t.Name.Local == end {
				return unescape(string(text)), nil
			}
			counts, guide = false, guide && t.Name.Local != "rPh"
		}
	}
}

// Workbooks write the characters that XML cannot hold as _x000D_.
var escaped = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escaped.ReplaceAllStringFunc(text, func(code string) string {
		r, _ := strconv.ParseUint(code[2:6], 16, 16) // the pattern has only digits
		return string(rune(r))
	})
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (b *workbook) readStrings(name string) error {
	count, err := b.countStrings(name)
	if err != nil {
		return err
	}
	x, err := b.openText(name, maxStringsBytes)
	if err != nil {
		return err
	}
	defer x.Close()
	for b.strings = make([]string, 0, count); ; {
		token, err := x.decoder.RawToken()
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "si" {
			var text string
			if text, err = x.textUntil("si"); err == nil {
				b.strings, err = append(b.strings, text), x.settle()
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
