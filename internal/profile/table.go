package profile

import (
	"context"
	"errors"
	"slices"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/typing"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Scope is a tenant's tables as the caller may see them.
type Scope interface {
	warehouse.Scope
	// Personal lists the columns of a table or view that may hold personal values.
	Personal(ctx context.Context, name string) ([]string, error)
}

// Service profiles in a tenant's warehouse.
type Service struct {
	Warehouse warehouse.Warehouse
	// SpoolDir takes a copy of a file whose index is at its end.
	SpoolDir string
}

// alias names the table that a survey reads, since a column may have the table's own name.
const alias = "_profiled"

// Table profiles anything that the tenant's SQL can name.
func (s Service) Table(ctx context.Context, tenant string, scope Scope, name string) (Profile, error) {
	if name == "" {
		return Profile{}, fault.Invalid("name a table, as SQL does")
	}
	from := sqltext.Identifier(name) + " AS " + alias
	query := warehouse.Query{Tenant: tenant, Scope: scope, SQL: "SELECT * FROM " + from}
	description, err := s.Warehouse.Describe(ctx, query)
	if placed, ok := errors.AsType[*sqltext.Error](err); ok {
		// The place is in SQL that the caller never saw.
		err = placed.Err
	}
	if err != nil {
		return Profile{}, err
	}
	personal, err := scope.Personal(ctx, name)
	if err != nil {
		return Profile{}, err
	}
	fields := description.Columns[:min(len(description.Columns), MaxColumns)]
	columns := make([]typing.Column, len(fields))
	for i, field := range fields {
		columns[i] = typing.Column{Name: field.Name, Text: warehouse.AsText(alias+"."+sqltext.Identifier(field.Name), field.Type.Kind), Personal: slices.Contains(personal, field.Name)}
		if field.Type.Kind == schema.String {
			columns[i].Type = typing.String
		}
	}
	p, err := survey{warehouse: s.Warehouse, query: query, from: from, columns: columns}.run(ctx)
	if err != nil {
		return Profile{}, err
	}
	for i, field := range fields {
		p.Columns[i].Type = field.Type.String()
	}
	p.OmittedColumns = len(description.Columns) - len(fields)
	return p.bounded(), nil
}
