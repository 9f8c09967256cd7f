package worker

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/run"
	"github.com/eclusa-data/eclusa/internal/task"
	"github.com/eclusa-data/eclusa/workflows"
)

// SearchAttributes are the keyword attributes that the namespace must have.
func SearchAttributes() []string {
	return []string{workflows.TenantAttribute.GetName(), workflows.PipelineAttribute.GetName()}
}

// Orchestrator implements task.Orchestrator with a workflow for each attempt.
type Orchestrator struct {
	// Client returns the connection, and may open it on first use.
	Client func() (client.Client, error)
}

// Start implements task.Orchestrator.
func (o Orchestrator) Start(ctx context.Context, task catalog.Task, tenant catalog.Tenant) error {
	c, err := o.Client()
	if err != nil {
		return err
	}
	ref, start := run.RefOf(task), workflows.StartOf(run.LaunchOf(task, tenant))
	// Without WorkflowExecutionErrorWhenAlreadyStarted, a repeat is no error. A
	// workflow that was terminated starts again, and picks up from the catalog.
	_, err = c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:                       ref.ID(),
		TaskQueue:                workflows.TaskQueue,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		WorkflowIDReusePolicy:    enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY,
		TypedSearchAttributes:    start.Attributes,
		StaticSummary:            start.Summary,
		EnableEagerStart:         true, // where this process has a worker, the first step skips the queue
		Priority:                 workflows.TurnOf(ref.Tenant),
	}, start.Workflow, ref)
	return markOutage(err)
}

// Cancel implements task.Orchestrator.
func (o Orchestrator) Cancel(ctx context.Context, task catalog.Task) error {
	c, err := o.Client()
	if err != nil {
		return err
	}
	err = c.CancelWorkflow(ctx, run.RefOf(task).ID(), "")
	if isAbsent(err) {
		return nil
	}
	return markOutage(err)
}

func markOutage(err error) error {
	code := serviceerror.ToStatus(err).Code()
	if code == codes.Unavailable || code == codes.DeadlineExceeded || errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w: %w", task.ErrUnreachable, err)
	}
	return err
}

// HistoryURL links to a task's latest attempt in the Temporal Web at a base URL. Without one, there is no link.
func HistoryURL(web, namespace string, task catalog.Task) string {
	if web == "" {
		return ""
	}
	return fmt.Sprintf("%s/namespaces/%s/workflows/%s", web, url.PathEscape(namespace), run.RefOf(task).ID())
}
