package backup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// linkTree gives second names to files that nobody writes in place. Those that vanish meanwhile were not needed.
func linkTree(from, to string) error {
	from, err := filepath.EvalSymlinks(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		switch target := to + strings.TrimPrefix(path, from); {
		case err != nil:
		case entry.IsDir() && strings.HasSuffix(path, ".duckdb.tmp"):
			return fs.SkipDir // what a killed query had spilled
		case entry.IsDir():
			return os.Mkdir(target, 0o700)
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is not a plain file, and a backup would lack it: move what it leads to into its place", path)
		case os.Link(path, target) != nil: // it may be on another disk
			err = copyFile(path, target)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func copyFile(from, to string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return create(to, file, info.ModTime())
}

// create keeps the time of modification, which is a landed file's generation.
func create(path string, content io.Reader, modified time.Time) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), os.Chtimes(path, time.Time{}, modified))
}
