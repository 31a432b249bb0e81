package expr

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/schema"
)

// A schema is followed for maxNarrowings subschemas, and into itself maxRecursion times. Beyond that, a
// value counts as unchecked.
const (
	maxNarrowings = 20_000
	maxRecursion  = 3
)

// Validation applies schemas to taints: it tells what is known of a value after it has passed a validator.
type Validation struct {
	Resolve schema.Resolver
	// ConvertsNumbers is set for an outputType, after which a number may be an int.
	ConvertsNumbers bool
	// DeclaresIntegers is set where a declared integer becomes an int.
	DeclaresIntegers bool
	// Work counts the subschemas that have been applied.
	Work int

	active []schema.Subschema
}

// Narrow describes the value once it has passed the schema.
func (v *Validation) Narrow(t *Taint, s schema.Subschema) *Taint {
	if !t.IsFromOutside() || s.Node == nil || v.Work >= maxNarrowings || v.depthIn(s) >= maxRecursion {
		return t
	}
	v.Work += 1 + len(t.fields)
	v.active = append(v.active, s)
	defer func() { v.active = v.active[:len(v.active)-1] }()

	t = v.narrowOwn(t, s)
	if target, found := s.Follow(v.Resolve); found {
		t = v.Narrow(t, target)
	}
	for _, part := range s.Children(s.Node.At("allOf")) {
		t = v.Narrow(t, part)
	}
	for _, union := range []string{"anyOf", "oneOf"} {
		var branches []*Taint
		for _, branch := range s.Node.List(union) {
			branches = append(branches, v.Narrow(t, s.Child(branch)))
		}
		if branches != nil {
			t = Either(branches...)
		}
	}
	return t
}

func (v *Validation) depthIn(s schema.Subschema) (depth int) {
	for _, outer := range v.active {
		if outer.Node == s.Node {
			depth++
		}
	}
	return depth
}

// narrowOwn applies the keywords of one schema object, without those that bring in others.
func (v *Validation) narrowOwn(t *Taint, s schema.Subschema) *Taint {
	allowed, keywords := allowedKinds(s), s.Node
	switch name, _ := schema.ValueType(keywords); name {
	case schema.DurationType, schema.TimestampType, schema.Uint64Type:
		return nil
	case schema.URLType, schema.BytesType:
		return t.Reshaped()
	}
	narrowed := Taint{kinds: t.possibleKinds() & allowed, outside: t.outside & allowed}
	narrowed.whole = t.whole || slices.Contains(typeNames(keywords), "integer")
	if names := typeNames(keywords); v.DeclaresIntegers && slices.Contains(names, "integer") && !slices.Contains(names, "number") {
		narrowed.kinds, narrowed.outside = asInt(narrowed.kinds), asInt(narrowed.outside)
	}
	if v.ConvertsNumbers && allowed != kindDyn && allowed&kindNumber != 0 {
		narrowed.kinds, narrowed.outside = 0, 0
	}
	if keywords.Has("enum") || keywords.Has("const") {
		return narrowed.sealed()
	}
	// What the schema allows and the value cannot be is beside the point.
	allowed &= t.possibleKinds()
	closed := keywords.At("additionalProperties") == false && !keywords.Has("patternProperties")
	if (allowed&(kindString|kindBytes) != 0 && !closesText(s)) || (allowed&kindMap != 0 && !closed) {
		narrowed.text = t.text
	}
	var rest []*Taint
	if allowed&kindList != 0 && keywords.Has("prefixItems") {
		rest = append(rest, t.unlisted())
	} else if allowed&kindList != 0 {
		rest = append(rest, v.Narrow(t.unlisted(), s.Child(keywords.At("items"))))
	}
	if allowed&kindMap != 0 {
		additional := s.Child(keywords.At("additionalProperties"))
		if keywords.Has("patternProperties") {
			additional = schema.Subschema{}
		}
		narrowed.fields = map[string]*Taint{}
		if !closed {
			rest = append(rest, v.Narrow(t.unlisted(), additional))
			for name, field := range t.fields {
				narrowed.fields[name] = v.Narrow(field, additional)
			}
		}
		for name, property := range keywords.Map("properties").All() {
			narrowed.fields[name] = v.Narrow(t.Field(name), s.Child(property))
		}
	}
	narrowed.rest = Either(rest...)
	return narrowed.sealed()
}

func asInt(k kind) kind {
	if k&kindDouble == 0 {
		return k
	}
	return k&^kindDouble | kindInt
}

func allowedKinds(s schema.Subschema) kind {
	names := typeNames(s.Node)
	if name, _ := schema.ValueType(s.Node); names == nil || name != "" {
		return kindDyn
	}
	var allowed kind
	for _, name := range names {
		allowed |= kindOfJSON(name)
	}
	if allowed&kindNumber != 0 {
		allowed |= kindNumber
	}
	return allowed
}

// closesText reports whether a schema's format or pattern is so strict that the text is no longer free.
func closesText(s schema.Subschema) bool {
	formats := []string{"uuid", "date", "time", "date-time", "iso-time", "iso-date-time", "duration", "ipv4", "ipv6", "hostname"}
	return slices.Contains(formats, s.Node.Text("format")) || isStrictPattern(s.Node.Text("pattern"))
}
