package harness

import "testing"

// Temporal starts a bare Temporal server with the embedded one's settings, and returns its address.
func Temporal(t testing.TB) string { return new(Cluster).startTemporal(t, t.TempDir()) }
