package expr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	jsonschema "github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// maxFitSteps bounds one comparison of schemas, which may be recursive. What lies beyond fits.
const maxFitSteps = 1000

// Fit returns the problem if no value of type t can suit field. t is a result of Check, or a type
// that is declared elsewhere. The message has no subject: it starts like "returns 'int' but".
func (t Type) Fit(field Type, env Env) []Problem {
	f := fitter{env: env}
	if t.kinds != 0 && !f.admits(field, t) {
		message := fmt.Sprintf("returns '%s' but the field expects '%s'", t.describe(), describeSchema(env.follow(field).schema()))
		return []Problem{{Code: CodeTypeError, Message: message, MayRun: true}}
	}
	if conflict := f.conflict(t, field, ""); conflict != "" {
		return []Problem{{Code: CodeTypeArgumentMismatch, Message: "produces a value whose type arguments disagree with the field's: " + conflict, MayRun: true}}
	}
	return nil
}

func (t Type) describe() string {
	if t.kinds == kindNumber && t.ValueType() == "" {
		return "number"
	}
	return cmp.Or(t.ValueType(), t.kinds.String())
}

type fitter struct {
	env   Env
	steps int
}

func (f *fitter) exhausted() bool {
	f.steps++
	return f.steps > maxFitSteps
}

// branches returns the alternatives of a union, or nil.
func (t Type) branches() []Type {
	var types []Type
	for _, branch := range slices.Concat(t.schema().List("anyOf"), t.schema().List("oneOf")) {
		types = append(types, t.child(branch))
	}
	return types
}

func describeSchema(schema *value.Map) string {
	name, _ := jsonschema.ValueType(schema)
	return cmp.Or(name, strings.Join(typeNames(schema), "|"), "another type")
}

// admits compares the static type of a result with a field.
func (f *fitter) admits(field, result Type) bool {
	schema := field.schema()
	wanted, _ := jsonschema.ValueType(schema)
	got, _ := jsonschema.ValueType(result.schema())
	switch {
	case f.exhausted() || schema.Has("allOf"):
		return true
	case isPort(wanted) && isPort(got):
		return wanted == got
	case wanted != "" && kindOfSchema(schema)&result.kinds != 0 && !isPort(wanted):
		return true
	case wanted == jsonschema.URLType:
		return result.kinds&(kindString|kindMap|kindOptional|kindNull) != 0
	case valueKinds[wanted] != 0:
		return result.kinds&(kindOptional|kindNull) != 0
	case field.branches() != nil:
		return slices.ContainsFunc(field.branches(), func(branch Type) bool { return f.admits(branch, result) })
	}
	// Kinds that JSON lacks are left to the validator.
	admitted := kindTimestamp | kindDuration | kindURL | kindOptional | kindType | kindStream
	for _, name := range typeNames(schema) {
		admitted |= kindOfJSON(name)
		switch name {
		case "integer", "number":
			admitted |= kindInt | kindUint
		case "string":
			admitted |= kindBytes
		}
	}
	return !schema.Has("type") || admitted&result.kinds != 0
}

// conflict compares two schemas, and describes the first place where they cannot agree.
func (f *fitter) conflict(source, target Type, path string) string {
	source, target = f.env.follow(source), f.env.follow(target)
	from, to := source.schema(), target.schema()
	if from == nil || to == nil || source.Loose || target.Loose || from.Has("allOf") || to.Has("allOf") || f.exhausted() {
		return ""
	}
	if sources := source.branches(); sources != nil {
		return leastConflict(sources, func(branch Type) string { return f.conflict(branch, target, path) })
	}
	if targets := target.branches(); targets != nil {
		return leastConflict(targets, func(branch Type) string { return f.conflict(source, branch, path) })
	}
	if differ(from, to) {
		return fmt.Sprintf("%s: type mismatch: source is '%s', target expects '%s'", cmp.Or(path, "/"), describeSchema(from), describeSchema(to))
	}
	if got, wanted := entryOf(from), entryOf(to); got != "" && wanted != "" && got != wanted && path != "" {
		return fmt.Sprintf("%s: the source is a %s, and the target a %s", path, got, wanted)
	}
	if name, _ := jsonschema.ValueType(from); name != "" {
		return f.conflict(source.element(), target.element(), path+"<of>")
	}
	if conflict := f.conflict(source.child(from.At("items")), target.child(to.At("items")), path+"[]"); conflict != "" {
		return conflict
	}
	return f.requiredConflict(source, target, path)
}

// entryOf returns what a host path must name. CheckHostPath compares that for a whole value.
func entryOf(schema *value.Map) string {
	_, arguments := jsonschema.ValueType(schema)
	return arguments.Text("entry")
}

func leastConflict(branches []Type, compare func(Type) string) (conflict string) {
	for _, branch := range branches {
		conflict = compare(branch)
		if conflict == "" {
			break
		}
	}
	return conflict
}

func differ(from, to *value.Map) bool {
	source, _ := jsonschema.ValueType(from)
	target, _ := jsonschema.ValueType(to)
	if source != "" && target != "" {
		return source != target
	}
	if target == jsonschema.URLType {
		return kindOfSchema(from)&(kindString|kindMap) == 0
	}
	if (source == "" && from.Text("type") == "") || (target == "" && to.Text("type") == "") {
		return false
	}
	a, b := kindOfSchema(from), kindOfSchema(to)
	return a&b == 0 && (a&kindNumber == 0 || b&kindNumber == 0)
}

// element returns the type that a stream yields.
func (t Type) element() Type {
	_, arguments := jsonschema.ValueType(t.schema())
	if name := arguments.Text("of"); name != "" {
		return t.child(value.MapOf("x-telo-type", name))
	}
	return t.child(arguments.At("of"))
}

func (f *fitter) requiredConflict(source, target Type, path string) string {
	offered := source.schema().Map("properties")
	if offered == nil {
		return ""
	}
	for _, required := range target.schema().List("required") {
		name := as[string](required)
		property, found := offered.Get(name)
		if !found {
			return fmt.Sprintf("%s/%s: required by target but missing from source", path, name)
		}
		wanted := target.child(target.schema().Map("properties").At(name))
		if conflict := f.conflict(source.child(property), wanted, path+"/"+name); conflict != "" {
			return conflict
		}
	}
	return ""
}
