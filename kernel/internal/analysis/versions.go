package analysis

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

const requiresInvalid = "REQUIRES_INVALID"

// checkRequires checks how `requires` is written. The compiler checks that it is met.
func (c *checker) checkRequires(module *program.Module) {
	report, requires := c.aboutModule(module), module.Document.Node.Get("requires")
	if requires != nil && requires.Shape != manifest.Map {
		report.fail(requiresInvalid, requires.At, "'requires' must be a mapping, as in `telo: '>=0.80.0'`")
	}
	for _, axis := range requires.Entries() {
		switch {
		case axis.Key == "telo":
			report.checkRange(requiresInvalid, "requires.telo", axis.Value)
		case axis.Key != "host":
			report.failUnknown(requiresInvalid, axis.At, "'requires.%s' is not a known axis: there are 'telo' and 'host'", axis.Key, []string{"telo", "host"})
		case axis.Value.Shape != manifest.Map:
			report.fail(requiresInvalid, axis.At, "'requires.host' must be a mapping, as in `node: '>=22.0.0'`")
		}
	}
	for _, axis := range requires.Get("host").Entries() {
		if axis.Key == "node" {
			report.checkRange(requiresInvalid, "requires.host.node", axis.Value)
		} else {
			report.failUnknown(requiresInvalid, axis.At, "'requires.host.%s' is not a known host axis: there is only 'node'", axis.Key, []string{"node"})
		}
	}
}

var comparison = lazy.Regexp(`^([<>]=?|[\^~=]*)v?(.*)$`)

// bound is one term of a range.
type bound struct {
	version *semver.Version
	strict  bool
}

// checkRange wants comparisons with whole versions, which some version meets all of.
func (r reporter) checkRange(code, path string, node *manifest.Node) {
	terms := strings.Fields(strings.ReplaceAll(node.Text(), ",", " "))
	if len(terms) == 0 {
		r.fail(code, node.At, "'%s' must be a version range in quotes, such as '>=0.80.0'", path)
	}
	var lowest, highest bound
	for _, term := range terms {
		parts := comparison().FindStringSubmatch(term)
		operator := parts[1]
		version, err := semver.StrictNewVersion(parts[2])
		own := bound{version: version, strict: len(operator) == 1}
		switch {
		case err != nil:
			r.fail(code, node.At, "'%s': '%s' is not a comparison with a three-part version; a range is one or more of those, as in '>=0.80.0 <2.0.0'", path, term)
			return
		case strings.HasPrefix(operator, ">"):
			lowest = tighter(lowest, own, 1)
		case strings.HasPrefix(operator, "<"):
			highest = tighter(highest, own, -1)
		default:
			meant := fmt.Sprintf(">=%s", version)
			r.fixedBy(meant).fail(code, node.At, "'%s': '%s' is not accepted, because it ties the module to one release; write '%s'", path, term, meant)
			return
		}
	}
	if lowest.version == nil || highest.version == nil {
		return
	}
	if order := lowest.version.Compare(highest.version); order > 0 || (order == 0 && (lowest.strict || highest.strict)) {
		r.fail(code, node.At, "'%s': '%s' admits no version", path, node.Text())
	}
}

func tighter(known, other bound, direction int) bound {
	if known.version == nil || other.version.Compare(known.version) == direction {
		return other
	}
	return known
}

var versionSuffix = lazy.Regexp(`(@[^/#]*)?(#.*)?$`)

// checkVersions compares the copies of each remote library that the program imports.
func (c *checker) checkVersions() {
	var firsts memo[string, *program.Module]
	for _, s := range c.checked {
		library, reference := s.Import, s.Node.Get("source").Text()
		if library == nil || library.Builtin != nil || !strings.Contains(reference, "://") {
			continue
		}
		identity := versionSuffix().ReplaceAllString(reference, "")
		other := firsts.get(identity, func() *program.Module { return library })
		version, otherVersion := library.Metadata.Text("version"), other.Metadata.Text("version")
		major, _, _ := strings.Cut(version, ".")
		switch report := c.about(s, topLevel|exported); {
		case other == library:
		case !strings.HasPrefix(otherVersion, major+"."):
			report.fail("MODULE_VERSION_CONFLICT", s.At, "module '%s' is imported at incompatible major versions, '%s' here and '%s' elsewhere; give every importer the same one", identity, version, otherVersion)
		case version == otherVersion && !sameText(library.Source, other.Source):
			report.warn("MODULE_VERSION_HOISTED", s.At, "module '%s@%s' is imported from two sources whose contents differ, %s and %s; pin one", identity, version, library.Source, other.Source)
		}
	}
}

func sameText(a, b manifest.Source) bool {
	first, firstErr := a.Read(manifest.MaxBytes)
	second, secondErr := b.Read(manifest.MaxBytes)
	return firstErr != nil || secondErr != nil || bytes.Equal(first, second)
}
