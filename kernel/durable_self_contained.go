package kernel

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/program"
)

// isSelfContained reports whether the node's configuration is independent of what other resources publish.
// It looks at the node's own expressions, and at those of the imports and templated resources that supply
// its values.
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
