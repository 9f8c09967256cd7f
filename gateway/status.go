package gateway

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"go.uber.org/zap"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/disk"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/pipeline"
	"github.com/eclusa-data/eclusa/internal/sqltext"
)

// A status travels in a header, which clients limit.
const maxMessageLength = 2000

// statusOf shows a fault to the caller. Any other error is logged, and the caller gets only a reference to it.
func (a *api) statusOf(ctx context.Context, method string, err error) *status.Status {
	// Not unwrapped: a status inside an error is another service's.
	if known, ok := err.(interface{ GRPCStatus() *status.Status }); ok {
		return known.GRPCStatus()
	}
	switch {
	case err == nil:
		return nil
	case fault.Is(err):
		return faultStatus(err)
	case ctx.Err() != nil:
		return status.FromContextError(ctx.Err())
	case a.open.Err() != nil:
		return status.New(codes.Unavailable, "the server is stopping; unfinished tasks go on elsewhere, or when it starts again")
	case disk.Folder(a.DataDir).Explains(err):
		a.Log.Error("request refused: the disk is full", zap.String("method", method), zap.Error(err))
		return passing(disk.Full, diskFullReason)
	}
	reference := catalog.NewID()[:8]
	a.Log.Error("request failed", zap.String("method", method), zap.String("reference", reference), zap.Error(err))
	return status.Newf(codes.Internal, "internal error: the server's log has it under reference %s", reference)
}

func faultStatus(err error) *status.Status {
	plain := status.New(fault.Code(err), shortened(err.Error()))
	info := &errdetails.ErrorInfo{Domain: "eclusa"}
	if at, ok := errors.AsType[*sqltext.Error](err); ok {
		info.Reason, info.Metadata = "SQL_POSITION", map[string]string{"file": at.File, "line": strconv.Itoa(at.Line), "column": strconv.Itoa(at.Column)}
	} else if refusal, ok := errors.AsType[*pipeline.IrreversibleError](err); ok {
		info.Reason, info.Metadata = "IRREVERSIBLE", map[string]string{"losses": shortened(refusal.Losses)}
	} else {
		return plain
	}
	detailed, err := plain.WithDetails(info)
	if err != nil {
		return plain
	}
	return detailed
}

func shortened(message string) string {
	if len(message) > maxMessageLength {
		// The end says where the fault is.
		message = message[:maxMessageLength-200] + " … " + message[len(message)-200:]
	}
	return strings.ToValidUTF8(message, "\uFFFD")
}

// The reasons for a RESOURCE_EXHAUSTED that passes, unlike one for the request's own size.
const diskFullReason, rateReason = "DISK_FULL", "RATE_LIMIT"

func passing(message, reason string) *status.Status {
	plain := status.New(codes.ResourceExhausted, message)
	detailed, err := plain.WithDetails(&errdetails.ErrorInfo{Domain: "eclusa", Reason: reason})
	if err != nil {
		return plain
	}
	return detailed
}

// exhaustedStatus is the HTTP status of a RESOURCE_EXHAUSTED. The usual 429 invites a retry, so it is only for the rate.
func exhaustedStatus(header http.Header, s *status.Status, pastLimit int) int {
	for _, detail := range s.Details() {
		switch info, _ := detail.(*errdetails.ErrorInfo); info.GetReason() {
		case diskFullReason:
			return http.StatusInsufficientStorage
		case rateReason:
			header.Set("Retry-After", "1")
			return http.StatusTooManyRequests
		}
	}
	return pastLimit
}
