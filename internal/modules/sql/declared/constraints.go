package declared

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Index is an index, declared or live.
type Index struct {
	Name, Method, Where string
	Columns             []string
	Unique              bool

	written *value.Map
}

// ForeignKey is a foreign key, declared or live. Its actions are in upper or lower case.
type ForeignKey struct {
	Name, OnDelete, OnUpdate string
	Columns                  []string
	Target                   string
	TargetColumns            []string
}

// Check is a named condition on each row of a table.
type Check struct {
	Name, Expression, Validate string

	written *value.Map
}

// Deferred reports whether the rows that exist are left for a later run to test.
func (c Check) Deferred() bool { return c.Validate == "deferred" }

// Clause returns the check as a table constraint.
func (c Check) Clause() string {
	return "CONSTRAINT " + sql.Quote(c.Name) + " CHECK (" + c.Expression + ")"
}

// Clause returns the key as a table constraint, given the identifier of its target.
func (k ForeignKey) Clause(target string) string {
	text := fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s (%s)", sql.QuoteAll(k.Columns), target, sql.QuoteAll(k.TargetColumns))
	if k.OnDelete != "" {
		text += " ON DELETE " + action(k.OnDelete)
	}
	if k.OnUpdate != "" {
		text += " ON UPDATE " + action(k.OnUpdate)
	}
	return text
}

func action(written string) string { return strings.ToUpper(cmp.Or(written, "no action")) }

// SameColumns reports whether two keys link the same columns.
func (k ForeignKey) SameColumns(other ForeignKey) bool {
	return k.Target == other.Target && slices.Equal(k.Columns, other.Columns) && slices.Equal(k.TargetColumns, other.TargetColumns)
}

// Same reports whether two keys do the same, whatever their names.
func (k ForeignKey) Same(other ForeignKey) bool {
	return k.SameColumns(other) && action(k.OnDelete) == action(other.OnDelete) && action(k.OnUpdate) == action(other.OnUpdate)
}

// Create returns the statement that makes the index on the table with the given identifier.
func (i Index) Create(table string) string {
	text := "CREATE INDEX "
	if i.Unique {
		text = "CREATE UNIQUE INDEX "
	}
	text += sql.Quote(i.Name) + " ON " + table
	if i.Method != "" {
		text += " USING " + i.Method
	}
	text += " (" + sql.QuoteAll(i.Columns) + ")"
	if i.Where != "" {
		text += " WHERE " + i.Where
	}
	return text
}
