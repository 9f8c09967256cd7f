package doctor

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"

	"github.com/dustin/go-humanize"
	_ "modernc.org/sqlite" // the driver

	"github.com/eclusa-data/eclusa/internal/datadir"
	"github.com/eclusa-data/eclusa/internal/disk"
)

const (
	directoryCheck = "data directory"
	leastFreeBytes = 1 << 30
)

// DataDir checks a data directory, which a server may be using. It does not create one.
func DataDir(dir datadir.Dir) []Finding {
	path := string(dir)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return []Finding{{Check: directoryCheck, Status: Warning, Detail: path + " does not exist yet", Fix: "the first command makes it; if you expected data, set data-dir"}}
	}
	free, freeErr := dir.Disk().Free()
	if err = cmp.Or(err, dir.Disk().Check(), freeErr); err == nil {
		err = TryWriting(path)
	}
	if disk.IsFull(err) {
		return []Finding{Failed(directoryCheck, err, "make room: a running server then goes on by itself")}
	} else if err != nil {
		return []Finding{Failed(directoryCheck, err, "set data-dir to a folder that this user may write")}
	}
	findings := []Finding{Fine(directoryCheck, "%s is writable, with %s free", path, humanize.IBytes(free))}
	if free < leastFreeBytes {
		findings[0].Status, findings[0].Fix = Warning, "make room: on a full disk intake is refused, and tasks wait"
	}
	if info.Mode().Perm()&0o077 != 0 {
		findings = append(findings, Finding{Check: directoryCheck, Status: Warning, Detail: "other users may enter " + path, Fix: "chmod 700 on the folder"})
	}
	return findings
}

// TryWriting fails unless files can be made in a folder. An empty name is the temporary folder.
func TryWriting(folder string) error {
	file, err := os.CreateTemp(folder, "doctor-")
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// SQLite checks a catalog's file for damage, without migrating it.
func SQLite(ctx context.Context, path string) Finding {
	const check = "catalog"
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_pragma=busy_timeout(10000)"}).String())
	if err != nil {
		return Failed(check, err, "")
	}
	defer db.Close()
	var verdict string
	if err = db.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err == nil && verdict != "ok" {
		err = errors.New(verdict)
	}
	if err != nil {
		return Failed(check, fmt.Errorf("%s: %w", path, err), "if this user may read it, it is damaged: restore the data directory from a backup")
	}
	return Fine(check, "%s is sound", path)
}
