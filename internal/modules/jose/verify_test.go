package jose_test

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	gojose "github.com/go-jose/go-jose/v4"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/jose"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/internal/modules/kvstorememory"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func prepare(t testing.TB, resources string) *moduletest.App {
	return moduletest.New(t, resources, jose.Module, kvstore.Module, kvstorememory.Module)
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func jwk(key any, id string) string {
	return string(must(json.Marshal(gojose.JSONWebKey{Key: key, KeyID: id})))
}

func newECKey() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

// foreignToken is signed by golang-jwt, which shares no code with the library that we use.
func foreignToken(algorithm string, key any, header map[string]any, claims jwt.MapClaims) string {
	token := jwt.NewWithClaims(jwt.GetSigningMethod(algorithm), claims)
	maps.Copy(token.Header, header)
	return must(token.SignedString(key))
}

func staticKeys(algorithm, keys, policy string) string {
	return `
kind: Jose.KeySet
metadata: { name: keys }
algorithm: ` + algorithm + `
keys: [` + keys + `]
---
kind: Jose.Sign
metadata: { name: sign }
keys: !ref keys
issuer: us
audience: shop
---
kind: Jose.PublicKeys
metadata: { name: publish }
keys: !ref keys
---
kind: Jose.Verify
metadata: { name: verify }
keys: !ref keys
algorithms: [ES256, ES384, RS256, PS256, EdDSA, HS256]
` + policy
}

// judge returns the reason for which a token is refused, or "valid".
func judge(app *moduletest.App, resource, token string, inputs ...any) string {
	result := app.Call(resource, append([]any{"token", token}, inputs...)...)
	if result.At("valid") == true {
		return "valid"
	}
	return result.Text("reason")
}

func TestTokensGoBothWaysWithAnIndependentLibrary(t *testing.T) {
	ec, rs := newECKey(), must(rsa.GenerateKey(rand.Reader, 2048))
	ed, secret := ed25519.NewKeyFromSeed(make([]byte, 32)), []byte(strings.Repeat("s", 32))
	for algorithm, pair := range map[string][2]any{
		"ES256": {ec, ec.Public()}, "RS256": {rs, rs.Public()}, "EdDSA": {ed, ed.Public()}, "HS256": {secret, secret},
	} {
		app := prepare(t, staticKeys(algorithm, jwk(pair[0], ""), "issuer: us")).Boot()
		issued := app.Call("sign", "subject", "ada", "jwtId", "auto", "claims", value.MapOf("role", "clerk", "iss", "them", "exp", int64(1)))
		claims := jwt.MapClaims{}
		parsed, err := jwt.ParseWithClaims(issued.Text("token"), claims, func(*jwt.Token) (any, error) { return pair[1], nil },
			jwt.WithValidMethods([]string{algorithm}), jwt.WithIssuer("us"), jwt.WithAudience("shop"), jwt.WithSubject("ada"))
		require.NoError(t, err, algorithm)
		assert.Equal(t, map[string]any{"alg": algorithm, "typ": "JWT", "kid": issued.Text("kid")}, parsed.Header)
		assert.Equal(t, "clerk", claims["role"])
		assert.Len(t, claims["jti"], 26)
		assert.Equal(t, 15*time.Minute, must(claims.GetExpirationTime()).Sub(must(claims.GetIssuedAt()).Time))
		assert.Equal(t, must(claims.GetExpirationTime()).UTC(), issued.At("expiresAt"))

		theirs := foreignToken(algorithm, pair[0], nil, jwt.MapClaims{"iss": "us", "sub": "grace"})
		assert.Equal(t, "grace", app.Call("verify", "token", theirs).Map("payload").Text("sub"), algorithm)

		published := app.JSON("publish")
		assert.Equal(t, algorithm != "HS256", strings.Contains(published, issued.Text("kid")), published)
		assert.NotRegexp(t, `"(d|p|q|k)":`, published)
	}
}

func TestEachFlawOfATokenHasItsReason(t *testing.T) {
	key, now := newECKey(), time.Now().Unix()
	app := prepare(t, staticKeys("ES256", jwk(key.Public(), "one"), `issuer: [us, ally]
audience: shop
type: at+jwt
clockTolerance: 10m
maxTokenAge: 5h
requiredClaims: [sub]`)).Boot()
	signedBy := func(algorithm string, key any, header map[string]any, changes jwt.MapClaims) string {
		claims := jwt.MapClaims{"iss": "us", "aud": "shop", "sub": "ada", "iat": now}
		maps.Copy(claims, changes)
		maps.DeleteFunc(claims, func(_ string, claim any) bool { return claim == nil })
		fullHeader := map[string]any{"typ": "application/AT+JWT", "kid": "one"}
		maps.Copy(fullHeader, header)
		return foreignToken(algorithm, key, fullHeader, claims)
	}
	with := func(claim string, v any) string { return signedBy("ES256", key, nil, jwt.MapClaims{claim: v}) }
	good := with("iss", "ally")
	parts, list := strings.Split(good, "."), base64.RawURLEncoding.EncodeToString([]byte("[]"))
	for want, tokens := range map[string][]string{
		"valid": {good, with("aud", []string{"x", "shop"}), with("exp", now-60), with("nbf", now+60)},
		"malformed": {
			"", "a.b", good + ".", good + "\n", good + "=", parts[0] + "." + list + "." + parts[2],
			good[:len(good)-1] + string(good[len(good)-1]+1),
			signedBy("ES256", key, map[string]any{"crit": []string{"b64"}, "b64": true}, nil), with("pad", strings.Repeat("x", 64<<10)),
		},
		"algorithm": {signedBy("none", jwt.UnsafeAllowNoneSignatureType, nil, nil), signedBy("HS512", []byte("x"), nil, nil)},
		"unknownKey": {
			signedBy("ES256", key, map[string]any{"kid": "two"}, nil),
			signedBy("HS256", []byte(jwk(key.Public(), "one")), nil, nil),
			signedBy("ES384", must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)), nil, nil),
		},
		"signature": {signedBy("ES256", newECKey(), nil, nil), parts[0] + "." + parts[1] + "."},
		"type":      {signedBy("ES256", key, map[string]any{"typ": "JWT"}, nil)},
		"claims":    {with("sub", nil), with("iat", nil), with("iat", now+3600), with("exp", "never"), with("nbf", true)},
		"issuer":    {with("iss", "them"), with("iss", nil), with("iss", []string{"us"})},
		"audience":  {with("aud", "bank"), with("aud", nil), with("aud", []string{})},
		"notBefore": {with("nbf", now+3600)},
		"expired":   {with("exp", now-3600), with("iat", now-6*3600)},
	} {
		for i, token := range tokens {
			assert.Equal(t, want, judge(app, "verify", token), "token %d", i)
		}
	}
	assert.Equal(t, "valid", judge(app, "verify", with("aud", "bank"), "audience", "bank"))
	assert.Equal(t, "audience", judge(app, "verify", good, "audience", []any{}))
	assert.Equal(t, jose.KeySetUnavailable, fault.CodeOf(app.Failure("sign")))
}

