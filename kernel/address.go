package kernel

import (
	"slices"
	"strconv"
	"strings"
)

// Address returns where the resource lies in its program, as the indexes of the imports and bodies that
// lead to it, such as "2.0.5". Unlike Path it is unique, but it is valid only for these very manifests. It
// is empty inside a `with` scope, whose resources do not outlive a call.
func (r *Resource) Address() string {
	var indexes []string
	for n := r.node; n != nil; n = n.in.owner {
		if owner := n.in.owner; owner != nil && !owner.isImportOrBody() {
			return ""
		}
		indexes = append(indexes, strconv.Itoa(n.decl.Index))
	}
	slices.Reverse(indexes)
	return strings.Join(indexes, ".")
}

// Identity returns a name that is unique in the application, and that stays the same when other parts
// of the manifests change: the names of the resource and of all that it lies inside.
func (r *Resource) Identity() string {
	var names []string
	for n := r.node; n != nil; n = n.in.owner {
		names = append(names, n.name)
		if n.underRoot {
			break
		}
	}
	slices.Reverse(names)
	return strings.Join(names, ".")
}
