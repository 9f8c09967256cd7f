package temporalclient

import (
	"context"
	"errors"

	"go.temporal.io/api/serviceerror"
	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
)

// sdkLogger keeps the SDK's routine messages at debug level.
type sdkLogger struct{ log *zap.SugaredLogger }

func (l sdkLogger) Debug(message string, pairs ...any) { l.log.Debugw(message, pairs...) }
func (l sdkLogger) Info(message string, pairs ...any)  { l.log.Debugw(message, pairs...) }
func (l sdkLogger) Error(message string, pairs ...any) { l.log.Errorw(message, pairs...) }

// Warn passes over a cancelled call, such as the heartbeat that is under way when a stage ends.
func (l sdkLogger) Warn(message string, pairs ...any) {
	for _, value := range pairs {
		if err, ok := value.(error); ok && (errors.Is(err, context.Canceled) || serviceerror.ToStatus(err).Code() == codes.Canceled) {
			l.log.Debugw(message, pairs...)
			return
		}
	}
	l.log.Warnw(message, pairs...)
}
