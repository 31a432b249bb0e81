package analysis

import (
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// globals holds the types of what every expression of a module can read.
type globals struct {
	variables, secrets, ports, module expr.Type
	// resources has every name of the module. statuses has the same fields, and allows others.
	resources, statuses expr.Type
}

func isGlobal(name string) bool {
	return name == "variables" || name == "secrets" || name == "ports" || name == "module" || name == "resources"
}

func (c *checker) globalsOf(module *program.Module) *globals {
	return c.globals.get(module, func() *globals {
		readings, isRoot := c.readings(module), module == c.program.Root
		return &globals{
			variables: inputsType(module, module.Variables, c.supplied(module, "variables")),
			secrets:   inputsType(module, module.Secrets, c.supplied(module, "secrets")),
			ports:     portsType(module.Ports), module: metadataType(module.Metadata),
			resources: expr.Type{Schema: objectOf(readings, false), Loose: !isRoot},
			statuses:  expr.Type{Schema: objectOf(readings, true), Loose: !isRoot},
		}
	})
}

// supplied returns the names that a library's importers pass in a section, declared or not, or true if
// one of them computes the names.
func (c *checker) supplied(library *program.Module, section string) any {
	var names []any
	for _, importer := range c.importers[library] {
		if _, computed := importer.Config.At(section).(*program.Expr); computed {
			return true
		}
		names = append(names, value.List(importer.Config.Map(section).Keys())...)
	}
	return names
}

// inputsType is open if nothing is declared, as in Telo.
func inputsType(module *program.Module, inputs []*program.Input, unlisted any) expr.Type {
	properties := value.NewMap(len(inputs))
	for _, input := range inputs {
		declared := input.Declaration
		if input.HasDefault && input.Default == nil && !module.Proves(input.Section, input.Name) {
			declared = declared.With(expr.OmissibleKeyword, true)
			if declared.Text("type") == "object" && module.Speaks(program.NullableInputs) {
				declared = declared.With("type", []any{"object", "null"})
			}
		}
		properties.Set(input.Name, expr.Type{Schema: declared})
	}
	return expr.Type{Schema: objectOf(properties, len(inputs) == 0).With(expr.UnlistedKeyword, unlisted)}
}

func portsType(ports []*program.Input) expr.Type {
	properties := value.NewMap(len(ports))
	for _, port := range ports {
		brand := "Telo.TcpPort"
		if port.Declaration.Text("protocol") == "udp" {
			brand = "Telo.UdpPort"
		}
		properties.Set(port.Name, value.MapOf("type", "integer", "x-telo-type", brand))
	}
	return withTypedFields(expr.Type{Schema: objectOf(properties, len(ports) == 0)})
}

func metadataType(metadata *value.Map) expr.Type {
	properties := value.NewMap(metadata.Len())
	for key, field := range metadata.All() {
		properties.Set(key, value.NewMap(0))
		if _, isText := field.(string); isText {
			properties.Set(key, typed("string"))
		}
	}
	return withTypedFields(expr.Type{Schema: objectOf(properties, metadata.Len() == 0)})
}

// withTypedFields lets operators rely on the types of an object's fields, if it has any.
func withTypedFields(t expr.Type) expr.Type {
	t.TypedFields = asMap(t.Schema).Map("properties").Len() > 0
	return t
}

// withOpenFields lets each field of an object have properties that it does not declare.
func withOpenFields(t expr.Type) expr.Type {
	properties := asMap(t.Schema).Map("properties").Clone()
	for name, property := range asMap(t.Schema).Map("properties").All() {
		if field, isType := property.(expr.Type); isType {
			properties.Set(name, expr.Type{Schema: asMap(field.Schema).With("additionalProperties", true)})
		}
	}
	t.Schema = asMap(t.Schema).With("properties", properties)
	return t
}

// readings returns the type of resources.<name> for each name. Like Telo, it does not tell a module's
// scopes apart, and lets the root name what any library exports or imports.
func (c *checker) readings(module *program.Module) *value.Map {
	readings, unknown := value.NewMap(len(module.Block.Resources)), value.NewMap(0)
	for resource := range module.Resources() {
		if readings.Has(resource.Name) {
			readings.Set(resource.Name, unknown)
		} else {
			readings.Set(resource.Name, readingOf(resource))
		}
	}
	if module != c.program.Root {
		return readings
	}
	for _, library := range c.program.Modules {
		for _, name := range append(sortedKeys(library.Exports), sortedKeys(library.Imports)...) {
			if !readings.Has(name) {
				readings.Set(name, unknown)
			}
		}
	}
	return readings
}

func readingOf(resource *program.Resource) *value.Map {
	library := resource.Import
	if resource.MayBeAbsent() {
		return readingOfKind(resource.Kind).With("type", []any{"object", "null"}).With(expr.OmissibleKeyword, true)
	}
	if library == nil {
		return readingOfResource(resource)
	}
	exports := value.NewMap(len(library.Exports))
	for name, ref := range library.Exports {
		exports.Set(name, readingOfResource(ref.Target))
	}
	return objectOf(exports, true)
}

// readingOfKind knows only the fields of a need, and observed state: no schema describes the rest of a snapshot.
func readingOfKind(kind *program.Kind) *value.Map {
	if kind != nil && kind.NeedType != nil {
		return readingOfNeed(kind.NeedType)
	}
	if kind == nil || kind.Status == nil {
		return value.NewMap(0)
	}
	status := asMap(kind.Status.Document).With("additionalProperties", false)
	return objectOf(value.MapOf("status", expr.Type{Schema: status}), true)
}

// selfOf returns the type of `self` in the body of a kind.
func (c *checker) selfOf(kind *program.Kind) expr.Type {
	return c.selves.get(kind, func() expr.Type {
		properties := c.withReadings(kind.Document, kind.Slots()).Map("properties").Merge(value.MapOf(
			"name", typed("string"), "kind", typed("string"), "metadata", objectOf(value.MapOf("name", typed("string")), true)))
		return expr.Type{Schema: objectOf(properties, false), Within: schema.Root(kind.Document)}
	})
}

// withReadings replaces the reference slots of a schema by what an expression reads through them.
func (c *checker) withReadings(declared *value.Map, slot *program.Slot) *value.Map {
	switch {
	case slot == nil:
		return declared
	case len(slot.Kinds) == 1:
		return readingOfKind(c.kindsByID[slot.Kinds[0]])
	case slot.Kinds != nil:
		return value.NewMap(0)
	case declared.Map("properties") == nil:
		return declared
	}
	properties := declared.Map("properties").Clone()
	for key, property := range declared.Map("properties").All() {
		properties.Set(key, c.withReadings(asMap(property), slot.Field(key)))
	}
	return declared.With("properties", properties)
}
