package value

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
	"sync/atomic"
)

const chunkSize = 32 << 10

// Stream is a sequence of values that is read once. It is pulled, so a slow reader slows the source.
type Stream struct {
	next    func(context.Context) (any, error)
	release func()
	// released is read without the lock, which a waiting reader holds.
	released atomic.Bool

	mu    sync.Mutex
	ended error
}

// NewStream returns a stream of what next gives until it fails; io.EOF is the normal end. release
// may be nil. It runs once, at the end or on Close, and must unblock a next that is waiting.
func NewStream(next func(context.Context) (any, error), release func()) *Stream {
	if release == nil {
		release = func() {}
	}
	return &Stream{next: next, release: sync.OnceFunc(release)}
}

// StreamOf returns a stream of the given items.
func StreamOf(items ...any) *Stream {
	return NewStream(func(context.Context) (any, error) {
		if len(items) == 0 {
			return nil, io.EOF
		}
		item := items[0]
		items = items[1:]
		return item, nil
	}, nil)
}

// StreamBytes returns a stream of chunks read from source, which it closes.
func StreamBytes(source io.ReadCloser) *Stream {
	buffer := make([]byte, chunkSize)
	return NewStream(func(context.Context) (any, error) {
		n, err := io.ReadAtLeast(source, buffer, 1)
		if err != nil {
			return nil, err
		}
		return append([]byte(nil), buffer[:n]...), nil
	}, func() { _ = source.Close() })
}

// Next returns the next item, or io.EOF after the last. Concurrent readers take turns.
func (s *Stream) Next(ctx context.Context) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended != nil {
		return nil, s.ended
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	item, err := s.next(ctx)
	if err != nil {
		s.ended = err
		s.Close()
	}
	return item, err
}

// Close releases the source of a stream that will not be read to its end.
func (s *Stream) Close() {
	s.released.Store(true)
	s.release()
}

// Released reports whether the stream has ended or been closed.
func (s *Stream) Released() bool { return s.released.Load() }

// All iterates over the items, yields a failure last, and closes the stream.
func (s *Stream) All(ctx context.Context) iter.Seq2[any, error] {
	return func(yield func(any, error) bool) {
		defer s.Close()
		for {
			item, err := s.Next(ctx)
			if errors.Is(err, io.EOF) || !yield(item, err) || err != nil {
				return
			}
		}
	}
}

// Reader reads a stream of bytes or text.
func (s *Stream) Reader(ctx context.Context) io.ReadCloser {
	return &streamReader{next: func() (any, error) { return s.Next(ctx) }, stream: s}
}

type streamReader struct {
	next   func() (any, error)
	stream *Stream
	unread []byte
}

func (r *streamReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		item, err := r.next()
		if err != nil {
			return 0, err
		}
		switch chunk := item.(type) {
		case []byte:
			r.unread = chunk
		case string:
			r.unread = []byte(chunk)
		default:
			return 0, fmt.Errorf("the stream must hold bytes or text, but holds %s", TypeName(item))
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *streamReader) Close() error {
	r.stream.Close()
	return nil
}
