package main

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/activities"
	"github.com/eclusa-data/eclusa/internal/access"
	"github.com/eclusa-data/eclusa/internal/cli"
	"github.com/eclusa-data/eclusa/internal/temporalclient"
	"github.com/eclusa-data/eclusa/internal/temporalserver"
	"github.com/eclusa-data/eclusa/worker"
	"github.com/eclusa-data/eclusa/workflows"
)

// outageBackoff spreads a stage's attempts over a minute, in which a database can fail over.
const outageBackoff = 2 * time.Second

// jobs is Temporal with its worker. They start on first use, so that a
// command that runs no task does not wait for them.
type jobs struct {
	// With no address, temporal gets that of a server embedded in dir.
	temporal temporalclient.Config
	dir      string
	// runs is nil in a gateway.
	runs *activities.Runs
	log  *zap.Logger
	// started is closed once they are up.
	started chan struct{}

	once   sync.Once
	parts  closers
	client client.Client
	err    error
}

func (s *stack) openJobs(ctx context.Context) error {
	j := &jobs{temporal: s.config.Temporal, dir: s.config.Dir.Temporal(), log: s.config.Log, started: make(chan struct{})}
	s.jobs = j
	s.add(j.Close)
	if s.config.Role != cli.Gateway {
		j.runs = &activities.Runs{
			Runner: s.runner(), Deliverer: s.deliverer(),
			Buckets: s.buckets, Egress: s.config.Egress, SpoolDir: s.config.SpoolDir, Disk: s.config.Dir.Disk(), Ended: s.metrics.TaskEnded, Log: s.config.Log,
		}
	}
	if j.runs != nil && !s.config.CatalogURL.IsEmpty() {
		j.runs.Backoff = outageBackoff
	}
	if s.config.Role == cli.Worker {
		j.runs.Grace = s.config.DrainTimeout
	}
	if s.config.Temporary {
		return nil
	}
	installation, err := s.installation(ctx)
	if err != nil {
		return err
	}
	j.temporal.Installation, j.temporal.Metrics = installation, s.metrics.Temporal()
	if _, err := j.connect(ctx); err != nil {
		return err
	}
	s.health.Require("temporal", j.namespace().Ping)
	return nil
}

// installation tells apart processes that have different stores, and so cannot do each other's work.
func (s *stack) installation(ctx context.Context) ([]string, error) {
	stores := []string{s.config.BigQuery.Project, cmp.Or(s.config.BigQuery.DatasetPrefix, "eclusa")}
	if !s.config.CatalogURL.IsEmpty() {
		return stores, nil
	}
	// Its id is random, and so names this SQLite file wherever it is moved.
	organization, err := s.catalog.Organization(ctx, access.DefaultOrganization)
	return append(stores, organization.ID), err
}

func (j *jobs) Client() (client.Client, error) { return j.connect(context.Background()) }

func (j *jobs) connect(ctx context.Context) (client.Client, error) {
	j.once.Do(func() { j.err = j.start(ctx) })
	return j.client, j.err
}

func (j *jobs) namespace() temporalclient.Namespace {
	return temporalclient.Namespace{Client: j.client, Name: j.temporal.Namespace}
}

func (j *jobs) start(ctx context.Context) (err error) {
	embedded := j.temporal.Address == ""
	if embedded {
		server, err := temporalserver.Start(ctx, temporalserver.Config{
			Dir: j.dir, Namespace: worker.Namespace, SearchAttributes: worker.SearchAttributes(), Log: j.log,
		})
		if err != nil {
			return err
		}
		j.parts.add(server.Close)
		j.temporal.Address, j.temporal.Local = server.Address(), true
	}
	if j.client, err = temporalclient.Dial(ctx, j.temporal, j.log); err != nil {
		return err
	}
	j.parts.addStop(j.client.Close)

	options := worker.EmbeddedOptions()
	if !embedded {
		options = worker.RemoteOptions()
		if err := j.namespace().Prepare(ctx, worker.SearchAttributes()); err != nil {
			return err
		}
		if err := j.namespace().RefuseStrangers(ctx, workflows.TaskQueue, j.temporal.Installation); err != nil {
			return err
		}
	}
	if j.runs != nil {
		stop, err := worker.Start(j.client, j.runs, options)
		if err != nil {
			return err
		}
		j.parts.addStop(stop)
	}
	close(j.started)
	return nil
}

func (j *jobs) Close() error {
	j.once.Do(func() { j.err = errors.New("the server has stopped") })
	return j.parts.Close()
}
