package gateway

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/fault"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

type emptyIngest struct {
	pb.IntakeService_IngestFileServer
}

func (emptyIngest) Recv() (*pb.IngestFileRequest, error) { return nil, io.EOF }

func TestAnIngestWithNoMessageIsTheCallersMistake(t *testing.T) {
	assert.Equal(t, codes.InvalidArgument, fault.Code(new(api).IngestFile(emptyIngest{})))
}
