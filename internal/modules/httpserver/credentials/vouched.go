package credentials

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// FromClientCertificate is the controller of that kind.
var FromClientCertificate = kernel.Configured(func(_ context.Context, _ *kernel.Resource, config struct{ Scheme string }) (kernel.Instance, error) {
	return newSource(func(_ context.Context, asked request) (*value.Map, error) {
		if asked.ClientCertificate == nil {
			return nil, nil
		}
		return asked.ClientCertificate.With("type", "certificate"), nil
	}, []string{config.Scheme}), nil
})

// FromForwardedIdentity is the controller of that kind.
var FromForwardedIdentity = kernel.Configured(func(_ context.Context, _ *kernel.Resource, config headerConfig) (kernel.Instance, error) {
	return newSource(func(_ context.Context, asked request) (*value.Map, error) {
		subject, err := config.read(asked)
		if subject == "" {
			return nil, err
		}
		return value.MapOf("type", "asserted", "subject", subject, "claims", value.NewMap(0)), nil
	}, []string{config.Scheme}, "requiresTrustedProxy", true), nil
})
