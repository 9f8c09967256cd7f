package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/internal/access"
	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/cli"
	"github.com/eclusa-data/eclusa/internal/lowlatency"
	"github.com/eclusa-data/eclusa/internal/lowlatency/store"
	"github.com/eclusa-data/eclusa/internal/warehouse/bigquery"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb"
)

func openCatalog(ctx context.Context, config cli.StackConfig) (*catalog.Catalog, error) {
	if config.CatalogURL.IsEmpty() {
		return catalog.Open(ctx, config.Dir.Catalog())
	}
	return catalog.OpenPostgres(ctx, config.CatalogURL.Reveal())
}

func (s *stack) openCatalog(ctx context.Context) (err error) {
	if s.catalog, err = openCatalog(ctx, s.config); err != nil {
		return err
	}
	s.add(s.catalog.Close)
	s.health.Require("catalog", s.catalog.Ping)
	if !s.config.CatalogURL.IsEmpty() {
		if err := s.joinCatalog(ctx); err != nil {
			return err
		}
	}
	return s.installOperator(ctx)
}

// soleServerWait is long enough for processes that start together to take their turns at the lock.
const soleServerWait = 10 * time.Second

// joinCatalog keeps other processes off a PostgreSQL catalog while a server with an embedded part uses it.
// They would run its tasks a second time, or look for its rows in another warehouse.
func (s *stack) joinCatalog(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, soleServerWait)
	defer cancel()
	_, unlock, err := s.catalog.Lock(waiting, "server/sole")
	switch {
	case err != nil && errors.Is(waiting.Err(), context.DeadlineExceeded):
		return errors.New("the catalog is in use by an `eclusa serve` with a DuckDB warehouse or an embedded Temporal, which it cannot share: stop it, or set another catalog-url")
	case err != nil:
		return err
	case len(s.config.Embedded()) == 0:
		unlock()
	default:
		s.addStop(unlock)
	}
	return nil
}

// installOperator makes the operator's key good, and leaves it in the data directory for its commands.
func (s *stack) installOperator(ctx context.Context) error {
	keys, key := access.Service{Catalog: s.catalog}, s.config.OperatorKey.Reveal()
	if key != "" {
		if err := keys.Install(ctx, key); err != nil {
			return fmt.Errorf("operator-key: %w", err)
		}
	}
	if s.config.Role != cli.Serve {
		return nil
	}
	stored, err := s.config.Dir.OperatorKey()
	if err == nil && key == "" {
		key, err = keys.Bootstrap(ctx, stored)
	}
	if err != nil || key == stored {
		return err
	}
	return s.config.Dir.SaveOperatorKey(key)
}

func newBuckets(config cli.StackConfig) *bucket.Opener {
	s := config.Storage
	buckets := &bucket.Opener{LandingURL: s.Landing, Endpoint: s.Endpoint, Project: s.Project, Account: s.Account}
	if config.Dir != "" {
		buckets.Dir = config.Dir.Landing()
	}
	return buckets
}

func (s *stack) openBuckets() {
	s.buckets = newBuckets(s.config)
	s.add(s.buckets.Close)
	if err := s.buckets.CanLand(); err != nil {
		s.config.Log.Info(err.Error())
	}
}

func openBigQuery(ctx context.Context, config cli.StackConfig, shared *catalog.Catalog, buckets *bucket.Opener) (*bigquery.Warehouse, error) {
	b := config.BigQuery
	settings := bigquery.Config{
		Project: b.Project, Location: b.Location, DatasetPrefix: b.DatasetPrefix, TenantAccount: b.TenantAccount,
		MaxBytesBilled: b.MaxBytesBilled, Endpoint: strings.TrimRight(b.Endpoint, "/"),
		Catalog: shared, QueryTimeout: config.QueryTimeout, Log: config.Log,
	}
	if buckets.CanLand() == nil {
		settings.Landing = buckets.Landing
	}
	return bigquery.Open(ctx, settings)
}

func (s *stack) openWarehouse(ctx context.Context) error {
	if s.config.BigQuery.Project != "" {
		remote, err := openBigQuery(ctx, s.config, s.catalog, s.buckets)
		if err != nil {
			return err
		}
		s.warehouse = remote
		s.add(remote.Close)
		s.health.Require("bigquery", remote.Ping)
		return nil
	}
	local, err := duckdb.Open(duckdb.Config{
		Dir: s.config.Dir.Warehouse(), MemoryLimit: s.config.MemoryLimit, SpillLimit: s.config.SpillLimit, QueryTimeout: s.config.QueryTimeout, Log: s.config.Log,
	})
	if err != nil {
		return err
	}
	s.warehouse = local
	settle := func() {
		if err := s.meter().Settle(context.WithoutCancel(ctx)); err != nil {
			s.config.Log.Error("meter usage", zap.Error(err))
		}
	}
	settle()
	s.addStop(settle)
	s.add(local.Close)
	return nil
}

// openLowLatency connects to nothing, and adds no health check: the store's outage must stop only its own reads and deliveries.
func (s *stack) openLowLatency() error {
	var copies *store.Store
	var err error
	if s.config.LowLatencyURL.IsEmpty() {
		copies, err = store.SQLite(s.config.Dir.LowLatency())
	} else {
		copies, err = store.Postgres(s.config.LowLatencyURL.Reveal())
	}
	if err != nil {
		return fmt.Errorf("low-latency-url: %w", err)
	}
	s.add(copies.Close)
	s.lowLatency = lowlatency.Service{Catalog: s.catalog, Store: copies, Warehouse: s.warehouse}
	return nil
}
