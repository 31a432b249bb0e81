package moduletest

import (
	"context"
	"io"
	"slices"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Source is a stream that tells what was done to it.
type Source struct {
	*value.Stream
	Pulled atomic.Int64
	Closed atomic.Bool
}

// Feed returns a source of items. One that is an error fails it.
func Feed(items ...any) *Source {
	return Generate(func(i int64) (any, error) {
		if i >= int64(len(items)) {
			return nil, io.EOF
		}
		if err, fails := items[i].(error); fails {
			return nil, err
		}
		return items[i], nil
	})
}

// Repeat returns a source that gives one item so many times.
func Repeat(item any, times int64) *Source {
	return Generate(func(i int64) (any, error) {
		if i >= times {
			return nil, io.EOF
		}
		return item, nil
	})
}

// Generate returns a source of what next gives for 0, 1, 2 and so on.
func Generate(next func(i int64) (any, error)) *Source {
	s := &Source{}
	s.Stream = value.NewStream(func(context.Context) (any, error) { return next(s.Pulled.Add(1) - 1) }, func() { s.Closed.Store(true) })
	return s
}

// Pieces returns a stream of content in chunks of a size.
func Pieces(content []byte, size int) *value.Stream {
	return value.StreamOf(value.List(slices.Collect(slices.Chunk(content, size)))...)
}

// Stream returns the stream in a field of a result.
func Stream(result *value.Map, field string) *value.Stream {
	stream, _ := result.At(field).(*value.Stream)
	return stream
}

// Pipe calls a resource with a stream as `input`, and returns its `output`.
func (a *App) Pipe(name string, input *value.Stream, inputs ...any) *value.Stream {
	a.t.Helper()
	return Stream(a.Call(name, append([]any{"input", input}, inputs...)...), "output")
}

// Items reads a stream up to its end or its failure.
func (a *App) Items(stream *value.Stream) (items []any, _ error) {
	for item, err := range stream.All(a.t.Context()) {
		if err != nil {
			return items, err
		}
		items = append(items, item)
	}
	return items, nil
}

// Read joins a stream of bytes or text, up to its end or its failure.
func (a *App) Read(stream *value.Stream) (string, error) {
	content, err := io.ReadAll(stream.Reader(a.t.Context()))
	return string(content), err
}

// Text is Read for a stream that must not fail.
func (a *App) Text(stream *value.Stream) string {
	a.t.Helper()
	text, err := a.Read(stream)
	if err != nil {
		a.t.Errorf("the stream failed: %v", err)
	}
	return text
}
