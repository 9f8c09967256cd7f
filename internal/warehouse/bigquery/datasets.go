package bigquery

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	bq "cloud.google.com/go/bigquery"
	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

func (w *Warehouse) managedDataset(tenant string) *bq.Dataset {
	return w.platform.Dataset(w.config.DatasetPrefix + "_" + tenant)
}

func (w *Warehouse) workingDataset(tenant string) *bq.Dataset {
	return w.platform.Dataset(w.config.DatasetPrefix + "_" + tenant + "_work")
}

// managed is a table that only the platform writes. Like working, it acts as the platform.
func (w *Warehouse) managed(tenant, table string) *bq.Table {
	return w.managedDataset(tenant).Table(table)
}

// working is a table that the tenant's account may write.
func (w *Warehouse) working(tenant, table string) *bq.Table {
	return w.workingDataset(tenant).Table(table)
}

// A data model may be called scratch_something too, but its stored name ends in an id.
var storedSuffix = regexp.MustCompile(`_[0-9a-f]{12}$`)

func isScratch(name string) bool {
	return strings.HasPrefix(name, warehouse.ScratchPrefix) && !storedSuffix.MatchString(name)
}

// locate finds a warehouse.Table by its name.
func (w *Warehouse) locate(tenant, storedName string) *bq.Table {
	if isScratch(storedName) {
		return w.working(tenant, storedName)
	}
	return w.managed(tenant, storedName)
}

// path is a table's name in SQL.
func path(table *bq.Table) string {
	return sqltext.Identifier(table.ProjectID + "." + table.DatasetID + "." + table.TableID)
}

// With no underscore in an id, no tenant's dataset is another's working one.
var tenantID = regexp.MustCompile(`^[A-Za-z0-9]+$`)

// prepare creates a tenant's datasets.
func (w *Warehouse) prepare(ctx context.Context, tenant string) error {
	if _, ok := w.prepared.Load(tenant); ok {
		return nil
	}
	if !tenantID.MatchString(tenant) {
		return fmt.Errorf("%q is not a tenant's id", tenant)
	}
	created := false
	for _, dataset := range []*bq.Dataset{w.managedDataset(tenant), w.workingDataset(tenant)} {
		found, err := call(ctx, dataset.Metadata)
		if hasStatus(err, http.StatusNotFound) {
			// An access list here would replace the default one, which makes the platform an owner.
			created, err = true, do(ctx, func(ctx context.Context) error {
				return dataset.Create(ctx, &bq.DatasetMetadata{Location: w.config.Location, Labels: map[string]string{"tenant": label(tenant)}})
			})
		} else if err == nil && !strings.EqualFold(found.Location, w.config.Location) {
			return fault.Precondition("the dataset %s is in %s, but Eclusa is set to use %s", dataset.DatasetID, found.Location, w.config.Location)
		}
		if err != nil && !hasStatus(err, http.StatusConflict) {
			return fmt.Errorf("create dataset %s: %w", dataset.DatasetID, platformError(err))
		}
	}
	// Grants take a while to apply, so they are tried early. Intake needs no account, and goes on without.
	if created && w.config.TenantAccount != NoTenantAccount {
		if err := w.grant(ctx, tenant); err != nil {
			w.config.Log.Warn("the tenant's account has no access yet", zap.String("tenant", tenant), zap.Error(err))
		}
	}
	w.prepared.Store(tenant, true)
	return nil
}

// grant lets a tenant's account read its managed dataset and write its working one.
func (w *Warehouse) grant(ctx context.Context, tenant string) error {
	for dataset, role := range w.roles(tenant) {
		err := do(ctx, func(ctx context.Context) error {
			found, err := dataset.Metadata(ctx)
			if err != nil || slices.Contains(rolesOf(found, w.account(tenant)), role) {
				return err
			}
			entry := &bq.AccessEntry{Role: role, EntityType: bq.UserEmailEntity, Entity: w.account(tenant)}
			_, err = dataset.Update(ctx, bq.DatasetMetadataToUpdate{Access: append(found.Access, entry)}, found.ETag)
			return err
		})
		if err != nil {
			return fmt.Errorf("share dataset %s: %w", dataset.DatasetID, platformError(err))
		}
	}
	return nil
}

func (w *Warehouse) roles(tenant string) map[*bq.Dataset]bq.AccessRole {
	return map[*bq.Dataset]bq.AccessRole{w.managedDataset(tenant): bq.ReaderRole, w.workingDataset(tenant): bq.WriterRole}
}

func rolesOf(dataset *bq.DatasetMetadata, account string) (roles []bq.AccessRole) {
	for _, entry := range dataset.Access {
		if strings.EqualFold(entry.Entity, account) {
			roles = append(roles, entry.Role)
		}
	}
	return roles
}
