package expr

import "strconv"

// These steps end a path of which less than the whole value counts.
const (
	// MemberKeys stands for the keys of a map, or the length of a list.
	MemberKeys = "\x00keys"
	// Presence stands for whether the value is null.
	Presence = "\x00presence"
)

// Dependencies returns the paths that the result depends on: while nothing at them changes, neither does
// the result. `pods.map(p, p.name)` depends on the length of pods and on each name, and on nothing else. A
// step of a path is a key, [AnyMember], or at the end [MemberKeys] or [Presence].
//
// given holds the paths whose values become the result unchanged, or with some items left out. They are not
// in used, so a caller that reads only a part of the result can extend them by that part.
func (e *Expr) Dependencies() (used, given [][]string) {
	var uses []Use
	for _, path := range (useFinder{uses: &uses}).sources(e.tree) {
		given = append(given, withAnyMember(path))
	}
	for _, use := range uses {
		path := withAnyMember(use.Path)
		if use.Depth == Surface {
			path = append(path, MemberKeys)
		} else if use.nullTest {
			path = append(path, Presence)
		}
		used = append(used, path)
	}
	return used, given
}

// Reveals returns the parts of its variables that can be read back from the result. A hash, a size and
// a comparison reveal nothing.
func (e *Expr) Reveals() (paths [][]string) {
	for _, use := range e.Uses() {
		if use.Depth == Whole && !use.oneWay {
			paths = append(paths, withAnyMember(use.Path))
		}
	}
	return paths
}

// withAnyMember replaces each index in a path with AnyMember, because a filter may have moved the items.
func withAnyMember(path []string) []string {
	steps := make([]string, len(path))
	for i, step := range path {
		steps[i] = step
		if _, err := strconv.Atoi(step); err == nil || step == AnyItem {
			steps[i] = AnyMember
		}
	}
	return steps
}
