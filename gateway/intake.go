package gateway

import (
	"context"
	"errors"
	"io"
	"path"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/intake"
	"github.com/eclusa-data/eclusa/internal/tabular"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *api) Intake(ctx context.Context, r *pb.IntakeRequest) (*pb.IntakeResponse, error) {
	return a.intakeResponse(a.intake.Send(ctx, actorOf(ctx), intake.Request{
		Connector: r.ConnectorId, Table: r.Table, Body: r.Records,
		BatchID: r.BatchId, BatchSequence: r.BatchIdSequence, ReturnIDs: r.ReturnData,
	}))
}

func (a *api) IngestFile(stream pb.IntakeService_IngestFileServer) error {
	first, err := stream.Recv()
	if errors.Is(err, io.EOF) {
		return fault.Invalid("the first message must name the connector and the table")
	} else if err != nil {
		return err
	}
	ctx := stream.Context()
	response, err := a.ingestFile(ctx, actorOf(ctx), first.Name, intake.File{
		Connector: first.Connector, Table: first.Table, Once: first.Once,
		Content: &chunkReader[*pb.IngestFileRequest]{receive: stream.Recv, pending: first.Chunk},
	})
	if err != nil {
		return err
	}
	return stream.SendAndClose(response)
}

func (a *api) ingestFile(ctx context.Context, actor catalog.Actor, name string, file intake.File) (*pb.IntakeResponse, error) {
	if name != "" && path.Ext(name) != ".gz" {
		records, _, err := tabular.Records(ctx, name, file.Content, a.SpoolDir)
		if err != nil {
			return nil, err
		}
		defer records.Close()
		file.Content = records
	}
	return a.intakeResponse(a.intake.Ingest(ctx, actor, file))
}

func (a *api) FinishBatch(ctx context.Context, r *pb.FinishBatchRequest) (*pb.FinishBatchResponse, error) {
	return &pb.FinishBatchResponse{Success: true}, a.intake.FinishBatch(ctx, actorOf(ctx), r.BatchId)
}

func (a *api) intakeResponse(result intake.Result, err error) (*pb.IntakeResponse, error) {
	if err != nil {
		return nil, err
	}
	if !result.Repeated {
		a.Metrics.Stored(result.Rows)
	}
	return &pb.IntakeResponse{
		Success: true, Rows: result.Rows, Counter: result.Counter, Repeated: result.Repeated,
		AddedFields: result.AddedFields, IgnoredMetadata: result.IgnoredMetadata, MdmIds: result.IDs,
	}, nil
}
