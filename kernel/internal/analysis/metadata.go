package analysis

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

const invalidDeprecation = "INVALID_DEPRECATION"

var qualifiedKind = lazy.Regexp(`^[A-Z]\w*\.[A-Z]\w*$`)

func (c *checker) checkModuleMetadata(module *program.Module) {
	report, metadata := c.aboutModule(module), module.Document.Node.Get("metadata")
	report.checkMetadata(metadata, "version", "repository", "homepage", "documentation", "license", "namespace")
	if replacement := report.checkDeprecation(metadata); qualifiedKind().MatchString(replacement.Text()) {
		report.warn(invalidDeprecation, replacement.At, "'replacedBy: %s' is a kind, and a module is replaced by a module, such as oci://example.com/acme/thing", replacement.Text())
	}
}

func (c *checker) checkKindMetadata(kind *program.Kind) {
	report, metadata := c.aboutKind(kind), kind.Node.Get("metadata")
	report.checkMetadata(metadata)
	switch replacement := report.checkDeprecation(metadata); {
	case replacement == nil:
	case !qualifiedKind().MatchString(replacement.Text()):
		report.warn(invalidDeprecation, replacement.At, "'replacedBy: %s' must be an alias-qualified kind, such as Self.Other", replacement.Text())
	case isUnknownKind(kind.Module, replacement.Text()):
		report.warn("DEPRECATION_REPLACEMENT_UNRESOLVED", replacement.At, "'replacedBy: %s' does not resolve to a kind of this module or of its imports", replacement.Text())
	}
}

// checkMetadata checks the well-known fields. Any other is allowed, unless it is all but one of them.
func (r reporter) checkMetadata(metadata *manifest.Node, more ...string) {
	known := append([]string{"name", "module", "description", "categories", "deprecated"}, more...)
	for _, field := range metadata.Entries() {
		written := field.Value.Value()
		_, isText := written.(string)
		switch key := field.Key; {
		case key == "deprecated" || key == "source":
		case key == "categories":
			if !isList(written) || len(asTexts(written)) != len(field.Value.Items) {
				r.warn("METADATA_INVALID_TYPE", field.At, "'metadata.categories' must be an array of strings")
			}
		case slices.Contains(known, key):
			if !isText {
				r.warn("METADATA_INVALID_TYPE", field.At, "'metadata.%s' must be a string", key)
			}
		default:
			if i := slices.IndexFunc(known, func(name string) bool { return isSlipOf(key, name) }); i >= 0 {
				r.fixedBy(known[i]).warn("METADATA_UNKNOWN_FIELD", field.At, "'metadata.%s' is not a known field; did you mean '%s'?", key, known[i])
			}
		}
	}
}

// isSlipOf is stricter than a hint, because here nearness alone makes the warning.
func isSlipOf(written, name string) bool {
	return len(written) <= 2*len(name) && levenshtein.ComputeDistance(written, name) <= max(1, min(len(written), len(name))/3)
}

// checkDeprecation returns the `replacedBy` that is left to check, or nil.
func (r reporter) checkDeprecation(metadata *manifest.Node) *manifest.Node {
	deprecated := metadata.Get("deprecated")
	if deprecated == nil {
		return nil
	}
	if deprecated.Shape != manifest.Map {
		r.warn(invalidDeprecation, deprecated.At, "'metadata.deprecated' must be an object with a 'reason', and perhaps 'replacedBy'")
		return nil
	}
	for _, field := range deprecated.Without("reason", "replacedBy").Fields {
		r.enforcedIf(false).failUnknown(invalidDeprecation, field.At, "'metadata.deprecated.%s' is not a recognized key", field.Key, []string{"reason", "replacedBy"})
	}
	if strings.TrimSpace(deprecated.Get("reason").Text()) == "" {
		r.warn(invalidDeprecation, metadata.Locate("deprecated", "reason"), "'metadata.deprecated.reason' is required: it tells users what to do instead")
	}
	replacement := deprecated.Get("replacedBy")
	if replacement != nil && strings.TrimSpace(replacement.Text()) == "" {
		r.warn(invalidDeprecation, replacement.At, "'metadata.deprecated.replacedBy' must be a non-empty string")
		return nil
	}
	return replacement
}
