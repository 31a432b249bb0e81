package kernel

import (
	"cmp"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// State is where a resource stands. One that no pass has reached, or that is torn down, has none.
type State string

// The states of a resource.
const (
	Initialized State = "Initialized"
	// Running is a target that has not returned, or a service that serves.
	Running   State = "Running"
	Completed State = "Completed"
	// Waiting is for something outside the application; Deferred is for another resource.
	Waiting  State = "Waiting"
	Deferred State = "Deferred"
	Failed   State = "Failed"
	// Withheld is a failed init that could not be rolled back. It is not tried again.
	Withheld State = "Withheld"
)

// Report tells where an application stands. It holds no secrets.
type Report struct {
	// Resources has the root causes first, then what they block, then the rest, each in the order of
	// the manifests. Imports, inline resources and those of built-in modules are left out while they
	// are merely initialized.
	Resources []ResourceReport
	// Refusals are the inverses that have refused and not succeeded since.
	Refusals []RefusalReport
}

// ResourceReport tells where one resource stands.
type ResourceReport struct {
	// Name carries the path of imports, as in Billing.db.
	Name          string
	Kind          string
	State         State
	Code, Message string
	// BlockedBy is the root of the chain that a deferred resource waits on, if that is known.
	BlockedBy string
	At        fault.Position
}

// RefusalReport is an inverse that refuses.
type RefusalReport struct {
	Resource, Reason, Message string
	At                        fault.Position
}

// RootCauses returns the resources that have to be fixed or awaited: those that are withheld, failed or
// waiting. If there are none, as in a cycle, it returns the deferred ones.
func (r Report) RootCauses() []ResourceReport {
	// Resources is sorted by rank, so the causes are a prefix of it.
	for _, mildest := range []State{Waiting, Deferred} {
		end := slices.IndexFunc(r.Resources, func(entry ResourceReport) bool { return rankOf(entry.State) > rankOf(mildest) })
		if end < 0 {
			return r.Resources
		}
		if end > 0 {
			return r.Resources[:end]
		}
	}
	return nil
}

// rankOf orders states for a report, from the one that most needs attention.
func rankOf(state State) int {
	return slices.Index([]State{Withheld, Failed, Waiting, Deferred, Running, Completed, Initialized}, state)
}

// Report returns the present state of every resource.
func (a *App) Report() Report {
	a.mu.Lock()
	defer a.mu.Unlock()
	builder := reportBuilder{app: a, roots: map[*node]*node{}, added: map[*container]bool{}}
	builder.add(a.root, false)
	slices.SortStableFunc(builder.Resources, func(x, y ResourceReport) int { return cmp.Compare(rankOf(x.State), rankOf(y.State)) })
	return builder.Report
}

// reportBuilder attributes failures while it collects a Report. One resource that fails leaves all that
// depend on it deferred, and fails each import around it. The builder shows those as blocked by that one
// resource, so that a user reads one error and not fifty.
type reportBuilder struct {
	Report
	app *App
	// roots caches the results of rootOf.
	roots map[*node]*node
	// added keeps a shared library from being reported for each of its imports.
	added map[*container]bool
}

// add reports the nodes of a container, and of the imports in it. If the container belongs to an import
// that was rolled back, only its failures are reported, because its other resources no longer exist.
func (b *reportBuilder) add(c *container, discarded bool) {
	if b.added[c] {
		return
	}
	b.added[c] = true
	for _, n := range c.nodes {
		if n.inner != nil {
			b.add(n.inner, discarded || n.current == nil)
		} else if n.current != nil {
			for _, refusal := range n.current.effects.Refusals() {
				b.Refusals = append(b.Refusals, RefusalReport{
					Resource: n.path(), Reason: refusal.Reason, Message: b.app.secrets.Text(refusal.Err.Error()), At: n.at(),
				})
			}
		}
		plumbing := n.decl.Import != nil || n.decl.Inline || c.block.Module.Builtin != nil
		if n.outcome.err != nil || (n.outcome.state != "" && !discarded && (n.outcome.state != Initialized || !plumbing)) {
			b.Resources = append(b.Resources, b.entry(n))
		}
	}
}

// entry describes one node. If its trouble comes from another node, it is shown as Deferred and blocked by
// that one.
func (b *reportBuilder) entry(n *node) ResourceReport {
	entry := ResourceReport{Name: n.path(), Kind: n.decl.KindName, State: n.outcome.state, At: n.at()}
	if n.outcome.err == nil {
		return entry
	}
	stageCode := fault.InitializationFailed
	if n.outcome.ran {
		stageCode = fault.ExecutionFailed
	}
	failure := b.app.userError(n.outcome.err, stageCode)
	entry.Code, entry.Message, entry.At = failure.Code, failure.Message, failure.At
	if root := b.rootOf(n); root != n {
		if n.inner != nil {
			entry.Code = fault.CrossModuleRefPending
		}
		entry.State, entry.BlockedBy, entry.At = Deferred, root.path(), n.at()
		entry.Message = "blocked by " + entry.BlockedBy
	} else if failure.Resource != entry.Name {
		entry.Message = failure.Resource + ": " + entry.Message
	}
	return entry
}

// rootOf returns the resource that n is ultimately blocked by, or n itself. It follows deferrals, and goes
// into failed imports, until it reaches a resource with trouble of its own. In a cycle of deferrals, that
// is the node at which it entered the cycle.
func (b *reportBuilder) rootOf(n *node) *node {
	if root, known := b.roots[n]; known {
		return root
	}
	b.roots[n] = n
	next := n.inner.firstTrouble()
	if next == nil && n.outcome.state == Deferred {
		next = blockerOf(n.outcome.err)
	}
	if next != nil {
		b.roots[n] = b.rootOf(next)
	}
	return b.roots[n]
}

// firstTrouble returns the first of the nodes in the gravest state, or nil if none has an error. c may be
// nil.
func (c *container) firstTrouble() (worst *node) {
	if c == nil {
		return nil
	}
	for _, n := range c.nodes {
		if n.outcome.err != nil && (worst == nil || rankOf(n.outcome.state) < rankOf(worst.outcome.state)) {
			worst = n
		}
	}
	return worst
}
