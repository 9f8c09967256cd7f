package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/run"
)

// Conclude finishes the batches that are whole, opens runs of the pipelines that wait for them, and decides the task's outcome.
func (s Service) Conclude(ctx context.Context, ref run.Ref) error {
	return s.stage(ctx, ref, (*job).conclude)
}

func (j *job) conclude(ctx context.Context) error {
	return j.Change(ctx, j.ref, func(q catalog.Queries, t *catalog.Task) error {
		changed, err := q.FilesOfChangedBatches(ctx, t.TenantID)
		if err != nil {
			return err
		}
		if err := replaceFailed(ctx, q, t, changed); err != nil {
			return err
		}
		if err := reviewBatches(ctx, q, *t, changed); err != nil {
			return err
		}
		p := t.Progress
		if t.Done = p.Failed == 0; !t.Done {
			t.Error = fmt.Sprintf("%d of %s failed: the log and the ledger say why. Mend the cause, then retry the task", p.Failed, english.Plural(int(p.Files), "file", ""))
		}
		if p.Files == 0 {
			return nil
		}
		return q.Log(ctx, *t, catalog.Info, summary(*t))
	})
}

func summary(t catalog.Task) string {
	p := t.Progress
	return fmt.Sprintf("Files: %d loaded, %d redelivered, %d failed. Rows: %d written, %d superseded", p.Loaded, p.Redelivered, p.Failed, t.Rows.Written, p.Superseded)
}

func reviewBatches(ctx context.Context, q catalog.Queries, t catalog.Task, changed []catalog.LoadFile) error {
	var warnings, finished []string
	tables := map[string]bool{}
	for _, files := range groupBy(inOrder(changed), func(f catalog.LoadFile) string { return f.BatchID }) {
		id := files[0].BatchID
		if lacks := shortcomings(files); len(lacks) > 0 {
			warnings = append(warnings, fmt.Sprintf("Batch %q is not finished: %s", id, strings.Join(lacks, "; ")))
			continue
		}
		before, err := q.FinishedBatch(ctx, t.TenantID, id)
		if err != nil && !fault.IsNotFound(err) {
			return err
		}
		instant := slices.MaxFunc(files, func(a, b catalog.LoadFile) int { return cmp.Compare(a.Instant, b.Instant) }).Instant
		if instant <= before.Instant {
			continue
		}
		if err := q.FinishBatch(ctx, t.TenantID, id, instant); err != nil {
			return err
		}
		finished = append(finished, fmt.Sprintf("%q", id))
		for _, f := range files {
			tables[f.TableID] = tables[f.TableID] || f.Instant > before.Instant
		}
	}
	if more := len(warnings) - mostWarnings; more > 0 {
		warnings = append(warnings[:mostWarnings], fmt.Sprintf("Other batches that are not finished: %d", more))
	}
	for _, warning := range warnings {
		if err := q.Log(ctx, t, catalog.Warn, warning); err != nil {
			return err
		}
	}
	if len(finished) > 0 {
		if err := q.Log(ctx, t, catalog.Info, "Finished batches: "+someOf(finished)); err != nil {
			return err
		}
		if err := run.Wake(ctx, q, t, tables); err != nil {
			return err
		}
	}
	return q.ClearChangedBatches(ctx, t.TenantID)
}

// shortcomings says what keeps a batch from being finished.
func shortcomings(batch []catalog.LoadFile) (lacks []string) {
	states := map[catalog.FileState]int64{}
	for _, f := range batch {
		states[f.State]++
	}
	if n := states[catalog.FileFailed]; n > 0 {
		lacks = append(lacks, english.Plural(int(n), "file", "")+" failed")
	}
	if n := states[catalog.FileListed] + states[catalog.FileLanded] + states[catalog.FilePacked]; n > 0 {
		lacks = append(lacks, english.Plural(int(n), "file", "")+" not loaded yet")
	}
	return append(lacks, gaps(batch)...)
}

// gaps describes the numbers that a batch lacks. A sender numbers its files across tables,
// unless it has given one number to two tables, and so shows that it counts for each.
func gaps(batch []catalog.LoadFile) (described []string) {
	numbered := slices.DeleteFunc(slices.Clone(batch), func(f catalog.LoadFile) bool { return f.Sequence == nil })
	for _, files := range groupBy(numbered, func(f catalog.LoadFile) string { return f.Connector }) {
		if !countsByTable(files) {
			if lacking := missing(files); len(lacking) > 0 {
				described = append(described, "its sequence lacks "+someOf(lacking))
			}
			continue
		}
		for _, table := range groupBy(files, func(f catalog.LoadFile) string { return f.Table }) {
			if lacking := missing(table); len(lacking) > 0 && isRouted(table[0]) {
				described = append(described, fmt.Sprintf("the sequence of %s lacks %s", table[0].Table, someOf(lacking)))
			}
		}
	}
	return described
}

// isRouted reports whether a file's table can be believed.
func isRouted(f catalog.LoadFile) bool { return f.Table != "" && f.State != catalog.FileReplaced }

func countsByTable(files []catalog.LoadFile) bool {
	tables := map[int64]string{}
	for _, f := range files {
		if !isRouted(f) {
			continue
		}
		if table, met := tables[*f.Sequence]; met && table != f.Table {
			return true
		}
		tables[*f.Sequence] = f.Table
	}
	return false
}

// missing lists the numbers and ranges, from 1 up to the highest, that no file has.
func missing(files []catalog.LoadFile) (lacking []string) {
	var numbers []int64
	for _, f := range files {
		numbers = append(numbers, *f.Sequence)
	}
	slices.Sort(numbers)
	var last int64
	for _, n := range numbers {
		if n-last == 2 {
			lacking = append(lacking, fmt.Sprint(n-1))
		} else if n-last > 2 {
			lacking = append(lacking, fmt.Sprintf("%d to %d", last+1, n-1))
		}
		last = n
	}
	return lacking
}

// someOf lists the first few of some items.
func someOf(items []string) string {
	const most = 10
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
