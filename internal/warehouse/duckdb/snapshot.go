package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/translate"
)

// Snapshot is every tenant's file as of one instant, while work on them goes on.
//
// A file that was open is held by a transaction, and copied table by table. One that was
// closed is copied as it lies, by Save or by the first caller that wants to open it.
type Snapshot struct {
	warehouse *Warehouse
	dir       string
	// fixed is closed once the instant is, after which the two maps are only read.
	fixed  chan struct{}
	open   map[string]*heldFile
	closed map[string]func() error
}

type heldFile struct {
	db      *database
	conn    *sql.Conn
	release func()
}

// Snapshot fixes the instant, which waits for no write or query. The files will be saved in dir.
// There is one snapshot at a time, and the caller closes it.
func (w *Warehouse) Snapshot(ctx context.Context, dir string) (*Snapshot, error) {
	s := &Snapshot{warehouse: w, dir: dir, fixed: make(chan struct{}), open: map[string]*heldFile{}, closed: map[string]func() error{}}
	w.mu.Lock()
	if w.closed || w.snapshot != nil {
		w.mu.Unlock()
		return nil, errors.New("the warehouse is closed, or is being copied already")
	}
	w.snapshot = s
	slots := maps.Clone(w.slots)
	for _, slot := range slots {
		slot.users++
		w.busy.Add(1)
	}
	w.mu.Unlock()

	for tenant, slot := range slots {
		// A file that does not open is copied as it lies.
		if db, err := w.hold(ctx, tenant, slot); err != nil {
			w.release(slot)
		} else {
			s.open[tenant] = &heldFile{db: db, release: w.releaser(slot, db)}
		}
	}
	err := errors.Join(s.listClosed(), s.begin(context.WithoutCancel(ctx)))
	close(s.fixed)
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("snapshot of the warehouse: %w", err)
	}
	return s, nil
}

// begin stops every clock meanwhile, so no tenant's file gets rows that came from another's future.
func (s *Snapshot) begin(ctx context.Context) (err error) {
	for _, file := range s.open {
		file.db.clock.mu.Lock()
		defer file.db.clock.mu.Unlock()
	}
	for _, file := range s.open {
		if file.conn, err = file.db.sql.Conn(ctx); err != nil {
			return err
		}
		// A transaction takes its view of a file at its first read.
		if _, err := file.conn.ExecContext(ctx, `BEGIN; SELECT version FROM eclusa.format`); err != nil {
			return err
		}
	}
	return nil
}

func (s *Snapshot) listClosed() error {
	entries, err := os.ReadDir(s.warehouse.config.Dir)
	for _, entry := range entries {
		tenant := strings.TrimSuffix(strings.TrimPrefix(entry.Name(), "tenant_"), ".duckdb")
		if path := s.warehouse.file(tenant); filepath.Base(path) == entry.Name() && s.open[tenant] == nil {
			s.closed[tenant] = sync.OnceValue(func() error { return s.keep(path) })
		}
	}
	return err
}

// spare returns once a tenant's file may change. A failure to copy it is Save's to report.
func (s *Snapshot) spare(tenant string) {
	<-s.fixed
	if save := s.closed[tenant]; save != nil {
		_ = save()
	}
}

// keep copies a file that nobody has open, with any log that a crash left.
func (s *Snapshot) keep(path string) error {
	if err := s.copyFile(path + ".wal"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.copyFile(path)
}

func (s *Snapshot) copyFile(path string) error {
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(filepath.Join(s.dir, filepath.Base(path)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// Save writes the files.
func (s *Snapshot) Save(ctx context.Context) error {
	for tenant, file := range s.open {
		if err := s.export(ctx, tenant, file.conn); err != nil {
			return fmt.Errorf("copy warehouse of tenant %s: %w", tenant, err)
		}
		file.close()
	}
	for tenant, save := range s.closed {
		if err := errors.Join(ctx.Err(), save()); err != nil {
			return fmt.Errorf("copy warehouse of tenant %s: %w", tenant, err)
		}
	}
	return nil
}

// export goes through the tenant's spill folder, the only one that its sandbox lets it write in.
func (s *Snapshot) export(ctx context.Context, tenant string, conn *sql.Conn) error {
	source := s.warehouse.file(tenant)
	folder := filepath.Join(source+".tmp", "snapshot")
	if err := errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o700)); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	draft, steady := filepath.Join(folder, filepath.Base(source)), context.WithoutCancel(ctx)
	if _, err := conn.ExecContext(steady, `ATTACH `+translate.String(draft)+` AS snapshot`); err != nil {
		return err
	}
	_, err := conn.ExecContext(ctx, `COPY FROM DATABASE `+quote("tenant_"+tenant)+` TO snapshot`)
	if err == nil {
		_, err = conn.ExecContext(steady, `COMMIT`)
	} else {
		_, _ = conn.ExecContext(steady, `ROLLBACK`)
	}
	_, detachErr := conn.ExecContext(steady, `DETACH DATABASE IF EXISTS snapshot`)
	if err := errors.Join(err, detachErr); err != nil {
		return err
	}
	return s.keep(draft)
}

func (f *heldFile) close() {
	if f.conn != nil {
		_, _ = f.conn.ExecContext(context.Background(), `ROLLBACK`) // an export has ended the transaction already
		_ = f.conn.Close()
		f.conn = nil
	}
	f.release()
}

// Close lets go of the instant.
func (s *Snapshot) Close() {
	for _, file := range s.open {
		file.close()
	}
	s.warehouse.mu.Lock()
	defer s.warehouse.mu.Unlock()
	s.warehouse.snapshot = nil
}
