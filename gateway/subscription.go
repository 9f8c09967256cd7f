package gateway

import (
	"context"
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/secret"
	"github.com/eclusa-data/eclusa/internal/subscription"
	"github.com/eclusa-data/eclusa/internal/task"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *api) subscriptions() subscription.Service {
	return subscription.Service{Catalog: a.Catalog, Secrets: a.Secrets, Egress: a.Egress}
}

func subscriptionRef(r interface {
	GetModel() string
	GetName() string
}) subscription.Ref {
	return subscription.Ref{Model: r.GetModel(), Name: r.GetName()}
}

func (a *api) CreateSubscription(ctx context.Context, r *pb.CreateSubscriptionRequest) (*pb.CreateSubscriptionResponse, error) {
	since := catalog.Time(r.StartTime.AsTime().UnixMicro())
	made, signing, err := a.subscriptions().Create(ctx, actorOf(ctx), subscriptionRef(r), since, subscriptionSettingsOf(r.Settings))
	return &pb.CreateSubscriptionResponse{Subscription: subscriptionMessage(made), Secret: signing.Reveal()}, err
}

func (a *api) UpdateSubscription(ctx context.Context, r *pb.UpdateSubscriptionRequest) (*pb.Subscription, error) {
	sub, err := a.subscriptions().Update(ctx, actorOf(ctx), subscriptionRef(r), subscriptionSettingsOf(r.Settings))
	return subscriptionMessage(sub), err
}

func (a *api) GetSubscription(ctx context.Context, r *pb.SubscriptionName) (*pb.Subscription, error) {
	sub, err := a.subscriptions().Get(ctx, tenantOf(ctx), subscriptionRef(r))
	return subscriptionMessage(sub), err
}

func (a *api) ListSubscriptions(ctx context.Context, r *pb.ListSubscriptionsRequest) (*pb.ListSubscriptionsResponse, error) {
	subs, err := a.subscriptions().List(ctx, tenantOf(ctx), r.Model)
	return &pb.ListSubscriptionsResponse{Subscriptions: each(subs, subscriptionMessage)}, err
}

func (a *api) DeleteSubscription(ctx context.Context, r *pb.SubscriptionName) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, a.subscriptions().Delete(ctx, actorOf(ctx), subscriptionRef(r))
}

func (a *api) PauseSubscription(ctx context.Context, r *pb.SubscriptionName) (*pb.Subscription, error) {
	sub, err := a.subscriptions().Pause(ctx, actorOf(ctx), subscriptionRef(r))
	return subscriptionMessage(sub), err
}

func (a *api) ResumeSubscription(ctx context.Context, r *pb.SubscriptionName) (*pb.Subscription, error) {
	sub, err := a.subscriptions().Resume(ctx, actorOf(ctx), subscriptionRef(r))
	return subscriptionMessage(sub), err
}

func (a *api) ResendSubscription(ctx context.Context, r *pb.SubscriptionName) (*pb.Subscription, error) {
	sub, err := a.subscriptions().Resend(ctx, actorOf(ctx), subscriptionRef(r))
	return subscriptionMessage(sub), err
}

func (a *api) ListDeadLetters(ctx context.Context, r *pb.ListDeadLettersRequest) (*pb.ListDeadLettersResponse, error) {
	letters, next, err := a.subscriptions().DeadLetters(ctx, tenantOf(ctx), subscriptionRef(r), catalog.Page{Size: int(r.PageSize), Token: r.PageToken})
	return &pb.ListDeadLettersResponse{DeadLetters: each(letters, deadLetterMessage), NextPageToken: next}, err
}

func (a *api) GetDeadLetter(ctx context.Context, r *pb.DeadLetterName) (*pb.DeadLetter, error) {
	letter, err := a.subscriptions().DeadLetter(ctx, tenantOf(ctx), subscriptionRef(r), r.Id)
	return deadLetterMessage(letter), err
}

