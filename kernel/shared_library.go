package kernel

import (
	"context"
	"slices"
	"sync"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// sharedLibraries holds the one instance of each library with `lifecycle: shared`. It needs no lock,
// because only one boot or teardown at a time creates and unwinds imports.
type sharedLibraries struct {
	bySource map[manifest.Source]*sharedLibrary
}

// sharedLibrary is a library's instance with a count of its imports. It is torn down with the last of them.
// That keeps the order right: every import is unwound after the resources that use it, and before those
// that it lends to the library.
type sharedLibrary struct {
	*importedModule
	// first is the path of the import that made it.
	first   string
	imports int
}

// shareLibrary returns the one instance of the import's library. The first import makes it from its inputs,
// and every later one must give the same.
func shareLibrary(ctx context.Context, r *Resource, inputs moduleInputs) (*importedModule, error) {
	library := r.node.decl.Import
	all := Shared(r, func() *sharedLibraries { return &sharedLibraries{bySource: map[manifest.Source]*sharedLibrary{}} })
	shared := all.bySource[library.Source]
	if shared == nil {
		owner := &node{in: r.node.in, decl: r.node.decl, name: library.Name, underRoot: true}
		shared = &sharedLibrary{importedModule: &importedModule{container: r.app.newModuleContainer(library, inputs, owner), inputs: inputs}, first: r.Path()}
		shared.logPolicy = r.app.root.logPolicy
	} else if key := shared.difference(inputs); key != "" {
		return nil, fault.New("ERR_SHARED_LIBRARY_CONFLICT", "the library '%s' is shared, and the imports '%s' and '%s' differ in %s", library.Name, shared.first, r.Path(), key)
	}
	_, err := r.Effect(ctx, "import "+r.Name(), func(context.Context) (effects.Inverse, error) {
		all.bySource[library.Source] = shared
		shared.imports++
		// An inverse that refuses is called again, and must not count down twice.
		isLast := sync.OnceValue(func() bool {
			shared.imports--
			if shared.imports == 0 {
				delete(all.bySource, library.Source)
			}
			return shared.imports == 0
		})
		return func(ctx context.Context) error {
			if !isLast() {
				return nil
			}
			return shared.unwind(ctx)
		}, nil
	})
	return shared.importedModule, err
}

// difference names the first input that differs from the library's own, or "".
func (s *sharedLibrary) difference(other moduleInputs) string {
	differing := func(own, theirs *value.Map) string {
		names := slices.Concat(own.Keys(), theirs.Keys())
		if i := slices.IndexFunc(names, func(name string) bool { return !value.Equal(own.At(name), theirs.At(name)) }); i >= 0 {
			return names[i]
		}
		return ""
	}
	if name := differing(s.inputs.variables, other.variables); name != "" {
		return "variables." + name
	}
	if name := differing(s.inputs.secrets, other.secrets); name != "" {
		return "secrets." + name
	}
	return s.inputs.given.difference(other.given, s.block.Module)
}
