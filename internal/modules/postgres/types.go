package postgres

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/sql/declared"
)

// columnType is a type by the name that the catalogue has for it.
type columnType struct {
	name string
	// size is a length or a precision, and 0 if there is no bound.
	size, scale int
	array       bool
}

func typeOf(column declared.Column) columnType {
	if column.Enum != nil {
		return columnType{name: engine{}.Fold(column.Type), array: column.Array}
	}
	aliases := map[string]string{
		"char": "bpchar", "boolean": "bool", "smallint": "int2", "integer": "int4", "bigint": "int8", "real": "float4", "doublePrecision": "float8",
	}
	t := columnType{name: cmp.Or(aliases[column.Type], column.Type), array: column.Array}
	switch {
	case t.name == "varchar":
		t.size = column.Length
	case t.name == "bpchar":
		t.size = cmp.Or(column.Length, 1)
	case t.name == "numeric" && column.Precision > 0:
		t.size, t.scale = column.Precision, column.Scale
	}
	return t
}

// String returns the type as SQL.
func (t columnType) String() string {
	text := t.name
	switch {
	case t.size > 0 && t.name == "numeric":
		text += fmt.Sprintf("(%d,%d)", t.size, t.scale)
	case t.size > 0:
		text += fmt.Sprintf("(%d)", t.size)
	}
	if t.array {
		text += "[]"
	}
	return text
}

// parseType reads what String wrote.
func parseType(text string) columnType {
	var t columnType
	text, t.array = strings.CutSuffix(text, "[]")
	t.name, text, _ = strings.Cut(strings.TrimSuffix(text, ")"), "(")
	size, scale, _ := strings.Cut(text, ",")
	t.size, _ = strconv.Atoi(size)
	t.scale, _ = strconv.Atoi(scale)
	return t
}

// fitsIn reports whether every value of t is one of the other type too.
func (t columnType) fitsIn(other columnType) bool {
	wider := map[string][]string{
		"int2": {"int4", "int8", "numeric", "float4", "float8"}, "int4": {"int8", "numeric", "float8"}, "int8": {"numeric"},
		"float4": {"float8"}, "bpchar": {"varchar", "text"}, "varchar": {"text"}, "citext": {"text"},
		"date": {"timestamp", "timestamptz"}, "timestamp": {"timestamptz"}, "json": {"jsonb"},
	}
	if t.array != other.array || (t.name != other.name && !slices.Contains(wider[t.name], other.name)) {
		return false
	}
	size := cmp.Or(t.size, map[string]int{"int2": 5, "int4": 10, "int8": 19}[t.name])
	return other.size == 0 || (size > 0 && other.scale >= t.scale && other.size-other.scale >= size-t.scale)
}
