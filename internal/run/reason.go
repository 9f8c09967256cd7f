package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/diff"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/plan"
)

var (
	// failureKind is the start of an engine's message, as far as it surely holds no value.
	failureKind = regexp.MustCompile(`(?i)^(Query error: )?(division by zero|(bad|invalid) (int64|double|bool|numeric|bignumeric|datetime|date|timestamp|time)( value)?|` +
		`(int64|numeric|floating point) overflow|overflow|array index|could not convert|failed to parse|scalar subquery produced more than one element)`)
	// quotedRecord is how the checks of an output name a record.
	quotedRecord = regexp.MustCompile(`\brecord "(?:[^"\\]|\\.)*"`)
)

// reasonFor words a failure with no value in it, if the task reads personal ones.
func (r Runner) reasonFor(ctx context.Context, ref Ref, cause error) (string, error) {
	reason := cause.Error()
	masked := quotedRecord.ReplaceAllLiteralString(reason, "record "+diff.Mask)
	// SQL can put any value anywhere in such a message, with ERROR or RAISE.
	if failure, ok := errors.AsType[*fault.Error](cause); ok && failure.Code == codes.OutOfRange {
		place, _, found := strings.Cut(reason, failure.Message)
		if !found {
			place = ""
		}
		masked = place + cmp.Or(failureKind.FindString(failure.Message), "The SQL failed on a value") + ": " + diff.Mask +
			" (masked, as the pipeline reads personal data: run its SQL with `eclusa sql` for the whole message)"
	}
	if masked == reason {
		return reason, nil
	}
	if personal, err := r.readsPersonal(ctx, ref); err != nil || personal {
		return masked, err
	}
	return reason, nil
}

func (r Runner) readsPersonal(ctx context.Context, ref Ref) (bool, error) {
	definitions, err := r.definitionsRun(ctx, ref)
	if fault.IsNotFound(err) {
		return true, nil // Its pipeline was deleted.
	}
	for _, d := range definitions {
		if personal, err := r.scope(ref.Tenant, 0).ReadsPersonal(ctx, d); err != nil || personal {
			return true, err
		}
	}
	return false, err
}

// definitionsRun lists what a task runs, and what is published now, which may have more marks.
func (r Runner) definitionsRun(ctx context.Context, ref Ref) ([]plan.Definition, error) {
	task, err := current(ctx, r.Catalog.Queries, ref)
	if err != nil || !task.Kind.RunsPipeline() {
		return nil, err
	}
	p, err := r.Catalog.Pipeline(ctx, task.TenantID, task.Subject)
	if err != nil {
		return nil, err
	}
	var definitions []plan.Definition
	if p.Published.Medallion != nil {
		definitions = append(definitions, p.Published)
	}
	if number := cmp.Or(task.RollbackTo, task.Version); number != 0 {
		version, err := r.Catalog.PipelineVersion(ctx, p.ID, number)
		if err != nil {
			return nil, err
		}
		definitions = append(definitions, version.Definition)
	}
	if task.Kind != catalog.ShadowRun {
		return definitions, nil
	}
	shadow, err := r.Catalog.Shadow(ctx, task.TenantID, task.ID)
	return append(definitions, shadow.Draft), err
}

// maxErrorLength keeps a failure that quotes a huge value readable.
const maxErrorLength = 2000

// RecordFailure saves why an attempt is about to fail. The reason may quote
// data, so it goes to the catalog and never through Temporal.
func (r Runner) RecordFailure(ctx context.Context, ref Ref, cause error) error {
	reason, err := r.reasonFor(ctx, ref, cause)
	if err != nil {
		return err
	}
	return r.Catalog.Update(ctx, func(q catalog.Queries) error {
		task, err := current(ctx, q, ref)
		if err != nil {
			return err
		}
		task.Error = fmt.Sprintf("%.*s", maxErrorLength, reason)
		return q.SaveTask(ctx, task)
	})
}
