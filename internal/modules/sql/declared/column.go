package declared

import (
	"cmp"
	"errors"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Column is a declared column.
type Column struct {
	Name string
	// Type is the engine's type. For a column of an enum it is the enum's base type, or else its name.
	Type                                string
	Enum                                *Enum
	Length, Precision, Scale            int
	Nullable, Array, PrimaryKey, Unique bool
	// Internal is set for a column that is no part of the table's rows, as its users see them.
	Internal bool
	// Default is a literal, and DefaultExpression is SQL.
	Default                                  any
	DefaultExpression, Identity, RenamedFrom string

	written *value.Map
}

func newColumn(name string, written *value.Map) (Column, error) {
	column := Column{Name: name, Nullable: true, written: written}
	if ref, isEnum := written.At("type").(*kernel.Ref); isEnum {
		enum, err := kernel.As[*Enum](ref)
		if err != nil {
			return Column{}, err
		}
		column.Enum, column.written = enum, written.With("type", cmp.Or(enum.BaseType, enum.TypeName))
	}
	if err := value.Decode(column.written, &column); err != nil {
		return Column{}, err
	}
	if column.PrimaryKey || column.Identity != "" {
		if written.At("nullable") == true {
			return Column{}, errors.New("is declared nullable, which a primary key or an identity column cannot be")
		}
		column.Nullable = false
	}
	return column, nil
}

// HasDefault reports whether the column has a value for rows that give none.
func (c Column) HasDefault() bool { return c.Default != nil || c.DefaultExpression != "" }

// Constraints returns the part of a column's definition that all engines write alike.
func (c Column) Constraints() string {
	text := ""
	if !c.Nullable {
		text += " NOT NULL"
	}
	if c.Unique {
		text += " UNIQUE"
	}
	return text
}
