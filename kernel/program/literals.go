package program

import (
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// A duration, a timestamp, a URL or bytes is written as text. The compiler reads that text wherever a
// schema gives a literal such a type, so a boot and every check see the value. What an expression gives
// is never read this way.

// decodeLiterals runs once the module's references and types are resolved.
func (m *moduleCompiler) decodeLiterals() {
	module := m.module
	if module.Builtin != nil && m.Validators == nil {
		// Decoding would compile schemas at every start of the process. Built-in bodies do without it, by
		// writing such values as expressions.
		return
	}
	for _, input := range slices.Concat(module.Variables, module.Secrets) {
		if input.Schema == nil {
			input.Schema = m.libraryInputSchema(input)
		}
		input.Default = m.decoded(input.Schema, input.Default, "")
	}
	m.decodeCalls(module.Document)
	for resource := range module.Resources() {
		if resource.Kind == nil || resource.Declares != nil || resource.Given != nil {
			continue
		}
		m.decodeAt(resource, nil, resource.Kind.Schema(), resource.Version)
		m.decodeCalls(resource)
		m.decodeTypedFields(resource, resource.Kind.Slots(), resource.Config, nil)
		if resource.Import != nil {
			m.decodeSupplied(resource, "variables", resource.Import.Variables)
			m.decodeSupplied(resource, "secrets", resource.Import.Secrets)
		}
	}
	for _, kind := range module.Kinds {
		m.decodeMapping(kind)
	}
}

// libraryInputSchema returns nil for an input whose values need no conversion.
func (m *moduleCompiler) libraryInputSchema(input *Input) *schema.Schema {
	declared, err := schema.New(input.Declaration.Without("env", "default"), m.resolve)
	if err != nil || (!declared.HasValueTypes() && !m.module.Speaks(DeclaredIntegers)) {
		return nil
	}
	return declared
}

// decoded returns v with its literals converted to the value types that a schema declares.
func (m *moduleCompiler) decoded(declared *schema.Schema, v any, version string) any {
	if !declared.HasValueTypes() {
		return v
	}
	if m.Validators != nil {
		// The schema then uses the stored validator. Its mistakes are reported elsewhere.
		_, _ = m.Validators.Persisted(declared)
	}
	return declared.DecodeLiterals(v, version)
}

func (m *moduleCompiler) decodeAt(resource *Resource, path []string, declared *schema.Schema, version string) {
	written := schema.AtPointer(resource.Config, path...)
	if written == nil || !declared.HasValueTypes() {
		return
	}
	decoded := keepEmbedded(resource.Node.Find(path...), written, m.decoded(declared, written, version))
	resource.Config, _ = value.ReplaceAt(resource.Config, path, decoded).(*value.Map)
}

// keepEmbedded puts back what `!include-text` gave, wherever decoding has changed it. A file's content is
// meant as it is, and not as base64 or a duration.
func keepEmbedded(node *manifest.Node, written, decoded any) any {
	if node != nil && node.Tag == manifest.TagIncludeText {
		return written
	}
	switch decoded := decoded.(type) {
	case *value.Map:
		if decoded == written {
			break
		}
		members := slices.Clone(decoded.Values())
		for i, key := range decoded.Keys() {
			members[i] = keepEmbedded(node.Get(key), schema.AtPointer(written, key), members[i])
		}
		return decoded.Refill(members)
	case []any:
		items, nodes := slices.Clone(decoded), node.Elements()
		for i := range min(len(items), len(nodes)) {
			items[i] = keepEmbedded(nodes[i], schema.AtPointer(written, strconv.Itoa(i)), items[i])
		}
		return items
	}
	return decoded
}

// LateCall is a call in a kind's body whose target depends on the instance. Its literal inputs can be
// decoded only in a boot, once the target's contract is known.
type LateCall struct {
	// Target and Inputs are paths in the configuration.
	Target, Inputs []string
}

// decodeCalls reads the inputs that go with each reference, by the contract of its target. A call whose
// target is not known yet is left to the boot.
func (m *moduleCompiler) decodeCalls(resource *Resource) {
	later := func(target []string) {
		if inputs := inputsPath(resource, target); inputs != nil {
			resource.LateCalls = append(resource.LateCalls, LateCall{Target: target, Inputs: inputs})
		}
	}
	for _, ref := range resource.Refs {
		switch {
		case ref.Sibling != nil:
			later(ref.Path)
		case ref.Target != nil && ref.Target.Input.schema().HasValueTypes():
			if path := inputsPath(resource, ref.Path); path != nil {
				m.decodeAt(resource, path, ref.Target.Input.Schema, ref.Target.Version)
			}
		}
	}
	for _, e := range resource.Exprs {
		if resource.Block.Definition != nil && e.SelfPath() != nil {
			later(e.Path)
		}
	}
}

// inputsPath returns the place of the inputs that go with the reference at a path, or nil if that place
// takes no reference or no inputs.
func inputsPath(resource *Resource, reference []string) []string {
	// The holder is the nearest object above the reference.
	var holder []string
	var holderSlot *Slot
	var at any = resource.Config
	slot := resource.Kind.Slots()
	for i, key := range reference {
		if _, isMap := at.(*value.Map); isMap {
			holder, holderSlot, slot = reference[:i:i], slot, slot.Field(key)
		} else {
			slot = slot.Item()
		}
		at = schema.AtPointer(at, key)
	}
	if slot == nil || slot.Kinds == nil {
		return nil
	}
	for _, sub := range slot.Schemas {
		if pointer := sub.Node.Map("x-telo-ref").Text("inputs"); len(pointer) > 1 && strings.HasPrefix(pointer, "/") {
			return append(holder, schema.PointerKeys(pointer)...)
		}
	}
	if holderSlot != nil {
		for key, field := range holderSlot.Fields {
			if role, _ := field.Annotation("x-telo-topology-role"); role == "inputs" {
				return append(holder, key)
			}
		}
	}
	return nil
}

// decodeTypedFields reads the fields that must have the type that another field declares.
func (m *moduleCompiler) decodeTypedFields(resource *Resource, slot *Slot, v any, path []string) {
	if slot == nil || slot.Steps || (path == nil && !slices.ContainsFunc(resource.Config.Values(), namesValueTypes)) {
		return
	}
	if field, found := slot.Annotation("x-telo-value-schema-from"); found {
		name, _ := field.(string)
		declared, _ := resource.Config.At(name).(*Type)
		m.decodeAt(resource, path, declared.schema(), "")
		return
	}
	object, _ := v.(*value.Map)
	for key, member := range object.All() {
		m.decodeTypedFields(resource, slot.Field(key), member, append(path, key))
	}
	items, _ := v.([]any)
	for i, item := range items {
		m.decodeTypedFields(resource, slot.Item(), item, append(path, strconv.Itoa(i)))
	}
}

func namesValueTypes(field any) bool {
	declared, _ := field.(*Type)
	return declared.schema().HasValueTypes()
}

func (m *moduleCompiler) decodeSupplied(imported *Resource, section string, inputs []*Input) {
	for _, input := range inputs {
		m.decodeAt(imported, []string{section, input.Name}, input.Schema, "")
	}
}

// decodeMapping reads a kind's `inputs`, by the contract of the resource that serves its calls.
func (m *moduleCompiler) decodeMapping(kind *Kind) {
	body := kind.Body
	if body == nil || body.Block.Definition != kind || body.Mapping == nil {
		return
	}
	var served *Resource
	if target := body.Targets["invoke"]; target != nil {
		served = body.Block.Lookup(target.Name)
	} else if body.Inherits && len(body.Block.Resources) > 0 {
		served = body.Block.Resources[0]
	}
	if served != nil {
		m.decodeAt(body.Mapping, []string{"inputs"}, served.Input.schema(), served.Version)
	}
}

// ValueTypeCode returns the code of a literal that its value type refuses, or else the general one.
func ValueTypeCode(violation schema.Violation, general string) string {
	switch violation.Keyword {
	case schema.RelativePathKeyword:
		return "HOST_PATH_RELATIVE"
	case schema.URLKeyword:
		return "URL_INVALID"
	}
	return general
}
