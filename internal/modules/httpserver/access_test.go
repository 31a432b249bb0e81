package httpserver_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/apikey"
	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/authsignature"
	"github.com/telo-operator/telo-operator/internal/modules/authz"
	"github.com/telo-operator/telo-operator/internal/modules/cache"
	"github.com/telo-operator/telo-operator/internal/modules/cachememory"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/ratelimit"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const doorLibrary = `kind: Telo.Library
metadata: { name: Door, version: 1.0.0 }
imports: { Auth: builtin:auth }
---
kind: Telo.Definition
metadata: { name: Keeper }
capability: Telo.Invocable
extends: Auth.Verifier
`

const guarded = `kind: Telo.Application
metadata: { name: Test }
imports:
  Http: builtin:http-server@0.44.2
  Dispatch: builtin:http-dispatch
  Probe: builtin:probe
  Door: builtin:door
  Auth: builtin:auth
  Authz: builtin:authz
  Signature: builtin:auth-signature
  ApiKey: builtin:api-key
  Limit: builtin:rate-limit
  Cache: builtin:cache-memory
targets: [!ref server]
---
kind: Probe.Handler
metadata: { name: probe }
---
kind: Dispatch.UnprefixedCookie
metadata: { name: sid }
name: sid
---
kind: Door.Keeper
metadata: { name: keeper }
---
kind: Authz.CelPolicy
metadata: { name: rules }
rules:
  - when: !cel action == 'break' && resource.absent
  - when: !cel principal != null && (action in principal.scopes || resource == principal.subject)
  - { when: true, allow: false, reason: only for admins, requiredScopes: [admin] }
