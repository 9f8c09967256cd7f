package gateway

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/eclusa-data/eclusa/gateway/console"
	"github.com/eclusa-data/eclusa/internal/catalog"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *api) GetCurrentTenant(ctx context.Context, _ *emptypb.Empty) (*pb.Tenant, error) {
	return tenantMessage(actorOf(ctx).Tenant), nil
}

func (a *api) ListTenants(ctx context.Context, _ *emptypb.Empty) (*pb.ListTenantsResponse, error) {
	tenants, err := a.Catalog.Tenants(ctx, actorOf(ctx).Tenant.OrganizationID)
	return &pb.ListTenantsResponse{Tenants: each(tenants, tenantMessage)}, err
}

func (a *api) CreateTenant(ctx context.Context, r *pb.CreateTenantRequest) (*pb.Tenant, error) {
	wanted := catalog.Tenant{ID: r.Id, Name: r.Name, Environment: catalog.Environment(enumName(r.Environment))}
	tenant, err := a.access.CreateTenant(ctx, actorOf(ctx), r.Organization, wanted)
	return tenantMessage(tenant), err
}

func (a *api) LimitTenant(ctx context.Context, r *pb.LimitTenantRequest) (*pb.Tenant, error) {
	tenant, err := a.access.LimitTenant(ctx, actorOf(ctx), r.MaxBytesBilled)
	return tenantMessage(tenant), err
}

func (a *api) CreateOrganization(ctx context.Context, r *pb.CreateOrganizationRequest) (*pb.CreateOrganizationResponse, error) {
	first := catalog.Tenant{ID: r.Tenant.GetId(), Name: r.Tenant.GetName(), Environment: catalog.Environment(enumName(r.Tenant.GetEnvironment()))}
	tenant, secret, err := a.access.CreateOrganization(ctx, actorOf(ctx), r.Name, first)
	return &pb.CreateOrganizationResponse{Tenant: tenantMessage(tenant), Secret: secret}, err
}

func tenantMessage(t catalog.Tenant) *pb.Tenant {
	return &pb.Tenant{
		Id: t.ID, Name: t.Name, OrganizationId: t.OrganizationID, CreateTime: timestamp(t.Created), MaxBytesBilled: t.MaxBytesBilled,
		Environment: pb.Tenant_Environment(pb.Tenant_Environment_value[string(t.Environment)]),
	}
}

func (a *api) CreateKey(ctx context.Context, r *pb.CreateKeyRequest) (*pb.CreateKeyResponse, error) {
	key, secret, err := a.access.CreateKey(ctx, actorOf(ctx), catalog.Role(enumName(r.Role)), r.Name)
	return &pb.CreateKeyResponse{Key: keyMessage(key), Secret: secret}, err
}

func (a *api) ListKeys(ctx context.Context, _ *emptypb.Empty) (*pb.ListKeysResponse, error) {
	keys, err := a.Catalog.Keys(ctx, tenantOf(ctx))
	return &pb.ListKeysResponse{Keys: each(keys, keyMessage)}, err
}

func (a *api) RevokeKey(ctx context.Context, r *pb.RevokeKeyRequest) (*pb.Key, error) {
	key, err := a.access.RevokeKey(ctx, actorOf(ctx), r.Id)
	return keyMessage(key), err
}

func keyMessage(k catalog.Key) *pb.Key {
	return &pb.Key{
		Id: k.ID, Name: k.Name, Role: pb.Key_Role(pb.Key_Role_value[string(k.Role)]),
		CreateTime: timestamp(k.Created), RevokeTime: timestamp(k.Revoked),
	}
}

func (a *api) ListAuditEvents(ctx context.Context, r *pb.ListAuditEventsRequest) (*pb.ListAuditEventsResponse, error) {
	events, next, err := a.Catalog.AuditEvents(ctx, tenantOf(ctx), catalog.Page{Size: int(r.PageSize), Token: r.PageToken})
	return &pb.ListAuditEventsResponse{NextPageToken: next, Events: each(events, func(e catalog.AuditEvent) *pb.AuditEvent {
		return &pb.AuditEvent{Time: timestamp(e.Created), KeyId: e.KeyID, KeyName: e.KeyName, Action: e.Action, Subject: e.Subject}
	})}, err
}

func (a *api) CreateSignInLink(ctx context.Context, _ *emptypb.Empty) (*pb.SignInLink, error) {
	token, err := a.access.NewLink(ctx, actorOf(ctx).Key)
	return &pb.SignInLink{Path: console.LinkPath(token)}, err
}
