package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/eclusa-data/eclusa/internal/upload"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *app) uploadCommand() *cobra.Command {
	return a.command("upload NAME TABLE FILE...", "Send the files that a table is read from: all of them or none (- is standard input)",
		func(ctx context.Context, c *client, args []string) error {
			stored, err := a.sendUpload(ctx, c, args[0], args[1], args[2:])
			if err != nil {
				return err
			}
			return a.confirm(stored, "%s", describeUpload(args[0], stored))
		})
}

func (a *app) uploadsCommand() *cobra.Command {
	return a.command("uploads NAME", "List each table's current files, and those that wait for a run", func(ctx context.Context, c *client, args []string) error {
		answer, err := c.ListUploads(ctx, &pb.ListUploadsRequest{Pipeline: args[0]})
		if err != nil {
			return err
		}
		return list(a, answer, answer.Uploads, []string{"TABLE", "NUMBER", "STATE", "UPLOADED", "FILES"}, func(u *pb.Upload) []string {
			return []string{u.Table, fmt.Sprint(u.Number), u.State.String(), localTime(u.UploadTime), describeFiles(u)}
		})
	})
}

func (a *app) withdrawCommand() *cobra.Command {
	return a.command("withdraw NAME TABLE [NUMBER]", "Drop an upload that no run has loaded, or all of them", func(ctx context.Context, c *client, args []string) (err error) {
		request := &pb.WithdrawUploadsRequest{Pipeline: args[0], Table: args[1]}
		if len(args) > 2 {
			if request.Number, err = strconv.ParseInt(args[2], 10, 64); err != nil || request.Number < 1 {
				return fmt.Errorf("%q is not an upload's number: see `eclusa pipeline uploads %s`", args[2], args[0])
			}
		}
		answer, err := c.WithdrawUploads(ctx, request)
		if err != nil {
			return err
		}
		return a.confirm(answer, "Withdrew %s from %s.%s", english.Plural(len(answer.Uploads), "upload", ""), args[0], args[1])
	})
}

// uploadFiles makes files a table's current upload, as a step of another command.
func (a *app) uploadFiles(ctx context.Context, c *client, pipeline, table string, paths []string) error {
	stored, err := a.sendUpload(ctx, c, pipeline, table, paths)
	if err == nil {
		a.sayf("%s", describeUpload(pipeline, stored))
	}
	return err
}

func describeUpload(pipeline string, u *pb.Upload) string {
	return fmt.Sprintf("Uploaded %s for %s.%s", describeFiles(u), pipeline, u.Table)
}

func describeFiles(u *pb.Upload) string {
	const mostNamed = 3
	var names []string
	var size int64
	for _, file := range u.Files {
		names, size = append(names, file.Name), size+file.Bytes
	}
	if len(names) > mostNamed {
		names = []string{english.Plural(len(names), "file", "")}
	}
	return fmt.Sprintf("%s (%s)", english.WordSeries(names, "and"), humanize.Bytes(uint64(size)))
}

func (a *app) sendUpload(ctx context.Context, c *client, pipeline, table string, paths []string) (*pb.Upload, error) {
	if err := checkUploadSize(paths); err != nil {
		return nil, err
	}
	names, err := uploadNames(paths)
	if err != nil {
		return nil, err
	}
	// Returning early cancels the stream, so that some of the files never pass for all of them.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.UploadFiles(ctx)
	if err != nil {
		return nil, err
	}
	for i, path := range paths {
		first := &pb.UploadFilesRequest{Pipeline: pipeline, Table: table, File: names[i]}
		answered, err := sendFile(ctx, a, stream.Send, path, first, func(chunk []byte) *pb.UploadFilesRequest { return &pb.UploadFilesRequest{Chunk: chunk} })
		if err != nil {
			return nil, err
		}
		if answered {
			break
		}
	}
	return stream.CloseAndRecv()
}

// checkUploadSize spares sending what the server would refuse only at its end.
func checkUploadSize(paths []string) error {
	if len(paths) > upload.MaxFiles {
		return upload.ErrTooMany
	}
	var size int64
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && path != "-" {
			size += info.Size()
		}
	}
	if size > upload.MaxBytes {
		return upload.ErrTooLarge
	}
	return nil
}

// uploadNames names files from the folder that holds them all, so that 01/sales.csv and 02/sales.csv stay apart.
func uploadNames(paths []string) (names []string, _ error) {
	var shared string
	for i, path := range paths {
		if path == "-" {
			path = "stdin"
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		if names = append(names, filepath.ToSlash(absolute)); i == 0 {
			shared = names[0]
		}
		for shared != "" && (!strings.HasSuffix(shared, "/") || !strings.HasPrefix(names[i], shared)) {
			shared = shared[:len(shared)-1]
		}
	}
	for i := range names {
		names[i] = names[i][len(shared):]
	}
	return names, nil
}
