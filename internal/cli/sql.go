package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/eclusa-data/eclusa/internal/manifest"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *app) sqlCommand() *cobra.Command {
	var file string
	var objects bool
	request := &pb.QueryRequest{}
	cmd := a.command("sql [QUERY]", "Run a GoogleSQL statement or script, and print its last result", func(ctx context.Context, c *client, args []string) (err error) {
		switch {
		case objects:
			return a.listSQLObjects(ctx, c)
		case (file == "") == (len(args) == 0):
			return errors.New("give a query, or -f FILE")
		case file == "":
			request.Sql = args[0]
			return a.query(ctx, c, request)
		}
		if request.Sql, err = a.readSQL(ctx, file); err == nil {
			err = a.query(ctx, c, request)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		return nil
	})
	cmd.Flags().StringVarP(&file, "file", "f", "", "read the query from a `file`, or - for standard input")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "run nothing, and print the output's schema and the tables read")
	cmd.Flags().BoolVar(&request.Explain, "explain", false, "run nothing, and print the plan")
	cmd.Flags().BoolVar(&objects, "objects", false, "list the tenant's working tables, views and functions")
	return cmd
}

func (a *app) listSQLObjects(ctx context.Context, c *client) error {
	answer, err := c.ListSQLObjects(ctx, empty)
	if err != nil {
		return err
	}
	return list(a, answer, answer.Objects, []string{"NAME", "KIND"}, func(o *pb.SQLObject) []string { return []string{o.Name, o.Kind} })
}

func (a *app) printDescription(answer *pb.QueryResponse) error {
	err := list(a, answer, answer.Columns, []string{"COLUMN", "TYPE"}, func(c *pb.Column) []string { return []string{c.Name, c.Type} })
	if !a.json {
		a.printf("\nReads: %s\n%s", printable(cmp.Or(strings.Join(answer.TablesRead, ", "), "no table")), printableLines(answer.Plan))
	}
	return err
}

func (a *app) readSQL(ctx context.Context, path string) (string, error) {
	file, err := a.open(ctx, path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		return "", err
	}
	return manifest.Text(content)
}

func (a *app) query(ctx context.Context, c *client, request *pb.QueryRequest) error {
	page, err := c.Query(ctx, request)
	switch {
	case err != nil:
		return err
	case request.DryRun || request.Explain:
		return a.printDescription(page)
	case len(page.Columns) == 0:
		return a.confirm(page, "Done; %s changed", english.Plural(int(page.AffectedRows), "row", ""))
	}
	print := a.printRows
	if a.json {
		print = a.printRowsAsJSON
	}
	for first := true; ; first = false {
		if err := print(page, first); err != nil || page.NextPageToken == "" {
			return err
		}
		if page, err = c.Query(ctx, &pb.QueryRequest{PageToken: page.NextPageToken}); err != nil {
			return err
		}
	}
}

func (a *app) printRows(page *pb.QueryResponse, first bool) error {
	var rows [][]string
	if first {
		header := make([]string, len(page.Columns))
		for i, column := range page.Columns {
			header[i] = column.Name
		}
		rows = append(rows, header)
	}
	for _, row := range page.Rows {
		cells := make([]string, len(row.Values))
		for i, value := range row.Values {
			cells[i] = cell(value)
		}
		rows = append(rows, cells)
	}
	return a.printTable(rows)
}

func cell(value *structpb.Value) string {
	switch kind := value.Kind.(type) {
	case *structpb.Value_NullValue:
		return "NULL"
	case *structpb.Value_StringValue:
		return kind.StringValue
	default:
		return string(asJSON(value))
	}
}

// printRowsAsJSON writes all the pages as one answer, without holding them.
func (a *app) printRowsAsJSON(page *pb.QueryResponse, first bool) error {
	out := bufio.NewWriter(a.Stdout)
	if first {
		_, _ = out.WriteString(`{"columns":[`)
		writeJSONItems(out, page.Columns, "")
		_, _ = out.WriteString(`],"rows":[`)
		writeJSONItems(out, page.Rows, "")
	} else {
		writeJSONItems(out, page.Rows, ",")
	}
	if page.NextPageToken == "" {
		_, _ = fmt.Fprintf(out, `],"totalRows":"%d","nextPageToken":""}`+"\n", page.TotalRows)
	}
	return out.Flush()
}

// writeJSONItems leaves a failed write for Flush to report.
func writeJSONItems[T proto.Message](out *bufio.Writer, items []T, separator string) {
	for _, item := range items {
		_, _ = out.WriteString(separator)
		_, _ = out.Write(asJSON(item))
		separator = ","
	}
}
