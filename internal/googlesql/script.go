package googlesql

import (
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/sqltext"
)

// Step is a statement of a script: one of the types below.
type Step struct {
	Action any
	Source *Source
}

// SQL is a statement for Environment.Resolve: the step's own source.
type SQL struct{}

// Declare adds variables. It has a Type, a Default or both.
type Declare struct {
	Names         []string
	Type, Default *Source
}

// Set assigns a value, or the fields of a struct if Spread is set.
type Set struct {
	Names  []string
	Spread bool
	Value  *Source
}

// If is IF or CASE. With a Subject, a branch is taken if its condition equals that.
type If struct {
	Subject  *Source
	Branches []Branch
	Else     []Step
}

// Branch is a condition and its statements.
type Branch struct {
	Condition *Source
	Body      []Step
}

// Block is BEGIN … END. Handler is nil if it has no EXCEPTION part.
type Block struct {
	Label         string
	Body, Handler []Step
}

// Loop is LOOP, WHILE, REPEAT or FOR. Each of While, Until and Query may be nil.
type Loop struct {
	Label        string
	While, Until *Source
	Variable     string
	Query        *Source
	Body         []Step
}

// Jump is BREAK or CONTINUE, to the innermost loop if it has no label.
type Jump struct {
	Label    string
	Continue bool
}

// Return ends the script.
type Return struct{}

// Raise fails. With no Message, it fails with the error being handled.
type Raise struct{ Message *Source }

// Assert fails unless its condition is true.
type Assert struct {
	Condition   *Source
	Description string
}

// Transaction is BEGIN TRANSACTION, COMMIT or ROLLBACK.
type Transaction int

// The statements of a transaction.
const (
	Begin Transaction = iota
	Commit
	Rollback
)

// Value makes a query of an expression. If a type is given, the value is coerced to it.
func (s *Source) Value(as *schema.Type) *Source {
	var typeName string
	if as != nil {
		typeName = as.SQL()
	}
	before, after := coercing(typeName)
	return s.Around("SELECT "+before, after)
}

// Null makes a query of a type's NULL.
func (s *Source) Null() *Source { return s.Around("SELECT CAST(NULL AS ", ")") }

// Equals makes an expression that compares this one with a variable.
func (s *Source) Equals(variable string) *Source {
	return s.Around(sqltext.Identifier(variable)+" = (", ")")
}
