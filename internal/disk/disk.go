// Package disk recognises a full disk.
//
// Inside the platform a full disk is no fault, since a fault is final: it fails a task or a
// file. It stays the error that it was until it reaches a caller, or a task that can wait.
package disk

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"syscall"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// Full is what a caller is told. It names no path.
const Full = "the server's disk is full: try again once its operator has made room"

// fullWords are the system's and SQLite's. DuckDB and Temporal pass them on only as text.
var fullWords = []string{syscall.ENOSPC.Error(), syscall.EDQUOT.Error(), "database or disk is full"}

// IsFull reports whether an error came of a full disk. A fault never did, whatever text it quotes,
// so the failure of a server that a tenant names must be one by the time that it gets here.
func IsFull(err error) bool { return !fault.Is(err) && causedByFull(err) }

// causedByFull reads only the innermost errors. Those around them add names, which users choose.
func causedByFull(err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return slices.ContainsFunc(joined.Unwrap(), causedByFull)
	}
	if cause := errors.Unwrap(err); cause != nil {
		return causedByFull(cause)
	}
	return err != nil && slices.ContainsFunc(fullWords, func(words string) bool { return strings.Contains(strings.ToLower(err.Error()), words) })
}

// Folder stands for the disk that it is on. The empty one is never full.
type Folder string

// Free returns the bytes that can still be written.
func (f Folder) Free() (uint64, error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(string(f), &stat); err != nil {
		return 0, err
	}
	if stat.Blocks == 0 {
		return math.MaxInt64, nil // it keeps no count
	}
	return stat.Bavail * uint64(stat.Bsize), nil
}

// leastFree is what the databases need to open, or to record a task.
const leastFree = 1 << 20

// Check returns an error that IsFull knows, if there is next to no room.
func (f Folder) Check() error {
	if free, err := f.Free(); err == nil && free < leastFree {
		return fmt.Errorf("%s: %w", f, syscall.ENOSPC)
	}
	return nil
}

// Explains is IsFull, or any error of the platform's own while there is no room: SQLite
// may then report only an I/O error, and Temporal a timeout.
func (f Folder) Explains(err error) bool {
	return IsFull(err) || err != nil && !fault.Is(err) && f.Check() != nil
}
