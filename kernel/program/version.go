package program

import "github.com/Masterminds/semver/v3"

// Change is a difference in behaviour that came with some version of a module or of the language. Something
// that a version only added needs no Change, because every manifest may use it.
type Change struct {
	since string
}

// Since returns a change that came with a version, such as "0.40.0".
func Since(version string) Change {
	return Change{since: version}
}

// Version returns the first version that has the change.
func (c Change) Version() string { return c.since }

// In reports whether a version has the change. The empty version has none.
func (c Change) In(version string) bool {
	if version == "" {
		return false
	}
	parsed, err := semver.NewVersion(version)
	return err == nil && !parsed.LessThan(semver.MustParse(c.since))
}

// Follows reports whether the import of the resource's kind pins a version that has a change. An import
// without a pin follows no change, so its meaning stays the same in every release of this runtime.
func (r *Resource) Follows(change Change) bool {
	return change.In(r.Version)
}

// Predates reports whether the import of the resource's kind pins a version from before a change. It is
// for the changes that an import without a pin already has.
func (r *Resource) Predates(change Change) bool {
	return r.Version != "" && !change.In(r.Version)
}

// FollowsOr is for a change that a module made together with the language. The import's pin decides, and
// without one the language of the module that holds the resource.
func (r *Resource) FollowsOr(change, ofLanguage Change) bool {
	if r.Version == "" {
		return r.Block.Module.Speaks(ofLanguage)
	}
	return r.Follows(change)
}

// VersionIn reports whether version is in a range such as ">=0.20.0 <0.29.0". Every version is in
// the empty range.
func VersionIn(version, versions string) bool {
	if versions == "" {
		return true
	}
	parsed, versionErr := semver.NewVersion(version)
	constraint, rangeErr := semver.NewConstraint(versions)
	return versionErr == nil && rangeErr == nil && constraint.Check(parsed)
}
