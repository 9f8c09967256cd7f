package bqserver

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"mime"
	"mime/multipart"
	"strings"

	api "google.golang.org/api/bigquery/v2"
)

const (
	maxSourceURIs, maxLoadsPerTable = 10_000, 1_500
	maxLineBytes, maxGzipBytes      = 100 << 20, 4 << 30
)

func checkLoad(config *api.JobConfiguration, uploaded bool) error {
	load := config.Load
	switch {
	case load.DestinationTable == nil:
		return invalid("Required parameter is missing: destinationTable")
	case len(load.SourceUris) == 0 && !uploaded:
		return invalid("Load configuration must specify at least one source URI")
	case len(load.SourceUris) > maxSourceURIs:
		return invalid("Too many sources provided: %d. Limit is %d.", len(load.SourceUris), maxSourceURIs)
	case load.SourceFormat != "NEWLINE_DELIMITED_JSON":
		return unsupported("loading anything but NEWLINE_DELIMITED_JSON")
	case load.Autodetect || load.Schema == nil:
		return unsupported("loading without a schema")
	case load.MaxBadRecords > 0 || load.IgnoreUnknownValues || len(load.SchemaUpdateOptions) > 0 || config.DryRun:
		return unsupported("a load that skips bad data, updates a schema or is a dry run")
	}
	for _, uri := range load.SourceUris {
		path, inStorage := strings.CutPrefix(uri, "gs://")
		bucket, name, _ := strings.Cut(path, "/")
		switch {
		case !inStorage || bucket == "" || name == "" || strings.Contains(path, "//") || strings.Contains(bucket, "*") || strings.Count(name, "*") > 1:
			return invalid("Source URI must be a Google Cloud Storage location: %s", uri)
		case strings.Contains(name, "*"):
			return unsupported("wildcards in source URIs")
		}
	}
	return cmp.Or(checkProject(load.DestinationTable.ProjectId), checkTable(&api.Table{Schema: load.Schema}))
}

// splitUpload takes apart a request that has a job and then its file.
func splitUpload(r request) (job, file []byte, err error) {
	_, parameters, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if err != nil || r.parameter("uploadType") != "multipart" {
		return nil, nil, unsupported("an upload in more than one request")
	}
	parts := multipart.NewReader(bytes.NewReader(r.body), parameters["boundary"])
	for _, into := range []*[]byte{&job, &file} {
		part, err := parts.NextPart()
		if err == nil {
			*into, err = io.ReadAll(part)
		}
		if err != nil {
			return nil, nil, invalid("Invalid multipart request: %v", err)
		}
	}
	return job, file, nil
}

// runLoad reads every object before it stores a row.
func (s *Server) runLoad(ctx context.Context, j *job) (out outcome, err error) {
	config := j.config.Load
	to := target{
		id:     tableID{config.DestinationTable.DatasetId, config.DestinationTable.TableId},
		create: config.CreateDisposition, write: cmp.Or(config.WriteDisposition, "WRITE_APPEND"),
		partitioning: config.TimePartitioning, clustering: config.Clustering,
	}
	if _, err := s.destination(j.account, to); err != nil {
		return out, err
	}
	if err := s.countLoad(to.id); err != nil {
		return out, err
	}
	if err := s.faults.beforeJob(ctx, j.id, &script{written: to.id.String() + " " + strings.Join(config.SourceUris, " ")}); err != nil {
		return out, err
	}
	s.mu.Lock()
	j.executions++
	read := loading{objects: s.objects, columns: config.Schema.Fields}
	s.mu.Unlock()
	for _, uri := range config.SourceUris {
		if err := read.object(ctx, uri); err != nil {
			return out, err
		}
	}
	if j.file != nil {
		if err := read.lines(j.file); err != nil {
			return out, invalid("Error while reading data, error message: %v", err)
		}
	}
	rows, err := s.storage.stage(ctx, read.columns.fields(), read.rows)
	if err != nil {
		return out, err
	}
	return outcome{affected: int64(len(read.rows))}, s.storage.exclusively(ctx, func() error {
		_, err := s.land(ctx, j.account, to, rows, read.columns)
		return err
	})
}

// countLoad counts a job that will fail too. A test's day never ends.
func (s *Server) countLoad(id tableID) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.limits.loads[id]++; s.limits.loads[id] > maxLoadsPerTable {
		return fail("quotaExceeded", "Quota exceeded: Your table exceeded quota for imports or query appends per table.")
	}
	return nil
}
