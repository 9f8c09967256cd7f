package bench

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/test/harness"
)

// measured is a stage's time and peak memory.
type measured struct {
	took time.Duration
	peak int64
}

var stages = []string{"ingest", "run", "shadow", "consolidate"}

// throughStages takes a workload through each stage, in a process of its own. The shadow run reads all three versions.
func (o orders) throughStages(b *testing.B, file string) (all []measured) {
	install := published(b)
	key := install.Key("tenant-admin")
	took, peak := alone(b, install, "ingest", "erp.orders", file)
	all = append(all, measured{took, peak})
	draftSurcharge(b, install)
	for _, work := range []func(harness.API){
		func(api harness.API) { o.run(b, api) },
		func(api harness.API) { o.shadow(b, api) },
		consolidate,
	} {
		server := install.Serve()
		countStaged(b, server.API(key), o.rows())
		took := timed(func() { work(server.API(key)) })
		all = append(all, measured{took, server.Stop()})
	}
	server := install.Serve()
	countStaged(b, server.API(key), int(o))
	o.checkModel(b, server.API(key))
	server.Stop()
	require.NoError(b, os.RemoveAll(install.Dir))
	return all
}

// The floor is the same work on the standard workload, twice before and once after. It needs about 15 GB of disk.
func BenchmarkTenTimesTheData(b *testing.B) {
	const large = 10 * standard
	file := standard.write(b)
	floors := [][]measured{standard.throughStages(b, file), standard.throughStages(b, file)}
	ours := large.throughStages(b, large.write(b))
	floors = append(floors, standard.throughStages(b, file))
	for i, stage := range stages {
		f := figure{work: "Ten times the data: " + stage, target: 12, ours: []time.Duration{ours[i].took}, peak: ours[i].peak}
		for _, floor := range floors {
			f.floor = append(f.floor, floor[i].took)
		}
		f.report(b)
	}
}
