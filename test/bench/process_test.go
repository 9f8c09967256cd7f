package bench

import (
	"bytes"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/test/harness"
)

// sample reads a gauge until stop is called, which returns its highest value.
func sample(gauge func() int64) (stop func() int64) {
	var highest int64
	var sampling sync.WaitGroup
	stopped := make(chan struct{})
	sampling.Go(func() {
		for {
			highest = max(highest, gauge())
			select {
			case <-stopped:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	return func() int64 {
		close(stopped)
		sampling.Wait()
		return highest
	}
}

// alone times a command that starts and stops a stack of its own, so its memory is the client's and the server's together.
func alone(b *testing.B, install *harness.Install, args ...string) (took time.Duration, peak int64) {
	var output bytes.Buffer
	cmd := install.Command(args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	start := time.Now()
	require.NoError(b, cmd.Start())
	stop := sample(func() int64 { return harness.PeakMemory(cmd.Process.Pid) })
	err := cmd.Wait()
	took, peak = time.Since(start), stop()
	require.NoError(b, err, output.String())
	return took, peak
}
