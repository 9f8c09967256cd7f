package delivery

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/plan"
)

// Make adds a destination to a published model, and opens its initial load. It reads TenantID, Model,
// Kind, Key, Only, Since and Paused. If the model has one of that kind and key, it returns that as it is.
func Make(ctx context.Context, q catalog.Queries, d catalog.Destination) (catalog.Destination, error) {
	model, err := targetOf(ctx, q, d)
	if err != nil {
		return d, err
	}
	if existing, err := q.Destination(ctx, d.TenantID, model.Name, d.Kind, d.Key); !fault.IsNotFound(err) {
		return existing, err
	}
	d = catalog.Destination{
		ID: catalog.NewID(), TenantID: d.TenantID, Model: model.Name, Kind: d.Kind, Key: d.Key,
		Only: d.Only, Since: d.Since, Paused: d.Paused, Created: catalog.Now(),
	}
	err = wake(ctx, q, &d, "")
	return d, err
}

func targetOf(ctx context.Context, q catalog.Queries, d catalog.Destination) (plan.Target, error) {
	m, err := q.Model(ctx, d.TenantID, d.Model)
	if err != nil {
		return plan.Target{}, err
	}
	if m.Published == nil {
		return plan.Target{}, fault.Precondition("data model %s is a draft: publish it first", m.Name)
	}
	return plan.Target{ID: m.ID, Name: m.Name, Fields: m.Published.Fields}, nil
}

// Wake has the records that were written since the last comparison compared, and ends any backoff.
func Wake(ctx context.Context, q catalog.Queries, d catalog.Destination) error {
	return request(ctx, q, d, func(*catalog.Destination) {})
}

// Resend has every current record sent again, whatever the destination was given before.
func Resend(ctx context.Context, q catalog.Queries, d catalog.Destination) error {
	return request(ctx, q, d, sendAll)
}

// Pause stops a destination after the batches in flight. It loses nothing.
func Pause(ctx context.Context, q catalog.Queries, d catalog.Destination) error {
	d, err := q.DestinationByID(ctx, d.TenantID, d.ID)
	if err != nil {
		return err
	}
	d.Paused = true
	return q.SaveDestination(ctx, d)
}

// Resume sends what a paused destination has missed.
func Resume(ctx context.Context, q catalog.Queries, d catalog.Destination) error {
	return request(ctx, q, d, func(d *catalog.Destination) { d.Paused = false })
}

// Replay has the current state of a dead letter's records sent, or of all dead letters' if id is empty.
func Replay(ctx context.Context, q catalog.Queries, d catalog.Destination, id string) error {
	if err := q.ReplayDeadLetters(ctx, d.ID, id); err != nil {
		return err
	}
	return Wake(ctx, q, d)
}

// Drop ends a destination. Its task then removes its tables, and calls the sink's Remove.
func Drop(ctx context.Context, q catalog.Queries, d catalog.Destination) error {
	return request(ctx, q, d, func(d *catalog.Destination) { d.Dropped = true })
}

// DropModel ends the destinations of a model that is being deleted.
func DropModel(ctx context.Context, q catalog.Queries, tenant, model string) error {
	destinations, err := q.Destinations(ctx, tenant, model, "")
	if err != nil {
		return err
	}
	for _, d := range destinations {
		if err := Drop(ctx, q, d); err != nil {
			return err
		}
	}
	return q.DeleteRoutes(ctx, tenant, model)
}

func compareAll(d *catalog.Destination) { d.State.FullAt = d.State.Woken + 1 }

func sendAll(d *catalog.Destination) {
	d.State.Epoch++
	compareAll(d)
}

// request reads the destination afresh, since the caller's copy may be older than its progress.
func request(ctx context.Context, q catalog.Queries, d catalog.Destination, edit func(*catalog.Destination)) error {
	d, err := q.DestinationByID(ctx, d.TenantID, d.ID)
	if err != nil {
		return err
	}
	edit(&d)
	d.State.RetryAt, d.State.Failures = 0, 0
	return wake(ctx, q, &d, "")
}

// wake saves a destination with a request to compare it, and a task that will see the request.
func wake(ctx context.Context, q catalog.Queries, d *catalog.Destination, parentID string) error {
	d.State.Woken++
	d.State.LastWoken = catalog.Now()
	d.State.BehindSince = cmp.Or(d.State.BehindSince, d.State.LastWoken)
	if d.Paused && !d.Dropped {
		return q.SaveDestination(ctx, *d)
	}
	latest, err := q.Task(ctx, d.TenantID, d.TaskID)
	if fault.IsNotFound(err) || err == nil && (latest.HasEnded() || latest.Done || latest.CancelRequested) {
		latest = catalog.Task{ID: catalog.NewID(), Status: catalog.Ready, Attempt: 1, Created: catalog.Now(), TaskRequest: catalog.TaskRequest{
			TenantID: d.TenantID, Kind: catalog.DeliveryRun, Subject: Label(*d), ParentID: parentID,
		}}
		err = q.AddTask(ctx, latest, "")
	}
	if err != nil {
		return err
	}
	d.TaskID = latest.ID
	return q.SaveDestination(ctx, *d)
}

// Label names a destination for people.
func Label(d catalog.Destination) string {
	noun := map[catalog.DestinationKind]string{catalog.ToSubscription: "subscription", catalog.ToLowLatency: "low latency", catalog.ToCustomer: "customer"}[d.Kind]
	return strings.TrimSpace(fmt.Sprintf("%s to %s %s", d.Model, noun, d.Key))
}
