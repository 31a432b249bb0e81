package authbearer

import (
	"context"
	"errors"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// lastSecond is the end of the year 9999, past which no time can be written.
const lastSecond = 253402300799

// mapping has the expressions that replace the usual claims.
type mapping struct {
	Kind, Scopes, Roles, Permissions, Org kernel.Template
}

// principalOf reports that the claims do not fit if one that it reads has the wrong shape.
func (m mapping) principalOf(ctx context.Context, r *kernel.Resource, claims *value.Map) (caller auth.Principal, fits bool, _ error) {
	read := auth.ClaimReader{Claims: claims}
	caller = auth.Principal{Subject: read.Text("sub"), Kind: "user", Claims: claims, AMR: read.Words("amr"), ACR: read.Text("acr")}
	if seconds, isNumber := value.AsFloat(claims.At("auth_time")); isNumber && seconds >= 0 && seconds <= lastSecond {
		caller.AuthenticatedAt = time.Unix(int64(seconds), 0).UTC()
	}
	if caller.Subject == claims.Text("client_id") {
		caller.Kind = "service"
	}
	scopeClaim := "scope"
	if !claims.Has(scopeClaim) {
		scopeClaim = "scp"
	}
	words := func(own kernel.Template, claim string) []string {
		if own.IsSet() {
			return nil
		}
		return read.Words(claim)
	}
	caller.Scopes, caller.Roles, caller.Permissions = words(m.Scopes, scopeClaim), words(m.Roles, "roles"), words(m.Permissions, "permissions")
	if read.Malformed || caller.Subject == "" {
		return caller, false, nil
	}
	scope := r.Scope().With("claims", claims)
	err := errors.Join(
		override(ctx, scope, "kind", m.Kind, &caller.Kind), override(ctx, scope, "org", m.Org, &caller.Org),
		override(ctx, scope, "scopes", m.Scopes, &caller.Scopes), override(ctx, scope, "roles", m.Roles, &caller.Roles),
		override(ctx, scope, "permissions", m.Permissions, &caller.Permissions),
	)
	if err == nil && caller.Kind != "user" && caller.Kind != "service" {
		err = fault.Throw(principalInvalid, "principal.kind must give 'user' or 'service'")
	}
	return caller, true, err
}

const principalInvalid = "ERR_AUTH_BEARER_PRINCIPAL_INVALID"

func override[T any](ctx context.Context, scope *expr.Scope, name string, own kernel.Template, field *T) error {
	if !own.IsSet() {
		return nil
	}
	computed, err := own.Eval(ctx, scope)
	if err == nil && value.Decode(computed, field) != nil {
		return fault.Throw(principalInvalid, "principal.%s gave a value of the wrong type, %s", name, value.TypeName(computed))
	}
	return err
}
