package bucket

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/eclusa-data/eclusa/internal/fault"
)

func (f folder) List(ctx context.Context, prefix string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		root, err := f.open()
		if errors.Is(err, fs.ErrNotExist) || isBadPath(err) {
			if !f.landing {
				yield(Object{}, fault.NotFound("the bucket %s does not exist", f.URI("")))
			}
			return
		}
		if err == nil {
			defer root.Close()
			err = f.walk(ctx, root, "", prefix, func(o Object) bool { return yield(o, nil) })
		}
		if err != nil && !errors.Is(err, fs.SkipAll) {
			yield(Object{}, f.explain(err))
		}
	}
}

// walk visits a folder, whose path is empty or ends in a slash, in order of name.
func (f folder) walk(ctx context.Context, root *os.Root, dir, prefix string, visit func(Object) bool) error {
	paths, err := entries(root, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, path := range paths {
		if err := ctx.Err(); err != nil {
			return err
		}
		name := path
		if f.landing {
			if name, err = nameOf(path); err != nil {
				continue
			}
		}
		switch isDir := strings.HasSuffix(path, "/"); {
		case isDir && (strings.HasPrefix(name, prefix) || strings.HasPrefix(prefix, name)):
			if err := f.walk(ctx, root, path, prefix, visit); err != nil {
				return err
			}
		case !isDir && strings.HasPrefix(name, prefix):
			o, err := f.listed(root, path, name)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			if err == nil && !visit(o) {
				return fs.SkipAll
			}
		}
	}
	return nil
}

func entries(root *os.Root, dir string) (paths []string, err error) {
	file, err := root.Open(dir + ".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	found, err := file.ReadDir(-1)
	for _, entry := range found {
		if name := entry.Name(); entry.IsDir() {
			paths = append(paths, dir+name+"/")
		} else if !isSidecar(name) && !strings.HasPrefix(name, partialPrefix) {
			paths = append(paths, dir+name)
		}
	}
	slices.Sort(paths)
	return paths, err
}

// listed gives what cannot be read a Problem, so that it is reported and not passed over.
func (f folder) listed(root *os.Root, path, name string) (Object, error) {
	info, err := root.Lstat(path)
	if err != nil {
		return Object{}, err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		if target, err := root.Stat(path); err == nil {
			info = target
		}
	}
	unreadable := Object{Name: strings.ToValidUTF8(name, "\uFFFD"), Generation: generation(info)}
	switch {
	case !utf8.ValidString(name):
		unreadable.Problem = "its name is not UTF-8: rename it"
	case !info.Mode().IsRegular():
		unreadable.Problem = "it is neither a file nor a link to a file in its bucket"
	default:
		return f.describe(root, path, name, info)
	}
	return unreadable, nil
}
