// Package httpdispatch turns a handler's result or error into an HTTP response, by the `returns` and
// `catches` of a route. It knows no transport.
package httpdispatch

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "http-dispatch".
var Module = kernel.Module{
	Name:     "http-dispatch",
	Versions: "<0.20.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"HostCookie":       cookieKind("__Host-"),
		"SecureCookie":     cookieKind("__Secure-"),
		"UnprefixedCookie": cookieKind(""),
	},
}
