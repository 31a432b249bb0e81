package auth

import (
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Principal is a caller. What is zero here is null or empty to a manifest.
type Principal struct {
	Subject, Issuer string
	// Kind is "user", which is the default, or "service".
	Kind                       string
	Claims                     *value.Map
	Scopes, Roles, Permissions []string
	Org                        string
	AMR                        []string `telo:"amr"`
	ACR                        string   `telo:"acr"`
	SessionID                  string   `telo:"sessionId"`
	AuthenticatedAt            time.Time
}

// Accept returns the answer of a verifier that has found out who is calling.
func Accept(verifier *kernel.Resource, p Principal) *value.Map {
	if p.Kind == "" {
		p.Kind = "user"
	}
	if p.Claims == nil {
		p.Claims = value.NewMap(0)
	}
	return value.MapOf("principal", value.MapOf(
		"subject", p.Subject, "issuer", orNull(p.Issuer), "kind", p.Kind, "claims", p.Claims,
		"scopes", value.List(p.Scopes), "roles", value.List(p.Roles), "permissions", value.List(p.Permissions), "org", orNull(p.Org),
		"amr", value.List(p.AMR), "acr", orNull(p.ACR), "sessionId", orNull(p.SessionID), "authenticatedAt", orNull(p.AuthenticatedAt),
		"via", verifier.Name(),
	))
}

func orNull[T comparable](v T) any {
	var zero T
	if v == zero {
		return nil
	}
	return v
}

// ClaimReader reads the claims of a credential, and remembers whether one had the wrong shape.
type ClaimReader struct {
	Claims    *value.Map
	Malformed bool
}

// Text reads a claim that is text, null or absent.
func (r *ClaimReader) Text(name string) string {
	text, isText := r.Claims.At(name).(string)
	if !isText && r.Claims.At(name) != nil {
		r.Malformed = true
	}
	return text
}

// Words reads a claim that is a list of texts, or words with spaces between.
func (r *ClaimReader) Words(name string) (words []string) {
	list, isList := r.Claims.At(name).([]any)
	if !isList {
		return strings.Fields(r.Text(name))
	}
	for _, item := range list {
		word, isText := item.(string)
		if !isText {
			r.Malformed = true
		}
		words = append(words, word)
	}
	return words
}
