package gateway

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/time/rate"

	"github.com/eclusa-data/eclusa/internal/catalog"
)

// tenantRates gives each tenant the same number of requests a second, which it may send all at once.
type tenantRates struct {
	// perSecond is 0 for no limit.
	perSecond int
	limiters  sync.Map
}

func (r *tenantRates) take(tenant string) error {
	if r.perSecond == 0 {
		return nil
	}
	limiter, found := r.limiters.Load(tenant)
	if !found {
		limiter, _ = r.limiters.LoadOrStore(tenant, rate.NewLimiter(rate.Limit(r.perSecond), r.perSecond))
	}
	if limiter.(*rate.Limiter).Allow() {
		return nil
	}
	return passing(fmt.Sprintf("a tenant may send at most %d requests a second: wait a second and send this one again, or put more in each", r.perSecond), rateReason).Err()
}

// admit authorizes a call and counts it. Each call passes here once, whichever way it came.
func (a *api) admit(ctx context.Context, header func(string) string, method string) (catalog.Actor, error) {
	actor, err := a.authorize(ctx, header, roleFor(method))
	if err != nil {
		return actor, err
	}
	return actor, a.rates.take(actor.Tenant.ID)
}
