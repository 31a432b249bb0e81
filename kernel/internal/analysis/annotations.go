package analysis

import (
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// annotation is an x-telo-* keyword as it is written. Slots have lost the positions, and miss the
// definitions that nothing uses, so these checks read the YAML.
type annotation struct {
	reporter
	manifest.Field
	// schema is the object that holds the keyword, and path leads to it.
	schema *manifest.Node
	path   []string
}

func (a annotation) String() string { return a.Key + " at '" + program.DottedPath(a.path) + "'" }

// visitAnnotations visits the annotations of the schema at a path, but not in the data that it holds.
func (r reporter) visitAnnotations(node *manifest.Node, path []string, visit func(annotation)) {
	var walk func(node *manifest.Node, path []string, reading schema.Reading)
	walk = func(node *manifest.Node, path []string, reading schema.Reading) {
		for i, item := range node.Elements() {
			walk(item, append(path, strconv.Itoa(i)), reading)
		}
		for _, field := range node.Entries() {
			if reading == schema.AsSchema && strings.HasPrefix(field.Key, "x-telo-") {
				visit(annotation{reporter: r, Field: field, schema: node, path: path})
			}
			if under := reading.Under(field.Key); under != schema.AsData {
				walk(field.Value, append(path, field.Key), under)
			}
		}
	}
	walk(node, path, schema.AsSchema)
}

// checkValueTypesIn checks the value types in a resource's types, and in its fields that hold schemas.
func (c *checker) checkValueTypesIn(s *subject) {
	report := c.about(s, topLevel)
	if s.Declares != nil {
		report.visitAnnotations(s.Node.Get("schema"), []string{"schema"}, annotation.checkValueTypes)
		return
	}
	for _, p := range s.places {
		_, isType := p.value.(*program.Type)
		if isType || (p.key == "schema" && p.slot != nil && p.slot != p.parent.slot.Rest) {
			report.visitAnnotations(s.Node.Find(p.path()...), p.path(), annotation.checkValueTypes)
		}
	}
}

func (c *checker) checkAnnotations(kind *program.Kind) {
	report := c.aboutOwnKind(kind)
	for _, field := range []string{"schema", "status", "inputType", "outputType"} {
		report.visitAnnotations(kind.Node.Get(field), []string{field}, annotation.checkValueTypes)
	}
	report.visitAnnotations(kind.Node.Get("schema"), []string{"schema"}, func(a annotation) {
		switch a.Key {
		case "x-telo-type":
			a.checkPathDefault()
		case "x-telo-ref":
			a.checkRef()
		case providesZone:
			a.checkProvides()
		case requiresZone:
			a.checkRequires(kind.Module)
		case violatesZone:
			a.checkViolates()
		}
	})
	c.checkUseConflicts(kind)
	c.checkProjection(kind)
	c.checkRuleDeclarations(kind)
}

func (a annotation) checkRef() {
	if scalar := a.schema.Get("type").Text(); slices.Contains([]string{"string", "number", "integer", "boolean"}, scalar) {
		a.warn("X_TELO_REF_SCALAR_TYPE", a.schema.Locate("type"), "`type: %s` beside %s is left from when references were text; remove it", scalar, a)
	}
	if a.Value.Shape != manifest.Map {
		return
	}
	if len(without(asTexts(a.Value.Get("kind").Value()), func(kind string) bool { return kind == "" })) == 0 {
		a.fail("X_TELO_REF_MISSING_KIND", a.At, "%s declares no 'kind', so it would accept any resource", a)
	}
	use := a.Value.Get("use")
	if use == nil {
		a.fail("X_TELO_REF_MISSING_USE", a.At, "%s declares no 'use'; say what is done with the target: one of %s", a, quoted(allUses()))
		return
	}
	if use.Shape != manifest.Map {
		a.checkUses(use)
		return
	}
	if use.Get("by") != nil && !strings.HasPrefix(use.Get("by").Text(), "/") {
		a.fail("X_TELO_REF_INVALID_USE", use.Locate("by"), "%s: 'by' is not a JSON Pointer to a sibling field, such as '/detach'", a)
	}
	for _, choice := range use.Get("cases").Entries() {
		a.checkUses(choice.Value)
	}
}

func (a annotation) checkUses(node *manifest.Node) {
	uses := node.Items
	if node.Shape != manifest.List {
		uses = []*manifest.Node{node}
	}
	for _, use := range uses {
		if name := use.Text(); !slices.Contains(allUses(), name) {
			a.fixedBy(fault.Nearest(name, allUses())).fail("X_TELO_REF_INVALID_USE", use.At, "%s declares unrecognized use '%s' (the uses are %s)%s",
				a, name, quoted(allUses()), fault.Hint(name, allUses()))
		}
	}
}

// checkUseConflicts finds the unions whose branches disagree on what is done with their target.
func (c *checker) checkUseConflicts(kind *program.Kind) {
	type union struct{ path, uses string }
	var first memo[string, string]
	reported := map[union]bool{}
	c.aboutOwnKind(kind).visitAnnotations(kind.Node.Get("schema"), []string{"schema"}, func(a annotation) {
		use := a.Value.Get("use")
		if a.Key != "x-telo-ref" || use == nil || use.Shape == manifest.Map {
			return
		}
		path := a.path
		if n := len(path); n > 2 && (path[n-2] == "anyOf" || path[n-2] == "oneOf") {
			path = path[:n-2]
		}
		own := union{program.DottedPath(path), strings.Join(slices.Sorted(slices.Values(asTexts(use.Value()))), "|")}
		if other := first.get(own.path, func() string { return own.uses }); other != own.uses && !reported[own] {
			reported[own] = true
			a.fail("X_TELO_REF_USE_CONFLICT", a.Value.Locate("use"),
				"the x-telo-ref branches at '%s' declare disagreeing uses (%s and %s); list the kinds in one annotation, with one 'use'", own.path, other, own.uses)
		}
	})
}

func (a annotation) checkValueTypes() {
	const deprecated = "X_TELO_TYPE_DEPRECATED"
	switch modern := map[string]string{"x-telo-stream": "Telo.Stream", "x-telo-binary": "Telo.Bytes"}[a.Key]; {
	case modern != "" && a.Value.Value() == true:
		a.warn(deprecated, a.At, "`%s: true` is now written `x-telo-type: %s`", a.Key, modern)
	case a.Key != "x-telo-type":
	case a.Value.Text() == "TcpPort" || a.Value.Text() == "UdpPort":
		a.fixedBy("Telo."+a.Value.Text()).warn(deprecated, a.Value.At, "`x-telo-type: %s` is now written `x-telo-type: Telo.%[1]s`", a.Value.Text())
	case a.Value.Shape != manifest.Map:
		a.checkValueTypeName(a.Value.Text(), a.Value.At)
	case a.checkValueTypeName(a.Value.Get("name").Text(), a.Value.Locate("name")):
		a.checkTypeArguments()
	}
}

func (a annotation) checkValueTypeName(name string, at fault.Position) bool {
	known := sortedKeys(typeParameters)
	if !slices.Contains(known, name) {
		a.fixedBy(fault.Nearest(name, known)).fail("X_TELO_TYPE_UNKNOWN", at, "%s: '%s' is not a value type (those are %s)%s", a, name, quoted(known), fault.Hint(name, known))
	}
	return slices.Contains(known, name)
}

// isUnknownKind is false for a kind of an import that failed, which the compiler has reported.
func isUnknownKind(module *program.Module, name string) bool {
	alias, _, _ := strings.Cut(name, ".")
	imported := module.Imports[alias]
	return module.FindKind(name) == nil && (imported == nil || imported.Import != nil)
}
