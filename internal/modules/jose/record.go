package jose

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	gojose "github.com/go-jose/go-jose/v4"
)

// recordFormat is the version of the stored form. It is Telo's, so either can take over the other's keys.
const recordFormat = 1

// record is a managed key set as its store keeps it.
type record struct {
	Format  int         `json:"format"`
	Current string      `json:"current"`
	Keys    []storedKey `json:"keys"`
}

type storedKey struct {
	ID        string     `json:"kid"`
	Algorithm string     `json:"alg"`
	CreatedAt time.Time  `json:"createdAt"`
	RetiresAt *time.Time `json:"retiresAt"`
	// Public is written for others. It is never trusted: whoever can write to the store could put a key there.
	Public  *gojose.JSONWebKey `json:"publicJwk"`
	Wrapped string             `json:"wrappedJwk"`
}

func parseRecord(data string) (record, error) {
	var read record
	if json.Unmarshal([]byte(data), &read) != nil || read.Format == 0 {
		return read, errors.New("what the store has under its name is no key set")
	}
	if read.Format != recordFormat {
		return read, fmt.Errorf("its record has the format %d, and this runtime reads %d", read.Format, recordFormat)
	}
	if read.current() == nil {
		return read, errors.New("its record lacks the current key")
	}
	return read, nil
}

func (r record) current() *storedKey {
	for i := range r.Keys {
		if r.Keys[i].ID == r.Current {
			return &r.Keys[i]
		}
	}
	return nil
}

// unwrap returns the private keys, the current one first.
func (r record) unwrap(wrapper sealer) ([]key, error) {
	keys := make([]key, 1, len(r.Keys))
	for _, stored := range r.Keys {
		var opened key
		jwk, reason := open(stored.Wrapped, wrapper)
		if reason != "" || opened.UnmarshalJSON(jwk) != nil {
			return nil, errors.New("its keys were not encrypted with this 'wrapKey'")
		}
		opened.Use = "sig"
		if stored.ID == r.Current {
			keys[0] = opened
			continue
		}
		if stored.RetiresAt != nil {
			opened.retiresAt = *stored.RetiresAt
		}
		keys = append(keys, opened)
	}
	return keys, nil
}

func generateKey(algorithm string, wrapper sealer, now time.Time) (storedKey, error) {
	made := key{JSONWebKey: gojose.JSONWebKey{KeyID: rand.Text(), Algorithm: algorithm, Use: "sig"}}
	var err error
	switch algorithm {
	case "RS256":
		made.Key, err = rsa.GenerateKey(rand.Reader, minRSABits)
	case "EdDSA":
		_, made.Key, err = ed25519.GenerateKey(rand.Reader)
	case "HS256":
		secret := make([]byte, 32)
		rand.Read(secret)
		made.Key = secret
	default:
		made.Key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	if err != nil {
		return storedKey{}, err
	}
	jwk, err := made.MarshalJSON()
	if err != nil {
		return storedKey{}, err
	}
	stored := storedKey{ID: made.KeyID, Algorithm: algorithm, CreatedAt: now.UTC()}
	if !made.isSymmetric() {
		stored.Public = new(made.Public())
	}
	stored.Wrapped, err = wrapper.seal(jwk)
	return stored, err
}
