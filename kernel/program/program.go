package program

import (
	"iter"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// MaxResources bounds an application, counting a library once for each import of it.
const MaxResources = 20_000

// Program is a compiled application or library.
type Program struct {
	// Root is nil if the entry manifest could not be loaded.
	Root *Module
	// Modules holds the root and all that it imports, each after its own imports.
	Modules []*Module
	// Sources are the files that were read, embedded ones included.
	Sources []manifest.Source
	// Shipped are the files and folders that `!module-path` names.
	Shipped     []manifest.Source
	Diagnostics fault.Diagnostics
	// Variants holds a program for each configuration, if the manifests choose by the application's inputs.
	// A boot takes one of them. Root and Modules are then those of the first, and the other fields cover all.
	Variants []*Program
	// Settings is what a variant assumes of those inputs.
	Settings []Setting
	// Children holds the application that each resource such as App.Instance runs.
	Children map[*Resource]*Program
	// ReadsDisplayMessages is set if an expression mentions an error's `displayMessage`.
	ReadsDisplayMessages bool
}

// Module is an application or a library.
type Module struct {
	// ID is unique in a program. It is the authority of the module's canonical schema URIs.
	ID            string
	Name          string
	IsApplication bool
	// Language is the version of the language that the module is written in. See Speaks.
	Language string
	// DeclaresIntegers caches Speaks(DeclaredIntegers), because it is asked during requests.
	DeclaresIntegers bool
	// Builtin is set for a module that the binary carries. Programs share those.
	Builtin  *Builtin
	Source   manifest.Source
	Metadata *value.Map
	// Document is the module's first document. Its Config holds the fields that may name resources.
	Document *Resource
	Block    *Block

	// Lang is the language of the module's texts.
	Lang string
	// Shared is set for a library of which an application has one instance, however often it is imported.
	Shared bool

	Variables, Secrets, Ports []*Input
	// Needs and Borrowed are resources of Block: the entries of `needs` and of `resources`.
	Needs, Borrowed []*Resource
	// Imports are resources of Block, by alias.
	Imports map[string]*Resource
	Kinds   []*Kind
	// Types are all the types that the module declares, named or inline.
	Types []*Type
	// Exports are the resources that importers may refer to, by name.
	Exports map[string]*Ref

	// exportedKinds is nil when the module lists none, and so exports all its own.
	exportedKinds map[string]kindLink
	kindsByName   map[string]*Kind
	typesByName   map[string]*Type
	migrations    []*migrationRule
	// present lists the optional inputs that a choice has found present, each as its section and its name.
	present [][2]string
}

// Input is a declared variable, secret or port.
type Input struct {
	// Section is "variables", "secrets" or "ports".
	Section string
	Name    string
	At      fault.Position
	// Env is the environment variable that an application reads it from.
	Env string
	// Arg is nil unless the command line can give it.
	Arg        *Argument
	Default    any
	HasDefault bool
	// Unread is set in a configuration that does not read the input, and so can start without it.
	Unread bool
	// Declaration is the entry as written.
	Declaration *value.Map
	// Schema is nil in a library, which takes its importer's values as they are.
	Schema *schema.Schema
}

func (i *Input) String() string { return i.Section + "." + i.Name }

// Block is a set of resources that are booted together: those of a module, of a `with` scope or of
// a templated kind's body.
type Block struct {
	Module *Module
	// Parent is the block whose names are visible in this one. It is nil for a module's.
	Parent *Block
	// Definition is the templated kind whose body this block is, or lies inside of.
	Definition *Kind
	Resources  []*Resource

	byName map[string]*Resource
}

// Resource is the declaration of one resource. The running resource is a kernel.Resource.
type Resource struct {
	Name string
	// NameExpr computes the name in a templated kind's body. Name is then its source text.
	NameExpr *Expr
	// Node is the resource's YAML, for positions in diagnostics.
	Node  *manifest.Node
	At    fault.Position
	Block *Block
	// Index is the resource's position in Block.Resources. It is -1 for a module's Document and a body's
	// Mapping, which are in no list.
	Index int
	// Inline is set for a resource that is written in another's reference slot.
	Inline bool
	// EventName is what events call a resource that is written in a step, if not by its Name.
	EventName string

	// KindName is the kind as written. Kind is nil if that did not resolve.
	KindName string
	Kind     *Kind
	// Version is the version that the import of a built-in kind pins, or empty.
	Version string
	// KindImport is the import that brings the kind, if that sets `logging` for it.
	KindImport *Resource
	// BodyVia leads, import by import, to the module that defines the body of a templated kind.
	BodyVia []*Resource

	// Given is set for an entry of the module's `needs` or `resources`.
	Given *Given

	// Config is the lowered document, without `kind` and `metadata`. It has no defaults yet.
	Config *value.Map
	// Forwards is set for the parent part of a kind that extends another without a `base`. It shares the
	// configuration of the instance that it is part of.
	Forwards bool
	// Input and Output are the contract: the resource's own, or else its kind's.
	Input, Output *Type
	// Import is the library that an import brings. Declares is the type that a type resource is.
	Import   *Module
	Declares *Type

	// Exprs, Refs and Scopes list the special leaves of Config.
	Exprs  []*Expr
	Refs   []*Ref
	Scopes []*Scope
	// LateCalls are the calls whose literal inputs a boot must decode.
	LateCalls []LateCall
	// StepAt holds the position of each step whose name is unique in the resource.
	StepAt map[string]fault.Position
	// Dependencies are initialized before this resource is created, and unwound after it. They lie in its
	// own block or an enclosing one.
	Dependencies []*Resource

	schemas  []fieldSchema
	function *function
}

// fieldSchema is a schema in a field of a resource, such as a route's. Its controller compiles it.
type fieldSchema struct {
	document any
	path     string
	at       fault.Position
}

// Lookup finds a name in this block or an enclosing one.
func (b *Block) Lookup(name string) *Resource {
	for ; b != nil; b = b.Parent {
		if resource, found := b.byName[name]; found {
			return resource
		}
	}
	return nil
}

// Names returns the names that Lookup finds.
func (b *Block) Names() []string {
	var names []string
	for ; b != nil; b = b.Parent {
		for _, resource := range b.Resources {
			if !resource.Inline {
				names = append(names, resource.Name)
			}
		}
	}
	return names
}

// All iterates over the block's resources and those of their scopes.
func (b *Block) All() iter.Seq[*Resource] {
	return func(yield func(*Resource) bool) { b.visit(yield) }
}

func (b *Block) visit(yield func(*Resource) bool) bool {
	for _, resource := range b.Resources {
		if !yield(resource) {
			return false
		}
		for _, scope := range resource.Scopes {
			if !scope.Block.visit(yield) {
				return false
			}
		}
	}
	return true
}

// Resources iterates over every resource that the module declares, in scopes and bodies too.
func (m *Module) Resources() iter.Seq[*Resource] {
	return func(yield func(*Resource) bool) {
		if !m.Block.visit(yield) {
			return
		}
		for _, kind := range m.Kinds {
			if kind.Body != nil && kind.Body.Block.Definition == kind && !kind.Body.Block.visit(yield) {
				return
			}
		}
	}
}

// Resolve returns the schema document behind a canonical URI. It is a schema.Resolver.
func (p *Program) Resolve(uri string) (any, bool) {
	return resolveDocument(p.Modules, uri)
}

// Bake compiles every validator that a boot of the program will ask for, and stores it in the cache. A
// boot, perhaps in another process, then loads them and compiles none. Baking and booting take their
// schemas from the same fields of the program, so their cache keys cannot differ. A broken schema is
// skipped, because the compiler has reported it.
func (p *Program) Bake(cache *schema.Cache) {
	for _, variant := range p.Configurations() {
		for s := range variant.Schemas() {
			_, _ = cache.Persisted(s)
		}
	}
}

// Schemas iterates over the persistable schemas of the program. One may come more than once.
func (p *Program) Schemas() iter.Seq[*schema.Schema] {
	return func(yield func(*schema.Schema) bool) {
		for _, module := range p.Modules {
			var schemas []*schema.Schema
			for _, input := range slices.Concat(module.Variables, module.Secrets, module.Ports) {
				schemas = append(schemas, input.Schema)
			}
			for _, need := range module.Needs {
				for _, field := range need.Kind.NeedType.Fields {
					schemas = append(schemas, field.Schema)
				}
			}
			for resource := range module.Resources() {
				if resource.Kind != nil && resource.Given == nil {
					schemas = append(schemas, resource.Kind.Schema(), resource.Kind.Status.schema(),
						resource.Input.schema(), resource.Output.schema())
				}
			}
			for _, s := range schemas {
				if s != nil && !yield(s) {
					return
				}
			}
		}
	}
}
