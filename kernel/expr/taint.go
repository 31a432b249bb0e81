package expr

import (
	"cmp"
	"fmt"
	"hash"
	"hash/fnv"
	"maps"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// kindJSON is what a request or the environment can give. Its numbers are doubles, even whole ones.
	kindJSON = kindNull | kindBool | kindDouble | kindString | kindList | kindMap
	// maxTaintSize bounds the parts of one taint. A larger one keeps only whether it holds free text.
	maxTaintSize = 20_000
)

// Origin says where free text comes from.
type Origin struct {
	// Name is the part of the request, such as request.query.name.
	Name string
	// At and Source are those of the last expression that built the text. Until one has, Source is empty.
	At     fault.Position
	Source string
}

// Taint describes a value that may come from outside the application, for the static analysis. It tells
// which types the value can have, and where it holds free text, which is text that a client chooses at
// will. Building SQL from free text is an injection. A schema with an enum or a strict pattern, or a
// condition that compares the text, makes it no longer free.
//
// A Taint is never changed. A nil Taint describes a value of which nothing is known, except that it holds
// nothing from outside.
type Taint struct {
	// text is set if the value may be free text, or have it as a key.
	text *Origin
	// kinds are all that the value can have, and outside those that it has when it comes from outside.
	// Zero kinds are unknown.
	kinds, outside kind
	// whole is set for a number that is declared an integer.
	whole bool

	fields map[string]*Taint
	// rest describes the items of a list, and the fields of a map that are not listed.
	rest *Taint
	// opaque is set if every member, at any depth, is like the value itself.
	opaque bool

	// anyText, anyOutside and size summarize the value and all its members. sealed computes them.
	anyText    *Origin
	anyOutside bool
	size       int
}

// RequestTaint describes data that a client chooses freely.
func RequestTaint(origin Origin) *Taint {
	return Taint{text: &origin, kinds: kindJSON, outside: kindJSON, opaque: true}.sealed()
}

// NumberTaint describes a number from the environment.
func NumberTaint(whole bool) *Taint {
	return Taint{kinds: kindDouble, outside: kindDouble, whole: whole}.sealed()
}

// IntegerTaint describes a declared integer from the environment, where that is an int.
func IntegerTaint() *Taint { return Taint{kinds: kindInt, outside: kindInt, whole: true}.sealed() }

// MapTaint describes a map with just these fields.
func MapTaint(fields map[string]*Taint) *Taint { return Taint{kinds: kindMap, fields: fields}.sealed() }

// ListTaint describes a list.
func ListTaint(item *Taint) *Taint { return Taint{kinds: kindList, rest: item}.sealed() }

// sealed fills in what covers the members.
func (t Taint) sealed() *Taint {
	t.anyText, t.anyOutside, t.size = t.text, t.text != nil || t.outside != 0, 1
	for _, member := range t.members() {
		if member != nil {
			t.anyText = cmp.Or(t.anyText, member.anyText)
			t.anyOutside = t.anyOutside || member.anyOutside
			t.size += member.size
		}
	}
	if t.size > maxTaintSize {
		return t.Reshaped()
	}
	return &t
}

func (t *Taint) members() []*Taint {
	members := make([]*Taint, 0, len(t.fields)+1)
	for _, name := range slices.Sorted(maps.Keys(t.fields)) {
		members = append(members, t.fields[name])
	}
	return append(members, t.rest)
}

// FreeText returns the origin of some free text in the value, or nil if it holds none.
func (t *Taint) FreeText() *Origin {
	if t == nil {
		return nil
	}
	return t.anyText
}

// IsFromOutside reports whether any part of the value may be.
func (t *Taint) IsFromOutside() bool { return t != nil && t.anyOutside }

// Size counts the parts of the taint, which is what working with it costs.
func (t *Taint) Size() int {
	if t == nil {
		return 0
	}
	return t.size
}

