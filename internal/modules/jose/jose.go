// Package jose signs and verifies JSON Web Tokens, keeps their keys, and seals values.
//
// The cryptography and the wire formats are go-jose's. This package decides which key may be used for what.
package jose

import (
	"context"
	_ "embed"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "jose".
var Module = kernel.Module{
	Name:     "jose",
	Versions: "<0.4.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"KeySet":       kernel.Configured(newKeySet),
		"RemoteKeySet": kernel.Configured(newRemoteKeySet),
		"Sign":         kernel.Configured(newSign),
		"Verify":       kernel.Configured(newVerify),
		"Rotate":       kernel.Configured(newRotate),
		"PublicKeys":   kernel.Configured(newPublicKeys),
		"Encrypt":      kernel.Configured(newEncrypt),
		"Decrypt":      kernel.Configured(newDecrypt),
	},
}

// The codes of keys that cannot be had. A token has then not been judged.
const (
	KeySetUnavailable     = "ERR_JOSE_KEYSET_UNAVAILABLE"
	RemoteKeysUnreachable = "ERR_JOSE_REMOTE_KEYS_UNREACHABLE"
)

type keySetConfig struct {
	Algorithm string
	Keys      []*value.Map
	managedConfig
}

func newKeySet(_ context.Context, r *kernel.Resource, config keySetConfig) (kernel.Instance, error) {
	switch {
	case (config.Store == nil) == (config.Keys == nil):
		return nil, fault.New("ERR_JOSE_KEYSET_FORM", "a key set takes exactly one of 'store' and 'keys'")
	case config.Store != nil:
		return newManagedSet(r, config.Algorithm, config.managedConfig)
	}
	return newStaticSet(r, config.Algorithm, config.Keys)
}

type keysConfig struct {
	Keys *kernel.Ref
}

func newPublicKeys(_ context.Context, _ *kernel.Resource, config keysConfig) (kernel.Instance, error) {
	set, err := kernel.As[Keys](config.Keys)
	return kernel.Func[struct{}](func(ctx context.Context, _ struct{}) (any, error) {
		keys, err := set.live(ctx)
		if err != nil {
			return nil, err
		}
		published := []any{}
		for _, key := range keys {
			if key.isSymmetric() {
				continue
			}
			jwk, err := key.published()
			if err != nil {
				return nil, err
			}
			published = append(published, jwk)
		}
		return value.MapOf("keys", published), nil
	}), err
}

type rotateInputs struct {
	Force bool
}

func newRotate(_ context.Context, _ *kernel.Resource, config keysConfig) (kernel.Instance, error) {
	set, err := kernel.As[ownKeys](config.Keys)
	return kernel.Func[rotateInputs](func(ctx context.Context, inputs rotateInputs) (any, error) {
		done, err := set.rotate(ctx, inputs.Force)
		return value.MapOf("rotated", done.rotated, "currentKid", done.current, "retiredKids", value.List(done.dropped)), err
	}), err
}
