package program

import (
	"cmp"
	"errors"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	schemaCompileError = "SCHEMA_COMPILE_ERROR"
	schemaViolation    = "SCHEMA_VIOLATION"
)

// validate checks the module's schemas, and each of its documents against its kind's.
func (m *moduleCompiler) validate() {
	m.finishFunctions()
	m.decodeLiterals()
	if m.Validators == nil {
		return
	}
	module := m.module
	for _, kind := range module.Kinds {
		if !m.compileSchema(kind.Schema(), schemaCompileError, kind.Name, kind.Node.Locate("schema")) {
			m.check(m.core.kindsByName["Schema"], "", kind.Name, kind.Node, value.MapOf("schema", m.schemaDocument(kind.Node.Get("schema"))), configCode)
		}
		m.check(m.core.kindsByName["Definition"], "", kind.Name, kind.Node, kind.Node.Without("kind", "schema", "resources").Object(), configCode)
	}
	for _, t := range module.Types {
		m.compileSchema(t.Schema, schemaViolation, t.owner, t.At)
	}
	document := module.Document
	m.check(document.Kind, "", document.Name, document.Node, document.Node.Without("kind", "metadata").Object().Merge(document.Config), configCode)
	if module.Name == "" {
		m.Diagnostics.Errorf("MISSING_KIND_OR_NAME", "", document.At, "a module needs `metadata.name`")
	}
	for _, input := range slices.Concat(module.Variables, module.Secrets) {
		m.compileSchema(input.Schema, schemaCompileError, module.Name, input.At)
	}
	for resource := range module.Resources() {
		if resource.Kind != nil && !resource.Forwards && resource.Given == nil {
			code := configCode
			if definition := resource.Block.Definition; definition != nil && resource.Node == definition.Node.Get("base") {
				code = baseCode
			}
			before := len(m.Diagnostics)
			m.check(resource.Kind, resource.Version, resource.Name, resource.Node, resource.Config, code)
			m.checkFieldSchemas(resource)
			m.noteBodyProblems(resource.Block.Definition, before)
		}
	}
}

// checkFieldSchemas compiles the schemas that a built-in controller will, unless they are computed.
func (m *moduleCompiler) checkFieldSchemas(resource *Resource) {
	for _, written := range resource.schemas {
		document, _ := written.document.(*value.Map)
		if document == nil || resource.Kind.Module.Builtin == nil || !IsWrittenOut(document) {
			continue
		}
		before := len(m.Diagnostics)
		if prepared := m.newSchema(ExpandShorthand(document), resource.Name, written.at); prepared != nil {
			if _, err := m.Validators.InMemory(prepared); err != nil {
				m.report(err, schemaCompileError, resource.Name, written.at)
			}
		}
		for i := before; i < len(m.Diagnostics); i++ {
			m.Diagnostics[i].Message = "schema at '" + written.path + "': " + m.Diagnostics[i].Message
		}
	}
}

// compileSchema returns false if it has reported a problem.
func (m *moduleCompiler) compileSchema(s *schema.Schema, code, owner string, at fault.Position) bool {
	if s == nil {
		return true
	}
	_, err := m.Validators.Persisted(s)
	if err != nil {
		m.report(err, code, owner, at)
	}
	return err == nil
}

// check validates a configuration against a kind's schema, and reports each violation at its own line. code
// gives a violation its diagnostic code.
func (m *moduleCompiler) check(kind *Kind, version, name string, node *manifest.Node, config *value.Map, code func(*Kind, schema.Violation) string) {
	if kind.Schema() == nil {
		return
	}
	validator, err := m.Validators.Persisted(kind.Schema())
	if err != nil {
		m.report(err, schemaCompileError, kind.Name, kind.Node.Locate("schema"))
		return
	}
	_, err = validator.At(version).Apply(config)
	violations, explained := errors.AsType[schema.Violations](err)
	if err != nil && !explained {
		m.report(err, code(kind, schema.Violation{}), name, node.At)
	}
	for _, violation := range violations {
		at := node.Locate(append(slices.Clone(violation.Path), violation.Property)...)
		m.Diagnostics = append(m.Diagnostics, fault.Diagnostic{
			Code: ValueTypeCode(violation, code(kind, violation)), Resource: name, At: at, Fix: violation.Fix,
			Message: subject(name, node) + ": " + schema.Violations{violation}.Error(),
		})
	}
}

// subject names a document in a message. One without a kind of its own is an import, or a kind's `base`.
func subject(name string, node *manifest.Node) string {
	switch kind := node.Get("kind").Text(); {
	case kind == "":
		return name
	case node.Get("metadata") == nil:
		return "inline " + kind
	default:
		return kind + "/" + name
	}
}

// baseCode gives a problem in a `base` mapping the code that Telo has for it.
func baseCode(_ *Kind, violation schema.Violation) string {
	switch {
	case len(violation.Path) == 0 && violation.Keyword == "required":
		return "BASE_MISSING_REQUIRED"
	case len(violation.Path) == 0 && violation.Keyword == "additionalProperties":
		return "BASE_UNKNOWN_FIELD"
	}
	return "BASE_SCHEMA_MISMATCH"
}

// configCode tells a problem with a schema that the kind borrows from one with its own.
func configCode(kind *Kind, violation schema.Violation) string {
	if code := fulfilmentCode(violation); kind.NeedType != nil && code != "" {
		return code
	}
	slot := kind.Slots()
	for _, key := range violation.Path {
		slot = cmp.Or(slot.Field(key), slot.Item())
		if _, borrowed := slot.Annotation(borrowedKeyword); borrowed {
			return "DEPENDENT_SCHEMA_MISMATCH"
		}
	}
	return schemaViolation
}
