package activities

import (
	"context"
	"errors"
	"time"

	"github.com/googleapis/gax-go/v2"
	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/run"
)

const firstRoomPause, usualRoomPause = 250 * time.Millisecond, 5 * time.Second

// outlastFullDisk repeats a stage while the disk is full. It does so within one attempt,
// since attempts are limited, and an embedded Temporal could not record another.
func (a *Runs) outlastFullDisk(ctx context.Context, ref run.Ref, stage func(context.Context) error) error {
	for pause := firstRoomPause; ; pause *= 2 {
		began := time.Now()
		err := recovering(ctx, stage)
		if ctx.Err() != nil || !a.Disk.Explains(err) || errors.Is(err, run.ErrBusy) || errors.Is(err, run.ErrStopped) {
			return err
		}
		if pause == firstRoomPause {
			a.Log.Warn("the disk is full: a task waits for room", zap.String("task", ref.Task), zap.Error(err))
		}
		// A stage that fills the disk by itself leaves it to others most of the time.
		pause = min(pause, max(usualRoomPause, 10*time.Since(began)))
		// The catalog may have no room for it either.
		_ = a.Runner.Change(ctx, ref, func(q catalog.Queries, task *catalog.Task) error {
			return q.Log(ctx, *task, catalog.Warn, "Waiting: the server's disk is full, and the task goes on once its operator has made room")
		})
		if err := gax.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
