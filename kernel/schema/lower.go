package schema

import (
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// lowerer turns the library's schemas into nodes. The first node is the root.
type lowerer struct {
	library   *jsonschema.Compiler
	documents map[string]any
	lowered   map[scoped]*node
	anchors   map[string]map[string]*jsonschema.Schema
	nodes     []*node
	// unfinished holds the nodes that are being lowered.
	unfinished map[*node]bool
	err        error
}

type scoped struct {
	schema *jsonschema.Schema
	scope  *scope
}

func newLowerer(library *jsonschema.Compiler, documents map[string]any) *lowerer {
	return &lowerer{
		library: library, documents: documents,
		unfinished: map[*node]bool{}, lowered: map[scoped]*node{}, anchors: map[string]map[string]*jsonschema.Schema{},
	}
}

func (l *lowerer) resolve(location string) *jsonschema.Schema {
	resolved, err := l.library.Compile(location)
	if err != nil && l.err == nil {
		l.err = libraryError(err)
	}
	return resolved
}

// subschema is one schema being lowered. Its source has what the library does not keep: the order
// of keys, our own values and Telo's keywords. The source of a built-in metaschema is nil.
type subschema struct {
	*jsonschema.Schema
	*lowerer
	source *value.Map
	scope  *scope
}

// lower returns the node of a schema. The node is registered before its children are lowered, which is what
// ends the walk of a recursive schema.
func (l *lowerer) lower(schema *jsonschema.Schema, outer *scope) *node {
	if schema == nil || l.err != nil {
		return nil
	}
	source, resource := l.locate(schema.Location)
	s := subschema{schema, l, source, outer.enter(resource, l.anchorsOf(resource))}
	if len(s.scope.anchors) > maxAnchors {
		l.err = fault.Limit("a schema may have %d dynamic anchors in scope", maxAnchors)
	}
	if known := l.lowered[scoped{schema, s.scope}]; known != nil {
		return known
	}
	n := l.add()
	l.lowered[scoped{schema, s.scope}] = n
	l.unfinished[n] = true
	defer delete(l.unfinished, n)
	if fallback, found := source.Get("default"); found {
		n.fallback = []any{fallback}
	}
	switch {
	case s.Bool != nil:
		n.mode = modeOf(*s.Bool)
	case source.Text(valueTypeKeyword) == StreamType:
		n.mode = streamSlot
	case s.Enum != nil && len(s.Enum.Values) == 0:
		n.mode = nothing
	default:
		s.lowerTypes(n)
		s.lowerChoices(n)
		n.logic, n.number, n.text = s.logic(), s.number(), s.text()
		n.list, n.object = s.list(), s.object()
		s.lowerValueType(n)
		// Take the default of the $ref's target, unless that target encloses this schema. Its default
		// would then be filled inside itself without end.
		if target := s.child(s.Ref); n.fallback == nil && target != nil && !l.unfinished[target] {
			n.fallback = target.fallback
		}
	}
	return n
}

func (l *lowerer) add() *node {
	if len(l.nodes) == maxNodes {
		l.err = fault.Limit("a schema may compile to %d checks", maxNodes)
	}
	l.nodes = append(l.nodes, &node{})
	return l.nodes[len(l.nodes)-1]
}

func modeOf(accepts bool) mode {
	if accepts {
		return anything
	}
	return nothing
}

// child lowers a field that the library gives as nil, a bool or a schema.
func (s subschema) child(field any) *node {
	switch field := field.(type) {
	case bool:
		n := s.add()
		n.mode = modeOf(field)
		return n
	case *jsonschema.Schema:
		return s.lower(field, s.scope)
	}
	return nil
}

func (s subschema) children(schemas []*jsonschema.Schema) []*node {
	var nodes []*node
	for _, schema := range schemas {
		if n := s.child(schema); n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (s subschema) lowerTypes(n *node) {
	var names []string
	if s.Types != nil {
		names = typeNames(s.source)
		if names == nil {
			names = s.Types.ToStrings()
		}
	}
	nullable := s.source.At("nullable") == true || slices.Contains(names, "null")
	valueType := s.source.Text(valueTypeKeyword)
	if valueType == BytesType {
		names = []string{"bytes"}
	}
	if nullable && names != nil && !slices.Contains(names, "null") {
		names = append(names, "null")
	}
	for _, name := range names {
		n.declared = append(n.declared, typeNamed(name))
		n.types |= typeNamed(name)
	}
	if valueType == TCPPortType {
		n.form = integerType
	} else if slices.Contains(names, "integer") != slices.Contains(names, "number") {
		n.form = n.types & numberType
	}
}

func (s subschema) lowerChoices(n *node) {
	if s.Const != nil {
		n.constant = []any{s.data("const", *s.Const)}
	}
	if s.Enum != nil {
		n.enum, _ = s.data("enum", s.Enum.Values).([]any)
	}
}

func (s subschema) data(keyword string, native any) any {
	if original, found := s.source.Get(keyword); found {
		return original
	}
	return value.FromNative(native)
}

func (s subschema) logic() *logicRules {
	rules := &logicRules{
		all:   s.children(append([]*jsonschema.Schema{s.Ref, s.dynamicTarget()}, s.AllOf...)),
		anyOf: s.children(s.AnyOf), oneOf: s.children(s.OneOf), not: s.child(s.Not),
		condition: s.child(s.If), then: s.child(s.Then), otherwise: s.child(s.Else),
		local: s.Ref != nil && strings.HasPrefix(s.source.Text("$ref"), "#"),
	}
	return keep(rules, rules.all != nil || rules.anyOf != nil || rules.oneOf != nil || rules.not != nil || rules.condition != nil)
}

func (s subschema) number() *numberRules {
	rules := &numberRules{
		minimum: number(s.Minimum), maximum: number(s.Maximum),
		above: number(s.ExclusiveMinimum), below: number(s.ExclusiveMaximum), multipleOf: number(s.MultipleOf),
	}
	if format := s.source.Text("format"); format == "int32" || format == "int64" {
		rules.format = format
	}
	return keep(rules, *rules != numberRules{})
}

func number(exact *big.Rat) any {
	switch {
	case exact == nil:
		return nil
	case exact.IsInt() && exact.Num().IsInt64():
		return value.Whole(exact.Num().Int64())
	case exact.IsInt() && exact.Num().IsUint64():
		return exact.Num().Uint64()
	}
	nearest, _ := exact.Float64()
	return nearest
}

func (s subschema) text() *textRules {
	rules := &textRules{length: s.span("Length", s.MinLength, s.MaxLength)}
	if s.Pattern != nil {
		rules.pattern = &pattern{source: s.Pattern.String()}
	}
	if format := s.source.Text("format"); textFormat(format) != nil {
		rules.format = format
	}
	return keep(rules, *rules != textRules{length: countRange{0, unlimited}})
}

// span reads a pair such as minLength and maxLength. The library lets a huge count overflow.
func (s subschema) span(noun string, least, most *int) countRange {
	read := func(keyword string, count *int, absent int) int {
		if count == nil {
			return absent
		}
		if written, _ := value.AsFloat(s.source.At(keyword)); written > unlimited {
			return unlimited
		}
		return *count
	}
	return countRange{read("min"+noun, least, 0), read("max"+noun, most, unlimited)}
}

func (s subschema) list() *listRules {
	prefix, rest := s.PrefixItems, any(s.Items2020)
	if tuple, isTuple := s.Items.([]*jsonschema.Schema); isTuple {
		prefix, rest = tuple, s.AdditionalItems
	} else if s.DraftVersion < 2020 {
		rest = s.Items
		for i := range s.source.List("prefixItems") {
			prefix = append(prefix, s.resolve(s.Location+"/prefixItems/"+strconv.Itoa(i)))
		}
	}
	rules := &listRules{
		length: s.span("Items", s.MinItems, s.MaxItems), unique: s.UniqueItems,
		prefix: s.children(prefix), rest: s.child(rest), unevaluated: s.child(s.UnevaluatedItems),
		contains: s.child(s.Contains), matches: s.span("Contains", s.MinContains, s.MaxContains),
		containsEvaluates: s.DraftVersion >= 2020,
	}
	if s.MinContains == nil {
		rules.matches.least = 1
	}
	return keep(rules, rules.length != countRange{0, unlimited} || rules.unique || rules.prefix != nil ||
		rules.rest != nil || rules.unevaluated != nil || rules.contains != nil)
}

func (s subschema) object() *objectRules {
	rules := &objectRules{
		size: s.span("Properties", s.MinProperties, s.MaxProperties), required: s.Required,
		names: inOrder(s.Properties, s.source.Map("properties")),
	}
	for _, name := range rules.names {
		property := s.child(s.Properties[name])
		rules.properties = append(rules.properties, property)
		rules.hasDefault = rules.hasDefault || property != nil && property.fallback != nil
	}
	rules.buildIndex()
	patterned := map[string]*jsonschema.Schema{}
	for compiled, schema := range s.PatternProperties {
		patterned[compiled.String()] = schema
	}
	for _, source := range inOrder(patterned, s.source.Map("patternProperties")) {
		rules.patterns = append(rules.patterns, patternProperty{&pattern{source: source}, s.child(patterned[source])})
	}
	rules.additional, rules.unevaluated = s.child(s.AdditionalProperties), s.child(s.UnevaluatedProperties)
	rules.nameRule = s.child(s.PropertyNames)
	rules.dependencies = slices.Concat(
		dependencies(s, s.Dependencies), dependencies(s, s.DependentRequired), dependencies(s, s.DependentSchemas))
	return keep(rules, rules.size != countRange{0, unlimited} || s.Required != nil || s.Properties != nil || rules.patterns != nil ||
		rules.additional != nil || rules.unevaluated != nil || rules.nameRule != nil || len(rules.dependencies) > 0)
}

func dependencies[T any](s subschema, byName map[string]T) []dependency {
	var lowered []dependency
	for _, name := range inOrder(byName, nil) {
		required, _ := any(byName[name]).([]string)
		lowered = append(lowered, dependency{name, required, s.child(byName[name])})
	}
	return lowered
}

// inOrder returns the keys of a map that the library read from written, or else sorts them.
func inOrder[T any](read map[string]T, written *value.Map) []string {
	if len(read) == written.Len() {
		return written.Keys()
	}
	return slices.Sorted(maps.Keys(read))
}

// keep returns a group of rules if it is used, and otherwise nil, so that a check skips it.
func keep[T any](rules *T, used bool) *T {
	if used {
		return rules
	}
	return nil
}
