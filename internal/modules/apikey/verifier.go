package apikey

import (
	"context"
	"errors"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/crypto"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type verifierConfig struct {
	Sources            []*kernel.Ref
	LastUsedResolution time.Duration
}

type verifier struct {
	resource   *kernel.Resource
	byPrefix   map[string]Source
	resolution time.Duration
}

func newVerifier(_ context.Context, r *kernel.Resource, config verifierConfig) (kernel.Instance, error) {
	v := &verifier{resource: r, byPrefix: map[string]Source{}, resolution: config.LastUsedResolution}
	for _, ref := range config.Sources {
		source, err := kernel.As[Source](ref)
		if err != nil {
			return nil, err
		}
		prefix := source.Settings().Prefix
		if v.byPrefix[prefix] != nil {
			return nil, fault.New("ERR_API_KEY_PREFIX_DUPLICATE", "two sources have the prefix '%s'; give each its own", prefix)
		}
		v.byPrefix[prefix] = source
	}
	return auth.NewVerifier(v.judge, ""), nil
}

func (v *verifier) judge(ctx context.Context, asked auth.Request) (any, error) {
	presented, isKey := parseKey(asked.Presentation.Token)
	source := v.byPrefix[presented.prefix]
	if !isKey || source == nil {
		return auth.Refuse("malformed", nil), nil
	}
	record, err := source.Lookup(ctx, presented.id)
	switch {
	case err != nil && !errors.Is(err, ErrNotFound):
		return nil, unavailable(ctx, err)
	case err != nil || !crypto.Equal([]byte(presented.digest()), []byte(record.Digest)):
		return auth.Refuse("unknown", nil), nil
	case record.RevokedAt != nil:
		return auth.Refuse("revoked", nil), nil
	case record.ExpiresAt != nil && !record.ReadAt.Before(*record.ExpiresAt):
		return auth.Refuse("expired", nil), nil
	}
	if store, tracksUse := source.(Store); tracksUse {
		if err := store.Touch(ctx, record, v.resolution); err != nil {
			return nil, unavailable(ctx, err)
		}
	}
	return auth.Accept(v.resource, principalOf(record)), nil
}

func principalOf(record Record) auth.Principal {
	caller := auth.Principal{Subject: record.Owner.ID, Kind: Service, Scopes: record.Scopes, Claims: value.MapOf("apiKeyId", publicID(record.ID))}
	switch record.Owner.Type {
	case User:
		caller.Kind = User
	case Organization:
		caller.Org = record.Owner.ID
	}
	return caller
}
