package gateway

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// slowReceiver takes a chunk only once the server has stopped reading ahead, or has read all.
type slowReceiver struct {
	pb.IntakeServiceServer
	read, mostAhead atomic.Int64
}

func (s *slowReceiver) IngestFile(stream pb.IntakeService_IngestFileServer) error {
	for received := int64(0); ; {
		for last := int64(-1); last != s.read.Load(); time.Sleep(2 * time.Millisecond) {
			last = s.read.Load()
		}
		s.mostAhead.Store(max(s.mostAhead.Load(), s.read.Load()-received))
		message, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return stream.SendAndClose(&pb.IntakeResponse{Rows: received})
		} else if err != nil {
			return err
		}
		received += int64(len(message.Chunk))
	}
}

func (s *slowReceiver) Write(p []byte) (int, error) {
	s.read.Add(int64(len(p)))
	return len(p), nil
}

func TestAFastSenderIsHeldBack(t *testing.T) {
	receiver := &slowReceiver{}
	service := grpc.NewServer(grpc.StatsHandler(pacer{}), grpc.MaxRecvMsgSize(maxMessageBytes))
	pb.RegisterIntakeServiceServer(service, receiver)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(r.Body, receiver), r.Body}
		service.ServeHTTP(w, paced(r))
	}))
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	defer server.Close()

	conn, err := grpc.NewClient(server.Listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer conn.Close()
	stream, err := pb.NewIntakeServiceClient(conn).IngestFile(t.Context())
	require.NoError(t, err)
	largest := make([]byte, maxMessageBytes-16)
	require.NoError(t, stream.Send(&pb.IngestFileRequest{Chunk: largest}))
	for range 128 {
		require.NoError(t, stream.Send(&pb.IngestFileRequest{Chunk: largest[:1<<20]}))
	}
	answer, err := stream.CloseAndRecv()
	require.NoError(t, err)
	assert.EqualValues(t, len(largest)+128<<20, answer.Rows)
	assert.Less(t, receiver.mostAhead.Load(), int64(maxUnreceivedBytes+1<<20))
}
