package bqserver

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	api "google.golang.org/api/bigquery/v2"
)

// Job is what a test can see of a job. A dry run is none.
type Job struct {
	ID, SQL string
	// TimeZone is empty for a query that leaves it to the project.
	TimeZone string
	// A load has no SQL, and either has SourceURIs or is Uploaded.
	SourceURIs []string
	Uploaded   bool
	// Account is empty for a job that was sent with no token.
	Account string
	Labels  map[string]string
	// State is RUNNING or DONE.
	State string
	// Reason and Error are set if it failed.
	Reason, Error string
	// Submissions counts the inserts with its id. Executions is 1 once its SQL has reached the engine.
	Submissions, Executions int
	BytesBilled             int64
}

// IsLoad tells a load job from a query or a copy.
func (j Job) IsLoad() bool { return len(j.SourceURIs) > 0 || j.Uploaded }

// Jobs lists every job, oldest first.
func (s *Server) Jobs() []Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := make([]Job, len(s.jobOrder))
	for i, j := range s.jobOrder {
		list[i] = Job{
			ID: j.id, Account: string(j.account), Labels: j.config.Labels, State: j.state(),
			Submissions: j.submissions, Executions: j.executions, BytesBilled: j.outcome.statistics.TotalBytesBilled,
		}
		if j.config.Query != nil {
			list[i].SQL, list[i].TimeZone = j.config.Query.Query, timeZoneOf(j.config.Query)
		} else if j.config.Load != nil {
			list[i].SourceURIs, list[i].Uploaded = j.config.Load.SourceUris, j.file != nil
		}
		if j.failure != nil {
			list[i].Reason, list[i].Error = j.failure.reason, j.failure.message
		}
	}
	return list
}

type job struct {
	id      string
	account account
	config  *api.JobConfiguration
	file    []byte
	created int64
	cancel  context.CancelCauseFunc
	done    chan struct{}

	// Server.mu guards the rest, which no longer changes once done is closed.
	submissions, executions int
	ended                   int64
	outcome                 outcome
	failure                 *failure
}

// An outcome is what a job leaves.
type outcome struct {
	statistics api.JobStatistics2
	// destination has the result. It is anonymous if rows has them.
	destination tableID
	rows        [][]any
	affected    int64
}

// anonymousDataset holds a table for each job's result, under the job's id.
const anonymousDataset = "_anonymous"

var validJobID = regexp.MustCompile(`^[\w-]+$`)

func (j *job) state() string {
	if j.ended == 0 {
		return "RUNNING"
	}
	return "DONE"
}

func (j *job) reference() *api.JobReference {
	return &api.JobReference{ProjectId: Project, Location: Location, JobId: j.id}
}

func (j *job) String() string { return Project + ":" + Location + "." + j.id }

func (s *Server) resource(j *job) *api.Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	statistics, config := j.outcome.statistics, *j.config
	resource := &api.Job{
		Id: j.String(), JobReference: j.reference(), UserEmail: j.account.email(), Configuration: &config,
		Status: &api.JobStatus{State: j.state()},
		Statistics: &api.JobStatistics{
			CreationTime: j.created, StartTime: j.created, EndTime: j.ended,
			TotalBytesProcessed: statistics.TotalBytesProcessed, TotalSlotMs: statistics.TotalSlotMs,
		},
	}
	if config.Query != nil {
		query := *config.Query
		config.JobType, config.Query, resource.Statistics.Query = "QUERY", &query, &statistics
		if j.outcome.destination.table != "" {
			query.DestinationTable = j.outcome.destination.reference()
		}
	} else if config.Copy != nil {
		config.JobType = "COPY"
	} else {
		config.JobType = "LOAD"
		if j.ended != 0 && j.failure == nil {
			resource.Statistics.Load = &api.JobStatistics3{InputFiles: int64(len(config.Load.SourceUris)), OutputRows: j.outcome.affected}
		}
	}
	if j.failure != nil {
		resource.Status.ErrorResult, resource.Status.Errors = j.failure.proto(), []*api.ErrorProto{j.failure.proto()}
	}
	return resource
}

func (s *Server) insertJob(r request) (any, error) {
	var asked api.Job
	if err := r.decode(&asked); err != nil {
		return nil, err
	}
	j, err := s.submit(r, cmp.Or(asked.JobReference, &api.JobReference{}), cmp.Or(asked.Configuration, &api.JobConfiguration{}))
	if err != nil {
		return nil, err
	}
	return s.resource(j), nil
}

