// Package upload keeps the files that a pipeline's tables are read from.
//
// The files that are sent together are one upload, and a table's latest upload is its current one.
// A full table reads that alone. An append table reads each upload once, by its number.
package upload

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/medallion"
)

// MaxBytes and MaxFiles bound one upload.
const (
	MaxBytes = 16 << 30
	MaxFiles = 5000
)

// ErrTooLarge refuses an upload of over MaxBytes, and ErrTooMany one of over MaxFiles.
var (
	ErrTooLarge = fault.Exhausted("the upload is over %d GB: compress its files with gzip, or append them in several uploads", MaxBytes>>30)
	ErrTooMany  = fault.Exhausted("an upload has at most %d files: join some of them", MaxFiles)

	errTooSlow = fault.Exhausted("the upload took over %d hours: compress its files with gzip, or append them in several uploads", maxArrival/time.Hour)
)

const (
	maxNameBytes = 255
	// maxArrival is how long an upload may take. What is still arriving long after that was left by a crash.
	maxArrival = 12 * time.Hour
	// checkedRows are read from each file of a full table before it is taken.
	checkedRows = 10_000
)

// Service stores uploads in the tenant's landing bucket, and lists them in the catalog.
type Service struct {
	Catalog  *catalog.Catalog
	Buckets  *bucket.Opener
	SpoolDir string
}

// File is a file on its way in. Its content ends with io.EOF only if it is whole.
type File struct {
	Name    string
	Content io.Reader
}

// Store makes files a table's current upload: all of them, or none.
func (s Service) Store(ctx context.Context, actor catalog.Actor, pipeline, table string, files iter.Seq2[File, error]) (catalog.Upload, error) {
	tenant := actor.Tenant.ID
	p, versions, err := findTable(ctx, s.Catalog.Queries, tenant, pipeline, table)
	if err != nil {
		return catalog.Upload{}, err
	}
	landing, err := s.Buckets.Landing(ctx, tenant)
	if err != nil {
		return catalog.Upload{}, err
	}
	u := catalog.Upload{
		ID: catalog.NewID(), TenantID: tenant, PipelineID: p.ID, Table: versions[0].Name,
		State: catalog.UploadArriving, KeyID: actor.Key.ID, Created: catalog.Now(),
	}
	// Recorded first, so that a crash leaves no file that nobody knows of.
	if err := s.Catalog.SaveUpload(ctx, u); err != nil {
		return u, err
	}
	if u.Files, err = s.receive(ctx, landing, u, versions, files); err != nil {
		_ = s.erase(context.WithoutCancel(ctx), u) // or else a later sweep does
		return u, err
	}
	if err := s.Catalog.Update(ctx, func(q catalog.Queries) error { return makeCurrent(ctx, q, actor, pipeline, &u) }); err != nil {
		return u, err
	}
	_ = s.tidy(ctx, tenant, p, u.Table, anyTask) // the upload stands, and the next one tries again
	return u, nil
}

func (s Service) receive(ctx context.Context, landing bucket.Bucket, u catalog.Upload, versions []medallion.Table, files iter.Seq2[File, error]) ([]catalog.UploadedFile, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxArrival, errTooSlow)
	defer cancel()
	for file, err := range files {
		if err == nil {
			err = s.add(ctx, landing, &u, versions, file)
		}
		if errors.Is(context.Cause(ctx), errTooSlow) {
			return nil, errTooSlow
		} else if err != nil {
			return nil, err
		}
	}
	if len(u.Files) == 0 {
		return nil, fault.Invalid("the upload has no file: send at least one")
	}
	return u.Files, nil
}

func (s Service) add(ctx context.Context, landing bucket.Bucket, u *catalog.Upload, versions []medallion.Table, file File) error {
	switch name := file.Name; {
	case len(u.Files) == MaxFiles:
		return ErrTooMany
	case name == "" || len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fault.Invalid("%.80q cannot name a file: use 1 to %d bytes of printable text", name, maxNameBytes)
	case slices.ContainsFunc(u.Files, func(f catalog.UploadedFile) bool { return f.Name == name }):
		return fault.Invalid("the upload has %s twice, and its rows would count twice: send it once", name)
	}
	left := int64(MaxBytes)
	for _, earlier := range u.Files {
		left -= earlier.Bytes
	}
	hash := sha256.New()
	object, err := landing.Write(ctx, objectName(*u, len(u.Files)), nil, io.TeeReader(io.LimitReader(arriving{ctx, file.Content}, left+1), hash))
	if err != nil {
		return err
	}
	if object.Size > left {
		return ErrTooLarge
	}
	u.Files = append(u.Files, catalog.UploadedFile{Name: file.Name, Bytes: object.Size, SHA256: hex.EncodeToString(hash.Sum(nil))})
	if err := s.check(ctx, landing, *u, len(u.Files)-1, versions); err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	return nil
}

// arriving ends with its context, which a folder's Write does not heed.
type arriving struct {
	ctx     context.Context
	content io.Reader
}

func (a arriving) Read(p []byte) (int, error) {
	if err := a.ctx.Err(); err != nil {
		return 0, err
	}
	return a.content.Read(p)
}

// check refuses a file that no version of the table can read. An append
// table's is read to its end, since a bad one would hold up all that follow it.
func (s Service) check(ctx context.Context, landing bucket.Bucket, u catalog.Upload, file int, versions []medallion.Table) (first error) {
	whole := slices.ContainsFunc(versions, appends)
	for _, table := range versions {
		rows, err := s.open(ctx, landing, u, file, table.Source)
		if err == nil {
			for n := 0; err == nil && (whole || n < checkedRows); n++ {
				_, err = rows.Next()
			}
			_ = rows.Close() // it was only read
		}
		if err == nil || errors.Is(err, io.EOF) {
			return nil
		}
		if first == nil {
			first = err
		}
	}
	return first
}

