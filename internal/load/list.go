package load

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/run"
	"github.com/eclusa-data/eclusa/internal/staging"
)

// List takes up the bucket's new files, and those that earlier tasks left unfinished. It reports whether there are any.
func (s Service) List(ctx context.Context, ref run.Ref) (found bool, err error) {
	err = s.stage(ctx, ref, func(j *job, ctx context.Context) error {
		recorded, err := j.Catalog.LoadTask(ctx, ref.Task)
		if found = j.task.Progress.Files > 0; err != nil || recorded.ListedAttempt == ref.Attempt {
			return err
		}
		if err := j.tidy(ctx); err != nil {
			return err
		}
		files, err := j.list(ctx)
		if err != nil {
			return err
		}
		found = files > 0
		return j.Change(ctx, ref, func(q catalog.Queries, t *catalog.Task) error {
			recorded, err := q.LoadTask(ctx, ref.Task)
			if err != nil {
				return err
			}
			t.Progress.Files, recorded.ListedAttempt = files, ref.Attempt
			message := "The bucket has nothing new"
			if found {
				message = "Found " + english.Plural(int(files), "file", "") + " to load"
			}
			if err := q.Log(ctx, *t, catalog.Info, message); err != nil {
				return err
			}
			return q.SaveLoadTask(ctx, recorded)
		})
	})
	return found, err
}

// tidy ends what was interrupted in the tenant, and reopens the files that failed in the task's earlier attempts.
func (j *job) tidy(ctx context.Context) error {
	if err := j.settleOrphans(ctx); err != nil {
		return err
	}
	if err := j.move(ctx); err != nil || j.ref.Attempt == 1 {
		return err
	}
	return j.Change(ctx, j.ref, func(q catalog.Queries, t *catalog.Task) error {
		_, err := q.ReopenFailedFiles(ctx, t.TenantID, catalog.FileFilter{TaskID: t.ID})
		return err
	})
}

