package load

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/run"
)

// Transfer copies the listed files to the tenant's landing. One that has changed since it was listed is left for the next run.
func (s Service) Transfer(ctx context.Context, ref run.Ref) error {
	return s.stage(ctx, ref, (*job).transfer)
}

// An arrival is what came of copying a file. With neither a copy nor a refusal, the file has changed at the source.
type arrival struct {
	copy    *bucket.Object
	refusal string
}

func (j *job) transfer(ctx context.Context) error {
	listed, err := j.filesIn(ctx, catalog.FileListed)
	if err != nil || len(listed) == 0 {
		return err
	}
	slices.SortFunc(listed, func(a, b catalog.LoadFile) int { return cmp.Compare(a.Name, b.Name) })
	source, err := j.Buckets.Source(ctx, j.connection, j.tenant)
	if err != nil {
		return err
	}
	if source.URI("") != listed[0].Bucket {
		return fault.Precondition("the connection was pointed at another bucket meanwhile: run it again")
	}
	fetch := func(ctx context.Context, f catalog.LoadFile) (arrival, error) { return j.copyIn(ctx, source, f) }
	if j.connection.Settings.StorageTransfer {
		if fetch, err = j.transferByService(ctx, source, listed); err != nil {
			return err
		}
	}
	var left int64
	for files := range slices.Chunk(listed, filesPerWrite) {
		arrived, err := eachAtOnce(ctx, files, fetch)
		if err != nil {
			return err
		}
		for _, a := range arrived {
			if a == (arrival{}) {
				left++
			}
		}
		err = j.Change(ctx, j.ref, func(q catalog.Queries, t *catalog.Task) error {
			t.Progress.Left = left
			return recordArrivals(ctx, q, t, files, arrived)
		})
		if err != nil {
			return err
		}
	}
	return j.Change(ctx, j.ref, func(q catalog.Queries, t *catalog.Task) error {
		if left > 0 {
			return q.Log(ctx, *t, catalog.Warn, "Left for the next run, as overwritten or removed since the listing: "+english.Plural(int(left), "file", ""))
		}
		return q.Log(ctx, *t, catalog.Info, "Transferred the files to "+arrivals)
	})
}

func recordArrivals(ctx context.Context, q catalog.Queries, t *catalog.Task, files []catalog.LoadFile, arrived []arrival) error {
	var refused []failure
	var uncopied []string
	for i, a := range arrived {
		if a.copy != nil {
			if err := q.LandLoadFile(ctx, files[i].ID, a.copy.CRC32C); err != nil {
				return err
			}
		} else if a.refusal != "" {
			refused, uncopied = append(refused, failure{files[i], a.refusal}), append(uncopied, files[i].ID)
		}
	}
	if err := fail(ctx, q, t, refused); err != nil {
		return err
	}
	return q.CloseLoadFiles(ctx, uncopied, "")
}

func sourceObject(f catalog.LoadFile) bucket.Object {
	return bucket.Object{Name: f.Name, Generation: f.Generation, Size: f.Size, CRC32C: f.CRC32C}
}

// matches reports whether a copy has the content that was listed. A folder lists no checksum.
func matches(f catalog.LoadFile, copied bucket.Object) bool {
	return copied.Size == f.Size && (f.CRC32C == 0 || copied.CRC32C == f.CRC32C)
}

func (j *job) copyIn(ctx context.Context, source bucket.Bucket, f catalog.LoadFile) (arrival, error) {
	copied, err := bucket.Copy(ctx, source, sourceObject(f), j.landing, nameIn(f.Area, f))
	if err == nil && matches(f, copied) {
		return arrival{copy: &copied}, nil
	}
	if err == nil {
		err = errors.New("a copy differs from its listing")
	}
	return j.explain(ctx, source, f, err)
}

// explain tells a file that has changed, and one that cannot be copied, from a failure of the whole transfer.
func (j *job) explain(ctx context.Context, source bucket.Bucket, f catalog.LoadFile, cause error) (arrival, error) {
	// A folder's files each have their own permissions, and a bucket's share the bucket's.
	if code := fault.Code(cause); code == codes.InvalidArgument || code == codes.PermissionDenied && j.connection.Settings.Provider == bucket.Folder {
		return arrival{refusal: cause.Error()}, nil
	}
	now, err := source.Stat(ctx, f.Name)
	if fault.IsNotFound(err) && f.Table == "" {
		return arrival{refusal: f.Reason}, nil // A listing shows what cannot be opened too, such as a broken link.
	}
	if fault.IsNotFound(err) || err == nil && now.Generation != f.Generation {
		return arrival{}, nil
	}
	return arrival{}, cause
}

// transferByService runs Storage Transfer, and returns what reconciles each file with the landing.
func (j *job) transferByService(ctx context.Context, source bucket.Bucket, listed []catalog.LoadFile) (func(context.Context, catalog.LoadFile) (arrival, error), error) {
	transfer := bucket.Transfer{Job: j.connection.ID + "-" + j.tenant.ID, Run: j.ref.ID(), From: source, To: j.landing, ToPrefix: arrivals}
	for _, f := range listed {
		if f.Area == arrivals {
			transfer.Objects = append(transfer.Objects, sourceObject(f))
		}
	}
	var failure error
	if len(transfer.Objects) > 0 {
		// It also fails over a file that was removed meanwhile, which is no reason to give the others up.
		if failure = j.Buckets.Transfer(ctx, transfer); failure != nil && !fault.Is(failure) {
			return nil, failure
		}
	}
	copies := map[string]bucket.Object{}
	for object, err := range j.landing.List(ctx, arrivals) {
		if err != nil {
			return nil, err
		}
		copies[object.Name] = object
	}
	return func(ctx context.Context, f catalog.LoadFile) (arrival, error) {
		if f.Area != arrivals {
			return j.copyIn(ctx, source, f) // The service has one destination for all its files.
		}
		if copied, ok := copies[arrivals+f.Name]; ok && matches(f, copied) {
			return arrival{copy: &copied}, nil
		}
		if failure != nil {
			return j.explain(ctx, source, f, fault.Precondition("%v", failure))
		}
		return j.explain(ctx, source, f, fault.Precondition("Storage Transfer made no true copy of %q: retry the task", f.Name))
	}, nil
}

// eachAtOnce does some work on several files at a time.
func eachAtOnce[T any](ctx context.Context, files []catalog.LoadFile, work func(context.Context, catalog.LoadFile) (T, error)) ([]T, error) {
	results := make([]T, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copiesAtOnce)
	for i, f := range files {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				results[i], err = work(ctx, f)
			}
			return err
		})
	}
	return results, group.Wait()
}
