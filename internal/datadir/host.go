package datadir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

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
