package auth_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestATrustedHeaderBecomesAWholePrincipal(t *testing.T) {
	app := moduletest.New(t, `
kind: Auth.TrustedHeader
metadata: { name: gateway }
principalIssuer: edge
claimNames: { roles: groups }`, auth.Module).Boot()
	ask := func(presentation string) []any {
		return []any{"presentation", moduletest.Parse(t, presentation), "confirmation", value.NewMap(0), "resource", nil}
	}
	assert.JSONEq(t, `{"principal":{"subject":"ada","issuer":"edge","kind":"user","claims":{"groups":["a b"],"scopes":"read  write"},
		"scopes":["read","write"],"roles":["a b"],"permissions":[],"org":null,"amr":[],"acr":null,"sessionId":null,"authenticatedAt":null,"via":"gateway"}}`,
		app.JSON("gateway", ask(`{"type":"asserted","subject":"ada","claims":{"groups":["a b"],"scopes":"read  write"}}`)...))

	for _, odd := range []string{`"subject":"","claims":{}`, `"subject":"ada","claims":{"groups":[1]}`, `"subject":"ada","claims":{"org":{}}`} {
		assert.JSONEq(t, `{"refused":true,"reason":"claims","challenge":null}`, app.JSON("gateway", ask(`{"type":"asserted",`+odd+`}`)...))
	}
	assert.Equal(t, fault.InputInvalid, fault.CodeOf(app.Failure("gateway", ask(`{"type":"token","token":"ada"}`)...)))
}