func TestAKeyThatATokenBringsAlongIsNotTrusted(t *testing.T) {
	app := prepare(t, staticKeys("ES256", jwk(newECKey(), "one"), `---
kind: Jose.Sign
metadata: { name: prove }
keys: !ref keys
type: dpop+jwt
embedPublicKey: true`)).Boot()
	header := app.Call("verify", "token", app.Call("prove").Text("token")).Map("header")
	assert.ElementsMatch(t, []string{"kty", "crv", "x", "y"}, header.Map("jwk").Keys())

	forger := newECKey()
	forged := foreignToken("ES256", forger, map[string]any{"jwk": json.RawMessage(jwk(forger.Public(), ""))}, jwt.MapClaims{})
	assert.Equal(t, "signature", judge(app, "verify", forged))
}

func TestAnUnfitKeyFailsTheInitWithoutShowing(t *testing.T) {
	short := []byte("a short secret")
	for _, unfit := range [][2]string{
		{"HS256", jwk(short, "")},
		{"RS256", jwk(newECKey(), "")},
		{"RS256", jwk(must(rsa.GenerateKey(rand.Reader, 1024)), "")},
		{"ES256", strings.Replace(jwk(newECKey(), ""), "{", `{"use":"enc",`, 1)},
		{"ES256", `{"kty":"EC","crv":"P-256"}`},
	} {
		err := prepare(t, staticKeys(unfit[0], unfit[1], "")).Run()
		require.ErrorContains(t, err, "keys[0]")
		assert.NotContains(t, err.Error(), base64.RawURLEncoding.EncodeToString(short))
	}
}

func TestASetHasExactlyOneSource(t *testing.T) {
	for _, kind := range []string{"KeySet", "RemoteKeySet"} {
		problems := prepare(t, "kind: Jose."+kind+"\nmetadata: { name: keys }").Compile().Diagnostics.Errors()
		require.Len(t, problems, 1)
		assert.Contains(t, problems[0].Message, "exactly one of")
	}
}

func BenchmarkVerify(b *testing.B) {
	app := prepare(b, staticKeys("ES256", jwk(newECKey(), ""), "issuer: us\naudience: shop")).Boot()
	token := app.Call("sign", "subject", "ada").Text("token")
	for b.Loop() {
		if judge(app, "verify", token) != "valid" {
			b.Fatal("the token is refused")
		}
	}
}
