package expr

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// Scope holds the variables that an expression sees. It is an immutable linked list, so adding a variable
// takes one small allocation, and concurrent calls can extend the same scope.
type Scope struct {
	parent *Scope
	name   string
	value  any
	// A link holds one variable, or a group of bindings, or at the root the surroundings.
	group *bindingGroup
	root  *scopeRoot
	// intercept is that of the parent, so that an evaluation need not look for it.
	intercept Interceptor
}

type scopeRoot struct {
	now      func() time.Time
	isSecret func(text string) bool
}

// NewScope returns a scope without variables. now is the clock that expressions read.
func NewScope(now func() time.Time) *Scope {
	return &Scope{root: &scopeRoot{now: now, isSecret: func(string) bool { return false }}}
}

// Hiding returns a scope with the clock of s and no variables. Errors in it, and in the scopes that extend
// it, do not name a key for which isSecret is true. Keys are the only data that an expression's error ever
// shows.
func (s *Scope) Hiding(isSecret func(text string) bool) *Scope {
	return &Scope{root: &scopeRoot{now: s.scopeRoot().now, isSecret: isSecret}}
}

// With returns s with one more variable, which hides any other of that name.
func (s *Scope) With(name string, v any) *Scope {
	return &Scope{parent: s, name: name, value: v, intercept: s.interceptor()}
}

// WithBindings returns s with lazy variables, each of which is computed when it is first read, and at most
// once. A binding sees the returned scope, so it may read the others. It must evaluate with the context
// that it is given. A name that s already has keeps its meaning.
func (s *Scope) WithBindings(bindings map[string]func(context.Context, *Scope) (any, error)) *Scope {
	if len(bindings) == 0 {
		return s
	}
	group := &bindingGroup{bindings: make(map[string]*binding, len(bindings))}
	for name, compute := range bindings {
		if s.find(name) == nil {
			group.bindings[name] = &binding{compute: compute}
		}
	}
	return &Scope{parent: s, group: group, intercept: s.interceptor()}
}

// Lookup returns a variable that was added by With.
func (s *Scope) Lookup(name string) (any, bool) {
	if link := s.find(name); link != nil && link.group == nil {
		return link.value, true
	}
	return nil, false
}

func (s *Scope) find(name string) *Scope {
	for ; s != nil; s = s.parent {
		if s.name == name || (s.group != nil && s.group.bindings[name] != nil) {
			return s
		}
	}
	return nil
}

func (s *Scope) names() []string {
	var names []string
	for ; s != nil; s = s.parent {
		if s.group != nil {
			names = slices.AppendSeq(names, maps.Keys(s.group.bindings))
		} else if s.name != "" {
			names = append(names, s.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *Scope) time() time.Time { return s.scopeRoot().now() }

func (s *Scope) scopeRoot() *scopeRoot {
	for s.parent != nil {
		s = s.parent
	}
	return s.root
}

// bindingGroup computes its bindings under one lock. With a lock for each, two goroutines could enter a
// cycle from both ends and deadlock. The holder marks its context with the group, so that one binding can
// read another without locking again.
type bindingGroup struct {
	bindings map[string]*binding

	mu      sync.Mutex
	running []string
}

type binding struct {
	compute func(context.Context, *Scope) (any, error)
	done    atomic.Bool
	value   any
	err     error
}

// read returns the value of a binding, and computes it on first use. It reports a binding that reads
// itself.
func (g *bindingGroup) read(ctx context.Context, scope *Scope, name string) (any, error) {
	b := g.bindings[name]
	if !b.done.Load() && ctx.Value(g) == nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		ctx = context.WithValue(ctx, g, true)
	}
	if b.done.Load() {
		return b.value, b.err
	}
	if first := slices.Index(g.running, name); first >= 0 {
		cycle := strings.Join(g.running[first:], " → ")
		return nil, fault.New("ERR_BINDING_CYCLE", "binding '%s' is defined in terms of itself: %s → %s", name, cycle, name)
	}
	g.running = append(g.running, name)
	defer func() { g.running = g.running[:len(g.running)-1] }()
	v, err := b.compute(ctx, scope)
	// One reader's cancellation is not the answer for the others.
	if err == nil || ctx.Err() == nil {
		b.value, b.err = v, err
		b.done.Store(true)
	}
	return v, err
}
