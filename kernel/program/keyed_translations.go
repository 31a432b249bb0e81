package program

import (
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const keyedTranslationsKind = "Telo.KeyedTranslations"

// TextTranslations is the ID of the kind of catalog that translates texts by their words.
const TextTranslations = "builtin.telo/TextTranslations"

// declareKeyedTranslations adds the kind whose resources translate the `keys` of a Telo.KeyedTranslations.
func (m *moduleCompiler) declareKeyedTranslations(node *manifest.Node) {
	keys := value.NewMap(0)
	for _, entry := range node.Get("keys").Entries() {
		keys.Set(entry.Key, value.MapOf("$ref", fragments+"Message"))
	}
	if keys.Len() == 0 {
		m.Diagnostics.Errorf(schemaViolation, node.Get("metadata").Get("name").Text(), node.At, "a %s needs `keys`: a map of names to messages", keyedTranslationsKind)
	}
	messages := value.MapOf("type", "object", "additionalProperties", false, "properties", keys)
	m.declareKind(nodeOf(node.At, value.MapOf("kind", keyedTranslationsKind, "metadata", node.Get("metadata"), "extends", "Telo.Translations",
		"schema", value.MapOf("required", []any{"messages"}, "additionalProperties", false, "properties", value.MapOf("messages", messages)))))
}
