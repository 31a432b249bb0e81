package host

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/internal/runner"
)

// outbox holds what is to be sent to the manager. Reports are made when they are sent, so however often
// an application changes, it has one entry.
type outbox struct {
	// ready is signalled when there is something.
	ready chan struct{}

	mu sync.Mutex
	// owner is the session that it is open for.
	owner   *session
	touched map[string]bool
	frames  []*runner.ToManager
	// sent are closed once all that came before them has been sent.
	sent []chan struct{}
}

// batch is all that was in the outbox. Reports go first, so that the manager knows of some work before
// it is asked for its permit.
type batch struct {
	apps   []string
	frames []*runner.ToManager
	sent   []chan struct{}
}

// open drops what was meant for an earlier session.
func (o *outbox) open(s *session) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, sent := range o.sent {
		close(sent)
	}
	o.owner, o.touched, o.frames, o.sent = s, map[string]bool{}, nil, nil
}

func (o *outbox) add(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.owner == nil {
		return
	}
	change()
	select {
	case o.ready <- struct{}{}:
	default:
	}
}

func (o *outbox) touch(app string) { o.add(func() { o.touched[app] = true }) }

func (o *outbox) post(s *session, frame *runner.ToManager) {
	o.add(func() {
		if o.owner == s {
			o.frames = append(o.frames, frame)
		}
	})
}

// flush waits a moment for all that is in the outbox to be sent.
func (o *outbox) flush(ctx context.Context) {
	const patience = 200 * time.Millisecond
	var sent chan struct{}
	o.add(func() {
		sent = make(chan struct{})
		o.sent = append(o.sent, sent)
	})
	if sent == nil {
		return
	}
	select {
	case <-sent:
	case <-ctx.Done():
	case <-time.After(patience):
	}
}

func (o *outbox) take() batch {
	o.mu.Lock()
	defer o.mu.Unlock()
	taken := batch{apps: slices.Sorted(maps.Keys(o.touched)), frames: o.frames, sent: o.sent}
	clear(o.touched)
	o.frames, o.sent = nil, nil
	return taken
}
