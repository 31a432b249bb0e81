// Package crypto offers the standard library's hashes, and password hashes within an application's budgets.
package crypto

import (
	"context"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"hash"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "crypto".
var Module = kernel.Module{
	Name:     "crypto",
	Versions: "<0.3.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Random":       kernel.Stateless(random),
		"Digest":       kernel.Stateless(digest),
		"Hmac":         kernel.Stateless(authenticate),
		"Compare":      kernel.Stateless(compare),
		"DeriveKey":    kernel.Stateless(deriveKey),
		"PasswordHash": kernel.Configured(newPasswordHash),
	},
	Checks: map[string]kernel.Check{"PasswordHash": checkPasswordHash},
}

// bytesPerWork is how many bytes are hashed for one unit of a call's work.
const bytesPerWork = 16

type randomInputs struct {
	Bytes    int
	Encoding Encoding
}

func random(ctx context.Context, _ *kernel.Resource, inputs randomInputs) (any, error) {
	drawn := make([]byte, inputs.Bytes)
	rand.Read(drawn)
	text := inputs.Encoding.Encode(drawn)
	return value.MapOf("value", text), expr.Spend(ctx, int64(len(drawn)/bytesPerWork), int64(len(text)))
}

type digestInputs struct {
	Input     []byte
	Algorithm Hash
	Encoding  Encoding
}

func digest(ctx context.Context, _ *kernel.Resource, inputs digestInputs) (any, error) {
	hashed, err := sum(ctx, inputs.Algorithm.New(), inputs.Input)
	return value.MapOf("value", inputs.Encoding.Encode(hashed)), err
}

type hmacInputs struct {
	Op, Expected string
	Key, Input   []byte
	Algorithm    Hash
	Encoding     Encoding
}

func authenticate(ctx context.Context, _ *kernel.Resource, inputs hmacInputs) (any, error) {
	signature, err := sum(ctx, hmac.New(inputs.Algorithm.New, inputs.Key), inputs.Input)
	if err != nil {
		return nil, err
	}
	if inputs.Op == "sign" {
		return value.MapOf("value", inputs.Encoding.Encode(signature)), nil
	}
	expected, err := inputs.Encoding.Decode(inputs.Expected)
	return value.MapOf("valid", err == nil && hmac.Equal(signature, expected)), nil
}

type compareInputs struct {
	A, B []byte
}

func compare(ctx context.Context, _ *kernel.Resource, inputs compareInputs) (any, error) {
	if err := expr.Spend(ctx, int64(len(inputs.A)+len(inputs.B))/bytesPerWork, 0); err != nil {
		return nil, err
	}
	return value.MapOf("equal", Equal(inputs.A, inputs.B)), nil
}

// Equal compares two secrets in a time that tells neither where they differ nor whether they are as long.
func Equal(a, b []byte) bool {
	digestA, digestB := sha256.Sum256(a), sha256.Sum256(b)
	return hmac.Equal(digestA[:], digestB[:])
}

type deriveInputs struct {
	Secret, Salt, Info []byte
	Length             int
	Hash               Hash
	Encoding           Encoding
}

func deriveKey(ctx context.Context, _ *kernel.Resource, inputs deriveInputs) (any, error) {
	// The purpose is hashed again for each block of the key.
	blocks := inputs.Length/sha256.Size + 1
	hashed := len(inputs.Secret) + len(inputs.Salt) + blocks*(sha256.BlockSize+len(inputs.Info))
	if err := expr.Spend(ctx, int64(hashed/bytesPerWork), 0); err != nil {
		return nil, err
	}
	key, err := hkdf.Key(inputs.Hash.New, inputs.Secret, inputs.Salt, string(inputs.Info), inputs.Length)
	if err != nil {
		return nil, fault.Throw(fault.InputInvalid, "cannot derive %d bytes with %s: %w", inputs.Length, inputs.Hash, err)
	}
	return value.MapOf("key", inputs.Encoding.Encode(key)), nil
}

func sum(ctx context.Context, hasher hash.Hash, data []byte) ([]byte, error) {
	if err := expr.Spend(ctx, int64(len(data)/bytesPerWork), 0); err != nil {
		return nil, err
	}
	hasher.Write(data)
	return hasher.Sum(nil), nil
}
