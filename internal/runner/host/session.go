package host

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/text"
)

var errSessionEnded = errors.New("the session with the manager has ended")

// session is one manager's connection.
type session struct {
	host  *Host
	relay bool

	mu       sync.Mutex
	requests uint64
	// waiting has room for the newest answer to each request.
	waiting map[uint64]chan *runner.Answer
}

// sessions lets the newest manager have the host. An earlier one has lost its lease, or its connection.
type sessions struct {
	host *Host
	// turn is held for the length of a session.
	turn sync.Mutex

	mu     sync.Mutex
	newest context.CancelFunc
	// relayed is what pulses have told of so far. The turn guards it.
	relayed runner.ValidatorCounts
}

// Sessions returns the handler for runner.NewServer.
func (h *Host) Sessions() func(runner.HostStream) error { return (&sessions{host: h}).serve }

func (all *sessions) serve(stream runner.HostStream) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if first.Greeting == nil || first.Greeting.Version != runner.Version {
		return status.Errorf(codes.FailedPrecondition, "it speaks version %d of the protocol, and the manager another; give it an image of the manager's release", runner.Version)
	}
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	all.mu.Lock()
	if all.newest != nil {
		all.newest()
	}
	all.newest = cancel
	all.mu.Unlock()

	all.turn.Lock()
	defer all.turn.Unlock()
	h := all.host
	s := &session{host: h, relay: first.Greeting.Relay, waiting: map[uint64]chan *runner.Answer{}}
	h.manager.outbox.open(s)
	defer h.manager.outbox.open(nil)
	defer h.manager.set(nil)
	// Send and Recv can block until this handler returns, so they run beside it and touch nothing.
	incoming, outgoing := make(chan *runner.ToRunner), make(chan *runner.ToManager)
	go func() {
		defer cancel()
		receive(ctx, stream, incoming)
	}()
	go func() {
		defer cancel()
		transmit(ctx, stream, outgoing)
	}()
	var reporting sync.WaitGroup
	defer reporting.Wait()
	greeted := make(chan struct{})
	reporting.Go(func() { s.report(ctx, outgoing, greeted, &all.relayed) })
	select {
	case <-greeted:
		h.manager.set(s)
	case <-ctx.Done():
	}
	for {
		select {
		case frame := <-incoming:
			s.take(frame)
		case <-ctx.Done():
			return status.Error(codes.Aborted, "another session has begun")
		}
	}
}

func receive(ctx context.Context, stream runner.HostStream, incoming chan<- *runner.ToRunner) {
	for {
		frame, err := stream.Recv()
		if err != nil {
			return
		}
		select {
		case incoming <- frame:
		case <-ctx.Done():
			return
		}
	}
}

