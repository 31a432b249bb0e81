package console

import (
	"context"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// blank wipes the cell under the cursor, and stays on it.
const blank = " \b"

type streamWaitConfig struct {
	Prefix   string
	Frames   []string
	Interval time.Duration `telo:"intervalMs"`
}

type streamWait struct {
	kernel.NoInit
	streamWaitConfig
	r *kernel.Resource
}

func newStreamWait(_ context.Context, r *kernel.Resource, config streamWaitConfig) (kernel.Instance, error) {
	if strings.ContainsAny(config.Prefix, "\n\r\b\x1b") {
		return nil, fault.Throw("ERR_INVALID_CONFIG", "'prefix' must not contain control characters that move the cursor")
	}
	return &streamWait{streamWaitConfig: config, r: r}, nil
}

func (w *streamWait) Snapshot() (*value.Map, error) { return w.r.Config(), nil }

func (w *streamWait) Invoke(_ context.Context, inputs *value.Map) (any, error) {
	input, err := streamOf(w.r, inputs)
	if err != nil {
		return nil, err
	}
	s := &spinner{streamWait: w, input: input}
	s.step = s.start
	return value.MapOf("output", value.NewStream(func(ctx context.Context) (any, error) { return s.step(ctx) }, input.Close)), nil
}

// spinner is one animation. Each step yields an item and sets the step that follows.
type spinner struct {
	*streamWait
	input *value.Stream
	step  func(context.Context) (any, error)
	frame int

	// arrived is done once first and firstErr are set.
	arrived  context.Context //nolint:containedctx // It ends the sleeps between frames.
	first    any
	firstErr error
}

func (s *spinner) start(context.Context) (any, error) {
	s.step = s.pull
	return s.Prefix + blank, nil
}

func (s *spinner) pull(ctx context.Context) (any, error) {
	var arrive context.CancelFunc
	s.arrived, arrive = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer arrive()
		defer func() {
			if cause := recover(); cause != nil {
				s.firstErr = fault.New(fault.Internal, "the stream panicked: %v", cause)
			}
		}()
		s.first, s.firstErr = s.input.Next(ctx)
	}()
	s.step = s.spin
	return s.Frames[0] + "\b", nil
}

func (s *spinner) spin(context.Context) (any, error) {
	if woken := s.r.Host().Clock.Sleep(s.arrived, s.Interval) != nil; woken || s.arrived.Err() != nil {
		s.step = s.forward
		return blank, nil
	}
	s.frame = (s.frame + 1) % len(s.Frames)
	return s.Frames[s.frame] + "\b", nil
}

func (s *spinner) forward(context.Context) (any, error) {
	s.step = s.input.Next
	return s.first, s.firstErr
}
