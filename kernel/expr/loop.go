package expr

import (
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// loop is what the macros all, exists, exists_one, filter and map have in common.
type loop struct {
	node *node
	over evalFunc
	slot int
	// cost is the work of one turn.
	cost int64
}

func (l *lowerer) loop(n *node) code {
	p := &loop{node: n, over: l.lower(n.args[0]).run}
	var bodies []code
	p.slot, bodies = l.within(n.variable, n.args[1:])
	for _, body := range n.args[1:] {
		p.cost += body.size()
	}
	switch {
	case n.name == "map" && len(bodies) == 1:
		return p.collect(nil, bodies[0].run)
	case n.name == "map":
		return p.collect(bodies[0].condition(n.name), bodies[1].run)
	case n.name == "filter":
		return p.filter(bodies[0].condition(n.name))
	case n.name == "exists_one":
		return p.existsOne(bodies[0].condition(n.name))
	}
	return p.search(bodies[0].condition(n.name), n.name == "exists")
}

// items returns the items of a list or the keys of a map.
func (p *loop) items(f *frame) ([]any, error) {
	v, err := p.over(f)
	if list, ok := v.([]any); ok || err != nil {
		return list, err
	}
	if kindOf(v) != kindMap {
		return nil, errNotIterable(p.node, kindOf(v))
	}
	entries, err := asMap(v)
	if err != nil {
		return nil, err
	}
	return value.List(entries.Keys()), f.makeList(entries.Len())
}

func errNotIterable(n *node, got kind) error {
	return fmt.Errorf("%s() needs a list or a map, but '%s' is of type %s", n.name, n.args[0], got)
}

// search stops at the first item whose test is decisive, which hides errors in the others.
func (p *loop) search(test testFunc, decisive bool) code {
	return boolean(func(f *frame) (bool, error) {
		items, failure := p.items(f)
		if failure != nil {
			return false, failure
		}
		for _, item := range items {
			if err := f.charge(p.cost); err != nil {
				return false, err
			}
			f.stack[p.slot] = item
			switch result, err := test(f); {
			case err == nil && result == decisive:
				return decisive, nil
			case err != nil && f.halts(err):
				return false, err
			case err != nil:
				failure = preferredError(failure, err)
			}
		}
		return !decisive, failure
	})
}

func (p *loop) existsOne(test testFunc) code {
	count := p.count(test)
	return boolean(func(f *frame) (bool, error) {
		matches, err := count(f)
		return matches == 1, err
	})
}

func (p *loop) filter(test testFunc) code {
	c := p.collect(test, nil)
	c.length = p.count(test)
	return c
}

// count counts the items that pass test.
func (p *loop) count(test testFunc) intFunc {
	return func(f *frame) (matches int64, _ error) {
		items, err := p.items(f)
		if err != nil {
			return 0, err
		}
		for _, item := range items {
			if err := f.charge(p.cost); err != nil {
				return 0, err
			}
			f.stack[p.slot] = item
			passes, err := test(f)
			if err != nil {
				return 0, err
			}
			if passes {
				matches++
			}
		}
		return matches, nil
	}
}

// collect lists the items that pass test, each through transform. Either may be nil. The results gather on the
// frame's stack, so that their list is allocated once, at its size.
func (p *loop) collect(test testFunc, transform evalFunc) code {
	return code{run: func(f *frame) (any, error) {
		items, err := p.items(f)
		if err != nil {
			return nil, err
		}
		base, measured := len(f.stack), f.made
		defer f.pop(base)
		if test == nil {
			f.stack = slices.Grow(f.stack, len(items))
		}
		for _, item := range items {
			f.stack[p.slot] = item
			keep, err := true, f.charge(p.cost)
			if test != nil && err == nil {
				keep, err = test(f)
			}
			if transform != nil && keep && err == nil {
				item, err = transform(f)
			}
			// Items that are each within the limits may exceed them together.
			if f.made-measured > value.MaxBytes && err == nil {
				measured, err = f.made, f.measure(f.stack[base:])
			}
			if err != nil {
				return nil, err
			}
			if keep {
				f.stack = append(f.stack, f.noteMember(item))
			}
		}
		gathered := f.stack[base:]
		if err := f.makeList(len(gathered)); err != nil {
			return nil, err
		}
		results := make([]any, len(gathered))
		copy(results, gathered)
		return results, nil
	}}
}
