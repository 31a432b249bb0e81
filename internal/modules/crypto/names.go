package crypto

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"strings"
)

// Hash is a hash function as a manifest names it: sha256, sha384 or sha512.
type Hash string

// New starts a hash.
func (h Hash) New() hash.Hash {
	switch h {
	case "sha384":
		return sha512.New384()
	case "sha512":
		return sha512.New()
	}
	return sha256.New()
}

// Encoding is a way to write bytes as a manifest names it: hex, base64 or base64url.
type Encoding string

// Encode writes bytes. Only base64 is padded.
func (e Encoding) Encode(data []byte) string {
	switch e {
	case "base64":
		return base64.StdEncoding.EncodeToString(data)
	case "base64url":
		return base64.RawURLEncoding.EncodeToString(data)
	}
	return hex.EncodeToString(data)
}

// Decode reads bytes, with or without padding.
func (e Encoding) Decode(text string) ([]byte, error) {
	switch e {
	case "base64":
		return base64.RawStdEncoding.Strict().DecodeString(strings.TrimRight(text, "="))
	case "base64url":
		return base64.RawURLEncoding.Strict().DecodeString(strings.TrimRight(text, "="))
	}
	return hex.DecodeString(text)
}
