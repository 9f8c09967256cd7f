package unified

import (
	"context"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
)

// Adopt gives an app pipelines that were applied without a checkout.
func (s Service) Adopt(ctx context.Context, actor catalog.Actor, name string, pipelines []string) error {
	return s.Catalog.Update(ctx, func(q catalog.Queries) error {
		app, err := q.App(ctx, actor.Tenant.ID, name)
		if err != nil {
			return err
		}
		ownerships, err := q.Ownerships(ctx, actor.Tenant.ID)
		if err != nil {
			return err
		}
		var adopted []string
		for _, wanted := range pipelines {
			p, err := q.Pipeline(ctx, actor.Tenant.ID, wanted)
			if err != nil {
				return err
			}
			if at := slices.IndexFunc(ownerships, func(o catalog.Ownership) bool { return o.Pipeline == p.Name }); at < 0 {
				adopted, err = append(adopted, p.Name), q.OwnPipeline(ctx, app.ID, p.ID)
			} else if owner := ownerships[at].App; owner != app.Name {
				err = fault.Precondition("pipeline %s belongs to app %s: rename it, or delete that app", p.Name, owner)
			}
			if err != nil {
				return err
			}
		}
		if len(adopted) == 0 {
			return nil
		}
		return q.Audit(ctx, actor, "app.adopt", app.Name+": "+strings.Join(adopted, ", "))
	})
}
