package jose

import (
	"context"
	"crypto"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// staticSet is a key set that was given its keys.
type staticSet struct {
	kernel.NoInit
	name string
	keys []key
}

var keyTypes = map[string]string{
	"ES256": "an EC key on P-256",
	"RS256": "an RSA key of at least 2048 bits",
	"EdDSA": "an OKP key on Ed25519",
	"HS256": "an oct key of at least 32 bytes",
}

func newStaticSet(r *kernel.Resource, algorithm string, jwks []*value.Map) (kernel.Instance, error) {
	set := &staticSet{name: r.Name()}
	for i, jwk := range jwks {
		for _, private := range []string{"d", "p", "q", "dp", "dq", "qi", "k"} {
			if text := jwk.Text(private); text != "" {
				r.Secrets().Add(text)
			}
		}
		read, err := readKey(jwk, algorithm)
		if err != nil {
			return nil, fault.New("ERR_JOSE_ALGORITHM_UNSUPPORTED", "keys[%d]: %w", i, err)
		}
		set.keys = append(set.keys, read)
	}
	return set, nil
}

func readKey(jwk *value.Map, algorithm string) (key, error) {
	var read key
	text, err := jwk.MarshalJSON()
	// The library's error may quote the key.
	if err != nil || read.UnmarshalJSON(text) != nil {
		return read, errors.New("it is not a valid JWK")
	}
	if !read.isFor(algorithm) {
		return read, fmt.Errorf("%s takes %s, whose 'alg' and 'use' say nothing else", algorithm, keyTypes[algorithm])
	}
	read.Algorithm, read.Use = algorithm, "sig"
	if read.KeyID == "" {
		read.KeyID, err = thumbprint(read)
	}
	return read, err
}

// thumbprint is that of RFC 7638, which go-jose does not make for a symmetric key.
func thumbprint(k key) (string, error) {
	if secret, isSymmetric := k.Key.([]byte); isSymmetric {
		sum := sha256.Sum256(fmt.Appendf(nil, `{"k":"%s","kty":"oct"}`, base64.RawURLEncoding.EncodeToString(secret)))
		return base64.RawURLEncoding.EncodeToString(sum[:]), nil
	}
	sum, err := k.Thumbprint(crypto.SHA256)
	return base64.RawURLEncoding.EncodeToString(sum), err
}

func (s *staticSet) live(context.Context) ([]key, error) { return s.keys, nil }

func (s *staticSet) recheck(context.Context) ([]key, error) { return s.keys, nil }

func (s *staticSet) signing(context.Context) (key, error) {
	first := slices.IndexFunc(s.keys, key.canSign)
	if first < 0 {
		return key{}, fault.Throw(KeySetUnavailable, "the key set '%s' has only public keys, so it cannot sign", s.name)
	}
	return s.keys[first], nil
}

func (s *staticSet) rotate(context.Context, bool) (rotation, error) {
	return rotation{}, fault.Throw(KeySetUnavailable, "the key set '%s' has no store, so it cannot rotate: change its 'keys'", s.name)
}
