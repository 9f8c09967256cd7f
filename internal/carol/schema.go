package carol

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/staging"
)

// Schema is Carol's definition of a staging table.
type Schema struct {
	ID          string `json:"mdmId,omitempty"`
	TenantID    string `json:"mdmTenantId,omitempty"`
	ConnectorID string `json:"mdmConnectorId,omitempty"`
	Name        string `json:"mdmStagingType"`
	Flexible    Flag   `json:"mdmFlexible"`
	// CaseSensitive and KeepsVersions are nil if the document does not say.
	CaseSensitive *Flag `json:"mdmCaseSensitiveCrosswalks"`
	KeepsVersions *Flag `json:"mdmConsolidateBlocklist"`
	Crosswalks    struct {
		Keys map[string][]string `json:"mdmCrossreference"`
	} `json:"mdmCrosswalkTemplate"`
	Mapping property `json:"mdmStagingMapping"`
}

// Flag is a boolean that may be written as text.
type Flag bool

// UnmarshalJSON implements json.Unmarshaler.
func (f *Flag) UnmarshalJSON(data []byte) error {
	value, err := strconv.ParseBool(strings.Trim(string(data), `"`))
	if err != nil && string(data) != "null" {
		return fmt.Errorf("%.40s is neither true nor false", data)
	}
	*f = Flag(value)
	return nil
}

// property is a field of a schema. Its own fields stay as JSON, which keeps their order.
type property struct {
	Type string `json:"type,omitempty"`
	extras
	Properties json.RawMessage `json:"properties,omitempty"`
}

// extras are what a field can be here and not in Carol. With them, a document that Eclusa wrote reads back the same.
type extras struct {
	Array    bool `json:"eclusaArray,omitempty"`
	Personal bool `json:"eclusaPersonal,omitempty"`
}

var (
	fieldTypes = map[string]field.Type{
		"string": field.String, "integer": field.Long, "long": field.Long, "double": field.Double, "float": field.Double, "decimal": field.Decimal,
		"boolean": field.Boolean, "date": field.Date, "object": field.Object, "nested": field.Object,
	}
	// textTypes have no counterpart, and are kept as the text that was sent.
	textTypes = []string{"base64", "binary", "enum", "geo_point", "geopoint"}
)

// Types lists the types that a document may give a field.
func Types() []string {
	return slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(fieldTypes)), textTypes...)))
}

// Notes collects what a conversion could not carry over.
type Notes []string

func (n *Notes) add(format string, args ...any) { *n = append(*n, fmt.Sprintf(format, args...)) }

func (n *Notes) field(name, path, typeName string, more extras, children []field.Field) (field.Field, error) {
	typeName = strings.ToLower(typeName)
	if typeName == "" && len(children) > 0 {
		typeName = "object"
	}
	f := field.Field{Name: name, Type: fieldTypes[typeName], Repeated: more.Array || typeName == "nested", Personal: more.Personal}
	switch {
	case slices.Contains(textTypes, typeName):
		f.Type = field.String
		n.add("field %s is %s, and becomes a STRING", path, typeName)
	case f.Type == "":
		return f, fault.Invalid("field %.320q has type %.40q: use one of %s", path, typeName, strings.Join(Types(), ", "))
	case f.Type == field.Object && len(children) == 0:
		f.Type = field.String
		n.add("field %s is %s with no fields of its own, and becomes %s", path, typeName, f.TypeName())
	case f.Type == field.Object:
		f.Fields = children
	}
	return f, nil
}

// withoutMetadata leaves out the columns that the platform adds, which exported documents may list.
func withoutMetadata(fields []field.Field, metadata []schema.Field) []field.Field {
	return slices.DeleteFunc(fields, func(f field.Field) bool { return schema.Index(metadata, f.Name) >= 0 })
}

