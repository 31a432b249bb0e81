package declared

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The sorts of object, as the ledger spells them.
const (
	tableKind      = "table"
	columnKind     = "column"
	indexKind      = "index"
	foreignKeyKind = "foreignKey"
	checkKind      = "check"
	seedRowKind    = "seedRow"
	enumKind       = "enum"
	extensionKind  = "extension"
)

// object is something that a schema owns. One that is no part of a table has its own name in table.
type object struct{ kind, table, name string }

func (o object) isPart() bool {
	return o.kind != tableKind && o.kind != enumKind && o.kind != extensionKind
}

// whole returns the table that the object is a part of, or else the object.
func (o object) whole() object {
	if o.isPart() {
		return object{kind: tableKind, table: o.table}
	}
	return o
}

func (o object) path() string {
	if !o.isPart() {
		return o.table
	}
	return o.table + "." + o.name
}

// key returns the name that the ledger knows the object by.
func (o object) key() string { return o.kind + ":" + o.path() }

func (o object) String() string { return o.kind + " " + o.path() }

// snapshot maps the key of each declared object to its definition, as JSON. Its form is Telo's, so
// that either runtime can follow the other on one database.
type snapshot struct{ *value.Map }

func (s *schema) snapshot() (snapshot, error) {
	definitions := value.NewMap(0)
	for _, name := range s.Extensions {
		definitions.Set(object{extensionKind, name, ""}.key(), value.MapOf("name", name))
	}
	for _, e := range s.enums {
		definitions.Set(object{enumKind, e.TypeName, ""}.key(), e.definition())
	}
	for _, t := range s.tables {
		t.define(definitions)
	}
	encoded := value.NewMap(definitions.Len())
	for key, definition := range definitions.All() {
		text, err := encodeDefinition(definition)
		if err != nil {
			return snapshot{}, err
		}
		encoded.Set(key, text)
	}
	return snapshot{encoded}, nil
}

func encodeDefinition(definition any) (string, error) {
	withSortedKeys := value.FromNative(value.ToNative(definition))
	text, err := value.AppendJSON(nil, withSortedKeys)
	return string(text), err
}

// define adds the table and its parts.
func (t *Table) define(definitions *value.Map) {
	definitions.Set(object{tableKind, t.Name, ""}.key(), withText(value.MapOf("name", t.Name), "renamedFrom", t.RenamedFrom))
	for _, c := range t.Columns {
		definitions.Set(object{columnKind, t.Name, c.Name}.key(), c.definition())
	}
	for _, i := range t.Indexes {
		definitions.Set(object{indexKind, t.Name, i.Name}.key(), i.definition())
	}
	for _, k := range t.ForeignKeys {
		definitions.Set(object{foreignKeyKind, t.Name, k.Name}.key(), k.definition())
	}
	for _, c := range t.Checks {
		definitions.Set(object{checkKind, t.Name, c.Name}.key(), c.written.With("name", c.Name))
	}
	for name, row := range t.seeds.rows.All() {
		definitions.Set(object{seedRowKind, t.Name, name}.key(), row)
	}
}

// withText sets a field of a definition, unless the text is empty.
func withText(definition *value.Map, field, text string) *value.Map {
	if text != "" {
		definition.Set(field, text)
	}
	return definition
}

func (e *Enum) definition() *value.Map {
	definition := value.MapOf("typeName", e.TypeName, "values", value.List(e.Values))
	return withText(withText(definition, "baseType", e.BaseType), "renamedFrom", e.RenamedFrom)
}

func (c Column) definition() *value.Map {
	shared := c.written.Without("length", "precision", "scale")
	definition := shared.Merge(value.MapOf("name", c.Name, "params", c.written.Without(shared.Keys()...),
		"nullable", c.Nullable, "array", c.Array, "primaryKey", c.PrimaryKey, "unique", c.Unique))
	if c.Enum != nil {
		definition.Set("enum", value.MapOf("typeName", c.Enum.TypeName, "values", value.List(c.Enum.Values)))
	}
	return definition
}

func (i Index) definition() *value.Map {
	return value.MapOf("name", i.Name, "columns", value.List(i.Columns), "unique", i.Unique, "options", i.written.Without("columns", "unique"))
}

func (k ForeignKey) definition() *value.Map {
	definition := value.MapOf("name", k.Name, "columns", value.List(k.Columns),
		"references", value.MapOf("table", k.Target, "columns", value.List(k.TargetColumns)))
	return withText(withText(definition, "onDelete", k.OnDelete), "onUpdate", k.OnUpdate)
}

func (s snapshot) digest() (string, error) {
	pairs := make([]any, 0, s.Len())
	for _, key := range slices.Sorted(slices.Values(s.Keys())) {
		pairs = append(pairs, []any{key, s.At(key)})
	}
	text, err := value.AppendJSON(nil, pairs)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:]), err
}

// definition returns nil for an object that the snapshot lacks.
func (s snapshot) definition(key string) *value.Map {
	parsed, _ := value.ParseJSON([]byte(s.Text(key)))
	definition, _ := parsed.(*value.Map)
	return definition
}

// object reads a key. A dot may stand in the name of a table and in that of a part, so the name of a part
// comes from its definition. A seed row has none there, and its name starts with a column and "=".
func (s snapshot) object(key string) object {
	kind, path, _ := strings.Cut(key, ":")
	o := object{kind: kind, table: path}
	switch {
	case kind == seedRowKind:
		for _, found := range seedNameStart().FindAllStringIndex(path, -1) {
			o.table, o.name = path[:found[0]], path[found[0]+1:]
			if s.Has(o.whole().key()) {
				break
			}
		}
	case o.isPart():
		o.name = s.definition(key).Text("name")
		o.table = strings.TrimSuffix(path, "."+o.name)
	}
	return o
}

var seedNameStart = lazy.Regexp(`\.\w+=`)
