package jose

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	gojose "github.com/go-jose/go-jose/v4"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// maxTokenBytes is far more than servers allow a header.
const maxTokenBytes = 64 << 10

// Reason is why a token is refused.
type Reason string

// The reasons, in the order in which a JWT is checked. No claim is read before the signature holds.
const (
	Malformed      Reason = "malformed"
	WrongAlgorithm Reason = "algorithm"
	UnknownKey     Reason = "unknownKey"
	WrongSignature Reason = "signature"
	WrongType      Reason = "type"
	WrongClaims    Reason = "claims"
	WrongIssuer    Reason = "issuer"
	WrongAudience  Reason = "audience"
	NotYetValid    Reason = "notBefore"
	Expired        Reason = "expired"

	undecryptable Reason = "decryption"
)

func (r Reason) result() *value.Map { return value.MapOf("valid", false, "reason", string(r)) }

// Verdict is what became of a token: a reason to refuse it, or else its header and claims.
type Verdict struct {
	Refused        Reason
	Header, Claims *value.Map
}

// Verify judges a JWT. An error means that it could not, as when the keys cannot be had.
func Verify(ctx context.Context, r *kernel.Resource, keys Keys, policy Policy, token string) (Verdict, error) {
	header, claims, isJWT := readToken(token)
	if !isJWT {
		return Verdict{Refused: Malformed}, nil
	}
	refused, err := checkSignature(ctx, keys, policy.Algorithms, token)
	if refused == "" && err == nil {
		refused = policy.Check(header, claims, r.Host().Clock.Now())
	}
	if refused != "" || err != nil {
		return Verdict{Refused: refused}, err
	}
	return Verdict{Header: header, Claims: claims}, nil
}

// readToken is stricter about base64 than the library, so that a token has one spelling: a list of revoked
// ones could otherwise be got round. It refuses every critical extension.
func readToken(token string) (header, claims *value.Map, isJWT bool) {
	if len(token) > maxTokenBytes || strings.Count(token, ".") != 2 || strings.ContainsAny(token, "\r\n") {
		return nil, nil, false
	}
	var parts [3][]byte
	for i, part := range strings.Split(token, ".") {
		var err error
		if parts[i], err = base64.RawURLEncoding.Strict().DecodeString(part); err != nil {
			return nil, nil, false
		}
	}
	header, claims = parseObject(parts[0]), parseObject(parts[1])
	return header, claims, header != nil && claims != nil && !header.Has("crit")
}

func parseObject(text []byte) *value.Map {
	parsed, err := value.ParseJSON(text)
	if object, isObject := parsed.(*value.Map); isObject && err == nil {
		return object
	}
	return nil
}

func checkSignature(ctx context.Context, keys Keys, algorithms []gojose.SignatureAlgorithm, token string) (Reason, error) {
	signed, err := gojose.ParseSignedCompact(token, algorithms)
	if _, isUnexpected := errors.AsType[*gojose.ErrUnexpectedSignatureAlgorithm](err); isUnexpected {
		return WrongAlgorithm, nil
	}
	if err != nil {
		return Malformed, nil
	}
	known, err := keys.live(ctx)
	if err != nil {
		return "", err
	}
	refused, err := tryKeys(ctx, known, signed, token)
	// Of a token without a key id, a wrong signature is all that tells of a new key.
	if refused != UnknownKey && (refused != WrongSignature || signed.Signatures[0].Header.KeyID != "") {
		return refused, err
	}
	if known, err = keys.recheck(ctx); err != nil {
		return "", err
	}
	return tryKeys(ctx, known, signed, token)
}

func tryKeys(ctx context.Context, known []key, signed *gojose.JSONWebSignature, token string) (Reason, error) {
	header := signed.Signatures[0].Header
	fitting := candidates(known, header.KeyID, header.Algorithm)
	if len(fitting) == 0 {
		return UnknownKey, nil
	}
	if err := expr.Spend(ctx, int64(len(fitting)*(signatureWork+len(token)/bytesPerWork)), int64(len(token))); err != nil {
		return "", err
	}
	holds := slices.ContainsFunc(fitting, func(k key) bool {
		_, err := signed.Verify(k.verifier().Key)
		return err == nil
	})
	if !holds {
		return WrongSignature, nil
	}
	return "", nil
}

type verifyConfig struct {
	Keys *kernel.Ref
	Policy
}

type verifyInputs struct {
	Token    string
	Audience Names
}

func newVerify(_ context.Context, r *kernel.Resource, config verifyConfig) (kernel.Instance, error) {
	keys, err := kernel.As[Keys](config.Keys)
	return kernel.Func[verifyInputs](func(ctx context.Context, inputs verifyInputs) (any, error) {
		policy := config.Policy
		if inputs.Audience != nil {
			policy.Audience = inputs.Audience
		}
		verdict, err := Verify(ctx, r, keys, policy, inputs.Token)
		switch {
		case err != nil:
			return nil, err
		case verdict.Refused != "":
			return verdict.Refused.result(), nil
		}
		return value.MapOf("valid", true, "payload", verdict.Claims, "header", verdict.Header), nil
	}), err
}
