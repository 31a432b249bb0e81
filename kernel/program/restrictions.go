package program

import (
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// checkRestrictions refuses a module that has a restriction which covers its own version and excludes
// this runtime. The analysis reports the entries that are malformed.
func checkRestrictions(header *manifest.Node) error {
	name, version := header.Get("metadata").Get("name").Text(), header.Get("metadata").Get("version").Text()
	for _, entry := range header.Get("restrictions").Elements() {
		required := entry.Get("requires").Get("telo").Text()
		// Without `versions` an entry covers the module's own, as the empty range does.
		if !VersionIn(version, entry.Get("versions").Text()) {
			continue
		}
		code := ""
		for term := range strings.FieldsSeq(required) {
			if term == Unreleased || (versionBound().MatchString(term) && !VersionIn(LanguageVersion, term)) {
				code = map[byte]string{'>': "MODULE_REQUIRES_NEWER_RUNTIME", '<': "MODULE_REQUIRES_OLDER_RUNTIME"}[term[0]]
			}
		}
		if code != "" {
			excluded := fault.New(code, "the module '%s' requires telo '%s', and this runtime reads %s: %s", name, required, LanguageVersion, entry.Get("reason").Text())
			return fault.Locate(excluded, "", entry.Locate("requires", "telo"))
		}
	}
	return nil
}

// Unreleased is the floor of a module that no release of Telo reads yet.
const Unreleased = ">=unreleased"
