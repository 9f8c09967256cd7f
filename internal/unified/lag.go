package unified

import (
	"cmp"
	"context"

	"github.com/eclusa-data/eclusa/internal/catalog"
)

// Lag is how the results of a unified tenant stand in one customer.
type Lag struct {
	// Since is 0 while the customer has them all.
	Since catalog.Time
	Error string
}

// LagsOf gives the lag of each installation.
func LagsOf(ctx context.Context, q catalog.Queries, installations []catalog.Installation) ([]Lag, error) {
	lags, byTenant := make([]Lag, len(installations)), map[string][]catalog.Destination{}
	for n, i := range installations {
		if _, known := byTenant[i.UnifiedID]; !known {
			destinations, err := q.Destinations(ctx, i.UnifiedID, "", catalog.ToCustomer)
			if err != nil {
				return nil, err
			}
			byTenant[i.UnifiedID] = destinations
		}
		for _, d := range byTenant[i.UnifiedID] {
			if lag := &lags[n]; i.IsActive() && d.Only == i.CustomerID && !d.Paused && !d.State.IsCurrent() {
				since := cmp.Or(d.State.BehindSince, d.State.LastWoken)
				lag.Since, lag.Error = min(cmp.Or(lag.Since, since), since), cmp.Or(lag.Error, d.State.Error)
			}
		}
	}
	return lags, nil
}
