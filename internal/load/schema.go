package load

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/intake"
	"github.com/eclusa-data/eclusa/internal/staging"
	"github.com/eclusa-data/eclusa/internal/task"
)

// changeSchema adds fields to a table, as a task that lists them. The task begins and ends in the change's own transaction.
func (j *job) changeSchema(ctx context.Context, q catalog.Queries, parent catalog.Task, table catalog.Staging, found []field.Field) (catalog.Staging, error) {
	actor := catalog.Actor{Tenant: j.tenant, Key: catalog.Key{ID: intake.LoaderPrefix + parent.ID, Name: "connection " + j.connection.Name}}
	grown, added, err := staging.Grow(ctx, q, actor, table, found)
	if err != nil || len(added) == 0 {
		return grown, err
	}
	change, _, err := task.Record(ctx, q, catalog.TaskRequest{TenantID: parent.TenantID, Kind: catalog.SchemaChange, Subject: table.String(), ParentID: parent.ID}, "")
	if err != nil {
		return grown, err
	}
	change.Status, change.Done, change.Started, change.Ended = catalog.Completed, true, change.Created, catalog.Now()
	return grown, errors.Join(
		q.SaveTask(ctx, change),
		q.Log(ctx, change, catalog.Info, fmt.Sprintf("Added to %s: %s", table, strings.Join(added, ", "))),
		q.Log(ctx, parent, catalog.Info, fmt.Sprintf("Task %s added %s to %s", change.ID, english.Plural(len(added), "field", ""), table)))
}
