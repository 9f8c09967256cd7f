// Package datadir lays out the data directory, and lets the processes that
// share it find each other.
//
// One process at a time is its host, and runs the stack. Other commands are
// the host's guests. A host that started only for its own command waits for
// its guests before it stops. Both facts are file locks, so a killed process
// holds neither.
package datadir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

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

// Announcement tells guests where the host is.
type Announcement struct {
	Address string `json:"address"`
	// Temporary marks a host that started for one command.
	Temporary bool `json:"temporary"`
	// Site is the URL that a server gives browsers.
	Site string `json:"site,omitempty"`
	// Backup is where the host gives out copies of the directory.
	Backup Door `json:"backup"`
}

// Door is a loopback address, and the token that it asks for.
type Door struct {
	Address string `json:"address"`
	Token   string `json:"token"`
}

const (
	announcementFile = "server.json"
	hostLockFile     = "host.lock"
	guestLockFile    = "guests.lock"
)

// Host is this process's hold on the directory.
type Host struct {
	Dir  Dir
	lock *flock.Flock
}

// Claim makes this process the host. If another is, it returns nil and that
// one's announcement, which is empty while it starts or stops.
func (d Dir) Claim() (*Host, Announcement, error) {
	var other Announcement
	lock := flock.New(d.path(hostLockFile))
	won, err := lock.TryLock()
	if err != nil {
		return nil, other, fmt.Errorf("lock data directory: %w", err)
	}
	if !won {
		content, err := os.ReadFile(d.path(announcementFile))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, other, nil
		}
		if err == nil {
			err = json.Unmarshal(content, &other)
		}
		return nil, other, err
	}
	if err := d.CheckUsable(); err != nil {
		return nil, other, errors.Join(err, lock.Unlock())
	}
	err = errors.Join(
		os.RemoveAll(d.path(announcementFile)),
		os.RemoveAll(d.Spool()),
		os.MkdirAll(d.Spool(), 0o700),
		os.MkdirAll(filepath.Dir(d.Catalog()), 0o700),
	)
	if err != nil {
		return nil, other, errors.Join(err, lock.Unlock())
	}
	return &Host{Dir: d, lock: lock}, other, nil
}

// Announce invites guests.
func (h *Host) Announce(a Announcement) error {
	content, err := json.Marshal(a)
	if err != nil {
		return err
	}
	return h.Dir.replace(announcementFile, content)
}

// Withdraw invites no more guests.
func (h *Host) Withdraw() error { return os.RemoveAll(h.Dir.path(announcementFile)) }

// AwaitGuests returns once the guests that came before Withdraw have left.
func (h *Host) AwaitGuests() error {
	lock := h.Dir.guestLock()
	if err := lock.Lock(); err != nil {
		return err
	}
	return lock.Unlock()
}

// Release lets another process be the host.
func (h *Host) Release() error { return h.lock.Unlock() }

// Visit counts this process as a guest until leave is called. Call it before
// reading the announcement, or the host could stop in between.
func (d Dir) Visit() (leave func() error, err error) {
	lock := d.guestLock()
	if err := lock.RLock(); err != nil {
		return nil, fmt.Errorf("lock data directory: %w", err)
	}
	return lock.Unlock, nil
}

func (d Dir) guestLock() *flock.Flock { return flock.New(d.path(guestLockFile)) }
