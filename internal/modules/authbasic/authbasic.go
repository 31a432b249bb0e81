// Package authbasic verifies names and passwords.
package authbasic

import (
	"context"
	_ "embed"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "auth-basic".
var Module = kernel.Module{
	Name:        "auth-basic",
	Versions:    "<0.3.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Verifier": kernel.Configured(newVerifier), "Passwords": kernel.Configured(newPasswords)},
}

type verifierConfig struct {
	Passwords *kernel.Ref
	Realm     string
}

func newVerifier(_ context.Context, r *kernel.Resource, config verifierConfig) (kernel.Instance, error) {
	challenge := auth.Challenge("Basic", "realm", config.Realm, "charset", "UTF-8")
	return auth.NewVerifier(func(ctx context.Context, asked auth.Request) (any, error) {
		presented := asked.Presentation
		if presented.Type != "basic" {
			return auth.Refuse("malformed", challenge), nil
		}
		result, err := config.Passwords.Invoke(ctx, value.MapOf("identifier", presented.Username, "password", presented.Password))
		if err != nil {
			return nil, err
		}
		answer, _ := result.(*value.Map)
		if caller := answer.Map("principal"); caller != nil {
			return value.MapOf("principal", caller.With("via", r.Name())), nil
		}
		return auth.Refuse(answer.Text("reason"), challenge), nil
	}, "", challenge), nil
}
