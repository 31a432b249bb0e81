package session

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel/value"
)

func (s *sessions) list(ctx context.Context, inputs struct{ Subject string }) (any, error) {
	listed, _, err := s.store.roster(ctx, digest(inputs.Subject))
	if err != nil {
		return nil, err
	}
	live := []any{}
	for _, each := range listed {
		session, _, err := s.store.record(ctx, each.ID)
		if err != nil {
			return nil, err
		}
		if !session.livesAt(s.store.now()) {
			continue
		}
		principal, err := session.principal(ctx)
		if err != nil {
			return nil, err
		}
		live = append(live, value.MapOf(
			"id", each.ID, "createdAt", session.CreatedAt, "lastSeenAt", session.LastSeenAt, "expiresAt", session.expiresAt(),
			"authenticatedAt", session.AuthenticatedAt, "amr", principal.At("amr"), "acr", principal.At("acr"),
			"userAgent", orNull(session.UserAgent), "address", orNull(session.Address), "persistent", session.Persistent,
		))
	}
	return value.MapOf("sessions", live), nil
}

func orNull(text *string) any {
	if text == nil {
		return nil
	}
	return *text
}