// workFor picks what a job does, by its kind.
func (s *Server) workFor(config *api.JobConfiguration, uploaded bool) (func(context.Context, *job) (outcome, error), error) {
	switch {
	case config.Query != nil:
		return s.runQuery, checkQuery(config.Query)
	case config.Load != nil:
		return s.runLoad, checkLoad(config, uploaded)
	case config.Copy != nil:
		return s.runCopy, checkCopy(config.Copy)
	default:
		return nil, unsupported("jobs other than queries, loads and copies")
	}
}

func (s *Server) submit(r request, reference *api.JobReference, config *api.JobConfiguration) (*job, error) {
	j := &job{id: cmp.Or(reference.JobId, "job_"+newID()), account: r.account, config: config, file: r.file, created: nowMillis(), done: make(chan struct{}), submissions: 1}
	if !validJobID.MatchString(j.id) || len(j.id) > maxNameBytes {
		return nil, invalid("Invalid job ID %q. Job IDs must be alphanumeric (plus underscores and dashes) and must be at most 1024 characters long.", j.id)
	}
	work, err := s.workFor(config, r.file != nil)
	if err := cmp.Or(err, checkLocation(reference.Location), checkLabels(config.Labels)); err != nil {
		return nil, err
	}
	if config.DryRun {
		j.outcome, err = work(r.Context(), j)
		j.id, j.ended = "", nowMillis()
		close(j.done)
		return j, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if first := s.jobs[j.id]; first != nil {
		first.submissions++
		return nil, fail("duplicate", "Already Exists: Job %s", first)
	}
	if s.alive.Err() != nil {
		return nil, fail("backendError", "The server is closing.")
	}
	s.jobs[j.id], s.jobOrder = j, append(s.jobOrder, j)
	var ctx context.Context
	ctx, j.cancel = context.WithCancelCause(s.alive)
	s.running.Go(func() { s.perform(ctx, j, work) })
	return j, nil
}

func (s *Server) perform(ctx context.Context, j *job, work func(context.Context, *job) (outcome, error)) {
	defer j.cancel(nil)
	if limit := time.Duration(j.config.JobTimeoutMs) * time.Millisecond; limit > 0 {
		timer := time.AfterFunc(limit, func() { j.cancel(fail("stopped", "Job execution was cancelled: Job timed out after %s", limit)) })
		defer timer.Stop()
	}
	result, err := work(ctx, j)

	s.mu.Lock()
	defer s.mu.Unlock()
	j.outcome, j.ended = result, nowMillis()
	if j.executions > 0 {
		j.outcome.statistics.TotalSlotMs = max(1, j.ended-j.created)
	}
	if err != nil {
		j.failure = failureOf(cmp.Or(context.Cause(ctx), err))
	}
	close(j.done)
}

func (s *Server) job(r request) (*job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j := s.jobs[r.PathValue("job")]
	if j == nil || !strings.EqualFold(cmp.Or(r.parameter("location"), Location), Location) {
		return nil, fail("notFound", "Not found: Job %s:%s", Project, r.PathValue("job"))
	}
	if r.account != owner && r.account != j.account {
		return nil, fail("accessDenied", "Access Denied: Job %s: Permission bigquery.jobs.get denied", j)
	}
	return j, nil
}

func (s *Server) getJob(r request) (any, error) {
	j, err := s.job(r)
	if err != nil {
		return nil, err
	}
	return s.resource(j), nil
}

func (s *Server) cancelJob(r request) (any, error) {
	j, err := s.job(r)
	if err != nil {
		return nil, err
	}
	j.cancel(fail("stopped", "Job execution was cancelled: User requested cancellation"))
	return &api.JobCancelResponse{Job: s.resource(j)}, nil
}

// listJobs answers newest first.
func (s *Server) listJobs(r request) (any, error) {
	type entry struct {
		*job
		key string
	}
	var entries []entry
	states, everyone := r.URL.Query()["stateFilter"], r.account == owner && r.parameter("allUsers") == "true"
	since, err := r.number("minCreationTime", 0)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	for i, j := range slices.Backward(s.jobOrder) {
		inState := len(states) == 0 || slices.Contains(states, strings.ToLower(j.state()))
		if inState && (everyone || j.account == r.account) && j.created >= since && r.parameter("parentJobId") == "" {
			entries = append(entries, entry{j, fmt.Sprintf("%08x", ^uint32(i))})
		}
	}
	s.mu.Unlock()
	entries, next, err := listPage(r, entries, func(e entry) string { return e.key })
	list := &api.JobList{NextPageToken: next}
	for _, e := range entries {
		j := s.resource(e.job)
		list.Jobs = append(list.Jobs, &api.JobListJobs{
			Id: j.Id, JobReference: j.JobReference, Configuration: j.Configuration, UserEmail: j.UserEmail,
			State: j.Status.State, Status: j.Status, ErrorResult: j.Status.ErrorResult, Statistics: j.Statistics,
		})
	}
	return list, err
}
