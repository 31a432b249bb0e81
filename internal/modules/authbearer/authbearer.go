// Package authbearer verifies OAuth 2.0 access tokens.
package authbearer

import (
	_ "embed"
	"errors"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

//go:embed telo.yaml
var manifest string

// Module is the module "auth-bearer".
var Module = kernel.Module{
	Name:     "auth-bearer",
	Versions: "<0.3.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Jwt":           kernel.Configured(newJWT),
		"Introspection": kernel.Configured(newIntrospection),
		"Revoke":        kernel.Configured(newRevoke),
	},
	Checks: map[string]kernel.Check{"AccessTokenVerifier": checkNoDPoP},
}

var errDPoP = errors.New("confirmation.dpop: this runtime does not verify DPoP proofs")

func checkNoDPoP(declared *program.Resource) error {
	if declared.Config.Map("confirmation").Has("dpop") {
		return fault.Locate(errDPoP, "", declared.Node.Locate("confirmation", "dpop"))
	}
	return nil
}
