package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/eclusa-data/eclusa/internal/gitrepo"
	"github.com/eclusa-data/eclusa/internal/manifest"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// checkoutTimes is how many of each pipeline's next times a checkout shows.
const checkoutTimes = 3

type checkoutFlags struct {
	commit, from        string
	uncommitted, dryRun bool
	consent
}

func (a *app) checkoutCommand() *cobra.Command {
	var flags checkoutFlags
	cmd := a.command("checkout NAME", "Publish every pipeline of a commit, and apply their schedules", func(ctx context.Context, c *client, args []string) error {
		return a.checkout(ctx, c, args[0], flags)
	})
	cmd.Flags().StringVar(&flags.commit, "commit", "", "the commit's `id`, or its first 7 digits or more (default: the branch's latest)")
	cmd.Flags().StringVar(&flags.from, "from", "", "send the files from this local `folder` or repository, in place of the app's repository")
	cmd.Flags().BoolVar(&flags.uncommitted, "uncommitted", false, "with --from, send a repository's files as they are on disk")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "only review: publish nothing")
	flags.declare(cmd)
	flags.declareChecksum(cmd)
	cmd.MarkFlagsMutuallyExclusive("commit", "uncommitted")
	return cmd
}

func (a *app) checkout(ctx context.Context, c *client, name string, flags checkoutFlags) error {
	request := &pb.CheckoutAppRequest{Name: name, Commit: flags.commit}
	if flags.from != "" {
		target, err := c.GetApp(ctx, &pb.AppName{Name: name})
		if err != nil {
			return err
		}
		if request.Commit, request.Files, err = a.readLocal(ctx, target, flags); err != nil {
			return fmt.Errorf("%s: %w", flags.from, err)
		}
	} else if flags.uncommitted {
		return errors.New("--uncommitted needs --from")
	}
	request.Checksum = flags.checksum
	if flags.dryRun || flags.destructive {
		request.DryRun = true
		reviewed, err := c.CheckoutApp(ctx, request)
		if err != nil {
			return err
		}
		if flags.dryRun {
			return a.printCheckoutReview(reviewed)
		}
		request.DryRun, request.Checksum, request.DestructiveChanges = false, cmp.Or(flags.checksum, reviewed.Checksum), reviewed.DestructiveChanges
	}
	answer, err := c.CheckoutApp(ctx, request)
	if err != nil {
		return err
	}
	a.noteWarnings(answer.Warnings)
	for _, r := range answer.Reviews {
		a.sayChanges(r)
	}
	a.sayf("A checkout publishes, and also applies the manifest's schedules.")
	for _, p := range answer.Pipelines {
		a.sayf("%s", describePublished(p.Publication))
		a.sayf("  Schedule: %s", scheduleStatus(p.Schedule))
		if times := nextTimes(p.Schedule, checkoutTimes); len(times) > 0 {
			a.sayf("  Next: %s", strings.Join(times, ", "))
		}
	}
	for _, retired := range answer.Retired {
		a.sayf("Pipeline %s left the manifest: its schedule is off, and its versions and rows stay", retired)
	}
	if answer.Commit == "" {
		return a.confirm(answer, "Loaded app %s from %s", name, flags.from)
	}
	return a.confirm(answer, "Loaded app %s at commit %s", name, shortCommit(answer.Commit))
}

func (a *app) printCheckoutReview(reviewed *pb.CheckoutAppResponse) error {
	if a.json {
		return a.printJSON(asJSON(reviewed))
	}
	a.noteWarnings(reviewed.Warnings)
	for _, r := range reviewed.Reviews {
		if err := a.printReview(r); err != nil {
			return err
		}
		a.printf("\n")
	}
	a.sayf("Nothing was published. Destructive changes: %d. The checkout's checksum is %s", reviewed.DestructiveChanges, reviewed.Checksum)
	return nil
}

// readLocal reads an app's files from a repository's commit, or from a folder, which has none.
func (a *app) readLocal(ctx context.Context, target *pb.App, flags checkoutFlags) (commit string, files []*pb.SourceFile, err error) {
	folder, err := os.OpenRoot(flags.from)
	if err != nil {
		return "", nil, err
	}
	defer folder.Close()
	read := folder.ReadFile
	if !flags.uncommitted {
		switch history, err := gitrepo.Open(flags.from, target.Branch); {
		case errors.Is(err, gitrepo.ErrNotARepository) && flags.commit == "":
		case err != nil:
			return "", nil, err
		default:
			found, err := history.Commit(ctx, flags.commit)
			if err != nil {
				return "", nil, err
			}
			a.notef("Reading commit %s; add --uncommitted for the files on disk", shortCommit(found.ID))
			commit, read = found.ID, found.ReadFile
		}
	}
	file, scripts, err := manifest.ReadFiles(read, target.ManifestPath)
	for _, f := range append(scripts, file) {
		files = append(files, &pb.SourceFile{Path: f.Path, Text: f.Text})
	}
	return commit, files, err
}
