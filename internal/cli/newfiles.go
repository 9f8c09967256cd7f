package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// newFile is a file of a project that a command makes. Its name is slash-separated.
type newFile struct {
	name    string
	content io.Reader
	mode    fs.FileMode
}

func textFile(name, text string) newFile { return newFile{name, strings.NewReader(text), 0o644} }

// writeNewFiles writes all the files or none, and never over another. It returns their paths.
func writeNewFiles(dir string, files []newFile) (written []string, err error) {
	for _, f := range files {
		path := filepath.Join(dir, filepath.FromSlash(f.name))
		var file *os.File
		if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
			file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode)
		}
		if err == nil {
			written = append(written, path)
			_, err = io.Copy(file, f.content)
			err = errors.Join(err, file.Close())
		} else if errors.Is(err, fs.ErrExist) {
			err = fmt.Errorf("%s already exists, so nothing was written: name another folder for the project", path)
		}
		if err != nil {
			for _, path := range written {
				err = errors.Join(err, os.Remove(path))
			}
			return nil, err
		}
	}
	return written, nil
}
