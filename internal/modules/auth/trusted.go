package auth

import (
	"cmp"
	"context"

	"github.com/telo-operator/telo-operator/kernel"
)

type trustedConfig struct {
	PrincipalIssuer, PrincipalKind string
	ClaimNames                     struct{ Roles, Scopes, Permissions, Org string }
}

func newTrustedHeader(_ context.Context, r *kernel.Resource, config trustedConfig) (kernel.Instance, error) {
	names := config.ClaimNames
	return NewVerifier(func(_ context.Context, asked Request) (any, error) {
		claims := ClaimReader{Claims: asked.Presentation.Claims}
		subject, _ := asked.Presentation.Subject.(string)
		caller := Principal{
			Subject: subject, Issuer: config.PrincipalIssuer, Kind: config.PrincipalKind, Claims: claims.Claims,
			Roles: claims.Words(cmp.Or(names.Roles, "roles")), Scopes: claims.Words(cmp.Or(names.Scopes, "scopes")),
			Permissions: claims.Words(cmp.Or(names.Permissions, "permissions")), Org: claims.Text(cmp.Or(names.Org, "org")),
		}
		if claims.Malformed || subject == "" {
			return Refuse("claims", nil), nil
		}
		return Accept(r, caller), nil
	}, ""), nil
}
