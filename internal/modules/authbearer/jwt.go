package authbearer

import (
	"context"
	"time"

	gojose "github.com/go-jose/go-jose/v4"

	"github.com/telo-operator/telo-operator/internal/modules/jose"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type jwtConfig struct {
	commonConfig
	Keys           *kernel.Ref
	Algorithms     []gojose.SignatureAlgorithm
	Types          jose.Names
	MaxTokenAge    time.Duration
	RequiredClaims []string
}

func newJWT(_ context.Context, r *kernel.Resource, config jwtConfig) (kernel.Instance, error) {
	keys, err := kernel.As[jose.Keys](config.Keys)
	if err != nil {
		return nil, err
	}
	if config.Types == nil {
		config.Types = jose.Names{"at+jwt"}
	}
	required := append([]string{"exp", "sub"}, config.RequiredClaims...)
	return newVerifier(r, config.commonConfig, func(ctx context.Context, token string, policy jose.Policy) (*value.Map, jose.Reason, error) {
		policy.Algorithms, policy.Type, policy.MaxTokenAge, policy.RequiredClaims = config.Algorithms, config.Types, config.MaxTokenAge, required
		verdict, err := jose.Verify(ctx, r, keys, policy, token)
		return verdict.Claims, verdict.Refused, err
	})
}
