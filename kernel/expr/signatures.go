package expr

import (
	"maps"
	"slices"
)

// Signatures lists the built-in functions in the order of their names, each as in
// "string.split(string, int?): list<string>". Macros such as has and map are syntax, and not among them.
func Signatures() []string {
	// These two evaluate their argument only if they need it, so they are lowered apart from the catalog.
	byName := map[string][]string{"or": {"optional.or(optional): optional"}, "orValue": {"optional.orValue(dyn): dyn"}}
	for name, overloads := range catalog() {
		for _, o := range overloads {
			// A function that differs by dialect has an overload for each.
			if !slices.Contains(byName[name], o.signature) {
				byName[name] = append(byName[name], o.signature)
			}
		}
	}
	var signatures []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		signatures = append(signatures, byName[name]...)
	}
	return signatures
}
