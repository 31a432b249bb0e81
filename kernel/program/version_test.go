package program

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEverySpellingOfAPinHasTheSameChanges(t *testing.T) {
	for _, pin := range []string{"0.40.0", "v0.40.0", "0.40", "0.40.00", "0.040.0", "0.40+build"} {
		assert.True(t, VersionIn(pin, ">=0.40.0 <0.41.0"), pin)
		assert.True(t, Since("0.40.0").In(pin), pin)
		assert.False(t, Since("0.40.1").In(pin), pin)
	}
}
