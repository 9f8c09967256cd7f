// Package subscription sends a data model's changes to a URL, as signed webhooks.
package subscription

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/delivery"
	"github.com/eclusa-data/eclusa/internal/egress"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/secret"
)

// Service manages subscriptions. They send data out, so callers let only a tenant's admin change them.
type Service struct {
	Catalog *catalog.Catalog
	Secrets secret.Box
	Egress  egress.Policy
}

// Subscription is a destination whose Key is its name, with its settings.
type Subscription struct {
	catalog.Destination
	Settings catalog.SubscriptionSettings
	Dead     catalog.DeadCount
	// Warnings are set by Create and Get.
	Warnings []string
}

// Ref names a subscription by its model and name or, with no model, by its id.
type Ref struct{ Model, Name string }

const maxPerModel = 100

var validName = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{N} _.-]*$`)

// Create adds a subscription and starts its initial load, of the records written since a time (0 for all).
// It returns the signing secret if it made one up, and never shows that again.
func (s Service) Create(ctx context.Context, actor catalog.Actor, ref Ref, since catalog.Time, settings Settings) (made Subscription, signing secret.Text, err error) {
	if utf8.RuneCountInString(ref.Name) > 100 || !validName.MatchString(ref.Name) {
		return made, signing, fault.Invalid("subscription name %.120q: use up to 100 letters, digits, spaces, dots, hyphens and underscores", ref.Name)
	}
	if settings.URL.IsEmpty() {
		return made, signing, fault.Invalid("a subscription needs a URL")
	}
	if settings.Secret.IsEmpty() {
		signing = newSecret()
		settings.Secret = signing
	}
	err = s.Catalog.Update(ctx, func(q catalog.Queries) error {
		others, err := q.Destinations(ctx, actor.Tenant.ID, ref.Model, catalog.ToSubscription)
		if err != nil {
			return err
		}
		d, err := delivery.Make(ctx, q, catalog.Destination{
			TenantID: actor.Tenant.ID, Model: ref.Model, Kind: catalog.ToSubscription, Key: ref.Name, Since: min(max(since, 0), catalog.Now()),
		})
		if err != nil {
			return err
		}
		for _, other := range others {
			if strings.EqualFold(other.Key, ref.Name) {
				return fault.Exists("subscription %q of data model %s already exists", other.Key, d.Model)
			}
		}
		if len(others) >= maxPerModel {
			return fault.Exhausted("a data model has at most %d subscriptions", maxPerModel)
		}
		made = Subscription{Destination: d, Settings: defaults}
		if err := s.save(ctx, q, &made, settings); err != nil {
			return err
		}
		if made.Warnings, err = warnings(ctx, q, d); err != nil {
			return err
		}
		return q.Audit(ctx, actor, "subscription.create", made.subject())
	})
	if err != nil {
		return Subscription{}, secret.Text{}, err
	}
	return made, signing, nil
}

func (s Subscription) subject() string {
	return fmt.Sprintf("%s/%s (%s)", s.Model, s.Key, s.Settings.Origin)
}

func (s Service) save(ctx context.Context, q catalog.Queries, sub *Subscription, settings Settings) error {
	if err := settings.applyTo(sub, s.Secrets, s.Egress); err != nil {
		return fmt.Errorf("subscription %s: %w", sub.Key, err)
	}
	return q.SaveSubscription(ctx, sub.ID, sub.Settings)
}

// Update changes the settings that are given, and ends any backoff.
func (s Service) Update(ctx context.Context, actor catalog.Actor, ref Ref, settings Settings) (Subscription, error) {
	return s.change(ctx, actor, ref, "update", func(q catalog.Queries, sub *Subscription) error {
		if err := s.save(ctx, q, sub, settings); err != nil || sub.State.IsCurrent() {
			return err
		}
		return delivery.Wake(ctx, q, sub.Destination)
	})
}

// Pause stops sending, and loses nothing.
func (s Service) Pause(ctx context.Context, actor catalog.Actor, ref Ref) (Subscription, error) {
	return s.act(ctx, actor, ref, "pause", delivery.Pause)
}

// Resume sends what was missed, and ends any backoff.
func (s Service) Resume(ctx context.Context, actor catalog.Actor, ref Ref) (Subscription, error) {
	return s.act(ctx, actor, ref, "resume", delivery.Resume)
}

// Resend sends every current record again.
func (s Service) Resend(ctx context.Context, actor catalog.Actor, ref Ref) (Subscription, error) {
	return s.act(ctx, actor, ref, "resend", delivery.Resend)
}

// Delete ends a subscription, with what it has yet to send and its dead letters.
func (s Service) Delete(ctx context.Context, actor catalog.Actor, ref Ref) error {
	_, err := s.act(ctx, actor, ref, "delete", delivery.Drop)
	return err
}

// Replay sends the current state of a dead letter's records, or of all dead letters' if id is empty.
func (s Service) Replay(ctx context.Context, actor catalog.Actor, ref Ref, id string) (sub Subscription, replayed catalog.DeadCount, err error) {
	sub, err = s.change(ctx, actor, ref, "replay", func(q catalog.Queries, sub *Subscription) (err error) {
		switch replayed, err = q.CountDeadLetters(ctx, sub.ID, id); {
		case err != nil:
			return err
		case replayed.Letters > 0:
			return delivery.Replay(ctx, q, sub.Destination, id)
		case id != "":
			return fault.NotFound("dead letter %.200q not found", id)
		}
		return nil
	})
	return sub, replayed, err
}

func (s Service) act(ctx context.Context, actor catalog.Actor, ref Ref, action string, do func(context.Context, catalog.Queries, catalog.Destination) error) (Subscription, error) {
	return s.change(ctx, actor, ref, action, func(q catalog.Queries, sub *Subscription) error { return do(ctx, q, sub.Destination) })
}

func (s Service) change(ctx context.Context, actor catalog.Actor, ref Ref, action string, edit func(catalog.Queries, *Subscription) error) (sub Subscription, err error) {
	err = s.Catalog.Update(ctx, func(q catalog.Queries) error {
		if sub, err = find(ctx, q, actor.Tenant.ID, ref); err != nil {
			return err
		}
		if err := edit(q, &sub); err != nil {
			return err
		}
		if sub.Destination, err = q.DestinationByID(ctx, sub.TenantID, sub.ID); err != nil {
			return err
		}
		return q.Audit(ctx, actor, "subscription."+action, sub.subject())
	})
	return sub, err
}

// Get finds a subscription.
func (s Service) Get(ctx context.Context, tenant string, ref Ref) (Subscription, error) {
	sub, err := find(ctx, s.Catalog.Queries, tenant, ref)
	if err == nil {
		sub.Warnings, err = warnings(ctx, s.Catalog.Queries, sub.Destination)
	}
	return sub, err
}

// warnings explains a subscription that is up to date only because nothing is sent to it.
func warnings(ctx context.Context, q catalog.Queries, d catalog.Destination) ([]string, error) {
	if senders, err := delivery.Senders(ctx, q, d); err != nil || len(senders) > 0 {
		return nil, err
	}
	return []string{"no pipeline sends the records of " + d.Model + " to its subscriptions: set sendTo.subscriptions in the manifest, then publish and run the pipeline"}, nil
}

func find(ctx context.Context, q catalog.Queries, tenant string, ref Ref) (Subscription, error) {
	all, err := q.Destinations(ctx, tenant, ref.Model, catalog.ToSubscription)
	if err != nil {
		return Subscription{}, err
	}
	for _, d := range all {
		if d.ID == ref.Name || ref.Model != "" && strings.EqualFold(d.Key, ref.Name) {
			return describe(ctx, q, d)
		}
	}
	return Subscription{}, fault.NotFound("subscription %.200q not found", strings.TrimPrefix(ref.Model+"/"+ref.Name, "/"))
}

func describe(ctx context.Context, q catalog.Queries, d catalog.Destination) (sub Subscription, err error) {
	sub.Destination = d
	if sub.Settings, err = q.Subscription(ctx, d.ID); err != nil {
		return sub, err
	}
	sub.Dead, err = q.CountDeadLetters(ctx, d.ID, "")
	return sub, err
}

// List lists a model's subscriptions, or the tenant's if model is empty.
func (s Service) List(ctx context.Context, tenant, model string) (subs []Subscription, err error) {
	all, err := s.Catalog.Destinations(ctx, tenant, model, catalog.ToSubscription)
	for _, d := range all {
		if sub, err := describe(ctx, s.Catalog.Queries, d); err == nil {
			subs = append(subs, sub)
		} else if !fault.IsNotFound(err) {
			return nil, err
		}
	}
	return subs, err
}

// DeadLetters lists a subscription's dead letters without their records, and gives the next page's token.
func (s Service) DeadLetters(ctx context.Context, tenant string, ref Ref, page catalog.Page) ([]catalog.DeadLetter, string, error) {
	sub, err := s.Get(ctx, tenant, ref)
	if err != nil {
		return nil, "", err
	}
	return s.Catalog.DeadLetters(ctx, sub.ID, page)
}

// DeadLetter finds a dead letter, with its records' ids.
func (s Service) DeadLetter(ctx context.Context, tenant string, ref Ref, id string) (catalog.DeadLetter, error) {
	sub, err := s.Get(ctx, tenant, ref)
	if err != nil {
		return catalog.DeadLetter{}, err
	}
	return s.Catalog.DeadLetter(ctx, sub.ID, id)
}
