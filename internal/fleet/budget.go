package fleet

import (
	"maps"
	"slices"
	"unique"
)

const (
	// The runners of a namespace may have this much of the manager's memory for their reports, and as
	// much again for their requests. Each application adds to it.
	baseAllowance, allowancePerApplication = 24 << 20, 128 << 10
	// partCost is charged for each reference to an interned part.
	partCost = 128
)

// budget counts the bytes that the manager holds for the runners of one namespace.
type budget struct {
	reports, requests int
	// requestsOf keeps one application from taking all of its siblings' room.
	requestsOf map[string]int
	// parts counts the references to each artifact, whose bytes are charged once.
	parts map[unique.Handle[string]]int
}

func (ns *namespace) allowance() int { return baseAllowance + allowancePerApplication*len(ns.heard) }

func (b *budget) hold(artifacts Artifacts) {
	if b.parts == nil {
		b.parts = map[unique.Handle[string]]int{}
	}
	for _, part := range artifacts.parts() {
		b.reports += partCost
		b.parts[part]++
		if b.parts[part] == 1 {
			b.reports += len(part.Value())
		}
	}
}

func (b *budget) drop(artifacts Artifacts) {
	for _, part := range artifacts.parts() {
		b.reports -= partCost
		b.parts[part]--
		if b.parts[part] == 0 {
			b.reports -= len(part.Value())
			delete(b.parts, part)
		}
	}
}

func (a Artifacts) parts() []unique.Handle[string] {
	all := slices.AppendSeq([]unique.Handle[string]{a.Imports, a.Kept}, maps.Values(a.Validators))
	return slices.DeleteFunc(all, func(part unique.Handle[string]) bool { return part == unique.Handle[string]{} })
}

// admit charges a request, or reports that there is no room for it.
func (b *budget) admit(app string, size, allowance int) bool {
	if b.requests+size > allowance || b.requestsOf[app]+size > baseAllowance/2 {
		return false
	}
	if b.requestsOf == nil {
		b.requestsOf = map[string]int{}
	}
	b.requests += size
	b.requestsOf[app] += size
	return true
}

func (b *budget) dismiss(app string, size int) {
	b.requests -= size
	b.requestsOf[app] -= size
	if b.requestsOf[app] == 0 {
		delete(b.requestsOf, app)
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
