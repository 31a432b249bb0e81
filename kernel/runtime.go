package kernel

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/internal/analysis"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// Module is a library that is built into a binary: kind definitions in YAML, with their Go controllers. It
// is a plain value, which takes effect when it is passed to [NewRuntime].
type Module struct {
	// Name is the last part of its references: builtin:<Name> and oci://ghcr.io/telorun/<Name>.
	Name string
	// Versions is the range of pinned versions that it serves, such as ">=0.20.0 <0.29.0". Modules
	// with different ranges may share a name; the first serves imports that pin no version.
	Versions string
	// Manifest is the text of its Telo.Library. It imports other modules as builtin:<Name>.
	Manifest string
	// Controllers holds a controller for each Telo.Definition that neither has a body nor inherits.
	Controllers map[string]Controller
	// Checks holds a check for each kind that needs one.
	Checks map[string]Check
}

// Runtime is the compiler and the modules of a binary. It is safe for concurrent use.
type Runtime struct {
	compiler    *program.Compiler
	builtins    []*program.Builtin
	controllers map[*program.Builtin]map[string]Controller
	checks      map[*program.Builtin]map[string]Check
	// vocabulary returns the text of the modules' manifests in lower case. The Redactor takes it for
	// public.
	vocabulary func() string
}

// NewRuntime returns a runtime with the given modules. It reads none of them until one is imported.
func NewRuntime(modules ...Module) *Runtime {
	rt := &Runtime{controllers: map[*program.Builtin]map[string]Controller{}, checks: map[*program.Builtin]map[string]Check{}}
	for _, module := range modules {
		builtin := &program.Builtin{Name: module.Name, Versions: module.Versions, Manifest: module.Manifest}
		rt.builtins = append(rt.builtins, builtin)
		rt.controllers[builtin] = module.Controllers
		rt.checks[builtin] = module.Checks
	}
	rt.vocabulary = sync.OnceValue(func() string {
		var all strings.Builder
		for _, module := range modules {
			all.WriteString(strings.ToLower(module.Manifest))
		}
		return all.String()
	})
	rt.compiler = program.NewCompiler(rt.builtins)
	rt.controllers[rt.compiler.Core()] = coreControllers()
	return rt
}

// CacheModules caches the parsed manifests of the modules in a store, so that later processes start sooner.
// Call it before Compile.
func (rt *Runtime) CacheModules(store manifest.Store) { rt.compiler.Parsed = store }

// Compile compiles and checks the manifest at entry, and bakes its validators into the host's cache.
// The program can be booted if its diagnostics hold no error.
func (rt *Runtime) Compile(ctx context.Context, entry manifest.Source, host Host) *program.Program {
	return newAppCompiler(rt, rt.compileOptions(host)).compile(ctx, entry)
}

// CompileModules compiles each of the runtime's modules with all the checks that a user's library
// gets. Importing a module skips those, so tests must call this.
func (rt *Runtime) CompileModules(ctx context.Context) []*program.Program {
	options := rt.compileOptions(Host{})
	programs := make([]*program.Program, len(rt.builtins))
	for i, builtin := range rt.builtins {
		programs[i] = withSortedDiagnostics(rt.compiler.CompileBuiltin(ctx, builtin, options))
	}
	return programs
}

func (rt *Runtime) compileOptions(host Host) program.Options {
	if host.Validators == nil {
		host.Validators = schema.NewCache(schema.CacheOptions{})
	}
	analyze := func(compiled *program.Program) fault.Diagnostics {
		return analysis.Check(compiled, host.Validators, rt.check)
	}
	return program.Options{Validators: host.Validators, Fetcher: host.Fetcher, Analyze: analyze}
}

// withSortedDiagnostics sorts the diagnostics, and gives each its line.
func withSortedDiagnostics(compiled *program.Program) *program.Program {
	compiled.Diagnostics = compiled.Diagnostics.Sorted()
	quoteSources(compiled)
	return compiled
}

// quoteSources gives each diagnostic its line of the manifest. The diagnostics are sorted by file.
func quoteSources(compiled *program.Program) {
	var file string
	var lines []string
	for i, problem := range compiled.Diagnostics {
		if problem.At.File != file {
			file, lines = problem.At.File, nil
			if known := slices.IndexFunc(compiled.Sources, func(s manifest.Source) bool { return s.String() == file }); known >= 0 {
				lines = compiled.Sources[known].Lines()
			}
		}
		if line := problem.At.Line; line > 0 && line <= len(lines) {
			compiled.Diagnostics[i].SourceLine = lines[line-1]
		}
	}
}
