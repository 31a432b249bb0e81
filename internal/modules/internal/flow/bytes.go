package flow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// ChunkSize is the most that a stage puts in one item, where it has the choice.
	ChunkSize = 32 << 10
	// bytesPerWork is how many bytes are copied or scanned for one unit of a call's budget.
	bytesPerWork = 256
)

// Bytes returns an item that is bytes or text.
func Bytes(item any) ([]byte, bool) {
	switch item := item.(type) {
	case []byte:
		return item, true
	case string:
		return []byte(item), true
	}
	return nil, false
}

// Pieces returns text as a stream of bytes, which copies only what is being read.
func Pieces(text string) *value.Stream {
	return value.NewStream(func(context.Context) (any, error) {
		if text == "" {
			return nil, io.EOF
		}
		piece := text[:min(len(text), ChunkSize)]
		text = text[len(piece):]
		return []byte(piece), nil
	}, nil)
}

// Source reads a stream of bytes or text for a library that wants an io.Reader, which has no place
// for a context. It is used by one goroutine at a time.
type Source struct {
	stream *value.Stream
	ctx    context.Context //nolint:containedctx // It is that of the read in progress.
	unread []byte
	ended  error
}

// NewSource returns a source that is not yet under any context.
func NewSource(stream *value.Stream) *Source { return &Source{stream: stream} }

// Under makes the reads that follow wait and spend under ctx.
func (s *Source) Under(ctx context.Context) *Source {
	s.ctx = ctx
	return s
}

// More waits until there is a byte to read, and returns io.EOF if none will come. An error stays.
func (s *Source) More() error {
	for len(s.unread) == 0 && s.ended == nil {
		s.unread, s.ended = s.pull()
	}
	return s.ended
}

func (s *Source) pull() ([]byte, error) {
	item, err := Next(s.ctx, s.stream)
	if err != nil {
		return nil, err
	}
	content, isBytes := Bytes(item)
	if !isBytes {
		return nil, fmt.Errorf("expected bytes or a string in the stream, got %s", value.TypeName(item))
	}
	return content, expr.Spend(s.ctx, int64(len(content)/bytesPerWork), 0)
}

func (s *Source) Read(p []byte) (int, error) {
	if err := s.More(); err != nil {
		return 0, err
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// Chunker cuts what readers give into items, each with memory of its own.
type Chunker struct{ buffer []byte }

// Read returns the bytes that are to be had without a second wait. The reader must repeat its error.
func (c *Chunker) Read(from io.Reader) ([]byte, error) {
	if c.buffer == nil {
		c.buffer = make([]byte, ChunkSize)
	}
	n, err := io.ReadAtLeast(from, c.buffer, 1)
	return bytes.Clone(c.buffer[:n]), err
}

// ReadUpTo reads until the end or the limit, and charges the bytes to the call as they arrive.
func ReadUpTo(ctx context.Context, from io.Reader, limit int64) ([]byte, error) {
	return io.ReadAll(charged{Reader: io.LimitReader(from, limit), spend: func(n int64) error { return expr.Spend(ctx, 0, n) }})
}

type charged struct {
	io.Reader
	spend func(bytes int64) error
}

func (c charged) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if overspent := c.spend(int64(n)); overspent != nil {
		return n, overspent
	}
	return n, err
}

// Join returns all of a stream of bytes or text, which must fit in one value.
func Join(ctx context.Context, stream *value.Stream) ([]byte, error) {
	defer stream.Close()
	source := NewSource(stream).Under(ctx)
	joined, err := ReadUpTo(ctx, source, value.MaxBytes)
	if err != nil {
		return nil, err
	}
	switch err := source.More(); {
	case err == nil:
		return nil, TooLarge("a stream that is read whole")
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return joined, nil
}
