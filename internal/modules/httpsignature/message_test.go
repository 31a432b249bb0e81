package httpsignature_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/httpsignature"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// signed is the request of RFC 9421, appendix B.2, with the signature of B.2.6 or another input for it.
func signed(input string) httpsignature.Request {
	return httpsignature.Request{
		Method: "POST", TargetURI: "https://Example.com:443/foo?param=Value&Pet=dog&say=a+b%2a", Body: []byte(`{"hello": "world"}`),
		Headers: value.MapOf(
			"date", "Tue, 20 Apr 2021 02:07:55 GMT", "content-type", "application/json", "content-length", "18",
			"content-digest", "sha-512=:WZDPaVn/7XgHaAy8pmojAkGWoRx2UFChF41A2svX+TaPm+AbwAgBWnrIiYllu7BNNyealdVLvRwEmTHWXvJwew==:",
			"signature-input", "sig-b26="+input,
			"signature", "sig-b26=:wqcAqbmYJ2ji2glfAMaRy4gruYYnx2nEFN2HN6jrnDnQCK1u02Gb04v9EDgwUPiu4A0w6vuQv5lIp5WPpBKRCw==:"),
	}
}

func TestTheEd25519SignatureOfRFC9421Holds(t *testing.T) {
	message := httpsignature.Message{Components: []string{"@method", "@path"}}
	found, err := message.Read(signed(`("date" "@method" "@path" "@authority" "content-type" "content-length");created=1618884473;keyid="test-key-ed25519"`))
	require.NoError(t, err)
	key, err := base64.RawURLEncoding.DecodeString("JrQLj5P_89iXES9-vFgrIy29clF9CC_oPPsw3c5D0bs")
	require.NoError(t, err)
	assert.True(t, ed25519.Verify(key, found.Base, found.Signatures[0]), string(found.Base))
	assert.Equal(t, "test-key-ed25519", found.KeyID)
	assert.Equal(t, int64(1618884473), found.Created.Unix())
}

func TestTheQueryAndTheBodyCanBeCovered(t *testing.T) {
	message := httpsignature.Message{Label: "sig-b26", Components: []string{`@query-param;name="say"`, "content-digest"}}
	require.NoError(t, message.Prepare())
	request := signed(`("@query" "@query-param";name="say" "content-digest")`)
	found, err := message.Read(request)
	require.NoError(t, err)
	assert.Equal(t, []string{`"@query": ?param=Value&Pet=dog&say=a+b%2a`, `"@query-param";name="say": a%20b*`}, strings.Split(string(found.Base), "\n")[:2])

	request.Body = []byte(`{"hello": "moon"}`)
	_, err = message.Read(request)
	assert.ErrorContains(t, err, "does not have its Content-Digest")
	request.Headers.Set("content-digest", "md5=:AAAA:")
	_, err = message.Read(request)
	assert.ErrorContains(t, err, "neither")
}

func TestASignatureThatCoversTooLittleOrCannotBeReadIsMalformed(t *testing.T) {
	message := httpsignature.Message{Components: []string{"@method"}}
	for _, input := range []string{
		`("@path")`, `("@method" "@method")`, `("@method" "x-absent")`, `("@method" "date";sf)`, `("@method" "@status")`, `("@method" 1)`,
		`("@method");created="now"`, `("@method");expires=999999999999999`, `("@method"), other=("@method")`, `"@method"`, `(`,
	} {
		_, err := message.Read(signed(input))
		assert.Error(t, err, input)
	}
	found, err := message.Read(httpsignature.Request{})
	require.NoError(t, err)
	assert.Nil(t, found)
	assert.Error(t, (&httpsignature.Message{Components: []string{"Date"}}).Prepare())
}
