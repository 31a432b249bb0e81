package fleet

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/text"
)

const (
	// A runner that sends faster than this is read no faster.
	framesPerSecond, frameBurst = 2000, 20_000
	// obedience is how long a runner may take to show that it has heard a command.
	obedience = 2 * Silence
	// watchEvery is also how soon a pod is admitted or released.
	watchEvery = 250 * time.Millisecond
)

// session is one connection to one process.
type session struct {
	link *link
	// done is closed when the session has ended.
	done <-chan struct{}
	// answers is unbuffered, so that a runner that does not read holds up only its own requests.
	answers chan *runner.Answer
	// queued is signalled when there are commands or a renewal to send.
	queued chan struct{}
	// heard is how long after began the last frame came.
	began time.Time
	heard atomic.Int64

	// The fleet's mutex guards the rest.
	instance string
	mirrors  map[string]*mirror
	commands []*runner.Command
	numbered uint64
	requests map[uint64]context.CancelFunc
	undoing  map[string]chan runner.Undone
	pulse    runner.Pulse
	// renew is set when a renewal is due.
	renew bool
	gate  gate
}

func newSession(l *link) *session {
	return &session{
		link: l, began: time.Now(), answers: make(chan *runner.Answer), queued: make(chan struct{}, 1),
		mirrors: map[string]*mirror{}, requests: map[uint64]context.CancelFunc{}, undoing: map[string]chan runner.Undone{},
	}
}

// run returns why the session has ended.
func (s *session) run(ctx context.Context, conn *grpc.ClientConn) error {
	ctx, end := context.WithCancelCause(ctx)
	s.done = ctx.Done()
	var helpers sync.WaitGroup
	defer helpers.Wait()
	helpers.Go(func() { end(s.watch(ctx)) })
	stream, err := runner.OpenSession(ctx, conn)
	if err == nil {
		// If sending fails, receiving learns why.
		helpers.Go(func() { _ = s.send(ctx, stream) })
		err = s.receive(ctx, stream)
	}
	end(err)
	return context.Cause(ctx)
}

// watch returns once the runner is silent, or deaf.
func (s *session) watch(ctx context.Context) error {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if time.Since(s.began)-time.Duration(s.heard.Load()) > Silence {
			return errSilent
		}
		if err := s.check(); err != nil {
			return err
		}
		s.judge()
	}
}

func (s *session) check() error {
	s.link.fleet.mu.Lock()
	defer s.link.fleet.mu.Unlock()
	if s.instance == "" && time.Since(s.began) > obedience {
		return misconduct("it has not said hello")
	}
	for app, m := range s.mirrors {
		if m.isBehind() && time.Since(m.askedAt) > obedience {
			return misconduct("it does not follow commands for the application " + app)
		}
	}
	return nil
}

func (s *session) send(ctx context.Context, stream runner.ManagerStream) error {
	options, key := s.link.fleet.options, s.link.group.key
	frames := []*runner.ToRunner{{Greeting: &runner.Greeting{Version: runner.Version, Relay: options.Relays != nil && options.Relays(key)}}}
	for {
		for _, frame := range frames {
			// What a deposed manager has decided must not reach a runner. The runner's silence then ends the session.
			if !options.Leading() {
				return stream.CloseSend()
			}
			if err := stream.Send(frame); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case answer := <-s.answers:
			frames = []*runner.ToRunner{{Answer: answer}}
		case <-s.queued:
			frames = s.takeQueued()
		}
	}
}

func (s *session) takeQueued() (frames []*runner.ToRunner) {
	f := s.link.fleet
	f.mu.Lock()
	defer f.mu.Unlock()
	if s.renew {
		frames = append(frames, &runner.ToRunner{Renewal: &runner.Renewal{
			Until: s.pulse.Uptime + f.options.Permit, Admit: s.gate.admitted, Release: s.gate.released,
		}})
	}
	for _, command := range s.commands {
		frames = append(frames, &runner.ToRunner{Command: command})
	}
	s.commands, s.renew = nil, false
	return frames
}

func (s *session) receive(ctx context.Context, stream runner.ManagerStream) error {
	pace := rate.NewLimiter(framesPerSecond, frameBurst)
	for {
		frame, err := stream.Recv()
		if code := status.Code(err); code == codes.ResourceExhausted || code == codes.Internal || code == codes.FailedPrecondition {
			return misconduct(status.Convert(err).Message())
		} else if err != nil {
			return err
		}
		s.heard.Store(int64(time.Since(s.began)))
		if err := s.take(ctx, frame); err != nil {
			return err
		}
		if relay := s.link.fleet.options.Relay; frame.Pulse != nil && relay != nil {
			relay(s.link.group.key, frame.Pulse)
		}
		if err := pace.Wait(ctx); err != nil {
			return err
		}
	}
}

func (s *session) take(ctx context.Context, frame *runner.ToManager) error {
	s.link.fleet.mu.Lock()
	defer s.link.fleet.mu.Unlock()
	switch {
	case frame.Hello != nil:
		return s.takeHello(frame.Hello)
	case frame.Report != nil:
		return s.takeReport(frame.Report)
	case frame.Artifacts != nil:
		return s.takeArtifacts(frame.Artifacts)
	case frame.Request != nil:
		return s.takeRequest(ctx, frame.Request)
	case frame.Pulse != nil:
		s.takePulse(frame.Pulse)
	case frame.Undone != nil:
		if result := s.undoing[frame.Undone.ID]; result != nil {
			delete(s.undoing, frame.Undone.ID)
			result <- *frame.Undone
		}
	case s.requests[frame.Cancel] != nil:
		s.requests[frame.Cancel]()
	}
	return nil
}

func (s *session) takeHello(hello *runner.Hello) error {
	if hello.Version != runner.Version {
		return misconduct(fmt.Sprintf("it speaks version %d of the protocol, and the manager version %d", hello.Version, runner.Version))
	}
	if s.instance != "" || !IsID(hello.Instance) {
		return misconduct("its hello is not valid")
	}
	s.instance = hello.Instance
	s.link.began(s)
	return nil
}

func (s *session) takePulse(pulse *runner.Pulse) {
	if pulse.Ending != s.pulse.Ending {
		s.wakeAll()
	}
	s.pulse = runner.Pulse{Uptime: pulse.Uptime, Ending: pulse.Ending}
	if s.mirrors[pulse.Busiest] != nil {
		s.pulse.Busiest = text.Printable(pulse.Busiest, text.MaxName)
	}
	s.renew = true
	signal(s.queued)
}

func (s *session) wakeAll() {
	for app := range s.mirrors {
		s.link.fleet.wake(s.link.group, app)
	}
}

func (s *session) lastWords() *lastWords {
	words := &lastWords{instance: s.instance, ending: s.pulse.Ending, busiest: s.pulse.Busiest, working: map[string]string{}}
	for app, m := range s.mirrors {
		if len(m.report.Working) > 0 {
			words.working[app] = ""
		}
		for i := range m.report.Boots {
			if boot := &m.report.Boots[i]; boot.IsBusy() && boot.Stop == 0 {
				words.working[app] = boot.Revision
			}
		}
	}
	return words
}
