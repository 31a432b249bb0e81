package authbearer

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// revocationMargin is how long an entry outlasts its token. A verifier with a tolerance for clocks would
	// otherwise take a revoked token again in its last moments.
	revocationMargin = time.Hour
	longestListing   = 100 * 365 * 24 * time.Hour
	writeTries       = 8
)

// revocations is the list of revoked tokens, with an entry for each.
type revocations struct {
	store kvstore.Store
	clock kernel.Clock
}

// entry is a stored format.
type entry struct {
	Until time.Time `json:"until"`
}

func openRevocations(r *kernel.Resource, store *kernel.Ref) (*revocations, error) {
	opened, err := kernel.As[kvstore.Store](store)
	return &revocations{store: opened, clock: r.Host().Clock}, err
}

// keyOf hashes the id, which may be of any length and have any character.
func keyOf(id string) string { return fmt.Sprintf("auth-bearer/revoked/%x", sha256.Sum256([]byte(id))) }

// read returns an empty version for a token that is not listed.
func (l *revocations) read(ctx context.Context, id string) (listed entry, version string, _ error) {
	record, found, err := l.store.Get(ctx, keyOf(id))
	if !found || err != nil {
		return listed, "", err
	}
	if json.Unmarshal([]byte(record.Data), &listed) != nil || listed.Until.IsZero() {
		return listed, "", errors.New("an entry of the list of revoked tokens cannot be read")
	}
	return listed, record.Version, nil
}

func (l *revocations) lists(ctx context.Context, id string, tolerance time.Duration) (bool, error) {
	listed, _, err := l.read(ctx, id)
	return l.clock.Now().Before(listed.Until.Add(tolerance)), err
}

func (l *revocations) add(ctx context.Context, id string, until time.Time) error {
	ttl := min(until.Sub(l.clock.Now()), longestListing) + revocationMargin
	if ttl < time.Millisecond {
		return nil
	}
	data, err := json.Marshal(entry{Until: until.UTC()})
	if err != nil {
		return err
	}
	for range writeTries {
		listed, version, err := l.read(ctx, id)
		if err != nil || !listed.Until.Before(until) {
			return err
		}
		if won, err := kvstore.Replace(ctx, l.store, keyOf(id), version, kvstore.Record{Data: string(data), Version: rand.Text()}, ttl); won || err != nil {
			return err
		}
	}
	return fault.Throw("ERR_AUTH_BEARER_REVOKE_CONTENDED", "others kept writing the token's entry")
}

type revokeConfig struct {
	Store *kernel.Ref
}

type revokeInputs struct {
	ID    string `telo:"jti"`
	Until time.Time
}

func newRevoke(_ context.Context, r *kernel.Resource, config revokeConfig) (kernel.Instance, error) {
	list, err := openRevocations(r, config.Store)
	return kernel.Func[revokeInputs](func(ctx context.Context, inputs revokeInputs) (any, error) {
		return value.MapOf("revoked", inputs.Until.After(list.clock.Now())), list.add(ctx, inputs.ID, inputs.Until)
	}), err
}
