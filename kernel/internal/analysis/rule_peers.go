package analysis

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// This file finds the other resources that a rule compares one with.

// bindPeers adds `entry`, which holds ref, and `peers`, the other entries of the referrer's collection.
func (t ruleRun) bindPeers(variables *value.Map, ref *place, data *resolver) {
	own, depth, path := ref, len(t.peers), ref.path()
	inside := len(path) > depth && slices.Equal(path[:depth], t.peers.keys())
	if inside {
		own = ref.owner.root.at(path[:depth+1]...)
	}
	// The entry of another collection is the nearest item of a list, or else the reference itself.
	for p := ref; !inside && p != nil; p = p.parent {
		if p.isItem() {
			own = p
			break
		}
	}
	variables.Set("entry", data.resolve(own.value, nil, true))

	// Listing each entry's peers takes quadratic time, which most rules need only for a few entries.
	if !slices.ContainsFunc(t.uses, func(use expr.Use) bool { return use.Path[0] == "peers" && t.happens(use, variables) }) {
		variables.Set("peers", []any{})
		return
	}
	collection, peers := ref.owner.root.at(t.peers.keys()...).value, []any{}
	if _, computed := collection.(*program.Expr); computed {
		variables.Set("peers", collection)
		return
	}
	for key, member := range members(collection) {
		if !inside || key != own.key {
			peers = append(peers, data.resolve(member, nil, true))
		}
	}
	variables.Set("peers", peers)
}

// coReferrersOf returns the others of a kind whose reference at the rule's pointer names what ref does.
func (t ruleRun) coReferrersOf(ref *place, isOfKind func(*subject) bool, data *resolver) any {
	if ref.value != nil && ref.target() == nil {
		return unknown()
	}
	others := []any{}
	for _, other := range t.referrers[ref.target()] {
		if expr.Spend(t.spending, 1, 0) != nil {
			break
		}
		if other.owner != ref.owner && !t.broken[other.owner.Name] && isOfKind(other.owner) && slices.Equal(other.path(), t.coReferrers.keys()) {
			others = append(others, data.declaration(other.owner, nil, true))
		}
	}
	return others
}

// sighting is a reference that a walk has found. It is reported at a place of the root module, if there is one.
type sighting struct{ ref, reportAt *place }

// walkFrom finds the references that the rule's `reachable` asks for. It fails where an expression stands for one.
func (t ruleRun) walkFrom(start *subject) (found []sighting, complete bool) {
	type stop struct {
		*subject
		entered *place
	}
	seen := map[*subject]bool{start: true, nil: true}
	for queue := []stop{{subject: start}}; len(queue) > 0; queue = queue[1:] {
		for _, p := range queue[0].places {
			if p.slot == nil || len(p.slot.Kinds) == 0 || p.slot.TakesType || expr.Spend(t.spending, 1, 0) != nil {
				continue
			}
			uses, target, at := dispatchAt(p).uses, t.subjects[p.target()], queue[0].entered
			if p.isInvokedByStep() {
				uses = []string{useCall}
			}
			if at == nil || p.owner.module() == t.program.Root {
				at = p
			}
			crosses := slices.ContainsFunc(uses, func(use string) bool { return slices.Contains(t.reachable.through, use) })
			if _, pending := p.value.(value.Pending); pending && target == nil && crosses {
				return nil, false
			}
			if target != nil && slices.Contains(uses, t.reachable.use) && descends(target.Kind, t.reachable.kind) {
				found = append(found, sighting{p, at})
			}
			if crosses && !seen[target] {
				seen[target], queue = true, append(queue, stop{target, at})
			}
		}
	}
	return found, true
}
