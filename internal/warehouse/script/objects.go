package script

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/eclusa-data/eclusa/internal/googlesql"
)

// A StoredObject is a table, a view or a function as every backend keeps it. One that was dropped has no Definition.
type StoredObject struct{ Kind, Name, Definition string }

// Views share the tables' names, and so their kind.
const tableKind, functionKind = "table", "function"

// AddTo decodes the object.
func (o StoredObject) AddTo(objects googlesql.Objects) error {
	if o.Kind == functionKind {
		objects.Functions[o.Name] = &googlesql.Function{}
		return json.Unmarshal([]byte(o.Definition), objects.Functions[o.Name])
	}
	objects.Tables[o.Name] = &googlesql.Table{}
	return json.Unmarshal([]byte(o.Definition), objects.Tables[o.Name])
}

// Changed lists the objects that a mutation makes, alters or drops.
func (m Mutation) Changed() ([]StoredObject, error) {
	tables, tablesErr := changedObjects(tableKind, m.Before.Tables, m.After.Tables)
	functions, functionsErr := changedObjects(functionKind, m.Before.Functions, m.After.Functions)
	return slices.Concat(tables, functions), errors.Join(tablesErr, functionsErr)
}

func changedObjects[T any](kind string, before, after map[string]*T) (changed []StoredObject, err error) {
	for name := range before {
		if after[name] == nil {
			changed = append(changed, StoredObject{Kind: kind, Name: name})
		}
	}
	for name, object := range after {
		if before[name] == object {
			continue
		}
		definition, err := json.Marshal(object)
		if err != nil {
			return nil, err
		}
		changed = append(changed, StoredObject{Kind: kind, Name: name, Definition: string(definition)})
	}
	return changed, nil
}
