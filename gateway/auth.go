package gateway

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"

	"github.com/eclusa-data/eclusa/internal/access"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
)

// The headers that say who is calling. The second is how Carol's clients send a key.
const (
	authorizationHeader = "authorization"
	carolKeyHeader      = "x-auth-key"
	tenantHeader        = "x-eclusa-tenant"
)

// authorize identifies a caller from its headers, and checks that it has a role.
func (a *api) authorize(ctx context.Context, header func(string) string, needed catalog.Role) (catalog.Actor, error) {
	secret := strings.TrimSpace(cmp.Or(header(authorizationHeader), header(carolKeyHeader)))
	if scheme, rest, found := strings.Cut(secret, " "); found && strings.EqualFold(scheme, "Bearer") {
		secret = strings.TrimSpace(rest)
	}
	actor, err := a.access.Authenticate(ctx, secret, header(tenantHeader))
	if err == nil && !actor.Key.Role.Includes(needed) {
		err = fault.Denied("this needs the %s role, and the key has %s", access.RoleName(needed), access.RoleName(actor.Key.Role))
	}
	return actor, err
}

type actorKey struct{}

// actorOf returns the caller that the interceptors let in.
func actorOf(ctx context.Context) catalog.Actor { return ctx.Value(actorKey{}).(catalog.Actor) }

func tenantOf(ctx context.Context) string { return actorOf(ctx).Tenant.ID }

// call authorizes a gRPC call, runs it, and turns its failure into a status.
func (a *api) call(ctx context.Context, method string, handle func(context.Context) error) (err error) {
	began := time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		answer := a.statusOf(ctx, method, err)
		a.Metrics.Request(method, answer.Code(), began)
		err = answer.Err()
	}()
	if method == grpc_health_v1.Health_Check_FullMethodName {
		return handle(ctx)
	}
	header := func(name string) string { return strings.Join(metadata.ValueFromIncomingContext(ctx, name), ",") }
	actor, err := a.admit(ctx, header, method)
	if err != nil {
		return err
	}
	return handle(context.WithValue(ctx, actorKey{}, actor))
}

func (a *api) interceptUnary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (response any, err error) {
	err = a.call(ctx, info.FullMethod, func(ctx context.Context) (err error) {
		response, err = handler(ctx, request)
		return err
	})
	return response, err
}

func (a *api) interceptStream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return a.call(stream.Context(), info.FullMethod, func(ctx context.Context) error {
		return handler(server, authorizedStream{stream, ctx})
	})
}

type authorizedStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s authorizedStream) Context() context.Context { return s.ctx }
