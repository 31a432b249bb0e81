package declared

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// The sorts of object, as the ledger spells them.
const (
	tableKind      = "table"
	columnKind     = "column"
	indexKind      = "index"
	foreignKeyKind = "foreignKey"
)

// object is a table, or a named part of one.
type object struct{ kind, table, name string }

func (o object) path() string {
	if o.kind == tableKind {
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

func snapshotOf(tables []*Table) (snapshot, error) {
	definitions := value.NewMap(0)
	for _, t := range tables {
		definitions.Set(object{tableKind, t.Name, ""}.key(), value.MapOf("name", t.Name))
		for _, c := range t.Columns {
			definitions.Set(object{columnKind, t.Name, c.Name}.key(), c.definition())
		}
		for _, i := range t.Indexes {
			definitions.Set(object{indexKind, t.Name, i.Name}.key(), i.definition())
		}
		for _, k := range t.ForeignKeys {
			definitions.Set(object{foreignKeyKind, t.Name, k.Name}.key(), k.definition())
		}
	}
	encoded := value.NewMap(definitions.Len())
	for key, definition := range definitions.All() {
		withSortedKeys := value.FromNative(value.ToNative(definition))
		text, err := value.AppendJSON(nil, withSortedKeys)
		if err != nil {
			return snapshot{}, err
		}
		encoded.Set(key, string(text))
	}
	return snapshot{encoded}, nil
}

func (c Column) definition() *value.Map {
	shared := c.written.Without("length", "precision", "scale")
	return shared.Merge(value.MapOf("name", c.Name, "params", c.written.Without(shared.Keys()...),
		"nullable", c.Nullable, "array", c.Array, "primaryKey", c.PrimaryKey, "unique", c.Unique))
}

func (i Index) definition() *value.Map {
	return value.MapOf("name", i.Name, "columns", value.List(i.Columns), "unique", i.Unique, "options", i.written.Without("columns", "unique"))
}

func (k ForeignKey) definition() *value.Map {
	definition := value.MapOf("name", k.Name, "columns", value.List(k.Columns),
		"references", value.MapOf("table", k.Target, "columns", value.List(k.TargetColumns)))
	if k.OnDelete != "" {
		definition.Set("onDelete", k.OnDelete)
	}
	if k.OnUpdate != "" {
		definition.Set("onUpdate", k.OnUpdate)
	}
	return definition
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

// object reads a key. The name comes from the definition, because a table's may hold a dot.
func (s snapshot) object(key string) object {
	kind, path, _ := strings.Cut(key, ":")
	if kind == tableKind {
		return object{kind: kind, table: path}
	}
	name := s.definition(key).Text("name")
	return object{kind: kind, table: strings.TrimSuffix(path, "."+name), name: name}
}
