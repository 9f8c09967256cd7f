// Package typing reads text as numbers, dates and truth values, in GoogleSQL,
// and works out from a whole column how it spells them.
package typing

import "github.com/eclusa-data/eclusa/internal/schema"

// Type is what a column holds once it is typed.
type Type string

// The types.
const (
	String    Type = "STRING"
	Long      Type = "LONG"
	Decimal   Type = "DECIMAL"
	Double    Type = "DOUBLE"
	Boolean   Type = "BOOLEAN"
	Date      Type = "DATE"
	Datetime  Type = "DATETIME"
	Timestamp Type = "TIMESTAMP"
)

var kinds = map[Type]schema.Kind{
	String: schema.String, Long: schema.Int64, Decimal: schema.Numeric, Double: schema.Float64,
	Boolean: schema.Bool, Date: schema.Date, Datetime: schema.Datetime, Timestamp: schema.Timestamp,
}

// Kind is the type's name in GoogleSQL. It is empty for what is no Type.
func (t Type) Kind() schema.Kind { return kinds[t] }

// IsNumber reports whether a type has arithmetic.
func (t Type) IsNumber() bool { return t == Long || t == Decimal || t == Double }

// IsDate reports whether a type's values have a day.
func (t Type) IsDate() bool { return t == Date || t == Datetime || t == Timestamp }

// Format is how a column spells its values.
type Format struct {
	// Decimal is "." or ",". The other groups thousands.
	Decimal string `json:"decimal,omitempty"`
	// DateOrder is DMY or MDY. A date that starts with its year needs neither.
	DateOrder string `json:"dateOrder,omitempty"`
}
