package kernel

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// DuplicateEffect is the code for two resources that declare one durable effect.
const DuplicateEffect = "ERR_DUPLICATE_EFFECT"

// Durable is the part of a host that serves durable effects, which are those that outlive the process. With
// the zero value there is no ledger and no cluster.
type Durable struct {
	Ledger  effects.Ledger
	Objects Objects
	Lookups Lookups
	// Resumed is set if the revision was ready before this boot began. Its init then changes nothing and
	// waits for nothing, and takes its results from the ledger.
	Resumed bool
	// Reboot asks the host for a new boot, because something that this one has read has changed. It must
	// not block.
	Reboot func()
}

// Objects reaches a cluster with the application's identity.
type Objects interface {
	// Resolve finds the place of a declared object.
	Resolve(ctx context.Context, declared *value.Map, options ObjectOptions) (Object, error)
}

// ObjectOptions say how an object is used.
type ObjectOptions struct {
	// Adopt takes over an existing object that no other application owns.
	Adopt bool
	// Replace deletes the object and makes it again when a change is refused as immutable.
	Replace bool
	// Kept are the fields that keep the values which they have in the cluster.
	Kept []effects.KeptField
	// Read is set if other resources read it, so that a boot without the cluster needs a copy.
	Read bool
}

// Object is one declared object. Its methods are called one at a time.
type Object interface {
	// Key is the object's identity, and Description names it for people.
	Key() string
	Description() string
	// Read returns the object as it is.
	Read(ctx context.Context) (Observation, error)
	// Apply makes the object as declared, after recording that in the ledger.
	Apply(ctx context.Context, declared effects.Record) (Observation, error)
	// Follow calls report each time the object may have changed, until ctx is done. If this boot may repair
	// drift, it does so before it reports. The error tells why the object is not as declared. It comes with
	// an Observation of the object if that could be read.
	Follow(ctx context.Context, declared effects.Record, report func(Observation, error))
}

// Observation is an object at one moment.
type Observation struct {
	// Object is nil if the object does not exist, in which case Missing is set, or if it could not be read.
	Object  *value.Map
	Missing bool
	// Progress is empty if the object's status says that it is ready. Otherwise it is the status's message.
	Progress string
	// Failed is set if the status tells of a failure, and Final if that can never change, as for a Job.
	Failed, Final bool
	// Leaving is set while the object is being deleted.
	Leaving bool
	// Established is set if this revision has been ready with the object as it is declared now.
	Established bool
	// Fight is empty unless somebody keeps changing a declared field, and then describes that conflict.
	Fight string
}

// declarations are the durable effects that the resources of one boot declare.
type declarations struct {
	mu   sync.Mutex
	byID map[string]*node
	// byNode holds the id that a dependent lists in Record.Needs: that of the node's one effect, or that of
	// its group.
	byNode map[*node]string
}

// Declare claims the durable effect with a key for this resource, until the resource is unwound. A second
// claim of the key fails with [DuplicateEffect]. It returns the record with its id, place and dependencies
// filled in, and writes nothing to the ledger. A controller calls it while it creates the instance: once,
// or once for each item if its kind has items.
func (r *Resource) Declare(ctx context.Context, key string, record effects.Record) (effects.Record, error) {
	record.ID, record.Address = key, r.Address()
	record.Resource, record.Description = r.Path(), r.app.secrets.Text(record.Description)
	record.SelfContained = r.node.isSelfContained()
	if record.Address == "" {
		return record, fault.New(fault.ManifestInvalid, "%s outlives a call, so it cannot be declared in `with`", r.node.decl.KindName)
	}
	ledger := r.app.host.Durable.Ledger
	if ledger != nil {
		record.ID = ledger.ID(key)
		if r.node.decl.Kind.ItemsField() != "" {
			record.Group = ledger.ID("group/" + r.Identity())
		}
	}
	all := Shared(r, func() *declarations { return &declarations{byID: map[string]*node{}, byNode: map[*node]string{}} })
	_, err := r.Effect(ctx, "declare "+record.Description, func(context.Context) (effects.Inverse, error) {
		return all.add(r.node, &record)
	})
	if err != nil || ledger == nil {
		return record, err
	}
	_, err = r.Effect(ctx, "want "+record.Description, func(context.Context) (effects.Inverse, error) {
		withdraw := ledger.Declare(record)
		return func(context.Context) error { withdraw(); return nil }, nil
	})
	return record, err
}

// add claims the record's id for a node, fills in its Needs, and returns what gives the id up.
func (d *declarations) add(n *node, record *effects.Record) (effects.Inverse, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	id := record.ID
	if other := d.byID[id]; other != nil {
		return nil, fault.New(DuplicateEffect, "%s is also declared by '%s' (%s)", record.Description, other.path(), other.at())
	}
	record.Needs = d.needsOf(n)
	d.byID[id], d.byNode[n] = n, cmp.Or(record.Group, id)
	return func(context.Context) error {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.byID, id)
		delete(d.byNode, n)
		return nil
	}, nil
}

// needsOf returns the ids of the durable effects that must be undone after the one of a node. It walks the
// dependencies of the node and of its owners, and stops on each path at the first durable effect, which has
// its own list.
func (d *declarations) needsOf(from *node) (ids []string) {
	var pending []*node
	seen := map[*node]bool{nil: true}
	for n := from; n != nil; n = n.in.owner {
		seen[n] = true
		pending = append(pending, n.dependencies()...)
	}
	for len(pending) > 0 {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[n] {
			continue
		}
		seen[n] = true
		if id, durable := d.byNode[n]; durable {
			ids = append(ids, id)
			continue
		}
		pending = append(pending, n.dependencies()...)
		if r := n.live.Load(); r != nil && r.child != nil {
			pending = append(pending, r.child.nodes...)
		}
	}
	slices.Sort(ids)
	return ids
}

// dependencies returns the nodes that must be initialized before this one is created.
func (n *node) dependencies() []*node {
	needs := make([]*node, len(n.decl.Dependencies))
	for i, need := range n.decl.Dependencies {
		needs[i] = n.in.find(need)
	}
	return needs
}
