package kernel

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/program"
)

// isSelfContained reports whether nothing that another resource publishes can reach a node's
// configuration: not by its own expressions, and not by way of an import or a templated kind.
func (n *node) isSelfContained() bool {
	seen := map[*node]bool{nil: true}
	for pending := []*node{n}; len(pending) > 0; pending = pending[1:] {
		next := pending[0]
		if seen[next] {
			continue
		}
		seen[next] = true
		if slices.ContainsFunc(next.decl.Exprs, readsResources) || next != n && len(next.decl.Refs) > 0 {
			return false
		}
		pending = append(pending, next.in.owner, next.in.module().owner)
	}
	return true
}

func readsResources(e *program.Expr) bool {
	return slices.ContainsFunc(e.Reads(), func(chain []string) bool { return chain[0] == "resources" })
}
