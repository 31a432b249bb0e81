package program

import (
	"errors"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	needFieldUndeclared = "NEED_FIELD_UNDECLARED"
	needSlotMismatch    = "NEED_SLOT_MISMATCH"
	// NeedParametersInvalid is the code of a need that asks for what its type does not offer.
	NeedParametersInvalid = "NEED_PARAMETERS_INVALID"
)

// Given marks a resource that a module uses but does not create, because the host or its importer gives it.
// That is an entry of `needs`, or of a library's `resources`. Such a resource has a kind and no
// configuration.
type Given struct {
	Optional bool
	// Unread is set in a configuration that does not use the need, and so can start without it.
	Unread bool
	// Need is nil for an entry of `resources`, which borrows an instance from the importer.
	Need *Need
}

// Need is what an entry of `needs` asks for.
type Need struct {
	// Version is a range, or empty.
	Version  string
	Features []string
	// Parameters have the defaults of the need's type.
	Parameters *value.Map
}

// IsNeed reports whether the resource is an entry of `needs`, of a type that resolved.
func (r *Resource) IsNeed() bool { return r.Given != nil && r.Given.Need != nil }

// declareGiven adds the entries of `resources` and `needs` to the module's names.
func (m *moduleCompiler) declareGiven() {
	header := m.module.Document.Node
	declare := func(entry manifest.Field) *Resource {
		resource := &Resource{
			Name: entry.Key, Node: entry.Value, At: entry.At, KindName: entry.Value.Get("kind").Text(), Config: value.NewMap(0),
			Given: &Given{Optional: entry.Value.Get("optional").Value() == true},
		}
		if !m.add(m.module.Block, resource) {
			return nil
		}
		return resource
	}
	for _, entry := range header.Get("needs").Entries() {
		if need := declare(entry); need != nil {
			m.module.Needs = append(m.module.Needs, need)
		}
	}
	for _, entry := range header.Get("resources").Entries() {
		if borrowed := declare(entry); borrowed != nil {
			m.module.Borrowed = append(m.module.Borrowed, borrowed)
		}
	}
	m.module.Shared = !m.module.IsApplication && header.Get("lifecycle").Text() == "shared"
}

// resolveGiven finds the kinds of what the module is given, once its own are finished.
func (m *moduleCompiler) resolveGiven() {
	for _, borrowed := range m.module.Borrowed {
		borrowed.Kind = m.kindOfGiven(borrowed, "RESOURCE_INPUT_KIND_UNRESOLVED")
		if borrowed.Kind == nil {
			continue
		}
		borrowed.Input, borrowed.Output = borrowed.Kind.Input, borrowed.Kind.Output
		if borrowed.Kind.NeedType != nil {
			m.Diagnostics.Errorf("RESOURCE_INPUT_NEED_TYPE", borrowed.Name, borrowed.At, "resources.%s: %s is a need type; declare it under `needs`", borrowed.Name, borrowed.KindName)
		}
	}
	for _, need := range m.module.Needs {
		switch kind := m.kindOfGiven(need, "NEED_TYPE_UNRESOLVED"); {
		case kind == nil:
		case kind.NeedType == nil:
			m.Diagnostics.Errorf("NEED_TYPE_UNRESOLVED", need.Name, need.Node.Locate("kind"), "needs.%s: %s is not a Telo.NeedType; a library takes an instance under `resources`", need.Name, need.KindName)
		default:
			need.Kind = kind
			need.Given.Need = &Need{Version: need.Node.Get("version").Text(), Features: texts(need.Node.Get("features").Value()), Parameters: m.parametersOf(need)}
			m.checkNeedEnv(need)
		}
	}
	m.module.Needs = slices.DeleteFunc(m.module.Needs, func(need *Resource) bool { return !need.IsNeed() })
}

func (m *moduleCompiler) kindOfGiven(given *Resource, code string) *Kind {
	link, miss := m.lookupKind(given.KindName)
	if miss != nil {
		miss.Code = code
		m.report(miss, "", given.Name, given.Node.Locate("kind"))
	}
	given.Version = link.version()
	return link.Kind
}

// parametersOf validates the `parameters` of a need against its type, and returns them with their defaults.
func (m *moduleCompiler) parametersOf(need *Resource) *value.Map {
	written, at := need.Node.Get("parameters").Object().Clone(), need.Node.Locate("parameters")
	refuse := func(at fault.Position, problem string) {
		m.Diagnostics.Errorf(NeedParametersInvalid, need.Name, at, "needs.%s.parameters: %s", need.Name, problem)
	}
	accepted := need.Kind.NeedType.Parameters
	if accepted == nil || m.Validators == nil {
		if accepted == nil && written.Len() > 0 {
			refuse(at, need.KindName+" takes none")
		}
		return written
	}
	validator, err := m.Validators.Persisted(accepted)
	if err != nil {
		m.report(err, schemaCompileError, need.Name, at)
		return written
	}
	filled, err := validator.Apply(written)
	violations, _ := errors.AsType[schema.Violations](err)
	for _, violation := range violations {
		refuse(need.Node.Locate(slices.Concat([]string{"parameters"}, violation.Path, []string{violation.Property})...), schema.Violations{violation}.Error())
	}
	if parameters, isMap := filled.(*value.Map); isMap && err == nil {
		return parameters
	}
	return written
}

