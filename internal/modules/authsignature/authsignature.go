// Package authsignature verifies signatures over the bytes of a request.
package authsignature

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

//go:embed telo.yaml
var manifest string

// Module is the module "auth-signature".
var Module = kernel.Module{
	Name:        "auth-signature",
	Versions:    "<0.3.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Verifier": kernel.Configured(newVerifier)},
}

const (
	// maxSignatures bounds the work that a stranger can ask for: Ed25519 hashes the body anew for each.
	maxSignatures = 16
	bytesPerWork  = 16
)

type key struct {
	ID                 string `telo:"id"`
	Subject, Algorithm string
	Secret             []byte
	JWK                struct{ X string } `telo:"jwk"`

	public ed25519.PublicKey
}

type config struct {
	Keys            []key
	MaxSignatureAge time.Duration
	ClockTolerance  *time.Duration
}

type verifier struct {
	r                 *kernel.Resource
	keys              []key
	maxAge, tolerance time.Duration
}

func newVerifier(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	v := verifier{r: r, maxAge: config.MaxSignatureAge, tolerance: *cmp.Or(config.ClockTolerance, new(30*time.Second))}
	for i, k := range config.Keys {
		switch {
		case k.Algorithm == "ed25519":
			// The schema has checked its characters and its length.
			k.public, _ = base64.RawURLEncoding.DecodeString(k.JWK.X)
		case len(k.Secret) == 0:
			return nil, fault.New(fault.ConfigInvalid, "keys[%d].secret is empty, so anybody could sign", i)
		default:
			r.Secrets().Add(string(k.Secret))
		}
		v.keys = append(v.keys, k)
	}
	return auth.NewVerifier(v.judge, ""), nil
}

func (v verifier) judge(ctx context.Context, asked auth.Request) (any, error) {
	presented := asked.Presentation
	keys := slices.DeleteFunc(slices.Clone(v.keys), func(k key) bool { return k.ID != presented.KeyID })
	if len(keys) == 0 {
		return auth.Refuse("unknownKey", nil), nil
	}
	keys = slices.DeleteFunc(keys, func(k key) bool { return presented.Algorithm != "" && k.Algorithm != presented.Algorithm })
	if len(keys) == 0 {
		return auth.Refuse("algorithm", nil), nil
	}
	if len(presented.Signatures) > maxSignatures {
		return auth.Refuse("signature", nil), nil
	}
	if err := expr.Spend(ctx, int64(len(keys)*len(presented.Signatures)*len(presented.Base)/bytesPerWork), 0); err != nil {
		return nil, err
	}
	signer := slices.IndexFunc(keys, func(k key) bool { return k.madeAny(presented.Signatures, presented.Base) })
	if signer < 0 {
		return auth.Refuse("signature", nil), nil
	}
	if reason := v.checkTimes(presented); reason != "" {
		return auth.Refuse(reason, nil), nil
	}
	return auth.Accept(v.r, auth.Principal{Subject: keys[signer].Subject, Kind: "service"}), nil
}

func (k key) madeAny(signatures [][]byte, base []byte) bool {
	if k.public != nil {
		return slices.ContainsFunc(signatures, func(signature []byte) bool { return ed25519.Verify(k.public, base, signature) })
	}
	mac := hmac.New(sha256.New, k.Secret)
	mac.Write(base)
	expected := mac.Sum(nil)
	return slices.ContainsFunc(signatures, func(signature []byte) bool { return hmac.Equal(expected, signature) })
}

func (v verifier) checkTimes(presented auth.Presentation) (reason string) {
	now := v.r.Host().Clock.Now()
	if !presented.Expires.IsZero() && now.After(presented.Expires.Add(v.tolerance)) {
		return "expired"
	}
	// An absent time is zero, and so too old.
	if v.maxAge > 0 && (presented.Created.Before(now.Add(-v.maxAge)) || presented.Created.After(now.Add(v.tolerance))) {
		return "stale"
	}
	return ""
}
