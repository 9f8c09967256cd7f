// Package datadir lays out the data directory, and lets the processes that
// share it find each other.
//
// One process at a time is its host, and runs the stack. Other commands are
// the host's guests. A host that started only for its own command waits for
// its guests before it stops. Both facts are file locks, so a killed process
// holds neither.
package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/eclusa-data/eclusa/internal/disk"
)

// Dir is a data directory's absolute path.
type Dir string

// Open makes the directory if it is missing. Only its owner can enter a new one.
func Open(path string) (Dir, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(path, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("data directory: %w", err)
	}
	return Dir(path), nil
}

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// Disk is the one that holds the directory.
func (d Dir) Disk() disk.Folder { return disk.Folder(d) }

// Catalog is the catalog's file, in a folder that Claim makes.
func (d Dir) Catalog() string { return filepath.Join(d.path("catalog"), "catalog.db") }

// Warehouse is the folder of the tenants' files.
func (d Dir) Warehouse() string { return d.path("warehouse") }

// LowLatency is the SQLite file of the low-latency copies.
func (d Dir) LowLatency() string { return filepath.Join(d.path("lowlatency"), "records.db") }

// Temporal is the folder of Temporal's database.
func (d Dir) Temporal() string { return d.path("temporal") }

// Landing holds the files of batch loads, in a folder for each tenant.
func (d Dir) Landing() string { return d.path("landing") }

// Spool is a folder for temporary files, which Claim empties.
func (d Dir) Spool() string { return d.path("spool") }

// TLS holds the local certificate.
func (d Dir) TLS() string { return d.path("tls") }

// SecretKey is the file of the key that encrypts stored credentials.
func (d Dir) SecretKey() string { return d.path("secret.key") }

// Identity is what a copy of the directory needs besides its stores: its format, keys and certificate.
func (d Dir) Identity() []string {
	return []string{d.path(formatFile), d.path("operator.key"), d.SecretKey(), d.TLS()}
}

// OperatorKey returns the key that local commands use, or "" if there is none.
func (d Dir) OperatorKey() (string, error) {
	key, err := os.ReadFile(d.path("operator.key"))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(key)), err
}

// SaveOperatorKey stores the key for its owner's eyes only.
func (d Dir) SaveOperatorKey(key string) error { return d.replace("operator.key", []byte(key+"\n")) }

func (d Dir) replace(name string, content []byte) error {
	draft := filepath.Join(d.Spool(), name)
	if err := os.WriteFile(draft, content, 0o600); err != nil {
		return err
	}
	// The announcement is void after a crash, and every command would wait for its flush.
	if name != announcementFile {
		if err := Sync(draft); err != nil {
			return err
		}
	}
	return os.Rename(draft, d.path(name))
}