// Reshaped describes a value of unknown shape that is made from this one.
func (t *Taint) Reshaped() *Taint {
	if t.FreeText() == nil {
		return nil
	}
	return Taint{text: t.anyText, opaque: true}.sealed()
}

// BuiltBy returns the taint with its free text attributed to an expression, so that a diagnostic can point
// there. An expression that only passes the text on is named only if no other has been.
func (t *Taint) BuiltBy(e *Expr, at fault.Position) *Taint {
	if t == nil || t.text == nil || (t.text.Source != "" && e.Chain() != nil) {
		return t
	}
	built := *t
	built.text = &Origin{Name: t.text.Name, At: at, Source: e.source}
	return built.sealed()
}

func (t *Taint) possibleKinds() kind {
	if t == nil || t.kinds == 0 {
		return kindDyn
	}
	return t.kinds
}

// Field describes the field of a map.
func (t *Taint) Field(name string) *Taint {
	if t == nil {
		return nil
	}
	if field, listed := t.fields[name]; listed {
		return field
	}
	unlisted := t.unlisted()
	// Only a part of the request itself is named after its path.
	if unlisted == nil || !unlisted.opaque || unlisted.text == nil || unlisted.outside == 0 {
		return unlisted
	}
	named := *unlisted
	named.text = new(*unlisted.text)
	named.text.Name += "." + name
	return named.sealed()
}

func (t *Taint) unlisted() *Taint {
	if t.opaque {
		return t
	}
	return t.rest
}

// Member describes any item of a list, or any field of a map.
func (t *Taint) Member() *Taint {
	if t == nil || t.opaque {
		return t
	}
	members := t.members()
	if t.rest == nil && len(t.fields) > 0 {
		members = members[:len(t.fields)]
	}
	return Either(members...)
}

// With returns the taint of a map that has one more field.
func (t *Taint) With(name string, field *Taint) *Taint {
	changed := Taint{kinds: kindMap}
	if t != nil {
		changed = *t
		changed.rest, changed.opaque = t.unlisted(), false
	}
	fields := make(map[string]*Taint, len(changed.fields)+1)
	maps.Copy(fields, changed.fields)
	fields[name] = field
	changed.fields = fields
	return changed.sealed()
}

// Either describes a value that is one of several.
func Either(taints ...*Taint) *Taint {
	if len(taints) == 0 {
		return nil
	}
	joined := taints[0]
	for _, other := range taints[1:] {
		joined = either(joined, other)
	}
	return joined
}

func either(a, b *Taint) *Taint {
	if a == b {
		return a
	}
	if a == nil || b == nil {
		known := *cmp.Or(a, b)
		known.kinds = 0
		return &known
	}
	joined := Taint{text: cmp.Or(a.text, b.text), kinds: a.possibleKinds() | b.possibleKinds(), outside: a.outside | b.outside, whole: a.whole || b.whole}
	if (a.opaque || b.opaque) && a.size == 1 && b.size == 1 {
		joined.opaque = true
		return joined.sealed()
	}
	joined.fields = make(map[string]*Taint, len(a.fields))
	for _, name := range slices.Concat(slices.Collect(maps.Keys(a.fields)), slices.Collect(maps.Keys(b.fields))) {
		if _, done := joined.fields[name]; !done {
			joined.fields[name] = either(a.Field(name), b.Field(name))
		}
	}
	joined.rest = either(a.unlisted(), b.unlisted())
	return joined.sealed()
}

// Fingerprint is the same for taints that say the same.
func (t *Taint) Fingerprint() uint64 {
	digest := fnv.New64a()
	t.writeTo(digest)
	return digest.Sum64()
}

func (t *Taint) writeTo(digest hash.Hash) {
	if t == nil {
		_, _ = digest.Write([]byte{0})
		return
	}
	_, _ = fmt.Fprint(digest, t.text, t.kinds, t.outside, t.whole, t.opaque, slices.Sorted(maps.Keys(t.fields)))
	for _, member := range t.members() {
		member.writeTo(digest)
	}
}
