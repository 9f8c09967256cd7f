package temporalserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"go.temporal.io/server/common/log/tag"
	"go.temporal.io/server/service/history/shard"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestLoggerShowsOnlyProblems(t *testing.T) {
	core, logs := observer.New(zap.InfoLevel)
	stopping := make(chan struct{})
	log := newLogger(zap.New(core), stopping)

	log.Info("started")
	log.Error("poll failed", tag.Error(context.Canceled))
	log.Error("unable to retrieve tasks", tag.Error(shard.ErrShardStatusUnknown))
	log.Warn("error creating sdk client", tag.Error(errors.New("failed reaching server: Frontend is not healthy yet")))
	log.Warn("slow")
	log.Error("write failed", tag.Error(errors.New("disk full")))
	close(stopping)
	log.Fatal("failed to serve")

	var got []string
	for _, entry := range logs.All() {
		got = append(got, fmt.Sprintf("%s %s %v", entry.Level, entry.Message, entry.ContextMap()))
	}
	if want := []string{"warn slow map[]", "error write failed map[error:disk full]"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
