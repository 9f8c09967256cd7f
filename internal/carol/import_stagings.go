package carol

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/staging"
)

func (im *importer) addStagings() {
	// An export has only its connector's id, and the pipelines know only its name.
	for _, s := range im.schemas {
		if id := s.document.ConnectorID; id != "" && im.connectors[id] == "" {
			im.connectors[id] = im.connectorReading(s.document.Name)
		}
	}
	for _, s := range im.schemas {
		if err := im.addStaging(s.file, s.document); err != nil {
			im.Notes.add("%s: staging table %s is left out: %v", s.file, s.document.Name, err)
		}
	}
}

// connectorReading is the connector under which the pipelines read a table, if there is no doubt.
func (im *importer) connectorReading(table string) string {
	namesakes := 0
	for _, s := range im.schemas {
		if strings.EqualFold(s.document.Name, table) {
			namesakes++
		}
	}
	declared, read := map[string]bool{}, map[string]bool{}
	for _, p := range im.Pipelines {
		for _, source := range p.Stagings {
			if strings.EqualFold(source.Table, table) {
				declared[strings.ToLower(source.Connector)] = true
			}
		}
	}
	if len(declared) == 0 {
		declared = read
		for _, name := range im.stagingsRead() {
			// stg_erp_order_items is not the table items of a connector erp_order, if there is a table order_items.
			if connector := connectorIn(name, table); connector != "" && !slices.ContainsFunc(im.schemas, func(other exported[Schema]) bool {
				return len(other.document.Name) > len(table) && connectorIn(name, other.document.Name) != ""
			}) {
				read[connector] = true
			}
		}
	}
	if namesakes > 1 || len(declared) != 1 {
		return ""
	}
	return slices.Collect(maps.Keys(declared))[0]
}

func connectorIn(sqlName, table string) string {
	connector, found := strings.CutSuffix(strings.TrimPrefix(sqlName, staging.Prefix), "_"+strings.ReplaceAll(strings.ToLower(table), "-", "_"))
	if !found {
		return ""
	}
	return connector
}

func (im *importer) addStaging(file string, schema Schema) error {
	d, notes, err := schema.Definition()
	if err != nil {
		return err
	}
	if err := staging.Validate(d); err != nil {
		return err
	}
	name := strings.ToLower(schema.Name)
	connector := im.connectors[schema.ConnectorID]
	if schema.ConnectorID == "" {
		connector = im.connectorReading(name)
	}
	if connector == "" {
		connector = cmp.Or(strings.ToLower(schema.ConnectorID), defaultConnector)
		notes.add("nothing tells its connector's name: rename %s in eclusa.yaml, or export the connector too", connector)
	}
	table := catalog.Staging{Connector: catalog.Connector{Name: connector}, Name: name, SQLName: staging.SQLName(connector, name), Definition: d}
	if im.hasStaging(table.SQLName) {
		return fault.Exists("an earlier file defines %s", table.SQLName)
	}
	for _, note := range notes {
		im.Notes.add("staging table %s (%s): %s", table, file, note)
	}
	im.Stagings = append(im.Stagings, table)
	return nil
}

func (im *importer) hasStaging(sqlName string) bool {
	return slices.ContainsFunc(im.Stagings, func(s catalog.Staging) bool { return s.SQLName == sqlName })
}
