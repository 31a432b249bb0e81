package authbearer

import (
	"context"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/jose"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// commonConfig has the fields of AuthBearer.AccessTokenVerifier.
type commonConfig struct {
	Issuer         string
	Audience       kernel.Template
	ClockTolerance time.Duration
	Confirmation   struct {
		CertificateBound bool
		DPoP             *value.Map `telo:"dpop"`
	}
	Revocation struct{ Store *kernel.Ref }
	Principal  mapping
}

// tokenReader returns the claims of a token that is genuine and meets a policy, or else why it is refused.
type tokenReader func(ctx context.Context, token string, policy jose.Policy) (*value.Map, jose.Reason, error)

// verifier is what both kinds do around their way of reading a token.
type verifier struct {
	commonConfig
	r    *kernel.Resource
	read tokenReader
	// revocations is nil without a store.
	revocations *revocations
}

func newVerifier(r *kernel.Resource, config commonConfig, read tokenReader) (_ *auth.Verifier, err error) {
	if config.Confirmation.DPoP != nil {
		return nil, errDPoP
	}
	v := verifier{commonConfig: config, r: r, read: read}
	if store := config.Revocation.Store; store != nil {
		if config.ClockTolerance > revocationMargin {
			return nil, fault.New(fault.ConfigInvalid, "with `revocation`, `clockTolerance` may be an hour at most")
		}
		if v.revocations, err = openRevocations(r, store); err != nil {
			return nil, err
		}
	}
	return auth.NewVerifier(v.judge, config.Issuer, auth.Challenge("Bearer")), nil
}

func (v verifier) judge(ctx context.Context, asked auth.Request) (any, error) {
	audience, err := v.audienceOf(ctx, asked.Resource)
	if err != nil {
		return nil, err
	}
	policy := jose.Policy{Issuer: jose.Names{v.Issuer}, Audience: audience, ClockTolerance: v.ClockTolerance}
	claims, reason, err := v.read(ctx, asked.Presentation.Token, policy)
	if err == nil && reason == "" {
		reason, err = v.checkUse(ctx, asked, claims)
	}
	switch {
	case err != nil:
		return nil, err
	case reason != "":
		return refuse(reason), nil
	}
	caller, fits, err := v.Principal.principalOf(ctx, v.r, claims)
	switch {
	case err != nil:
		return nil, err
	case !fits:
		return refuse(jose.WrongClaims), nil
	}
	caller.Issuer = v.Issuer
	return auth.Accept(v.r, caller), nil
}

// audienceOf never returns nil, which would admit every audience.
func (v verifier) audienceOf(ctx context.Context, resource *string) (jose.Names, error) {
	var known any
	if resource != nil {
		known = *resource
	}
	written, err := v.Audience.Eval(ctx, v.r.Scope().With("resource", known))
	if err != nil {
		return nil, err
	}
	var audience jose.Names
	if value.Decode(written, &audience) != nil || len(audience) == 0 {
		return nil, fault.Throw("ERR_AUTH_BEARER_AUDIENCE_INVALID", "`audience` must give text, or a list of texts that is not empty")
	}
	return audience, nil
}

// checkUse asks whether a genuine token may be used now, and by this client.
func (v verifier) checkUse(ctx context.Context, asked auth.Request, claims *value.Map) (jose.Reason, error) {
	// A token that is bound to its sender in a way that we cannot check must not pass as a bearer's.
	if claims.At("cnf") != nil || v.Confirmation.CertificateBound {
		binding, thumbprint := claims.Map("cnf"), asked.Confirmation.CertificateThumbprint
		if binding.Len() != 1 || thumbprint == "" || binding.Text("x5t#S256") != thumbprint {
			return unbound, nil
		}
	}
	if strings.EqualFold(asked.Presentation.Scheme, "DPoP") {
		return unbound, nil
	}
	if v.revocations == nil {
		return "", nil
	}
	if claims.Text("jti") == "" {
		return jose.WrongClaims, nil
	}
	listed, err := v.revocations.lists(ctx, claims.Text("jti"), v.ClockTolerance)
	if listed {
		return revoked, nil
	}
	return "", err
}
