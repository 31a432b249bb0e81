package fault_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

func TestTheDocsListEachCodeWithItsSeverity(t *testing.T) {
	page, err := os.ReadFile("../../docs/diagnostics.md")
	require.NoError(t, err)
	documented := map[string]fault.Severity{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([A-Z_`, ]+)` \\| (\\w+) \\|").FindAllStringSubmatch(string(page), -1) {
		for code := range strings.SplitSeq(row[1], "`, `") {
			documented[code] = fault.Severity(row[2])
		}
	}
	assert.Equal(t, fault.Severities(), documented)
}

func TestOnlyATolerableCodeCanBeTolerated(t *testing.T) {
	for code, want := range map[string][2]bool{
		"CEL_UNKNOWN_FIELD":  {false, false},
		"INVALID_NAME":       {false, true},
		"UNUSED_DECLARATION": {true, true},
		fault.Cancelled:      {false, false},
	} {
		enforced, tolerated := fault.Diagnostic{Code: code}, fault.Diagnostic{Code: code, Tolerated: true}
		assert.Equal(t, want, [2]bool{enforced.IsWarning(), tolerated.IsWarning()}, code)
	}
}
