package jose

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	gojose "github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Most of the RFCs' payloads are not JSON, so these are no JWTs, and stop short of the claims.
func TestTheSignaturesOfRFC7515AndRFC7520Hold(t *testing.T) {
	text, err := os.ReadFile("testdata/rfc.json")
	require.NoError(t, err)
	var vectors []struct {
		Source, Token string
		Key           gojose.JSONWebKey
	}
	require.NoError(t, json.Unmarshal(text, &vectors))
	require.Len(t, vectors, 9)
	algorithms := []gojose.SignatureAlgorithm{gojose.RS256, gojose.PS384, gojose.ES256, gojose.ES512, gojose.HS256, gojose.EdDSA}
	for _, vector := range vectors {
		set := &staticSet{keys: []key{{JSONWebKey: vector.Key}}}
		for token, want := range map[string]Reason{vector.Token: "", strings.Replace(vector.Token, ".", ".AAAA", 1): WrongSignature} {
			refused, err := checkSignature(t.Context(), set, algorithms, token)
			require.NoError(t, err)
			assert.Equal(t, want, refused, vector.Source)
		}
	}
}
