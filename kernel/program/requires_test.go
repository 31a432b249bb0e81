package program

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/manifest"
)

func TestAModuleSpeaksTheOldestLanguageThatItAdmits(t *testing.T) {
	for required, want := range map[string]string{
		"":                   "0.82.0",
		">=0.50.0":           "0.82.0",
		">=0.80.0 <0.90.0":   "0.82.0",
		">0.100.0":           "0.100.1",
		">=0.133.0":          "0.133.0",
		"<1.0.0 >=0.135.0":   "0.135.0",
		"^0.140":             "0.82.0",
		">=0.99.0 <=0.90.0":  "0.82.0",
		">0.135.0":           "",
		">=0.70.0 <0.82.0":   "",
		">=999.0.0 <=1000.0": "0.82.0",
	} {
		documents, err := new(manifest.Parser).Parse("telo.yaml", []byte(`requires: { telo: "`+required+`" }`))
		require.NoError(t, err)
		language, err := requiredLanguage(documents[0])
		assert.Equal(t, want, language, required)
		if want == "" {
			assert.ErrorContains(t, err, "this runtime reads 0.82.0 to 0.135.0", required)
		}
	}
}

func TestAChangeIsInItsVersionAndInLaterOnes(t *testing.T) {
	for version, want := range map[string]bool{
		"0.40.0": true, "v0.40.0": true, "0.40": true, "0.100.0": true, "1": true, "0.40.0+build": true, "0.41.0-rc.1": true,
		"0.9.0": false, "0.39.99": false, "0.40.0-rc.1": false, "": false, "newest": false,
	} {
		assert.Equal(t, want, Since("0.40.0").In(version), version)
	}
}

func TestAnImportWithoutAPinNeitherFollowsNorPredatesAChange(t *testing.T) {
	change := Since("0.40.0")
	for pin, want := range map[string][2]bool{"": {false, false}, "0.9.9": {false, true}, "0.40.0": {true, false}, "0.100.0": {true, false}} {
		resource := &Resource{Version: pin}
		assert.Equal(t, want, [2]bool{resource.Follows(change), resource.Predates(change)}, pin)
	}
}
