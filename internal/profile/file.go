package profile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/bronze"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/tabular"
	"github.com/eclusa-data/eclusa/internal/typing"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// File is a file on its way in.
type File struct {
	Name string
	// Sheet and Records are as in a table's source.
	Sheet, Records string
	Content        io.Reader
}

// lease is how long a file's rows may stay. If the process dies, a sweep drops them after that.
const lease = time.Hour

// File profiles a file as Bronze would read it, and keeps nothing of it.
func (s Service) File(ctx context.Context, tenant string, file File) (Profile, error) {
	p, err := s.wholeFile(ctx, tenant, file)
	return p.bounded(), err
}

func (s Service) wholeFile(ctx context.Context, tenant string, file File) (_ Profile, err error) {
	end := time.Now().Add(lease)
	ctx, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	rows, err := tabular.OpenCells(ctx, file.Name, file.Content, tabular.CellOptions{Sheet: file.Sheet, Records: file.Records, SpoolDir: s.SpoolDir})
	if err != nil {
		return Profile{}, err
	}
	scratch := warehouse.LeasedScratch(catalog.NewID(), end)
	defer func() {
		err = errors.Join(err, rows.Close(), s.Warehouse.Drop(context.WithoutCancel(ctx), tenant, scratch))
	}()
	table, err := bronze.Load(ctx, s.Warehouse, bronze.Request{Tenant: tenant, Scratch: scratch, At: time.Now(), Parts: func(yield func(bronze.Part, error) bool) {
		yield(bronze.Part{Source: file.Name, Rows: rows}, nil)
	}})
	if err != nil {
		return Profile{}, err
	}
	if len(table.Columns) == 0 {
		return Profile{}, fault.Invalid("the file is empty: it has neither a header nor rows")
	}
	return s.loaded(ctx, tenant, table)
}

func (s Service) loaded(ctx context.Context, tenant string, table bronze.Table) (Profile, error) {
	// Such a row's words would make a column of dates look like text, and its key like none.
	isAside := fmt.Sprintf("IFNULL(STRPOS(%[1]s, %[2]s) > 0 OR STRPOS(%[1]s, %[3]s) > 0, FALSE)",
		medallion.ColumnExtra, sqltext.String(tabular.TotalsMark), sqltext.String(tabular.HeaderMark))
	file := survey{
		warehouse: s.Warehouse, query: warehouse.Query{Tenant: tenant, Scope: warehouse.Relations{"bronze_file": table.Whole()}, Batch: true},
		from: "(SELECT * FROM bronze_file WHERE NOT " + isAside + ") AS " + alias, suspicious: true,
	}
	for _, column := range table.Columns {
		file.columns = append(file.columns, typing.Column{
			Name: column.Name, Type: typing.String,
			Text:     alias + "." + sqltext.Identifier(column.Name),
			IsNumber: medallion.HeldAsNumber(column.Name),
		})
	}
	p, err := file.run(ctx)
	if err != nil {
		return Profile{}, err
	}
	for i, column := range p.Columns {
		p.Columns[i].Type = string(column.Guess.Type)
	}
	overlong, err := file.ask(ctx, "SELECT COUNTIF("+medallion.HasExtraFields+") FROM "+file.from)
	if err != nil {
		return Profile{}, err
	}
	if count := overlong[0][0].(int64); count > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("The file has %s with more cells than the header, which Silver rejects unless the table has keepExtraFields: true", english.Plural(int(count), "row", "")))
	}
	if asides := table.Rows - p.Rows; asides > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("The file has %s of totals or with the header again, which this profile leaves out and Silver rejects", english.Plural(int(asides), "row", "")))
	}
	if table.Escaped > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf(`The file has %s with bytes that are not UTF-8, which are kept as \xNN`, english.Plural(int(table.Escaped), "cell", "")))
	}
	return p, nil
}