func (a *api) ReplayDeadLetters(ctx context.Context, r *pb.DeadLetterName) (*pb.ReplayDeadLettersResponse, error) {
	sub, replayed, err := a.subscriptions().Replay(ctx, actorOf(ctx), subscriptionRef(r), r.Id)
	return &pb.ReplayDeadLettersResponse{DeadLetters: replayed.Letters, Changes: replayed.Changes, Status: destinationStatus(sub.Destination, task.Screen{})}, err
}

func (a *api) ListDestinations(ctx context.Context, r *pb.ListSubscriptionsRequest) (*pb.ListDestinationsResponse, error) {
	screen, err := a.Tasks.ScreenFor(ctx, actorOf(ctx))
	if err != nil {
		return nil, err
	}
	all, err := a.Catalog.Destinations(ctx, tenantOf(ctx), r.Model, "")
	return &pb.ListDestinationsResponse{Destinations: each(all, func(d catalog.Destination) *pb.Destination {
		return &pb.Destination{Model: d.Model, Kind: pb.Destination_Kind(pb.Destination_Kind_value[string(d.Kind)]), Key: d.Key, Status: destinationStatus(d, screen)}
	})}, err
}

func subscriptionSettingsOf(s *pb.SubscriptionSettings) subscription.Settings {
	headers := map[string]secret.Text{}
	for name, value := range s.GetHeaders() {
		headers[name] = secret.NewText(value)
	}
	return subscription.Settings{
		URL: secret.NewText(s.GetUrl()), Secret: secret.NewText(s.GetSecret()), Headers: headers, Compression: enumName(s.GetCompression()),
		BatchSize: int(s.GetBatchSize()), InFlight: int(s.GetMaxInFlight()), Retries: int(s.GetRetries()), TimeoutSeconds: int(s.GetTimeoutSeconds()),
	}
}

func subscriptionMessage(sub subscription.Subscription) *pb.Subscription {
	s := sub.Settings
	return &pb.Subscription{
		Id: sub.ID, Model: sub.Model, Name: sub.Key, Origin: s.Origin, HeaderNames: slices.Sorted(maps.Keys(s.Headers)),
		Compression: pb.Subscription_Compression(pb.Subscription_Compression_value[s.Compression]),
		BatchSize:   int32(s.BatchSize), MaxInFlight: int32(s.InFlight), Retries: int32(s.Retries), TimeoutSeconds: int32(s.TimeoutSeconds),
		StartTime: timestamp(sub.Since), CreateTime: timestamp(sub.Created), Status: destinationStatus(sub.Destination, task.Screen{}),
		DeadLetters: sub.Dead.Letters, DeadChanges: sub.Dead.Changes, Warnings: sub.Warnings,
	}
}

func destinationStatus(d catalog.Destination, screen task.Screen) *pb.DeliveryStatus {
	s := d.State
	status := &pb.DeliveryStatus{
		State: pb.DeliveryStatus_BEHIND, TaskId: d.TaskID, WaitingChanges: s.Waiting(), DeliveredChanges: s.Delivered,
		LastDeliveryTime: timestamp(s.LastDelivered), BehindTime: timestamp(s.BehindSince), Error: screen.Reason(s.Error),
	}
	switch {
	case d.Paused:
		status.State = pb.DeliveryStatus_PAUSED
	case s.IsCurrent():
		status.State, status.BehindTime = pb.DeliveryStatus_UP_TO_DATE, nil
	case s.Failures > 0:
		status.State, status.RetryTime = pb.DeliveryStatus_RETRYING, timestamp(s.RetryAt)
	}
	return status
}

func deadLetterMessage(l catalog.DeadLetter) *pb.DeadLetter {
	return &pb.DeadLetter{
		Id: l.ID, Reason: l.Reason, Attempts: int32(l.Attempts), Changes: int32(l.Size), Replaying: l.Replaying, CreateTime: timestamp(l.Created),
		Records: each(l.Records, func(r catalog.DeadRecord) *pb.DeadLetter_Record {
			return &pb.DeadLetter_Record{MdmTenantId: r.Tenant, MdmId: r.Record, Op: r.Op}
		}),
	}
}
