package session

import (
	"context"
	"crypto/subtle"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// touchesPerIdle is how often a busy session's record is written within one idle timeout.
const touchesPerIdle = 10

type verifier struct {
	name  string
	store store
}

func newVerifier(_ context.Context, r *kernel.Resource, config operationConfig) (kernel.Instance, error) {
	set, err := kernel.As[*sessions](config.Sessions)
	if err != nil {
		return nil, err
	}
	return auth.NewVerifier(verifier{name: r.Name(), store: set.store}.judge, ""), nil
}

func (v verifier) judge(ctx context.Context, asked auth.Request) (any, error) {
	token := asked.Presentation.Token
	if asked.Presentation.Type != "token" || !tokenForm().MatchString(token) {
		return auth.Refuse("malformed", nil), nil
	}
	id := idOf(token)
	session, version, err := v.store.record(ctx, id)
	now := v.store.now()
	switch {
	case err != nil:
		return nil, err
	case session == nil || subtle.ConstantTimeCompare([]byte(digest(token)), []byte(session.TokenDigest)) != 1:
		return auth.Refuse("unknown", nil), nil
	case !session.livesAt(now):
		return auth.Refuse("expired", nil), nil
	}
	listed, _, err := v.store.roster(ctx, session.Owner)
	if err != nil {
		return nil, err
	}
	if listed.index(id) < 0 {
		return auth.Refuse("ended", nil), nil
	}
	if now.Sub(session.LastSeenAt) >= session.IdleTimeout/touchesPerIdle {
		session.LastSeenAt = now
		// It does not matter if another write came first: that was a use too, or the session's end.
		if _, err := v.store.putRecord(ctx, id, version, session); err != nil {
			return nil, err
		}
	}
	principal, err := session.principal(ctx)
	if err != nil {
		return nil, err
	}
	return value.MapOf("principal", principal.Merge(value.MapOf("sessionId", id, "authenticatedAt", session.AuthenticatedAt, "via", v.name))), nil
}
