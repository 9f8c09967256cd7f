package main

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/cli"
	"github.com/eclusa-data/eclusa/internal/health"
	"github.com/eclusa-data/eclusa/internal/lowlatency"
	"github.com/eclusa-data/eclusa/internal/metrics"
	"github.com/eclusa-data/eclusa/internal/refine"
	"github.com/eclusa-data/eclusa/internal/run"
	"github.com/eclusa-data/eclusa/internal/schedule"
	"github.com/eclusa-data/eclusa/internal/secret"
	"github.com/eclusa-data/eclusa/internal/source"
	"github.com/eclusa-data/eclusa/internal/task"
	"github.com/eclusa-data/eclusa/internal/upload"
	"github.com/eclusa-data/eclusa/internal/usage"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/worker"
)

// closers undoes a start, last part first.
type closers []func() error

func (c *closers) add(close func() error) { *c = append(*c, close) }

func (c *closers) addStop(stop func()) { c.add(func() error { stop(); return nil }) }

func (c *closers) Close() (err error) {
	for _, close := range slices.Backward(*c) {
		err = errors.Join(err, close())
	}
	*c = nil
	return err
}

// stack is the platform, or the part of it that this process's role calls for.
type stack struct {
	closers
	config    cli.StackConfig
	addresses cli.Addresses
	health    *health.Monitor
	metrics   *metrics.Metrics

	catalog   *catalog.Catalog
	buckets   *bucket.Opener
	warehouse warehouse.Warehouse
	jobs      *jobs
	tasks     task.Service
	schedules schedule.Service

	lowLatency lowlatency.Service
}

func (s *stack) Addresses() cli.Addresses { return s.addresses }

// heapFloor is never touched, but the collector counts it. A small heap is otherwise collected so often that it takes a tenth of a busy server's time.
var heapFloor []byte

func startStack(ctx context.Context, config cli.StackConfig) (cli.Stack, error) {
	heapFloor = make([]byte, 96<<20)
	runtime.KeepAlive(heapFloor)
	s := &stack{config: config, health: health.New(config.Log), metrics: metrics.New()}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.health.Open()
	s.addStop(func() {
		s.health.Drain()
		time.Sleep(config.DrainDelay)
	})
	return s, nil
}

func (s *stack) start(ctx context.Context) error {
	// First, so that a taken port or a bad certificate fails at once. Callers queue until the rest is up.
	serveAPI, err := s.listen()
	if err != nil {
		return err
	}
	if err := s.openCatalog(ctx); err != nil {
		return err
	}
	s.openBuckets()
	if err := s.openWarehouse(ctx); err != nil {
		return err
	}
	if err := s.openLowLatency(); err != nil {
		return err
	}
	if err := s.openJobs(ctx); err != nil {
		return err
	}
	s.tasks = task.Service{Catalog: s.catalog, Orchestrator: worker.Orchestrator{Client: s.jobs.Client}, Disk: s.config.Dir.Disk()}
	s.schedules = schedule.NewService(s.catalog, worker.Scheduler{Client: s.jobs.Client})
	if s.config.Role != cli.Gateway {
		if err := s.keepWorking(ctx); err != nil {
			return err
		}
	}
	if s.config.Role == cli.Worker {
		return nil
	}
	if s.config.Role == cli.Serve {
		if err := s.offerBackups(); err != nil {
			return err
		}
	}
	return serveAPI()
}

func (s *stack) secrets() secret.Box {
	if s.config.SecretKey.IsEmpty() {
		return secret.Box{KeyFile: s.config.Dir.SecretKey()}
	}
	return secret.Box{Key: s.config.SecretKey}
}

func (s *stack) meter() usage.Service {
	return usage.Service{Catalog: s.catalog, Warehouse: s.warehouse}
}

func (s *stack) runner() run.Runner {
	return run.Runner{Catalog: s.catalog, Warehouse: s.warehouse, ServerLog: s.config.Log, Sources: refine.Sources{
		Uploads:     upload.Service{Catalog: s.catalog, Buckets: s.buckets, SpoolDir: s.config.SpoolDir},
		Connections: source.Service{Catalog: s.catalog, Secrets: s.secrets(), Egress: s.config.Egress, Buckets: s.buckets},
	}}
}