// settleOrphans learns what became of the packages of deleted connections, which nobody knows how to read any more.
func (j *job) settleOrphans(ctx context.Context) error {
	packed, err := j.openFiles(ctx, func(f catalog.LoadFile) bool {
		return f.State == catalog.FilePacked && f.ConnectionID != j.connection.ID
	})
	if err != nil {
		return err
	}
	for _, files := range groupBy(packed, func(f catalog.LoadFile) string { return f.PackageID }) {
		_, err := j.Catalog.ConnectionByID(ctx, files[0].ConnectionID)
		if fault.IsNotFound(err) {
			err = j.settle(ctx, files)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// settle follows the receipt of a package that will not be written again. Its files are loaded, or free for another package.
func (j *job) settle(ctx context.Context, files []catalog.LoadFile) error {
	table, exists, err := j.tableOf(ctx, files[0])
	if err != nil {
		return err
	}
	if !exists {
		return j.unpack(ctx, files)
	}
	// A write that was given up on may still be under way.
	if err := j.Warehouse.Await(ctx, j.tenant.ID, staging.Stored(table).Name, math.MaxInt64); err != nil {
		return err
	}
	_, err = j.Warehouse.Receipt(ctx, j.tenant.ID, files[0].PackageID)
	if fault.IsNotFound(err) {
		return j.unpack(ctx, files)
	}
	if err != nil {
		return err
	}
	return j.markLoaded(ctx, files, func(catalog.Queries, *catalog.Task) error { return nil })
}

func (j *job) unpack(ctx context.Context, files []catalog.LoadFile) error {
	return j.Change(ctx, j.ref, func(q catalog.Queries, _ *catalog.Task) error {
		return q.SetFileOutcome(ctx, idsOf(files), catalog.FileOutcome{State: catalog.FileLanded})
	})
}

// A listing compares a bucket with the ledger.
type listing struct {
	*job
	uri string
	// unmet are the tenant's open files that the bucket has not shown yet.
	unmet map[string]catalog.LoadFile
	// held are the paths that open files have in arrivals.
	held  map[string]bool
	files int64
}

func (j *job) list(ctx context.Context) (files int64, err error) {
	source, err := j.Buckets.Source(ctx, j.connection, j.tenant)
	if err != nil {
		return 0, err
	}
	matcher, err := bucket.NewMatcher(j.connection.Settings.Prefix, j.connection.Settings.FilePattern)
	if err != nil {
		return 0, err
	}
	open, err := j.Catalog.OpenLoadFiles(ctx, j.tenant.ID)
	if err != nil {
		return 0, err
	}
	l := listing{job: j, uri: source.URI(""), unmet: map[string]catalog.LoadFile{}, held: map[string]bool{}}
	for _, f := range open {
		l.unmet[f.ID] = f
		if f.Area == arrivals {
			l.held[f.Name] = true
		}
	}
	var objects []bucket.Object
	for object, err := range source.List(ctx, matcher.Literal()) {
		if err != nil {
			return 0, err
		}
		if !matcher.Match(object.Name) {
			continue
		}
		if objects = append(objects, object); len(objects) == filesPerWrite {
			if err := l.take(ctx, objects); err != nil {
				return 0, err
			}
			objects = objects[:0]
		}
	}
	if err := l.take(ctx, objects); err != nil {
		return 0, err
	}
	err = l.takeUnmet(ctx)
	return l.files, err
}

func (l *listing) idOf(o bucket.Object) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q %q %d", l.tenant.ID, l.uri, o.Name, o.Generation))
	return hex.EncodeToString(sum[:16])
}

// take records the objects that are new, and claims those that are open, with their metadata of now.
func (l *listing) take(ctx context.Context, objects []bucket.Object) error {
	ids := make([]string, len(objects))
	for i, o := range objects {
		ids[i] = l.idOf(o)
	}
	known, err := l.Catalog.KnownLoadFiles(ctx, ids)
	if err != nil {
		return err
	}
	var added, claimed []catalog.LoadFile
	for i, o := range objects {
		if f, open := l.unmet[ids[i]]; open {
			delete(l.unmet, f.ID)
			before := f
			if f.State != catalog.FilePacked {
				route(&f, o, l.connection.Settings)
			}
			if f.TaskID == l.task.ID && f.ConnectionID == l.connection.ID && f.Area != "" && reflect.DeepEqual(f, before) {
				l.files++ // A listing that is repeated writes only what it had not come to.
				continue
			}
			claimed = append(claimed, f)
		} else if !known[ids[i]] {
			f = catalog.LoadFile{
				ID: ids[i], TenantID: l.tenant.ID, ConnectionID: l.connection.ID, TaskID: l.task.ID, Created: catalog.Now(), Area: arrivals,
				Bucket: l.uri, Name: o.Name, Generation: o.Generation, Size: o.Size, CRC32C: o.CRC32C,
			}
			f.State = catalog.FileListed
			if l.held[f.Name] {
				f.Area = ownArrivals(f)
			}
			route(&f, o, l.connection.Settings)
			added = append(added, f)
		}
	}
	return l.record(ctx, added, claimed)
}

func (l *listing) record(ctx context.Context, added, claimed []catalog.LoadFile) error {
	if len(added)+len(claimed) == 0 {
		return nil
	}
	l.files += int64(len(added) + len(claimed))
	return l.Change(ctx, l.ref, func(q catalog.Queries, _ *catalog.Task) error {
		for _, f := range added {
			if err := q.AddLoadFile(ctx, f); err != nil {
				return err
			}
		}
		for _, f := range claimed {
			if f.TaskID = l.task.ID; f.State != catalog.FilePacked {
				f.ConnectionID = l.connection.ID
			}
			if f.Area == "" {
				f.Area = ownArrivals(f)
			}
			if err := q.ClaimLoadFile(ctx, f); err != nil {
				return err
			}
		}
		return nil
	})
}

// takeUnmet sees to the connection's open files that the bucket no longer has. It claims those with a copy, and forgets the rest.
// It claims other connections' packages too, since they may share a table with this one's.
func (l *listing) takeUnmet(ctx context.Context) error {
	var copied, gone []catalog.LoadFile
	for _, f := range l.unmet {
		switch {
		case f.ConnectionID != l.connection.ID && f.State != catalog.FilePacked:
		case f.State == catalog.FileListed:
			gone = append(gone, f)
		default:
			copied = append(copied, f)
		}
	}
	for files := range slices.Chunk(copied, filesPerWrite) {
		if err := l.record(ctx, nil, files); err != nil {
			return err
		}
	}
	if len(gone) == 0 {
		return nil
	}
	for _, f := range gone {
		if f.Area == "" {
			continue
		}
		// A copy may have been made and not recorded. A name that the landing refuses has none.
		if err := l.landing.Delete(ctx, bucket.Object{Name: nameIn(f.Area, f)}); err != nil && !fault.Is(err) {
			return err
		}
	}
	return l.Change(ctx, l.ref, func(q catalog.Queries, t *catalog.Task) error {
		if err := q.ForgetLoadFiles(ctx, idsOf(gone)); err != nil {
			return err
		}
		if err := noteBatches(ctx, q, t.TenantID, gone); err != nil {
			return err
		}
		return q.Log(ctx, *t, catalog.Warn, fmt.Sprintf("Of the files that an earlier task listed, %d were overwritten or removed before they were copied, such as %q", len(gone), gone[0].Name))
	})
}

func groupBy[K comparable](files []catalog.LoadFile, key func(catalog.LoadFile) K) (groups [][]catalog.LoadFile) {
	index := map[K]int{}
	for _, f := range files {
		i, met := index[key(f)]
		if !met {
			i, groups = len(groups), append(groups, nil)
			index[key(f)] = i
		}
		groups[i] = append(groups[i], f)
	}
	return groups
}
