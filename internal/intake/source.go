package intake

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// document is JSON text that can be read more than once.
type document interface {
	open() (io.Reader, error)
	// line is 0 if the text's lines are not the user's.
	line(offset int64) int64
}

// source is JSON, maybe gzipped, that can be read more than once.
type source struct {
	content           io.ReaderAt
	size              int64
	maxBytes, maxRows int64
}

var gzipMagic = []byte{0x1f, 0x8b}

// open returns the JSON as UTF-8.
func (s source) open() (io.Reader, error) {
	plain, _, err := inflate(bufio.NewReaderSize(io.NewSectionReader(s.content, 0, s.size), int(min(s.size, 256<<10))))
	if err != nil {
		return nil, err
	}
	return asUTF8(plain), nil
}

// inflate tells gzip by its first bytes, since names and content types lie.
func inflate(content *bufio.Reader) (plain io.Reader, zipped bool, err error) {
	if magic, _ := content.Peek(len(gzipMagic)); !bytes.Equal(magic, gzipMagic) {
		return content, false, nil
	}
	inflated, err := gzip.NewReader(content)
	if err != nil {
		return nil, true, brokenGzip(err)
	}
	return gzipReader{inflated}, true, nil
}

func asUTF8(text io.Reader) io.Reader {
	buffered := bufio.NewReader(text)
	if first, err := buffered.Peek(1); err != nil {
		return failedReader{err}
	} else if first[0] < utf8.RuneSelf {
		return buffered // it has no byte-order mark
	}
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
}

type failedReader struct{ err error }

func (f failedReader) Read([]byte) (int, error) {
	return 0, f.err
}

type gzipReader struct{ inflated io.Reader }

func (g gzipReader) Read(p []byte) (int, error) {
	n, err := g.inflated.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = brokenGzip(err)
	}
	return n, err
}

func brokenGzip(err error) error {
	return fault.Invalid("the gzip data is damaged or cut short (%v): send it again", err)
}

func (s source) line(offset int64) int64 { return lineAt(s, offset) }

// lineAt returns the line of an offset in the JSON.
func lineAt(d document, offset int64) int64 {
	var breaks lineCounter
	if text, err := d.open(); err == nil {
		_, _ = io.CopyN(&breaks, text, offset) // what could be read is what counts
	}
	return int64(breaks) + 1
}

type lineCounter int64

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte{'\n'}))
	return len(p), nil
}

// meter enforces the limits on size before the decoder can buffer past them.
type meter struct {
	text     io.Reader
	maxBytes int64
	// read counts the bytes handed on, and recordStart is where the current record began.
	read, recordStart int64
}

func (m *meter) Read(p []byte) (int, error) {
	if m.read-m.recordStart > maxRecordBytes {
		return 0, fault.Exhausted("the record is over %d MB: split it, and put records in an array or one on each line", maxRecordBytes>>20)
	}
	n, err := m.text.Read(p)
	if m.read += int64(n); m.read > m.maxBytes {
		return 0, fault.Exhausted("the request is over %d MB once inflated: send fewer records at a time", m.maxBytes>>20)
	}
	return n, err
}