// checkNeedEnv checks the variables that an application names for the fields of a need.
func (m *moduleCompiler) checkNeedEnv(need *Resource) {
	env, t := need.Node.Get("env"), need.Kind.NeedType
	if env == nil {
		return
	}
	if !m.module.IsApplication {
		m.Diagnostics.Errorf("LIBRARY_ENV_KEY_REJECTED", m.module.Name, need.Node.Locate("env"),
			"needs/%s: 'env:' is only permitted on Telo.Application entries; the application can declare the need too, and pass it on", need.Name)
		return
	}
	m.checkFieldNames(need.Name, "needs."+need.Name+".env", env, t)
}

// checkFieldNames checks a map that must have the required fields of a need type, and no others.
func (m *moduleCompiler) checkFieldNames(owner, path string, written *manifest.Node, t *NeedType) {
	for _, entry := range written.Entries() {
		if t.Field(entry.Key) == nil {
			m.Diagnostics.Errorf(needFieldUndeclared, owner, entry.At, "%s: the need's type has no field '%s'%s", path, entry.Key, fault.Hint(entry.Key, t.FieldNames()))
		}
	}
	for _, field := range t.Fields {
		if field.Required && written.Get(field.Name) == nil {
			m.Diagnostics.Errorf(needSlotMismatch, owner, written.At, "%s: the required field '%s' is missing", path, field.Name)
		}
	}
}

// checkSupplies checks the names under `needs` and `resources` of each import. The analysis checks what
// stands under them.
func (m *moduleCompiler) checkSupplies() {
	for _, imported := range m.module.Block.Resources {
		library := imported.Import
		if library == nil {
			continue
		}
		for _, entry := range imported.Node.Get("needs").Entries() {
			switch need := library.Block.Lookup(entry.Key); {
			case library.Document.Node.Get("needs").Get(entry.Key) == nil:
				m.Diagnostics.Errorf("NEED_UNDECLARED", imported.Name, entry.At, "the library '%s' has no need '%s'%s", library.Name, entry.Key, fault.Hint(entry.Key, namesOf(library.Needs)))
			case need == nil || !need.IsNeed() || entry.Value.Tag == manifest.TagRef:
			case entry.Value.Shape == manifest.Map:
				m.checkFieldNames(imported.Name, "needs."+entry.Key, entry.Value, need.Kind.NeedType)
			default:
				m.Diagnostics.Errorf(needSlotMismatch, imported.Name, entry.Value.At, "needs.%s takes a !ref to a need or a fulfilment, or a map of fields", entry.Key)
			}
		}
		m.checkBorrowed(imported)
	}
}

// checkBorrowed checks the resources that an import lends to its library against those that the library
// declares.
func (m *moduleCompiler) checkBorrowed(imported *Resource) {
	const unresolved = "RESOURCE_INPUT_UNRESOLVED"
	library, lent := imported.Import, imported.Node.Get("resources")
	for _, entry := range lent.Entries() {
		switch ref, isRef := imported.Config.Map("resources").At(entry.Key).(*Ref); {
		case !slices.Contains(namesOf(library.Borrowed), entry.Key):
			m.Diagnostics.Errorf("RESOURCE_INPUT_UNKNOWN", imported.Name, entry.At, "the library '%s' takes no resource '%s'%s", library.Name, entry.Key, fault.Hint(entry.Key, namesOf(library.Borrowed)))
		case !isRef:
			m.Diagnostics.Errorf(unresolved, imported.Name, entry.Value.At, "resources.%s takes a !ref to a resource", entry.Key)
		case ref.Target == nil:
			if i := slices.IndexFunc(m.Diagnostics, func(d fault.Diagnostic) bool { return d.At == ref.At && d.Code == unresolvedReference }); i >= 0 {
				m.Diagnostics[i].Code = unresolved
			}
		}
	}
	for _, borrowed := range library.Borrowed {
		if !borrowed.Given.Optional && lent.Get(borrowed.Name) == nil {
			m.Diagnostics.Errorf("RESOURCE_INPUT_MISSING", imported.Name, imported.At, "the library requires resources.%s (%s), and the import does not provide it", borrowed.Name, borrowed.At)
		}
	}
}

func namesOf(resources []*Resource) []string {
	names := make([]string, len(resources))
	for i, resource := range resources {
		names[i] = resource.Name
	}
	return names
}
