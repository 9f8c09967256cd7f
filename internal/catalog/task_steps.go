package catalog

import (
	"context"

	"github.com/eclusa-data/eclusa/internal/plan"
)

// TableWriter finds the task that holds a table's lock.
func (q Queries) TableWriter(ctx context.Context, tenant, table string) (Task, error) {
	return one[Task](ctx, q, "writer", `SELECT `+taskColumns+` FROM tasks
		WHERE id = (SELECT task_id FROM table_locks WHERE tenant_id = $1 AND table_name = $2)`, tenant, table)
}

// LockTable makes a task a table's writer. It fails if the table has one.
func (q Queries) LockTable(ctx context.Context, t Task, table string) error {
	return q.exec(ctx, `INSERT INTO table_locks (tenant_id, table_name, task_id) VALUES ($1, $2, $3)`, t.TenantID, table, t.ID)
}

// TaskStep is a step that a task has built.
type TaskStep struct {
	Step   int
	Result plan.Result
}

func (s *TaskStep) columns() []any { return []any{&s.Step, document{&s.Result}} }

// AddTaskStep stores a step's result.
func (q Queries) AddTaskStep(ctx context.Context, taskID string, s TaskStep) error {
	return q.exec(ctx, `INSERT INTO task_steps (task_id, step, result) VALUES ($1, $2, $3)`, taskID, s.Step, document{s.Result})
}

// TaskSteps lists the steps that a task has built, in order.
func (q Queries) TaskSteps(ctx context.Context, taskID string) ([]TaskStep, error) {
	return list[TaskStep](ctx, q, `SELECT step, result FROM task_steps WHERE task_id = $1 ORDER BY step`, taskID)
}

// ReleaseTask frees a task's locks and forgets its steps.
func (q Queries) ReleaseTask(ctx context.Context, taskID string) error {
	if err := q.exec(ctx, `DELETE FROM table_locks WHERE task_id = $1`, taskID); err != nil {
		return err
	}
	return q.exec(ctx, `DELETE FROM task_steps WHERE task_id = $1`, taskID)
}
