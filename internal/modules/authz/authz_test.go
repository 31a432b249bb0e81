package authz_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/authz"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func policy(t *testing.T, rules string) *moduletest.App {
	return moduletest.New(t, "kind: Authz.CelPolicy\nmetadata: { name: it }\nrules:"+rules, auth.Module, authz.Module)
}

func TestTheFirstRuleThatAppliesDecides(t *testing.T) {
	app := policy(t, `
  - { when: !cel "resource != null && resource.locked", allow: false, reason: locked }
  - when: !cel principal != null && action in principal.scopes
  - { when: !cel action == 'write', allow: false, requiredScopes: [write] }`).Boot()
	reader := moduletest.Parse(t, `{"subject":"ada","issuer":null,"kind":"user","claims":{},"scopes":["read"],"roles":[],"permissions":[],
		"org":null,"amr":[],"acr":null,"sessionId":null,"authenticatedAt":null,"via":"test"}`)
	ask := func(principal any, action string, resource any) []any {
		return []any{"principal", principal, "action", action, "resource", resource, "context", value.NewMap(0)}
	}
	assert.JSONEq(t, `{"allow":true}`, app.JSON("it", ask(reader, "read", nil)...))
	assert.JSONEq(t, `{"allow":false,"reason":"locked"}`, app.JSON("it", ask(reader, "read", value.MapOf("locked", true))...))
	assert.JSONEq(t, `{"allow":false,"requiredScopes":["write"]}`, app.JSON("it", ask(reader, "write", nil)...))
	assert.JSONEq(t, `{"allow":false,"reason":"no rule matched"}`, app.JSON("it", ask(nil, "read", nil)...))
	assert.Error(t, app.Failure("it", ask(reader, "read", value.NewMap(0))...), "a denial that cannot be evaluated is not passed over")
}

func TestAConditionThatIsNoBooleanAllowsNothing(t *testing.T) {
	app := policy(t, "\n  - { when: !cel resource, allow: false }\n  - when: true").Boot()
	assert.ErrorContains(t, app.Failure("it", "principal", nil, "action", "a", "resource", int64(1), "context", value.NewMap(0)), "rules[0].when")
}

func TestCheckKnowsThePrincipal(t *testing.T) {
	for when, code := range map[string]string{
		"size(principal.roles) > 0":                      "CEL_NULLABLE_ACCESS",
		"principal != null && size(principal.rolls) > 0": "CEL_UNKNOWN_FIELD",
	} {
		problems := policy(t, "\n  - when: !cel "+when).Compile().Diagnostics
		require.Len(t, problems, 1, when)
		assert.Equal(t, code, problems[0].Code)
	}
}
