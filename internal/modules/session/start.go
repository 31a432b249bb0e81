package session

import (
	"cmp"
	"context"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type startInputs struct {
	Principal          *value.Map
	Persistent         bool
	UserAgent, Address *string
}

func (s *sessions) start(ctx context.Context, inputs startInputs) (any, error) {
	session, err := s.newRecord(inputs)
	if err != nil {
		return nil, err
	}
	expired, err := s.expiredIfFull(ctx, session.Owner)
	if err != nil {
		return nil, err
	}
	id, issued, err := s.issue(ctx, session)
	if err != nil {
		return nil, err
	}
	ended, err := s.store.amend(ctx, session.Owner, func(listed roster) (roster, []string) {
		live, _ := listed.split(func(id string) bool { return slices.Contains(expired, id) })
		live = append(live, entry{ID: id, Deadline: session.Deadline})
		excess := live[:max(len(live)-s.config.MaxPerSubject, 0)]
		return live.split(func(id string) bool { return excess.index(id) >= 0 })
	})
	if err != nil {
		return nil, err
	}
	return issued.With("ended", value.List(ended)), nil
}

func (s *sessions) newRecord(inputs startInputs) (*record, error) {
	// Nobody could name such a user to end the session.
	subject := inputs.Principal.Text("subject")
	if subject == "" || !utf8.ValidString(subject) {
		return nil, fault.New(fault.InputInvalid, "principal.subject must be UTF-8 text, and not empty")
	}
	lasts := &s.config.lifetimes
	if inputs.Persistent {
		lasts = s.config.Persistent
	}
	if lasts == nil {
		return nil, fault.New(fault.InputInvalid, "a persistent session needs the field `persistent` on the sessions named '%s'", s.config.Name)
	}
	now := s.store.now()
	authenticatedAt, _ := inputs.Principal.At("authenticatedAt").(time.Time)
	session := &record{
		Owner: digest(subject), AuthenticatedAt: cmp.Or(authenticatedAt, now).UTC(), CreatedAt: now, LastSeenAt: now,
		IdleTimeout: lasts.IdleTimeout, Deadline: now.Add(lasts.AbsoluteLifetime),
		Persistent: inputs.Persistent, UserAgent: inputs.UserAgent, Address: inputs.Address,
	}
	return session, session.setPrincipal(inputs.Principal)
}

// expiredIfFull returns the sessions on a full roster that have been idle too long. They make room before one in use does.
func (s *sessions) expiredIfFull(ctx context.Context, owner string) (expired []string, _ error) {
	listed, _, err := s.store.roster(ctx, owner)
	if err != nil || len(listed) < s.config.MaxPerSubject {
		return nil, err
	}
	for _, each := range listed {
		session, _, err := s.store.record(ctx, each.ID)
		if err != nil {
			return nil, err
		}
		if !session.livesAt(s.store.now()) {
			expired = append(expired, each.ID)
		}
	}
	return expired, nil
}

// issue stores a record under a new token, which is good once its id is on the roster.
func (s *sessions) issue(ctx context.Context, session *record) (id string, result *value.Map, _ error) {
	token, err := newToken()
	if err != nil {
		return "", nil, err
	}
	id, session.TokenDigest = idOf(token), digest(token)
	won, err := s.store.putRecord(ctx, id, "", session)
	if err != nil {
		return "", nil, err
	}
	if !won {
		return "", nil, fault.Throw("ERR_SESSION_STORE_INCONSISTENT", "the store of the sessions says that a new, random id is taken")
	}
	result = value.MapOf("token", token, "sessionId", id, "expiresAt", session.expiresAt(), "cookieExpiresAt", nil)
	if session.Persistent {
		result.Set("cookieExpiresAt", session.Deadline)
	}
	return id, result, nil
}
