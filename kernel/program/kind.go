package program

import (
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The IDs of the kinds that every module knows as `Telo.<Name>`.
const (
	Executable = "builtin.telo/Executable"
	Invocable  = "builtin.telo/Invocable"
	Runnable   = "builtin.telo/Runnable"
	Service    = "builtin.telo/Service"
	Provider   = "builtin.telo/Provider"
	Mount      = "builtin.telo/Mount"
	TypeKind   = "builtin.telo/Type"
	JSONSchema = "builtin.telo/JsonSchema"
	Sink       = "builtin.telo/Sink"
	Sequence   = "builtin.telo/Sequence"
	Value      = "builtin.telo/Value"
)

// Kind is a Telo.Definition or a Telo.Abstract, with `extends` resolved.
type Kind struct {
	// ID is `<module ID>/<Name>`. Reference slots name kinds by it.
	ID       string
	Name     string
	Module   *Module
	Node     *manifest.Node
	Abstract bool

	Parent *Kind
	// Capability is the kind's own or its nearest ancestor's. It may be nil.
	Capability *Kind
	// Document is the schema that authors write against, with canonical references.
	Document *value.Map
	// Input, Output and Status are nil where the kind claims nothing.
	Input, Output, Status *Type
	// Body is set for a kind that is built of other resources, or that inherits from one.
	Body *Body
	// Origin and Sketches concern a kind with choices or repeats. Each instance has its own copy of such a
	// kind, whose Origin is the original. The original's Sketches are copies that belong to no instance,
	// and that only the checks read.
	Origin   *Kind
	Sketches []*Kind
	// NeedType is set for a kind that a Telo.NeedType declares.
	NeedType *NeedType

	parent kindLink
	tables *kindTables
	// typeBase is the `base` of a kind whose resources are types.
	typeBase *value.Map
	// ancestors is the length of the longest chain of `extends` and `capability` above the kind.
	ancestors int
	// bodyVia leads from Module to the module that defines Body.
	bodyVia []*Resource
}

// QualifiedName returns the name under the defining module's own name, such as HttpServer.Api.
func (k *Kind) QualifiedName() string { return k.Module.Name + "." + k.Name }

// Is reports whether the kind is the one with the given ID, extends it or has it as its capability.
func (k *Kind) Is(id string) bool {
	for ancestor := k; ancestor != nil; ancestor = ancestor.Parent {
		if ancestor.ID == id {
			return true
		}
	}
	return k != nil && k.Capability.Is(id)
}

// Unimplemented returns why no controller of this runtime can serve the resource, or nil.
func (r *Resource) Unimplemented() *fault.Error {
	switch {
	case r.Import != nil || r.Declares != nil || r.Kind.Body != nil:
		return nil
	case r.Kind.Abstract:
		return fault.New(fault.ControllerNotFound, "%s is abstract: use a kind that extends it", r.KindName)
	}
	for kind := r.Kind; kind != nil && kind.Module.Builtin == nil; kind = kind.Parent {
		if kind.Node.Get("controllers") != nil {
			return fault.New(fault.ControllerNotFound, "the controller of %s is JavaScript or Rust, which this runtime does not load", kind.QualifiedName())
		}
	}
	return nil
}

// declareKind adds a kind's name to the module. It returns nil if the name is missing or taken.
func (m *moduleCompiler) declareKind(node *manifest.Node) *Kind {
	name := node.Get("metadata").Get("name").Text()
	if name == "" {
		m.Diagnostics.Errorf("MISSING_KIND_OR_NAME", "", node.At, "a kind needs `metadata.name`")
		return nil
	}
	if other, taken := m.module.kindsByName[name]; taken {
		m.Diagnostics.Errorf("DUPLICATE_RESOURCE_NAME", name, node.At, "the kind '%s' is already defined at %s", name, other.Node.At)
		return nil
	}
	node = m.respellDefinition(name, node)
	kind := &Kind{ID: m.module.ID + "/" + name, Name: name, Module: m.module, Node: node, Abstract: node.Get("kind").Text() == abstractKind}
	m.module.Kinds = append(m.module.Kinds, kind)
	m.module.kindsByName[name] = kind
	m.unread[kind] = true
	return kind
}

// readKind resolves a kind's ancestry and its schema. It returns false for a kind that is being
// read already, which means that the ancestry is a cycle.
func (m *moduleCompiler) readKind(kind *Kind) bool {
	waiting, unread := m.unread[kind]
	if !unread || !waiting {
		return !unread
	}
	m.unread[kind] = false
	defer delete(m.unread, kind)

	kind.parent = m.ancestor(kind, "extends")
	kind.Parent, kind.Capability = kind.parent.Kind, m.ancestor(kind, "capability").Kind
	kind.Document = withoutEnvelope(m.schemaDocument(kind.Node.Get("schema")))
	if kind.Parent != nil {
		if kind.Capability == nil {
			kind.Capability = kind.Parent.Capability
		}
		if base := kind.Node.Get("base"); base != nil && kind.Is(JSONSchema) {
			kind.typeBase = m.schemaDocument(base)
		}
		if kind.Node.Get("base") == nil && kind.Parent.Document.Len() > 0 && m.spendEffortOn(kind.Node.At, kind.Parent.Document) {
			kind.Document = mergeSchemas(kind.Parent.Document, kind.Document)
		}
	}
	return true
}

var qualifiedKind = lazy.Regexp(`^[A-Z][A-Za-z0-9_]*\.[A-Z][A-Za-z0-9_]*$`)

// ancestor resolves the field `extends` or `capability`.
func (m *moduleCompiler) ancestor(kind *Kind, field string) kindLink {
	node := kind.Node.Get(field)
	if node == nil {
		return kindLink{}
	}
	name := node.Text()
	if field == "extends" && !qualifiedKind().MatchString(name) {
		m.Diagnostics.Errorf("EXTENDS_MALFORMED", kind.Name, node.At, "`extends` takes Alias.Kind, or Self.Kind for a kind of this module")
		return kindLink{}
	}
	if m.core.kindsByName[name] != nil {
		// A capability without its prefix, as in `capability: Invocable`.
		name = "Telo." + name
	}
	link, miss := m.lookupKind(name)
	if miss != nil {
		switch alias, _, _ := strings.Cut(name, "."); {
		case field == "capability":
			miss.Code = "CAPABILITY_UNKNOWN"
		case alias != "Telo" && m.moduleNamed(alias) == nil:
			miss.Code = "EXTENDS_MALFORMED"
		default:
			miss.Code = "EXTENDS_UNKNOWN_TARGET"
		}
		miss.Message = "'" + field + ": " + name + "': " + miss.Message
		m.report(miss, "", kind.Name, node.At)
		if field == "capability" {
			m.tolerateLast()
		}
	}
	if link.Kind != nil && !m.readKind(link.Kind) {
		m.Diagnostics.Errorf("ERR_CIRCULAR_DEPENDENCY", kind.Name, node.At, "'%s' and '%s' descend from each other", kind.Name, link.Kind.Name)
		return kindLink{}
	}
	if link.Kind != nil {
		if link.Kind.ancestors >= maxAncestors {
			m.report(fault.Limit("a kind may descend from %d others", maxAncestors), "", kind.Name, node.At)
			return kindLink{}
		}
		kind.ancestors = max(kind.ancestors, link.Kind.ancestors+1)
	}
	return link
}

const maxAncestors = 256

// withoutEnvelope drops `kind` and `metadata`, which some schemas describe and no configuration holds.
func withoutEnvelope(document *value.Map) *value.Map {
	if properties := document.Map("properties"); properties.Has("metadata") || properties.Has("kind") {
		document = document.With("properties", properties.Without("kind", "metadata"))
	}
	if required := document.List("required"); required != nil {
		document = document.With("required", slices.DeleteFunc(slices.Clone(required), func(name any) bool {
			return name == "kind" || name == "metadata"
		}))
	}
	return document
}

// finishKind builds what needs every schema of the module to be known: contracts and slots.
func (m *moduleCompiler) finishKind(kind *Kind) {
	if kind.tables != nil {
		return
	}
	kind.tables = m.tablesOf(kind)
	status := m.schemaDocument(kind.Node.Get("status"))
	if parent := kind.Parent; parent != nil {
		m.finishKind(parent)
		kind.Input, kind.Output, kind.Status = parent.Input, parent.Output, parent.Status
		if inherited, isObject := parent.Status.document().(*value.Map); isObject && m.spendEffortOn(kind.Node.At, inherited) {
			status = mergeSchemas(inherited, status)
		}
	}
	if node := kind.Node.Get("status"); node != nil {
		kind.Status = m.newType(&Type{At: node.At, Document: status, owner: kind.Name})
	}
	site := typeSite{block: m.module.Block, owner: kind.Name, read: m.data}
	if node := kind.Node.Get("inputType"); node != nil {
		kind.Input = m.typeField(site, node)
	}
	if node := kind.Node.Get("outputType"); node != nil {
		kind.Output = m.typeField(site, node)
	}
	if kind.NeedType != nil {
		m.finishNeedType(kind)
	}
	m.declareBody(kind)
}
