package temporalserver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/server/common/log/tag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// routineWarnings begin the warnings that every healthy embedded server gives.
var routineWarnings = []string{
	"HTTP API port has not been set",
}

// routineErrors are met by a healthy server too. They are text, because the server passes errors on without wrapping them.
var routineErrors = []string{
	// A request's caller went away.
	context.Canceled.Error(),
	// A shard starts its queue readers before it counts as acquired, and they try again.
	// Whatever makes a running server lose its shard is logged by itself.
	"shard status unknown",
	// The services start together, so the worker service may be early. It tries again.
	"Frontend is not healthy yet",
}

// logger passes the server's problems to zap and lowers the rest to debug level.
type logger struct {
	zap      *zap.Logger
	stopping <-chan struct{}
}

func newLogger(log *zap.Logger, stopping <-chan struct{}) logger {
	return logger{zap: log.WithOptions(zap.AddCallerSkip(2)), stopping: stopping}
}

// Debug drops its message: the server writes several for every request.
func (l logger) Debug(string, ...tag.Tag)           {}
func (l logger) Info(msg string, tags ...tag.Tag)   { l.write(zap.DebugLevel, msg, tags) }
func (l logger) Warn(msg string, tags ...tag.Tag)   { l.write(zap.WarnLevel, msg, tags) }
func (l logger) Error(msg string, tags ...tag.Tag)  { l.write(zap.ErrorLevel, msg, tags) }
func (l logger) DPanic(msg string, tags ...tag.Tag) { l.write(zap.ErrorLevel, msg, tags) }
func (l logger) Panic(msg string, tags ...tag.Tag)  { l.write(zap.PanicLevel, msg, tags) }
func (l logger) Fatal(msg string, tags ...tag.Tag)  { l.write(zap.FatalLevel, msg, tags) }

func (l logger) write(level zapcore.Level, msg string, tags []tag.Tag) {
	if l.isRoutine(level, msg, tags) {
		level = zap.DebugLevel
	}
	entry := l.zap.Check(level, msg)
	if entry == nil {
		return
	}
	fields := make([]zap.Field, len(tags))
	for i, t := range tags {
		if native, ok := t.(tag.ZapTag); ok {
			fields[i] = native.Field()
		} else {
			fields[i] = zap.Any(t.Key(), t.Value())
		}
	}
	entry.Write(fields...)
}

func (l logger) isRoutine(level zapcore.Level, msg string, tags []tag.Tag) bool {
	select {
	case <-l.stopping:
		// Stopping services report each other's absence. One that is stopped before it
		// began to serve even calls Fatal, which must not end the process.
		return level != zap.PanicLevel
	default:
	}
	if level != zap.WarnLevel && level != zap.ErrorLevel {
		return false
	}
	return slices.ContainsFunc(tags, isRoutineError) ||
		slices.ContainsFunc(routineWarnings, func(start string) bool { return strings.HasPrefix(msg, start) })
}

func isRoutineError(t tag.Tag) bool {
	return t.Key() == "error" &&
		slices.ContainsFunc(routineErrors, func(text string) bool { return strings.Contains(fmt.Sprint(t.Value()), text) })
}
