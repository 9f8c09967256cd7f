package temporalclient

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/googleapis/gax-go/v2"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc/codes"
)

const (
	// registerTimeout outlasts the caches through which a cluster learns of a new attribute.
	registerTimeout = 90 * time.Second
	registerPoll    = 500 * time.Millisecond
	// pollerSilence is longer than a long poll. Temporal itself lists a poller for five minutes after its last one.
	pollerSilence = 90 * time.Second
)

// Namespace is one namespace of a cluster.
type Namespace struct {
	Client client.Client
	Name   string
}

// Ping fails unless the namespace exists and our credentials reach it.
func (n Namespace) Ping(ctx context.Context) error {
	_, err := n.Client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: n.Name})
	return err
}

// Remedy says what to do about an error of Ping.
func (n Namespace) Remedy(err error) string {
	switch codeOf(err) {
	case codes.NotFound:
		return fmt.Sprintf("set temporal-namespace, or create it: temporal operator namespace create --namespace %s --retention 30d", n.Name)
	case codes.PermissionDenied, codes.Unauthenticated:
		return fmt.Sprintf("give the API key or certificate write access to namespace %s", n.Name)
	default:
		return "check the cluster's health"
	}
}

func codeOf(err error) codes.Code {
	if known, ok := errors.AsType[serviceerror.ServiceError](err); ok {
		return known.Status().Code()
	}
	return serviceerror.ToStatus(err).Code()
}

// MissingAttributes returns the keyword attributes that workflows cannot have yet. It tries each
// in a search, because Temporal Cloud does not serve the operator's call that lists them.
func (n Namespace) MissingAttributes(ctx context.Context, names []string) (missing []string, err error) {
	for _, name := range names {
		if err := n.searchBy(ctx, name); codeOf(err) == codes.InvalidArgument {
			missing = append(missing, name)
		} else if err != nil {
			return nil, fmt.Errorf("search by %s: %w", name, err)
		}
	}
	return missing, nil
}

// searchBy follows a Ping, so a namespace that is not found is only too new for the frontend's cache.
func (n Namespace) searchBy(ctx context.Context, attribute string) error {
	search := &workflowservice.ListWorkflowExecutionsRequest{Namespace: n.Name, PageSize: 1, Query: attribute + " = 'eclusa-probe'"}
	for {
		if _, err := n.Client.ListWorkflow(ctx, search); codeOf(err) != codes.NotFound || gax.Sleep(ctx, registerPoll) != nil {
			return err
		}
	}
}

// HowToRegister gives the commands with which an administrator adds keyword attributes.
func (n Namespace) HowToRegister(names []string) string {
	own := "temporal operator search-attribute create --namespace " + n.Name
	cloud := "tcld namespace search-attributes add --namespace " + n.Name
	for _, name := range names {
		own += fmt.Sprintf(" --name %s --type Keyword", name)
		cloud += fmt.Sprintf(" --search-attribute %s=Keyword", name)
	}
	return fmt.Sprintf("on your own cluster, run: %s\non Temporal Cloud, run: %s", own, cloud)
}

// Prepare returns once the namespace has some keyword attributes, which it registers if it may.
// Any number of processes may do so at once.
func (n Namespace) Prepare(ctx context.Context, attributes []string) error {
	ctx, cancel := context.WithTimeout(ctx, registerTimeout)
	defer cancel()
	if err := n.Ping(ctx); err != nil {
		return fmt.Errorf("namespace %s of Temporal: %w\n%s", n.Name, err, n.Remedy(err))
	}
	for {
		missing, err := n.MissingAttributes(ctx, attributes)
		if err != nil || len(missing) == 0 {
			return err
		}
		// Unavailable is also how the loser of a race to register is answered.
		err = n.register(ctx, missing)
		if code := codeOf(err); code == codes.OK || code == codes.AlreadyExists || code == codes.Unavailable {
			if gax.Sleep(ctx, registerPoll) == nil {
				continue
			}
			err = errors.Join(err, ctx.Err())
		}
		return fmt.Errorf("namespace %s of Temporal lacks the keyword search attributes %s, and registering them failed: %w\n%s",
			n.Name, strings.Join(missing, " and "), err, n.HowToRegister(missing))
	}
}

func (n Namespace) register(ctx context.Context, names []string) error {
	request := &operatorservice.AddSearchAttributesRequest{Namespace: n.Name, SearchAttributes: map[string]enums.IndexedValueType{}}
	for _, name := range names {
		request.SearchAttributes[name] = enums.INDEXED_VALUE_TYPE_KEYWORD
	}
	_, err := n.Client.OperatorService().AddSearchAttributes(ctx, request)
	return err
}

// Pollers returns the identities of the processes that have lately asked a queue for workflow tasks.
func (n Namespace) Pollers(ctx context.Context, queue string) (identities []string, err error) {
	described, err := n.Client.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	for _, poller := range described.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < pollerSilence {
			identities = append(identities, poller.GetIdentity())
		}
	}
	return identities, err
}