---
kind: Http.Server
metadata: { name: server }
listen: { port: 8080 }
`

const (
	bearer = "{ verifier: !ref keeper, from: { kind: Http.FromAuthorization, schemes: [Bearer] } }"
	whoAmI = `
    returns: [{ status: 200, content: { text/plain: { body: !cel "request.principal == null ? 'nobody' : request.principal.subject" } } }]`
)

// protectedSite has a verifier that takes every secret which begins with "good-" for that user.
type protectedSite struct {
	*site
	verified atomic.Int64
	asked    atomic.Pointer[auth.Request]
}

func protect(t *testing.T, serverFields, routes string) *protectedSite {
	s := &protectedSite{}
	keeper := func(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
		return auth.NewVerifier(func(_ context.Context, asked auth.Request) (any, error) {
			s.verified.Add(1)
			s.asked.Store(&asked)
			secret := asked.Presentation.Token + asked.Presentation.Password
			switch user, isGood := strings.CutPrefix(secret, "good-"); {
			case isGood:
				return auth.Accept(r, auth.Principal{Subject: user, Scopes: []string{"read"}}), nil
			case strings.HasPrefix(secret, "coded"):
				return nil, fault.Throw("STORE_DOWN", "cannot look up %s", secret)
			case strings.HasPrefix(secret, "uncoded"):
				return nil, errors.New("cannot look up " + secret)
			case secret == "panic":
				panic("a verifier's bug")
			}
			return auth.Refuse("no such "+secret, auth.Challenge("Bearer", "error", "a \"bad\"\r\none")), nil
		}, "https://id.test", auth.Challenge("Bearer", "realm", "shop")), nil
	}
	door := kernel.Module{Name: "door", Manifest: doorLibrary, Controllers: map[string]kernel.Controller{"Keeper": keeper}}
	s.site = newSiteOf(t, guarded+strings.TrimPrefix(serverFields, "\n")+"\n---\nkind: Http.Api\nmetadata: { name: api }\nroutes:"+routes,
		door, apikey.Module, authz.Module, authsignature.Module, ratelimit.Module, cache.Module, cachememory.Module)
	return s
}

func protectAPI(t *testing.T, authentication, routes string) *protectedSite {
	s := protect(t, "mounts: [{ path: /api, mount: !ref api, authentication: "+authentication+" }]", routes)
	s.start()
	return s
}

// outcome gives the status, with the body of a success or the challenge of a refusal.
func outcome(answer reply) string {
	if answer.status < http.StatusBadRequest {
		return fmt.Sprint(answer.status, " ", answer.body)
	}
	return strings.TrimSpace(fmt.Sprint(answer.status, " ", answer.header.Get("WWW-Authenticate")))
}

func TestTheFirstCredentialDecidesAndABadOneIsNeverAnonymous(t *testing.T) {
	s := protectAPI(t, `{ verifiers: [`+bearer+`,
  { verifier: !ref keeper, from: { kind: Http.FromBasic } },
  { verifier: !ref keeper, from: { kind: Http.FromHeader, header: X-Key, scheme: ApiKey } },
  { verifier: !ref keeper, from: { kind: Http.FromQuery, parameter: key, scheme: ApiKey } }] }`, `
  - request: { method: GET, path: /me }`+whoAmI+`
  - request: { method: GET, path: /open }
    authentication: { anonymous: allow }`+whoAmI)
	const asked = `401 Bearer realm="shop", Basic, ApiKey`
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("ada:good-a:b"))
	for _, c := range []struct {
		want, target string
		headers      []string
	}{
		{asked, "/me", nil},
		{asked, "/me", []string{"Authorization", "Digest good-ada"}},
		{"200 nobody", "/open", nil},
		{"200 ada", "/open", []string{"Authorization", "bearer  good-ada", "X-Key", "bad"}},
		{"200 a:b", "/me", []string{"Authorization", basic}},
		{"200 bob", "/me", []string{"X-Key", "good-bob"}},
		{"200 eve", "/me?key=good-eve", nil},
		{`401 Bearer error="a \"bad\"??one", Basic, ApiKey`, "/open", []string{"Authorization", "Bearer bad", "X-Key", "good-bob"}},
		{asked, "/open", []string{"Authorization", "Bearer"}},
		{asked, "/open", []string{"Authorization", "Bearer good-a", "Authorization", "Bearer good-b"}},
		{asked, "/open", []string{"Authorization", "Basic !!!"}},
		{asked, "/open", []string{"X-Key", ""}},
		{asked, "/open", []string{"X-Key", "good-a", "X-Key", "good-b"}},
		{asked, "/open?key=good-a&key=good-b", nil},
	} {
		assert.Equal(t, c.want, outcome(s.get("/api"+c.target, c.headers...)), "%s %v", c.target, c.headers)
	}
	assert.Equal(t, "http://"+s.address+"/api", *s.asked.Load().Resource)
	assert.Equal(t, asked, outcome(s.send("HEAD /api/me", "")))
	assert.JSONEq(t, `{"type":"about:blank","title":"Unauthorized","status":401,"code":"ERR_HTTP_UNAUTHENTICATED",
		"detail":"Authentication is required to access this resource.","data":{"reason":"absent"}}`, s.get("/api/me").body)
}

func TestACheckThatFailsAdmitsNobodyAndLogsNoCredential(t *testing.T) {
	s := protectAPI(t, "{ anonymous: allow, verifiers: ["+bearer+"] }", `
  - { request: { method: GET, path: /me }, handler: !ref probe, returns: [{ status: 204 }] }
  - request: { method: GET, path: /broken }
    authorization: { policy: !ref rules, action: break, resource: {} }
    handler: !ref probe
    returns: [{ status: 204 }]`)
	s.handle = func(context.Context, *value.Map) (any, error) { return nil, errors.New("the handler was reached") }
	for _, token := range []string{"coded-zq8wk3vb7xm2", "uncoded-zq8wk3vb7xm2", "panic"} {
		answer := s.get("/api/me", "Authorization", "Bearer "+token)
		assert.Equal(t, http.StatusServiceUnavailable, answer.status, token)
		assert.Contains(t, answer.body, `"data":{"stage":"verifier"}`)
		assert.NotContains(t, answer.body, "STORE_DOWN")
	}
	assert.Equal(t, http.StatusUnauthorized, s.get("/api/me", "Authorization", "Bearer zq8wk3vb7xm2").status)
	assert.Contains(t, s.get("/api/broken", "Authorization", "Bearer good-ada").body, `"data":{"stage":"policy"}`)
	assert.Contains(t, s.Stderr.String(), "STORE_DOWN")
	assert.NotRegexp(t, "zq8wk3vb7xm2|the handler was reached", s.Stderr.String())
}

func TestAPolicyComesBeforeTheGuardAndTheBody(t *testing.T) {
	s := protect(t, `
