package access

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// The organization and tenant that a new installation has.
const (
	DefaultOrganization = "default"
	DefaultTenant       = "dev"
)

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

func checkName(noun, name string) error {
	if !validName.MatchString(name) {
		return fault.Invalid("%s name %.80q: use up to 63 letters, digits, - and _, starting with a letter or digit", noun, name)
	}
	return nil
}

// CreateTenant adds a tenant to an organization, which is the actor's if it is empty.
// An id opens the buckets that are named for it, so only the operator chooses one.
func (s Service) CreateTenant(ctx context.Context, actor catalog.Actor, organization string, wanted catalog.Tenant) (tenant catalog.Tenant, err error) {
	if wanted.ID != "" && !actor.Key.Operator {
		return tenant, fault.Denied("only the operator's key chooses a tenant's id")
	}
	err = s.Catalog.Update(ctx, func(q catalog.Queries) error {
		owner, err := Organization(ctx, q, actor, organization)
		if err != nil {
			return err
		}
		wanted.OrganizationID = owner.ID
		tenant, err = addTenant(ctx, q, actor.Key, wanted)
		return err
	})
	return tenant, err
}

// Organization finds the actor's organization, or for the operator the one that it names.
func Organization(ctx context.Context, q catalog.Queries, actor catalog.Actor, name string) (catalog.Organization, error) {
	own, err := q.OrganizationByID(ctx, actor.Tenant.OrganizationID)
	if name = strings.ToLower(name); err != nil || name == "" || name == own.Name {
		return own, err
	}
	if !actor.Key.Operator {
		return catalog.Organization{}, fault.Denied("only the operator's key reaches another organization")
	}
	return q.Organization(ctx, name)
}

func addTenant(ctx context.Context, q catalog.Queries, by catalog.Key, tenant catalog.Tenant) (catalog.Tenant, error) {
	tenant.Created = catalog.Now()
	tenant.Name = strings.ToLower(tenant.Name)
	tenant.Environment = cmp.Or(tenant.Environment, catalog.Development)
	if err := checkName("tenant", tenant.Name); err != nil {
		return tenant, err
	}
	if tenant.Environment != catalog.Development && tenant.Environment != catalog.Production {
		return tenant, fault.Invalid("a tenant's environment is DEVELOPMENT or PRODUCTION")
	}
	if _, err := q.TenantIn(ctx, tenant.OrganizationID, tenant.Name); !fault.IsNotFound(err) {
		return tenant, cmp.Or(err, fault.Exists("tenant %q already exists", tenant.Name))
	}
	if tenant.ID = strings.ToLower(tenant.ID); tenant.ID == "" {
		tenant.ID = catalog.NewID()
	} else if err := checkChosenID(ctx, q, tenant); err != nil {
		return tenant, err
	}
	if err := q.AddTenant(ctx, tenant); err != nil {
		return tenant, err
	}
	return tenant, q.Audit(ctx, catalog.Actor{Key: by, Tenant: tenant}, "tenant.create", tenant.Name)
}

var validID = regexp.MustCompile(`^[0-9a-f]{32}$`)

// distinctDigits is how much of a tenant's id names its service account and its project.
const distinctDigits = 20

func checkChosenID(ctx context.Context, q catalog.Queries, tenant catalog.Tenant) error {
	if !validID.MatchString(tenant.ID) {
		return fault.Invalid("tenant id %.80q: write 32 hexadecimal digits, with no hyphens", tenant.ID)
	}
	if _, err := q.TenantWithIDPrefix(ctx, tenant.ID[:distinctDigits]); !fault.IsNotFound(err) {
		return cmp.Or(err, fault.Exists("another tenant's id starts with %s: the first %d digits must differ", tenant.ID[:distinctDigits], distinctDigits))
	}
	if _, err := q.TenantIn(ctx, tenant.OrganizationID, tenant.ID); !fault.IsNotFound(err) {
		return cmp.Or(err, fault.Exists("another tenant is named %s", tenant.ID))
	}
	return nil
}

// CreateOrganization makes an organization with one tenant, and returns its admin's secret.
func (s Service) CreateOrganization(ctx context.Context, actor catalog.Actor, name string, first catalog.Tenant) (tenant catalog.Tenant, secret string, err error) {
	if !actor.Key.Operator {
		return tenant, "", fault.Denied("only the operator's key makes organizations")
	}
	secret = newSecret()
	err = s.Catalog.Update(ctx, func(q catalog.Queries) error {
		if tenant, err = addOrganization(ctx, q, actor.Key, strings.ToLower(name), first); err != nil {
			return err
		}
		if err := q.Audit(ctx, actor, "organization.create", name); err != nil {
			return err
		}
		return addKey(ctx, q, catalog.Actor{Key: actor.Key, Tenant: tenant}, newKey(tenant, catalog.OrganizationAdmin, "", secret))
	})
	return tenant, secret, err
}

func addOrganization(ctx context.Context, q catalog.Queries, by catalog.Key, name string, first catalog.Tenant) (catalog.Tenant, error) {
	if err := checkName("organization", name); err != nil {
		return first, err
	}
	if _, err := q.Organization(ctx, name); !fault.IsNotFound(err) {
		return first, cmp.Or(err, fault.Exists("organization %q already exists", name))
	}
	organization := catalog.Organization{ID: catalog.NewID(), Name: name, Created: catalog.Now()}
	if err := q.AddOrganization(ctx, organization); err != nil {
		return first, err
	}
	first.OrganizationID, first.Name = organization.ID, cmp.Or(first.Name, DefaultTenant)
	return addTenant(ctx, q, by, first)
}

// LimitTenant sets the ceiling on the bytes billed for each of a tenant's queries. 0 returns to the server's.
func (s Service) LimitTenant(ctx context.Context, actor catalog.Actor, maxBytesBilled int64) (catalog.Tenant, error) {
	tenant := actor.Tenant
	if maxBytesBilled != 0 && maxBytesBilled < warehouse.LeastBytesBilled {
		return tenant, fault.Invalid("BigQuery bills at least 10 MiB for a query: give that or more, or 0 for the server's ceiling")
	}
	tenant.MaxBytesBilled = maxBytesBilled
	return tenant, s.Catalog.Update(ctx, func(q catalog.Queries) error {
		if err := q.SetMaxBytesBilled(ctx, tenant.ID, maxBytesBilled); err != nil {
			return err
		}
		return q.Audit(ctx, actor, "tenant.limit", fmt.Sprintf("%d bytes billed", maxBytesBilled))
	})
}
