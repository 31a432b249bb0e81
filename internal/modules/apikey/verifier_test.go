package apikey_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/apikey"
	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	scannerKey = "shop_0322SbK0O9BPtnEehaIqpnm2WfvneMdx1OPxfxkymSBtV6WTLflkV406Fp1iO9phD2JiyYb"
	// otherSecret has the id of scannerKey, and a good checksum.
	otherSecret = "shop_0322SbK0O9BPtnEehaIqpnEjal9mHaAZNmZdcz7s8vEBIkzeOtOLi9Y9GRVWEEG6v0ggZmR"
	scannerID   = "apk_0322SbK0O9BPtnEehaIqpn"
	scanner     = "{ id: " + scannerID + ", digest: as66yJSdpFkvR-d7oZ-SJep_Yw27zbtGo8j_RHOfKXk, owner: { type: service, id: scanner }, scopes: [count] }"
)

const twoSources = `
kind: ApiKey.Generate
metadata: { name: generate }
---
kind: ApiKey.DeclaredKeys
metadata: { name: devices }
prefix: shop
scopes: [count]
keys: [%s]
---
kind: ApiKey.DeclaredKeys
metadata: { name: people }
prefix: %s
scopes: [count, reorder]
keys: [%s]
---
kind: ApiKey.Verifier
metadata: { name: verifier }
sources: [!ref devices, !ref people]`

func prepare(t *testing.T, devices, secondPrefix, people string) *moduletest.App {
	t.Helper()
	return moduletest.New(t, fmt.Sprintf(twoSources, devices, secondPrefix, people), apikey.Module, auth.Module)
}

func presenting(presentation ...any) []any {
	return []any{"presentation", value.MapOf(presentation...), "confirmation", value.NewMap(0), "resource", nil}
}

func TestDeclaredKeysStandForTheirOwners(t *testing.T) {
	maker := prepare(t, "", "staff", "").Boot()
	generate := func(prefix string) *value.Map { return maker.Call("generate", "prefix", prefix) }
	entry := func(made *value.Map, owner, more string) string {
		return fmt.Sprintf("{ id: %q, digest: %q, owner: %s, scopes: [reorder]%s },", made.Text("id"), made.Text("digest"), owner, more)
	}
	ada, acme, lapsed, ancient := generate("staff"), generate("staff"), generate("staff"), generate("staff")
	app := prepare(t, scanner, "staff", entry(ada, "{ type: user, id: ada }", `, expiresAt: "2999-01-01T00:00:00Z"`)+
		entry(acme, "{ type: organization, id: acme }", "")+
		entry(lapsed, "{ type: user, id: bob }", `, expiresAt: "2001-01-01T00:00:00Z"`)+
		entry(ancient, "{ type: user, id: bob }", `, expiresAt: "0001-01-01T00:00:00Z"`)).Boot()
	ask := func(key string) []any { return presenting("type", "token", "token", key) }

	assert.JSONEq(t, `{"principal":{"subject":"scanner","issuer":null,"kind":"service","claims":{"apiKeyId":"`+scannerID+`"},"scopes":["count"],
		"roles":[],"permissions":[],"org":null,"amr":[],"acr":null,"sessionId":null,"authenticatedAt":null,"via":"verifier"}}`, app.JSON("verifier", ask(scannerKey)...))
	for made, want := range map[*value.Map][]any{ada: {"ada", "user", nil}, acme: {"acme", "service", "acme"}} {
		caller := app.Call("verifier", ask(made.Text("key"))...).Map("principal")
		assert.Equal(t, want, []any{caller.At("subject"), caller.At("kind"), caller.At("org")})
	}

	for key, reason := range map[string]string{
		scannerKey[:len(scannerKey)-1]: "malformed",
		generate("other").Text("key"):  "malformed",
		generate("shop").Text("key"):   "unknown",
		otherSecret:                    "unknown",
		lapsed.Text("key"):             "expired",
		ancient.Text("key"):            "expired",
	} {
		assert.JSONEq(t, `{"refused":true,"reason":"`+reason+`","challenge":null}`, app.JSON("verifier", ask(key)...), key)
	}
	assert.Equal(t, "malformed", app.Call("verifier", presenting("type", "basic", "username", "scanner", "password", scannerKey)...).Text("reason"))
}

func TestAMistakeInTheKeysStopsTheApplication(t *testing.T) {
	computed := func(text string) string { return `!cel "uuidv4() == '' ? '' : '` + text + `'"` }
	for _, test := range []struct{ devices, prefix, want string }{
		{scanner, "shop", "shares its prefix"},
		{scanner, computed("shop"), "ERR_API_KEY_PREFIX_DUPLICATE"},
		{scanner + "," + scanner, "staff", "shares its id"},
		{scanner + "," + strings.Replace(scanner, scannerID, computed(scannerID), 1), "staff", "ERR_API_KEY_ID_DUPLICATE"},
		{strings.Replace(scanner, "count", "reorder", 1), "staff", "has a scope that the source does not list"},
		{strings.Replace(scanner, "count", computed("reorder"), 1), "staff", "ERR_API_KEY_SCOPE_UNKNOWN"},
		{strings.Replace(scanner, scannerID, "apk_"+strings.Repeat("z", 22), 1), "staff", "no key can have the id"},
	} {
		if err := prepare(t, test.devices, test.prefix, "").Refusal(); assert.Error(t, err, test.want) {
			assert.Contains(t, fault.Describe(err), test.want)
		}
	}
}
