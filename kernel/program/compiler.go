package program

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing/fstest"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

//go:embed core.yaml
var coreManifest string

//go:embed core_needs.yaml
var coreNeeds string

// Builtin is a module that a binary carries.
type Builtin struct {
	// Name is the last part of its reference, such as "http-server".
	Name string
	// Versions is the range of pinned versions that it serves, such as ">=0.20.0 <0.29.0". Several
	// modules may share a name; the first of them serves an import that pins no version.
	Versions string
	// Manifest is the text of its Telo.Library.
	Manifest string
}

// ID returns the ID of the module's compiled form.
func (b *Builtin) ID() string { return "builtin." + b.Name }

// Compiler compiles programs. It is safe for concurrent use, and compiles each built-in module once.
type Compiler struct {
	// Parsed, unless it is nil, keeps the built-in modules between processes. Set it before the first compilation.
	Parsed manifest.Store

	core     *Builtin
	builtins []*Builtin
	// compiled holds a function for each built-in module that compiles it on first use.
	compiled map[*Builtin]func() *Program
}

// NewCompiler returns a compiler that knows the given modules.
func NewCompiler(builtins []*Builtin) *Compiler {
	c := &Compiler{
		core:     &Builtin{Name: "telo", Manifest: coreManifest + coreNeeds},
		builtins: builtins,
		compiled: map[*Builtin]func() *Program{},
	}
	for _, builtin := range append([]*Builtin{c.core}, builtins...) {
		c.compiled[builtin] = sync.OnceValue(func() *Program {
			return c.compile(context.Background(), builtin.source(), builtin, Options{})
		})
	}
	return c
}

// Core returns the module of the kinds that all others know as Telo.<Name>.
func (c *Compiler) Core() *Builtin { return c.core }

const builtinOrigin = "builtin:"

func (b *Builtin) source() manifest.Source {
	files := fstest.MapFS{manifest.DefaultFile: {Data: []byte(b.Manifest)}}
	return manifest.Source{Bundle: &manifest.Bundle{Files: files, Origin: builtinOrigin + b.Name}, Path: manifest.DefaultFile}
}

// Options are what one compilation needs from its host.
type Options struct {
	// Validators checks configurations. Without it, they are not checked.
	Validators *schema.Cache
	// Fetcher gets remote libraries. Without it, importing one is an error.
	Fetcher manifest.Fetcher
	// Analyze, unless it is nil, returns the further problems of each configuration.
	Analyze func(*Program) fault.Diagnostics
}

// Compile compiles the manifest at entry with all that it imports. It goes on past problems, so a
// program whose diagnostics hold an error may be incomplete.
func (c *Compiler) Compile(ctx context.Context, entry manifest.Source, options Options) *Program {
	return c.compile(ctx, entry, nil, options)
}

// CompileBuiltin checks a built-in module as if a user had written it, which importing it does not.
func (c *Compiler) CompileBuiltin(ctx context.Context, builtin *Builtin, options Options) *Program {
	return c.compile(ctx, builtin.source(), builtin, options)
}

// sourceCache caches the files and the expressions of one Compile, so that each is parsed once however many
// configurations there are.
type sourceCache struct {
	entry     manifest.Source
	parser    manifest.Parser
	documents map[manifest.Source][]*manifest.Node
	embedded  map[manifest.Source][]byte
	// expressions holds what has been compiled, by its text.
	expressions map[expressionKey]*expr.Expr
}

// compilation is the state of compiling one configuration.
type compilation struct {
	*Program
	Options
	compiler *Compiler
	core     *Module
	*sourceCache
	expansions
	// loaded holds each module by its file, and nil for one that failed to load.
	loaded map[manifest.Source]*Module
	// loading is the chain of imports that leads to the module in hand.
	loading []*Module
	// bootedResources counts the resources that one import of each module boots.
	bootedResources map[*Module]int
	embeddedBytes   int
	expressionBytes int
	// interrupted returns the error of a cancelled compilation.
	interrupted func() error
	// declared counts the resources so far, against MaxResources.
	declared int
	// bodyProblems holds the indexes of the diagnostics that matter only if the body is booted.
	bodyProblems map[*Body][]int
	// effort and hints count against maxEffort and maxHints.
	effort, hints int
	// evalBudget is the budget of all the expressions that are evaluated while compiling: those of choices,
	// and those that compute types.
	evalBudget *expr.Budget
}

