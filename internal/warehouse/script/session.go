package script

import (
	"cmp"
	"context"
	"crypto/sha256"
	"maps"
	"time"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/googlesql"
	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

const (
	defaultQueryTimeout = 5 * time.Minute
	// batchTimeout is BigQuery's own.
	batchTimeout = 6 * time.Hour
)

// WithTimeLimit ends a context, with a fault as its cause, when a query's time is up. timeout may be zero.
func WithTimeLimit(ctx context.Context, query warehouse.Query, timeout time.Duration) (context.Context, context.CancelFunc) {
	limit := cmp.Or(timeout, defaultQueryTimeout)
	if query.Batch {
		limit = batchTimeout
	}
	return context.WithTimeoutCause(ctx, limit, fault.Exhausted("The query ran past its time limit of %s", limit))
}

// A Session runs a query's preludes and its script, once.
type Session struct {
	warehouse.Query
	// Rehearsing makes it only describe them. DDL then changes only its own view of the objects.
	Rehearsing bool
	// Clock tells the time, unless the query fixes it.
	Clock func() time.Time

	// Last is the latest query. Outcome is the same, unless DML or DDL came after it.
	Last, Outcome *resolved.Query
	// Affected is how many rows the latest statement changed.
	Affected int64

	executor Executor
	env      googlesql.Environment
	// resolvedWith are the tenant's objects as the statement at hand saw them.
	resolvedWith *googlesql.Objects
	position     [sha256.Size]byte
	// survey is set in a rehearsal.
	survey      *googlesql.Survey
	transaction *transaction
	// sandbox is set if the script runs, and nothing that it writes may last.
	sandbox *sandbox
	// inherited is what the preludes left. A later script may use it, or define the same names again.
	inherited googlesql.Environment
	journal   journal
	// handling is the error that an EXCEPTION block is looking at.
	handling error
	// handlers counts those that would catch an error of the step at hand.
	handlers int
}

// Run may leave a transaction open. The executor undoes it, and then calls Close.
func (s *Session) Run(ctx context.Context, executor Executor) error {
	s.executor = executor
	err := s.open(ctx)
	if err == nil {
		err = s.preludes(ctx)
	}
	if err == nil {
		err = s.script(ctx, s.SQL)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Close gives up the lock, if the session has it.
func (s *Session) Close() {
	if s.transaction != nil {
		s.end()
	}
}

func (s *Session) open(ctx context.Context) error {
	objects, err := s.executor.Objects(ctx)
	if err != nil {
		return err
	}
	s.env = googlesql.Environment{
		Tenant: s.Tenant, Scope: s.Scope, Stored: *objects,
		Variables: map[string]*resolved.Literal{}, Overlay: googlesql.NewOverlay(s.Functions),
	}
	if s.Rehearsing {
		s.survey = googlesql.NewSurvey(s.env)
		return nil
	}
	return s.openSandbox()
}

func (s *Session) preludes(ctx context.Context) error {
	if err := s.loadJournal(ctx); err != nil {
		return err
	}
	writable := s.Writable
	for i, prelude := range s.Preludes {
		s.Writable = true
		if err := s.script(ctx, prelude); err != nil {
			return &warehouse.PreludeError{Index: i, Err: err}
		}
		s.survey.EndPrelude()
		s.inherited = s.env
		s.inherited.Variables = maps.Clone(s.env.Variables)
	}
	s.Writable, s.journal.ahead, s.Last, s.Outcome = writable, nil, nil, nil
	return nil
}

// Present is the time that the statement at hand sees.
func (s *Session) Present() time.Time {
	switch {
	case !s.Now.IsZero():
		return s.Now
	case s.transaction != nil:
		return s.transaction.began
	}
	return s.Clock()
}

// Position is a hash of every statement and expression that the session has come to, the one at hand
// included. So it differs for each round of a loop, and is the same when the scripts run again.
func (s *Session) Position() [sha256.Size]byte { return s.position }

func (s *Session) advance(source *googlesql.Source) {
	s.position = sha256.Sum256(append(s.position[:], source.Text()...))
}

// MayRepeat reports whether a rehearsal is inside a loop.
func (s *Session) MayRepeat() bool { return s.survey.MayRepeat() }

// Description is what a rehearsal found. It has no Plan.
func (s *Session) Description(ctx context.Context) (warehouse.Description, error) {
	return s.survey.Description(ctx)
}

// Built describes the scratch table that has the last query's rows.
func (s *Session) Built(scratch string, rows int64) (warehouse.Built, error) {
	if s.Last == nil {
		return warehouse.Built{}, fault.Invalid("The script ran no query: end it with a SELECT")
	}
	built := warehouse.Built{Table: warehouse.Table{Name: scratch}, Rows: rows}
	for i, output := range s.Last.Outputs {
		built.Table.Columns = append(built.Table.Columns, schema.Field{Name: resolved.OutputName(i), Type: output.Column.Type})
		built.Names = append(built.Names, output.Name)
		built.Nulls = append(built.Nulls, output.BareNull)
	}
	return built, nil
}
