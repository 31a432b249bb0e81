package jose

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	gojose "github.com/go-jose/go-jose/v4"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	defaultLifetime = 15 * time.Minute
	// What a call is charged for a signature, and how many bytes go for one more unit of work.
	signatureWork = 4000
	bytesPerWork  = 16
)

type signConfig struct {
	Keys           *kernel.Ref
	Type           string
	EmbedPublicKey bool
	// Issuer and Audience are claims, and go into the token as they are written.
	Issuer, Audience any
	ExpiresIn        time.Duration
	NotBefore        *time.Duration
}

type signInputs struct {
	Claims            *value.Map
	Subject, Audience any
	ExpiresIn         time.Duration
	JwtID             any `telo:"jwtId"`
}

type signer struct {
	signConfig
	r   *kernel.Resource
	set ownKeys
}

func newSign(_ context.Context, r *kernel.Resource, config signConfig) (kernel.Instance, error) {
	set, err := kernel.As[ownKeys](config.Keys)
	return kernel.Func[signInputs](signer{signConfig: config, r: r, set: set}.sign), err
}

func (s signer) sign(ctx context.Context, inputs signInputs) (any, error) {
	current, err := s.set.signing(ctx)
	if err != nil {
		return nil, err
	}
	now := s.r.Host().Clock.Now()
	expiry := now.Add(cmp.Or(inputs.ExpiresIn, s.ExpiresIn, defaultLifetime)).Unix()
	payload, err := encodeCharged(ctx, s.claims(inputs, now).With("exp", expiry))
	if err != nil {
		return nil, err
	}
	if err := expr.Spend(ctx, signatureWork, 0); err != nil {
		return nil, err
	}
	token, err := s.serialize(current, payload)
	return value.MapOf("token", token, "kid", current.KeyID, "expiresAt", time.Unix(expiry, 0).UTC()), err
}

func (s signer) claims(inputs signInputs, now time.Time) *value.Map {
	if inputs.JwtID == "auto" {
		inputs.JwtID = rand.Text()
	}
	registered := value.MapOf("iat", now.Unix())
	// The call's audience comes later, and so wins.
	for _, claim := range []struct {
		name  string
		value any
	}{{"iss", s.Issuer}, {"sub", inputs.Subject}, {"aud", s.Audience}, {"aud", inputs.Audience}, {"jti", inputs.JwtID}} {
		if claim.value != nil {
			registered.Set(claim.name, claim.value)
		}
	}
	if s.NotBefore != nil {
		registered.Set("nbf", now.Add(*s.NotBefore).Unix())
	}
	return inputs.Claims.Merge(registered)
}

func (s signer) serialize(current key, payload []byte) (string, error) {
	options := new(gojose.SignerOptions).WithType(gojose.ContentType(s.Type)).WithHeader("kid", current.KeyID)
	if s.EmbedPublicKey {
		if current.isSymmetric() {
			return "", fault.Throw(KeySetUnavailable, "'embedPublicKey' needs a key with a public part, and an HS256 key has none")
		}
		options.EmbedJWK = true
	}
	library, err := gojose.NewSigner(gojose.SigningKey{Algorithm: gojose.SignatureAlgorithm(current.Algorithm), Key: current.Key}, options)
	if err != nil {
		return "", err
	}
	signed, err := library.Sign(payload)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}

// encodeCharged returns a value's JSON, and charges the call for the token that is made of it too.
func encodeCharged(ctx context.Context, v any) ([]byte, error) {
	text, err := value.AppendPlainJSON(nil, v, expr.Charge(ctx))
	if err != nil {
		return nil, err
	}
	return text, expr.Spend(ctx, int64(len(text)/bytesPerWork), 2*int64(len(text)))
}
