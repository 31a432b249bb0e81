// Package apikey issues and verifies API keys. Another module supplies a Store, which never sees a key.
package apikey

import (
	"context"
	_ "embed"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "api-key".
var Module = kernel.Module{
	Name:     "api-key",
	Versions: "<0.3.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"DeclaredKeys": kernel.Configured(newDeclaredKeys),
		"Verifier":     kernel.Configured(newVerifier),
		"Issue":        operation(manager.issue),
		"List":         operation(manager.list),
		"Revoke":       operation(manager.revoke),
		"Rotate":       operation(manager.rotate),
		"Generate":     kernel.Stateless(generate),
	},
}

func generate(_ context.Context, _ *kernel.Resource, inputs struct{ Prefix string }) (any, error) {
	minted := mint(inputs.Prefix)
	return value.MapOf("key", minted.text, "id", publicID(minted.id), "digest", minted.digest()), nil
}
