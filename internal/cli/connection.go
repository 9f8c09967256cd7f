package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// connectionFlags are a connection's settings as a command line gives them.
type connectionFlags struct {
	flags                         *pflag.FlagSet
	preset, provider, environment string
	paused, storageTransfer       bool
	tenants                       []string
}

// textSetting is a flag, and the setting that takes its text.
type textSetting struct {
	flag, usage string
	value       *string
}

func textSettings(s *pb.ConnectionSettings) []textSetting {
	return []textSetting{
		{"customer-project", "the Google Cloud project that holds the buckets", &s.Project},
		{"root", "the server's folder that holds the buckets", &s.Root},
		{"bucket-template", "each bucket's name, with {tenantId} and perhaps {env}", &s.BucketTemplate},
		{"prefix", "what objects' names start with; it may have wildcards", &s.Prefix},
		{"file-pattern", "the last part of their names; it may have wildcards", &s.FilePattern},
		{"record-path", "the array that holds a JSON document's records", &s.RecordPath},
		{"connector-suffix", "what follows the connector's name in the metadata", &s.ConnectorSuffix},
		{"deleted-field", "the field that makes a row a tombstone", &s.DeletedField},
		{"cron", "a Quartz expression; with none, it runs only by hand", &s.Cron},
		{"zone", "the cron's time zone (UTC if empty)", &s.TimeZone},
		{"table-key", "the object metadata that names the staging table", &s.Metadata.Table},
		{"connector-key", "the object metadata that names the connector", &s.Metadata.Connector},
		{"batch-key", "the object metadata that holds the batch id", &s.Metadata.BatchId},
		{"sequence-key", "the object metadata that holds the number within the batch", &s.Metadata.Sequence},
	}
}

func blankConnection(name string) *pb.ConnectionSettings {
	return &pb.ConnectionSettings{Name: name, Metadata: &pb.MetadataKeys{}}
}

func (f *connectionFlags) declare(cmd *cobra.Command) *cobra.Command {
	f.flags = cmd.Flags()
	f.flags.StringVar(&f.preset, "preset", "", "smartlink fills in the settings that are empty")
	f.flags.StringVar(&f.provider, "provider", "", "gcs (the default) or folder")
	f.flags.StringVar(&f.environment, "environment", "", "whose tenants it loads: development (the default) or production")
	f.flags.BoolVar(&f.paused, "paused", false, "keep its schedule stopped")
	f.flags.BoolVar(&f.storageTransfer, "storage-transfer", false, "copy through Storage Transfer Service")
	f.flags.StringSliceVar(&f.tenants, "tenants", nil, "load only the tenants with these `names` or ids")
	for _, setting := range textSettings(blankConnection("")) {
		f.flags.String(setting.flag, "", setting.usage)
	}
	return cmd
}

// applyFlags changes the settings whose flags were given.
func (a *app) applyFlags(f *connectionFlags, s *pb.ConnectionSettings) (err error) {
	for _, setting := range textSettings(s) {
		if flag := f.flags.Lookup(setting.flag); flag.Changed {
			*setting.value = flag.Value.String()
		}
	}
	if f.flags.Changed("tenants") {
		s.Tenants = f.tenants
	}
	if f.flags.Changed("storage-transfer") {
		s.StorageTransfer = f.storageTransfer
	}
	if s.Paused = nil; f.flags.Changed("paused") {
		s.Paused = &f.paused
	}
	if s.Root != "" && a.server == "" { // The server shares this machine's folders.
		if s.Root, err = filepath.Abs(s.Root); err != nil {
			return err
		}
	}
	preset, presetErr := enumValue[pb.ConnectionSettings_Preset]("preset", f.preset, pb.ConnectionSettings_Preset_name)
	provider, providerErr := enumValue[pb.ConnectionSettings_Provider]("provider", f.provider, pb.ConnectionSettings_Provider_name)
	environment, environmentErr := enumValue[pb.Tenant_Environment]("environment", f.environment, pb.Tenant_Environment_name)
	s.Preset, s.Provider, s.Environment = preset, cmp.Or(provider, s.Provider), cmp.Or(environment, s.Environment)
	return errors.Join(presetErr, providerErr, environmentErr)
}

func (a *app) createConnectionCommand() *cobra.Command {
	given := &connectionFlags{}
	return given.declare(a.command("create NAME", "Add a connection", func(ctx context.Context, c *client, args []string) error {
		settings := blankConnection(args[0])
		if err := a.applyFlags(given, settings); err != nil {
			return err
		}
		return a.confirmConnection("Created")(c.CreateConnection(ctx, settings))
	}))
}

