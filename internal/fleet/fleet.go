// Package fleet is the manager's side of its runners. It keeps a connection to each of their
// processes, and a mirror of what they report, so that a reconcile reads memory and never waits.
//
// A runner is trusted no more than its tenants. All that it sends is bounded and cleaned here.
package fleet

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telo-operator/telo-operator/internal/pki"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// Options connect a fleet to the rest of the manager. No function may block, but for those of Desk.
type Options struct {
	Authority func(context.Context) (*pki.Authority, error)
	// Provider returns the provider of a runner.
	Provider func(Key) Provider
	// Roster names the applications of a namespace.
	Roster func(namespace string) []string
	// Wake is called when what an application sees may have changed.
	Wake func(types.NamespacedName)
	// Leading reports whether the manager still holds its lease. If not, runners hear nothing from it.
	Leading func() bool
	Desk    Desk
	// Relay, unless it is nil, gets the metrics of the runners for which Relays holds.
	Relay  func(Key, *runner.Pulse)
	Relays func(Key) bool
	// Permit is how long a runner may go on with durable work after it last heard from a manager.
	Permit time.Duration
	Log    logr.Logger
}

// Fleet is safe for concurrent use.
type Fleet struct {
	options Options
	ctx     context.Context //nolint:containedctx // Links outlive the calls that start them.
	stop    context.CancelFunc
	running sync.WaitGroup

	// mu also guards every namespace, group and link.
	mu         sync.Mutex
	namespaces map[string]*namespace
}

// namespace is the unit of trust, so it is also what memory is counted by.
type namespace struct {
	groups map[Key]*group
	// heard has the applications that have said which runners they use.
	heard map[string]bool
	// rollCalled is set once all the applications that there were have been heard.
	rollCalled bool
	crashes    map[string][]Crash
	budget     budget
}

// group is one runner.
type group struct {
	key   Key
	ns    *namespace
	users map[string]Use
	// observation is nil until the provider has looked.
	observation *Observation
	links       map[string]*link
	lately      string
	latelyAt    time.Time
	blamed      bool
}

// New returns a fleet that has no runners yet.
func New(options Options) *Fleet {
	f := &Fleet{options: options, namespaces: map[string]*namespace{}}
	f.ctx, f.stop = context.WithCancel(logr.NewContext(context.Background(), options.Log))
	return f
}

// Close ends every connection, and waits for the requests in flight. The runners go on.
func (f *Fleet) Close() {
	f.mu.Lock()
	f.stop()
	f.mu.Unlock()
	f.running.Wait()
}

// Authority returns what signs the runners' certificates.
func (f *Fleet) Authority(ctx context.Context) (*pki.Authority, error) {
	return f.options.Authority(ctx)
}

func (f *Fleet) namespace(name string) *namespace {
	if f.namespaces[name] == nil {
		f.namespaces[name] = &namespace{groups: map[Key]*group{}, heard: map[string]bool{}, crashes: map[string][]Crash{}}
	}
	return f.namespaces[name]
}

func (f *Fleet) group(key Key) *group {
	ns := f.namespace(key.Namespace)
	if ns.groups[key] == nil {
		ns.groups[key] = &group{key: key, ns: ns, users: map[string]Use{}, links: map[string]*link{}}
	}
	return ns.groups[key]
}

// tidy drops what nothing refers to any more.
func (f *Fleet) tidy(name string) {
	ns := f.namespace(name)
	maps.DeleteFunc(ns.groups, func(_ Key, g *group) bool { return len(g.users) == 0 && len(g.links) == 0 })
	if len(ns.groups) == 0 && len(ns.heard) == 0 {
		delete(f.namespaces, name)
	}
}

// Use replaces what an application wants of runners.
func (f *Fleet) Use(app types.NamespacedName, uses map[Key]Use) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for key := range uses {
		f.group(key)
	}
	ns := f.namespace(app.Namespace)
	first := !ns.heard[app.Name]
	ns.heard[app.Name] = true
	f.setUses(ns, app.Name, uses, first)
	f.tidy(app.Namespace)
}

// Look makes sure that the fleet knows what runs at some runners, without wanting anything new of them.
func (f *Fleet) Look(app types.NamespacedName, keys ...Key) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, key := range keys {
		g := f.group(key)
		if _, uses := g.users[app.Name]; !uses {
			g.users[app.Name] = Use{}
			f.options.Provider(key).Changed(key)
		}
	}
}

// Remove forgets an application that is gone.
func (f *Fleet) Remove(app types.NamespacedName) {
	f.mu.Lock()
	defer f.mu.Unlock()
	ns := f.namespace(app.Namespace)
	delete(ns.heard, app.Name)
	delete(ns.crashes, app.Name)
	f.setUses(ns, app.Name, nil, true)
	f.tidy(app.Namespace)
}

// setUses also prompts the runners without users when the roll call may have become complete.
func (f *Fleet) setUses(ns *namespace, app string, uses map[Key]Use, rollCall bool) {
	for key, g := range ns.groups {
		was, used := g.users[app]
		use, wanted := uses[key]
		if wanted {
			g.users[app] = use
		} else {
			delete(g.users, app)
		}
		if used != wanted || !reflect.DeepEqual(was, use) || rollCall && !g.isNeeded() {
			f.options.Provider(key).Changed(key)
		}
	}
}

func (g *group) isNeeded() bool {
	for _, use := range g.users {
		if use.Needed {
			return true
		}
	}
	return false
}

