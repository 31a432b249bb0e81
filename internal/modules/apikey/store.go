package apikey

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// Source is the instance of a kind that extends ApiKey.KeySource. It is safe for concurrent use.
type Source interface {
	Settings() Settings
	// Lookup also finds a key that has ended. It must not answer from a cache.
	Lookup(ctx context.Context, id uuid.UUID) (Record, error)
}

// Store is the instance of a kind that extends ApiKey.Store. The times that it sets are of its own clock.
type Store interface {
	Source
	// Touch notes a use of a key that was just looked up, unless one is noted within the resolution.
	Touch(ctx context.Context, used Record, resolution time.Duration) error
	// Issue adds a record, and returns it as it is stored.
	Issue(ctx context.Context, record Record) (Record, error)
	// List returns an owner's keys whose ids come after one, in the order of the ids.
	List(ctx context.Context, owner Owner, after uuid.UUID, limit int) ([]Record, error)
	// Revoke keeps an earlier revocation.
	Revoke(ctx context.Context, id uuid.UUID, by *string) (Record, error)
	// Rotate adds a successor with the owner, scopes and label of a key, and lets that key last no
	// longer than the overlap. It does both or neither.
	Rotate(ctx context.Context, id uuid.UUID, successor Record, overlap time.Duration) (old, issued Record, _ error)
}

// What a source may answer. Any other error says that it has failed.
var (
	ErrNotFound = errors.New("there is no API key with that id")
	ErrRevoked  = errors.New("the API key has been revoked")
	ErrDamaged  = errors.New("the record of an API key is damaged")
)

// Settings holds the fields that the abstract kinds declare.
type Settings struct {
	Prefix string
	Scopes []string
	// MaxLifetime is zero if keys may last for ever.
	MaxLifetime time.Duration
}

// The types of owner.
const (
	User         = "user"
	Service      = "service"
	Organization = "organization"
)

// Owner is who calls with a key.
type Owner struct {
	Type string
	ID   string `telo:"id"`
}

// Record is what is kept of a key. A nil field is not set.
type Record struct {
	ID                               uuid.UUID
	Digest                           string
	Owner                            Owner
	Scopes                           []string
	Label, RevokedBy                 *string
	CreatedAt                        time.Time
	ExpiresAt, RevokedAt, LastUsedAt *time.Time
	RotatedFrom                      *uuid.UUID
	// ReadAt is the source's time when it was read. By that, replicas agree on an expiry whatever their clocks say.
	ReadAt time.Time
}

// thrown gives a store's error its code.
func thrown(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, ErrNotFound):
		return fault.Throw("ERR_API_KEY_NOT_FOUND", "%w", err)
	case errors.Is(err, ErrRevoked):
		return fault.Throw("ERR_API_KEY_REVOKED", "%w", err)
	case errors.Is(err, ErrDamaged):
		return fault.Throw("ERR_API_KEY_STORE_INCONSISTENT", "%w", err)
	}
	return unavailable(ctx, err)
}

// unavailable does not blame the store for a call that was cancelled or has spent its budget.
func unavailable(ctx context.Context, err error) error {
	if ctx.Err() != nil || fault.CodeOf(err) == fault.LimitExceeded {
		return err
	}
	return fault.Throw("ERR_API_KEY_STORE_UNAVAILABLE", "the store of API keys failed: %w", err)
}
