package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func prose(t *testing.T, page string) string {
	t.Helper()
	return fencedBlock.ReplaceAllString(read(t, page), "")
}

// anchors returns those that GitHub makes of a page's headings.
func anchors(t *testing.T, page string) (all []string) {
	t.Helper()
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func TestRelativeLinksAndAnchorsResolve(t *testing.T) {
	for _, page := range pages(t, "*.md", "docs/*.md", "docs/modules/*.md") {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, page), ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, hasAnchor := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			_, err := os.Stat(filepath.Join(root, target))
			if assert.NoError(t, err, "%s links to %s", page, match[1]) && hasAnchor {
				assert.Contains(t, anchors(t, target), anchor, "%s links to %s", page, match[1])
			}
		}
	}
}
