package analysis

import (
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	jsonschema "github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	contextFromKeyword = "x-telo-context-from"
	elementFromKeyword = "x-telo-context-element-from"
)

// contextSite is an x-telo-context as it applies to one resource.
type contextSite struct {
	*checker
	owner *subject
	// entry is what relative paths start from: the list item that the context lies in, such as a
	// route, or else the resource.
	entry *place
}

// contextVariables returns the variables that the x-telo-context at a place gives to s. Without a
// context, steps still see the inputs of their resource.
func (c *checker) contextVariables(s *subject, at *place) map[string]expr.Type {
	variables := map[string]expr.Type{}
	if at == nil {
		if c.stepsOf(s).Schema != nil && s.Resource != s.module().Document {
			variables["inputs"] = loosened(c.declaredType(s.Input))
		}
		return variables
	}
	site := contextSite{checker: c, owner: s, entry: s.root}
	for p := at; p != nil && p.owner == s; p = p.parent {
		if p.isItem() {
			site.entry = p
		}
	}
	declared := asMap(at.annotation(contextKeyword))
	context := site.resolve(declared)
	for name, bound := range s.Config.Map(declared.Text(bindingsKeyword)).All() {
		variables[name] = typeOfCopy(context, bound)
	}
	for _, name := range asMap(context.Schema).Map("properties").Keys() {
		variables[name], _ = context.Field(name)
	}
	return variables
}

// typeAt returns the type that a chain of fields reads, or dyn.
func typeAt(t expr.Type, chain []string) expr.Type {
	if chain == nil {
		return expr.Type{}
	}
	found, _ := t.Field(chain...)
	return found
}

// typeOfCopy returns the type of a binding or a value step that only passes on a part of t.
func typeOfCopy(t expr.Type, v any) expr.Type {
	copied := typeAt(t, chainOf(v))
	copied.Loose = copied.Loose || isTagged(v)
	return copied
}

func loosened(t expr.Type) expr.Type {
	t.Loose = true
	return t
}

// resolve fills in the parts of a context that the resource's own configuration decides.
func (site contextSite) resolve(schema *value.Map) expr.Type {
	switch {
	case schema.Has(contextFromKeyword):
		return site.extended(schema, site.entry.at(segments(schema.Text(contextFromKeyword))...).value)
	case schema.Has(elementFromKeyword):
		return site.collection(schema.Text(elementFromKeyword)).Item()
	case schema.Has(itemOfKeyword):
		return site.itemOf(schema.Text(itemOfKeyword))
	case schema.Has("x-telo-context-collection-from"):
		return site.collection(schema.Text("x-telo-context-collection-from"))
	case schema.Has("x-telo-context-from-root") || schema.Has("x-telo-context-from-ref-kind"):
		return site.fromRoot(schema)
	case schema.Has("x-telo-context-ref-from"):
		return site.fromReference(schema.Text("x-telo-context-ref-from"))
	case schema.Map("properties") == nil:
		return expr.Type{Schema: schema}
	}
	site.effort += schema.Map("properties").Len()
	properties := value.NewMap(schema.Map("properties").Len())
	for name, property := range schema.Map("properties").All() {
		// A stream is being read by the controller, so it is not on offer as a whole.
		if t := site.resolve(asMap(property)); !t.IsStream() || !asMap(property).Has("x-telo-context-collection-from") {
			properties.Set(name, t)
		}
	}
	return expr.Type{Schema: schema.With("properties", properties)}
}