// compile compiles the first configuration, and all the others if the manifests have choices.
func (c *Compiler) compile(ctx context.Context, entry manifest.Source, builtin *Builtin, options Options) *Program {
	shared := &sourceCache{
		entry: entry.Manifest(), documents: map[manifest.Source][]*manifest.Node{},
		embedded: map[manifest.Source][]byte{}, expressions: map[expressionKey]*expr.Expr{},
	}
	configuration := func(planned []int) *compilation {
		run := &compilation{
			Program: &Program{}, Options: options, compiler: c, sourceCache: shared, expansions: newExpansions(planned),
			loaded: map[manifest.Source]*Module{}, bootedResources: map[*Module]int{}, bodyProblems: map[*Body][]int{}, interrupted: ctx.Err,
			evalBudget: expr.NewBudget(maxEffort, maxEmbedBytes),
		}
		run.compileRoot(ctx, builtin)
		return run
	}
	first := configuration(nil)
	if !shared.parser.Expands() {
		return first.Program
	}
	return compileVariants(first, configuration)
}

// compileRoot loads the entry module with all that it imports, and runs the analysis on the result.
func (c *compilation) compileRoot(ctx context.Context, builtin *Builtin) {
	if builtin != c.compiler.core {
		c.core = c.addBuiltin(c.compiler.core)
	}
	c.Root = c.load(ctx, c.entry, builtin, fault.Position{File: c.entry.String()})
	if builtin == nil {
		c.tolerateUnusedBodies()
	}
	if c.Root != nil && c.Analyze != nil {
		c.Diagnostics = append(c.Diagnostics, c.Analyze(c.Program)...)
	}
	for key := range c.expressions {
		c.ReadsDisplayMessages = c.ReadsDisplayMessages || strings.Contains(key.text, "displayMessage")
	}
}

// addBuiltin adds a built-in module, and those that it imports, to the program. They are compiled once for the
// process, and all programs share them.
func (c *compilation) addBuiltin(builtin *Builtin) *Module {
	compiled := c.compiler.compiled[builtin]()
	for _, module := range compiled.Modules {
		if !slices.Contains(c.Modules, module) {
			c.Modules = append(c.Modules, module)
		}
	}
	c.Diagnostics = append(c.Diagnostics, compiled.Diagnostics.Errors()...)
	c.ReadsDisplayMessages = c.ReadsDisplayMessages || compiled.ReadsDisplayMessages
	return compiled.Root
}

var builtinReference = lazy.Regexp(`^(?:builtin:|oci://ghcr\.io/telorun/|std/)([a-z0-9-]+)(?:@([^#]+))?(?:#.*)?$`)

// findBuiltin returns the module that a reference names and the version that it pins. It returns
// nil without an error for a reference to anything outside Telo's standard library.
func (c *Compiler) findBuiltin(reference string) (*Builtin, string, error) {
	match := builtinReference().FindStringSubmatch(reference)
	if match == nil {
		return nil, "", nil
	}
	name, pinned := match[1], strings.TrimPrefix(match[2], "latest")
	var names, ranges []string
	for _, builtin := range c.builtins {
		names = append(names, builtin.Name)
		if builtin.Name != name {
			continue
		}
		if pinned == "" || VersionIn(pinned, builtin.Versions) {
			return builtin, pinned, nil
		}
		ranges = append(ranges, builtin.Versions)
	}
	if ranges == nil {
		return nil, "", fmt.Errorf("this runtime does not have Telo's module '%s'%s", name, fault.Hint(name, names))
	}
	return nil, "", fmt.Errorf("this runtime serves the module '%s' at %s, not at %s", name, strings.Join(ranges, " and "), pinned)
}
