package expr

import "strconv"

// These steps end a path of which less than the whole value counts.
const (
	// MemberKeys stands for the keys of a map, or the length of a list.
	MemberKeys = "\x00keys"
	// Presence stands for whether the value is null.
	Presence = "\x00presence"
)

// Dependencies returns the Uses as plain paths: while nothing at them changes, neither does the result.
// `pods.map(p, p.name)` depends on the names and the length, and on nothing else.
//
// given are the places that the result is taken from unchanged, or with items left out. They are not
// among used, so a caller that needs only a part of the result can go on from them.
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

// withAnyMember takes an index for any item too, because a filter may have moved the items.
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
