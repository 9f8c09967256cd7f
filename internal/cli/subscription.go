package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *app) subscriptionCommand() *cobra.Command {
	type call func(*client, context.Context, *pb.SubscriptionName, ...grpc.CallOption) (*pb.Subscription, error)
	action := func(verb, short, done string, do call) *cobra.Command {
		return a.command(verb+" MODEL NAME", short, func(ctx context.Context, c *client, args []string) error {
			sub, err := do(c, ctx, &pb.SubscriptionName{Model: args[0], Name: args[1]})
			if err != nil {
				return err
			}
			return a.confirm(sub, done, sub.Name)
		})
	}
	return group("subscription", "Send a data model's changes to a URL, as webhooks",
		a.createSubscriptionCommand(), a.updateSubscriptionCommand(),
		a.command("list [MODEL]", "List the subscriptions", a.listSubscriptions),
		a.command("show MODEL NAME", "Show a subscription, without its secrets", a.showSubscription),
		action("pause", "Stop sending, and lose nothing", "Paused subscription %s", (*client).PauseSubscription),
		action("resume", "Send what was missed, and end any backoff", "Resumed subscription %s", (*client).ResumeSubscription),
		action("resend", "Send every current record again", "Sending every current record to subscription %s", (*client).ResendSubscription),
		a.deadLettersCommand(),
		a.command("replay MODEL NAME [ID]", "Send the current state of the records in one dead letter, or in all", a.replayDeadLetters),
		destructive(a.command("delete MODEL NAME", "Delete a subscription, with what it has yet to send", func(ctx context.Context, c *client, args []string) error {
			if _, err := c.DeleteSubscription(ctx, &pb.SubscriptionName{Model: args[0], Name: args[1]}); err != nil {
				return err
			}
			return a.confirm(empty, "Deleted subscription %s", args[1])
		})),
	)
}

func (a *app) createSubscriptionCommand() *cobra.Command {
	request := &pb.CreateSubscriptionRequest{}
	cmd := a.command("create MODEL NAME", "Create a subscription, and start its initial load", func(ctx context.Context, c *client, args []string) error {
		request.Model, request.Name = args[0], args[1]
		made, err := c.CreateSubscription(ctx, request)
		if err != nil {
			return err
		}
		defer a.noteWarnings(made.Subscription.Warnings)
		message := "Created subscription " + made.Subscription.Name
		if made.Secret != "" {
			message += ". Its signing secret is shown only now: " + made.Secret
		}
		return a.confirm(made, "%s", message)
	})
	request.Settings = a.subscriptionFlags(cmd)
	cmd.Flags().Func("from", "load only the records written since this `time`: now, a date in UTC, or RFC 3339 (default: all)", func(text string) error {
		if strings.EqualFold(text, "now") {
			request.StartTime = timestamppb.Now()
			return nil
		}
		for _, layout := range []string{time.RFC3339, time.DateOnly} {
			if at, err := time.Parse(layout, text); err == nil {
				request.StartTime = timestamppb.New(at)
				return nil
			}
		}
		return errors.New("write now, 2026-01-31 or 2026-01-31T08:00:00-03:00")
	})
	return cmd
}

func (a *app) updateSubscriptionCommand() *cobra.Command {
	request := &pb.UpdateSubscriptionRequest{}
	cmd := a.command("update MODEL NAME", "Change the settings that are given", func(ctx context.Context, c *client, args []string) error {
		request.Model, request.Name = args[0], args[1]
		sub, err := c.UpdateSubscription(ctx, request)
		if err != nil {
			return err
		}
		return a.confirm(sub, "Updated subscription %s", sub.Name)
	})
	request.Settings = a.subscriptionFlags(cmd)
	return cmd
}

// subscriptionFlags takes secrets from variables, because other users can read a command line.
func (a *app) subscriptionFlags(cmd *cobra.Command) *pb.SubscriptionSettings {
	s, flags := &pb.SubscriptionSettings{Headers: map[string]string{}}, cmd.Flags()
	variable := func(name string) (string, error) {
		if value := a.Getenv(name); value != "" {
			return value, nil
		}
		return "", errors.New("that environment variable is not set")
	}
	flags.StringVar(&s.Url, "url", "", "where to POST")
	flags.Func("url-env", "read a URL that holds a token from the environment `variable`", func(name string) (err error) {
		s.Url, err = variable(name)
		return err
	})
	flags.Func("secret-env", "read the signing secret from the environment `variable` (default: make one up)", func(name string) (err error) {
		s.Secret, err = variable(name)
		return err
	})
	flags.Func("header", "send a `header`, as 'Name: value'; 'Name:' removes one", func(text string) error {
		at := strings.IndexAny(text, ":=")
		if at < 0 {
			return errors.New("write 'Name: value'")
		}
		s.Headers[text[:at]] = strings.TrimSpace(text[at+1:])
		return nil
	})
	flags.Func("header-env", "send a header whose value is in the environment, as `Name=VARIABLE`", func(text string) (err error) {
		header, name, found := strings.Cut(text, "=")
		if !found {
			return errors.New("write Name=VARIABLE")
		}
		s.Headers[header], err = variable(name)
		return err
	})
	flags.Func("compression", "the `kind`: gzip, snappy or none (default none)", func(text string) (err error) {
		s.Compression, err = enumValue[pb.Subscription_Compression]("compression", text, pb.Subscription_Compression_name)
		return err
	})
	flags.Int32Var(&s.BatchSize, "batch-size", 0, "the most changes in a request, 10 to 10000 (default 1000)")
	flags.Int32Var(&s.MaxInFlight, "in-flight", 0, "the most requests at once, 1 to 100 (default 15)")
	flags.Int32Var(&s.Retries, "retries", 0, "before a batch becomes a dead letter, 5 to 99 (default 20)")
	flags.Int32Var(&s.TimeoutSeconds, "timeout-seconds", 0, "for each request, 1 to 120 (default 30)")
	return s
}

