package gateway

import (
	"context"
	"errors"

	"github.com/eclusa-data/eclusa/internal/manifest"
	"github.com/eclusa-data/eclusa/internal/pipeline"
	"github.com/eclusa-data/eclusa/internal/review"
	"github.com/eclusa-data/eclusa/internal/schedule"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *api) ReviewPipeline(ctx context.Context, r *pb.PipelineName) (*pb.Review, error) {
	reviewed, err := a.pipelines.Review(ctx, tenantOf(ctx), r.Name)
	if err != nil {
		return nil, err
	}
	messages, err := a.reviewMessages(ctx, review.Schedule.PublishEffect, reviewed)
	if err != nil {
		return nil, err
	}
	return messages[0], nil
}

// reviewMessages adds each pipeline's schedule and shadow result to its review.
func (a *api) reviewMessages(ctx context.Context, effect func(review.Schedule, manifest.Pipeline) string, reviews ...pipeline.Review) (messages []*pb.Review, err error) {
	for _, r := range reviews {
		message := reviewMessage(r)
		var state schedule.State
		if r.Pipeline.ID != "" {
			if state, err = a.Schedules.Describe(ctx, tenantOf(ctx), r.Pipeline.Name); err != nil {
				return nil, err
			}
			if message.Shadow, err = a.latestShadow(ctx, r.Pipeline.ID, r.Checksum, r.Pipeline.PublishedVersion); err != nil {
				return nil, err
			}
		}
		message.Schedule = scheduleMessage(r.Pipeline.Name, state)
		message.Effects = append([]string{effect(review.Schedule{Crons: state.Crons, Zone: state.Zone, Paused: state.Paused}, r.Draft.Definition.Entry)},
			review.RecordEffects(r.Published, r.Draft, r.Changes)...)
		messages = append(messages, message)
	}
	return messages, nil
}

func reviewMessage(r pipeline.Review) *pb.Review {
	message := &pb.Review{
		Pipeline: pipelineMessage(r.Status()), Checksum: r.Checksum, Warnings: r.Warnings, Limits: r.Draft.Limits(),
		DestructiveChanges: int32(len(r.Changes.Destructive())), Downstream: r.Downstream,
		Tables: each(r.Draft.Tables(), reviewedTableMessage),
		Changes: each(r.Changes, func(c review.Change) *pb.Change {
			return &pb.Change{Table: c.Table, Description: c.Description, Destructive: c.Destructive, Diff: c.Diff}
		}),
	}
	if e := r.Estimate; e != nil {
		message.Estimate = &pb.Estimate{Bytes: e.Bytes, Partial: e.Partial, MaxBytesBilled: e.Ceiling}
	}
	if r.Problem != nil {
		message.Problems = []string{r.Problem.Error()}
	}
	if at, ok := errors.AsType[*sqltext.Error](r.Problem); ok && at.File != "" {
		message.ProblemPosition = &pb.ScriptPosition{File: at.File, Line: int32(at.Line), Column: int32(at.Column)}
	}
	return message
}

func reviewedTableMessage(t review.Table) *pb.ReviewedTable {
	message := &pb.ReviewedTable{Name: t.Name, Sources: t.Sources, WriteMode: t.WriteMode}
	if o := t.Origin; o.Kind != "" {
		message.Origin = &pb.TableOrigin{Kind: o.Kind, Name: o.Name, Part: o.Part}
	}
	return message
}
