package httpserver

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// metadataNames gives the fields of `protectedResource` their names in RFC 9728.
var metadataNames = map[string]string{
	"scopesSupported": "scopes_supported", "resourceName": "resource_name", "resourceDocumentation": "resource_documentation",
	"resourcePolicyUri": "resource_policy_uri", "resourceTosUri": "resource_tos_uri",
}

// publicOrigin returns that of the first of a mount's hostnames that is one address, or "".
func publicOrigin(hostnames []*kernel.Ref) string {
	for _, ref := range hostnames {
		if need, err := kernel.As[*kernel.Need](ref); err == nil && need.Fields.At("url") != nil {
			text, _ := value.Text(need.Fields.At("url"))
			return strings.TrimSuffix(text, "/")
		}
	}
	return ""
}

func (at *mountPoint) origin(x *exchange) string { return cmp.Or(at.publicOrigin, x.origin()) }

// resource returns the URL that tokens for the mount are made out to.
func (at *mountPoint) resource(x *exchange) string { return at.origin(x) + cmp.Or(at.prefix, "/") }

func (at *mountPoint) metadataPath() string {
	return "/.well-known/oauth-protected-resource" + at.prefix
}

// addMetadata tells clients where to get a token, so it is the one route that the mount's rules do not cover.
func (at *mountPoint) addMetadata() error {
	metadata := value.NewMap(0)
	for field, written := range at.protected.All() {
		metadata.Set(metadataNames[field], written)
	}
	for _, entry := range at.rules.verifiers {
		for name, item := range value.MapOf("authorization_servers", entry.published.Issuer, "bearer_methods_supported", entry.source.BearerMethod).All() {
			if listed := metadata.List(name); item != "" && !slices.Contains(listed, item) {
				metadata.Set(name, append(listed, item))
			}
		}
	}
	open := &mountPoint{server: at.server, name: at.name, sites: at.sites}
	return open.addLiteral(http.MethodGet, at.metadataPath(), route{serve: func(ctx context.Context, x *exchange) error {
		return x.send(ctx, httpdispatch.Plain(http.StatusOK, value.MapOf("resource", at.resource(x)).Merge(metadata)))
	}})
}
