package bigquery

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/googleapi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/eclusa-data/eclusa/internal/fault"
)

const (
	// callTimeout ends the client's own retries, which only a context does.
	callTimeout = time.Minute
	maxTries    = 8
)

// call makes a request that is safe to repeat, until its answer is final. A stale
// ETag counts as transient, so a request that sends one must read it too.
func call[T any](ctx context.Context, request func(context.Context) (T, error)) (T, error) {
	for try := 0; ; try++ {
		limited, cancel := context.WithTimeout(ctx, callTimeout)
		result, err := request(limited)
		timedOut := limited.Err() != nil
		cancel()
		switch {
		case err != nil && ctx.Err() != nil:
			return result, ctx.Err()
		case err == nil || timedOut && try > 0 || try == maxTries-1 || !timedOut && !isTransient(err):
			return result, err
		}
		if err := gax.Sleep(ctx, backoff(try)); err != nil {
			return result, err
		}
	}
}

// do is call for a request with no result.
func do(ctx context.Context, request func(context.Context) error) error {
	_, err := call(ctx, func(ctx context.Context) (struct{}, error) { return struct{}{}, request(ctx) })
	return err
}

func backoff(try int) time.Duration {
	longest := 100 * time.Millisecond << min(try, 8)
	return longest/2 + rand.N(longest/2)
}

var (
	transientReasons = []string{"backendError", "internalError", "rateLimitExceeded", "jobBackendError", "jobInternalError", "jobRateLimitExceeded"}
	// BigQuery gives these the reasons of lasting failures.
	transientMessages = []string{"Could not serialize access", "Transaction is aborted due to concurrent update", "Too many DML statements outstanding"}
	transientCodes    = []codes.Code{codes.Unavailable, codes.Internal, codes.Aborted, codes.DeadlineExceeded, codes.ResourceExhausted, codes.Canceled}
)

// isTransient reports whether a call or a job that failed may succeed if it is made again.
func isTransient(err error) bool {
	if err == nil || fault.Is(err) {
		return false
	}
	reason, message := reasonOf(err)
	if slices.Contains(transientReasons, reason) || slices.ContainsFunc(transientMessages, func(part string) bool { return strings.Contains(message, part) }) {
		return true
	}
	if answer, ok := errors.AsType[*googleapi.Error](err); ok {
		return answer.Code >= http.StatusInternalServerError && answer.Code != http.StatusNotImplemented ||
			answer.Code == http.StatusTooManyRequests || answer.Code == http.StatusPreconditionFailed
	}
	if answer, ok := status.FromError(err); ok {
		return slices.Contains(transientCodes, answer.Code())
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
