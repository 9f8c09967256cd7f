package connection

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/access"
	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/catalog/catalogtest"
	"github.com/eclusa-data/eclusa/internal/egress"
	"github.com/eclusa-data/eclusa/internal/fault"
)

type unscheduled struct{ *catalog.Catalog }

func (u unscheduled) ChangeConnection(ctx context.Context, _ string, change func(catalog.Queries) error) error {
	return u.Update(ctx, change)
}

// world has two organizations with batch ingestion on. The operator and admin are of the first.
type world struct {
	*testing.T
	Service
	operator, admin, stranger catalog.Actor
	// allowed is the one folder in the policy.
	allowed string
}

func newWorld(t *testing.T) *world {
	c, ctx := catalogtest.Open(t), t.Context()
	w := &world{T: t}
	w.allowed = w.folder(t.TempDir())
	policy, err := egress.Parse(w.allowed)
	require.NoError(t, err)
	w.Service = Service{Catalog: c, Schedules: unscheduled{c}, Buckets: &bucket.Opener{}, Egress: policy, DataDir: w.folder(w.allowed, "server", "data")}
	people := access.Service{Catalog: c}
	secret, err := people.Bootstrap(ctx, "")
	require.NoError(t, err)
	w.operator, err = people.Authenticate(ctx, secret, "")
	require.NoError(t, err)
	w.admin = w.operator
	w.admin.Key.Operator = false
	_, secret, err = people.CreateOrganization(ctx, w.operator, "other", catalog.Tenant{})
	require.NoError(t, err)
	w.stranger, err = people.Authenticate(ctx, secret, "")
	require.NoError(t, err)
	for _, name := range []string{"", "other"} {
		_, err = w.Switch(ctx, w.operator, name, true)
		require.NoError(t, err)
	}
	return w
}

func (w *world) folder(parts ...string) string {
	require.NoError(w.T, os.MkdirAll(filepath.Join(parts...), 0o700))
	resolved, err := filepath.EvalSymlinks(filepath.Join(parts...))
	require.NoError(w.T, err)
	return resolved
}

func inFolder(name, root string) Request {
	return Request{Name: name, Preset: Smartlink, Settings: catalog.ConnectionSettings{Provider: bucket.Folder, Root: root}}
}

func inProject(name, project string) Request {
	return Request{Name: name, Preset: Smartlink, Settings: catalog.ConnectionSettings{Project: project}}
}

func (w *world) create(actor catalog.Actor, r Request) catalog.Connection {
	w.Helper()
	c, err := w.Create(w.Context(), actor, r)
	require.NoError(w.T, err)
	return c
}

func (w *world) refused(code codes.Code, text string) func(any, error) {
	return func(_ any, err error) {
		w.Helper()
		assert.ErrorContains(w.T, err, text)
		assert.Equal(w.T, code, fault.Code(err), "%v", err)
	}
}

func TestThePresetFillsOnlyWhatIsEmpty(t *testing.T) {
	w := newWorld(t)
	r := inProject("ERP", "acme-erp")
	r.Settings.RecordPath = "data.items"
	c := w.create(w.admin, r)
	assert.Equal(t, catalog.ConnectionSettings{
		Provider: bucket.GCS, Environment: catalog.Development, Project: "acme-erp", BucketTemplate: "{env}-smartlink-tenant-{tenantId}",
		Prefix: "*/protheus/delta/intake/*", FilePattern: "*", RecordPath: "data.items", ConnectorSuffix: "_carol", DeletedField: "DELETED", TimeZone: "UTC",
		Metadata: catalog.MetadataKeys{Table: "TableName", Connector: "Erp", BatchID: "BatchId", Sequence: "MessageNumber"},
	}, c.Settings)
	buckets, err := w.Preview(t.Context(), w.admin, "erp")
	require.NoError(t, err)
	assert.Equal(t, []TenantBucket{{w.admin.Tenant, "dev-smartlink-tenant-" + w.admin.Tenant.ID}}, buckets)
	w.refused(codes.AlreadyExists, "erp")(w.Create(t.Context(), w.admin, r))
}

