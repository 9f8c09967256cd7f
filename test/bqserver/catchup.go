package bqserver

import (
	"slices"
	"time"

	api "google.golang.org/api/bigquery/v2"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// catchUp brings the metadata in line with what a script did in the engine.
func (s *Server) catchUp(script *script, succeeded bool) error {
	s.mu.Lock()
	for _, id := range script.tables(inserting, mutating) {
		if t, err := s.table(owner, id, reader); err == nil {
			t.changed()
		}
	}
	s.mu.Unlock()
	if len(script.tables(defining)) == 0 {
		return nil
	}
	return s.storage.exclusively(s.alive, func() error {
		objects, err := s.storage.engine.Objects(s.alive, tenant)
		for _, u := range script.uses {
			if err != nil || u.action != defining {
				continue
			}
			name := s.storage.name(u.id)
			i := slices.IndexFunc(objects, func(o warehouse.Object) bool { return o.Name == name && o.Function == nil })
			if !succeeded {
				u.expiry = ""
			}
			if i < 0 {
				s.forget(u.id)
			} else {
				err = s.adopt(u, objects[i].Kind == "VIEW", script)
			}
		}
		return err
	})
}

// adopt records a table or a view that DDL has made or altered.
func (s *Server) adopt(u use, isView bool, script *script) error {
	description, err := s.storage.engine.Describe(s.alive, statement("SELECT * FROM "+s.storage.name(u.id), false))
	if err != nil {
		return err
	}
	var meta api.Table
	if t, old, err := s.find(owner, u.id, reader); err == nil && t.isView == isView {
		meta = *old
	}
	if meta.Schema == nil || !schema.StructOf(columns(meta.Schema.Fields).fields()...).Equal(schema.StructOf(description.Columns...)) {
		meta.Schema = &api.TableSchema{Fields: columnsOf(description.Columns)}
	}
	if u.expiry != "" {
		page, err := s.storage.read(s.alive, "SELECT CAST("+u.expiry+" AS TIMESTAMP)")
		if err != nil {
			return err
		}
		if at, ok := page.Rows[0][0].(time.Time); ok {
			meta.ExpirationTime = at.UnixMilli()
		}
	}
	var reads []tableID
	if isView {
		meta.View, reads = &api.ViewDefinition{Query: script.written, ForceSendFields: []string{"UseLegacySql"}}, script.tables(reading)
	}
	s.record(u.id, meta, reads)
	return nil
}
