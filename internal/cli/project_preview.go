package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// previewRows is how much of each model `eclusa run` shows.
const previewRows = 20

func (a *app) preview(ctx context.Context, c *client, name string, report *projectRun) error {
	model, err := c.GetModel(ctx, &pb.ModelName{Name: name})
	if err != nil {
		return err
	}
	var columns []string
	for _, f := range model.Fields {
		columns = append(columns, sqltext.Identifier(field.ColumnName(f.Name)))
	}
	order := "mdmId"
	if first := model.Fields[0]; !first.Repeated && first.Type != pb.Field_OBJECT {
		order = columns[0] + ", " + order
	}
	table := "deduplicated_" + name
	return a.previewQuery(ctx, c, name, table, fmt.Sprintf("SELECT %s FROM %s ORDER BY %s", strings.Join(columns, ", "), table, order), report)
}

func (a *app) previewMedallion(ctx context.Context, c *client, p *pb.Pipeline, report *projectRun) error {
	refresh, err := a.showRefresh(ctx, c, p.Name)
	if err != nil {
		return err
	}
	if refresh != nil {
		report.Refreshes = append(report.Refreshes, asJSON(refresh))
	}
	last := lastLayer(p)
	for _, table := range p.Tables {
		if !slices.Contains(last, table.Name) {
			continue
		}
		query, before := "SELECT * FROM "+sqltext.Identifier(table.Name), " ORDER BY "
		for _, column := range table.Grain {
			query, before = query+before+sqltext.Identifier(column), ", "
		}
		if err := a.previewQuery(ctx, c, table.Name, table.Name, query, report); err != nil {
			return err
		}
	}
	return nil
}

// previewQuery shows a query's first rows under a title, and reports them under a name.
func (a *app) previewQuery(ctx context.Context, c *client, name, title, query string, report *projectRun) error {
	page, err := c.Query(ctx, &pb.QueryRequest{Sql: fmt.Sprintf("%s LIMIT %d", query, previewRows+1)})
	if err != nil {
		return err
	}
	if len(page.Rows) > previewRows {
		page.Rows, page.TotalRows = page.Rows[:previewRows], previewRows
		title += fmt.Sprintf(" (the first %d rows)", previewRows)
	}
	if report.Results[name] = asJSON(page); a.json {
		return nil
	}
	a.printf("\n%s\n", title)
	return a.printRows(page, true)
}
