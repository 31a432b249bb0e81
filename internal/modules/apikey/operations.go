package apikey

import (
	"context"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// manager has the rules for changing a store's keys.
type manager struct {
	store Store
	clock kernel.Clock
}

// operation returns the controller of a kind that is one method of manager.
func operation[In any](invoke func(manager, context.Context, In) (any, error)) kernel.Controller {
	return kernel.Configured(func(_ context.Context, r *kernel.Resource, config struct{ Store *kernel.Ref }) (kernel.Instance, error) {
		store, err := kernel.As[Store](config.Store)
		m := manager{store: store, clock: r.Host().Clock}
		return kernel.Func[In](func(ctx context.Context, inputs In) (any, error) { return invoke(m, ctx, inputs) }), err
	})
}

func (s Settings) checkScopes(scopes []string) error {
	for _, scope := range scopes {
		if !slices.Contains(s.Scopes, scope) {
			return fault.Throw("ERR_API_KEY_SCOPE_UNKNOWN", "the scope %.40q is not one of %q", scope, s.Scopes)
		}
	}
	return nil
}

// draft returns a new key, and the part of its record that does not depend on its owner.
func (m manager) draft(expiresAt *time.Time) (key, Record, error) {
	settings := m.store.Settings()
	if longest := settings.MaxLifetime; longest > 0 && (expiresAt == nil || expiresAt.After(m.clock.Now().Add(longest))) {
		return key{}, Record{}, fault.Throw("ERR_API_KEY_LIFETIME_EXCEEDED", "a key of this store needs an expiresAt that is at most %s ahead", longest)
	}
	minted := mint(settings.Prefix)
	return minted, Record{ID: minted.id, Digest: minted.digest(), ExpiresAt: expiresAt}, nil
}

type issueInputs struct {
	Owner     Owner
	Scopes    []string
	Label     *string
	ExpiresAt *time.Time
}

func (m manager) issue(ctx context.Context, inputs issueInputs) (any, error) {
	if err := m.store.Settings().checkScopes(inputs.Scopes); err != nil {
		return nil, err
	}
	minted, record, err := m.draft(inputs.ExpiresAt)
	if err != nil {
		return nil, err
	}
	record.Owner, record.Scopes, record.Label = inputs.Owner, inputs.Scopes, inputs.Label
	if record, err = m.store.Issue(ctx, record); err != nil {
		return nil, thrown(ctx, err)
	}
	return value.MapOf("key", minted.text).Merge(record.summary()), nil
}

type listInputs struct {
	Owner  Owner
	Limit  int
	Cursor *string
}

func (m manager) list(ctx context.Context, inputs listInputs) (any, error) {
	after, err := readCursor(inputs.Owner, inputs.Cursor)
	if err != nil {
		return nil, err
	}
	// One more than a page tells whether another follows.
	records, err := m.store.List(ctx, inputs.Owner, after, inputs.Limit+1)
	if err != nil {
		return nil, thrown(ctx, err)
	}
	keys := make([]any, min(len(records), inputs.Limit))
	for i := range keys {
		keys[i] = records[i].details()
	}
	page := value.MapOf("keys", keys)
	if len(records) > len(keys) {
		page.Set("next", cursorAfter(inputs.Owner, records[len(keys)-1].ID))
	}
	return page, nil
}

type revokeInputs struct {
	ID string `telo:"id"`
	By *string
}

func (m manager) revoke(ctx context.Context, inputs revokeInputs) (any, error) {
	id, fits := parseID(inputs.ID)
	if !fits {
		return nil, thrown(ctx, ErrNotFound)
	}
	record, err := m.store.Revoke(ctx, id, inputs.By)
	if err != nil {
		return nil, thrown(ctx, err)
	}
	return value.MapOf("id", inputs.ID, "revokedAt", orNull(record.RevokedAt), "revokedBy", orNull(record.RevokedBy)), nil
}

type rotateInputs struct {
	ID        string `telo:"id"`
	Overlap   time.Duration
	ExpiresAt *time.Time
}

func (m manager) rotate(ctx context.Context, inputs rotateInputs) (any, error) {
	id, fits := parseID(inputs.ID)
	if !fits {
		return nil, thrown(ctx, ErrNotFound)
	}
	minted, successor, err := m.draft(inputs.ExpiresAt)
	if err != nil {
		return nil, err
	}
	old, successor, err := m.store.Rotate(ctx, id, successor, inputs.Overlap)
	if err != nil {
		return nil, thrown(ctx, err)
	}
	result := value.MapOf("key", minted.text).Merge(successor.summary())
	result.Set("previous", value.MapOf("id", inputs.ID, "expiresAt", orNull(old.ExpiresAt)))
	return result, nil
}

// summary is what is told of a key that has just been made.
func (r Record) summary() *value.Map {
	return value.MapOf("id", publicID(r.ID), "owner", value.MapOf("type", r.Owner.Type, "id", r.Owner.ID), "scopes", value.List(r.Scopes),
		"label", orNull(r.Label), "createdAt", r.CreatedAt, "expiresAt", orNull(r.ExpiresAt))
}

// details is an ApiKey.KeyRecord.
func (r Record) details() *value.Map {
	var predecessor any
	if r.RotatedFrom != nil {
		predecessor = publicID(*r.RotatedFrom)
	}
	return r.summary().Merge(value.MapOf("revokedAt", orNull(r.RevokedAt), "revokedBy", orNull(r.RevokedBy),
		"lastUsedAt", orNull(r.LastUsedAt), "rotatedFrom", predecessor))
}

func orNull[T any](optional *T) any {
	if optional == nil {
		return nil
	}
	return *optional
}
