// Package credentials has the kinds of http-server that find a credential in a request.
//
// A source is called with a description of the request, as any resource is, and a server learns the rest
// from its snapshot. So a manifest can define sources of its own.
package credentials

import (
	"context"

	"github.com/telo-operator/telo-operator/internal/modules/httpsignature"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Malformed is the code of a credential that is there and cannot be read.
const Malformed = "ERR_HTTP_CREDENTIAL_MALFORMED"

// Traits is what a source's snapshot tells a server.
type Traits struct {
	// Schemes are what a client is asked for.
	Schemes []string
	// OriginCheck is set if a browser sends the credential by itself, and so also for a hostile page.
	OriginCheck          *struct{ TrustedOrigins []string }
	RequiresTrustedProxy bool
	ReadsBody            bool
	// BearerMethod is "header" or "query" for a token of RFC 6750.
	BearerMethod string
	// OpenAPI is the security scheme that describes it, if OpenAPI has one.
	OpenAPI *value.Map `telo:"openapi"`
}

type request struct {
	httpsignature.Request
	Query, Cookies, ClientCertificate *value.Map
}

type source struct {
	kernel.Func[request]
	traits *value.Map
}

// newSource takes what returns a presentation, or nil if the request has none, and the traits as keys and values.
func newSource(find func(context.Context, request) (*value.Map, error), schemes []string, traits ...any) *source {
	return &source{
		traits: value.MapOf("schemes", value.List(schemes)).Merge(value.MapOf(traits...)),
		Func: func(ctx context.Context, asked request) (any, error) {
			found, err := find(ctx, asked)
			if found == nil || err != nil {
				return nil, err
			}
			return found, nil
		},
	}
}

func (s *source) Snapshot() (*value.Map, error) { return s.traits, nil }

func malformed(format string, args ...any) error { return fault.Throw(Malformed, format, args...) }

func inPlace(place, name string) *value.Map {
	return value.MapOf("type", "apiKey", "in", place, "name", name)
}
