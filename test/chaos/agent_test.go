package chaos

import (
	"context"
	cryptorand "crypto/rand"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// A file is a write, and a batch of its own whose id has the write's number.
type file struct {
	table *table
	n     int
	write write
}

// An agent drops files in a tenant's bucket: most in order, some late, and some again.
type agent struct {
	tenant   *tenant
	progress *tally

	mu sync.Mutex
	// held files have not been dropped yet. The first loaded of the dropped ones have been through a whole run.
	held, dropped []file
	loaded        int
}

func (a *agent) step(_ context.Context, random *rand.Rand) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	tables := slices.DeleteFunc(slices.Clone(a.tenant.tables), func(t *table) bool { return !t.fromFiles })
	f := file{table: tables[random.IntN(len(tables))], write: drawWrite(random, "f")}
	f.n = f.table.history.add(f.write)
	switch draw, pick := random.IntN(10), random.Int(); {
	case draw < 2 || f.n == 1: // so that even a short run has a file that can be late
		a.held = append(a.held, f)
		return nil
	case draw < 4 && len(a.held) > 0 && a.loaded > 0:
		i := pick % len(a.held)
		late := a.held[i]
		a.held = slices.Delete(a.held, i, i+1)
		a.progress.add(lateFiles)
		if err := a.drop(late); err != nil {
			return err
		}
	case draw < 6 && len(a.dropped) > 0:
		if err := a.redeliver(pick % len(a.dropped)); err != nil {
			return err
		}
	}
	return a.drop(f)
}

// redeliver overwrites only a file that is loaded, since a run leaves one that changes under it for the next.
func (a *agent) redeliver(i int) error {
	a.progress.add(redeliveredFiles)
	if i < a.loaded && i%2 == 0 {
		return a.put(a.dropped[i], "")
	}
	return a.put(a.dropped[i], fmt.Sprint("-again-", len(a.dropped)))
}

func (a *agent) drop(f file) error {
	a.dropped = append(a.dropped, f)
	a.progress.add(files)
	return a.put(f, "")
}

func (a *agent) put(f file, suffix string) error {
	metadata := map[string]string{"TableName": f.table.name, "Erp": "protheus", "BatchId": strconv.Itoa(f.n), "MessageNumber": "1"}
	return a.tenant.bucket(fmt.Sprintf("%s-%d%s.json", f.table.name, f.n, suffix), metadata, []byte(`{"rows": `+f.write.json(f.n, "DELETED")+"}"))
}

// expect notes which files are in the bucket, and returns what to call once a run that starts later has completed.
func (a *agent) expect() (loaded func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	dropped := len(a.dropped)
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		for _, f := range a.dropped[a.loaded:dropped] {
			f.table.history.acknowledge(f.n)
			f.table.staging.arrived(f.n, f.write)
		}
		a.loaded = dropped
	}
}

// load runs the connection, for every tenant.
func (in *installation) load(ctx context.Context, agents []*agent) error {
	var expected []func()
	for _, a := range agents {
		expected = append(expected, a.expect())
	}
	home, started := in.tenants[0], &pb.Load{}
	if err := home.call(ctx, "POST", "/api/v1/connections/erp/run", &pb.RunConnectionRequest{IdempotencyKey: cryptorand.Text()}, started); err != nil {
		return err
	}
	if err := home.awaitTask(ctx, started.Task); err != nil {
		return err
	}
	for _, loaded := range expected {
		loaded()
	}
	in.progress.add(loads)
	return nil
}
