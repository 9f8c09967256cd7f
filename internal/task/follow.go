package task

import (
	"context"
	"slices"
	"time"

	"github.com/eclusa-data/eclusa/internal/catalog"
)

// The task may run in another process, so following is polling: quick at
// first, for short runs, and slower as the run goes on.
const firstPoll, slowestPoll = 10 * time.Millisecond, 250 * time.Millisecond

// Follow reports a task's changes and its latest attempt's log until it ends.
func (s Service) Follow(ctx context.Context, actor catalog.Actor, id string, report func(catalog.Task, []catalog.LogLine) error) error {
	var reported catalog.Task
	var lastLine int
	for start := time.Now(); ; {
		// A short run's end is seen at once, if it is this process's. A long one is not woken by all the others' commits.
		var committed <-chan struct{}
		if time.Since(start) < time.Second {
			committed = s.Catalog.NextCommit()
		}
		task, lines, err := s.news(ctx, actor.Tenant.ID, id, lastLine)
		if err != nil {
			return err
		}
		if reported.ID == "" {
			// A stack that started for one command has run no jobs until now.
			if err := s.offer(ctx, task, actor.Tenant); err != nil {
				return err
			}
		}
		if len(lines) > 0 {
			lastLine = lines[len(lines)-1].Line
		}
		lines = slices.DeleteFunc(lines, func(line catalog.LogLine) bool { return line.Attempt < task.Attempt })
		if task != reported || len(lines) > 0 {
			screen, err := s.ScreenFor(ctx, actor)
			if err != nil {
				return err
			}
			if err := report(screen.Task(task), screen.Log(lines)); err != nil || task.HasEnded() {
				return err
			}
			reported = task
		}
		select {
		case <-time.After(min(max(time.Since(start)/50, firstPoll), slowestPoll)):
		case <-committed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// news reads a task and its log after a line. The task is never older than those lines, and once it has ended they are all there.
func (s Service) news(ctx context.Context, tenant, id string, lastLine int) (task catalog.Task, lines []catalog.LogLine, err error) {
	if lines, err = s.Catalog.LogLines(ctx, id, lastLine); err != nil {
		return task, nil, err
	}
	if task, err = s.Catalog.Task(ctx, tenant, id); err == nil && task.HasEnded() {
		lines, err = s.Catalog.LogLines(ctx, id, lastLine)
	}
	return task, lines, err
}
