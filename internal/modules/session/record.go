package session

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/internal/stored"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// record is a session as it is stored. It keeps the lifetimes that it was started with.
type record struct {
	TokenDigest string `json:"tokenDigest"`
	// Owner is the digest of the subject, which names the roster.
	Owner string `json:"owner"`
	// Principal is written by package stored, so that its claims keep their types.
	Principal       json.RawMessage `json:"principal"`
	AuthenticatedAt time.Time       `json:"authenticatedAt"`
	CreatedAt       time.Time       `json:"createdAt"`
	LastSeenAt      time.Time       `json:"lastSeenAt"`
	IdleTimeout     time.Duration   `json:"idleNanoseconds"`
	// Deadline is the end of the absolute lifetime.
	Deadline   time.Time `json:"deadline"`
	Persistent bool      `json:"persistent"`
	UserAgent  *string   `json:"userAgent"`
	Address    *string   `json:"address"`
}

// expiresAt returns when the session expires unless it is used.
func (r *record) expiresAt() time.Time {
	if idle := r.LastSeenAt.Add(r.IdleTimeout); idle.Before(r.Deadline) {
		return idle
	}
	return r.Deadline
}

// livesAt is false for a nil record.
func (r *record) livesAt(now time.Time) bool { return r != nil && now.Before(r.expiresAt()) }

// setPrincipal keeps all of a principal but the fields that a verifier fills in.
func (r *record) setPrincipal(principal *value.Map) error {
	encoded, err := stored.Encode(principal.Without("sessionId", "authenticatedAt", "via"))
	r.Principal = json.RawMessage(encoded)
	return err
}

func (r *record) principal(ctx context.Context) (*value.Map, error) {
	decoded, err := stored.Decode(ctx, string(r.Principal))
	if err != nil {
		return nil, unavailable(ctx, err)
	}
	principal, _ := decoded.(*value.Map)
	if principal.Text("subject") == "" {
		return nil, unavailable(ctx, errors.New("a session's record has no principal"))
	}
	return principal, nil
}

// roster lists one user's sessions from the oldest on, as it is stored.
type roster []entry

type entry struct {
	ID       string    `json:"id"`
	Deadline time.Time `json:"deadline"`
}

// index returns -1 for a session that is not listed.
func (r roster) index(id string) int {
	return slices.IndexFunc(r, func(listed entry) bool { return listed.ID == id })
}

// split returns the entries that stay, and the ids of those that go.
func (r roster) split(goes func(id string) bool) (kept roster, gone []string) {
	for _, listed := range r {
		if goes(listed.ID) {
			gone = append(gone, listed.ID)
		} else {
			kept = append(kept, listed)
		}
	}
	return kept, gone
}
