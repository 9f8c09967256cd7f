package bigquery

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
)

// spoolMemory is how much of a request stays in memory. The rest goes to a temporary file.
const spoolMemory = 32 << 20

// spool keeps a request's encoded rows until all of them have proved valid. It can be read many times.
type spool struct {
	file     *os.File
	fileSize int64
	tail     []byte
}

// spooled is one row.
type spooled struct {
	id, message []byte
	// lacking has a 1 at the position of each value that a tombstone copies. It is empty if there is none.
	lacking []byte
}

func (s *spool) add(row spooled) (err error) {
	for _, part := range [][]byte{row.id, row.message, row.lacking} {
		s.tail = append(binary.AppendUvarint(s.tail, uint64(len(part))), part...)
	}
	if len(s.tail) < spoolMemory {
		return nil
	}
	if s.file == nil {
		if s.file, err = spoolFile(); err != nil {
			return err
		}
	}
	if _, err := s.file.Write(s.tail); err != nil {
		return fmt.Errorf("spool rows: %w", err)
	}
	s.fileSize, s.tail = s.fileSize+int64(len(s.tail)), s.tail[:0]
	return nil
}

// spoolFile has no name, so it goes when it is closed or the process ends.
func spoolFile() (*os.File, error) {
	file, err := os.CreateTemp("", "eclusa-rows-")
	if err != nil {
		return nil, fmt.Errorf("spool rows: %w", err)
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, fmt.Errorf("spool rows: %w", errors.Join(err, file.Close()))
	}
	return file, nil
}

// rows yields rows that the caller may keep.
func (s *spool) rows() iter.Seq2[spooled, error] {
	return func(yield func(spooled, error) bool) {
		source := bufio.NewReader(io.MultiReader(io.NewSectionReader(s.file, 0, s.fileSize), bytes.NewReader(s.tail)))
		for {
			var row spooled
			for _, part := range []*[]byte{&row.id, &row.message, &row.lacking} {
				size, err := binary.ReadUvarint(source)
				if errors.Is(err, io.EOF) && part == &row.id {
					return
				}
				if err == nil {
					*part = make([]byte, size)
					_, err = io.ReadFull(source, *part)
				}
				if err != nil {
					yield(row, fmt.Errorf("read spooled rows: %w", err))
					return
				}
			}
			if !yield(row, nil) {
				return
			}
		}
	}
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}
