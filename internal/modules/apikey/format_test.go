package apikey

import (
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These were computed apart from this package, with Python's zlib and hashlib.
const (
	knownKey    = "shop_0322SbK0O9BPtnEehaIqpnm2WfvneMdx1OPxfxkymSBtV6WTLflkV406Fp1iO9phD2JiyYb"
	knownDigest = "as66yJSdpFkvR-d7oZ-SJep_Yw27zbtGo8j_RHOfKXk"
	// pastAnyID has a good checksum, and 2^128 as its id.
	pastAnyID = "shop_7n42DGM5Tflk9n8mt7Fhc8m2WfvneMdx1OPxfxkymSBtV6WTLflkV406Fp1iO9phD3fMSwk"
)

func TestTheFormatOfAKey(t *testing.T) {
	known, isKey := parseKey(knownKey)
	require.True(t, isKey)
	assert.Equal(t, key{text: knownKey, prefix: "shop", id: uuid.MustParse("019b76da-a800-7abc-8def-0123456789ab")}, known)
	assert.Equal(t, knownDigest, known.digest())
	assert.Equal(t, "3jZRME", checksum("123456789"))

	for id, public := range map[uuid.UUID]string{uuid.Nil: "apk_0000000000000000000000", uuid.Max: "apk_7n42DGM5Tflk9n8mt7Fhc7"} {
		assert.Equal(t, public, publicID(id))
		parsed, fits := parseID(public)
		assert.True(t, fits)
		assert.Equal(t, id, parsed)
	}
}

func TestMintedKeysAreReadBackAndShareNoSecret(t *testing.T) {
	secrets := map[string]bool{}
	for range 500 {
		minted := mint("a1")
		parsed, isKey := parseKey(minted.text)
		require.True(t, isKey)
		require.Equal(t, minted, parsed)
		secrets[minted.text[len("a1_")+idDigits:][:secretDigits]] = true
	}
	assert.Len(t, secrets, 500)
}

func TestASlipInAnyPlaceIsNoKey(t *testing.T) {
	odd := []string{"", knownKey + "\n", " " + knownKey, knownKey + "0", pastAnyID}
	for i := range len(knownKey) {
		other := "x"
		if knownKey[i] == 'x' {
			other = "y"
		}
		odd = append(odd, knownKey[:i], knownKey[:i]+other+knownKey[i+1:])
	}
	for _, text := range odd {
		_, isKey := parseKey(text)
		assert.False(t, isKey, text)
	}
}
