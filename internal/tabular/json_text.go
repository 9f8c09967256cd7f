package tabular

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// jsonText decodes a stream, and knows its lines.
type jsonText struct {
	*jsontext.Decoder
	ctx    context.Context
	source metered
	breaks int
}

func newJSONText(ctx context.Context, text io.Reader) *jsonText {
	j := &jsonText{ctx: ctx, source: metered{watched: watched{Reader: text}}}
	j.Decoder = jsontext.NewDecoder(j, jsontext.AllowDuplicateNames(true))
	return j
}

func (j *jsonText) Read(p []byte) (int, error) {
	if j.source.failure = j.ctx.Err(); j.source.failure != nil {
		return 0, j.source.failure
	}
	n, err := j.source.Read(p)
	j.breaks += bytes.Count(p[:n], []byte{'\n'})
	return n, err
}

// settle starts the limit on a row's size afresh.
func (j *jsonText) settle() { j.source.mark = j.InputOffset() }

func (j *jsonText) token() (jsontext.Token, error) {
	j.settle()
	return j.ReadToken()
}

// skip passes a value of any size.
func (j *jsonText) skip() error {
	for depth := j.StackDepth(); ; {
		if _, err := j.token(); err != nil || j.StackDepth() <= depth {
			return err
		}
	}
}

func (j *jsonText) lineAt(offset int64) int {
	unread := j.UnreadBuffer()
	return j.breaks + 1 - bytes.Count(unread[max(min(offset-j.InputOffset(), int64(len(unread))), 0):], []byte{'\n'})
}

func (j *jsonText) line() int { return j.lineAt(j.InputOffset()) }

// explain quotes none of the file's values, which may be personal.
func (j *jsonText) explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case j.source.failure != nil:
		return j.source.failure
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fault.Invalid("line %d: the JSON ends too soon, so the file may be cut short: send it again", j.breaks+1)
	case ok:
		return fault.Invalid("line %d is not valid JSON in UTF-8 (%v): mend it", j.lineAt(syntax.ByteOffset), syntax.Err)
	}
	return err
}
