package program

import (
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// A module that speaks a newer language may still hold the spellings of an older one. They are read as
// the present ones, with a warning. A module that speaks the older language gets neither.

// deprecated warns of an old spelling, where those who run the check can change it.
func (m *moduleCompiler) deprecated(code, owner string, node *manifest.Node, fix, format string, args ...any) {
	if !m.isImported() && !m.warned[node] {
		m.warned[node] = true
		m.Diagnostics.Errorf(code, owner, node.At, format, args...)
		m.Diagnostics[len(m.Diagnostics)-1].Fix = fix
	}
}

// respellDefinition turns a `capability` that names a library's kind into `extends`.
func (m *moduleCompiler) respellDefinition(name string, node *manifest.Node) *manifest.Node {
	if m.module.Builtin != nil {
		return node
	}
	if m.module.Speaks(MarkedAnnotations) {
		m.warnOfAnnotations(name, node.Get("schema"), schema.AsSchema)
	}
	capability := node.Get("capability")
	written := capability.Text()
	if !qualifiedKind().MatchString(written) || strings.HasPrefix(written, "Telo.") || node.Get("extends") != nil || !m.module.Speaks(CapabilityIsRole) {
		return node
	}
	m.deprecated("CAPABILITY_SHADOWS_EXTENDS", name, capability, "", "'capability: %s' names a kind, and is read as `extends: %[1]s`; write that", written)
	respelled := *node
	respelled.Fields = slices.Clone(node.Fields)
	for i, field := range respelled.Fields {
		if field.Key == "capability" {
			respelled.Fields[i].Key = "extends"
		}
	}
	return &respelled
}

// warnOfAnnotations finds two old spellings in a kind's schema. Both mean here what the new ones do, so
// nothing has to be rewritten.
func (m *moduleCompiler) warnOfAnnotations(owner string, node *manifest.Node, reading schema.Reading) {
	if reading == schema.AsSchema {
		for _, variable := range node.Get("x-telo-context").Get("properties").Entries() {
			from := variable.Value.Get("x-telo-context-element-from-item")
			if field := from.Text(); field != "" && !strings.ContainsAny(field, "/~") {
				m.deprecated("DEPRECATED_ELEMENT_FROM_ITEM_FIELD", owner, from, "0/"+field, "x-telo-context-element-from-item takes a relative pointer; write 0/%s", field)
			}
		}
		for _, member := range node.Find("x-telo-context", "properties", "error", "properties").Entries() {
			isCaught := node.Get("x-telo-outcome-list").Text() == "catches" && (member.Key == "code" || member.Key == "data")
			if isCaught && member.Value.Get("x-telo-caught-member") == nil {
				m.deprecated("DEPRECATED_IMPLICIT_CAUGHT_MEMBER", owner, member.Value, "", "mark error.%s with `x-telo-caught-member: %[1]s`", member.Key)
			}
		}
	}
	for _, field := range node.Entries() {
		m.warnOfAnnotations(owner, field.Value, reading.Under(field.Key))
	}
	for _, item := range node.Elements() {
		m.warnOfAnnotations(owner, item, reading)
	}
}
