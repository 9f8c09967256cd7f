package gateway

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/manifest"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/pipeline"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/task"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *api) ApplyManifest(ctx context.Context, r *pb.ApplyManifestRequest) (*pb.ApplyManifestResponse, error) {
	pipelines, warnings, err := a.pipelines.Apply(ctx, actorOf(ctx), r.Manifest.GetPath(), r.Manifest.GetText(), textsByPath(r.Scripts))
	return &pb.ApplyManifestResponse{Pipelines: each(pipelines, pipelineMessage), Warnings: warnings}, err
}

func (a *api) ApplyMedallion(ctx context.Context, r *pb.ApplyMedallionRequest) (*pb.ApplyMedallionResponse, error) {
	files := each(r.Definitions, func(f *pb.SourceFile) manifest.File { return manifest.File{Path: f.GetPath(), Text: f.GetText()} })
	pipelines, warnings, err := a.pipelines.ApplyMedallion(ctx, actorOf(ctx), files...)
	return &pb.ApplyMedallionResponse{Pipelines: each(pipelines, pipelineMessage), Warnings: warnings}, err
}

func (a *api) GetMedallionSchema(context.Context, *emptypb.Empty) (*structpb.Struct, error) {
	schema := &structpb.Struct{}
	return schema, schema.UnmarshalJSON([]byte(medallion.JSONSchema))
}

func (a *api) GetPipelineSql(ctx context.Context, r *pb.GetPipelineSqlRequest) (*pb.PipelineSql, error) {
	scripts, err := a.pipelines.SQL(ctx, tenantOf(ctx), r.Name, int(r.Version))
	return &pb.PipelineSql{Scripts: each(scripts, func(s manifest.Script) *pb.SourceFile { return &pb.SourceFile{Path: s.Path, Text: s.Text} })}, err
}

func (a *api) PublishPipeline(ctx context.Context, r *pb.PublishPipelineRequest) (*pb.PublishPipelineResponse, error) {
	approval := pipeline.Approval{Checksum: r.Checksum, Destructive: int(r.DestructiveChanges)}
	if r.PublishedVersion != nil {
		approval.PublishedVersion = new(int(*r.PublishedVersion))
	}
	p, err := a.pipelines.Publish(ctx, actorOf(ctx), r.Name, approval)
	return publicationMessage(p), err
}

func (a *api) GetPipeline(ctx context.Context, r *pb.PipelineName) (*pb.Pipeline, error) {
	p, err := a.pipelines.Get(ctx, tenantOf(ctx), r.Name)
	return pipelineMessage(p), err
}

func (a *api) ListPipelines(ctx context.Context, _ *emptypb.Empty) (*pb.ListPipelinesResponse, error) {
	pipelines, err := a.pipelines.List(ctx, tenantOf(ctx))
	return &pb.ListPipelinesResponse{Pipelines: each(pipelines, pipelineMessage)}, err
}

func (a *api) ListPipelineVersions(ctx context.Context, r *pb.PipelineName) (*pb.ListPipelineVersionsResponse, error) {
	p, err := a.Catalog.Pipeline(ctx, tenantOf(ctx), r.Name)
	if err != nil {
		return nil, err
	}
	versions, err := a.Catalog.PipelineVersions(ctx, p.ID)
	return &pb.ListPipelineVersionsResponse{Versions: each(versions, func(v catalog.PipelineVersion) *pb.PipelineVersion {
		return &pb.PipelineVersion{
			Version: int32(v.Version), Checksum: v.Checksum, PublishTime: timestamp(v.Created), KeyId: v.KeyID, Commit: v.Commit, RestoredVersion: int32(v.Restored),
		}
	})}, err
}

func (a *api) DeletePipeline(ctx context.Context, r *pb.PipelineName) (*emptypb.Empty, error) {
	p, err := a.Catalog.Pipeline(ctx, tenantOf(ctx), r.Name)
	if err != nil {
		return nil, err
	}
	if err := a.pipelines.Delete(ctx, actorOf(ctx), r.Name); err != nil {
		return nil, err
	}
	a.sweepUploads(ctx)
	return &emptypb.Empty{}, a.Schedules.Forget(ctx, p.ID)
}

func (a *api) RunPipeline(ctx context.Context, r *pb.RunPipelineRequest) (*pb.Task, error) {
	started, err := a.Tasks.Run(ctx, actorOf(ctx), task.Request{Pipeline: r.Name, IdempotencyKey: r.IdempotencyKey, AllData: r.AllData, Alone: r.Alone, Rebuild: r.Rebuild, Customers: r.Customers})
	return a.taskMessage(started), err
}

func (a *api) RollbackPipeline(ctx context.Context, r *pb.RollbackPipelineRequest) (*pb.Task, error) {
	started, err := a.pipelines.Rollback(ctx, actorOf(ctx), a.Tasks, pipeline.Rollback{Pipeline: r.Name, Version: int(r.Version), DryRun: r.DryRun, Confirmed: r.ConfirmDestructive})
	return a.taskMessage(started), err
}

func (a *api) ExportPipeline(ctx context.Context, r *pb.ExportPipelineRequest) (*pb.PipelineExport, error) {
	document, err := a.pipelines.Export(ctx, actorOf(ctx), r.Name, int(r.Version))
	return &pb.PipelineExport{Document: string(document)}, err
}

func (a *api) ImportPipeline(ctx context.Context, r *pb.ImportPipelineRequest) (*pb.Pipeline, error) {
	p, err := a.pipelines.Import(ctx, actorOf(ctx), []byte(r.Document))
	return pipelineMessage(p), err
}

func textsByPath(files []*pb.SourceFile) map[string]string {
	texts := make(map[string]string, len(files))
	for _, file := range files {
		texts[file.Path] = file.Text
	}
	return texts
}

func publicationMessage(p pipeline.Publication) *pb.PublishPipelineResponse {
	return &pb.PublishPipelineResponse{Pipeline: pipelineMessage(pipeline.Status{Pipeline: p.Pipeline}), Created: p.Created, SourceModels: p.SourceModels}
}

func pipelineMessage(p pipeline.Status) *pb.Pipeline {
	message := &pb.Pipeline{
		Name: p.Name, Description: p.Draft.Entry.Description, OutputModel: p.Draft.Entry.OutputModel,
		PublishedVersion: int32(p.PublishedVersion), HasUnpublishedChanges: p.Unpublished, DraftChecksum: p.Draft.Checksum(),
	}
	if p.Draft.Medallion == nil {
		script := p.Draft.Script()
		message.Kind, message.Script = pb.Pipeline_MANIFEST, &pb.SourceFile{Path: script.Path, Text: script.Text}
		return message
	}
	message.Kind, message.Tables = pb.Pipeline_MEDALLION, each(plan.Compile(p.Draft).Steps, func(s plan.Step) *pb.PipelineTable {
		return &pb.PipelineTable{Name: s.Node.Name, Layer: string(s.Node.Layer), Grain: s.Node.Grain, Personal: s.Node.Personal}
	})
	return message
}

func (a *api) EditDraft(ctx context.Context, r *pb.EditDraftRequest) (*pb.Pipeline, error) {
	status, err := a.pipelines.Edit(ctx, actorOf(ctx), r.Name, r.DraftChecksum, textsByPath(r.Scripts))
	return pipelineMessage(status), err
}
