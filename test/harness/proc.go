package harness

import (
	"fmt"
	"os"
	"strings"
)

// PeakMemory is the most bytes that a running process has held. It is 0 once that has ended, and off Linux.
func PeakMemory(pid int) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int64
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10
}

// OpenFiles counts a running process's files. It is 0 off Linux.
func OpenFiles(pid int) int {
	files, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	return len(files)
}
