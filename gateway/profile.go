package gateway

import (
	"context"
	"errors"
	"io"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/profile"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/upload"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *api) profiles() profile.Service {
	return profile.Service{Warehouse: a.Warehouse, SpoolDir: a.SpoolDir}
}

func (a *api) ProfileTable(ctx context.Context, r *pb.ProfileTableRequest) (*pb.Profile, error) {
	query, err := a.queries.For(ctx, actorOf(ctx), "SELECT * FROM "+sqltext.Identifier(r.Table))
	if err != nil {
		return nil, err
	}
	p, err := a.profiles().Table(ctx, tenantOf(ctx), query.Scope.(profile.Scope), r.Table)
	return profileMessage(p), err
}

func (a *api) ProfileFile(stream pb.ProfileService_ProfileFileServer) error {
	file, err := receiveProfiled(stream.Recv)
	if err != nil {
		return err
	}
	p, err := a.profiles().File(stream.Context(), tenantOf(stream.Context()), file)
	if err != nil {
		return err
	}
	return stream.SendAndClose(profileMessage(p))
}

func (a *api) DraftPipeline(stream pb.ProfileService_DraftPipelineServer) error {
	file, err := receiveProfiled(stream.Recv)
	if err != nil {
		return err
	}
	d, err := a.profiles().Draft(stream.Context(), tenantOf(stream.Context()), file)
	if err != nil {
		return err
	}
	return stream.SendAndClose(&pb.DraftPipelineResponse{Name: d.Name, File: d.File, Definition: d.Definition, Warnings: d.Warnings, Profile: profileMessage(d.Profile)})
}

func receiveProfiled(receive func() (*pb.ProfileFileRequest, error)) (profile.File, error) {
	first, err := receive()
	if errors.Is(err, io.EOF) || err == nil && first.File == "" {
		err = fault.Invalid("the first message must name the file")
	}
	if err != nil {
		return profile.File{}, err
	}
	chunks := &chunkReader[*pb.ProfileFileRequest]{receive: receive, pending: first.Chunk}
	return profile.File{Name: first.File, Sheet: first.Sheet, Records: first.Records, Content: &profiledContent{from: chunks}}, nil
}

// profiledContent refuses a file that is too large to upload.
type profiledContent struct {
	from io.Reader
	read int64
}

func (c *profiledContent) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	if c.read += int64(n); c.read > upload.MaxBytes {
		return 0, fault.Exhausted("the file is over %d GB: compress it with gzip, or send a part of it", upload.MaxBytes>>30)
	}
	return n, err
}

func profileMessage(p profile.Profile) *pb.Profile {
	return &pb.Profile{Rows: p.Rows, OmittedColumns: int32(p.OmittedColumns), Notes: p.Notes, Columns: each(p.Columns, func(c profile.Column) *pb.Profile_Column {
		column := &pb.Profile_Column{Name: c.Name, Type: c.Type, Nulls: c.Nulls, Distinct: c.Distinct, Samples: c.Samples, Personal: c.Personal}
		if g := c.Guess; g.Type != "" {
			column.Guess = &pb.Profile_Guess{Type: string(g.Type), Decimal: g.Decimal, DateOrder: g.DateOrder, Ambiguous: g.Ambiguous, Misfits: g.Misfits}
		}
		return column
	})}
}
