package kernel

import (
	"context"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// maxApplications bounds the different applications that one compilation reads.
const maxApplications = 32

// appCompiler compiles an application together with the applications that it runs as children. So `telo check`
// reports their mistakes too, and all their imports are fetched once and stored with the revision.
type appCompiler struct {
	runtime *Runtime
	options program.Options
	// compiled holds each application by its source, and nil for one that is still being compiled.
	compiled map[manifest.Source]*program.Program
	// chain is the chain of applications that are being compiled, for the error about a cycle.
	chain []string
}

func newAppCompiler(runtime *Runtime, options program.Options) *appCompiler {
	return &appCompiler{runtime: runtime, options: options, compiled: map[manifest.Source]*program.Program{}}
}

// compile compiles one application, and through the analysis hook its children, for each of its
// configurations. It bakes the validators of a program without errors.
func (f *appCompiler) compile(ctx context.Context, entry manifest.Source) *program.Program {
	entry = entry.Manifest()
	f.compiled[entry], f.chain = nil, append(f.chain, entry.String())
	options := f.options
	options.Analyze = func(configuration *program.Program) fault.Diagnostics {
		problems := f.addChildren(ctx, configuration)
		return append(problems, f.options.Analyze(configuration)...)
	}
	compiled := withSortedDiagnostics(f.runtime.compiler.Compile(ctx, entry, options))
	if len(compiled.Diagnostics.Errors()) == 0 {
		compiled.Bake(f.options.Validators)
	}
	f.compiled[entry], f.chain = compiled, f.chain[:len(f.chain)-1]
	return compiled
}

// addChildren compiles the applications that the program's resources name, and returns their errors.
func (f *appCompiler) addChildren(ctx context.Context, parent *program.Program) (problems fault.Diagnostics) {
	parent.Children = map[*program.Resource]*program.Program{}
	seen := map[*program.Program]bool{}
	for _, declared := range childDeclarations(parent) {
		field, _ := declared.Kind.ChildField()
		child, err := f.child(ctx, declared, declared.Config.At(field))
		if err != nil {
			problems.Errorf(fault.CodeOf(err), declared.Name, declared.Node.Locate(field), "%s/%s: %s", declared.KindName, declared.Name, err)
			continue
		}
		if child.Root != nil {
			parent.Children[declared] = child
		}
		if !seen[child] {
			seen[child] = true
			problems = append(problems, child.Diagnostics.Errors()...)
			parent.Sources = append(parent.Sources, slices.DeleteFunc(slices.Clone(child.Sources), func(source manifest.Source) bool {
				return slices.Contains(parent.Sources, source)
			})...)
		}
	}
	return problems
}

// childDeclarations returns the resources that name an application, and that a boot can reach.
func childDeclarations(parent *program.Program) (found []*program.Resource) {
	used := parent.UsedBodies()
	for _, module := range parent.Modules {
		if module.Builtin != nil {
			continue
		}
		fields := map[*program.Kind]string{}
		for declared := range module.Resources() {
			field, known := fields[declared.Kind]
			if !known {
				field, _ = declared.Kind.ChildField()
				fields[declared.Kind] = field
			}
			if within := declared.Block.Definition; field != "" && declared.Config.Has(field) && (within == nil || used[within.Body]) {
				found = append(found, declared)
			}
		}
	}
	return found
}

// child returns the compiled application that a resource names, and compiles it on first use.
func (f *appCompiler) child(ctx context.Context, declared *program.Resource, written any) (*program.Program, error) {
	reference, isText := written.(string)
	if !isText {
		return nil, fault.New("INVALID_IMPORT_SOURCE", "an application's source is plain text, because it is read before anything runs")
	}
	source, err := program.FindApplication(ctx, declared.Block.Module, reference, f.options.Fetcher)
	if err != nil {
		return nil, err
	}
	child, known := f.compiled[source]
	switch {
	case known && child == nil:
		return nil, fault.New(fault.CircularDependency, "applications run each other: %s → %s", strings.Join(f.chain, " → "), source)
	case !known && len(f.compiled) >= maxApplications:
		return nil, fault.Limit("an application and those that it runs may be %d different ones", maxApplications)
	case !known:
		child = f.compile(ctx, source)
	}
	return child, child.CheckIsApplication()
}
