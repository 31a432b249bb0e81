package kernel

import (
	"sync"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/logging"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// container is a block that is being booted or is running: a module, an open `with` scope, or the body of a
// templated resource.
//
// Containers are linked in two ways. parent is lexical, and tells which names are visible. owner is
// dynamic, and tells who made the container and will tear it down. For a body they differ: its parent is
// the module that defines the kind, and its owner is the resource that uses it.
type container struct {
	app   *App
	block *program.Block
	// parent is the container of the enclosing block, whose names are visible here.
	parent *container
	// owner is the import, templated resource or sequence that made the container. The root has none.
	owner *node
	// depth counts the owners above the container.
	depth int
	// perCall is set for a `with` scope, and all that lies inside one.
	perCall bool
	// scope holds the variables that the container's expressions see.
	scope *expr.Scope
	// logPolicy is set on the container of a module.
	logPolicy *logging.Policy
	// nodes has a node for each resource of the block, at the same index.
	nodes []*node

	// bootMu is held during a boot and during a teardown. They can meet, because a call that outlives the
	// grace period may still be opening a `with` scope.
	bootMu sync.Mutex
	// initialized lists nodes in the order of their init, which teardown reverses.
	initialized []*node
	// released is set once the nodes no longer count against the application's limit.
	released bool
}

// node is the place of a declared resource in a container. It stays the same while failed inits discard one
// incarnation after another, so references point at nodes.
type node struct {
	in   *container
	decl *program.Resource
	// name is the declared name, or what a computed one gave.
	name string
	// underRoot is set on the node that owns a shared library. Its path is the library's name alone,
	// whichever import came first.
	underRoot bool
	// live is the incarnation once it is initialized, and nil otherwise. Calls read only this field, so
	// they take no lock.
	live atomic.Pointer[Resource]

	// outcome, current and inner are guarded by App.mu.
	outcome outcome
	// current is the latest incarnation that is not unwound, whether it is initialized or not.
	current *Resource
	// inner is the container of an import, kept after a failure to tell what went wrong inside.
	inner *container

	// The remaining fields are used only while the container boots.
	everCreated bool
	// demanded is set while onDemand works on the node, to detect a cycle.
	demanded bool
	// dependenciesMet counts the leading entries of decl.Dependencies that are known to be initialized, so that no pass
	// checks them again.
	dependenciesMet int
}

func (a *App) newContainer(block *program.Block, parent *container, owner *node, scope *expr.Scope) *container {
	c := &container{app: a, block: block, parent: parent, owner: owner, nodes: make([]*node, len(block.Resources))}
	c.scope = scope.With("resources", c)
	if owner != nil {
		c.depth, c.perCall = owner.in.depth+1, owner.in.perCall || !owner.isImportOrBody()
	}
	for i, declared := range block.Resources {
		c.nodes[i] = &node{in: c, decl: declared, name: declared.Name}
	}
	a.nodes.Add(int64(len(c.nodes)))
	return c
}

// newModuleContainer returns the container of the application or of an imported library. It has no parent,
// because a module sees nothing of its importer but its inputs.
func (a *App) newModuleContainer(module *program.Module, inputs moduleInputs, owner *node) *container {
	scope := a.newScope().
		With("module", module.Metadata).
		With("ports", inputs.ports.Clone()).
		With("secrets", inputs.secrets).
		With("variables", inputs.variables)
	c := a.newContainer(module.Block, nil, owner, scope)
	inputs.given.install(c)
	return c
}

// containerOf returns the container whose resources a scope sees.
func containerOf(scope *expr.Scope) *container {
	resources, _ := scope.Lookup("resources")
	c, _ := resources.(*container)
	return c
}

// find returns the node of a resource in this container or an enclosing one, or nil.
func (c *container) find(declared *program.Resource) *node {
	for ; c != nil; c = c.parent {
		if c.block == declared.Block {
			return c.nodes[declared.Index]
		}
	}
	return nil
}

// followImports follows a path of imports, and returns the container of the last. It returns a deferral if one of
// them is not initialized. Every way into a library leads through here, so discarding an import withdraws
// its resources and its kinds in one step.
func (c *container) followImports(imports []*program.Resource) (*container, error) {
	for _, declared := range imports {
		imported, err := c.find(declared).resource()
		if err != nil {
			return nil, err
		}
		c = imported.child
	}
	return c, nil
}

// module returns the container of the module that this one lies in.
func (c *container) module() *container {
	for c.parent != nil {
		c = c.parent
	}
	return c
}

// path returns the node's name, prefixed with the imports that lead to it, such as Billing.db. A node
// inside a body has the path of the templated resource, because that is the name which the user wrote.
func (n *node) path() string {
	owner := n.in.owner
	switch {
	case owner == nil || n.underRoot:
		return n.name
	case n.in.block.Definition != nil:
		return owner.path()
	}
	return owner.path() + "." + n.name
}

// at returns the position at which the node's failures are shown. For a node inside a built-in module,
// which users cannot edit, that is the position of its owner.
func (n *node) at() fault.Position {
	if n.in.block.Module.Builtin != nil && n.in.owner != nil {
		return n.in.owner.at()
	}
	return n.decl.At
}

// resource returns the initialized incarnation, or a deferral.
func (n *node) resource() (*Resource, error) {
	if r := n.live.Load(); r != nil {
		return r, nil
	}
	if n.in.app.undoing.Load() {
		return nil, fault.New(fault.ResourceNotFound, "'%s' has been torn down", n.path())
	}
	return nil, deferOn(n)
}

// Field implements value.Object, so that the container is the variable `resources`. Reading a resource that
// is not initialized returns a deferral, which is how an expression makes its own resource wait.
func (c *container) Field(name string) (any, bool, error) {
	for ; c != nil; c = c.parent {
		if n := c.named(name); n != nil {
			r, err := n.resource()
			if err != nil {
				return nil, false, err
			}
			return r.expressionValue(), true, nil
		}
	}
	return nil, false, nil
}

// Fields returns what the initialized resources have published.
func (c *container) Fields() (*value.Map, error) {
	fields := value.NewMap(len(c.nodes))
	for ; c != nil; c = c.parent {
		for _, n := range c.nodes {
			if r := n.live.Load(); r != nil && !n.decl.Inline && !fields.Has(n.name) {
				fields.Set(n.name, r.expressionValue())
			}
		}
	}
	return fields, nil
}

// named returns the node with a name in this container alone, or nil. In a body it also searches the
// computed names, which the block does not know.
func (c *container) named(name string) *node {
	if declared := c.block.Lookup(name); declared != nil && declared.Block == c.block {
		return c.nodes[declared.Index]
	}
	if c.block.Definition != nil {
		for _, n := range c.nodes {
			if n.name == name {
				return n
			}
		}
	}
	return nil
}
