package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/project"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

func (a *app) stagingCommand() *cobra.Command {
	return group("staging", "Inspect and delete staging tables",
		a.command("list", "List the staging tables", a.listStagings),
		a.command("show CONNECTOR.TABLE", "List a table's fields", a.showStaging),
		destructive(a.command("delete CONNECTOR.TABLE", "Delete a table with all its rows", a.deleteStaging)))
}

func (a *app) listStagings(ctx context.Context, c *client, _ []string) error {
	answer, err := c.ListStagingTables(ctx, empty)
	if err != nil {
		return err
	}
	return list(a, answer, answer.Tables, []string{"TABLE", "SQL NAME", "KEY", "FLEXIBLE"}, func(t *pb.StagingTable) []string {
		return []string{t.Connector + "." + t.Name, t.SqlName, strings.Join(t.Key, ", "), yesNo(t.Flexible)}
	})
}

func (a *app) showStaging(ctx context.Context, c *client, args []string) error {
	name, err := project.ParseTable(args[0])
	if err != nil {
		return err
	}
	table, err := c.GetStagingTable(ctx, name)
	if err != nil {
		return err
	}
	return a.printFields(table, table.Fields)
}

func (a *app) deleteStaging(ctx context.Context, c *client, args []string) error {
	name, err := project.ParseTable(args[0])
	if err != nil {
		return err
	}
	answer, err := c.DeleteStagingTable(ctx, name)
	if err != nil {
		return err
	}
	return a.confirm(answer, "Deleted staging table %s", args[0])
}

func (a *app) modelCommand() *cobra.Command {
	return group("model", "Inspect and delete data models",
		a.command("list", "List the data models", a.listModels),
		a.command("show NAME", "List a model's fields", a.showModel),
		destructive(a.command("delete NAME", "Delete a model with all its rows", a.deleteModel)))
}

func (a *app) listModels(ctx context.Context, c *client, _ []string) error {
	answer, err := c.ListModels(ctx, empty)
	if err != nil {
		return err
	}
	return list(a, answer, answer.Models, []string{"NAME", "LABEL", "PUBLISHED", "UNPUBLISHED CHANGES"}, func(m *pb.Model) []string {
		return []string{m.Name, m.Label, yesNo(m.Published), yesNo(m.HasUnpublishedChanges)}
	})
}

func (a *app) showModel(ctx context.Context, c *client, args []string) error {
	model, err := c.GetModel(ctx, &pb.ModelName{Name: args[0]})
	if err != nil {
		return err
	}
	return a.printFields(model, model.Fields)
}

func (a *app) deleteModel(ctx context.Context, c *client, args []string) error {
	answer, err := c.DeleteModel(ctx, &pb.ModelName{Name: args[0]})
	if err != nil {
		return err
	}
	return a.confirm(answer, "Deleted data model %s", args[0])
}

func (a *app) fieldCommand() *cobra.Command {
	return group("field", "Inspect and delete the fields that data models share",
		a.command("list", "List the tenant's fields", a.listFields),
		a.command("delete NAME", "Delete a field that no model uses", a.deleteField))
}

func (a *app) listFields(ctx context.Context, c *client, _ []string) error {
	answer, err := c.ListFields(ctx, empty)
	if err != nil {
		return err
	}
	return a.printFields(answer, answer.Fields)
}

func (a *app) deleteField(ctx context.Context, c *client, args []string) error {
	answer, err := c.DeleteField(ctx, &pb.DeleteFieldRequest{Name: args[0]})
	if err != nil {
		return err
	}
	return a.confirm(answer, "Deleted field %s", args[0])
}

func (a *app) printFields(message proto.Message, fields []*pb.Field) error {
	return list(a, message, fieldRows(fields, ""), []string{"FIELD", "COLUMN", "TYPE", "DESCRIPTION"}, func(row []string) []string { return row })
}

func fieldRows(fields []*pb.Field, indent string) (rows [][]string) {
	for _, f := range fields {
		typeName := field.Field{Type: field.Type(f.Type.String()), Repeated: f.Repeated}.TypeName()
		if f.Personal {
			typeName += " (personal)"
		}
		rows = append(rows, []string{indent + f.Name, indent + field.ColumnName(f.Name), typeName, f.Description})
		rows = append(rows, fieldRows(f.Fields, indent+"  ")...)
	}
	return rows
}
