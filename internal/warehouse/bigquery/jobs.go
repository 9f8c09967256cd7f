package bigquery

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"time"

	bq "cloud.google.com/go/bigquery"
	"github.com/googleapis/gax-go/v2"
	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

const (
	// longestJob is BigQuery's own limit.
	longestJob          = 6 * time.Hour
	firstPoll, lastPoll = 10 * time.Millisecond, 2 * time.Second
	quotaPause          = time.Minute
	cancelTimeout       = 10 * time.Second
)

// job is a query to run. It must be atomic, since one that fails may be run again.
type job struct {
	Tenant   string
	AsTenant bool
	// Name is stable within a warehouse.Work, and a repeat rejoins the job. With no name or no Work, the job is new.
	Name string
	// supersedes makes a repeat stop the job of its Name and run anew, since it may have other rows to write.
	supersedes bool
	SQL        string
	// Destination, if set, is created or replaced with the result.
	Destination *bq.Table
	// Batch gives it the long time limit.
	DryRun, Batch bool
	// MaxBytesBilled, if set, lowers the tenant's ceiling.
	MaxBytesBilled int64
	// bookkeeping is the platform's check or tidying of its own write, which a tenant's low ceiling must not stop.
	bookkeeping bool
}

// run returns a job once it is DONE, with its statistics in LastStatus. An error is a fault if the user can act on it.
func (w *Warehouse) run(ctx context.Context, j job) (*bq.Job, error) {
	query, err := w.queryOf(ctx, j)
	if err != nil {
		return nil, err
	}
	if j.DryRun {
		estimated, err := call(ctx, query.Run)
		if err == nil {
			err = estimated.LastStatus().Err()
		}
		return estimated, jobError(j, query.MaxBytesBilled, err)
	}
	done, err := w.persist(ctx, j, &query.JobIDConfig, query)
	return done, jobError(j, query.MaxBytesBilled, err)
}

// runnable is a query, a load or a copy.
type runnable interface {
	Run(context.Context) (*bq.Job, error)
}

