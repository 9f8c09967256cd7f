package bqserver

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Call is a method of the API.
type Call string

// The calls that the server answers.
const (
	InsertDataset   Call = "datasets.insert"
	GetDataset      Call = "datasets.get"
	PatchDataset    Call = "datasets.patch"
	ListDatasets    Call = "datasets.list"
	DeleteDataset   Call = "datasets.delete"
	InsertTable     Call = "tables.insert"
	GetTable        Call = "tables.get"
	PatchTable      Call = "tables.patch"
	ListTables      Call = "tables.list"
	DeleteTable     Call = "tables.delete"
	ListTableData   Call = "tabledata.list"
	InsertJob       Call = "jobs.insert"
	GetJob          Call = "jobs.get"
	ListJobs        Call = "jobs.list"
	CancelJob       Call = "jobs.cancel"
	Query           Call = "jobs.query"
	GetQueryResults Call = "jobs.getQueryResults"
	GenerateToken   Call = "generateAccessToken"
	CreateStream    Call = "CreateWriteStream"
	GetStream       Call = "GetWriteStream"
	AppendRows      Call = "AppendRows"
	FinalizeStream  Call = "FinalizeWriteStream"
	BatchCommit     Call = "BatchCommitWriteStreams"
)

// Kind is a way to fail.
type Kind int

// The first four strike a call, and the rest a job.
const (
	// LostReply does the call's work, then drops the connection.
	LostReply Kind = iota + 1
	// Unavailable answers 503 backendError, or UNAVAILABLE, and does nothing.
	Unavailable
	// RateLimit answers 403 rateLimitExceeded, or RESOURCE_EXHAUSTED, and does nothing.
	RateLimit
	// Denied answers 403 accessDenied, or PERMISSION_DENIED, and does nothing.
	Denied
	// JobRateLimit fails a job with jobRateLimitExceeded before it runs.
	JobRateLimit
	// Serialization fails a job that has DML with "Could not serialize access" before it runs.
	Serialization
	// Hold keeps a job RUNNING, in its tables' queues and not yet executed, until Release.
	// With a Call it keeps that call waiting instead.
	Hold
)

// Fault is a failure for the server to produce.
type Fault struct {
	Kind Kind
	// Call, if set, is the only call that it strikes. Without it, LostReply strikes InsertJob, AppendRows and BatchCommit.
	Call Call
	// Match, if set, must occur in the job's SQL or id, a load's URIs or table, the REST call's path or body, or the stream's name.
	Match string
	// Times is how often it strikes: once if 0, and until Release if negative.
	Times int
}

// Injection is a Fault that has been set.
type Injection struct {
	fault    Fault
	hits     atomic.Int64
	released context.Context
	release  context.CancelFunc
}

// Hits is how often the fault has struck.
func (i *Injection) Hits() int { return int(i.hits.Load()) }

// Release ends the fault, and lets go of whatever it holds.
func (i *Injection) Release() { i.release() }

// Inject sets a fault for the calls or jobs to come.
func (s *Server) Inject(fault Fault) *Injection {
	if fault.Times == 0 {
		fault.Times = 1
	}
	injection := &Injection{fault: fault}
	injection.released, injection.release = context.WithCancel(s.alive)
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	s.faults.injected = append(s.faults.injected, injection)
	return injection
}

// Unreliable makes a few in a hundred of all calls and jobs fail from now on, in ways that a correct client rides out.
func (s *Server) Unreliable(seed uint64) {
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	s.faults.random = rand.New(rand.NewPCG(seed, 0))
}

// Struck counts the faults of a kind so far, injected or random.
func (s *Server) Struck(kind Kind) int {
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	return s.faults.struck[kind]
}

// A failed call is rarer, because there are many more calls than jobs and the client waits a second after each.
var chances = map[Kind]float64{LostReply: 0.03, Unavailable: 0.005, RateLimit: 0.005, JobRateLimit: 0.02, Serialization: 0.05}

var writingCalls = []Call{InsertJob, AppendRows, BatchCommit}

type faults struct {
	mu       sync.Mutex
	injected []*Injection
	random   *rand.Rand
	struck   [Hold + 1]int
}

// strike returns the fault of a kind that is due, or nil. A job has no call.
func (f *faults) strike(kind Kind, call Call, subject string) *Injection {
	f.mu.Lock()
	defer f.mu.Unlock()
	byDefault := (kind != LostReply || slices.Contains(writingCalls, call)) && (kind != Hold || call == "")
	for _, i := range f.injected {
		aimed := i.fault.Call == "" && byDefault || i.fault.Call == call || call == "" && kind != Hold
		spent := i.released.Err() != nil || i.Hits() == i.fault.Times
		if i.fault.Kind == kind && aimed && !spent && strings.Contains(subject, i.fault.Match) {
			i.hits.Add(1)
			f.struck[kind]++
			return i
		}
	}
	if f.random != nil && byDefault && call != GenerateToken && f.random.Float64() < chances[kind] {
		f.struck[kind]++
		return &Injection{}
	}
	return nil
}

func (f *faults) hold(ctx context.Context, call Call, subject string) error {
	if i := f.strike(Hold, call, subject); i != nil {
		select {
		case <-i.released.Done():
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

func (f *faults) beforeCall(ctx context.Context, call Call, subject string) error {
	switch {
	case f.strike(Unavailable, call, subject) != nil:
		return fail("backendError", "The service is currently unavailable.")
	case f.strike(RateLimit, call, subject) != nil:
		return fail("rateLimitExceeded", "Exceeded rate limits: too many api requests per user per method for this user_method.")
	case f.strike(Denied, call, subject) != nil:
		return fail("accessDenied", "Access Denied: Project %s: User does not have permission to call %s.", Project, call)
	}
	return f.hold(ctx, call, subject)
}

func (f *faults) losesReply(call Call, subject string) bool {
	return f.strike(LostReply, call, subject) != nil
}

func (f *faults) beforeJob(ctx context.Context, id string, script *script) error {
	subject := id + " " + script.written
	if f.strike(JobRateLimit, "", subject) != nil {
		return fail("jobRateLimitExceeded", "Job exceeded rate limits: Your project exceeded quota for concurrent queries.")
	}
	if written := script.tables(inserting, mutating); len(written) > 0 && f.strike(Serialization, "", subject) != nil {
		return fail("invalidQuery", "Could not serialize access to table %s due to concurrent update", written[0])
	}
	return f.hold(ctx, "", subject)
}
