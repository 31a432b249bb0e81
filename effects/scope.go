package effects

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// ErrScopeClosed refuses an effect of a resource that is unwinding or has unwound.
var ErrScopeClosed = errors.New("the resource has been unwound and takes no new effect")

// Inverse undoes one action. After it has refused, it may be called again.
type Inverse func(context.Context) error

// Action does something and returns its inverse, which may be nil. An action that fails must leave
// nothing behind.
type Action func(context.Context) (Inverse, error)

// Refusal is the failure of an inverse.
type Refusal struct {
	// Reason is the name that the effect was given in Scope.Do.
	Reason string
	Err    error
}

func (r Refusal) Error() string { return fmt.Sprintf("inverse '%s' refused: %v", r.Reason, r.Err) }

func (r Refusal) Unwrap() error { return r.Err }

// Scope holds the effects of one resource. It is safe for concurrent use.
type Scope struct {
	mu sync.Mutex
	// frames holds the frames that are not unwound, oldest first.
	frames []*Frame
	// refused holds the effects whose inverses have failed and not succeeded since.
	refused []*Effect
	closed  bool
}

// Frame holds the effects of one creation, init or run.
type Frame struct {
	scope   *Scope
	effects []*Effect
	closed  bool
}

// Effect is a completed action whose inverse has been recorded.
type Effect struct {
	frame   *Frame
	reason  string
	inverse Inverse
	// refusal is the last error of the inverse. It is guarded by the scope's mutex.
	refusal error
}

// NewScope returns a scope with its creation frame open.
func NewScope() *Scope {
	s := &Scope{}
	s.frames = []*Frame{{scope: s}}
	return s
}

// frameKey is the context key of the current frame. It includes the scope, because one call passes through
// many resources, each with a frame of its own.
type frameKey struct{ scope *Scope }

// Open pushes a frame. Effects made under the returned context join it, even while a concurrent run
// has opened a newer one.
func (s *Scope) Open(ctx context.Context) (context.Context, *Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	frame := &Frame{scope: s, closed: s.closed}
	if !s.closed {
		s.frames = append(s.frames, frame)
	}
	return context.WithValue(ctx, frameKey{s}, frame), frame
}

// Do runs action and records its inverse. The reason names the effect in reports.
//
// The effect joins the frame that ctx belongs to, or else the newest one. If that frame or the scope is
// already unwinding, Do returns ErrScopeClosed without running the action. If unwinding begins while the
// action runs, Do calls the inverse itself and returns the same error. Work in several steps therefore
// calls Do once for each step, and stops at the first error.
func (s *Scope) Do(ctx context.Context, reason string, action Action) (*Effect, error) {
	frame, _ := ctx.Value(frameKey{s}).(*Frame)
	s.mu.Lock()
	closed := s.closed || (frame != nil && frame.closed)
	s.mu.Unlock()
	if closed {
		return nil, fmt.Errorf("effect '%s': %w", reason, ErrScopeClosed)
	}

	inverse, err := action(ctx)
	if err != nil {
		return nil, err
	}
	effect := &Effect{reason: reason, inverse: inverse}
	if s.record(frame, effect) {
		return effect, nil
	}
	// The unwinding passed while the action ran, so nobody else will undo it.
	s.undo(context.WithoutCancel(ctx), []*Effect{effect})
	return nil, fmt.Errorf("effect '%s': %w", reason, ErrScopeClosed)
}

// record adds an effect to a frame, and reports false if unwinding has begun. The frame may be nil, or one
// that Keep has dropped; the effect then joins the newest.
func (s *Scope) record(frame *Frame, effect *Effect) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || (frame != nil && frame.closed) {
		return false
	}
	if !slices.Contains(s.frames, frame) {
		frame = s.frames[len(s.frames)-1]
	}
	effect.frame = frame
	if effect.inverse != nil {
		frame.effects = append(frame.effects, effect)
	}
	return true
}

// Dispose undoes this one effect now, unless it has been undone already. If the inverse refuses, the error
// is returned, and the scope neither remembers nor retries it.
func (e *Effect) Dispose(ctx context.Context) error {
	s := e.frame.scope
	s.mu.Lock()
	position := slices.Index(e.frame.effects, e)
	if position >= 0 {
		e.frame.effects = slices.Delete(e.frame.effects, position, position+1)
	}
	s.mu.Unlock()
	if position < 0 {
		return nil
	}
	if err := e.invert(ctx); err != nil {
		return Refusal{Reason: e.reason, Err: err}
	}
	return nil
}

// Keep ends a frame whose work succeeded. Its effects stay until the scope unwinds; an empty frame
// is dropped, so that a resource that runs for ever does not grow.
func (f *Frame) Keep() {
	f.scope.mu.Lock()
	defer f.scope.mu.Unlock()
	if len(f.effects) == 0 {
		f.remove()
	}
}

// Unwind undoes this frame alone, and returns the inverses that refused.
func (f *Frame) Unwind(ctx context.Context) []Refusal {
	f.scope.mu.Lock()
	f.remove()
	effects := f.close()
	f.scope.mu.Unlock()
	return f.scope.undo(ctx, effects)
}

func (f *Frame) remove() {
	f.scope.frames = slices.DeleteFunc(f.scope.frames, func(other *Frame) bool { return other == f })
}

// close empties the frame and returns its effects, newest first.
func (f *Frame) close() []*Effect {
	effects := f.effects
	f.effects, f.closed = nil, true
	slices.Reverse(effects)
	return effects
}

// Unwind closes the scope and undoes every frame, newest first. It goes on past a refusal, and
// returns the inverses that refused in this call.
func (s *Scope) Unwind(ctx context.Context) []Refusal {
	s.mu.Lock()
	var effects []*Effect
	for _, frame := range slices.Backward(s.frames) {
		effects = append(effects, frame.close()...)
	}
	s.frames, s.closed = nil, true
	s.mu.Unlock()
	return s.undo(ctx, effects)
}

// Retry calls the refusing inverses again, in their order, and returns those that still refuse.
func (s *Scope) Retry(ctx context.Context) []Refusal {
	s.mu.Lock()
	effects := slices.Clone(s.refused)
	s.mu.Unlock()
	return s.undo(ctx, effects)
}

// Refusals returns the inverses that have refused and not succeeded since.
func (s *Scope) Refusals() []Refusal {
	s.mu.Lock()
	defer s.mu.Unlock()
	var refusals []Refusal
	for _, effect := range s.refused {
		refusals = append(refusals, Refusal{Reason: effect.reason, Err: effect.refusal})
	}
	return refusals
}

// undo calls the inverses in the given order, and keeps s.refused up to date. The mutex is not held during
// an inverse, which may block or use the scope.
func (s *Scope) undo(ctx context.Context, effects []*Effect) []Refusal {
	var refusals []Refusal
	for _, effect := range effects {
		err := effect.invert(ctx)
		s.mu.Lock()
		if err == nil {
			s.refused = slices.DeleteFunc(s.refused, func(other *Effect) bool { return other == effect })
		} else {
			if effect.refusal == nil {
				s.refused = append(s.refused, effect)
			}
			effect.refusal = err
			refusals = append(refusals, Refusal{Reason: effect.reason, Err: err})
		}
		s.mu.Unlock()
	}
	return refusals
}

// invert turns a panic into a refusal, so that one inverse cannot strand the others.
func (e *Effect) invert(ctx context.Context) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("panic: %v", panicked)
		}
	}()
	if e.inverse == nil {
		return nil
	}
	return e.inverse(ctx)
}
