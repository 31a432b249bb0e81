package session

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// sessionInputs names one session of one user.
type sessionInputs struct {
	ID      string `telo:"sessionId"`
	Subject string
}

func (s *sessions) end(ctx context.Context, inputs sessionInputs) (any, error) {
	ended, err := s.endEach(ctx, inputs.Subject, func(id string) bool { return id == inputs.ID })
	return value.MapOf("ended", len(ended) > 0), err
}

func (s *sessions) endAll(ctx context.Context, inputs struct{ Subject, Except string }) (any, error) {
	ended, err := s.endEach(ctx, inputs.Subject, func(id string) bool { return id != inputs.Except })
	return value.MapOf("ended", value.List(ended)), err
}

func (s *sessions) endEach(ctx context.Context, subject string, goes func(id string) bool) ([]string, error) {
	return s.store.amend(ctx, digest(subject), func(listed roster) (roster, []string) { return listed.split(goes) })
}