func TestBadSettingsAreRefused(t *testing.T) {
	w := newWorld(t)
	type settings = catalog.ConnectionSettings
	for _, bad := range []struct {
		want string
		edit func(*settings)
	}{
		{"lacks {tenantId}", func(s *settings) { s.BucketTemplate = "dev-" + w.stranger.Tenant.ID }},
		{"no slash", func(s *settings) { s.BucketTemplate = "{tenantId}/../shared" }},
		{"no placeholder", func(s *settings) { s.BucketTemplate = "{region}-{tenantId}" }},
		{"bucket template", func(s *settings) { s.BucketTemplate = "shared?x={tenantId}" }},
		{"bucket template", func(s *settings) { s.BucketTemplate = strings.Repeat("a", 40) + "{tenantId}" }},
		{"prefix", func(s *settings) { s.Prefix = "a/../../b" }},
		{"not closed", func(s *settings) { s.FilePattern = "[a" }},
		{"project", func(s *settings) { s.Project = "acme erp" }},
		{"folder provider", func(s *settings) { s.Root = "/in" }},
		{"absolute", func(s *settings) { s.Provider, s.Project, s.Root = bucket.Folder, "", "in" }},
		{"record path", func(s *settings) { s.RecordPath = "a..b" }},
		{"suffix", func(s *settings) { s.ConnectorSuffix = "-x" }},
		{"control", func(s *settings) { s.DeletedField = "a\x00" }},
		{"* * *", func(s *settings) { s.Cron = "* * *" }},
		{"Mars", func(s *settings) { s.TimeZone = "Mars/Base" }},
		{"not a tenant of this organization", func(s *settings) { s.Tenants = []string{w.stranger.Tenant.ID} }},
		{"environment is PRODUCTION", func(s *settings) { s.Environment, s.Tenants = catalog.Production, []string{"dev"} }},
	} {
		r := inProject("erp", "acme-erp")
		bad.edit(&r.Settings)
		w.refused(codes.InvalidArgument, bad.want)(w.Create(t.Context(), w.admin, r))
	}
	w.refused(codes.InvalidArgument, "batch id")(w.Create(t.Context(), w.admin, Request{Name: "erp", Settings: settings{Project: "acme-erp", BucketTemplate: "{tenantId}"}}))
	w.create(w.stranger, inProject("erp", "acme-erp")) // A refusal claims nothing.
}

func TestAPlaceBelongsToItsFirstOrganization(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	root := w.folder(w.allowed, "customers", "acme")
	mine := w.create(w.admin, inProject("cloud", "acme-erp"))
	w.create(w.admin, inFolder("disk", root))
	w.create(w.admin, inFolder("inner", w.folder(root, "inner")))
	require.NoError(t, w.Delete(ctx, w.admin, "cloud"))

	link := filepath.Join(w.allowed, "link")
	require.NoError(t, os.Symlink(root, link))
	w.create(w.stranger, inFolder("theirs", w.folder(w.allowed, "customers", "acme2")))
	for _, r := range []Request{
		inProject("theirs", "acme-erp"), inFolder("theirs", root), inFolder("theirs", link),
		inFolder("theirs", filepath.Dir(root)), inFolder("theirs", w.folder(root, "deeper")),
	} {
		w.refused(codes.PermissionDenied, "another organization")(w.Update(ctx, w.stranger, r))
	}
	w.refused(codes.NotFound, "disk")(w.Pause(ctx, w.stranger, "disk"))
	w.refused(codes.NotFound, "no tenant")(w.Test(ctx, w.admin, "disk", w.stranger.Tenant.ID))
	w.refused(codes.PermissionDenied, "organization")(BucketName(mine, w.stranger.Tenant))
}

