package program

import (
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// edge is one resource's dependence on another.
type edge struct {
	to *Resource
	// late is set if the dependency is used only during calls, and not to create the resource. Such an edge
	// may be part of a cycle: a step may invoke its own sequence.
	late bool
}

// order finds the dependencies of a block's resources, which decide the order of init and teardown.
//
// Every edge becomes a dependency, except a late one that lies on a cycle. So a resource is normally
// initialized after all that it calls, and recursion still boots. A cycle without a late edge could never
// boot, and is reported.
func (m *moduleCompiler) order(block *Block) {
	all, early := make([][]int, len(block.Resources)), make([][]int, len(block.Resources))
	edges := make([][]edge, len(block.Resources))
	for i, resource := range block.Resources {
		edges[i] = edgesOf(resource, "")
		if !m.spendEffort(len(edges[i]), resource.At) {
			return
		}
		for _, e := range edges[i] {
			if e.to.Block == block {
				all[i] = append(all[i], e.to.Index)
				if !e.late {
					early[i] = append(early[i], e.to.Index)
				}
			}
		}
	}
	component := components(all)
	for i, resource := range block.Resources {
		seen := make(map[*Resource]bool, len(edges[i]))
		for _, e := range edges[i] {
			inCycle := e.to.Block == block && component[e.to.Index] == component[i]
			if !seen[e.to] && (!e.late || !inCycle) {
				seen[e.to] = true
				resource.Dependencies = append(resource.Dependencies, e.to)
			}
		}
	}
	m.reportCycles(block, early)
}

// DependenciesOf returns all that one field of the resource refers to or reads, cycles included. For "" it
// covers every field.
func (r *Resource) DependenciesOf(field string) []*Resource {
	var needs []*Resource
	for _, e := range edgesOf(r, field) {
		needs = append(needs, e.to)
	}
	return needs
}

// edgesOf returns what one field of a resource depends on, or all its fields if field is "". The resources
// of its own `with` scopes are left out, but what those depend on is included.
func edgesOf(resource *Resource, field string) []edge {
	var edges []edge
	covers := func(path []string) bool { return field == "" || (len(path) > 0 && path[0] == field) }
	add := func(to *Resource, late bool) {
		inOwnScope := to != nil && slices.ContainsFunc(resource.Scopes, func(scope *Scope) bool { return scope.Block == to.Block })
		if to != nil && !inOwnScope {
			edges = append(edges, edge{to: to, late: late})
		}
	}
	if len(resource.BodyVia) > 0 {
		add(resource.BodyVia[0], false)
	}
	add(resource.KindImport, false)
	if resource.Kind != nil && resource.Kind.Body != nil && resource.Block.Definition == nil && len(resource.BodyVia) == 0 {
		for _, need := range resource.Kind.Body.dependencies() {
			add(need, true)
		}
	}
	for _, ref := range resource.Refs {
		if covers(ref.Path) && (ref.Slot == nil || !ref.Slot.ShapeOnly) {
			add(ref.Nearest(), ref.InSteps)
		}
	}
	for _, compiled := range resource.Exprs {
		for _, read := range compiled.Reads() {
			if covers(compiled.Path) && len(read) > 1 && read[0] == "resources" {
				add(compiled.Block.Lookup(read[1]), compiled.Phase != Startup)
			}
		}
	}
	for _, scope := range resource.Scopes {
		for _, scoped := range scope.Block.Resources {
			for _, need := range scoped.Dependencies {
				add(need, true)
			}
		}
	}
	return edges
}

// reportCycles reports one cycle of each strongly connected component.
func (m *moduleCompiler) reportCycles(block *Block, edges [][]int) {
	component, reported := components(edges), map[int]bool{}
	successor := func(from int) int {
		return slices.IndexFunc(edges[from], func(to int) bool { return component[to] == component[from] })
	}
	for start := range edges {
		if reported[component[start]] || successor(start) < 0 {
			continue
		}
		reported[component[start]] = true
		var names []string
		position, at := map[int]int{}, start
		for ; position[at] == 0; at = edges[at][successor(at)] {
			names = append(names, block.Resources[at].Name)
			position[at] = len(names)
		}
		first := block.Resources[at]
		m.Diagnostics.Errorf(fault.CircularDependency, first.Name, first.At, "resources need each other: %s → %s",
			strings.Join(names[position[at]-1:], " → "), first.Name)
	}
}

// components labels each vertex with its strongly connected component, by Tarjan's algorithm.
func components(edges [][]int) []int {
	component, reached := make([]int, len(edges)), make([]int, len(edges))
	var stack []int
	clock := 0
	var visit func(v int) int
	visit = func(v int) (earliest int) {
		clock++
		reached[v], earliest = clock, clock
		base := len(stack)
		stack = append(stack, v)
		for _, w := range edges[v] {
			if reached[w] == 0 {
				earliest = min(earliest, visit(w))
			} else if component[w] == 0 {
				earliest = min(earliest, reached[w])
			}
		}
		if earliest == reached[v] {
			for _, w := range stack[base:] {
				component[w] = earliest
			}
			stack = stack[:base]
		}
		return earliest
	}
	for v := range edges {
		if reached[v] == 0 {
			visit(v)
		}
	}
	return component
}
