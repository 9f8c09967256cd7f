package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/googleapis/gax-go/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/eclusa-data/eclusa/internal/fault"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// await follows a task that this command started, and those that it leads to.
// Interrupting the command cancels the task.
func (a *app) await(ctx context.Context, c *client, started *pb.Task) (*pb.Task, error) {
	var shown int
	task, err := a.follow(ctx, c, started.Id, &shown)
	if err != nil && ctx.Err() != nil {
		a.notef("Cancelling task %s", started.Id)
		ctx = context.WithoutCancel(ctx)
		if _, err := c.CancelTask(ctx, &pb.TaskId{Id: started.Id}); err != nil && status.Code(err) != codes.FailedPrecondition {
			return started, err
		}
		task, err = a.follow(ctx, c, started.Id, &shown)
	}
	if task, err = completed(task, err); err != nil {
		return task, err
	}
	next, err := c.ListTasks(ctx, &pb.ListTasksRequest{ParentId: task.Id, PageSize: math.MaxInt32})
	for _, child := range slices.Backward(next.GetTasks()) {
		if child.Kind == pb.Task_DELIVERY {
			continue // Its receiver may be down for days.
		}
		_, childErr := a.await(ctx, c, child)
		err = errors.Join(err, childErr)
	}
	return task, err
}

// completed makes a failure a fault, since its text may be a source's and is not about this machine.
func completed(task *pb.Task, err error) (*pb.Task, error) {
	switch {
	case err != nil || task.Status == pb.Task_COMPLETED:
		return task, err
	case task.Status == pb.Task_CANCELED:
		return task, fmt.Errorf("task %s was cancelled", task.Id)
	case task.Kind != pb.Task_PIPELINE_RUN:
		return task, fault.Precondition("task %s failed: %s", task.Id, task.Error)
	default:
		return task, fault.Precondition("pipeline %s failed, and no row was committed (task %s): %s", task.Pipeline, task.Id, task.Error)
	}
}

// follow prints a task's log, past the lines already shown, until the task ends.
// A remote task outlives the gateway that reports on it, so a broken stream is opened again.
func (a *app) follow(ctx context.Context, c *client, id string, shown *int) (*pb.Task, error) {
	const patience, interval = 30 * time.Second, 250 * time.Millisecond
	var heard time.Time
	for {
		task, err := a.followStream(ctx, c, id, shown)
		if task != nil || heard.IsZero() {
			heard = time.Now()
		}
		if a.server == "" || status.Code(err) != codes.Unavailable || time.Since(heard) > patience || gax.Sleep(ctx, interval) != nil {
			return task, err
		}
	}
}

func (a *app) followStream(ctx context.Context, c *client, id string, shown *int) (task *pb.Task, err error) {
	stream, err := c.FollowTask(ctx, &pb.TaskId{Id: id})
	if err != nil {
		return nil, err
	}
	spinner := a.progress(-1, "Task "+id)
	defer func() { _ = spinner.Finish() }()
	for seen := 0; ; {
		update, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return task, nil
		}
		if err != nil {
			return task, err
		}
		task = update.Task
		if p := task.Progress; p.GetFiles()+p.GetTenants() > 0 {
			spinner.Describe(fmt.Sprintf("Task %s, %s", id, describeProgress(p)))
		}
		for _, line := range update.Logs {
			// The command ends by printing the error.
			if seen++; seen <= *shown || line.Level == "ERROR" {
				continue
			}
			*shown = seen
			_ = spinner.Clear()
			a.notef("%s%s", strings.NewReplacer("INFO", "", "WARN", "warning: ").Replace(line.Level), line.Message)
		}
	}
}

// printOutcome prints the task, if there is one, and passes the error on.
func (a *app) printOutcome(task *pb.Task, err error) error {
	if task == nil || err != nil && !a.json {
		return err
	}
	return errors.Join(err, a.confirm(task, "Task %s is %s", task.Id, task.Status))
}