mounts:
  - mount: !ref api
    authentication: { anonymous: allow, verifiers: [`+bearer+`] }
    authorization: { policy: !ref rules, action: !cel "request.method == 'GET' ? 'read' : 'write'" }
    guard: { invoke: !ref probe, inputs: { who: !cel request.principal.subject } }`, `
  - request: { method: GET, path: /items }`+whoAmI+`
  - request: { method: POST, path: /items, schema: { body: { type: object } } }`+whoAmI+`
  - request: { method: PUT, path: "/users/{id}" }
    authorization: { policy: !ref rules, action: edit, resource: !cel request.params.id }`+whoAmI)
	var guardSaw atomic.Value
	s.handle = func(_ context.Context, inputs *value.Map) (any, error) {
		guardSaw.Store(inputs.Text("who"))
		return nil, nil
	}
	s.start()
	ada := []string{"Authorization", "Bearer good-ada"}
	const lacking = `403 Bearer error="insufficient_scope", scope="admin"`
	assert.Equal(t, "403", outcome(s.get("/items")))
	assert.Equal(t, lacking, outcome(s.send("POST /items", "{", append(ada, "Content-Type", "application/json")...)))
	assert.Equal(t, lacking, outcome(s.send("PUT /users/bob", "", ada...)))
	assert.Nil(t, guardSaw.Load())
	assert.Contains(t, s.Stderr.String(), "only for admins")
	assert.Equal(t, "200 ada", outcome(s.send("PUT /users/ada", "", ada...)))
	assert.Equal(t, "200 ada", outcome(s.get("/items", ada...)))
	assert.Equal(t, "ada", guardSaw.Load())
}

func TestARefusalGoesThroughTheCatchesAndKeepsItsChallenge(t *testing.T) {
	s := protect(t, `
catches: [{ when: !cel error.code == 'ERR_HTTP_FORBIDDEN', status: 404 }, { status: 500 }]
mounts: [{ mount: !ref api, authentication: { verifiers: [`+bearer+`] } }]`, `
  - request: { method: POST, path: /own, schema: { body: { type: object, required: [id] } } }
    authorization: { policy: !ref rules, action: admin }
    returns: [{ status: 204 }]
    catches:
      - when: !cel error.code == 'ERR_HTTP_UNAUTHENTICATED'
        status: 401
        content: { text/plain: { body: !cel error.data.reason } }
  - request: { method: POST, path: /nosy, schema: { body: { type: object } } }
    returns: [{ status: 204 }]
    catches: [{ when: !cel error.code != '', status: 500, content: { text/plain: { body: !cel request.body.id } } }]
  - { request: { method: GET, path: /all }, handler: !ref probe, returns: [{ status: 204 }], catches: [{ status: 409 }] }`)
	s.start()
	answer := s.send("POST /own", "")
	assert.Equal(t, `401 Bearer realm="shop" absent`, outcome(answer)+" "+answer.body)
	assert.Equal(t, http.StatusNotFound, s.send("POST /own", "", "Authorization", "Bearer good-ada").status)
	assert.Equal(t, http.StatusUnauthorized, s.send("POST /nosy", "").status)
	assert.Equal(t, http.StatusUnauthorized, s.get("/all").status, "no catch-all takes a refusal")
	assert.Equal(t, http.StatusServiceUnavailable, s.get("/all", "Authorization", "Bearer coded").status)
}

func TestOnlyWrongGuessesAreThrottled(t *testing.T) {
	s := protect(t, `
