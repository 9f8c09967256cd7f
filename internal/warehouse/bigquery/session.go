package bigquery

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	bq "cloud.google.com/go/bigquery"
	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/googlesql"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/script"
)

// A session is the script.Executor of one script. Each statement is one job, run as the tenant.
//
// Within a warehouse.Work, jobs and new tables are named after the call and the statement's position in
// it. So a repeat of the call walks through the same jobs, gets the same answers, and runs only what is new.
type session struct {
	w      *Warehouse
	script script.Session
	work   warehouse.Work
	// identity is a hash of the call within its Work, and random outside one or for a query asked anew.
	identity string

	// objects are made from definitions, as the catalog last gave them.
	objects     *googlesql.Objects
	definitions []catalog.SQLObject

	// destination, if set, gets each query's rows. Otherwise result has them.
	destination *bq.Table
	result      *bq.Job
	lastText    *googlesql.Source
	// temporary are the tables that it has made, and that nobody needs after it.
	temporary []string
	buffer    *buffer

	// imagined has the tables that a rehearsal has not really made, by stored name.
	imagined map[string]*googlesql.Table
	estimate *estimate
	// prepared is the statement at hand, if it writes.
	prepared rendered
}

func (w *Warehouse) newSession(query warehouse.Query) *session {
	return &session{w: w, script: script.Session{Query: query, Clock: w.config.Now}, imagined: map[string]*googlesql.Table{}}
}

func (s *session) execute(ctx context.Context) error {
	ctx, cancel := script.WithTimeLimit(ctx, s.script.Query, s.w.config.QueryTimeout)
	defer cancel()
	if err := s.identify(ctx); err != nil {
		return err
	}
	defer s.dropTemporary(ctx)
	defer s.script.Close()
	return s.script.Run(ctx, s)
}

func (s *session) identify(ctx context.Context) error {
	if s.work = warehouse.WorkOf(ctx); s.work.Task == "" || s.script.Anew {
		s.identity = catalog.NewID()
		return nil
	}
	q := &s.script.Query
	call, err := json.Marshal([]any{s.work, s.destination, q.SQL, q.Preludes, q.Writable, q.Once, q.Functions, q.Now, q.Sandbox, q.MaxBytesBilled})
	s.identity = fmt.Sprintf("%x", sha256.Sum256(call))
	if q.Once == "" && (q.Writable || len(q.Preludes) > 0) {
		// DDL has no job to rejoin, only a receipt.
		q.Once = s.identity
	}
	return err
}

// name is the same for the same parts at the same position.
func (s *session) name(parts ...string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%s %x %q", s.identity, s.script.Position(), parts)))
}

// A rendered statement is ready for BigQuery.
type rendered struct {
	googlesql.Rendering
	statement googlesql.Statement
	// tables are the stored names of the working and temporary tables in it.
	tables []string
}

// site writes an empty query for an imagined table, and tells of each table that SQL can write.
func (s *session) site(names func(stored string)) googlesql.Site {
	site := s.w.site(s.script.Query)
	working := site.Working
	site.Working = func(stored string) string {
		if names(stored); s.imagined[stored] != nil {
			return "(SELECT " + nulls(s.imagined[stored].Fields()) + " LIMIT 0)"
		}
		return working(stored)
	}
	if s.buffer != nil {
		site.Now, site.FunctionPrefix = s.script.Present(), fmt.Sprintf("eclusa_s%d_f", len(s.buffer.statements))
	}
	return site
}

func (s *session) render(ctx context.Context, statement googlesql.Statement) (r rendered, err error) {
	var tables []string
	rendering, err := statement.Render(ctx, s.site(func(stored string) { tables = append(tables, stored) }))
	return rendered{rendering, statement, tables}, err
}

// Resolve leaves to BigQuery what the analyzer refuses, if an account of the tenant's own confines it.
func (s *session) Resolve(ctx context.Context, env googlesql.Environment, source *googlesql.Source) (googlesql.Statement, error) {
	statement, refusal := env.Resolve(ctx, source)
	if fault.Code(refusal) != codes.Unimplemented || s.w.config.TenantAccount == NoTenantAccount {
		return statement, refusal
	}
	statement, found, err := env.ResolveOpaque(ctx, source, s.site(func(string) {}), func(query *googlesql.Source) ([]schema.Field, error) {
		statistics, err := s.dryRun(ctx, query)
		if err != nil {
			return nil, err
		}
		if statistics.StatementType != "SELECT" || len(statistics.Schema) == 0 {
			return nil, refusal
		}
		return fromSchema(statistics.Schema), nil
	})
	if err == nil && !found {
		return statement, refusal
	}
	switch statement.Action.(type) {
	case googlesql.Insert, googlesql.Change:
		if !s.script.Writable {
			// Only a dry run that says SELECT vouches for such a statement.
			return statement, source.ErrorAtStart(fault.Denied(
				"A viewer's key and a pipeline's process script may use what only BigQuery can check in a query, and not in DML: use CREATE TEMP TABLE … AS SELECT"))
		}
	}
	return statement, err
}

func (s *session) dryRun(ctx context.Context, text *googlesql.Source) (*bq.QueryStatistics, error) {
	estimated, err := s.run(ctx, job{DryRun: true}, text)
	if err != nil {
		return nil, err
	}
	return statisticsOf(estimated), nil
}

// errGone is no fault of the user's, who named a table that existed. Another script may have just replaced it.
var errGone = errors.New("a stored table is missing")

// run runs some texts as one job, and places its error in the script.
func (s *session) run(ctx context.Context, j job, parts ...*googlesql.Source) (*bq.Job, error) {
	j.Tenant, j.AsTenant, j.Batch, j.MaxBytesBilled = s.script.Tenant, true, s.script.Batch, s.script.MaxBytesBilled
	j.SQL = googlesql.Joined(parts...)
	done, err := s.w.run(ctx, j)
	if isMissingTable(err) && j.Name != "" && s.work.Task != "" {
		// The name may be taken by the statement as it was resolved before the replacement.
		j.Name = s.name(j.Name, j.SQL)
		done, err = s.w.run(ctx, j)
	}
	if isMissingTable(err) {
		return nil, fmt.Errorf("%w: %s", errGone, err.Error())
	}
	return done, googlesql.Place(err, parts...)
}

func isMissingTable(err error) bool {
	return fault.IsNotFound(err) && !slices.Contains(strings.Fields(err.Error()), "Model")
}
