package kernel

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// importedModule is the instance of an import. It is initialized once all of its library is.
type importedModule struct {
	*container
	inputs moduleInputs
}

// newImport is the controller of every import. Its instance boots the library in Init, so a failure
// anywhere in the library fails the import, and unwinds the library as a whole.
func newImport(ctx context.Context, r *Resource) (Instance, error) {
	inputs, err := inputsOfImport(r)
	if err != nil {
		return nil, err
	}
	boot := ownLibrary
	if r.node.decl.Import.Shared {
		boot = shareLibrary
	}
	imported, err := boot(ctx, r, inputs)
	if err != nil {
		return nil, err
	}
	r.child = imported.container
	r.app.mu.Lock()
	r.node.inner = r.child
	r.app.mu.Unlock()
	return imported, nil
}

// ownLibrary makes an instance of the import's library that lives and ends with the import.
func ownLibrary(ctx context.Context, r *Resource, inputs moduleInputs) (*importedModule, error) {
	logPolicy, err := r.node.in.logPolicy.Narrow(r.config.Map("logging"))
	if err != nil {
		return nil, err
	}
	inside := r.app.newModuleContainer(r.node.decl.Import, inputs, r.node)
	inside.logPolicy = logPolicy
	_, err = r.ownContainer(ctx, "import "+r.Name(), inside)
	return &importedModule{container: inside, inputs: inputs}, err
}

func inputsOfImport(r *Resource) (inputs moduleInputs, err error) {
	library := r.node.decl.Import
	inputs.variables, err = suppliedInputs("variables", library.Variables, r.config)
	if err != nil {
		return inputs, err
	}
	inputs.secrets, err = suppliedInputs("secrets", library.Secrets, r.config)
	if err != nil {
		return inputs, err
	}
	err = cmp.Or(r.app.inputs.acceptSupplied(library, "variables", library.Variables, inputs.variables),
		r.app.inputs.acceptSupplied(library, "secrets", library.Secrets, inputs.secrets))
	if err != nil {
		return inputs, err
	}
	r.app.secrets.AddFields(inputs.secrets)
	inputs.given, err = givenBy(r)
	return inputs, err
}

// suppliedInputs lays the importer's values over the library's defaults. A null takes the default too.
func suppliedInputs(section string, declared []*program.Input, config *value.Map) (*value.Map, error) {
	supplied := config.Map(section).Clone()
	for _, input := range declared {
		switch {
		case input.HasDefault && supplied.At(input.Name) == nil:
			supplied.Set(input.Name, input.Default)
		case !supplied.Has(input.Name):
			return nil, fault.New(fault.ManifestInvalid, "the library requires %s.%s (%s), and the import does not provide it", section, input.Name, input.At)
		}
	}
	return supplied, nil
}

func (m *importedModule) Init(ctx context.Context) error { return m.boot(ctx) }

// Field serves resources.<Alias>.<name>: an export, or the import's variables or secrets.
func (m *importedModule) Field(name string) (any, bool, error) {
	switch exported := m.block.Module.Exports[name]; {
	case exported != nil:
		r, err := (&Ref{decl: exported, from: m.container}).Resource()
		if err != nil {
			return nil, false, err
		}
		return r.expressionValue(), true, nil
	case name == "variables":
		return m.inputs.variables, true, nil
	case name == "secrets":
		return m.inputs.secrets, true, nil
	}
	return nil, false, nil
}

// Fields returns the import's variables and secrets, and all its exports.
func (m *importedModule) Fields() (*value.Map, error) {
	fields := value.MapOf("variables", m.inputs.variables, "secrets", m.inputs.secrets)
	for _, name := range slices.Sorted(maps.Keys(m.block.Module.Exports)) {
		exported, _, err := m.Field(name)
		if err != nil {
			return nil, err
		}
		fields.Set(name, exported)
	}
	return fields, nil
}
