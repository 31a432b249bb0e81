package jose

import (
	"context"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"slices"

	gojose "github.com/go-jose/go-jose/v4"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Sealed tokens outlive a release, and Telo reads them too, so these never change.
const (
	sealingSalt  = "telo.jose"
	valuePurpose = "sealed-value"
	sealerIDSize = 16
)

// sealer is a key for JWE, derived from a secret for one purpose.
type sealer struct {
	id  string
	key []byte
}

func newSealer(secret, purpose string) (sealer, error) {
	derived, err := hkdf.Key(sha256.New, []byte(secret), []byte(sealingSalt), purpose, 32)
	sum := sha256.Sum256(derived)
	return sealer{id: base64.RawURLEncoding.EncodeToString(sum[:])[:sealerIDSize], key: derived}, err
}

func (s sealer) seal(plain []byte) (string, error) {
	encrypter, err := gojose.NewEncrypter(gojose.A256GCM, gojose.Recipient{Algorithm: gojose.DIRECT, Key: s.key, KeyID: s.id}, nil)
	if err != nil {
		return "", err
	}
	sealed, err := encrypter.Encrypt(plain)
	if err != nil {
		return "", err
	}
	return sealed.CompactSerialize()
}

// open returns what one of the sealers sealed, or why it cannot.
func open(token string, sealers ...sealer) ([]byte, Reason) {
	sealed, err := gojose.ParseEncryptedCompact(token, []gojose.KeyAlgorithm{gojose.DIRECT}, []gojose.ContentEncryption{gojose.A256GCM})
	if err != nil || sealed.Header.KeyID == "" {
		return nil, Malformed
	}
	found := slices.IndexFunc(sealers, func(s sealer) bool { return s.id == sealed.Header.KeyID })
	if found < 0 {
		return nil, UnknownKey
	}
	plain, err := sealed.Decrypt(sealers[found].key)
	if err != nil {
		return nil, undecryptable
	}
	return plain, ""
}

type sealConfig struct {
	Secret          string
	PreviousSecrets []string
}

func (c sealConfig) sealers(r *kernel.Resource) (sealers []sealer, _ error) {
	for _, secret := range append([]string{c.Secret}, c.PreviousSecrets...) {
		r.Secrets().Add(secret)
		derived, err := newSealer(secret, valuePurpose)
		if err != nil {
			return nil, err
		}
		sealers = append(sealers, derived)
	}
	return sealers, nil
}

type encryptInputs struct {
	Payload any
}

func newEncrypt(_ context.Context, r *kernel.Resource, config sealConfig) (kernel.Instance, error) {
	sealers, err := config.sealers(r)
	return kernel.Func[encryptInputs](func(ctx context.Context, inputs encryptInputs) (any, error) {
		plain, err := encodeCharged(ctx, inputs.Payload)
		if err != nil {
			return nil, err
		}
		token, err := sealers[0].seal(plain)
		return value.MapOf("token", token), err
	}), err
}

type decryptInputs struct {
	Token string
}

func newDecrypt(_ context.Context, r *kernel.Resource, config sealConfig) (kernel.Instance, error) {
	sealers, err := config.sealers(r)
	return kernel.Func[decryptInputs](func(ctx context.Context, inputs decryptInputs) (any, error) {
		if err := expr.Spend(ctx, int64(len(inputs.Token)/bytesPerWork), int64(len(inputs.Token))); err != nil {
			return nil, err
		}
		plain, reason := open(inputs.Token, sealers...)
		if reason != "" {
			return reason.result(), nil
		}
		payload, err := value.ParseJSONCharged(plain, expr.Charge(ctx))
		return value.MapOf("valid", true, "payload", payload), err
	}), err
}
