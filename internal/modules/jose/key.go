package jose

import (
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"slices"
	"strings"
	"time"

	gojose "github.com/go-jose/go-jose/v4"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Keys is the instance of a kind that extends Jose.Keys.
type Keys interface {
	// live returns the keys that verify now.
	live(ctx context.Context) ([]key, error)
	// recheck is live for a token whose key is not among those: it asks the source again, if it may.
	recheck(ctx context.Context) ([]key, error)
}

// ownKeys is the instance of a Jose.KeySet.
type ownKeys interface {
	signing(ctx context.Context) (key, error)
	rotate(ctx context.Context, force bool) (rotation, error)
}

// minRSABits is what RFC 7518 asks of a key.
const minRSABits = 2048

// key is a JWK, which may be private.
type key struct {
	gojose.JSONWebKey
	// retiresAt is zero for a key that has not been replaced.
	retiresAt time.Time
}

func (k key) isSymmetric() bool {
	_, isSecret := k.Key.([]byte)
	return isSecret
}

func (k key) canSign() bool { return !k.IsPublic() }

// verifier returns the part of the key that checks a signature.
func (k key) verifier() gojose.JSONWebKey {
	if k.isSymmetric() {
		return k.JSONWebKey
	}
	return k.Public()
}

// isFor reports whether the key may be used with an algorithm. A token names its own algorithm, so without
// this a forger could have a public key taken as the secret of an HMAC.
func (k key) isFor(algorithm string) bool {
	if k.Use != "" && k.Use != "sig" || k.Algorithm != "" && k.Algorithm != algorithm {
		return false
	}
	switch material := k.verifier().Key.(type) {
	case []byte:
		least, isHMAC := map[string]int{"HS256": 32, "HS384": 48, "HS512": 64}[algorithm]
		return isHMAC && len(material) >= least
	case *rsa.PublicKey:
		return (strings.HasPrefix(algorithm, "RS") || strings.HasPrefix(algorithm, "PS")) && material.N.BitLen() >= minRSABits
	case *ecdsa.PublicKey:
		return map[string]string{"P-256": "ES256", "P-384": "ES384", "P-521": "ES512"}[material.Params().Name] == algorithm
	case ed25519.PublicKey:
		return algorithm == "EdDSA"
	}
	return false
}

// published returns the public JWK as a value.
func (k key) published() (any, error) {
	text, err := k.Public().MarshalJSON()
	if err != nil {
		return nil, err
	}
	return value.ParseJSON(text)
}

// candidates returns the keys that may have made a signature. A token without a key id is tried on all.
func candidates(keys []key, id, algorithm string) []key {
	return slices.DeleteFunc(slices.Clone(keys), func(k key) bool { return id != "" && k.KeyID != id || !k.isFor(algorithm) })
}
