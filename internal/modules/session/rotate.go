package session

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type rotateInputs struct {
	sessionInputs
	Principal *value.Map
}

func (s *sessions) rotate(ctx context.Context, inputs rotateInputs) (any, error) {
	if inputs.Principal != nil && inputs.Principal.Text("subject") != inputs.Subject {
		return nil, fault.New(fault.InputInvalid, "principal.subject must be the same as subject: a session cannot pass to another user")
	}
	session, err := s.held(ctx, inputs.sessionInputs)
	if err != nil {
		return nil, err
	}
	session.LastSeenAt = s.store.now()
	if inputs.Principal != nil {
		if err := session.setPrincipal(inputs.Principal); err != nil {
			return nil, err
		}
	}
	id, issued, err := s.issue(ctx, session)
	if err != nil {
		return nil, err
	}
	replaced, err := s.store.amend(ctx, session.Owner, func(listed roster) (roster, []string) {
		at := listed.index(inputs.ID)
		if at < 0 {
			return listed, nil
		}
		listed[at].ID = id
		return listed, []string{inputs.ID}
	})
	if err != nil {
		return nil, err
	}
	if len(replaced) == 0 {
		// The session was ended or replaced meanwhile.
		s.store.retire(ctx, []string{id})
		return nil, notFound(inputs.ID)
	}
	return issued, nil
}

// held returns the record of a live session of the user.
func (s *sessions) held(ctx context.Context, inputs sessionInputs) (*record, error) {
	listed, _, err := s.store.roster(ctx, digest(inputs.Subject))
	if err != nil {
		return nil, err
	}
	if listed.index(inputs.ID) < 0 {
		return nil, notFound(inputs.ID)
	}
	session, _, err := s.store.record(ctx, inputs.ID)
	if err == nil && !session.livesAt(s.store.now()) {
		return nil, notFound(inputs.ID)
	}
	return session, err
}

func notFound(id string) error {
	return fault.Throw("ERR_SESSION_NOT_FOUND", "the user has no live session '%s'", id)
}
