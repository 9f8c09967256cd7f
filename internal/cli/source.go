package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/eclusa-data/eclusa/internal/project"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *app) sourceCommand() *cobra.Command {
	return group("source", "Connect to the databases and APIs that pipelines read",
		a.setSourceCommand(),
		a.command("list", "List the sources", a.listSources),
		a.command("show NAME", "Show a source, without its secret", a.showSource),
		a.command("test NAME [TABLE|PATH]", "Sign in to a database, or send an API one request", a.testSource),
		destructive(a.command("delete NAME", "Delete a source and its secret; runs that read it then fail", a.deleteSource)),
	)
}

func (a *app) setSourceCommand() *cobra.Command {
	settings := &pb.SourceSettings{}
	cmd := a.command("set NAME", "Create a source, or change the settings that are given", func(ctx context.Context, c *client, args []string) error {
		settings.Name = args[0]
		set, err := c.SetSource(ctx, settings)
		if err != nil {
			return err
		}
		return a.confirm(set, "Set source %s: try it with `eclusa source test %[1]s`", set.Name)
	})
	optionalText(cmd, &settings.Url, "url", "postgres://USER@HOST/DATABASE, mysql://USER@HOST/DATABASE or an API's base `URL`")
	optionalText(cmd, &settings.User, "user", "the user's `name`, for a database or basic auth")
	optionalText(cmd, &settings.Auth, "auth", "the `way` that an API takes its secret: bearer, basic or header")
	optionalText(cmd, &settings.Header, "header", "the `name` of the header that carries an API's secret")
	optionalText(cmd, &settings.Tls, "tls", "a database's `mode`: verify, verify-ca, unverified or off (default verify, and off for loopback)")
	cmd.Flags().Func("ca-file", "PEM `file` of the authorities that sign a database's certificate (default: the system's)", func(path string) (err error) {
		var content []byte
		if path != "" {
			content, err = os.ReadFile(path)
		}
		settings.Ca = new(string(content))
		return err
	})
	a.secretFlags(cmd, &settings.Secret, "secret", "the password or token", secretLine)
	return cmd
}

// secretLine keeps spaces, which a password may have.
func secretLine(text string) string { return strings.TrimRight(text, "\r\n") }

// applySources keeps a stored secret whose variable is not set, so that not everyone who applies a project has to know it.
func (a *app) applySources(ctx context.Context, c *client, p project.Project) error {
	for _, s := range p.Sources {
		settings := &pb.SourceSettings{Name: s.Name, Url: &s.URL, User: &s.User, Auth: &s.Auth, Header: &s.Header, Tls: &s.TLS, Ca: &s.CA}
		if text := secretLine(a.Getenv(s.SecretEnv)); s.SecretEnv != "" && text != "" {
			settings.Secret = &text
		} else if s.SecretEnv != "" {
			stored, err := c.GetSource(ctx, &pb.SourceName{Name: s.Name})
			if err != nil && status.Code(err) != codes.NotFound {
				return err
			}
			if !stored.GetHasSecret() {
				return fmt.Errorf("source %s: put its secret in the environment variable that its secretEnv names, %s", s.Name, s.SecretEnv)
			}
		}
		if _, err := c.SetSource(ctx, settings); err != nil {
			return err
		}
		a.sayf("Applied source %s", s.Name)
	}
	return nil
}

func (a *app) listSources(ctx context.Context, c *client, _ []string) error {
	answer, err := c.ListSources(ctx, empty)
	if err != nil {
		return err
	}
	return list(a, answer, answer.Sources, []string{"NAME", "URL", "USER", "SECRET", "UPDATED"}, func(s *pb.Source) []string {
		return []string{s.Name, s.Url, cmp.Or(s.User, "-"), yesNo(s.HasSecret), localTime(s.UpdateTime)}
	})
}

func (a *app) showSource(ctx context.Context, c *client, args []string) error {
	s, err := c.GetSource(ctx, &pb.SourceName{Name: args[0]})
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(asJSON(s))
	}
	if s.HasCa {
		s.Tls += ", by its own ca"
	}
	return a.printTable(slices.DeleteFunc([][]string{
		{"Source", s.Name}, {"Id", s.Id}, {"URL", s.Url}, {"User", s.User}, {"Auth", s.Auth}, {"Header", s.Header}, {"TLS", s.Tls},
		{"Has a secret", yesNo(s.HasSecret)}, {"Updated", localTime(s.UpdateTime)},
	}, func(row []string) bool { return row[1] == "" }))
}

func (a *app) testSource(ctx context.Context, c *client, args []string) error {
	answer, err := c.TestSource(ctx, &pb.TestSourceRequest{Name: args[0], Target: firstOrNone(args[1:])})
	if err != nil {
		return err
	}
	return a.confirm(answer, "Source %s: %s", args[0], answer.Answer)
}

func (a *app) deleteSource(ctx context.Context, c *client, args []string) error {
	answer, err := c.DeleteSource(ctx, &pb.SourceName{Name: args[0]})
	if err != nil {
		return err
	}
	return a.confirm(answer, "Deleted source %s", args[0])
}
