// Package bench measures the real binary. `make bench` runs it.
package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"
)

// report has a line for each figure, with tabs between its cells.
var report []string

func TestMain(m *testing.M) {
	code := m.Run()
	if len(report) > 0 {
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
		_, _ = fmt.Fprintf(table, "\nWork\tMedian\tFloor\tRatio\tTarget\tPeak memory\t\n%s\n", strings.Join(report, "\n"))
		_ = table.Flush()
	}
	os.Exit(code)
}

// figure is one piece of work and its floor, measured by turns.
type figure struct {
	work        string
	ours, floor []time.Duration
	// target is the highest ratio that is wanted, if any. Missing it fails nothing, since machines differ.
	target float64
	peak   int64
}

func (f *figure) add(ours, floor time.Duration) {
	f.ours, f.floor = append(f.ours, ours), append(f.floor, floor)
}

func (f *figure) held(bytes int64) { f.peak = max(f.peak, bytes) }

func (f *figure) report(b *testing.B) {
	ours, floor := median(f.ours), median(f.floor)
	ratio, target, verdict := ours.Seconds()/floor.Seconds(), fmt.Sprint(f.target), ""
	if f.target == 0 {
		target = ""
	} else if ratio > f.target {
		verdict = "missed"
	}
	b.Logf("%s: %s; floor: %s", f.work, spread(f.ours), spread(f.floor))
	report = append(report, fmt.Sprintf("%s\t%s\t%s\t%.2f\t%s\t%d MB\t%s", f.work, rounded(ours), rounded(floor), ratio, target, f.peak/1e6, verdict))
}

func rounded(took time.Duration) string {
	if took < time.Second {
		return fmt.Sprintf("%.1f ms", took.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", took.Seconds())
}

func spread(times []time.Duration) string {
	return fmt.Sprintf("%s (%s to %s)", rounded(median(times)), rounded(slices.Min(times)), rounded(slices.Max(times)))
}

func percentile(times []time.Duration, percent int) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)*percent/100]
}

func median(times []time.Duration) time.Duration { return percentile(times, 50) }

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}
