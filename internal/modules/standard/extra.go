package standard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

var moduleName = lazy.Regexp(`^[a-z0-9-]+$`)

// With returns the standard library and the extra modules, or what is wrong with one of those.
func With(extra ...kernel.Module) ([]kernel.Module, error) {
	modules := Modules()
	for i, module := range extra {
		sameName := func(other kernel.Module) bool { return other.Name == module.Name }
		switch {
		case !moduleName().MatchString(module.Name):
			return nil, fmt.Errorf("the module '%s' cannot be imported: its Name must be lower-case letters, digits and hyphens", module.Name)
		case module.Name == "telo" || slices.ContainsFunc(modules, sameName):
			return nil, fmt.Errorf("the module '%s' has the name of a standard module; give it another Name", module.Name)
		case slices.ContainsFunc(extra[:i], sameName):
			return nil, fmt.Errorf("the module '%s' is given twice", module.Name)
		}
	}
	// Each module is compiled against those that have passed, in as many rounds as it takes. So their
	// order does not matter, and a cycle of imports is an error here rather than a deadlock later.
	for len(extra) > 0 {
		var refused []kernel.Module
		var problems []error
		compiler := compilerOf(modules)
		for _, module := range extra {
			if err := check(compiler, module); err != nil {
				refused, problems = append(refused, module), append(problems, err)
			} else {
				modules = append(modules, module)
			}
		}
		if len(refused) == len(extra) {
			return nil, errors.Join(problems...)
		}
		extra = refused
	}
	return modules, nil
}

func builtinOf(module kernel.Module) *program.Builtin {
	return &program.Builtin{Name: module.Name, Versions: module.Versions, Manifest: module.Manifest}
}

func compilerOf(modules []kernel.Module) *program.Compiler {
	builtins := make([]*program.Builtin, len(modules))
	for i, module := range modules {
		builtins[i] = builtinOf(module)
	}
	return program.NewCompiler(builtins)
}

func check(compiler *program.Compiler, module kernel.Module) error {
	options := program.Options{Validators: schema.NewCache(schema.CacheOptions{})}
	compiled := compiler.CompileBuiltin(context.Background(), builtinOf(module), options)
	var lines []string
	for _, problem := range compiled.Diagnostics.Sorted() {
		// An unknown capability is a warning for the sake of Telo's libraries. Here it can only be a slip.
		if !problem.IsWarning() || problem.Code == "CAPABILITY_UNKNOWN" {
			lines = append(lines, problem.String())
		}
	}
	switch {
	case lines != nil:
		return fmt.Errorf("the module '%s' does not compile:\n  %s", module.Name, strings.Join(lines, "\n  "))
	case compiled.Root.IsApplication:
		return fmt.Errorf("the Manifest of the module '%s' must be a Telo.Library", module.Name)
	}
	return checkKinds(module, compiled.Root.Kinds)
}

// checkKinds compares the kinds that a module's manifest defines with those that its Go code names.
func checkKinds(module kernel.Module, kinds []*program.Kind) error {
	isDefined := func(name string) bool {
		return slices.ContainsFunc(kinds, func(kind *program.Kind) bool { return kind.Name == name })
	}
	for _, name := range slices.Sorted(maps.Keys(module.Controllers)) {
		if !isDefined(name) {
			return fmt.Errorf("the module '%s' has a controller for the kind '%s', which its Manifest does not define", module.Name, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(module.Checks)) {
		if !isDefined(name) {
			return fmt.Errorf("the module '%s' has a check for the kind '%s', which its Manifest does not define", module.Name, name)
		}
	}
	for _, kind := range kinds {
		needsController := !kind.Abstract && kind.Body == nil && kind.Parent == nil && kind.NeedType == nil
		if needsController && module.Controllers[kind.Name] == nil {
			return fmt.Errorf("the module '%s' defines the kind '%s', and has no controller for it", module.Name, kind.Name)
		}
	}
	return nil
}
