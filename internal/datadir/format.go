package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// Format rises with every change to the catalog's, the warehouse's or Temporal's stored format.
// Each store knows its own too, but would refuse only after the others had been opened and written.
const Format = 1

const formatFile = "format"

// format is 0 for a directory that records none.
func (d Dir) format() (int, error) {
	content, err := os.ReadFile(d.path(formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	format, err := strconv.Atoi(strings.TrimSpace(string(content)))
	if err != nil {
		return 0, fmt.Errorf("%s does not hold a number, so this may not be a data directory: check --data-dir", d.path(formatFile))
	}
	return format, nil
}

// CheckUsable fails if this release must leave the directory alone. It only reads.
func (d Dir) CheckUsable() error {
	if _, err := os.Stat(d.path(draftFolder)); err == nil {
		return fmt.Errorf("a restore into %s was interrupted: empty the directory, and restore again", d)
	}
	return d.checkFormat(string(d))
}

func (d Dir) checkFormat(name string) error {
	format, err := d.format()
	if err == nil && format > Format {
		err = fmt.Errorf("%s has format %d, from a newer Eclusa, and this one reads up to %d: upgrade this program", name, format, Format)
	}
	return err
}

// Stamp keeps older releases out. Call it before opening a store, which may migrate it.
func (h *Host) Stamp() error {
	if format, err := h.Dir.format(); err != nil || format == Format {
		return err
	}
	return h.Dir.replace(formatFile, fmt.Appendln(nil, Format))
}
