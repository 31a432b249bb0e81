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

// container is one booted block: a module, an open `with` scope, or the body of a templated resource.
type container struct {
	app   *App
	block *program.Block
	// parent is the container of the enclosing block, whose names are visible here.
	parent *container
	// owner is the import, templated resource or sequence that made the container. The root has none.
	owner *node
	depth int
	// perCall is set for a `with` scope, and all that lies inside one.
	perCall bool
	scope   *expr.Scope
	// logPolicy is set on the container of a module.
	logPolicy *logging.Policy
	nodes     []*node

	// changing keeps a teardown out of a boot: a call that outlives its grace may be opening a scope.
	changing sync.Mutex
	// initialized lists nodes in the order of their init, which teardown reverses.
	initialized []*node
	// released is set once the nodes no longer count against the application's limit.
	released bool
}

// node is the place of a resource in a container. It outlives the incarnations that a boot discards.
type node struct {
	in   *container
	decl *program.Resource
	// name is the declared name, or what a computed one gave.
	name string
	// underRoot is set on the owner of a shared library, whose name does not depend on who imports it.
	underRoot bool
	// live is the initialized incarnation. Only this is read by calls.
	live atomic.Pointer[Resource]

	// Guarded by App.mu.
	outcome outcome
	current *Resource
	// inner is the container of an import, kept after a failure to tell what went wrong inside.
	inner *container

	// Used by the boot alone.
	everCreated bool
	demanded    bool
	needsMet    int
}

func (a *App) newContainer(block *program.Block, parent *container, owner *node, scope *expr.Scope) *container {
	c := &container{app: a, block: block, parent: parent, owner: owner, nodes: make([]*node, len(block.Resources))}
	c.scope = scope.With("resources", c)
	if owner != nil {
		c.depth, c.perCall = owner.in.depth+1, owner.in.perCall || !owner.nests()
	}
	for i, declared := range block.Resources {
		c.nodes[i] = &node{in: c, decl: declared, name: declared.Name}
	}
	a.nodes.Add(int64(len(c.nodes)))
	return c
}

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

// through follows a path of imports to the container of the last. It defers on one that is not
// initialized, so a discarded import takes its alias, its instances and its kinds with it.
func (c *container) through(imports []*program.Resource) (*container, error) {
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

// path returns the node's name behind those of the imports that lead to it, such as Billing.db.
// What a body holds goes by the name of the templated resource, which is all that its author wrote.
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

// at returns where the node's failures are shown: the innermost place that its users can edit.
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

// Field makes a container the variable `resources`. Reading one that is not initialized defers.
func (c *container) Field(name string) (any, bool, error) {
	for ; c != nil; c = c.parent {
		if n := c.named(name); n != nil {
			r, err := n.resource()
			if err != nil {
				return nil, false, err
			}
			return r.reading(), true, nil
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
				fields.Set(n.name, r.reading())
			}
		}
	}
	return fields, nil
}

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
