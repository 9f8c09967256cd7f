package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *app) appCommand() *cobra.Command {
	return group("app", "Load pipelines from Git, and install them in customer tenants",
		a.appSettingsCommand("create NAME", "Name a repository's manifest; nothing is read until a checkout", a.createApp),
		a.appSettingsCommand("update NAME", "Change what an app's next checkout reads", a.updateApp),
		a.command("list", "List the apps", a.listApps),
		a.command("show NAME", "Show an app, its loaded commit, and why its last checkout failed", a.showApp),
		a.appCommitsCommand(),
		a.checkoutCommand(),
		a.installCommand(), a.uninstallCommand(),
		a.command("installations", "List where this tenant's apps are installed, and the apps that it has or is offered", a.listInstallations),
		a.command("sync", "Copy the customers' new rows to this tenant, as the start of a run does", a.syncCustomers),
		destructive(a.command("delete NAME", "Delete an app and its token; its pipelines and their schedules stay", a.deleteApp)),
	)
}

func (a *app) appSettingsCommand(use, short string, send func(context.Context, *client, *pb.AppSettings) error) *cobra.Command {
	settings := &pb.AppSettings{}
	cmd := a.command(use, short, func(ctx context.Context, c *client, args []string) error {
		settings.Name = args[0]
		return send(ctx, c, settings)
	})
	optionalText(cmd, &settings.Repository, "repository", "its https `URL`, or its path on the server")
	optionalText(cmd, &settings.Branch, "branch", "the branch's `name` (default: the repository's default branch)")
	optionalText(cmd, &settings.ManifestPath, "manifest", "the manifest's `path` from the repository's top (default pipelines.json)")
	a.secretFlags(cmd, &settings.Token, "token", "the repository's token", strings.TrimSpace)
	return cmd
}

func (a *app) createApp(ctx context.Context, c *client, settings *pb.AppSettings) error {
	created, err := c.CreateApp(ctx, settings)
	if err != nil {
		return err
	}
	next := "eclusa app checkout " + created.Name
	if created.Repository == "" {
		next += " --from DIR"
	}
	return a.confirm(created, "Created app %s: load it with `%s`", created.Name, next)
}

func (a *app) updateApp(ctx context.Context, c *client, settings *pb.AppSettings) error {
	before, err := c.GetApp(ctx, &pb.AppName{Name: settings.Name})
	if err != nil {
		return err
	}
	updated, err := c.UpdateApp(ctx, settings)
	if err != nil {
		return err
	}
	if before.HasToken && !updated.HasToken && settings.Token == nil {
		a.notef("warning: the token was for the old repository, and was removed")
	}
	return a.confirm(updated, "Updated app %s: its pipelines change at the next checkout", updated.Name)
}

func (a *app) listApps(ctx context.Context, c *client, _ []string) error {
	answer, err := c.ListApps(ctx, empty)
	if err != nil {
		return err
	}
	return list(a, answer, answer.Apps, []string{"NAME", "REPOSITORY", "BRANCH", "COMMIT", "LOADED", "LAST CHECKOUT FAILED"}, func(p *pb.App) []string {
		return []string{p.Name, cmp.Or(p.Repository, "-"), cmp.Or(p.Branch, "-"), shortCommit(p.LoadedCommit), localTime(p.LoadTime), yesNo(p.Failure != "")}
	})
}

func shortCommit(id string) string { return fmt.Sprintf("%.12s", cmp.Or(id, "-")) }

func (a *app) showApp(ctx context.Context, c *client, args []string) error {
	p, err := c.GetApp(ctx, &pb.AppName{Name: args[0]})
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(asJSON(p))
	}
	loaded := localTime(p.LoadTime)
	if p.LoadedFromClient {
		loaded += ", from files that a client sent"
	}
	rows := [][]string{
		{"App", p.Name}, {"Repository", cmp.Or(p.Repository, "-")}, {"Branch", cmp.Or(p.Branch, "the default one")},
		{"Manifest", p.ManifestPath}, {"Has a token", yesNo(p.HasToken)}, {"Commit", cmp.Or(p.LoadedCommit, "-")},
		{"Loaded", loaded}, {"Pipelines", cmp.Or(strings.Join(p.Pipelines, ", "), "-")},
	}
	if p.Failure != "" {
		rows = append(rows, []string{"Last checkout", "failed at " + localTime(p.FailureTime)}, []string{"Why", p.Failure})
	}
	return a.printTable(rows)
}

func (a *app) appCommitsCommand() *cobra.Command {
	request := &pb.ListAppCommitsRequest{}
	cmd := a.command("commits NAME", "List the latest commits of an app's branch", func(ctx context.Context, c *client, args []string) error {
		request.Name = args[0]
		p, err := c.GetApp(ctx, &pb.AppName{Name: request.Name})
		if err != nil {
			return err
		}
		answer, err := c.ListAppCommits(ctx, request)
		if err != nil {
			return err
		}
		return list(a, answer, answer.Commits, []string{"COMMIT", "LOADED", "TIME", "AUTHOR", "SUBJECT"}, func(c *pb.Commit) []string {
			return []string{shortCommit(c.Id), yesNo(c.Id == p.LoadedCommit), localTime(c.Time), c.Author, c.Subject}
		})
	})
	cmd.Flags().Int32Var(&request.Limit, "limit", 20, "how many to list, up to 1000")
	return cmd
}

func (a *app) deleteApp(ctx context.Context, c *client, args []string) error {
	answer, err := c.DeleteApp(ctx, &pb.AppName{Name: args[0]})
	if err != nil {
		return err
	}
	return a.confirm(answer, "Deleted app %s: its pipelines and their schedules stay", args[0])
}
