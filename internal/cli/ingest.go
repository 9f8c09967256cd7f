package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/eclusa-data/eclusa/internal/project"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// ingested is what --json says of one file.
type ingested struct {
	Path   string          `json:"path"`
	Result json.RawMessage `json:"result"`
}

func (a *app) ingestCommand() *cobra.Command {
	var once bool
	cmd := a.command("ingest CONNECTOR.TABLE FILE...", "Store JSON, NDJSON, CSV or Parquet files, each whole or not at all (- is standard input)",
		func(ctx context.Context, c *client, args []string) error {
			table, err := project.ParseTable(args[0])
			if err != nil {
				return err
			}
			var files []project.DataFile
			for _, path := range args[1:] {
				files = append(files, project.DataFile{Table: table, Path: path})
			}
			done, err := a.ingest(ctx, c, files, once)
			if a.json {
				err = errors.Join(err, a.printJSON(map[string][]ingested{"files": done}))
			}
			return err
		})
	cmd.Flags().BoolVar(&once, "once", false, "skip content that the table already took with --once or from eclusa run")
	return cmd
}

// ingest stops at the first file that fails, and returns those before it.
func (a *app) ingest(ctx context.Context, c *client, files []project.DataFile, once bool) ([]ingested, error) {
	done := []ingested{}
	for _, file := range files {
		first := &pb.IngestFileRequest{Connector: file.Table.Connector, Table: file.Table.Name, Once: once}
		if slices.Contains([]string{".csv", ".tsv", ".parquet"}, strings.ToLower(filepath.Ext(file.Path))) {
			first.Name = filepath.Base(file.Path)
		}
		result, err := streamFile(ctx, a, c.IngestFile, "Storing", file.Path, first, func(chunk []byte) *pb.IngestFileRequest {
			return &pb.IngestFileRequest{Chunk: chunk}
		})
		if err != nil {
			return done, fmt.Errorf("%s: %w", file.Path, err)
		}
		done = append(done, ingested{Path: file.Path, Result: asJSON(result)})
		a.sayf("%s", describeIngest(file, result))
	}
	return done, nil
}

func describeIngest(file project.DataFile, result *pb.IntakeResponse) string {
	table := file.Table.Connector + "." + file.Table.Name
	if result.Repeated {
		return fmt.Sprintf("Skipped %s: %s already has it", file.Path, table)
	}
	text := fmt.Sprintf("Stored %s from %s in %s", english.Plural(int(result.Rows), "row", ""), file.Path, table)
	if len(result.AddedFields) > 0 {
		text += ", which gained " + english.WordSeries(result.AddedFields, "and")
	}
	if result.IgnoredMetadata > 0 {
		text += fmt.Sprintf(" (the platform replaced %s)", english.Plural(int(result.IgnoredMetadata), "metadata value", ""))
	}
	return text
}
