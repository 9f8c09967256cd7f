package chaos

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// The model of a table is the list of writes that were sent to it. A write is a request or a file, and
// each of its rows carries its number. For one key, a higher number is a newer version:
//
//	write 1  acknowledged  a, b
//	write 2  acknowledged  b deleted
//	write 3  unanswered    a, c
//
// A reader may now see {a: 1} or {a: 3, c: 3}, and once it has seen the second, never the first.
// {a: 3} has lost a row, and {a: 1, b: 1} has revived a record.

var (
	errLost     = errors.New("lost")
	errDoubled  = errors.New("doubled")
	errRevived  = errors.New("revived")
	errInvented = errors.New("never sent")
	errMixed    = errors.New("of another version")
)

// A row is one version of a record.
type row struct {
	Key     string `json:"id"`
	Write   int    `json:"n,string"`
	Deleted bool   `json:"mdmDeleted"`
	// Version and Task are those of the run that wrote a data model's row.
	Version int    `json:"version,string"`
	Task    string `json:"mdmTaskId"`
}

// A write says of each of its keys whether it is a tombstone.
type write map[string]bool

// A history is every write that was sent to a table, numbered from 1.
type history struct {
	mu           sync.Mutex
	writes       []write
	acknowledged map[int]bool
}

func (h *history) add(w write) (n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.writes = append(h.writes, w)
	return len(h.writes)
}

func (h *history) acknowledge(n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.acknowledged == nil {
		h.acknowledged = map[int]bool{}
	}
	h.acknowledged[n] = true
}

func (h *history) snapshot() (writes []write, acknowledged map[int]bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clip(h.writes), maps.Clone(h.acknowledged)
}

func checkSent(writes []write, r row) error {
	if r.Write >= 1 && r.Write <= len(writes) {
		if deleted, sent := writes[r.Write-1][r.Key]; sent && deleted == r.Deleted {
			return nil
		}
	}
	return fmt.Errorf("%w: %+v", errInvented, r)
}

// checkVersions takes every row of a table that is never consolidated. An acknowledged write must be there
// once, and another once or not at all. It counts those others that are there.
func (h *history) checkVersions(rows []row) (unacknowledged int, err error) {
	writes, acknowledged := h.snapshot()
	stored := make([]write, len(writes))
	for _, r := range rows {
		if err := checkSent(writes, r); err != nil {
			return 0, err
		}
		if stored[r.Write-1] == nil {
			stored[r.Write-1] = write{}
		}
		if _, twice := stored[r.Write-1][r.Key]; twice {
			return 0, fmt.Errorf("%w: %+v", errDoubled, r)
		}
		stored[r.Write-1][r.Key] = r.Deleted
	}
	for i, sent := range writes {
		switch n := i + 1; {
		case len(stored[i]) == 0 && !acknowledged[n]:
		case len(stored[i]) < len(sent):
			return 0, fmt.Errorf("%w: write %d has %d of its %d rows", errLost, n, len(stored[i]), len(sent))
		case !acknowledged[n]:
			unacknowledged++
		}
	}
	return unacknowledged, nil
}

// A floor is each key's newest write among those that are known to have arrived somewhere.
type floor map[string]int

func (f floor) raise(n int, w write) {
	for key := range w {
		f[key] = max(f[key], n)
	}
}

func (f floor) merge(other floor) {
	for key, n := range other {
		f[key] = max(f[key], n)
	}
}

// A view is the current records of a table, or of a data model that is made from it.
type view struct {
	sql     string
	history *history

	mu    sync.Mutex
	floor floor
}

func newView(name string, h *history) *view {
	return &view{sql: "SELECT id, n FROM deduplicated_" + name + " ORDER BY id", history: h, floor: floor{}}
}

// known is what any read that starts from now on must reflect.
func (v *view) known() floor {
	v.mu.Lock()
	defer v.mu.Unlock()
	return maps.Clone(v.floor)
}

func (v *view) learn(f floor) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.floor.merge(f)
}

// arrived records that a write is in the view.
func (v *view) arrived(n int, w write) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.floor.raise(n, w)
}

// check takes what was known before a read began, and the records that it got. Writes are whole,
// so one row shows that the rest of its write has arrived: in this read, and in every later one.
func (v *view) check(known floor, records []row) error {
	writes, _ := v.history.snapshot()
	seen := map[string]int{}
	for _, r := range records {
		if err := checkSent(writes, r); err != nil {
			return err
		}
		if seen[r.Key] != 0 {
			return fmt.Errorf("%w: %+v", errDoubled, r)
		}
		seen[r.Key] = r.Write
		known.raise(r.Write, writes[r.Write-1])
	}
	for key, least := range known {
		deletes := func(w write) bool { return w[key] }
		switch n, present := seen[key]; {
		case present && n < least && slices.ContainsFunc(writes[n:least], deletes):
			return fmt.Errorf("%w: %s is at write %d, and was deleted by write %d or before", errRevived, key, n, least)
		case present && n < least:
			return fmt.Errorf("%w: %s is at write %d, and write %d had arrived", errLost, key, n, least)
		case !present && !slices.ContainsFunc(writes[least-1:], deletes):
			return fmt.Errorf("%w: %s is absent, and write %d had arrived", errLost, key, least)
		}
	}
	v.learn(known)
	return nil
}

// A run is what a completed task says that it did.
type run struct {
	version, written int
	incremental      bool
}

// checkRuns takes every row of a data model that is never consolidated, oldest first, and its runs by task.
func checkRuns(runs map[string]run, rows []row) error {
	type version struct {
		key   string
		write int
	}
	written, lastWriter := map[string]int{}, map[version]string{}
	for _, r := range rows {
		by, completed := runs[r.Task]
		earlier := lastWriter[version{r.Key, r.Write}]
		switch {
		case !completed:
			return fmt.Errorf("%w by a completed task: %+v", errInvented, r)
		case r.Version != by.version:
			return fmt.Errorf("%w than its task's %d: %+v", errMixed, by.version, r)
		case earlier == r.Task, earlier != "" && by.incremental:
			return fmt.Errorf("%w: task %s had written %+v", errDoubled, earlier, r)
		}
		lastWriter[version{r.Key, r.Write}] = r.Task
		written[r.Task]++
	}
	for task, by := range runs {
		if written[task] < by.written {
			return fmt.Errorf("%w: task %s has %d of its %d rows", errLost, task, written[task], by.written)
		} else if written[task] > by.written {
			return fmt.Errorf("%w: task %s has %d rows, and wrote %d", errDoubled, task, written[task], by.written)
		}
	}
	return nil
}
