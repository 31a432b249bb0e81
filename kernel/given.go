package kernel

import (
	"fmt"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// A module does not create its needs, nor the resources that it borrows from its importer. Their nodes are
// live from the start and have no incarnation of their own. So a boot passes over them, and a teardown
// leaves the real resource to whoever owns it.

// absent is the instance of an optional need or resource that nobody has given. It reads as null.
type absent struct{ NoInit }

// given holds what a module is handed for its `needs` and `resources`, by name. An absent one has no entry.
type given struct {
	needs    map[string]*Need
	borrowed map[string]*Resource
}

// install makes the nodes of a module's container stand for what it is given.
func (g given) install(c *container) {
	module := c.block.Module
	for _, declared := range module.Needs {
		if need := g.needs[declared.Name]; need != nil {
			c.nodes[declared.Index].makeLive(need, need.Fields)
		} else {
			c.nodes[declared.Index].makeLive(absent{}, nil)
		}
	}
	for _, declared := range module.Borrowed {
		if lent := g.borrowed[declared.Name]; lent != nil {
			c.nodes[declared.Index].live.Store(lent)
		} else {
			c.nodes[declared.Index].makeLive(absent{}, nil)
		}
	}
}

// makeLive makes the node live with a ready instance, without a controller or an init.
func (n *node) makeLive(instance Instance, snapshot *value.Map) {
	r := newResource(n)
	r.instance = instance
	r.snapshot.Store(snapshot)
	n.live.Store(r)
}

// givenBy reads what an import hands its library.
func givenBy(r *Resource) (given, error) {
	library := r.node.decl.Import
	if len(library.Needs)+len(library.Borrowed) == 0 {
		return given{}, nil
	}
	path := r.Path()
	if library.Shared {
		path = library.Name
	}
	g := given{needs: map[string]*Need{}, borrowed: map[string]*Resource{}}
	for _, declared := range library.Needs {
		need := r.app.inputs.needs[path+"."+declared.Name]
		if supplied, isSupplied := r.config.Map("needs").Get(declared.Name); isSupplied {
			var err error
			source := fmt.Sprintf("the import '%s' (%s)", r.Path(), r.node.at())
			need, err = r.app.inputs.supplyNeed(declared, path+"."+declared.Name, source, supplied)
			if err != nil {
				return g, err
			}
		}
		g.needs[declared.Name] = need
	}
	for name, lent := range r.config.Map("resources").All() {
		ref, isRef := lent.(*Ref)
		if !isRef {
			return g, fault.New(fault.ManifestInvalid, "resources.%s takes a !ref to a resource", name)
		}
		var err error
		g.borrowed[name], err = ref.Resource()
		if err != nil {
			return g, err
		}
	}
	return g, nil
}

// difference names the first of a library's needs or resources in which two imports differ, or "".
func (g given) difference(other given, library *program.Module) string {
	for _, declared := range library.Needs {
		own, theirs := g.needs[declared.Name], other.needs[declared.Name]
		if (own == nil) != (theirs == nil) || (own != nil && !value.Equal(own.Fields, theirs.Fields)) {
			return "needs." + declared.Name
		}
	}
	for _, declared := range library.Borrowed {
		if g.borrowed[declared.Name] != other.borrowed[declared.Name] {
			return "resources." + declared.Name
		}
	}
	return ""
}
