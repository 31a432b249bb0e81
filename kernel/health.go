package kernel

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// Health tells what is wrong with a resource after its init. It is empty for one that works.
type Health string

// The values of Health, from the mildest to the gravest.
const (
	// Unexamined is for a resource that cannot tell yet.
	Unexamined Health = "Unexamined"
	// Impaired is for work that keeps failing.
	Impaired Health = "Impaired"
	// Unready is for what may well come back by itself, and Broken for what has failed.
	Unready Health = "Unready"
	Broken  Health = "Broken"
)

// Ailment is what is wrong with an initialized resource. It holds no secrets.
type Ailment struct {
	Resource string
	At       fault.Position
	Health   Health
	Message  string
}

type ailments struct {
	mu sync.Mutex
	of map[*Resource]Ailment
}

// ailments returns those of the outermost application, which answers for its children.
func (a *App) ailments() *ailments {
	if a.parent != nil {
		return a.parent.ailments()
	}
	return singleton(&a.shared, func() *ailments { return &ailments{of: map[*Resource]Ailment{}} })
}

// SetHealth tells the host how the resource fares, until it is called again or the resource is unwound.
// Unlike Fail it stops nothing.
func (r *Resource) SetHealth(health Health, message string) {
	next := Ailment{}
	if health != "" {
		next = Ailment{Resource: r.Path(), At: r.node.at(), Health: health, Message: r.app.secrets.Text(message)}
	}
	if r.app.ailments().set(r, next) {
		r.app.host.Changed()
	}
}

// Budgeted returns a context with the budget of a call, for a resource's own periodic work, such as a
// health check. Unlike [Resource.Begin] it does not count as a call in flight, so a busy application cannot
// refuse it.
func (r *Resource) Budgeted(ctx context.Context) (_ context.Context, release func()) {
	return r.app.budgeted(ctx)
}

// set stores a resource's health, and arranges for the entry to go when the resource is unwound.
func (all *ailments) set(r *Resource, next Ailment) (changed bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	last, known := all.of[r]
	if next == last {
		return false
	}
	all.of[r] = next
	if !known {
		context.AfterFunc(r.lifetime, func() {
			all.mu.Lock()
			defer all.mu.Unlock()
			delete(all.of, r)
		})
	}
	return true
}

// Ailments returns those of all resources, the gravest first.
func (a *App) Ailments() []Ailment {
	all := a.ailments()
	all.mu.Lock()
	defer all.mu.Unlock()
	var found []Ailment
	for _, ailment := range all.of {
		if ailment.Health != "" {
			found = append(found, ailment)
		}
	}
	gravest := []Health{Broken, Unready, Impaired, Unexamined}
	slices.SortFunc(found, func(x, y Ailment) int {
		return cmp.Or(cmp.Compare(slices.Index(gravest, x.Health), slices.Index(gravest, y.Health)), cmp.Compare(x.Resource, y.Resource))
	})
	return found
}
