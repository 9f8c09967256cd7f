package gateway

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/protobuf/proto"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/intake"
	"github.com/eclusa-data/eclusa/internal/upload"
)

// fileRoute serves a streaming method, with its role, to a caller whose body is one file.
func (a *api) fileRoute(mux *runtime.ServeMux, method string, serve func(*http.Request, catalog.Actor) (proto.Message, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, began := r.Context(), time.Now()
		actor, err := a.admit(ctx, r.Header.Get, method)
		if err == nil && r.ContentLength > upload.MaxBytes {
			err = upload.ErrTooLarge
		}
		var response proto.Message
		if err == nil {
			response, err = serve(r, actor)
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = fault.Invalid("the body was cut short: send the file again")
		}
		answer := a.statusOf(ctx, method, err)
		a.Metrics.Request(method, answer.Code(), began)
		if err != nil {
			writeError(ctx, mux, restJSON, w, r, answer.Err())
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = restJSON.NewEncoder(w).Encode(response)
	}
}

// ingestOverHTTP reads CSV and Parquet as a batch load does. Intake itself inflates gzip.
func (a *api) ingestOverHTTP(r *http.Request, actor catalog.Actor) (proto.Message, error) {
	file := intake.File{Connector: r.PathValue("connector"), Table: r.PathValue("table"), Content: r.Body}
	return a.ingestFile(r.Context(), actor, r.PathValue("file"), file)
}

// chunkReader reads a file from a stream's messages. It ends with io.EOF only if the client finished the file.
type chunkReader[Message interface{ GetChunk() []byte }] struct {
	receive func() (Message, error)
	pending []byte
}

func (c *chunkReader[Message]) Read(p []byte) (int, error) {
	for len(c.pending) == 0 {
		next, err := c.receive()
		if err != nil {
			return 0, err
		}
		c.pending = next.GetChunk()
	}
	n := copy(p, c.pending)
	c.pending = c.pending[n:]
	return n, nil
}
