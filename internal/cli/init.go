package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/eclusa-data/eclusa/internal/project"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// initialized is what `eclusa init --json` prints.
type initialized struct {
	Dir      string   `json:"dir"`
	Pipeline string   `json:"pipeline"`
	Files    []string `json:"files"`
	Warnings []string `json:"warnings"`
}

func (a *app) initCommand() *cobra.Command {
	request := &pb.ProfileFileRequest{}
	cmd := a.command("init FILE [DIR]", "Profile a file, and write a project that runs on it", func(ctx context.Context, c *client, args []string) error {
		path := args[0]
		if info, err := os.Stat(path); path == "-" || err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a file that can be copied: name a CSV, XLSX, JSON or Parquet file", path)
		}
		draft, err := sendProfiled(ctx, a, c.DraftPipeline, path, request)
		if err != nil {
			return err
		}
		dir := draft.Name
		if len(args) > 1 {
			dir = args[1]
		}
		written, err := writeProject(dir, path, draft)
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(initialized{Dir: dir, Pipeline: draft.Name, Files: written, Warnings: append([]string{}, draft.Warnings...)})
		}
		err = a.printProfile(draft.Profile)
		if more := draft.Profile.GetOmittedColumns(); more > 0 {
			a.sayf("The pipeline also has the %d other columns", more)
		}
		a.noteWarnings(draft.Warnings)
		a.sayf("Wrote %s", strings.Join(written, ", "))
		a.sayf("Run it with: eclusa run %s", dir)
		return err
	})
	profiledFlags(cmd, request)
	return cmd
}

// writeProject writes a drafted pipeline as a project, with a copy of its file unless that is already there.
func writeProject(dir, path string, draft *pb.DraftPipelineResponse) ([]string, error) {
	definition := draft.Name + ".yaml"
	if !filepath.IsLocal(definition) || !filepath.IsLocal(draft.File) {
		return nil, fmt.Errorf("the server named files outside %s", dir)
	}
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	original, err := source.Stat()
	if err != nil {
		return nil, err
	}
	files := []newFile{textFile(project.FileName, "pipelines: ["+definition+"]\n"), textFile(definition, draft.Definition)}
	if there, err := os.Stat(filepath.Join(dir, draft.File)); err != nil || !os.SameFile(original, there) {
		// The copy is as private as the file.
		files = append(files, newFile{draft.File, source, original.Mode().Perm() | 0o600})
	}
	return writeNewFiles(dir, files)
}