func (a *app) listSubscriptions(ctx context.Context, c *client, args []string) error {
	answer, err := c.ListSubscriptions(ctx, &pb.ListSubscriptionsRequest{Model: firstOrNone(args)})
	if err != nil {
		return err
	}
	return list(a, answer, answer.Subscriptions, []string{"MODEL", "NAME", "TO", "STATE", "DELIVERED", "WAITING", "DEAD"}, func(s *pb.Subscription) []string {
		return []string{s.Model, s.Name, s.Origin, enumWord(s.Status.State.String()), fmt.Sprint(s.Status.DeliveredChanges), fmt.Sprint(s.Status.WaitingChanges), fmt.Sprint(s.DeadChanges)}
	})
}

func (a *app) showSubscription(ctx context.Context, c *client, args []string) error {
	s, err := c.GetSubscription(ctx, &pb.SubscriptionName{Model: args[0], Name: args[1]})
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(asJSON(s))
	}
	defer a.noteWarnings(s.Warnings)
	return a.printTable([][]string{
		{"To", s.Origin},
		{"Headers", cmp.Or(strings.Join(s.HeaderNames, ", "), "-")},
		{"Compression", enumWord(s.Compression.String())},
		{"Batches", fmt.Sprintf("%d changes, %d in flight, %d retries, %d s each", s.BatchSize, s.MaxInFlight, s.Retries, s.TimeoutSeconds)},
		{"State", enumWord(s.Status.State.String())},
		{"Changes", fmt.Sprintf("%d delivered, %d waiting, %d dead", s.Status.DeliveredChanges, s.Status.WaitingChanges, s.DeadChanges)},
		{"Last delivery", localTime(s.Status.LastDeliveryTime)},
		{"Behind since", localTime(s.Status.BehindTime)},
		{"Last failure", cmp.Or(s.Status.Error, "-")},
		{"Next try", localTime(s.Status.RetryTime)},
		{"Task", s.Status.TaskId},
	})
}

func (a *app) deadLettersCommand() *cobra.Command {
	request := &pb.ListDeadLettersRequest{}
	cmd := a.command("dead-letters MODEL NAME [ID]", "List the batches that were given up on, or the records of one", func(ctx context.Context, c *client, args []string) error {
		if len(args) > 2 {
			letter, err := c.GetDeadLetter(ctx, &pb.DeadLetterName{Model: args[0], Name: args[1], Id: args[2]})
			if err != nil {
				return err
			}
			return list(a, letter, letter.Records, []string{"TENANT", "RECORD", "CHANGE"}, func(r *pb.DeadLetter_Record) []string {
				return []string{r.MdmTenantId, r.MdmId, r.Op}
			})
		}
		request.Model, request.Name = args[0], args[1]
		answer, err := c.ListDeadLetters(ctx, request)
		if err != nil {
			return err
		}
		defer a.noteNextPage(answer.NextPageToken)
		return list(a, answer, answer.DeadLetters, []string{"ID", "SINCE", "CHANGES", "ATTEMPTS", "REASON"}, func(l *pb.DeadLetter) []string {
			return []string{l.Id, localTime(l.CreateTime), fmt.Sprint(l.Changes), fmt.Sprint(l.Attempts), l.Reason}
		})
	})
	pageFlags(cmd, &request.PageSize, &request.PageToken)
	return cmd
}

func (a *app) replayDeadLetters(ctx context.Context, c *client, args []string) error {
	answer, err := c.ReplayDeadLetters(ctx, &pb.DeadLetterName{Model: args[0], Name: args[1], Id: firstOrNone(args[2:])})
	if err != nil {
		return err
	}
	return a.confirm(answer, "Dead letters being replayed: %d, with %d changes", answer.DeadLetters, answer.Changes)
}

func (a *app) destinationsCommand() *cobra.Command {
	return a.command("destinations [MODEL]", "Show where data models are delivered, and how far behind each place is", func(ctx context.Context, c *client, args []string) error {
		answer, err := c.ListDestinations(ctx, &pb.ListSubscriptionsRequest{Model: firstOrNone(args)})
		if err != nil {
			return err
		}
		return list(a, answer, answer.Destinations, []string{"MODEL", "KIND", "TO", "STATE", "WAITING", "BEHIND SINCE", "LAST FAILURE"}, func(d *pb.Destination) []string {
			s := d.Status
			return []string{d.Model, enumWord(d.Kind.String()), cmp.Or(d.Key, "-"), enumWord(s.State.String()), fmt.Sprint(s.WaitingChanges), localTime(s.BehindTime), cmp.Or(s.Error, "-")}
		})
	})
}
