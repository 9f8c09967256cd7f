// Package carol reads and writes TOTVS Carol's documents, and does what its API asks for with Eclusa's own services.
package carol

import (
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/pipeline"
	"github.com/eclusa-data/eclusa/internal/staging"
	"github.com/eclusa-data/eclusa/internal/task"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Service does the calls of Carol's API that take more than one of Eclusa's.
type Service struct {
	Catalog   *catalog.Catalog
	Warehouse warehouse.Warehouse
	Tasks     task.Service
}

func (s Service) stagings() staging.Service {
	return staging.Service{Catalog: s.Catalog, Store: s.Warehouse}
}

func (s Service) pipelines() pipeline.Service {
	return pipeline.Service{Catalog: s.Catalog, Warehouse: s.Warehouse}
}