// extended adds to a schema the properties of a type, or a map of properties, and closes it.
func (site contextSite) extended(schema *value.Map, source any) expr.Type {
	declared := site.typeIn(source)
	document := asMap(declared.Schema)
	added, open := document.Map("properties"), document.At("additionalProperties") == true
	switch {
	case added != nil:
	case asMap(source) != nil && document == nil:
		added = asMap(source)
	case source != nil || !schema.Has("properties"):
		// Telo refuses every read of inputs that have no type, though it would work.
		open = true
	}
	site.effort += schema.Map("properties").Len() + added.Len()
	properties := schema.Map("properties").Clone()
	within := jsonschema.Root(document)
	for name, property := range added.All() {
		properties.Set(name, expr.Type{Schema: property, Within: within})
	}
	closed := schema.Merge(objectOf(properties, open))
	if document == nil {
		closed.Set(expr.UnlistedKeyword, site.listedElsewhere(schema.Text(contextFromKeyword)))
	} else if document.At("additionalProperties") != false || document.Has("patternProperties") {
		closed.Set(expr.UnlistedKeyword, true)
	}
	return expr.Type{Schema: closed, Loose: declared.Loose}
}

// listedElsewhere returns the fields that any of the kind's contexts gives the variable that comes from a
// path. A route's `returns` lists less of `request` than its `inputs`, and gets the same value.
func (site contextSite) listedElsewhere(path string) []any {
	var names []any
	slots := site.owner.Kind.Slots().All()
	site.effort += len(slots)
	for _, slot := range slots {
		context, _ := slot.Annotation(contextKeyword)
		for _, variable := range asMap(context).Map("properties").Values() {
			if asMap(variable).Text(contextFromKeyword) == path {
				names = append(names, value.List(asMap(variable).Map("properties").Keys())...)
			}
		}
	}
	return names
}

// typeIn returns the type that a value of a configuration stands for, or dyn.
func (c *checker) typeIn(v any) expr.Type {
	switch v := v.(type) {
	case *program.Type:
		return c.declaredType(v)
	case *program.Ref:
		if v.Target != nil {
			return c.declaredType(v.Target.Declares)
		}
	case *value.Map:
		if v.Map("schema") != nil {
			return expr.Type{Schema: v.Map("schema")}
		}
		if asTexts(v.At("type")) != nil && v.Map("type") == nil || v.Map("properties") != nil {
			return expr.Type{Schema: v}
		}
	}
	return expr.Type{}
}

// collection returns the type of a field that does nothing but read one of the resource's inputs.
func (site contextSite) collection(field string) expr.Type {
	inputs := site.typeIn(site.owner.Config.At("inputType"))
	return typeAt(expr.Type{Schema: objectOf(value.MapOf("inputs", inputs), false)}, chainOf(site.owner.Config.At(field)))
}

func (site contextSite) fromRoot(schema *value.Map) expr.Type {
	if path := schema.Text("x-telo-context-from-root"); path != "" {
		if t := site.typeIn(site.owner.root.at(segments(path)...).value); t.Schema != nil {
			return t
		}
	}
	for _, source := range asTexts(schema.At("x-telo-context-from-ref-kind")) {
		path, field, _ := strings.Cut(source, "#")
		if kind := site.owner.module().FindKind(asText(site.owner.root.at(segments(path)...).value)); kind != nil {
			if t := map[string]*program.Type{"inputType": kind.Input, "outputType": kind.Output}[field]; t != nil {
				return site.declaredType(t)
			}
		}
	}
	return expr.Type{}
}

// fromReference reads a path such as handler/outputType, whose first step is a reference.
func (site contextSite) fromReference(path string) expr.Type {
	field, rest, _ := strings.Cut(path, "/")
	target := site.subjects[site.entry.at(field).target()]
	if target == nil {
		return expr.Type{}
	}
	own := target.root.at(segments(rest)...).value
	t := site.typeIn(own)
	if declared := map[string]*program.Type{"inputType": target.Input, "outputType": target.Output}[rest]; declared != nil {
		t = site.declaredType(declared)
	}
	if own == nil {
		t.Loose = t.Loose || target.Kind.Node.Get(rest) == nil
	}
	t.Loose = t.Loose || target.standing&(documents|exported) == 0 || site.owner.standing == exported
	return t
}
