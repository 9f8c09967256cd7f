package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

// draftFolder is there for as long as Fill works, so that a crash leaves nothing that passes for an installation.
const draftFolder = "restore.partial"

// Fill gives a missing or empty data directory all that write puts in a draft folder, or none of it.
func Fill(path string, write func(draft string) error) (_ Dir, err error) {
	_, statErr := os.Lstat(path)
	d, err := Open(path)
	if err != nil {
		return "", err
	}
	_, lockErr := os.Lstat(d.path(hostLockFile))
	if lockErr != nil { // nobody hosts it, and a stranger's folder gets no lock file
		if err := d.checkEmpty(); err != nil {
			return "", err
		}
	}
	lock := flock.New(d.path(hostLockFile))
	if won, err := lock.TryLock(); err != nil {
		return "", fmt.Errorf("lock data directory: %w", err)
	} else if !won {
		return "", fmt.Errorf("%s is in use by another eclusa process: choose a new or empty --data-dir", d)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if err := d.checkEmpty(); err != nil {
		return "", err
	}
	if err = d.fill(write); err != nil && errors.Is(statErr, fs.ErrNotExist) {
		err = errors.Join(err, os.RemoveAll(string(d)))
	}
	return d, err
}

func (d Dir) checkEmpty() error {
	entries, err := os.ReadDir(string(d))
	for _, entry := range entries {
		if !slices.Contains([]string{hostLockFile, guestLockFile, draftFolder, "lost+found"}, entry.Name()) {
			return fmt.Errorf("%s is not empty, as it holds %s: choose a new or empty --data-dir", d, entry.Name())
		}
	}
	return err
}

// fill drafts inside the directory, which may be a mount point.
func (d Dir) fill(write func(draft string) error) (err error) {
	draft := d.path(draftFolder)
	if err := errors.Join(os.RemoveAll(draft), os.Mkdir(draft, 0o700)); err != nil {
		return err
	}
	var entries []fs.DirEntry
	defer func() {
		if err != nil {
			for _, entry := range entries {
				err = errors.Join(err, os.RemoveAll(d.path(entry.Name())))
			}
		}
		err = errors.Join(err, os.RemoveAll(draft), Sync(string(d)))
	}()
	if err := write(draft); err != nil {
		return err
	}
	if err := Dir(draft).checkFormat("the data"); err != nil {
		return err
	}
	err = filepath.WalkDir(draft, func(path string, _ fs.DirEntry, err error) error { return errors.Join(err, Sync(path)) })
	if err != nil {
		return err
	}
	if entries, err = os.ReadDir(draft); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := os.Rename(filepath.Join(draft, entry.Name()), d.path(entry.Name())); err != nil {
			return err
		}
	}
	return Sync(string(d))
}

// Sync puts a file, or a folder's list of names, on disk.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
