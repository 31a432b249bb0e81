package program

import (
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// checkMigrations checks the rules of a library that is itself being checked. Its importers trust them.
func (m *moduleCompiler) checkMigrations() {
	if m.isImported() {
		return
	}
	for _, rule := range m.module.migrations {
		if document := m.module.document(rule.rewrites); document == nil && !m.isRemoved(rule.rewrites) {
			m.Diagnostics.Errorf("MIGRATION_TYPE_UNKNOWN", m.module.Name, rule.node.Locate("rewrite"),
				"the library has no kind or type '%s', and no rule gives such a resource another `kind`", rule.rewrites)
		} else if document != nil && !m.tellsApart(rule, document) {
			m.Diagnostics.Errorf("MIGRATION_MATCH_OVERLAPS_SCHEMA", m.module.Name, rule.node.Locate("match"),
				"this would also match the present spelling of %s; require a key, or a `const`, that its schema refuses", rule.rewrites)
		}
		rule.node.Get("set").Contains(func(node *manifest.Node) bool {
			if kind := node.Get("kind"); isResource(node) && !m.offers(kind) {
				m.Diagnostics.Errorf("MIGRATION_KIND_FOREIGN", m.module.Name, kind.At, "a rule writes only the library's own kinds, as Self.Name, and '%s' is none", kind.Text())
			}
			if node.Tag != "" {
				m.Diagnostics.Errorf(schemaViolation, m.module.Name, node.At, "`set` holds plain data; move or copy what is computed")
			}
			return false
		})
		m.checkMigrationBindings(rule)
	}
}

// isRemoved reports whether a rule replaces a kind by another.
func (m *moduleCompiler) isRemoved(name string) bool {
	return slices.ContainsFunc(m.module.migrations, func(rule *migrationRule) bool {
		return rule.rewrites == name && rule.node.Get("set").Get("kind") != nil
	})
}

func (m *moduleCompiler) offers(kind *manifest.Node) bool {
	name := ownName(kind)
	_, isExported := m.module.exportedKind(name)
	return strings.HasPrefix(kind.Text(), "Self.") && (isExported || m.module.kindsByName[name] != nil || m.isRemoved(name))
}

func (m *moduleCompiler) checkMigrationBindings(rule *migrationRule) {
	const invalid = "MIGRATION_BINDING_INVALID"
	bindings := rule.node.Get("resolve")
	for _, binding := range bindings.Entries() {
		if binding.Value.Get("before") != nil && rule.giverIn(m.module.migrations, binding.Value) == nil {
			m.Diagnostics.Errorf(invalid, m.module.Name, binding.Value.Locate("before"), "no rule of %s rewrites %s", rule.code, binding.Value.Get("before").Text())
		}
	}
	for _, section := range []string{"move", "copy"} {
		for _, transfer := range rule.node.Get(section).Entries() {
			if name, _, isBound := strings.Cut(transfer.Key, "#"); isBound && (section == "move" || bindings.Get(name) == nil) {
				m.Diagnostics.Errorf(invalid, m.module.Name, transfer.At, "only `copy` reads another resource, and only one that `resolve` names")
			}
		}
	}
}

// tellsApart reports whether a rule is sure not to match the present spelling. A rule that depends on
// another resource being rewritten is safe if the rule for that resource is.
func (m *moduleCompiler) tellsApart(rule *migrationRule, document any) bool {
	waits := slices.ContainsFunc(rule.node.Get("resolve").Entries(), func(binding manifest.Field) bool { return binding.Value.Get("before") != nil })
	return waits || m.excludes(schema.Root(document), rule.node.Get("match"), 0)
}

// excludes reports whether it can prove that nothing fits both a schema and a matcher.
func (m *moduleCompiler) excludes(s schema.Subschema, matcher *manifest.Node, depth int) bool {
	if depth > value.MaxDepth || !m.spendEffort(1, m.module.Document.At) {
		return false
	}
	excluding := func(part schema.Subschema) bool { return m.excludes(part, matcher, depth+1) }
	admitting := func(part schema.Subschema) bool { return !excluding(part) }
	if target, found := s.Follow(m.resolve); (found && excluding(target)) || slices.ContainsFunc(s.Children(s.Node.At("allOf")), excluding) {
		return true
	}
	for _, union := range []string{"anyOf", "oneOf"} {
		if branches := s.Children(s.Node.At(union)); len(branches) > 0 && !slices.ContainsFunc(branches, admitting) {
			return true
		}
	}
	if excludesValues(s.Node, matcher) {
		return true
	}
	required := texts(matcher.Get("required").Value())
	for _, key := range slices.Concat(required, texts(s.Node.At("required"))) {
		property, isListed := s.Node.Map("properties").Get(key)
		isClosed := s.Node.At("additionalProperties") == false && !s.Node.Has("patternProperties")
		switch wanted := matcher.Get("properties").Get(key); {
		case slices.Contains(required, key) && (property == false || (isClosed && !isListed && key != "kind" && key != "metadata")):
			return true
		case wanted != nil && (wanted.Scalar == false || (isListed && m.excludes(s.Child(property), wanted, depth+1))):
			return true
		}
	}
	return false
}

// excludesValues compares the types and the listed values of a schema and a matcher.
func excludesValues(document *value.Map, matcher *manifest.Node) bool {
	numeric := strings.NewReplacer("integer", "number")
	types, wantedTypes := texts(document.At("type")), texts(matcher.Get("type").Value())
	sharesType := slices.ContainsFunc(types, func(name string) bool {
		return slices.ContainsFunc(wantedTypes, func(wanted string) bool { return numeric.Replace(name) == numeric.Replace(wanted) })
	})
	values, wantedValues := domainOf(document.Get), domainOf(matcher.Object().Get)
	sharesValue := slices.ContainsFunc(wantedValues, func(wanted any) bool {
		isListed := values == nil || slices.ContainsFunc(values, func(v any) bool { return value.Equal(v, wanted) })
		return isListed && (types == nil || hasType(manifest.NodeOf(wanted, matcher.At), types))
	})
	return (types != nil && wantedTypes != nil && !sharesType) || (wantedValues != nil && !sharesValue)
}
