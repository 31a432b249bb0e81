package jose_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/jose"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// issuer serves documents by path, and is the clock of the application that fetches them.
type issuer struct {
	kernel.Clock
	url       string
	documents atomic.Pointer[map[string]string]
	requests  atomic.Int64
	elapsed   atomic.Int64
}

func newIssuer(t *testing.T) *issuer {
	i := &issuer{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i.requests.Add(1)
		document, found := (*i.documents.Load())[r.URL.Path]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, document)
	}))
	t.Cleanup(server.Close)
	i.url = server.URL
	return i
}

func (i *issuer) Now() time.Time { return time.Unix(1e9, i.elapsed.Load()) }

func (i *issuer) pass(duration time.Duration) { i.elapsed.Add(int64(duration)) }

func (i *issuer) publish(keys ...string) {
	i.documents.Store(&map[string]string{"/keys": `{"keys":[` + strings.Join(keys, ",") + `]}`})
}

func (i *issuer) verifier(t *testing.T, source string) *moduletest.App {
	app := prepare(t, `
kind: Jose.Verify
metadata: { name: verify }
algorithms: [ES256, HS256]
keys: { kind: Jose.RemoteKeySet, `+source+` }`)
	app.Host.Clock = i
	return app.Boot()
}

func tokenOf(key any, id string) string {
	return foreignToken("ES256", key, map[string]any{"kid": id}, jwt.MapClaims{})
}

func TestRemoteKeysFollowRotationAndAFloodOfKeyIdsFetchesOnce(t *testing.T) {
	issuer, first, second := newIssuer(t), newECKey(), newECKey()
	issuer.publish(jwk(first.Public(), "first"))
	app := issuer.verifier(t, `url: "`+issuer.url+`/keys"`)
	flood := func() {
		assert.Equal(t, 50, moduletest.Parallel(50, func(i int) bool { return judge(app, "verify", tokenOf(first, fmt.Sprint(i))) == "unknownKey" }))
	}
	flood()
	assert.Equal(t, "valid", judge(app, "verify", tokenOf(first, "first")))
	assert.Equal(t, int64(1), issuer.requests.Load())

	issuer.publish(jwk(first.Public(), "first"), jwk(second.Public(), "second"))
	issuer.pass(30 * time.Second)
	flood()
	assert.Equal(t, "valid", judge(app, "verify", tokenOf(second, "second")))
	assert.Equal(t, int64(2), issuer.requests.Load())

	issuer.publish(jwk(second.Public(), "second"))
	issuer.pass(10 * time.Minute)
	assert.Equal(t, "unknownKey", judge(app, "verify", tokenOf(first, "first")))
}

func TestAnIssuerThatIsDownIsNotFloodedAndNoTokenIsBlamed(t *testing.T) {
	issuer, key := newIssuer(t), newECKey()
	issuer.publish(jwk(key.Public(), "one"))
	app := issuer.verifier(t, `url: "`+issuer.url+`/keys?access=hunter2hunter2"`)
	assert.Equal(t, "valid", judge(app, "verify", tokenOf(key, "one")))
	unreachable := func(id string) {
		for range 10 {
			err := app.Failure("verify", "token", tokenOf(key, id))
			assert.Equal(t, jose.RemoteKeysUnreachable, fault.CodeOf(err))
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}

	issuer.documents.Store(&map[string]string{})
	issuer.pass(time.Minute)
	unreachable("two")
	assert.Equal(t, "valid", judge(app, "verify", tokenOf(key, "one")), "the cached keys still count")
	issuer.pass(10 * time.Minute)
	unreachable("one")
	assert.Equal(t, int64(3), issuer.requests.Load())

	issuer.publish(jwk(key.Public(), "one"))
	issuer.pass(time.Second)
	assert.Equal(t, "valid", judge(app, "verify", tokenOf(key, "one")))
}

func TestOnlyThePublicKeysOfAJWKSCount(t *testing.T) {
	issuer, key, secret := newIssuer(t), newECKey(), []byte(strings.Repeat("s", 32))
	issuer.publish(`{"kty":"new"}`, jwk(secret, "shared"), jwk(key, "leaked"), jwk(key.Public(), "one"))
	app := issuer.verifier(t, `url: "`+issuer.url+`/keys"`)
	assert.Equal(t, "valid", judge(app, "verify", tokenOf(key, "one")))
	assert.Equal(t, "unknownKey", judge(app, "verify", tokenOf(key, "leaked")))
	assert.Equal(t, "unknownKey", judge(app, "verify", foreignToken("HS256", secret, nil, jwt.MapClaims{})))
}

func TestAnIssuersKeysAreDiscovered(t *testing.T) {
	issuer, key := newIssuer(t), newECKey()
	name, keys := issuer.url+"/realm", `{"keys":[`+jwk(key.Public(), "one")+`]}`
	metadata := `{"issuer":"` + name + `","jwks_uri":"` + issuer.url + `/keys"}`
	const openID = "/realm/.well-known/openid-configuration"
	for _, path := range []string{openID, "/.well-known/oauth-authorization-server/realm"} {
		issuer.documents.Store(&map[string]string{path: metadata, "/keys": keys})
		assert.Equal(t, "valid", judge(issuer.verifier(t, `issuer: "`+name+`"`), "verify", tokenOf(key, "one")))
	}
	issuer.documents.Store(&map[string]string{"/.well-known/openid-configuration": strings.Replace(metadata, "/realm", "", 1), "/keys": keys})
	assert.Equal(t, "valid", judge(issuer.verifier(t, `issuer: "`+issuer.url+`"`), "verify", tokenOf(key, "one")), "no slash is added")

	for want, documents := range map[string]map[string]string{
		"another issuer":  {openID: strings.Replace(metadata, "realm", "other", 1), "/keys": keys},
		"answered 404":    {},
		"no JWKS":         {openID: metadata, "/keys": "{}"},
		"at most 256 KiB": {openID: metadata, "/keys": strings.Repeat(" ", 256<<10) + keys},
	} {
		issuer.documents.Store(&documents)
		assert.ErrorContains(t, issuer.verifier(t, `issuer: "`+name+`"`).Failure("verify", "token", tokenOf(key, "one")), want)
	}
}

func TestAnIssuerThatNamesNoKeysIsFollowedToo(t *testing.T) {
	issuer, first, second := newIssuer(t), newECKey(), newECKey()
	issuer.publish(jwk(first.Public(), "first"))
	app := issuer.verifier(t, `url: "`+issuer.url+`/keys"`)
	token := foreignToken("ES256", second, nil, jwt.MapClaims{})
	assert.Equal(t, "signature", judge(app, "verify", token))
	issuer.publish(jwk(second.Public(), "second"))
	issuer.pass(30 * time.Second)
	assert.Equal(t, "valid", judge(app, "verify", token))
	assert.Equal(t, int64(2), issuer.requests.Load())
}
