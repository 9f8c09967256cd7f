// Package duckdb is the embedded warehouse: one DuckDB file for each tenant.
package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
)

// Config is what Open needs. Only Dir is required.
type Config struct {
	Dir string
	// MemoryLimit is the bytes that one tenant's work may hold before it spills to disk.
	MemoryLimit int64
	// SpillLimit is the bytes that one tenant may spill.
	SpillLimit int64
	// MaxOpen is how many files stay open while idle. Files in use are never closed.
	MaxOpen int
	// QueryTimeout limits Query, and not Build. ResultLifetime is how long its pages can be read.
	QueryTimeout, ResultLifetime time.Duration
	// Now is the wall clock that counters follow.
	Now func() time.Time
	Log *zap.Logger
}

const (
	defaultMemoryLimit = 1536 << 20
	defaultSpillLimit  = 20 << 30
	// maxQueries is how many of a tenant's interactive queries run at once. Others wait.
	maxQueries     = 8
	defaultMaxOpen = 16
)

// Warehouse implements warehouse.Warehouse.
type Warehouse struct {
	config  Config
	results results
	compute computeMeter

	mu     sync.Mutex
	slots  map[string]*slot
	uses   int64
	closed bool
	busy   sync.WaitGroup
	// snapshot is set while a backup is made.
	snapshot *Snapshot
}

// A slot outlives its file's opening and closing, which happen under its own
// lock so that one tenant's checkpoint never holds up another tenant.
type slot struct {
	// Guarded by Warehouse.mu.
	users   int
	lastUse int64

	mu sync.Mutex
	db *database
}

// Open prepares the folder. Tenants' files are opened as they are used.
func Open(config Config) (*Warehouse, error) {
	// The driver reads a path as a URL.
	if strings.ContainsAny(config.Dir, "?%") {
		return nil, fmt.Errorf("DuckDB cannot open files under %q: choose a data directory without ? or %%", config.Dir)
	}
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("create warehouse folder: %w", err)
	}
	config.MemoryLimit = cmp.Or(config.MemoryLimit, defaultMemoryLimit)
	config.SpillLimit = cmp.Or(config.SpillLimit, defaultSpillLimit)
	config.MaxOpen = cmp.Or(config.MaxOpen, defaultMaxOpen)
	config.Log = cmp.Or(config.Log, zap.NewNop())
	if config.Now == nil {
		config.Now = time.Now
	}
	return &Warehouse{config: config, slots: map[string]*slot{}}, nil
}

// Close waits for work under way, then closes every file.
func (w *Warehouse) Close() error {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.results.close()
	w.busy.Wait()

	var errs []error
	for _, s := range w.slots {
		errs = append(errs, s.close())
	}
	return errors.Join(errs...)
}

var (
	errClosed  = errors.New("the warehouse is closed")
	validOwner = regexp.MustCompile(`^[0-9a-z_]+$`)
)

func (w *Warehouse) file(tenant string) string {
	return filepath.Join(w.config.Dir, "tenant_"+tenant+".duckdb")
}

// acquire returns a tenant's database, which stays open until release is called.
func (w *Warehouse) acquire(ctx context.Context, tenant string) (db *database, release func(), err error) {
	if !validOwner.MatchString(tenant) {
		return nil, nil, fmt.Errorf("%q is not a tenant id", tenant)
	}
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		return nil, nil, errClosed
	}
	s := w.slots[tenant]
	if s == nil {
		s = &slot{}
		w.slots[tenant] = s
	}
	s.users++
	w.busy.Add(1)
	snapshot := w.snapshot
	w.mu.Unlock()

	if snapshot != nil {
		snapshot.spare(tenant)
	}
	if db, err = w.hold(ctx, tenant, s); err != nil {
		w.release(s)
		return nil, nil, fmt.Errorf("open warehouse of tenant %s: %w", tenant, err)
	}
	return db, w.releaser(s, db), nil
}

func (w *Warehouse) releaser(s *slot, db *database) func() {
	return sync.OnceFunc(func() {
		db.holders.Add(-1)
		w.release(s)
	})
}

func (w *Warehouse) release(s *slot) {
	defer w.busy.Done()
	w.mu.Lock()
	s.users--
	w.uses++
	s.lastUse = w.uses
	tenant, idle := w.surplus()
	if idle == nil {
		w.mu.Unlock()
		return
	}
	// Nobody holds an idle slot's lock, and its next user must wait for the close.
	idle.users++
	idle.mu.Lock()
	w.mu.Unlock()

	if err := idle.close(); err != nil {
		w.config.Log.Error("close idle warehouse", zap.String("tenant", tenant), zap.Error(err))
	}
	idle.mu.Unlock()

	w.mu.Lock()
	defer w.mu.Unlock()
	if idle.users--; idle.users == 0 && idle.db == nil {
		delete(w.slots, tenant)
	}
}

// surplus returns the slot that has been idle longest, if too many are open.
func (w *Warehouse) surplus() (tenant string, oldest *slot) {
	if len(w.slots) <= w.config.MaxOpen {
		return "", nil
	}
	for id, s := range w.slots {
		if s.users == 0 && (oldest == nil || s.lastUse < oldest.lastUse) {
			tenant, oldest = id, s
		}
	}
	return tenant, oldest
}

func (s *slot) close() error {
	if s.db == nil {
		return nil
	}
	db := s.db
	s.db = nil
	return db.sql.Close()
}