// persist runs a request until it succeeds or fails for good, and sets its id for each try.
//
// The ids are NAME_0, NAME_1 and so on, and the next is used only once the last is seen to have
// failed for a passing cause. So a repeat walks the same ids, and stops at the one that counts.
func (w *Warehouse) persist(ctx context.Context, j job, id *bq.JobIDConfig, request runnable) (*bq.Job, error) {
	work := warehouse.WorkOf(ctx)
	if j.Name == "" || work.Task == "" {
		j.Name = catalog.NewID()
	}
	var first int64
	if j.supersedes && work.Task != "" {
		if err := w.stopNamed(ctx, j.Tenant, work, j.Name); err != nil {
			return nil, err
		}
		first = rand.Int64N(1 << 62)
	}
	for attempt, failures := first, 0; ; attempt++ {
		id.JobID = w.jobID(j.Tenant, nameWithin(work, j.Name), attempt)
		done, old, err := w.execute(ctx, j, id.JobID, request)
		if err != nil {
			return nil, err
		}
		failure := done.LastStatus().Err()
		if failure == nil {
			return done, nil
		}
		wait, again := retryAfter(ctx, failure, failures)
		if again && old {
			continue
		}
		if failures++; !again || failures == maxTries {
			return nil, failure
		}
		w.config.Log.Info("job failed, and will be tried again", zap.String("job", id.JobID), zap.Duration("wait", wait))
		if err := gax.Sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// retryAfter says when a failed job is worth another. Only a task can wait for a quota.
func retryAfter(ctx context.Context, failure error, failures int) (time.Duration, bool) {
	if reason, _ := reasonOf(failure); reason == "quotaExceeded" && warehouse.WorkOf(ctx).Task != "" {
		return quotaPause << min(failures, 3), true
	}
	return backoff(failures), isTransient(failure)
}

func nameWithin(work warehouse.Work, name string) string {
	return fmt.Sprintf("%s/%d/%s", work.Task, work.Attempt, name)
}

func (w *Warehouse) jobID(tenant, name string, attempt int64) string {
	sum := sha256.Sum256([]byte(tenant + "/" + name))
	return fmt.Sprintf("%s_%x_%d", w.config.DatasetPrefix, sum[:16], attempt)
}

func (w *Warehouse) queryOf(ctx context.Context, j job) (*bq.Query, error) {
	client, err := w.client(ctx, j.Tenant, j.AsTenant)
	if err != nil {
		return nil, err
	}
	query := client.Query(j.SQL)
	// A project or its organization may have another default, which would move every date and stamp.
	query.ConnectionProperties = []*bq.ConnectionProperty{{Key: "time_zone", Value: "UTC"}}
	if query.MaxBytesBilled, err = w.ceiling(ctx, j.Tenant, j.MaxBytesBilled); err != nil {
		return nil, err
	}
	if j.bookkeeping {
		query.MaxBytesBilled = max(query.MaxBytesBilled, DefaultMaxBytesBilled)
	}
	query.DryRun, query.JobTimeout = j.DryRun, longestJob
	if !j.Batch && w.config.QueryTimeout > 0 {
		query.JobTimeout = w.config.QueryTimeout
	}
	if j.Destination != nil {
		query.Dst, query.CreateDisposition, query.WriteDisposition = j.Destination, bq.CreateIfNeeded, bq.WriteTruncate
	}
	query.Labels = labels(j.Tenant, warehouse.WorkOf(ctx).Task)
	return query, nil
}

// ceiling is the most that a tenant's query may be billed for. lower counts if it is set, and less.
func (w *Warehouse) ceiling(ctx context.Context, tenant string, lower int64) (int64, error) {
	found, err := w.config.Catalog.Tenant(ctx, tenant)
	if err != nil && !fault.IsNotFound(err) {
		return 0, err
	}
	limit := w.config.MaxBytesBilled
	if found.MaxBytesBilled > 0 {
		limit = found.MaxBytesBilled
	}
	if lower > 0 {
		limit = min(limit, lower)
	}
	return limit, nil
}

func labels(tenant, task string) map[string]string {
	if task == "" {
		return map[string]string{"tenant": label(tenant)}
	}
	return map[string]string{"tenant": label(tenant), "task": label(task)}
}

var notInLabels = regexp.MustCompile(`[^a-z0-9_-]`)

func label(value string) string {
	return fmt.Sprintf("%.63s", notInLabels.ReplaceAllString(strings.ToLower(value), "_"))
}

// execute sees one id through to DONE. old is set if the job had ended before.
func (w *Warehouse) execute(ctx context.Context, j job, id string, request runnable) (done *bq.Job, old bool, err error) {
	// Recorded first, so that Abandon knows of every job that may exist.
	record := catalog.Job{ID: id, TenantID: j.Tenant, TaskID: warehouse.WorkOf(ctx).Task, AsTenant: j.AsTenant}
	if err := w.config.Catalog.Update(ctx, func(q catalog.Queries) error { return q.AddJob(ctx, record) }); err != nil {
		return nil, false, err
	}
	done, rejoined, err := w.submit(ctx, record, request)
	if err == nil {
		old = rejoined && done.LastStatus().Done()
		err = w.finish(ctx, done)
	} else if reason, _ := reasonOf(err); reason != "" && !isTransient(err) {
		return nil, false, errors.Join(err, w.config.Catalog.Update(ctx, func(q catalog.Queries) error { return q.RemoveJob(ctx, record.ID) }))
	}
	if err != nil && record.TaskID == "" {
		// Nobody will come back for it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
		defer cancel()
		if err := w.stop(ctx, record); err != nil {
			w.config.Log.Warn("job was not seen to stop", zap.String("job", record.ID), zap.Error(err))
		}
	}
	return done, old, err
}

// submit starts a job, or finds the one that has its id.
func (w *Warehouse) submit(ctx context.Context, record catalog.Job, request runnable) (started *bq.Job, rejoined bool, err error) {
	started, err = call(ctx, request.Run)
	if !hasStatus(err, http.StatusConflict) {
		return started, false, err
	}
	started, lookup := w.find(ctx, record)
	if hasStatus(lookup, http.StatusNotFound) {
		// What exists already is a table, then.
		return nil, false, err
	}
	return started, true, lookup
}

// find asks as the job's creator, which needs no permission to see or cancel it.
func (w *Warehouse) find(ctx context.Context, record catalog.Job) (*bq.Job, error) {
	client, err := w.client(ctx, record.TenantID, record.AsTenant)
	if err != nil {
		return nil, err
	}
	return call(ctx, func(ctx context.Context) (*bq.Job, error) {
		return client.JobFromIDLocation(ctx, record.ID, w.config.Location)
	})
}

// finish waits for a job and records its cost. Job.Wait would poll some failed jobs for ever.
func (w *Warehouse) finish(ctx context.Context, started *bq.Job) (err error) {
	status := started.LastStatus()
	for wait := firstPoll; status == nil || !status.Done(); wait = min(wait+wait/4, lastPoll) {
		if err := gax.Sleep(ctx, wait); err != nil {
			return err
		}
		if status, err = call(ctx, started.Status); err != nil {
			return err
		}
	}
	var cost catalog.JobCost
	if status.Statistics != nil {
		cost.SlotMillis = status.Statistics.TotalSlotDuration.Milliseconds()
		if details, ok := status.Statistics.Details.(*bq.QueryStatistics); ok {
			cost.BytesBilled, cost.SlotMillis = details.TotalBytesBilled, max(cost.SlotMillis, details.SlotMillis)
		}
	}
	return w.config.Catalog.Update(ctx, func(q catalog.Queries) error { return q.EndJob(ctx, started.ID(), cost) })
}

func statisticsOf(done *bq.Job) *bq.QueryStatistics {
	if statistics := done.LastStatus().Statistics; statistics != nil {
		if details, ok := statistics.Details.(*bq.QueryStatistics); ok {
			return details
		}
	}
	return &bq.QueryStatistics{}
}