trustProxy: 1
mounts:
  - mount: !ref api
    authentication:
      verifiers: [`+bearer+`]
      throttle: { budget: { kind: Limit.Budget, store: { kind: Cache.Store }, limit: 3, window: 1h } }`, `
  - request: { method: GET, path: /me }`+whoAmI)
	s.start()
	try := func(token, client string) reply {
		return s.get("/me", "Authorization", "Bearer "+token, "X-Forwarded-For", client)
	}
	for range 5 {
		assert.Equal(t, http.StatusOK, try("good-ada", "2001:db8::1").status)
		assert.Equal(t, http.StatusServiceUnavailable, try("coded", "2001:db8::1").status)
		assert.Equal(t, http.StatusUnauthorized, s.get("/me", "X-Forwarded-For", "2001:db8::1").status)
	}
	before := s.verified.Load()
	assert.Equal(t, 3, moduletest.Parallel(12, func(i int) bool { return try("bad", fmt.Sprint("2001:db8::", i)).status == http.StatusUnauthorized }))
	throttled := try("good-ada", "2001:db8::1")
	assert.Equal(t, "429 3600", fmt.Sprint(throttled.status, " ", throttled.header.Get("Retry-After")))
	assert.Equal(t, int64(3), s.verified.Load()-before)
	assert.Equal(t, http.StatusOK, try("good-ada", "192.0.2.1").status)
}

func TestACookieChangesNothingForAnotherSite(t *testing.T) {
	s := protectAPI(t, `{ verifiers: [`+bearer+`, { verifier: !ref keeper, from:
  { kind: Http.FromCookie, scheme: Session, trustedOrigins: ["https://app.test"], cookie: !ref sid } }] }`, `
  - request: { method: GET, path: /me }`+whoAmI+`
  - request: { method: POST, path: /me }`+whoAmI)
	post := func(headers ...string) string {
		return outcome(s.send("POST /api/me", "", append(headers, "Cookie", "a=b; sid=good-ada")...))
	}
	assert.Equal(t, "200 ada", outcome(s.get("/api/me", "Cookie", "sid=good-ada", "Origin", "https://evil.test")))
	assert.Equal(t, "200 ada", post("Sec-Fetch-Site", "same-origin"))
	assert.Equal(t, "200 ada", post("Origin", "http://"+s.address))
	assert.Equal(t, "200 ada", post("Origin", "https://app.test", "Sec-Fetch-Site", "cross-site"))
	assert.Equal(t, "200 bob", post("Origin", "https://evil.test", "Authorization", "Bearer good-bob"))
	assert.Equal(t, "403", post())
	assert.Equal(t, "403", post("Origin", "https://evil.test", "Sec-Fetch-Site", "same-site"))
}

func TestEveryKindOfMountIsProtectedAndSaysHow(t *testing.T) {
	s := protect(t, `
openapi: { info: { title: Shop, version: "1" } }
mounts:
  - path: /api
    mount: !ref api
    authentication: { verifiers: [`+bearer+`, { verifier: !ref keeper, from: { kind: Http.FromHeader, header: x-key, scheme: Key } }] }
    protectedResource: { scopesSupported: [read] }
  - { path: /files, mount: { kind: Http.Static, root: !module-path ./public }, authentication: { verifiers: [`+bearer+`] } }
  - { path: /docs, mount: { kind: Http.Reference }, authentication: { verifiers: [`+bearer+`] } }`, `
  - request: { method: GET, path: /me }
    authentication: { anonymous: allow }
    authorization: { policy: !ref rules, action: read }
    returns: [{ status: 204 }]
  - { request: { method: GET, path: /private }, returns: [{ status: 204 }] }
