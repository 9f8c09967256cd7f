package bqserver

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
)

// Objects opens an object of Cloud Storage, as it is stored. Its error may be fs.ErrNotExist or fs.ErrPermission.
type Objects func(ctx context.Context, bucket, name string) (io.ReadCloser, error)

// SetObjects gives load jobs their Cloud Storage. Until then they find no object.
func (s *Server) SetObjects(objects Objects) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects = objects
}

// ObjectsAt reads from a stand-in for Cloud Storage's JSON API, at http://HOST:PORT.
func ObjectsAt(endpoint string) Objects {
	return func(ctx context.Context, bucket, name string) (io.ReadCloser, error) {
		address := endpoint + "/storage/v1/b/" + url.PathEscape(bucket) + "/o/" + url.PathEscape(name) + "?alt=media"
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return nil, err
		}
		request.Header.Set("Accept-Encoding", "gzip")
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			return nil, err
		}
		switch reply.StatusCode {
		case http.StatusOK:
			return reply.Body, nil
		case http.StatusNotFound:
			err = fs.ErrNotExist
		case http.StatusForbidden:
			err = fs.ErrPermission
		default:
			err = errors.New(reply.Status)
		}
		return nil, errors.Join(err, reply.Body.Close())
	}
}

// loading is what a load job has read so far.
type loading struct {
	objects           Objects
	columns           columns
	rows              [][]any
	plain, compressed bool
}

func (l *loading) object(ctx context.Context, uri string) error {
	bucket, name, _ := strings.Cut(strings.TrimPrefix(uri, "gs://"), "/")
	var stored io.ReadCloser
	err := fs.ErrNotExist
	if l.objects != nil {
		stored, err = l.objects(ctx, bucket, name)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fail("notFound", "Not found: URI %s", uri)
	case errors.Is(err, fs.ErrPermission):
		return fail("accessDenied", "Access Denied: File %s: Access Denied", uri)
	case err != nil:
		return fail("backendError", "Error while reading %s: %v", uri, err)
	}
	defer func() { _ = stored.Close() }()
	content, err := io.ReadAll(stored)
	if err != nil {
		return fail("backendError", "Error while reading %s: %v", uri, err)
	}
	if err := l.lines(content); err != nil {
		return invalid("Error while reading data, error message: %v; File: %s", err, uri)
	}
	return nil
}

func (l *loading) lines(content []byte) (err error) {
	var text io.Reader = bytes.NewReader(content)
	compressed := bytes.HasPrefix(content, []byte{0x1f, 0x8b})
	l.plain, l.compressed = l.plain || !compressed, l.compressed || compressed
	switch {
	case l.plain && l.compressed:
		return errors.New("compressed and uncompressed files cannot share a job")
	case compressed && len(content) > maxGzipBytes:
		return errors.New("a compressed file is larger than 4 GB")
	case compressed:
		if text, err = gzip.NewReader(text); err != nil {
			return err
		}
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxLineBytes)
	for number := 1; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		row, err := rowFromJSON(lines.Bytes(), l.columns)
		if err != nil {
			return fmt.Errorf("JSON parsing error in line %d: %w", number, err)
		}
		l.rows = append(l.rows, row)
	}
	return lines.Err()
}
