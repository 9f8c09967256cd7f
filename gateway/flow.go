package gateway

import (
	"context"
	"io"
	"net/http"
	"sync"

	"google.golang.org/grpc/stats"
)

// gRPC has no flow control behind an HTTP server: it reads a call's body as fast
// as it comes, and would hold a whole file whose sender is faster than our disk.

// maxUnreceivedBytes leaves room for the largest message, with its header.
const maxUnreceivedBytes = maxMessageBytes + 1<<10

// pacedBody gives gRPC more of a body only as the call receives its messages.
type pacedBody struct {
	io.ReadCloser

	changed    *sync.Cond
	unreceived int
	closed     bool
}

type pacedBodyKey struct{}

func paced(r *http.Request) *http.Request {
	body := &pacedBody{ReadCloser: r.Body, changed: sync.NewCond(new(sync.Mutex))}
	r = r.WithContext(context.WithValue(r.Context(), pacedBodyKey{}, body))
	r.Body = body
	return r
}

func (b *pacedBody) Read(p []byte) (int, error) {
	b.changed.L.Lock()
	for b.unreceived > maxUnreceivedBytes && !b.closed {
		b.changed.Wait()
	}
	b.changed.L.Unlock()
	n, err := b.ReadCloser.Read(p)
	b.change(func() { b.unreceived += n })
	return n, err
}

func (b *pacedBody) Close() error {
	b.change(func() { b.closed = true })
	return b.ReadCloser.Close()
}

func (b *pacedBody) change(apply func()) {
	b.changed.L.Lock()
	defer b.changed.L.Unlock()
	apply()
	b.changed.Signal()
}

// pacer is the stats.Handler that tells a pacedBody what has been received.
type pacer struct{}

func (pacer) HandleRPC(ctx context.Context, event stats.RPCStats) {
	if message, ok := event.(*stats.InPayload); ok {
		if body, ok := ctx.Value(pacedBodyKey{}).(*pacedBody); ok {
			body.change(func() { body.unreceived -= message.WireLength })
		}
	}
}

func (pacer) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context   { return ctx }
func (pacer) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (pacer) HandleConn(context.Context, stats.ConnStats)                       {}