func typeOf(f field.Field) (string, extras) {
	if f.Type == field.Object && f.Repeated {
		return "nested", extras{Personal: f.Personal}
	}
	return strings.ToLower(string(f.Type)), extras{Array: f.Repeated, Personal: f.Personal}
}

// Definition converts the schema. Unless it says so, no keys are merged by letter case and no versions are removed.
func (s Schema) Definition() (d catalog.StagingDefinition, notes Notes, err error) {
	if d.Fields, err = notes.properties(s.Mapping.Properties, "", 1); err != nil {
		return d, nil, err
	}
	if d.Fields = withoutMetadata(d.Fields, staging.Metadata()); len(d.Fields) == 0 {
		return d, nil, fault.Invalid("list the table's fields in mdmStagingMapping.properties")
	}
	d.Flexible = bool(s.Flexible)
	d.CaseInsensitiveKey = s.CaseSensitive != nil && !bool(*s.CaseSensitive)
	d.Consolidate = s.KeepsVersions != nil && !bool(*s.KeepsVersions)
	d.Key, err = s.key(&notes)
	return d, notes, err
}

func (s Schema) key(notes *Notes) ([]string, error) {
	names := slices.Sorted(maps.Keys(s.Crosswalks.Keys))
	own := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, s.Name) })
	switch {
	case len(names) == 0:
		return nil, fault.Invalid(`a primary key is required: list its fields in mdmCrosswalkTemplate.mdmCrossreference, as {"pk": ["id"]}`)
	case len(names) == 1:
		own = 0
	case own < 0:
		return nil, fault.Invalid("a table has one key, and the schema has %d crosswalks: keep one, or give the key's the table's name", len(names))
	default:
		notes.add("only crosswalk %s is kept, as the key", names[own])
	}
	return s.Crosswalks.Keys[names[own]], nil
}

func (n *Notes) properties(raw json.RawMessage, prefix string, depth int) (fields []field.Field, err error) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if first, _ := decoder.Token(); first == nil { // absent or null
		return nil, nil
	} else if first != json.Delim('{') {
		return nil, fault.Invalid("%.320sproperties must be an object, from each field's name to its type", prefix)
	}
	for decoder.More() {
		token, err := decoder.Token()
		name, _ := token.(string)
		var p property
		if err = cmp.Or(err, decoder.Decode(&p)); err != nil {
			return nil, fault.Invalid(`field %.320q must be an object, such as {"type": "string"}`, prefix+name)
		}
		if depth > field.MaxDepth {
			return nil, fault.Invalid("field %.320q is nested more than %d levels deep", prefix+name, field.MaxDepth)
		}
		children, err := n.properties(p.Properties, prefix+name+".", depth+1)
		if err != nil {
			return nil, err
		}
		f, err := n.field(name, prefix+name, p.Type, p.extras, children)
		if err != nil {
			return nil, err
		}
		fields = append(fields, f)
	}
	return fields, nil
}

// SchemaOf describes a staging table.
func SchemaOf(tenant string, table catalog.Staging) Schema {
	d := table.Definition
	s := Schema{
		ID: table.ID, TenantID: tenant, ConnectorID: table.Connector.ID, Name: table.Name, Flexible: Flag(d.Flexible),
		CaseSensitive: new(Flag(!d.CaseInsensitiveKey)), KeepsVersions: new(Flag(!d.Consolidate)), Mapping: property{Properties: propertiesOf(d.Fields)},
	}
	s.Crosswalks.Keys = map[string][]string{table.Name: d.Key}
	return s
}

func propertiesOf(fields []field.Field) json.RawMessage {
	if len(fields) == 0 {
		return nil
	}
	members := make([]string, len(fields))
	for i, f := range fields {
		p := property{Properties: propertiesOf(f.Fields)}
		p.Type, p.extras = typeOf(f)
		name, _ := json.Marshal(f.Name) // plain data always encodes
		value, _ := json.Marshal(p)
		members[i] = string(name) + ":" + string(value)
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}