// Demand returns what is wanted of a runner. It is asked whenever an application comes or goes, and a
// namespace may have thousands. So after the first roll call, only a runner without users gets another.
func (f *Fleet) Demand(key Key) Demand {
	f.mu.Lock()
	demand := f.group(key).demand()
	demand.Complete = f.namespace(key.Namespace).rollCalled && len(demand.Users) > 0
	f.tidy(key.Namespace)
	f.mu.Unlock()
	if demand.Complete {
		return demand
	}
	roster := f.options.Roster(key.Namespace)
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.tidy(key.Namespace)
	g := f.group(key)
	demand = g.demand()
	demand.Complete = g.ns.hasHeard(roster)
	g.ns.rollCalled = g.ns.rollCalled || demand.Complete
	return demand
}

func (g *group) demand() (demand Demand) {
	for name, use := range g.users {
		if use.Needed {
			demand.Users, demand.Dedicated = append(demand.Users, name), use.Dedicated
		}
	}
	return demand
}

func (ns *namespace) hasHeard(roster []string) bool {
	return !slices.ContainsFunc(roster, func(name string) bool { return !ns.heard[name] })
}

// Observe takes a provider's word on a runner, and connects to its places.
func (f *Fleet) Observe(key Key, seen Observation) {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.tidy(key.Namespace)
	g := f.group(key)
	if f.ctx.Err() != nil || g.observation != nil && reflect.DeepEqual(*g.observation, seen) {
		return
	}
	g.observation = &seen
	for id, l := range g.links {
		if !slices.ContainsFunc(seen.Places, func(p Place) bool { return p.ID == id }) {
			l.close()
			delete(g.links, id)
		}
	}
	for _, place := range seen.Places {
		if l := g.links[place.ID]; l != nil {
			l.move(place)
		} else if len(g.links) < maxReplicas {
			g.links[place.ID] = f.newLink(g, place)
		}
	}
	f.wakeUsers(g)
}

func (f *Fleet) wakeUsers(g *group) {
	for name := range g.users {
		f.wake(g, name)
	}
}

func (f *Fleet) wake(g *group, app string) {
	f.options.Wake(types.NamespacedName{Namespace: g.key.Namespace, Name: app})
}

// Views returns the runners that an application uses, and any other that has something of it.
func (f *Fleet) Views(app types.NamespacedName) (views []View) {
	const memorable = time.Minute
	f.mu.Lock()
	defer f.mu.Unlock()
	ns := f.namespaces[app.Namespace]
	if ns == nil {
		return nil
	}
	for _, g := range ns.groups {
		_, used := g.users[app.Name]
		if !used && !g.has(app.Name) {
			continue
		}
		view := g.view(app.Name)
		if time.Since(g.latelyAt) < memorable {
			view.Lately, view.Blamed = g.lately, g.blamed
		}
		views = append(views, view)
	}
	slices.SortFunc(views, func(a, b View) int { return cmp.Compare(a.Key.Digest(), b.Key.Digest()) })
	return views
}

func (g *group) has(app string) bool {
	for _, l := range g.links {
		if l.session != nil && l.session.mirrors[app] != nil {
			return true
		}
	}
	return false
}

func (g *group) view(app string) View {
	view := View{Key: g.key}
	if g.observation == nil {
		return view
	}
	view.Observation, view.Known = *g.observation, true
	for _, place := range view.Places {
		l := g.links[place.ID]
		if l != nil && l.session == nil && !l.lostAt.IsZero() {
			if view.LostAt == nil {
				view.LostAt = map[string]time.Time{}
			}
			view.LostAt[place.ID] = l.lostAt
		}
		switch {
		case l == nil:
		case l.session != nil:
			view.Replicas = append(view.Replicas, l.session.replica(app))
		case !l.tried && place.Address != "":
			view.Known = false
		case !place.Ending && place.Address != "":
			view.Trouble = cmp.Or(view.Trouble, l.trouble)
		}
	}
	return view
}

// TakeCrashes returns the crashes that an application is suspected of, once each.
func (f *Fleet) TakeCrashes(app types.NamespacedName) []Crash {
	f.mu.Lock()
	defer f.mu.Unlock()
	ns := f.namespaces[app.Namespace]
	if ns == nil {
		return nil
	}
	defer delete(ns.crashes, app.Name)
	return ns.crashes[app.Name]
}

// Runner returns the way to command a replica. If it has been lost meanwhile, commands come to nothing.
func (f *Fleet) Runner(replica Replica) runner.Runner {
	f.mu.Lock()
	defer f.mu.Unlock()
	return client{f.sessionOf(replica)}
}

// Replace asks for a new process in place of a replica.
func (f *Fleet) Replace(replica Replica) {
	f.options.Provider(replica.Runner).Replace(replica.Runner, replica.ID)
}

// Unreachable returns how long the manager has tried in vain to have a session with a place.
func (f *Fleet) Unreachable(key Key, place string) time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.tidy(key.Namespace)
	l := f.group(key).links[place]
	if l == nil || l.session != nil {
		return 0
	}
	// A manager that does not lead has not tried.
	if !f.options.Leading() {
		l.since = time.Now()
	}
	return time.Since(l.since)
}

func (f *Fleet) sessionOf(replica Replica) *session {
	ns := f.namespaces[replica.Runner.Namespace]
	if ns == nil || ns.groups[replica.Runner] == nil {
		return nil
	}
	if l := ns.groups[replica.Runner].links[replica.ID]; l != nil && l.session != nil && l.session.instance == replica.Instance {
		return l.session
	}
	return nil
}