func (a *app) updateConnectionCommand() *cobra.Command {
	given := &connectionFlags{}
	return given.declare(a.command("update NAME", "Change the settings whose flags are given", func(ctx context.Context, c *client, args []string) error {
		current, err := c.GetConnection(ctx, &pb.ConnectionName{Name: args[0]})
		if err == nil {
			err = a.applyFlags(given, current.Settings)
		}
		if err != nil {
			return err
		}
		return a.confirmConnection("Updated")(c.UpdateConnection(ctx, current.Settings))
	}))
}

func (a *app) confirmConnection(verb string) func(*pb.Connection, error) error {
	return func(c *pb.Connection, err error) error {
		if err != nil {
			return err
		}
		return a.confirm(c, "%s connection %s", verb, c.Settings.Name)
	}
}

func (a *app) showConnection(ctx context.Context, c *client, args []string) error {
	found, err := c.GetConnection(ctx, &pb.ConnectionName{Name: args[0]})
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(asJSON(found))
	}
	s := found.Settings
	rows := [][]string{
		{"name", s.Name}, {"provider", enumWord(s.Provider.String())}, {"environment", enumWord(s.Environment.String())},
		{"tenants", cmp.Or(strings.Join(s.Tenants, ", "), "all of its environment")},
	}
	for _, setting := range textSettings(s) {
		if *setting.value != "" {
			rows = append(rows, []string{setting.flag, *setting.value})
		}
	}
	return a.printTable(append(rows, []string{"storage-transfer", yesNo(s.StorageTransfer)}, []string{"paused", yesNo(s.GetPaused())},
		[]string{"next run", localTime(found.NextRunTime)}, []string{"runs show in", found.HomeTenant}))
}

func (a *app) listConnections(ctx context.Context, c *client, _ []string) error {
	answer, err := c.ListConnections(ctx, empty)
	if err != nil {
		return err
	}
	if state, err := c.GetBatchIngestion(ctx, empty); err == nil && !state.Enabled {
		defer a.notef("Batch ingestion is off for organization %s", state.Organization)
	}
	return list(a, answer, answer.Connections, []string{"NAME", "SOURCE", "ENVIRONMENT", "CRON", "PAUSED", "NEXT RUN"}, func(c *pb.Connection) []string {
		s := c.Settings
		return []string{s.Name, cmp.Or(s.Project, s.Root), enumWord(s.Environment.String()), cmp.Or(s.Cron, "-"), yesNo(s.GetPaused()), localTime(c.NextRunTime)}
	})
}

func (a *app) deleteConnection(ctx context.Context, c *client, args []string) error {
	if _, err := c.DeleteConnection(ctx, &pb.ConnectionName{Name: args[0]}); err != nil {
		return err
	}
	return a.confirm(empty, "Deleted connection %s", args[0])
}

func (a *app) previewConnection(ctx context.Context, c *client, args []string) error {
	answer, err := c.PreviewConnection(ctx, &pb.ConnectionName{Name: args[0]})
	if err != nil {
		return err
	}
	return list(a, answer, answer.Buckets, []string{"TENANT", "BUCKET"}, func(b *pb.TenantBucket) []string { return []string{b.Tenant, b.Bucket} })
}

func (a *app) printGrant(ctx context.Context, c *client, args []string) error {
	grant, err := c.GetConnectionGrant(ctx, &pb.ConnectionName{Name: args[0]})
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(asJSON(grant))
	}
	a.printf("%s\n", printableLines(strings.TrimSpace(grant.Command)))
	return nil
}

func (a *app) testConnection(ctx context.Context, c *client, args []string) error {
	found, err := c.TestConnection(ctx, &pb.TestConnectionRequest{Name: args[0], Tenant: firstOrNone(args[1:])})
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Listed %s of tenant %s in %s", english.Plural(int(found.Listed), "object", ""), found.Tenant, found.BucketUri)
	if found.More {
		text += ", which has more"
	}
	if len(found.MissingMetadata) > 0 {
		a.notef("warning: %s lacks the metadata %s", found.File, english.WordSeries(found.MissingMetadata, "and"))
	}
	if found.Matched == 0 {
		return a.confirm(found, "%s. None fits the prefix and the file pattern, so reading was not tried", text)
	}
	return a.confirm(found, "%s, and read %s. Matching: %d", text, found.File, found.Matched)
}
