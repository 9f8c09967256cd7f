package main

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/cli"
	"github.com/eclusa-data/eclusa/internal/doctor"
	"github.com/eclusa-data/eclusa/internal/lowlatency/store"
	"github.com/eclusa-data/eclusa/worker"
)

// diagnose checks each backend that the settings name. One's failure does not hide another's.
func diagnose(ctx context.Context, config cli.StackConfig) (findings []doctor.Finding) {
	if len(config.Embedded()) > 0 {
		// Every other check may write in the directory, or migrate a catalog.
		if err := config.Dir.CheckUsable(); err != nil {
			return []doctor.Finding{doctor.Failed("data directory", err, "")}
		}
		findings = doctor.DataDir(config.Dir)
	}
	if config.Certificate.IsSet() {
		findings = append(findings, doctor.Certificate("tls-cert", config.Certificate))
	}
	if config.Temporal.Certificate.IsSet() {
		findings = append(findings, doctor.Certificate("temporal-cert", config.Temporal.Certificate))
	}
	if config.Temporal.Address != "" {
		findings = append(findings, doctor.Temporal(ctx, config.Temporal, worker.SearchAttributes(), worker.Queues())...)
	}
	if config.Storage.Landing != "" || config.BigQuery.Project != "" {
		buckets := newBuckets(config)
		defer buckets.Close()
		findings = append(findings, doctor.Landing(ctx, buckets)...)
	}
	findings = append(findings, diagnoseStores(ctx, config)...)
	return append(findings, diagnoseLowLatency(ctx, config)...)
}

func diagnoseStores(ctx context.Context, config cli.StackConfig) (findings []doctor.Finding) {
	usesBigQuery := config.BigQuery.Project != ""
	unchecked := func(findings ...doctor.Finding) []doctor.Finding {
		if !usesBigQuery {
			return findings
		}
		return append(findings, doctor.Finding{Check: "bigquery", Status: doctor.Warning, Detail: "not checked, for want of a catalog"})
	}
	if config.CatalogURL.IsEmpty() {
		if _, err := os.Stat(config.Dir.Catalog()); errors.Is(err, fs.ErrNotExist) {
			return unchecked()
		}
		if findings = append(findings, doctor.SQLite(ctx, config.Dir.Catalog())); !usesBigQuery || findings[0].Status != doctor.OK {
			return unchecked(findings...)
		}
	}
	opened, err := openCatalog(ctx, config)
	var tenants []catalog.Tenant
	if err == nil {
		defer opened.Close()
		tenants, err = opened.TenantsAfter(ctx, "", math.MaxInt32)
	}
	if err != nil {
		return unchecked(doctor.Failed("catalog", err, "check catalog-url. Its role must connect and create tables, as it can after: CREATE DATABASE eclusa OWNER eclusa ENCODING 'UTF8'"))
	}
	if !config.CatalogURL.IsEmpty() {
		findings = append(findings, doctor.Fine("catalog", "PostgreSQL answers and is up to date; tenants: %d", len(tenants)))
	}
	if usesBigQuery {
		findings = append(findings, diagnoseBigQuery(ctx, config, opened, tenants)...)
	}
	return findings
}

func diagnoseBigQuery(ctx context.Context, config cli.StackConfig, opened *catalog.Catalog, tenants []catalog.Tenant) (findings []doctor.Finding) {
	const check = "bigquery"
	warehouse, err := openBigQuery(ctx, config, opened, newBuckets(config))
	if err != nil {
		return []doctor.Finding{doctor.Failed(check, err, "check the bigquery settings, and that this process has Google credentials: Workload Identity, or GOOGLE_APPLICATION_CREDENTIALS")}
	}
	defer warehouse.Close()
	var ids []string
	for _, tenant := range tenants {
		ids = append(ids, tenant.ID)
	}
	for _, found := range warehouse.Diagnose(ctx, ids) {
		if found.Problem == "" {
			findings = append(findings, doctor.Fine(check, "%s", found.Subject))
		} else {
			findings = append(findings, doctor.Finding{Check: check, Status: doctor.Problem, Detail: "checking that " + found.Subject + ": " + found.Problem, Fix: found.Fix})
		}
	}
	return findings
}

func diagnoseLowLatency(ctx context.Context, config cli.StackConfig) []doctor.Finding {
	const check = "low latency"
	if config.LowLatencyURL.IsEmpty() {
		if _, err := os.Stat(config.Dir.LowLatency()); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		finding := doctor.SQLite(ctx, config.Dir.LowLatency())
		if finding.Check = check; finding.Status != doctor.OK {
			finding.Fix = "stop the server and delete the data directory's lowlatency folder: the copies are loaded again from the warehouse"
		}
		return []doctor.Finding{finding}
	}
	copies, err := store.Postgres(config.LowLatencyURL.Reveal())
	if err == nil {
		defer copies.Close()
		err = copies.Ping(ctx)
	}
	if err != nil {
		return []doctor.Finding{doctor.Failed(check, err,
			"check low-latency-url, or catalog-url without it. Its role must own the database, or the schema: CREATE SCHEMA "+store.Schema+" AUTHORIZATION eclusa")}
	}
	return []doctor.Finding{doctor.Fine(check, "PostgreSQL answers, and has the schema %s", store.Schema)}
}
