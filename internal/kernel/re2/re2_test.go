package re2_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/kernel/re2"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

func TestAPatternThatCompilesToTooMuchIsRefused(t *testing.T) {
	for _, source := range []string{
		strings.Repeat("[a-z]{1000}", 3000),
		strings.Repeat("[a-z]{1000}", 100),
		strings.Repeat(`\pL`, 3000),
		"(?i)" + strings.Repeat("[B-𐐀]", 3000),
		strings.Repeat("(a?)", 4000),
	} {
		_, err := re2.Parse(source)
		assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err), "%.20s", source)
	}
}

func TestAPatternStillMatchesOnceItsProgramIsCollected(t *testing.T) {
	pattern, err := re2.Parse(`^\p{L}{1,255}$`)
	require.NoError(t, err)
	for range 2 {
		assert.True(t, pattern.Program().MatchString("żółw"))
		runtime.GC()
	}
}
