package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/eclusa-data/eclusa/internal/fault"
)

func TestIsFull(t *testing.T) {
	for err, want := range map[error]bool{
		fmt.Errorf("spool: %w", &fs.PathError{Op: "write", Path: "a", Err: syscall.ENOSPC}): true,
		syscall.EDQUOT: true,
		errors.New(`IO Error: Could not write file "a": No space left on device`):           true,
		errors.New("catalog: commit: database or disk is full (13)"):                        true,
		errors.New("googleapi: Error 403: Quota exceeded"):                                  false,
		fault.OutOfRange("No space left on device"):                                         false,
		errors.Join(fs.ErrClosed, fmt.Errorf("sync: %w", syscall.ENOSPC)):                   true,
		&fs.PathError{Op: "open", Path: "no space left on device.csv", Err: syscall.EACCES}: false,
		fmt.Errorf("table database or disk is full: %w", errors.New("timeout")):             false,
		nil: false,
	} {
		assert.Equal(t, want, IsFull(err), "%v", err)
		assert.Equal(t, want, Folder("").Explains(err), "%v", err)
	}
}
