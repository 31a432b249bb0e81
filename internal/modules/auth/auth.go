// Package auth has the types that credentials, callers and decisions travel in, and the Go side of a verifier.
package auth

import (
	"context"
	_ "embed"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "auth".
var Module = kernel.Module{
	Name:        "auth",
	Versions:    "<0.3.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"TrustedHeader": kernel.Configured(newTrustedHeader)},
}

// Request is what a verifier is asked.
type Request struct {
	Presentation Presentation
	Confirmation struct{ CertificateThumbprint string }
	// Resource is nil if the transport has no URL for what is protected.
	Resource *string
}

// Presentation is a credential. Its Type says which fields are set.
type Presentation struct {
	Type string

	Token, Scheme string

	Username, Password string

	Subject any
	Claims  *value.Map

	Base             []byte
	Signatures       [][]byte
	KeyID            string `telo:"keyId"`
	Algorithm        string
	Created, Expires time.Time
}

// Verifier is the instance of a kind that extends Auth.Verifier.
type Verifier struct {
	kernel.Func[Request]
	published *value.Map
}

// NewVerifier returns a verifier that asks for a credential with the given challenges. issuer is the
// authorization server whose tokens it takes, or empty. judge returns what Accept or Refuse makes.
func NewVerifier(judge func(context.Context, Request) (any, error), issuer string, challenges ...*value.Map) *Verifier {
	published := value.MapOf("challenges", value.List(challenges))
	if issuer != "" {
		published.Set("issuer", issuer)
	}
	return &Verifier{Func: judge, published: published}
}

// Snapshot is what a server reads to ask for a credential.
func (v *Verifier) Snapshot() (*value.Map, error) { return v.published, nil }

// Challenge returns an entry of the header WWW-Authenticate. The parameters are names and texts in turn.
func Challenge(scheme string, parameters ...any) *value.Map {
	return value.MapOf("scheme", scheme, "parameters", value.MapOf(parameters...))
}

// Refuse returns a verifier's refusal. The challenge may be nil.
func Refuse(reason string, challenge *value.Map) *value.Map {
	refusal := value.MapOf("refused", true, "reason", reason, "challenge", nil)
	if challenge != nil {
		refusal.Set("challenge", challenge)
	}
	return refusal
}