// transmit takes a nil frame as a mere sign that all before it has been sent.
func transmit(ctx context.Context, stream runner.HostStream, outgoing <-chan *runner.ToManager) {
	for {
		select {
		case frame := <-outgoing:
			if frame != nil && stream.Send(frame) != nil {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

// report sends all that the host has, and from then on what changes.
func (s *session) report(ctx context.Context, outgoing chan<- *runner.ToManager, greeted chan<- struct{}, relayed *runner.ValidatorCounts) {
	h := s.host
	send := func(frame *runner.ToManager) {
		select {
		case outgoing <- frame:
		case <-ctx.Done():
		}
	}
	sendReport := func(app string, resend bool) {
		artifacts, report := h.report(app, resend)
		for _, made := range artifacts {
			send(&runner.ToManager{Artifacts: made})
		}
		if report != nil {
			send(&runner.ToManager{Report: report})
		}
	}
	for _, a := range h.applications() {
		sendReport(a.name, true)
	}
	send(&runner.ToManager{Pulse: s.pulse(relayed)})
	close(greeted)
	send(&runner.ToManager{Hello: &runner.Hello{Version: runner.Version, Instance: h.instance}})
	pulses := time.NewTicker(runner.PulseEvery)
	defer pulses.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-pulses.C:
			send(&runner.ToManager{Pulse: s.pulse(relayed)})
		case <-h.manager.outbox.ready:
			taken := h.manager.outbox.take()
			for _, app := range taken.apps {
				sendReport(app, false)
			}
			for _, frame := range taken.frames {
				send(frame)
			}
			send(nil)
			for _, sent := range taken.sent {
				close(sent)
			}
		}
	}
}

func (h *Host) pulse() *runner.Pulse {
	pulse := &runner.Pulse{Uptime: h.permits.uptime(), Ending: h.ending.Load()}
	if busiest := h.busiest.Load(); busiest != nil {
		pulse.Busiest = *busiest
	}
	return pulse
}

// pulseNow is for news that cannot wait for the next pulse.
func (h *Host) pulseNow() {
	if s, _ := h.manager.current(); s != nil {
		h.manager.outbox.post(s, &runner.ToManager{Pulse: h.pulse()})
	}
}

func (s *session) pulse(relayed *runner.ValidatorCounts) *runner.Pulse {
	pulse := s.host.pulse()
	if !s.relay {
		return pulse
	}
	counts := s.host.programs.counts()
	pulse.Validators = runner.ValidatorCounts{
		Compiles: counts.Compiles - relayed.Compiles, Hits: counts.Hits - relayed.Hits, Misses: counts.Misses - relayed.Misses,
	}
	*relayed = counts
	pulse.Backlogs = s.host.backlogs()
	pulse.Traffic = map[string]runner.Traffic{}
	// The counts of the others wait for the next pulse, so that this one fits in a frame.
	const mostApplications = 2000
	for _, a := range s.host.applications() {
		if traffic := a.metrics.TakeTraffic(); traffic != (runner.Traffic{}) {
			pulse.Traffic[a.name] = traffic
		}
		if len(pulse.Traffic) == mostApplications {
			break
		}
	}
	return pulse
}

func (s *session) take(frame *runner.ToRunner) {
	switch h := s.host; {
	case frame.Command != nil:
		s.obey(frame.Command)
	case frame.Answer != nil:
		s.deliver(frame.Answer)
	case frame.Renewal != nil:
		h.permits.renew(frame.Renewal.Until)
		if frame.Renewal.Admit {
			h.admit()
		}
		if frame.Renewal.Release {
			h.release()
		}
	}
}

func (s *session) obey(command *runner.Command) {
	h, app := s.host, command.App
	switch {
	case command.Boot != nil:
		h.Boot(app, *command.Boot)
	case command.Retry != "":
		h.Retry(app, command.Retry)
	case command.Promote != nil:
		h.Promote(app, *command.Promote)
	case command.Stop != nil:
		h.Stop(app, command.Stop.Boot, command.Stop.How)
	case command.Assign != nil:
		h.Assign(app, *command.Assign)
	case command.Forget:
		h.Forget(app)
	case command.Undo != nil:
		h.with(app, func(a *application) {
			a.startUndo(*command.Undo, func(err error) {
				undone := &runner.Undone{ID: command.Undo.ID, Interrupted: errors.Is(err, context.Canceled)}
				if err != nil {
					undone.Refusal = text.Clip(err.Error(), text.MaxMessage)
				}
				h.manager.outbox.post(s, &runner.ToManager{Undone: undone})
			})
		})
	}
	h.with(app, func(a *application) { a.seen = command.Number })
}

// deliver never blocks, so a request that is slow to take its answers holds up no other.
func (s *session) deliver(answer *runner.Answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	answers := s.waiting[answer.ID]
	if answers == nil {
		return
	}
	select {
	case <-answers:
	default:
	}
	answers <- answer
}

// exchange sends a request, and hands its answers to take. It fails with errSessionEnded once ended is closed.
func (s *session) exchange(ctx context.Context, ended <-chan struct{}, request runner.Request, take func(json.RawMessage) (more bool, _ error)) error {
	answers, outbox := make(chan *runner.Answer, 1), &s.host.manager.outbox
	s.mu.Lock()
	s.requests++
	request.ID = s.requests
	s.waiting[request.ID] = answers
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.waiting, request.ID)
	}()
	outbox.post(s, &runner.ToManager{Request: &request})
	for {
		select {
		case <-ended:
			return errSessionEnded
		case <-ctx.Done():
			outbox.post(s, &runner.ToManager{Cancel: request.ID})
			return ctx.Err()
		case answer := <-answers:
			if answer.Failure != nil {
				return errorOf(answer.Failure)
			}
			if more, err := take(answer.Result); !more || err != nil {
				return err
			}
		}
	}
}
