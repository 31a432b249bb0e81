package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/text"
)

// ErrLost is the error of an Undo that has no result, because its runner was lost or interrupted it.
var ErrLost = errors.New("its runner did not finish it")

// client is the runner.Runner of a session, which is nil if the replica has been lost.
type client struct{ session *session }

func (c client) Boot(app string, boot runner.Boot) { c.send(&runner.Command{App: app, Boot: &boot}) }
func (c client) Retry(app, boot string)            { c.send(&runner.Command{App: app, Retry: boot}) }
func (c client) Forget(app string)                 { c.send(&runner.Command{App: app, Forget: true}) }

func (c client) Promote(app string, promotion runner.Promotion) {
	c.send(&runner.Command{App: app, Promote: &promotion})
}

func (c client) Stop(app, boot string, how runner.StopMode) {
	c.send(&runner.Command{App: app, Stop: &runner.Stopping{Boot: boot, How: how}})
}

func (c client) Assign(app string, assignment runner.Assignment) {
	c.send(&runner.Command{App: app, Assign: &assignment})
}

func (c client) Undo(ctx context.Context, app string, undo runner.Undo) error {
	s := c.session
	if s == nil {
		return ErrLost
	}
	result := make(chan runner.Undone, 1)
	s.link.fleet.mu.Lock()
	s.undoing[undo.ID] = result
	s.link.fleet.mu.Unlock()
	c.send(&runner.Command{App: app, Undo: &undo})
	select {
	case <-s.done:
		return ErrLost
	case <-ctx.Done():
		// The undo goes on under its permit. Whoever wants it ended stops it.
		s.link.fleet.mu.Lock()
		defer s.link.fleet.mu.Unlock()
		delete(s.undoing, undo.ID)
		return ctx.Err()
	case undone := <-result:
		if undone.Interrupted {
			return ErrLost
		} else if undone.Refusal != "" {
			return errors.New(text.Printable(undone.Refusal, text.MaxMessage))
		}
		return nil
	}
}

// send never blocks. The queue stays short, since a plan sends nothing while a report is behind.
func (c client) send(command *runner.Command) {
	s := c.session
	if s == nil {
		return
	}
	s.link.fleet.mu.Lock()
	defer s.link.fleet.mu.Unlock()
	s.numbered++
	command.Number = s.numbered
	m := s.mirror(command.App)
	if !m.isBehind() {
		m.askedAt = time.Now()
	}
	m.asked = command.Number
	s.commands = append(s.commands, command)
	signal(s.queued)
}
