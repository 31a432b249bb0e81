package schema

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// isDeliberate reports whether our verdict is meant to differ from the suite's on a case.
func isDeliberate(draft, file, group, name string) bool {
	switch {
	// Siblings of $ref apply in draft 7 too, $id among them.
	case draft == "draft7" && group == "ref overrides any sibling keywords":
		return name == "ref valid, maxItems ignored"
	case draft == "draft7" && group == "$ref prevents a sibling $id from changing the base uri":
		return true
	// Formats are asserted, except those that ajv-formats does not know.
	case draft == "draft2020-12" && file == "format.json":
		return strings.Contains(name, "only an annotation") && textFormat(strings.TrimSuffix(group, " format")) != nil
	}
	return false
}

// TestOfficialSuite reads a checkout of github.com/json-schema-org/JSON-Schema-Test-Suite.
func TestOfficialSuite(t *testing.T) {
	root := os.Getenv("JSON_SCHEMA_TEST_SUITE")
	if root == "" {
		t.Skip("JSON_SCHEMA_TEST_SUITE is not set")
	}
	for draft, uri := range map[string]string{
		"draft7":       "http://json-schema.org/draft-07/schema#",
		"draft2020-12": "https://json-schema.org/draft/2020-12/schema",
	} {
		t.Run(draft, func(t *testing.T) {
			files, err := filepath.Glob(filepath.Join(root, "tests", draft, "*.json"))
			require.NoError(t, err)
			require.NotEmpty(t, files)
			run := suiteRun{root: root, draft: draft, uri: uri}
			for _, file := range files {
				groups, _ := readJSON(t, file).([]any)
				for _, group := range groups {
					run.group(t, filepath.Base(file), group.(*value.Map))
				}
			}
			t.Logf("%d cases, of which %d differ on purpose", run.cases, run.deliberate)
		})
	}
}

type suiteRun struct {
	root, draft, uri  string
	cases, deliberate int
}

func (r *suiteRun) group(t *testing.T, file string, group *value.Map) {
	t.Run(file+"/"+group.Text("description"), func(t *testing.T) {
		s, err := New(r.inDraft(group.At("schema")), func(uri string) (any, bool) {
			path, isRemote := strings.CutPrefix(uri, "http://localhost:1234/")
			if !isRemote {
				return nil, false
			}
			return r.inDraft(readJSON(t, filepath.Join(r.root, "remotes", path))), true
		})
		require.NoError(t, err)
		validator := baked(t, s)
		for _, item := range group.List("tests") {
			test := item.(*value.Map)
			valid := test.At("valid") == true
			if r.cases++; isDeliberate(r.draft, file, group.Text("description"), test.Text("description")) {
				valid = !valid
				r.deliberate++
			}
			err := validator.Check(test.At("data"))
			if assert.Equal(t, valid, err == nil, "%s: %v", test.Text("description"), err) && err != nil {
				requireExplained(t, err)
			}
		}
	})
}

func (r *suiteRun) inDraft(document any) any {
	if keywords, isMap := document.(*value.Map); isMap && !keywords.Has("$schema") {
		return keywords.With("$schema", r.uri)
	}
	return document
}

func readJSON(t *testing.T, path string) any {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	parsed, err := value.ParseJSON(data)
	require.NoError(t, err)
	return parsed
}

func requireExplained(t *testing.T, err error) {
	t.Helper()
	var violations Violations
	require.ErrorAs(t, err, &violations)
	require.NotEmpty(t, violations[0].Keyword, "no keyword explains the failure")
}