-- public/index.html --
private`)
	s.start()
	for _, target := range []string{"/files/index.html", "/files/", "/docs", "/docs/", "/docs/openapi.json"} {
		assert.Equal(t, http.StatusUnauthorized, s.get(target).status, target)
	}
	metadata := "http://" + s.address + "/.well-known/oauth-protected-resource/api"
	assert.Equal(t, `401 Bearer realm="shop", resource_metadata="`+metadata+`", Key resource_metadata="`+metadata+`"`, outcome(s.get("/api/private")))
	assert.JSONEq(t, `{"resource":"http://`+s.address+`/api","scopes_supported":["read"],"authorization_servers":["https://id.test"],
		"bearer_methods_supported":["header"]}`, s.get("/.well-known/oauth-protected-resource/api").body)

	document := s.get("/docs/openapi.json", "Authorization", "Bearer good-ada").body
	assert.Contains(t, document, `"securitySchemes":{"Bearer":{"type":"http","scheme":"bearer"},"Key":{"type":"apiKey","in":"header","name":"x-key"}}`)
	assert.Contains(t, document, `"401":{"description":"Unauthorized"},"403":{"description":"Forbidden"}},"security":[{"Bearer":[]},{"Key":[]},{}]`)
	assert.Contains(t, document, `"401":{"description":"Unauthorized"}},"security":[{"Bearer":[]},{"Key":[]}]`)
}

func TestAProxyIsBelievedOnlyIfItIsTrusted(t *testing.T) {
	const forwarded = "{ verifiers: [{ verifier: { kind: Auth.TrustedHeader }, from: { kind: Http.FromForwardedIdentity, header: x-user, scheme: Proxy } }] }"
	const mounts, routes = "mounts: [{ mount: !ref api, authentication: " + forwarded + " }]", "\n  - request: { method: GET, path: /me }" + whoAmI
	assert.Equal(t, "200 ada", outcome(protect(t, "trustProxy: 1\n"+mounts, routes).start().get("/me", "X-User", "ada")))
	assert.Contains(t, protect(t, mounts, routes).problems(), "HTTP_PROXY_SOURCE_UNTRUSTED")
	assert.ErrorContains(t, protect(t, "trustProxy: !cel 1 > 2\n"+mounts, routes).Run(), "needs `trustProxy`")
	assert.Contains(t, protect(t, "trustProxy: 1\nmounts: [{ mount: !ref api }]", routes+"\n    authentication: "+forwarded).problems(), "HTTP_PROXY_SOURCE_ON_ROUTE")
}

func TestCheckFindsRulesThatAreAMistake(t *testing.T) {
	const route = "\n  - request: { method: GET, path: /me }"
	for _, c := range [][3]string{
		{"MOUNT_IMPLICITLY_PUBLIC", "{ mount: !ref api, authentication: { anonymous: allow } }, { path: /b, mount: !ref api }", whoAmI},
		{"AUTHENTICATION_UNSATISFIABLE", "{ mount: !ref api, authentication: {} }", whoAmI},
		{"AUTHENTICATION_UNSATISFIABLE", "{ mount: !ref api }", whoAmI + "\n    authentication: {}"},
		{"PROTECTED_RESOURCE_WITHOUT_AUTHENTICATION", "{ mount: !ref api, protectedResource: {} }", whoAmI},
		{"must be a RateLimit.Budget", "{ mount: !ref api, authentication: { verifiers: [" + bearer + "], throttle: { budget: !ref probe } } }", whoAmI},
		{"CONTRACT_INPUTS_MISMATCH", "{ mount: !ref api }", whoAmI + `
    authentication: { verifiers: [{ verifier: { kind: Auth.TrustedHeader }, from: { kind: Http.FromBasic } }] }`},
		{"has no `timestamp`", `{ mount: !ref api, authentication: { verifiers: [{
  verifier: { kind: Signature.Verifier, maxSignatureAge: 1h, keys: [{ subject: a, algorithm: hmac-sha256, secret: s }] },
  from: { kind: Http.FromBodySignature, scheme: S, signature: { header: s, encoding: hex }, base: [{ type: body }] } }] } }`, whoAmI},
		{"takes a TokenPresentation", `{ mount: !ref api, authentication: { verifiers: [{ from: { kind: Http.FromBasic },
  verifier: { kind: ApiKey.Verifier, sources: [{ kind: ApiKey.DeclaredKeys, prefix: ab, scopes: [], keys: [] }] } }] } }`, whoAmI},
		{"CEL_UNKNOWN_FIELD", "{ mount: !ref api }", "\n    returns: [{ status: 204, when: !cel request.principal.subjcet == 'a' }]"},
		{"CONTRACT_INPUTS_MISMATCH", `{ mount: !ref api, authentication: { verifiers: [{ verifier: { kind: Auth.TrustedHeader }, from: { kind: Http.FromBasic } }] } }`, whoAmI},
	} {
		assert.Contains(t, protect(t, "mounts: ["+c[1]+"]", route+c[2]).problems(), c[0])
	}
}

func TestARefusalHasOneChallengeOfItsScheme(t *testing.T) {
	s := protectAPI(t, "{ verifiers: ["+bearer+", { verifier: !ref keeper, from: { kind: Http.FromQuery, parameter: token, scheme: Bearer } }] }", `
  - request: { method: GET, path: /me }`+whoAmI)
	assert.Equal(t, `401 Bearer error="a \"bad\"??one"`, outcome(s.get("/api/me?token=bad")))
}

func TestAnOldServersNotFoundRepeatsNoCredential(t *testing.T) {
	s := protect(t, "mounts: [{ mount: !ref api, authentication: { verifiers: ["+bearer+"] } }]", "\n  - request: { method: GET, path: /me }"+whoAmI)
	s.Rewrite("http-server@0.44.2", "http-server")
	assert.Contains(t, s.start().get("/typo?token=good-ada").body, "GET:/typo not found")
}
