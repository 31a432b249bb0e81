package analysis

import (
	"fmt"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// checkRestrictions checks how `restrictions` is written. The compiler checks that they are met.
func (c *checker) checkRestrictions(module *program.Module) {
	const invalid = "RESTRICTIONS_INVALID"
	report, restrictions := c.aboutModule(module), module.Document.Node.Get("restrictions")
	if restrictions != nil && restrictions.Shape != manifest.List {
		report.fail(invalid, restrictions.At, "'restrictions' must be a list of entries with `requires` and `reason`")
	}
	for i, entry := range restrictions.Elements() {
		path := fmt.Sprintf("restrictions[%d]", i)
		if strings.TrimSpace(entry.Get("reason").Text()) == "" {
			report.fail(invalid, entry.At, "'%s' needs a `reason`, which is shown to whoever it holds back", path)
		}
		if versions := entry.Get("versions"); versions != nil {
			report.checkRange(invalid, path+".versions", versions)
		}
		telo, node := entry.Find("requires", "telo"), entry.Find("requires", "host", "node")
		if telo == nil && node == nil {
			report.fail(invalid, entry.Locate("requires"), "'%s.requires' must bound `telo` or `host.node`", path)
		}
		if telo != nil && telo.Text() != program.Unreleased {
			report.checkRange(invalid, path+".requires.telo", telo)
		}
		if node != nil {
			report.checkRange(invalid, path+".requires.host.node", node)
		}
	}
}
