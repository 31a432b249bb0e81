package program

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Type is a data shape: a Telo.JsonSchema, or a schema that is written in a type field.
type Type struct {
	// Name is empty for a type that is written in place.
	Name string
	At   fault.Position
	// Document is the JSON Schema, with `extends` folded in. It is nil if the type did not resolve.
	Document any
	// Schema is nil if Document is broken or Computed.
	Schema *schema.Schema
	// Computed is set when Document holds expressions, which each instance of a body evaluates.
	Computed bool
	Rules    []Rule

	owner string
	// read fills in a named type on first use, so that types may refer to each other in any order. reading
	// is set meanwhile, which detects a cycle.
	read    func()
	reading bool
}

// Rule is a condition on `this` that data of a type must meet.
type Rule struct {
	Condition     *expr.Expr
	Code, Message string
	At            fault.Position
}

// Pending keeps validators out of a type that stands in a configuration.
func (*Type) Pending() {}

// Field lets an expression read a type that it was handed, as in `self.model.schema`.
func (t *Type) Field(name string) (any, bool, error) {
	fields, err := t.Fields()
	return fields.At(name), fields.Has(name), err
}

// Fields returns the type's name and schema.
func (t *Type) Fields() (*value.Map, error) {
	return value.MapOf("name", t.Name, "schema", t.Document), nil
}

func (t *Type) schema() *schema.Schema {
	if t == nil {
		return nil
	}
	return t.Schema
}

func (t *Type) document() any {
	if t == nil {
		return nil
	}
	return t.Document
}

// typeSite is where a type is written.
type typeSite struct {
	block *Block
	owner string
	// read turns a schema's node into a value.
	read func(*manifest.Node) any
}

func (m *moduleCompiler) newType(t *Type) *Type {
	m.module.Types = append(m.module.Types, t)
	return t
}

// declareType registers a resource as a named type, if it is one. Kinds refer to types, so this
// cannot wait until kinds are finished.
func (m *moduleCompiler) declareType(resource *Resource) {
	link, _ := m.lookupKind(resource.KindName)
	if link.Kind == nil || !m.readKind(link.Kind) || !link.Kind.Is(JSONSchema) {
		return
	}
	declared := m.newType(&Type{Name: resource.Name, At: resource.At, owner: resource.Name})
	declared.read = func() { m.fillNamedType(declared, resource, link.Kind) }
	resource.Declares = declared
	if m.module.typesByName[resource.Name] == nil {
		m.module.typesByName[resource.Name] = declared
	}
}

// siteIn returns the site of a type in a resource. Only a body's types may hold expressions.
func (m *moduleCompiler) siteIn(resource *Resource, block *Block) typeSite {
	site := typeSite{block: block, owner: resource.Name, read: m.data}
	if block.Definition != nil {
		site.read = func(node *manifest.Node) any {
			return (&lowering{moduleCompiler: m, resource: resource}).lower(node, place{block: block, phase: Startup, inSchema: true, reading: readingOf(node)})
		}
	}
	return site
}

// readType fills in a named type if that is still to do, and reports whether it is complete.
func (m *moduleCompiler) readType(t *Type) bool {
	if t != nil && t.read != nil && !t.reading {
		t.reading = true
		t.read()
		t.read, t.reading = nil, false
	}
	return t != nil && !t.reading
}

// typeField resolves a type field, such as `inputType`, in any of its forms: a name, a reference, an inline
// `{kind, schema}` or a raw schema. Every type field goes through here. One that does not resolve gives a
// type without a document, and never nil, so a contract is not silently dropped.
func (m *moduleCompiler) typeField(site typeSite, node *manifest.Node) *Type {
	written := &Type{At: node.At, owner: site.owner}
	switch {
	case node.Tag == manifest.TagRef:
		name, _ := node.Scalar.(string)
		target := m.findResource(site.block, name, site.owner, node.At).Target
		if target != nil && target.Declares != nil {
			m.readType(target.Declares)
			return target.Declares
		}
		if target != nil {
			m.Diagnostics.Errorf("REFERENCE_KIND_MISMATCH", site.owner, node.At, "'%s' is a %s, and this field takes a type", name, target.KindName)
		}
	case node.Shape == manifest.Scalar:
		written.Document = site.read(node)
		if !isComputed(written.Document) {
			return m.typeNamed(site, node)
		}
	case node.Get("schema") != nil:
		m.fillType(written, site, node)
	case node.Get("name").Text() != "":
		return m.typeNamed(site, node.Get("name"))
	case node.Get("kind") == nil && node.Shape == manifest.Map:
		written.Document = site.read(node)
	default:
		m.Diagnostics.Errorf(typeNotFound, site.owner, node.At, "a type field takes a name, a !ref, an inline type with `schema`, or a JSON Schema")
	}
	return m.newType(written)
}

const typeNotFound = "CONTRACT_TYPE_NOT_FOUND"

