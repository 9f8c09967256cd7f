package harness

import (
	"strings"
	"testing"
)

// Temporal starts a bare Temporal server with the embedded one's settings, and returns its own address, with no proxy between.
func Temporal(t testing.TB) string {
	c := &Cluster{}
	c.startTemporal(t, t.TempDir())
	return strings.TrimPrefix(urlsOf(c.temporal)()[0], "http://")
}
