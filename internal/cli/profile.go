package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *app) profileCommand() *cobra.Command {
	request := &pb.ProfileFileRequest{}
	cmd := a.command("profile TABLE|FILE", "Show each column's type, nulls, distinct values and samples (- is standard input)",
		func(ctx context.Context, c *client, args []string) (err error) {
			var p *pb.Profile
			if namesFile(args[0]) {
				p, err = sendProfiled(ctx, a, c.ProfileFile, args[0], request)
			} else {
				p, err = c.ProfileTable(ctx, &pb.ProfileTableRequest{Table: args[0]})
			}
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(asJSON(p))
			}
			err = a.printProfile(p)
			for _, note := range p.Notes {
				a.notef("%s", note)
			}
			return err
		})
	profiledFlags(cmd, request)
	return cmd
}

func profiledFlags(cmd *cobra.Command, request *pb.ProfileFileRequest) {
	cmd.Flags().StringVar(&request.Sheet, "sheet", "", "the sheet to read, if a workbook has several")
	cmd.Flags().StringVar(&request.Records, "records", "", "the dotted `path` to the rows in a JSON file")
}

// namesFile is true of a file that exists, and of what is no bare table name.
func namesFile(argument string) bool {
	info, err := os.Stat(argument)
	return err == nil && !info.IsDir() || argument == "-" || strings.ContainsAny(argument, `./\`)
}

// sendProfiled streams a file, after a message that has its settings.
func sendProfiled[Answer any](ctx context.Context, a *app, call streamCall[pb.ProfileFileRequest, Answer], path string, request *pb.ProfileFileRequest) (*Answer, error) {
	request.File = strings.ToValidUTF8(filepath.Base(path), "_")
	answer, err := streamFile(ctx, a, call, "Profiling", path, request, func(chunk []byte) *pb.ProfileFileRequest { return &pb.ProfileFileRequest{Chunk: chunk} })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return answer, nil
}

func (a *app) printProfile(p *pb.Profile) error {
	rows := [][]string{{"COLUMN", "TYPE", "NULLS", "DISTINCT", "SAMPLES"}}
	for _, column := range p.Columns {
		rows = append(rows, []string{column.Name, describeProfiled(column), fmt.Sprint(column.Nulls), fmt.Sprint(column.Distinct), strings.Join(column.Samples, " | ")})
	}
	if err := a.printTable(rows); err != nil {
		return err
	}
	a.sayf("%s", english.Plural(int(p.Rows), "row", ""))
	return nil
}

func describeProfiled(column *pb.Profile_Column) string {
	var remarks []string
	remark := func(holds bool, text string) {
		if holds {
			remarks = append(remarks, text)
		}
	}
	guess := column.Guess
	remark(guess != nil && guess.Type != column.Type, "looks like "+guess.GetType())
	remark(guess.GetDecimal() == ",", "decimal comma")
	remark(guess.GetDateOrder() != "", guess.GetDateOrder())
	remark(guess.GetAmbiguous(), "ambiguous")
	remark(guess.GetMisfits() > 0, english.Plural(int(guess.GetMisfits()), "misfit", ""))
	remark(column.Personal, "personal")
	if len(remarks) == 0 {
		return column.Type
	}
	return column.Type + " (" + strings.Join(remarks, ", ") + ")"
}
