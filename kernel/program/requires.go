package program

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// requiredLanguage returns the oldest language that the compiler reads and that a module's `requires.telo`
// admits. A module says with that range that it works in each of them.
func requiredLanguage(header *manifest.Node) (string, error) {
	required := header.Get("requires").Get("telo").Text()
	admitted := admittedVersions(required)
	if len(admitted) == 0 {
		// The range is a mistake, which the analysis reports.
		return OldestLanguageVersion, nil
	}
	for _, version := range admitted {
		if VersionIn(version.String(), OldestLanguageVersion+" - "+LanguageVersion) {
			return version.String(), nil
		}
	}
	unread := fault.New("MODULE_REQUIRES_NEWER_RUNTIME", "the module '%s' requires telo '%s', and this runtime reads %s to %s",
		header.Get("metadata").Get("name").Text(), required, OldestLanguageVersion, LanguageVersion)
	return "", fault.Locate(unread, "", header.Locate("requires", "telo"))
}

var versionBound = lazy.Regexp(`^[<>]=?(\d+\.\d+\.\d+)$`)

// admittedVersions returns, oldest first, the versions at the edges of a range that lie inside it. It
// returns none unless the range is made of plain bounds.
func admittedVersions(versions string) []*semver.Version {
	if versions == "" {
		return nil
	}
	candidates := []*semver.Version{semver.MustParse("0.0.0"), semver.MustParse(OldestLanguageVersion)}
	for term := range strings.FieldsSeq(versions) {
		match := versionBound().FindStringSubmatch(term)
		if match == nil {
			return nil
		}
		if bound, err := semver.NewVersion(match[1]); err == nil {
			next := bound.IncPatch()
			candidates = append(candidates, bound, &next)
		}
	}
	slices.SortFunc(candidates, (*semver.Version).Compare)
	return slices.DeleteFunc(candidates, func(candidate *semver.Version) bool { return !VersionIn(candidate.String(), versions) })
}

// RangeWithin reports whether every version in a range of plain bounds is in another. Every version is in
// the empty range.
func RangeWithin(inner, outer string) bool {
	// Two ranges can differ only at their bounds, and beyond them all.
	edges := []string{"0.0.0", "999999999.0.0"}
	for term := range strings.FieldsSeq(inner + " " + outer) {
		if bound, err := semver.NewVersion(strings.TrimLeft(term, "<>=")); err == nil {
			edges = append(edges, bound.String(), bound.IncPatch().String())
		}
	}
	return !slices.ContainsFunc(edges, func(edge string) bool { return VersionIn(edge, inner) && !VersionIn(edge, outer) })
}