func TestARootIsCheckedAtEveryUse(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	outside, tenant := w.folder(t.TempDir()), w.admin.Tenant
	w.refused(codes.FailedPrecondition, "allow-addresses")(w.Create(ctx, w.admin, inFolder("a", outside)))
	for _, root := range []string{w.DataDir, filepath.Dir(w.DataDir), w.folder(w.DataDir, "landing")} {
		w.refused(codes.InvalidArgument, "data directory")(w.Create(ctx, w.operator, inFolder("a", root)))
	}

	w.create(w.operator, inFolder("trusted", outside))
	trusted, err := w.Update(ctx, w.admin, inFolder("trusted", outside))
	require.NoError(t, err)
	_, err = Open(ctx, w.Buckets, egress.Policy{}, trusted, tenant)
	require.NoError(t, err)
	w.refused(codes.FailedPrecondition, "allow-addresses")(w.Update(ctx, w.admin, inFolder("trusted", w.folder(outside, "inner"))))

	root := w.folder(w.allowed, "in")
	c := w.create(w.admin, inFolder("bound", root))
	w.refused(codes.FailedPrecondition, "allow-addresses")(Open(ctx, w.Buckets, egress.Policy{}, c, tenant))
	require.NoError(t, os.Symlink(w.folder(root, "neighbour"), filepath.Join(root, "dev-smartlink-tenant-"+tenant.ID)))
	w.refused(codes.PermissionDenied, "is a link")(Open(ctx, w.Buckets, w.Egress, c, tenant))
	require.NoError(t, os.Rename(root, root+"2"))
	require.NoError(t, os.Symlink(root+"2", root))
	w.refused(codes.FailedPrecondition, "become a link")(Open(ctx, w.Buckets, w.Egress, c, tenant))
}

func TestAnUpdateKeepsAPauseAndAuditsOnlyChanges(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.create(w.admin, inProject("erp", "acme-erp"))
	_, err := w.Pause(ctx, w.admin, "erp")
	require.NoError(t, err)
	c, err := w.Update(ctx, w.admin, inProject("erp", "acme-erp"))
	require.NoError(t, err)
	assert.True(t, c.Settings.Paused)
	events, _, err := w.Catalog.AuditEvents(ctx, w.admin.Tenant.ID, catalog.Page{Size: 2})
	require.NoError(t, err)
	assert.Equal(t, []string{"connection.pause", "connection.create"}, []string{events[0].Action, events[1].Action})
}

func TestOnlyTheOperatorSwitchesAndChoosesIDs(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.refused(codes.PermissionDenied, "operator")(w.Switch(ctx, w.admin, "", false))
	_, err := w.Switch(ctx, w.operator, "other", false)
	require.NoError(t, err)
	w.refused(codes.FailedPrecondition, "is off")(w.Create(ctx, w.stranger, inProject("erp", "other-erp")))

	people, id := access.Service{Catalog: w.Catalog}, strings.Repeat("ab", 16)
	w.refused(codes.PermissionDenied, "operator")(people.CreateTenant(ctx, w.admin, "", catalog.Tenant{ID: id, Name: "a"}))
	w.refused(codes.PermissionDenied, "operator")(people.CreateTenant(ctx, w.admin, "other", catalog.Tenant{Name: "a"}))
	w.refused(codes.InvalidArgument, "32")(people.CreateTenant(ctx, w.operator, "", catalog.Tenant{ID: id[1:], Name: "a"}))
	tenant, err := people.CreateTenant(ctx, w.operator, "other", catalog.Tenant{ID: strings.ToUpper(id), Name: "a"})
	require.NoError(t, err)
	assert.Equal(t, []string{id, w.stranger.Tenant.OrganizationID}, []string{tenant.ID, tenant.OrganizationID})
	w.refused(codes.AlreadyExists, "first 20")(people.CreateTenant(ctx, w.operator, "", catalog.Tenant{ID: id[:20] + strings.Repeat("0", 12), Name: "b"}))
}
