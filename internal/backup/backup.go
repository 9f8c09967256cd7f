// Package backup copies an embedded installation as of one instant, and brings it back.
//
// The platform loses nothing to kill -9, so what its stores hold at any one instant is a whole
// installation: a run's rows, watermark and receipt are in it or not, and its task carries on
// from there. Temporal is left out, since a server starts every unfinished task and makes
// every schedule from the catalog.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/eclusa-data/eclusa/internal/datadir"
	"github.com/eclusa-data/eclusa/internal/fault"
)

// Snapshot is a warehouse as of an instant.
type Snapshot interface {
	Save(context.Context) error
	Close()
}

// Source is a data directory that this process hosts.
type Source struct {
	Dir datadir.Dir
	// Warehouse fixes an instant, to be saved in a folder. It is nil if no stack is running.
	Warehouse func(ctx context.Context, dir string) (Snapshot, error)
}

// Write writes the archive. After an error, what was written does not pass for one.
func (s Source) Write(ctx context.Context, to io.Writer) error {
	if s.Warehouse != nil {
		if err := s.checkRoom(); err != nil {
			return err
		}
	}
	draft, err := os.MkdirTemp(s.Dir.Spool(), "backup")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	taken, err := s.copyTo(ctx, datadir.Dir(draft))
	if err != nil {
		return err
	}
	return pack(ctx, to, draft, taken)
}

func (s Source) copyTo(ctx context.Context, draft datadir.Dir) (taken time.Time, err error) {
	// Writers of the catalog and the low-latency store wait from here until thaw.
	var databases []*frozenSQLite
	for _, path := range [][2]string{{s.Dir.Catalog(), draft.Catalog()}, {s.Dir.LowLatency(), draft.LowLatency()}} {
		if _, err := os.Stat(path[0]); errors.Is(err, fs.ErrNotExist) && path[0] != s.Dir.Catalog() {
			continue
		}
		db, err := freeze(ctx, path[0], path[1])
		if err != nil {
			return taken, fmt.Errorf("%s: %w", path[0], err)
		}
		defer db.close()
		databases = append(databases, db)
	}
	// Before the warehouse, so that a file that is missing here has its rows there.
	for _, path := range append(s.Dir.Identity(), s.Dir.Landing()) {
		if err := linkTree(path, filepath.Join(string(draft), filepath.Base(path))); err != nil {
			return taken, err
		}
	}
	var rows Snapshot
	if s.Warehouse == nil {
		err = linkTree(s.Dir.Warehouse(), draft.Warehouse())
	} else if err = os.Mkdir(draft.Warehouse(), 0o700); err == nil {
		rows, err = s.Warehouse(ctx, draft.Warehouse())
	}
	if err != nil {
		return taken, err
	}
	taken = time.Now()
	for _, db := range databases {
		db.thaw()
	}

	if rows != nil {
		defer rows.Close()
		if err := rows.Save(ctx); err != nil {
			return taken, err
		}
	}
	for _, db := range databases {
		if err := db.save(ctx); err != nil {
			return taken, fmt.Errorf("copy %s: %w", filepath.Base(db.target), err)
		}
	}
	return taken, forgetTemporal(ctx, draft.Catalog())
}

// checkRoom keeps a backup from filling the disk under a running server.
func (s Source) checkRoom() error {
	var total, largest int64
	for _, folder := range []string{filepath.Dir(s.Dir.Catalog()), filepath.Dir(s.Dir.LowLatency()), s.Dir.Warehouse()} {
		entries, _ := os.ReadDir(folder) // the copy reports one that cannot be read
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil {
				total, largest = total+info.Size(), max(largest, info.Size())
			}
		}
	}
	free, err := s.Dir.Disk().Free()
	if err != nil {
		return err
	}
	if needed := uint64(total + largest); needed > free {
		return fault.Exhausted("a backup needs %s in %s while it is made, and %s is free: make room, or stop the server first",
			humanize.IBytes(needed), s.Dir, humanize.IBytes(free))
	}
	return nil
}
