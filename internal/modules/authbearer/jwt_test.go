package authbearer_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/authbearer"
	"github.com/telo-operator/telo-operator/internal/modules/cache"
	"github.com/telo-operator/telo-operator/internal/modules/cachememory"
	"github.com/telo-operator/telo-operator/internal/modules/httpclient"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/jose"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/internal/modules/kvstorememory"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const api = "https://shop.test/api"

func prepare(t *testing.T, resources string) *moduletest.App {
	return moduletest.New(t, resources,
		auth.Module, authbearer.Module, jose.Module, kvstore.Module, kvstorememory.Module, cache.Module, cachememory.Module, httpclient.Module)
}

func gate(t *testing.T, fields string) *moduletest.App {
	return prepare(t, `
kind: KeyValueStoreMemory.Store
metadata: { name: store }
---
kind: Jose.KeySet
metadata: { name: keys }
store: !ref store
name: gate
wrapKey: 0123456789abcdef
rotation: { retireAfter: 1h }
---
kind: Jose.Sign
metadata: { name: access }
keys: !ref keys
type: at+jwt
---
kind: Jose.Sign
metadata: { name: identity }
keys: !ref keys
---
kind: AuthBearer.Revoke
metadata: { name: revoke }
store: !ref store
---
kind: AuthBearer.Jwt
metadata: { name: it }
keys: !ref keys
algorithms: [ES256]
issuer: https://id.test
audience: !cel "[resource]"
`+fields)
}

func issue(app *moduletest.App, claims ...any) string {
	return app.Call("access", "claims", value.MapOf("iss", "https://id.test", "aud", api, "sub", "ada").Merge(value.MapOf(claims...))).Text("token")
}

func present(token string, confirmation ...any) []any {
	return []any{"presentation", value.MapOf("type", "token", "token", token), "confirmation", value.MapOf(confirmation...), "resource", api}
}

// judge returns the caller's subject, or why the token is refused.
func judge(app *moduletest.App, token string, confirmation ...any) string {
	answer := app.Call("it", present(token, confirmation...)...)
	return answer.Map("principal").Text("subject") + answer.Text("reason")
}

func TestATokensClaimsBecomeThePrincipal(t *testing.T) {
	app := gate(t, "").Boot()
	token := issue(app, "client_id", "ada", "scope", "read write", "roles", []any{"clerk"}, "amr", []any{"otp"}, "auth_time", int64(86400))
	caller, err := app.Call("it", present(token)...).Map("principal").Without("claims", "authenticatedAt").MarshalJSON()
	require.NoError(t, err)
	assert.JSONEq(t, `{"subject":"ada","issuer":"https://id.test","kind":"service","scopes":["read","write"],"roles":["clerk"],"permissions":[],
		"org":null,"amr":["otp"],"acr":null,"sessionId":null,"via":"it"}`, string(caller))
	assert.Equal(t, time.Unix(86400, 0).UTC(), app.Call("it", present(token)...).Map("principal").At("authenticatedAt"))
	assert.Equal(t, []any{"read"}, app.Call("it", present(issue(app, "scp", []any{"read"}))...).Map("principal").At("scopes"))
}

func TestExpressionsReplaceTheUsualClaims(t *testing.T) {
	app := gate(t, "principal: { roles: !cel claims.roles.shop, org: !cel claims.tenant }").Boot()
	caller := app.Call("it", present(issue(app, "roles", value.MapOf("shop", []any{"boss"}), "tenant", "acme"))...).Map("principal")
	assert.Equal(t, []any{[]any{"boss"}, "acme", "user"}, []any{caller.At("roles"), caller.At("org"), caller.At("kind")})
	odd := issue(app, "roles", value.MapOf("shop", int64(1)), "tenant", "acme")
	assert.Equal(t, "ERR_AUTH_BEARER_PRINCIPAL_INVALID", fault.CodeOf(app.Failure("it", present(odd)...)))
}

func TestATokenForAnotherUseIsRefused(t *testing.T) {
	app := gate(t, "").Boot()
	identity := app.Call("identity", "subject", "ada", "audience", api, "claims", value.MapOf("iss", "https://id.test")).Text("token")
	for want, tokens := range map[string][]string{
		"malformed":            {"junk"},
		"type":                 {identity},
		"issuer":               {issue(app, "iss", "https://id.test/")},
		"audience":             {issue(app, "aud", "https://bank.test/api"), issue(app, "aud", nil)},
		"claims":               {issue(app, "sub", nil), issue(app, "sub", ""), issue(app, "sub", int64(1)), issue(app, "scope", int64(1))},
		"confirmationMismatch": {issue(app, "cnf", value.MapOf("jkt", "a key")), issue(app, "cnf", value.MapOf("x5t#S256", "")), issue(app, "cnf", "x")},
	} {
		for i, token := range tokens {
			assert.Equal(t, want, judge(app, token), "token %d", i)
		}
	}
	assert.JSONEq(t, `{"refused":true,"reason":"audience","challenge":{"scheme":"Bearer","parameters":
		{"error":"invalid_token","error_description":"The access token is not for this resource"}}}`, app.JSON("it", present(issue(app, "aud", "x"))...))

	nowhere := present(issue(app, "aud", ""))[:4]
	nowhere = append(nowhere, "resource", nil)
	assert.Equal(t, "ERR_AUTH_BEARER_AUDIENCE_INVALID", fault.CodeOf(app.Failure("it", nowhere...)))
}

func TestABoundTokenNeedsItsCertificate(t *testing.T) {
	app := gate(t, "confirmation: { certificateBound: true }").Boot()
	bound := issue(app, "cnf", value.MapOf("x5t#S256", "hers"))
	assert.Equal(t, "ada", judge(app, bound, "certificateThumbprint", "hers"))
	assert.Equal(t, "confirmationMismatch", judge(app, bound, "certificateThumbprint", "his"))
	assert.Equal(t, "confirmationMismatch", judge(app, bound))
	assert.Equal(t, "confirmationMismatch", judge(app, issue(app), "certificateThumbprint", "hers"))
}

func TestDPoPIsRefusedByName(t *testing.T) {
	problems := gate(t, "confirmation: { dpop: { replay: !ref store, algorithms: [ES256] } }").Compile().Diagnostics.Errors()
	require.NotEmpty(t, problems)
	assert.Contains(t, problems[len(problems)-1].Message, "does not verify DPoP")
}

func TestARevokedTokenNeverComesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := gate(t, "revocation: { store: !ref store }\nclockTolerance: 5m").Boot()
		id, expiry := strings.Repeat("\x00", 2000), time.Now().Add(15*time.Minute)
		token, other := issue(app, "jti", id), issue(app, "jti", "other")
		assert.Equal(t, "ada", judge(app, token))
		assert.Equal(t, "claims", judge(app, issue(app)), "it could never be revoked")

		assert.Equal(t, true, app.Call("revoke", "jti", id, "until", expiry).At("revoked"))
		app.Call("revoke", "jti", id, "until", time.Now().Add(time.Second))
		time.Sleep(19 * time.Minute)
		assert.Equal(t, "revoked", judge(app, token))
		assert.Equal(t, "ada", judge(app, other))
		assert.Equal(t, false, app.Call("revoke", "jti", "other", "until", expiry).At("revoked"))
		assert.Equal(t, "revoked", judge(app, other))
		time.Sleep(time.Minute)
		assert.Equal(t, "expired", judge(app, token))
	})
}
