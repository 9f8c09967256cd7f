// Package bqserver stands in for BigQuery in tests. One loopback port serves the REST API, the
// Storage Write API and the tokens of service accounts, and Eclusa's own GoogleSQL engine resolves
// and runs every statement. It follows Google's documentation, and was never compared with BigQuery.
//
// It enforces:
//
//   - Job ids, used once even if the job failed; locations; labels; timeouts; cancellation.
//   - Paging, ETags, names of columns, and schema changes that only add or relax.
//   - The ceiling on bytes billed, at 10 MiB or more for each table read.
//   - Each table's queue of UPDATE, DELETE and MERGE, and its rates of DML and of metadata updates.
//     The rates run on a clock ten times faster than the wall's: see [Server.SetClockSpeed].
//   - In a transaction: no lasting DDL, no change to a table that another is changing, and none
//     to a table that was streamed to in the last 30 minutes, whichever rows it would touch.
//   - Stream offsets, atomic batch commits, the size of an append, and [Server.SetSchemaDelay].
//   - Loads of NDJSON, whole or not at all: their schema and dispositions, the form and number of URIs,
//     the size of a line, gzip or plain but not both, and 1,500 for a table. See [Server.SetObjects].
//   - That a copy job's source is a table, and no view.
//   - Datasets' access entries. A request with no token is the project's owner.
//
// It differs:
//
//   - SQL that the engine refuses (docs/sql.md) fails with the reason notImplemented.
//   - A query is billed for all of each table that it names. Partitioning and clustering
//     are checked and kept, and prune nothing. Slot time is wall time.
//   - Writes take turns across the whole server, so a long DML or DDL statement holds up
//     appends, and DML conflicts only by way of a [Fault]. A SELECT holds up nothing.
//   - A table is named with its dataset, and a project's name needs backticks. A default dataset
//     resolves nothing, an alias must not be a dataset's name, and SQL cannot read an anonymous result.
//   - A column's name is letters, digits, marks and underscores, of any script. BigQuery allows a few more signs.
//   - A script has no child jobs, and its dry run checks every statement.
//   - A load needs a schema, and exact URIs or an upload, skips no bad record, and checks no bucket's location.
//     It rounds every bare integer as a float, which Google says only may happen.
//   - The only connection property is the time zone UTC.
//   - An appended row has no enum, unsigned or wrapped value.
//   - There are no other daily quotas, query parameters, sessions, routines API, resumable uploads, clones,
//     extract jobs, insertAll, or Storage Read API.
package bqserver
