package upload

import (
	"context"
	"slices"
	"time"

	"github.com/eclusa-data/eclusa/internal/catalog"
)

func reads(t catalog.Task, p catalog.Pipeline) bool {
	return t.Subject == p.Name && t.Kind.RunsPipeline()
}

func commits(t catalog.Task) bool { return t.Kind == catalog.PipelineRun && !t.DryRun }

func anyTask(catalog.Task) bool { return true }

// tidy deletes a table's uploads that are no longer live, unless a task that counts is running.
// The uploads are listed first, so a task that starts after the look at the tasks chooses none of them.
func (s Service) tidy(ctx context.Context, tenant string, p catalog.Pipeline, table string, counts func(catalog.Task) bool) error {
	uploads, err := s.Catalog.Uploads(ctx, tenant, p.ID, table)
	if err != nil {
		return err
	}
	running, err := s.Catalog.RunningTasks(ctx, tenant)
	if err != nil || slices.ContainsFunc(running, func(t catalog.Task) bool { return reads(t, p) && counts(t) }) {
		return err
	}
	for i, u := range uploads {
		switch last := i == len(uploads)-1; {
		case !last && u.State != catalog.UploadWaiting:
			err = s.erase(ctx, u)
		case u.State == catalog.UploadDropped:
			// The row stays, so that its number is never given again.
			err = s.deleteFiles(ctx, u)
		}
		if err != nil {
			return err
		}
	}
	return s.Sweep(ctx, tenant)
}

// Sweep deletes the files of deleted pipelines, and of uploads that a crash cut short.
func (s Service) Sweep(ctx context.Context, tenant string) error {
	strays, err := s.Catalog.StrayUploads(ctx, tenant, catalog.Time(time.Now().Add(-2*maxArrival).UnixMicro()))
	for i := 0; err == nil && i < len(strays); i++ {
		err = s.erase(ctx, strays[i])
	}
	return err
}

func (s Service) erase(ctx context.Context, u catalog.Upload) error {
	if err := s.deleteFiles(ctx, u); err != nil {
		return err
	}
	return s.Catalog.DeleteUpload(ctx, u.ID)
}

func (s Service) deleteFiles(ctx context.Context, u catalog.Upload) error {
	landing, err := s.Buckets.Landing(ctx, u.TenantID)
	if err != nil {
		return err
	}
	for object, err := range landing.List(ctx, objectPrefix(u)) {
		if err == nil {
			err = landing.Delete(ctx, object)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
