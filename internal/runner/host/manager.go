package host

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// manager is whichever manager is connected. Requests wait while none is, and are sent again to the next.
type manager struct {
	namespace string
	outbox    outbox

	mu sync.Mutex
	// session is nil while no manager is connected.
	session *session
	// changed is closed when session changes.
	changed chan struct{}
	// met is set once there has been a session.
	met bool
}

func newManager(namespace string) *manager {
	return &manager{namespace: namespace, changed: make(chan struct{}), outbox: outbox{ready: make(chan struct{}, 1)}}
}

func (m *manager) current() (*session, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.session, m.changed
}

func (m *manager) set(s *session) {
	m.mu.Lock()
	defer m.mu.Unlock()
	close(m.changed)
	m.session, m.changed, m.met = s, make(chan struct{}), true
}

func (m *manager) hasMet() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.met
}

// caller is a boot that asks something of the manager.
type caller struct {
	manager   *manager
	app, boot string
}

// ask returns the one answer to a request.
func ask[A, R any](ctx context.Context, from caller, method runner.Method[A, R], argument A) (result R, err error) {
	err = follow(ctx, from, method, argument, func(answer R) bool {
		result = answer
		return false
	})
	return result, err
}

// follow hands each answer to take, until that returns false. Of answers that come faster than they
// are taken, only the last is.
func follow[A, R any](ctx context.Context, from caller, method runner.Method[A, R], argument A, take func(R) (more bool)) error {
	encoded, err := json.Marshal(argument)
	if err != nil {
		return err
	}
	if !runner.Fits(encoded) {
		return fault.Limit("an object or a record may have 3 MiB and 90,000 parts")
	}
	request := runner.Request{Namespace: from.manager.namespace, App: from.app, Boot: from.boot, Method: string(method), Argument: encoded}
	for ctx.Err() == nil {
		s, changed := from.manager.current()
		if s == nil {
			select {
			case <-changed:
			case <-ctx.Done():
			}
			continue
		}
		err := s.exchange(ctx, changed, request, func(answer json.RawMessage) (bool, error) {
			var result R
			if err := json.Unmarshal(answer, &result); err != nil {
				return false, err
			}
			return take(result), nil
		})
		if !errors.Is(err, errSessionEnded) {
			return err
		}
	}
	return ctx.Err()
}

// errorOf gives a failure its code again, so that it shows as one that arose here.
func errorOf(failure *runner.Failure) error {
	if failure.Code == "" {
		return failure
	}
	return &fault.Error{Code: failure.Code, Message: failure.Message, Cause: failure}
}

func isRefused(err error) bool   { return fault.CodeOf(err) == runner.Refused }
func isPastLimit(err error) bool { return fault.CodeOf(err) == fault.LimitExceeded }
