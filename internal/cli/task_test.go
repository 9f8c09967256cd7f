package cli

import (
	"bytes"
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// gateways answers each FollowTask with its next stream.
type gateways struct {
	pb.TaskServiceClient
	streams []*followed
}

func (g *gateways) FollowTask(context.Context, *pb.TaskId, ...grpc.CallOption) (pb.TaskService_FollowTaskClient, error) {
	next := g.streams[0]
	g.streams = g.streams[1:]
	return next, nil
}

type followed struct {
	grpc.ClientStream
	update *pb.TaskUpdate
	end    error
}

func (f *followed) Recv() (update *pb.TaskUpdate, err error) {
	if update, f.update = f.update, nil; update == nil {
		return nil, f.end
	}
	return update, nil
}

func TestFollowingOutlastsAGateway(t *testing.T) {
	stopping := status.Error(codes.Unavailable, "the server is stopping")
	log := []*pb.TaskLog{{Level: "INFO", Message: "Began"}, {Level: "INFO", Message: "Committed"}}
	var stderr bytes.Buffer
	a := &app{Program: Program{Stderr: &stderr}, settings: settings{server: "https://eclusa.test"}}
	task, err := a.follow(t.Context(), &client{TaskServiceClient: &gateways{streams: []*followed{
		{update: &pb.TaskUpdate{Task: &pb.Task{Status: pb.Task_RUNNING}, Logs: log[:1]}, end: stopping},
		{end: stopping},
		{update: &pb.TaskUpdate{Task: &pb.Task{Status: pb.Task_COMPLETED}, Logs: log}, end: io.EOF},
	}}}, "t", new(int))
	require.NoError(t, err)
	assert.Equal(t, pb.Task_COMPLETED, task.Status)
	assert.Equal(t, "Began\nCommitted\n", stderr.String())
}

func TestASourcesFullDiskBringsNoAdviceAboutOurs(t *testing.T) {
	for _, kind := range []pb.Task_Kind{pb.Task_PIPELINE_RUN, pb.Task_KIND_UNSPECIFIED} {
		_, err := completed(&pb.Task{Kind: kind, Status: pb.Task_FAILED, Error: "source erp: No space left on device"}, nil)
		assert.Regexp(t, "source erp: No space left on device$", explain(err))
	}
}
