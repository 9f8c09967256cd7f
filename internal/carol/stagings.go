package carol

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Every Carol tenant has this connector, and pyCarol uses it unless it is given another.
const defaultConnectorID, defaultConnector = "f9953f6645f449baaccd16ab462f9b64", "pycarol"

// Connector returns the name or id under which Eclusa has a connector that a client names.
func Connector(nameOrID string) string {
	if nameOrID == defaultConnectorID {
		return defaultConnector
	}
	return nameOrID
}

// CreateConnector refuses a name that is taken. pyCarol looks for the words "already exists".
func (s Service) CreateConnector(ctx context.Context, actor catalog.Actor, name string) (catalog.Connector, error) {
	if other, err := s.Catalog.Connector(ctx, actor.Tenant.ID, name); err == nil {
		return other, fault.Exists("connector %s already exists", other.Name)
	} else if !fault.IsNotFound(err) {
		return other, err
	}
	return s.stagings().ApplyConnector(ctx, actor, name)
}

// DeleteConnector removes a connector that has no tables.
func (s Service) DeleteConnector(ctx context.Context, actor catalog.Actor, connector catalog.Connector) error {
	return s.Catalog.Update(ctx, func(q catalog.Queries) error {
		tables, err := q.ConnectorStagings(ctx, connector)
		if err != nil {
			return err
		}
		if len(tables) > 0 {
			return fault.Precondition("connector %s has staging table %s: drop its tables first, or add forceDeletion=true", connector.Name, tables[0].Name)
		}
		if err := q.DeleteConnector(ctx, connector); err != nil {
			return err
		}
		return q.Audit(ctx, actor, "connector.delete", connector.Name)
	})
}

// CreateSchema makes a staging table, unless there is one of that name.
func (s Service) CreateSchema(ctx context.Context, actor catalog.Actor, connector string, schema Schema) (catalog.Staging, error) {
	if other, err := s.Catalog.Staging(ctx, actor.Tenant.ID, connector, schema.Name); err == nil {
		return other, fault.Exists("staging table %s already exists: send the schema with PUT to change it", other)
	} else if !fault.IsNotFound(err) {
		return other, err
	}
	return s.ApplySchema(ctx, actor, connector, schema)
}

// ApplySchema makes a staging table, or adds to one. What the schema has no word on stays as it is.
func (s Service) ApplySchema(ctx context.Context, actor catalog.Actor, connector string, schema Schema) (table catalog.Staging, err error) {
	wanted, _, err := schema.Definition()
	if err == nil && connector == defaultConnector {
		_, err = s.stagings().ApplyConnector(ctx, actor, connector)
	}
	if err != nil {
		return table, err
	}
	if table, err = s.Catalog.Staging(ctx, actor.Tenant.ID, connector, schema.Name); err != nil && !fault.IsNotFound(err) {
		return table, err
	}
	stored := table.Definition
	if schema.CaseSensitive == nil {
		wanted.CaseInsensitiveKey = stored.CaseInsensitiveKey
	}
	if schema.KeepsVersions == nil {
		wanted.Consolidate = stored.Consolidate
	}
	wanted.Loose, wanted.Provisional = true, true
	reconcile(wanted.Fields, stored.Fields)
	return s.stagings().Apply(ctx, actor, connector, schema.Name, wanted)
}

// reconcile keeps the stored fields' marks and shapes. pyCarol writes the schema anew from the first
// record of each call, and so calls an array by its element, a null a string, and a round price an integer.
func reconcile(wanted, stored []field.Field) {
	for i := range wanted {
		at := field.Index(stored, wanted[i].Name)
		if at < 0 {
			continue
		}
		f, old := &wanted[i], stored[at]
		f.Personal, f.Repeated = f.Personal || old.Personal, old.Repeated
		narrower := f.Type == field.Long && old.Type == field.Double || old.Type == field.Decimal && (f.Type == field.Long || f.Type == field.Double)
		if f.Type == field.String || old.Type == field.String || narrower {
			f.Type, f.Fields = old.Type, old.Fields
		} else {
			reconcile(f.Fields, old.Fields)
		}
	}
}

// Tombstones turns keys into the records that delete them. The keys are one object or a list
// of them, each either {"field": value} or, as a crosswalk, {"any name": {"field": value}}.
func Tombstones(keys []byte) ([]byte, error) {
	type record = map[string]json.RawMessage
	if text := strings.TrimSpace(string(keys)); !strings.HasPrefix(text, "[") {
		keys = []byte("[" + text + "]")
	}
	var listed, tombstones []record
	if err := json.Unmarshal(keys, &listed); err != nil || len(listed) == 0 || slices.ContainsFunc(listed, func(r record) bool { return len(r) == 0 }) {
		return nil, fault.Invalid(`name the records to delete in ?crosswalks={"pk": {"id": "1"}}, or in the body as [{"id": "1"}]`)
	}
	for _, entry := range listed {
		before := len(tombstones)
		for _, value := range entry {
			// No part of a key is an object.
			var crosswalk record
			if json.Unmarshal(value, &crosswalk) == nil && crosswalk != nil {
				tombstones = append(tombstones, crosswalk)
			}
		}
		if crosswalks := len(tombstones) - before; crosswalks != len(entry) {
			tombstones = append(tombstones[:before], entry)
		}
	}
	for _, tombstone := range tombstones {
		tombstone[warehouse.ColumnDeleted] = json.RawMessage("true")
	}
	return json.Marshal(tombstones)
}
