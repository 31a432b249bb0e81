package glob_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/kernel/glob"
)

func TestSelect(t *testing.T) {
	files := fstest.MapFS{}
	for name := range strings.FieldsSeq("a.css .hidden [id].css web/b.css web/old/c.css web/d.js lib/web/e.js web/node_modules/f.js .git/g.css") {
		files[name] = &fstest.MapFile{}
	}
	for patterns, want := range map[string]string{
		"":                         "",
		"*.css":                    "[id].css a.css web/b.css web/old/c.css",
		"/*":                       ".hidden [id].css a.css",
		"./web/*":                  "web/b.css web/d.js",
		`web\old\?.css`:            "web/old/c.css",
		"web/":                     "lib/web/e.js web/b.css web/d.js web/old/c.css",
		"web/** !*.css":            "web/d.js",
		"web/** !web/** **/old/*":  "web/old/c.css",
		"[id].css":                 "[id].css",
		"web/node_modules/f.js g*": "",
	} {
		selected, err := glob.Select(files, strings.Fields(patterns))
		require.NoError(t, err)
		assert.Equal(t, want, strings.Join(selected, " "), patterns)
	}
}
