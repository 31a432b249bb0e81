package manifest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The tags that a manifest may use on scalars.
const (
	TagRef          = "!ref"
	TagCEL          = "!cel"
	TagInterpolate  = "!interpolate"
	TagSQL          = "!sql"
	TagLiteral      = "!literal"
	TagModulePath   = "!module-path"
	TagIncludeText  = "!include-text"
	TagIncludeBytes = "!include-bytes"
)

// The tags on maps, which the compiler expands before it reads anything else.
const (
	TagIf      = "!if"
	TagSwitch  = "!switch"
	TagForEach = "!for-each"
)

// Shape tells scalars, lists and maps apart.
type Shape uint8

// The shapes of a node.
const (
	Scalar Shape = iota
	List
	Map
)

// Node is a scalar, a list or a map in a manifest. It is never changed, so an alias shares the node of its
// anchor. The methods that look something up may be called on a nil node, and find nothing.
type Node struct {
	Shape Shape
	At    fault.Position
	// Tag is one of the Tag constants, an unknown tag, or empty.
	Tag string
	// Scalar is the value of a scalar. For one with a tag it is the text as written.
	Scalar any
	// LeadingZero is set for a number such as 0400, which is decimal here and octal in YAML 1.1.
	LeadingZero bool
	Items       []*Node
	Fields      []Field
}

// Field is an entry of a map. At is the position of its key.
type Field struct {
	Key   string
	At    fault.Position
	Value *Node
}

// NodeOf returns plain data as if it were written at a position.
func NodeOf(v any, at fault.Position) *Node {
	node := &Node{At: at}
	switch v := v.(type) {
	case *value.Map:
		node.Shape = Map
		for key, field := range v.All() {
			node.Fields = append(node.Fields, Field{Key: key, At: at, Value: NodeOf(field, at)})
		}
	case []any:
		node.Shape = List
		for _, item := range v {
			node.Items = append(node.Items, NodeOf(item, at))
		}
	default:
		node.Scalar = v
		if text, _ := v.(string); strings.Contains(text, "${{") {
			node.Tag = TagLiteral
		}
	}
	return node
}

// Expands reports whether the node has the tag !if, !switch or !for-each.
func (n *Node) Expands() bool {
	return n != nil && (n.Tag == TagIf || n.Tag == TagSwitch || n.Tag == TagForEach)
}

// Contains reports whether the node, or one under it, is wanted.
func (n *Node) Contains(wanted func(*Node) bool) bool {
	return n != nil && (wanted(n) ||
		slices.ContainsFunc(n.Items, func(item *Node) bool { return item.Contains(wanted) }) ||
		slices.ContainsFunc(n.Fields, func(field Field) bool { return field.Value.Contains(wanted) }))
}

// With returns a copy of a map node in which a key has the given value.
func (n *Node) With(key string, member *Node) *Node {
	changed := *n
	changed.Fields = slices.Clone(n.Fields)
	if i := slices.IndexFunc(n.Fields, func(field Field) bool { return field.Key == key }); i >= 0 {
		changed.Fields[i].Value = member
	} else {
		changed.Fields = append(changed.Fields, Field{Key: key, At: member.At, Value: member})
	}
	return &changed
}

// Get returns the value under key, or nil.
func (n *Node) Get(key string) *Node {
	return n.field(key).Value
}

func (n *Node) field(key string) Field {
	for _, field := range n.Entries() {
		if field.Key == key {
			return field
		}
	}
	return Field{}
}

// Entries returns the fields of a map.
func (n *Node) Entries() []Field {
	if n == nil {
		return nil
	}
	return n.Fields
}

// Elements returns the items of a list.
func (n *Node) Elements() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// Text returns the text of an untagged string, or "".
func (n *Node) Text() string {
	if n == nil || n.Tag != "" {
		return ""
	}
	text, _ := n.Scalar.(string)
	return text
}

// Without returns a map node that lacks the given keys.
func (n *Node) Without(keys ...string) *Node {
	kept := &Node{Shape: Map, At: n.At}
	for _, field := range n.Fields {
		if !slices.Contains(keys, field.Key) {
			kept.Fields = append(kept.Fields, field)
		}
	}
	return kept
}

// Find returns the node that a path of keys and indexes leads to, or nil.
func (n *Node) Find(path ...string) *Node {
	for _, key := range path {
		n = n.member(key).Value
	}
	return n
}

// member returns a field of a map, or the item of a list as if it were one.
func (n *Node) member(key string) Field {
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(n.Elements()) {
		return Field{At: n.Items[i].At, Value: n.Items[i]}
	}
	return n.field(key)
}

// Locate returns the position of the deepest part of path that exists: for a field, of its key.
func (n *Node) Locate(path ...string) fault.Position {
	at := n.At
	for _, key := range path {
		field := n.member(key)
		if field.Value == nil {
			break
		}
		at, n = field.At, field.Value
	}
	return at
}

// Value returns the node as plain data. A tagged scalar gives its text.
func (n *Node) Value() any {
	switch {
	case n == nil:
		return nil
	case n.Shape == List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Value()
		}
		return items
	case n.Shape == Map:
		fields := value.NewMap(len(n.Fields))
		for _, field := range n.Fields {
			fields.Set(field.Key, field.Value.Value())
		}
		return fields
	}
	return n.Scalar
}

// Object returns a map node as plain data, and nil for any other node.
func (n *Node) Object() *value.Map {
	object, _ := n.Value().(*value.Map)
	return object
}