func makeCurrent(ctx context.Context, q catalog.Queries, actor catalog.Actor, pipeline string, u *catalog.Upload) error {
	p, versions, err := findTable(ctx, q, u.TenantID, pipeline, u.Table)
	if err != nil {
		return err
	}
	earlier, err := q.Uploads(ctx, u.TenantID, p.ID, u.Table)
	if err != nil {
		return err
	}
	if p.ID != u.PipelineID {
		return fault.Conflict("pipeline %s was deleted and made again meanwhile: send the files again", p.Name)
	}
	u.Number, u.State, u.Created = 1, catalog.UploadWaiting, catalog.Now()
	if len(earlier) > 0 {
		u.Number += earlier[len(earlier)-1].Number
	}
	if !slices.ContainsFunc(versions, appends) {
		if err := q.EndUploadWaits(ctx, u.TenantID, p.ID, u.Table, 1, u.Number, catalog.UploadDropped); err != nil {
			return err
		}
	}
	if err := q.SaveUpload(ctx, *u); err != nil {
		return err
	}
	return q.Audit(ctx, actor, "pipeline.upload", p.Name+"."+u.Table)
}

// List gives the uploads that a pipeline's tables are read from, or will be.
func (s Service) List(ctx context.Context, tenant, pipeline string) ([]catalog.Upload, error) {
	p, err := s.Catalog.Pipeline(ctx, tenant, pipeline)
	if err != nil {
		return nil, err
	}
	all, err := s.Catalog.PipelineUploads(ctx, tenant, p.ID)
	return live(all), err
}

// Withdraw drops an upload that no run has loaded, or with the number 0, all such uploads of a table.
func (s Service) Withdraw(ctx context.Context, actor catalog.Actor, pipeline, table string, number int64) (withdrawn []catalog.Upload, err error) {
	tenant := actor.Tenant.ID
	var p catalog.Pipeline
	err = s.Catalog.Update(ctx, func(q catalog.Queries) (err error) {
		var versions []medallion.Table
		if p, versions, err = findTable(ctx, q, tenant, pipeline, table); err != nil {
			return err
		}
		table = versions[0].Name
		running, err := q.RunningTasks(ctx, tenant)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(running, func(t catalog.Task) bool { return reads(t, p) && commits(t) }); i >= 0 {
			return fault.Precondition("task %s may be loading the uploads of %s: wait for it, or cancel it", running[i].ID, p.Name)
		}
		if withdrawn, err = q.Uploads(ctx, tenant, p.ID, table); err != nil {
			return err
		}
		withdrawn = slices.DeleteFunc(withdrawn, func(u catalog.Upload) bool {
			return u.State != catalog.UploadWaiting || number != 0 && u.Number != number
		})
		if len(withdrawn) == 0 {
			return fault.NotFound("table %s has no such upload that waits for a run: see `eclusa pipeline uploads %s`", table, p.Name)
		}
		if err := q.EndUploadWaits(ctx, tenant, p.ID, table, withdrawn[0].Number, withdrawn[len(withdrawn)-1].Number, catalog.UploadDropped); err != nil {
			return err
		}
		return q.Audit(ctx, actor, "pipeline.withdraw", p.Name+"."+table)
	})
	if err != nil {
		return nil, err
	}
	for i := range withdrawn {
		withdrawn[i].State = catalog.UploadDropped
	}
	_ = s.tidy(ctx, tenant, p, table, anyTask) // they are withdrawn, and the next upload tries again
	return withdrawn, nil
}

// findTable returns a table as the draft and the published version have it, where they read it from files.
func findTable(ctx context.Context, q catalog.Queries, tenant, pipeline, table string) (p catalog.Pipeline, versions []medallion.Table, err error) {
	if p, err = q.Pipeline(ctx, tenant, pipeline); err != nil {
		return p, nil, err
	}
	var names []string
	for _, spec := range []*medallion.Spec{p.Draft.Medallion, p.Published.Medallion} {
		if spec == nil {
			continue
		}
		for _, t := range spec.Tables {
			if t.Source.Staging != "" || t.Source.Connection != "" {
				continue
			}
			if strings.EqualFold(t.Name, table) {
				versions = append(versions, t)
			}
			if !slices.Contains(names, t.Name) {
				names = append(names, t.Name)
			}
		}
	}
	switch {
	case len(names) == 0:
		err = fault.Precondition("pipeline %s has no table that is read from files: give one a source with `file`", p.Name)
	case len(versions) == 0:
		err = fault.NotFound("pipeline %s reads no table %.80q from files: choose from %s", p.Name, table, strings.Join(names, ", "))
	}
	return p, versions, err
}

func appends(t medallion.Table) bool { return t.Mode == medallion.Append }

// live picks, from uploads in order of table and number, those that wait and each table's current one.
func live(uploads []catalog.Upload) (picked []catalog.Upload) {
	for i, u := range uploads {
		current := i+1 == len(uploads) || uploads[i+1].Table != u.Table
		if u.State == catalog.UploadWaiting || u.State == catalog.UploadLoaded && current {
			picked = append(picked, u)
		}
	}
	return picked
}

// An object's name holds nothing that a user chose.
func objectPrefix(u catalog.Upload) string { return "_uploads/" + u.ID + "-" }

func objectName(u catalog.Upload, file int) string { return fmt.Sprint(objectPrefix(u), file) }
