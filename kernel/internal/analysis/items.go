package analysis

import (
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// itemOfKeyword gives a variable the type of the items of a field, which holds a list or a map.
	itemOfKeyword = "x-telo-context-item-of"
	// snapshotKeyword lists the fields that expressions can read of a kind's resources. One that has
	// withKeyword or withoutKeyword is there only if the configuration has, or lacks, the field that this names.
	snapshotKeyword, withKeyword, withoutKeyword = "x-telo-snapshot", "x-telo-with", "x-telo-without"
)

// itemOf returns the type of `item`. That of a map has a key and a value.
func (site contextSite) itemOf(field string) expr.Type {
	switch written := site.owner.Config.At(field).(type) {
	case []any:
		return commonType(written)
	case *value.Map:
		return entryOf(commonType(written.Values()))
	case *program.Expr:
		if len(written.Parts) == 1 {
			env := site.newEnv(site.owner, envKey{closed: true, guided: true})
			collection, _ := written.Parts[0].Check(env)
			if member, isMap := collection.Member(env); isMap {
				return entryOf(member)
			} else if member.Schema != nil {
				return member
			}
		}
	}
	return expr.Type{}
}

func entryOf(member expr.Type) expr.Type {
	return expr.Type{Schema: objectOf(value.MapOf("key", typed("string"), "value", member), false)}
}

// commonType returns what is true of all of some values that are written out. Of maps it knows which
// fields any of them has.
func commonType(members []any) expr.Type {
	var texts, maps int
	fields := value.NewMap(0)
	for _, member := range members {
		switch member := member.(type) {
		case string:
			texts++
		case *value.Map:
			maps++
			for _, key := range member.Keys() {
				fields.Set(key, value.NewMap(0))
			}
		}
	}
	switch len(members) {
	case 0:
	case texts:
		return expr.Type{Schema: typed("string")}
	case maps:
		return expr.Type{Schema: objectOf(fields, false)}
	}
	return expr.Type{}
}

// readingOfResource is readingOfKind, unless the kind describes its snapshot.
func readingOfResource(resource *program.Resource) *value.Map {
	for kind := resource.Kind; kind != nil && (kind.Body == nil || kind.Body.Inherits); kind = kind.Parent {
		described := kind.Document.Map(snapshotKeyword)
		if described == nil {
			continue
		}
		fields := value.NewMap(described.Len())
		for name, field := range described.All() {
			with, without := asMap(field).Text(withKeyword), asMap(field).Text(withoutKeyword)
			// A `base` decides the parent's configuration, and `self` may leave a field unset.
			_, isComputed := resource.Config.At(without).(*program.Expr)
			if resource.Kind.Body != nil || (with == "" || resource.Config.Has(with)) && (isComputed || !resource.Config.Has(without)) {
				fields.Set(name, field)
			}
		}
		return objectOf(fields, false)
	}
	return readingOfKind(resource.Kind)
}