// typeNamed finds `Name` or `Alias.Name`. A bare name may also be a type of any module loaded so far.
func (m *moduleCompiler) typeNamed(site typeSite, node *manifest.Node) *Type {
	name := node.Text()
	var found *Type
	if local := site.block.Lookup(name); local != nil {
		found = local.Declares
	} else if alias, short, qualified := strings.Cut(name, "."); !qualified {
		for _, module := range m.Modules {
			found = cmp.Or(found, module.typesByName[name])
		}
	} else if module := m.moduleNamed(alias); module != nil {
		found = module.typesByName[short]
		if found == nil && module.Exports[short] != nil {
			found = module.Exports[short].Target.Declares
		}
	}
	if found == nil {
		m.Diagnostics.Errorf(typeNotFound, site.owner, node.At, "no type is named '%s'%s", name,
			fault.Hint(name, m.candidates(keysOf(m.module.typesByName))))
		return &Type{Name: name, At: node.At}
	}
	m.readType(found)
	return found
}

// fillType reads `schema`, `extends` and `rules`. A child takes its parents' shapes, not their rules.
func (m *moduleCompiler) fillType(t *Type, site typeSite, node *manifest.Node) {
	if written := node.Get("schema"); written != nil {
		t.Document = ExpandShorthand(site.read(written))
	}
	parents := node.Get("extends").Elements()
	if node.Get("extends").Text() != "" {
		parents = []*manifest.Node{node.Get("extends")}
	}
	var documents []*value.Map
	for _, name := range parents {
		parent := m.typeField(site, name)
		if !parent.reading {
			m.followBareReferences(parent)
		}
		if parent.reading {
			m.Diagnostics.Errorf(fault.CircularDependency, site.owner, name.At, "the types '%s' and '%s' extend each other", t.Name, parent.Name)
		} else if document, isObject := parent.Document.(*value.Map); isObject && m.spendEffortOn(name.At, document) {
			documents = append(documents, document)
		}
	}
	if own, isObject := t.Document.(*value.Map); isObject && documents != nil {
		t.Document = mergeSchemas(append(documents, own)...)
	}
	for _, rule := range node.Get("rules").Elements() {
		source, _ := rule.Get("condition").Value().(string)
		condition, err := expr.Compile(source)
		if err != nil {
			m.report(err, celSyntaxError, site.owner, rule.Locate("condition"))
			continue
		}
		condition = m.withoutFunctions(condition.In(m.dialect), site.owner, rule.Locate("condition"))
		t.Rules = append(t.Rules, Rule{Condition: condition, Code: rule.Get("code").Text(), Message: rule.Get("message").Text(), At: rule.Locate("condition")})
	}
}

// finishTypes runs once every type of the module has been declared.
func (m *moduleCompiler) finishTypes() {
	for i := 0; i < len(m.module.Types); i++ { //nolint:intrange // Reading a type may add others.
		m.readType(m.module.Types[i])
	}
	for _, link := range m.typeLinks {
		if link.module.typesByName[link.name] == nil && link.module.kindsByName[link.name] == nil {
			m.Diagnostics.Errorf("SCHEMA_TYPE_REF_UNRESOLVED", "", link.at, "the module '%s' declares no type '%s'%s",
				link.module.Name, link.name, fault.Hint(link.name, m.candidates(keysOf(link.module.typesByName))))
		}
	}
	for _, t := range m.module.Types {
		m.followBareReferences(t)
	}
	for _, t := range m.module.Types {
		if !m.spendEffortOn(t.At, t.Document) {
			return
		}
		t.Computed = isComputed(t.Document)
		if t.Document != nil && !t.Computed {
			t.Schema = m.newSchema(t.Document, t.owner, t.At)
		}
	}
}

// followBareReferences replaces a schema that is nothing but a `$ref` to a named type by that type's
// whole document, so that its `$defs` stay its own.
func (m *moduleCompiler) followBareReferences(t *Type) {
	var followed []string
	for document := t.Document; ; {
		object, _ := document.(*value.Map)
		uri := object.Text("$ref")
		target, found := m.resolve(uri)
		if object.Len() != 1 || !found {
			t.Document = document
			return
		}
		if !m.spendEffort(len(followed), t.At) {
			return
		}
		followed = append(followed, uri)
		if slices.Index(followed, uri) < len(followed)-1 {
			m.Diagnostics.Errorf(fault.CircularDependency, t.owner, t.At, "these types are nothing but references to each other: %s",
				strings.ReplaceAll(strings.Join(followed, " → "), "telo://"+m.module.ID+"/", ""))
			t.Document = nil
			return
		}
		document = target
	}
}

func isComputed(document any) bool {
	for leaf := range value.Leaves(document) {
		if computed, isExpr := leaf.(*Expr); isExpr && computed.Phase == Startup {
			return true
		}
	}
	return false
}
