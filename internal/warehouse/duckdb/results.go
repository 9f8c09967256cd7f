package duckdb

import (
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/internal/schema"
)

const (
	// resultCatalog is a database in memory beside each tenant's file. It shares the tenant's memory limit.
	resultCatalog = "results"
	// A tenant's oldest result makes way for a new one.
	maxResultsPerTenant = 16
)

// A result is the rows of a finished query. It keeps its database open until it is discarded.
type result struct {
	id, tenant string
	columns    []schema.Field
	rows       int64

	db      *database
	release func()
	log     *zap.Logger
	expiry  *time.Timer

	reading   sync.RWMutex
	discarded bool
}

func (r *result) table() string { return resultCatalog + ".main." + quote(r.id) }

func (r *result) discard() {
	r.reading.Lock()
	defer r.reading.Unlock()
	r.discarded = true
	if _, err := r.db.sql.Exec("DROP TABLE IF EXISTS " + r.table()); err != nil && r.db.valid.Err() == nil {
		r.log.Error("drop query result", zap.String("tenant", r.tenant), zap.Error(err))
	}
	r.release()
}

// results are those that have pages left to read. The zero value is ready.
type results struct {
	mu sync.Mutex
	// byTenant lists them oldest first.
	byTenant map[string][]*result
	closed   bool
}

func (rs *results) keep(r *result, lifetime time.Duration) {
	rs.mu.Lock()
	if rs.byTenant == nil {
		rs.byTenant = map[string][]*result{}
	}
	kept := append(rs.byTenant[r.tenant], r)
	rs.byTenant[r.tenant] = kept
	r.expiry = time.AfterFunc(lifetime, func() { rs.remove(r) })
	var surplus *result
	if rs.closed {
		surplus = r
	} else if len(kept) > maxResultsPerTenant {
		surplus = kept[len(kept)-1-maxResultsPerTenant]
	}
	rs.mu.Unlock()
	if surplus != nil {
		rs.remove(surplus)
	}
}

func (rs *results) find(tenant, id string) *result {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, r := range rs.byTenant[tenant] {
		if r.id == id {
			return r
		}
	}
	return nil
}

func (rs *results) remove(r *result) {
	rs.mu.Lock()
	index := slices.Index(rs.byTenant[r.tenant], r)
	if index < 0 {
		rs.mu.Unlock()
		return
	}
	r.expiry.Stop()
	if rs.byTenant[r.tenant] = slices.Delete(rs.byTenant[r.tenant], index, index+1); len(rs.byTenant[r.tenant]) == 0 {
		delete(rs.byTenant, r.tenant)
	}
	rs.mu.Unlock()
	r.discard()
}

func (rs *results) close() {
	rs.mu.Lock()
	rs.closed = true
	rs.mu.Unlock()
	rs.removeIf(func(*result) bool { return true })
}

func (rs *results) removeIf(unwanted func(*result) bool) {
	rs.mu.Lock()
	var all []*result
	for _, kept := range rs.byTenant {
		all = append(all, kept...)
	}
	rs.mu.Unlock()
	for _, r := range all {
		if unwanted(r) {
			rs.remove(r)
		}
	}
}
