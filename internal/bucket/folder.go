package bucket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// folder is a bucket on disk. Every path is resolved by os.Root, so none leads out of it.
type folder struct {
	parent, name string
	// landing is set for a folder that only Eclusa writes: it takes any name, and seals its files.
	landing bool
}

var errIrregular = errors.New("it is not a regular file")

func (f folder) URI(name string) string {
	if f.landing && name != "" {
		name = pathOf(name)
	}
	return filepath.Join(f.parent, f.name, name)
}

func (f folder) open() (*os.Root, error) {
	if f.landing {
		return os.OpenRoot(f.URI(""))
	}
	parent, err := os.OpenRoot(f.parent)
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	if info, err := parent.Lstat(f.name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return nil, fault.Denied("the bucket %s is a link, which could lead to another's files: make it a folder", f.URI(""))
	}
	return parent.OpenRoot(f.name)
}

func (f folder) path(name string) (string, error) {
	if f.landing {
		return pathOf(name), nil
	}
	if !fs.ValidPath(name) || name == "." || strings.ContainsRune(name, 0) || isSidecar(name) {
		return "", fault.Invalid("the file's name is not a path within %s", f.URI(""))
	}
	return name, nil
}

// explain turns what the owner of a source can mend into a fault.
func (f folder) explain(err error) error {
	switch {
	case err == nil || fault.Is(err):
		return err
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, errIrregular) || isBadPath(err):
		return gone(f)
	case !f.landing && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ELOOP) || leadsOut(err)):
		return fault.Denied("cannot read in %s: %v", f.URI(""), withoutPath(err))
	}
	return fmt.Errorf("folder %s: %w", f.URI(""), withoutPath(err))
}

func isBadPath(err error) bool {
	// os.Root says "not a directory" with an error of its own.
	return errors.Is(err, syscall.ENAMETOOLONG) || err != nil && withoutPath(err).Error() == syscall.ENOTDIR.Error()
}

// leadsOut goes by the text, as os does not export this error.
func leadsOut(err error) bool { return withoutPath(err).Error() == "path escapes from parent" }

func withoutPath(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	if failed, ok := errors.AsType[*os.LinkError](err); ok {
		return failed.Err
	}
	return err
}

func generation(info fs.FileInfo) int64 {
	return max(1, (info.ModTime().UnixNano()+info.Size())&math.MaxInt64)
}

func openRegular(root *os.Root, path string) (*os.File, fs.FileInfo, error) {
	// Opening a named pipe would otherwise wait for a writer.
	file, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errIrregular
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
}

// describe adds its sidecar to a file. A landed file that its seal does not fit is absent.
func (f folder) describe(root *os.Root, path, name string, info fs.FileInfo) (Object, error) {
	o := Object{Name: name, Generation: generation(info), Size: info.Size()}
	if !f.landing {
		o.Metadata, o.Problem = sourceMetadata(root, path)
		return o, nil
	}
	content, err := readSidecar(root, path)
	if err != nil {
		return o, err
	}
	var sealed seal
	if json.Unmarshal(content, &sealed) != nil || sealed.Size != o.Size {
		return o, fs.ErrNotExist
	}
	o.Metadata, o.CRC32C = sealed.Metadata, sealed.CRC32C
	return o, nil
}

// find opens an object, having checked all of a landed one against its seal.
func (f folder) find(name string) (*os.File, Object, error) {
	path, err := f.path(name)
	if err != nil {
		return nil, Object{}, err
	}
	root, err := f.open()
	if err != nil {
		return nil, Object{}, f.explain(err)
	}
	defer root.Close()
	file, info, err := openRegular(root, path)
	if err != nil {
		return nil, Object{}, f.explain(err)
	}
	o, err := f.describe(root, path, name, info)
	if err == nil && f.landing {
		sum := crc32.New(castagnoli)
		if _, err = pour(sum, io.NewSectionReader(file, 0, o.Size)); err == nil && sum.Sum32() != o.CRC32C {
			err = fs.ErrNotExist
		}
	}
	if err != nil {
		return nil, Object{}, f.explain(errors.Join(err, file.Close()))
	}
	return file, o, nil
}

func (f folder) Stat(_ context.Context, name string) (Object, error) {
	file, o, err := f.find(name)
	if err != nil {
		return o, err
	}
	return o, file.Close()
}

func (f folder) Open(_ context.Context, object Object) (io.ReadCloser, error) {
	content, _, err := f.openDescribed(object)
	return content, err
}

func (f folder) openDescribed(object Object) (io.ReadCloser, Object, error) {
	file, current, err := f.find(object.Name)
	if err != nil {
		return nil, current, err
	}
	if !object.is(current) {
		return nil, current, errors.Join(gone(f), file.Close())
	}
	return steadyFile{file: file, generation: current.Generation, folder: f}, current, nil
}

// steadyFile fails at its end if it was written to while it was read.
type steadyFile struct {
	file       *os.File
	generation int64
	folder     folder
}

func (s steadyFile) Read(p []byte) (int, error) {
	n, err := s.file.Read(p)
	if errors.Is(err, io.EOF) {
		if info, statErr := s.file.Stat(); statErr != nil || generation(info) != s.generation {
			return n, gone(s.folder)
		}
	}
	return n, err
}

func (s steadyFile) Close() error { return s.file.Close() }
