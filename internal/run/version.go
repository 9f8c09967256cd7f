package run

import (
	"cmp"
	"context"
	"fmt"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/manifest"
	"github.com/eclusa-data/eclusa/internal/plan"
)

// A version is the pipeline as a task began with it.
type version struct {
	plan.Plan
	pipelineID string
	// marks name the watermarks of the customers that the run is limited to, if it is.
	marks []string
	entry manifest.Pipeline
	// published is when its definition was first published.
	published catalog.Time
	// writers lists, in a rollback, the later versions that wrote to each table.
	writers map[string][]int
}

func versionOf(ctx context.Context, q catalog.Queries, task catalog.Task) (version, error) {
	p, err := q.Pipeline(ctx, task.TenantID, task.Subject)
	if err != nil {
		return version{}, err
	}
	frozen, err := q.PipelineVersion(ctx, p.ID, cmp.Or(task.RollbackTo, task.Version))
	v := version{Plan: plan.Compile(frozen.Definition), pipelineID: p.ID, entry: frozen.Definition.Entry, published: frozen.Created}
	// A new version starts from the pipeline's own watermark, which is the only one that a rollback resets.
	for _, customer := range task.Customers.IDs() {
		v.marks = append(v.marks, fmt.Sprintf("%s/%d/%s", p.ID, task.Version, customer))
	}
	if err == nil && task.RollbackTo != 0 {
		err = v.undoLaterVersions(ctx, q, task)
	}
	return v, err
}
